"""A label is taken from its reply as the variant's `parse` says."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..support.errors import InputError
from .project import call_project
from .variants import Parse

_OUTER_QUOTES = re.compile(r"""\A["']|["']\Z""")


def parsed(reply: str, parse: Parse | None, functions: Mapping[str, Callable[..., Any]]) -> tuple[str, str | None]:
    """Return the label and None, or the whole reply and the reason why it could not be parsed."""
    try:
        text = _without_tag(reply, parse.strip) if parse and parse.strip else reply
        if parse and parse.python:
            label = call_project(parse.python, functions[parse.python], text)
        elif parse and parse.json_key:
            label = _json_member(text.strip(), parse.json_key)
        else:
            return _OUTER_QUOTES.sub("", text.strip()), None
        if not isinstance(label, str):
            raise InputError(f"the label must be text, not {'nothing' if label is None else type(label).__name__}")
    except InputError as error:
        return reply.strip(), str(error)
    return label.encode(errors="replace").decode(), None


def _without_tag(reply: str, tag: str) -> str:
    # Some chat templates write the opening tag themselves, so the reply may hold only the closing one.
    text = reply.rpartition(f"</{tag}>")[2]
    if f"<{tag}>" in text:
        raise InputError(f"<{tag}> is never closed; the reply may need a higher max_tokens")
    return text


def _json_member(text: str, key: str) -> object:
    if not text.startswith(("{", "[")) and text.count("```") > 1:
        text = re.sub(r"\A\w+", "", text.partition("```")[2].rpartition("```")[0])
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the reply is not JSON ({error})") from None
    for part in [key] if isinstance(value, dict) and key in value else key.split("."):
        if not isinstance(value, dict) or part not in value:
            raise InputError(f"the reply's JSON has no `{key}`")
        value = value[part]
    return value
