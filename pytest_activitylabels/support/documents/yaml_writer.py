"""YAML for people to read, that gives back every character.

PyYAML's writer puts a long text with one trailing space on a single quoted line, so this one keeps its lines.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..javascript import stringify

_PLAIN = re.compile(r"(?:[^\W\d]|/)(?:[\w./()',;@+=?!*$&|<>%’-]| (?=[^ #])|:(?=[^ ]))*")
_OTHER_READERS_CONSTANTS = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_MAY_NEED_ESCAPING = re.compile(r"[^ !#-\[\]-~]")
_JOINER = "\u200d"
_LONGEST_SIMPLE_KEY = 1000


def yaml_text(mapping: dict[str, Any]) -> str:
    return "".join(_block(mapping, ""))


def _block(value: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    inner = indent + "  "
    for key, child in value.items() if isinstance(value, dict) else ((None, it) for it in value):
        lead = "-" if key is None else f"{_one_line(key)}:"
        if len(lead) > _LONGEST_SIMPLE_KEY:
            lead = f"? {lead[:-1]}\n{indent}:"
        if not isinstance(child, dict | list) or not child:
            yield f"{indent}{lead} {_scalar(child, inner)}\n"
            continue
        lines = _block(child, inner)
        yield f"{indent}- {next(lines).removeprefix(inner)}" if key is None else f"{indent}{lead}\n"
        yield from lines


def _scalar(value: Any, indent: str) -> str:
    if not isinstance(value, str):
        return stringify(value)
    lines = value.removesuffix("\n").split("\n")
    if len(lines) == 1:
        return _one_line(value)
    if lines[0][:1].strip() and lines[-1] and _survives_an_editor(value):
        heading = "|" if value.endswith("\n") else "|-"
        return "\n".join([heading, *[line and indent + line for line in lines]])
    pieces = (re.sub("^ ", r"\\ ", _escaped(line)) for line in re.findall(r"[^\n]*\n|[^\n]+", value))
    return '"' + f"\\\n{indent}".join(pieces) + '"'


def _survives_an_editor(text: str) -> bool:
    has_trailing_space = " \n" in text or "\t\n" in text or text.endswith((" ", "\t"))
    return not has_trailing_space and text.replace("\n", "").replace("\t", "").replace(_JOINER, "").isprintable()


@lru_cache(maxsize=256)  # Most are keys.
def _one_line(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _OTHER_READERS_CONSTANTS:
        return text
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        character = match[0]
        if character in _ESCAPES or character.isprintable() or character == _JOINER:
            return _ESCAPES.get(character, character)
        return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"

    return _MAY_NEED_ESCAPING.sub(escape, text)
