"""YAML is read and written as JSON's kinds of value, and a scalar keeps the text that was typed."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from .documents import MAX_DEPTH, Document, Location, as_number, field_path, nearest_line
from .errors import InputError
from .files import MAX_CORPUS_FILE_BYTES, MEGABYTE, read_text
from .javascript import number_text
from .json_files import read_json
from .secrets import strings_in
from .text import shortened

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_CONSTANTS = {"true": True, "false": False, "null": None, "": None}
_NUMBER = re.compile(r"-?[0-9]{1,21}(\.[0-9]{1,25})?(e[+-][0-9]{1,3})?")
_HINTS = {r"^ *\t": "indent with spaces, not tabs", r"(?:^ *|:)\xa0": "the file has no-break spaces for plain ones"}
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
# Each value counts as this many bytes, besides its text, toward the limit on aliases.
_VALUE_WEIGHT = 16
_NEVER_ENDS_A_SENTENCE = re.compile(
    r"(?:,|(?<![\w-])(?:an|the|with|without|or|and|nor|of|like|as|than|any|no|not|(?i:use|avoid)|using|include|leading))$"
    r"|[a-z] [a-z]+ a$"
)
_GOES_ON = re.compile(r"\S| (?:or|and|nor|for|in|to|at|as|is|if|when|before|after|(?:char|sign|symbol|mark|head)\w*)\b")
_NEEDS_ESCAPES = re.compile("[\x85\u2028\u2029]|(?:\\A|\n)\n\\Z")
_WIDTH = 2**30


def read_yaml_or_json(path: Path) -> Document:
    if path.suffix.lower() == ".json":
        return read_json(path, max_bytes=MAX_CORPUS_FILE_BYTES)
    return parse_yaml(read_text(path, max_bytes=MAX_CORPUS_FILE_BYTES), path)


def parse_yaml(text: str, path: Path, holds_settings: Callable[[Location], bool] = lambda _: False) -> Document:
    """Parse YAML. A plain `False` or `1.0` stays text, except at the places for which `holds_settings` is true."""
    try:
        reader = _YamlReader(text, path, holds_settings)
        data = reader.document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        hints = "".join(f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, text, re.MULTILINE))
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}{context}{hints}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise InputError(
            f"{path}:{line}: YAML cannot hold the character U+{error.character:04X} as it is: "
            f'write it as "\\u{error.character:04x}" in double quotes'
        ) from None
    return Document(path, data, lambda location: nearest_line(reader.lines, location))


def plain_scalar(text: str) -> Any:
    """Read a boolean, null or number only if JSON prints it back the same way, so that `no` and `1.10` stay text."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _NUMBER.fullmatch(text) and number_text(float(text)) == text:
        return int(text) if text.lstrip("-").isdigit() else float(text)
    return text


def _is_cut_prose(kept: str, after_the_sign: str) -> bool:
    """Return whether a # plainly cuts a sentence short. Doubtful cases pass, since a false alarm refuses a file."""
    if not kept[0].isalpha() or kept.endswith((".", "!", "?")):
        return False
    is_prose = kept[0].isupper() or " " in kept
    if is_prose and (after_the_sign[:1].isdigit() or _NEVER_ENDS_A_SENTENCE.search(kept[-40:])):
        return True
    return kept[0].isupper() and after_the_sign.endswith(".") and bool(_GOES_ON.match(after_the_sign))


class _YamlReader:
    """This builds data from the parser's events, so as to keep each value's line and the text that was typed."""

    def __init__(self, text: str, path: Path, holds_settings: Callable[[Location], bool]) -> None:
        self._holds_settings = holds_settings
        self.lines: dict[Location, int] = {}
        self._path = path
        self._events: Iterator[Any] = iter(_LOADER(text).get_event, None)
        self._commented_lines = _LINE_BREAK.split(text) if "#" in text else []
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._weight = 0
        self._weight_from_aliases = 0

    def document(self) -> Any:
        values: list[Any] = []
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), ())
                if value is not None and values:
                    raise self._error(event, (), "a second YAML document starts here; keep one to a file")
                values += [] if value is None else [value]
        if not values:
            raise InputError(f"{self._path}: the file is empty")
        return values[0]

    def _value(self, event: Any, location: Location) -> Any:
        self.lines.setdefault(location, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, location)
        if len(location) > MAX_DEPTH:
            raise self._error(event, (), f"nested deeper than the limit of {MAX_DEPTH} levels")
        if event.tag and event.tag not in _TEXT_TAGS:
            raise self._error(event, location, f"the tag {event.tag} is not supported; quote text that starts with !")
        weight_before = self._weight
        self._weight += _VALUE_WEIGHT
        if isinstance(event, yaml.ScalarEvent):
            self._weight += len(event.value)
            value = event.value if event.style or event.tag else plain_scalar(event.value)
            if isinstance(value, str) and not (event.style or event.tag) and self._holds_settings(location):
                value = _CONSTANTS.get(value.lower(), as_number(value))
            if self._commented_lines and not event.style:
                self._refuse_cut_prose(event, location)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*location, len(value))))
        else:
            value = self._mapping(location)
        if event.anchor:
            self._anchors[event.anchor] = value, self._weight - weight_before
        return value

    def _refuse_cut_prose(self, event: Any, location: Location) -> None:
        end = event.end_mark
        rest = self._commented_lines[end.line][end.column : end.column + 1000] if event.value else ""
        if rest.startswith(" #") and _is_cut_prose(event.value, rest[2:].rstrip()):
            raise InputError(
                f"{self._path}:{end.line + 1}: {field_path(location)}: YAML reads {shortened(rest[1:], 40)!r} as a "
                "comment, which cuts the text short; put the text in quotes, or two spaces before a real comment"
            )

    def _mapping(self, location: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, location, "a key must be text; quote text that starts with { or [")
            place = (*location, key.value)
            if key.value in own:
                raise self._error(key, place, f"duplicate key, first on line {self.lines[place]}")
            self.lines[place] = line
            self._weight += len(key.value)
            value = self._value(next(self._events), place)
            if key.value != "<<" or key.style:
                own[key.value] = value
                continue
            for source in reversed(value if isinstance(value, list) else [value]):
                if not isinstance(source, dict):
                    raise self._error(key, place, "only mappings can be merged")
                merged |= source
        return merged | own

    def _alias(self, event: Any, location: Location) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event, location, f"*{event.anchor} names no earlier anchor; quote text that starts with *"
            )
        value, weight = self._anchors[event.anchor]
        self._weight += weight
        self._weight_from_aliases += weight
        if self._weight_from_aliases > MAX_CORPUS_FILE_BYTES:
            raise self._error(event, (), f"aliases expand past the limit of {MAX_CORPUS_FILE_BYTES // MEGABYTE} MB")
        return value

    def _error(self, event: Any, location: Location, cause: str) -> InputError:
        field = f" {field_path(location)}:" if location else ""
        return InputError(f"{self._path}:{event.start_mark.line + 1}:{field} {cause}")


def yaml_text(mapping: dict[str, Any]) -> str:
    """Write data so that `parse_yaml` reads it back the same, with text of several lines in blocks."""
    # libyaml is several times quicker, but it would write each emoji as an escape.
    has_emoji = any(not text.isascii() and max(text) >= "\ud800" for _, text in strings_in(mapping))
    dumper = _dumper(yaml.CSafeDumper if yaml.__with_libyaml__ and not has_emoji else yaml.SafeDumper)
    return str(yaml.dump(mapping, Dumper=dumper, allow_unicode=True, sort_keys=False, width=_WIDTH)) if mapping else ""


@cache
def _dumper(base: type) -> Any:
    dumper: Any = type("Dumper", (base,), {"ignore_aliases": lambda self, data: True})
    dumper.add_representer(str, _text_node)
    for kind in (int, float):
        dumper.add_representer(kind, _number_node)
    return dumper


def _text_node(dumper: Any, text: str) -> Any:
    is_quoted = _NEEDS_ESCAPES.search(text) or not isinstance(plain_scalar(text), str)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if is_quoted else "|" if "\n" in text else None)


def _number_node(dumper: Any, number: float) -> Any:
    """A number is spelled as JSON spells it, since the reader takes any other spelling for text."""
    text = number_text(number)
    return dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, text, (True, False)), text)
