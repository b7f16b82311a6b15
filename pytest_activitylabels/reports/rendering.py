"""This module sets up Jinja so that every value is redacted and stays text, unless a template marks it `safe`."""

import base64
import hashlib
import json
import re
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..support import text
from ..support.secrets import redact, redact_data
from .lines import verdict_heading

TEMPLATES = Path(__file__).with_name("templates")

# An underscore inside a word is inert, and left as it is so that the file also reads well unrendered.
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|~]|&(?=#|\w+;)|\$(?=.*\$)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    r"|^[#+=-](?![\w.])|#$|^:(?=:)"
)
# GitHub finds mentions and e-mail addresses after it has undone escapes, so only a zero-width space stops it.
_MENTION = re.compile(r"(?<![A-Za-z\d])@(?=\w)|@(?=[\w-]+\.[A-Za-z])")
_LINE_BREAKS = re.compile(r"(?:\r?\n)+")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown_text(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return _escaped(redact(str(value)))


@lru_cache(maxsize=1024)
def _escaped(redacted: str) -> str:
    line = _MENTION.sub("@\u200b", text.without_controls(_LINE_BREAKS.sub(" ⏎ ", redacted)))
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line))


def _html_text(value: object) -> object:
    return value if isinstance(value, Markup) else redact(str(value))


def _json_text(value: object, **_: Any) -> str:
    return json.dumps(redact_data(value), separators=(",", ":"))


@cache
def markdown_environment() -> jinja2.Environment:
    return _configured(jinja2.Environment(finalize=markdown_text))


@cache
def html_environment() -> jinja2.Environment:
    environment = _configured(jinja2.Environment(finalize=_html_text, autoescape=True))
    environment.globals.update(asset=_asset, asset_hash=_asset_hash)
    return environment


def _asset(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


def _asset_hash(name: str) -> str:
    """Return the hash by which a page's content security policy allows this script and no other."""
    return base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # A full disk must not stop a report that goes to another.
            super().dump_bytecode(bucket)


def _options_digest() -> str:
    """Jinja notices that a template has changed, but not that it or the options in this file have."""
    return hashlib.sha256(Path(__file__).read_bytes() + jinja2.__version__.encode()).hexdigest()[:12]


def _configured(environment: jinja2.Environment) -> jinja2.Environment:
    environment.loader = jinja2.FileSystemLoader(TEMPLATES)
    # Compiling takes longer than a small report. Jinja keeps its cache in a temporary folder of this user's own.
    with suppress(OSError, RuntimeError):
        environment.bytecode_cache = _CompiledTemplates(pattern=f"activitylabels-{_options_digest()}-%s.cache")
    environment.undefined = jinja2.StrictUndefined
    environment.keep_trailing_newline = environment.trim_blocks = environment.lstrip_blocks = True
    environment.policies["json.dumps_function"] = _json_text
    environment.filters.update(
        counted=text.counted,
        dollars=text.dollars,
        listed=text.listed,
        p_value=text.p_value,
        percent=text.percent,
        shortened=text.shortened,
        verdict_heading=verdict_heading,
    )
    return environment
