"""The Jinja environments, in which every value stays text unless a template marks it `safe`."""

import re
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from .. import text

TEMPLATES = Path(__file__).with_name("templates")

# An underscore inside a word is inert, and left as it is so that the file also reads well unrendered.
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|~]|&(?=#|\w+;)|\$(?=.*\$)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    r"|^[#+=-](?![\w.])|#$"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown_text(value: object) -> str:
    if isinstance(value, Markup):
        return value
    line = text.printable(str(value).replace("\r\n", "\n").replace("\n", " ⏎ "))
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line))


@cache
def markdown_environment() -> jinja2.Environment:
    return _configured(jinja2.Environment(finalize=markdown_text, trim_blocks=True, lstrip_blocks=True))


@cache
def html_environment() -> jinja2.Environment:
    return _configured(jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True))


def _configured(environment: jinja2.Environment) -> jinja2.Environment:
    environment.loader = jinja2.FileSystemLoader(TEMPLATES)
    environment.undefined = jinja2.StrictUndefined
    environment.keep_trailing_newline = True
    environment.filters.update(
        counted=text.counted,
        dollars=text.dollars,
        listed=text.listed,
        p_value=text.p_value,
        percent=text.percent,
    )
    return environment
