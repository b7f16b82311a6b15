"""JSON and JSON Lines are read with duplicate keys refused, and written for people and for `git diff`."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import jiter

from .documents import Document, Location
from .errors import InputError
from .files import MAX_DATA_FILE_BYTES, open_text, read_text, unpacked_name

_LONE_SURROGATE = rb"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w"
_ROWS_IN_A_PIECE = 100
_POSITION = re.compile(r"(.*) at line (\d+) column (\d+)", re.DOTALL)
_SPACE_OR_SEPARATOR = re.compile(r"[\s,:]*")


def read_json(path: Path, *, max_bytes: int = MAX_DATA_FILE_BYTES) -> Document:
    return _parse(read_text(path, max_bytes=max_bytes), path)


def read_json_lines(path: Path, problems: list[str], *, max_bytes: int = MAX_DATA_FILE_BYTES) -> Iterator[Document]:
    """Yield a document for each line that parses. The other lines add to `problems`."""
    for number, line in _filled_lines(path, max_bytes):
        try:
            yield _parse(line, path, number)
        except InputError as error:
            problems.append(str(error))


def is_json_lines(path: Path) -> bool:
    """Return whether a file is JSON Lines, by its suffix or because another line follows a whole value."""
    if unpacked_name(path).suffix.lower() in (".jsonl", ".ndjson"):
        return True
    first = [line for _, line in islice(_filled_lines(path), 2)]
    try:
        return len(first) == 2 and isinstance(json_value(first[0]), dict | list)
    except ValueError:
        return False


def _filled_lines(path: Path, max_bytes: int = MAX_DATA_FILE_BYTES) -> Iterator[tuple[int, str]]:
    """Blank lines and lines that start with `#` are skipped."""
    with open_text(path, max_bytes=max_bytes) as file:
        for number, line in enumerate(file, start=1):
            if line.lstrip()[:1] not in ("", "#"):
                yield number, line.rstrip("\n")


def _parse(text: str, path: Path, first_line: int = 1) -> Document:
    try:
        data = json_value(text)
    except ValueError as error:
        if not text.strip():
            raise InputError(f"{path}: the file is empty") from None
        position = _POSITION.fullmatch(str(error))
        cause, line, column = position.groups() if position else (str(error), "1", "1")
        if cause.startswith("recursion limit"):
            cause = "nested deeper than the limit of 200 levels"
        raise InputError(f"{path}:{first_line + int(line) - 1}: not valid JSON: {cause} (column {column})") from None
    if "\n" not in text:
        return Document(path, data, lambda _: first_line)
    lines = _LineFinder(text)
    return Document(path, data, lambda location: first_line + lines.breaks_before(location))


def json_value(text: str) -> Any:
    """Parse JSON text, or raise ValueError."""
    content = text.encode()
    try:
        return _strictly(content)
    except ValueError:
        # JavaScript writes half a surrogate pair where it has cut through an emoji. No API accepts that as text.
        if (mended := re.sub(_LONE_SURROGATE, lambda match: match[1] or rb"\ufffd", content)) == content:
            raise
        return _strictly(mended)


def _strictly(content: bytes) -> Any:
    return jiter.from_json(content, allow_inf_nan=False, catch_duplicate_keys=True)


class _LineFinder:
    """Most lines are never asked for, so each is looked for only when it is."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._members: dict[int, dict[str | int, tuple[int, int]]] = {}

    def breaks_before(self, location: Location) -> int:
        offset = self._skip(0)
        breaks = self._text.count("\n", 0, offset)
        for part in location:
            if offset not in self._members:
                self._members[offset] = self._find_members(offset, breaks)
            if (member := self._members[offset].get(part)) is None:
                break
            offset, breaks = member
        return breaks

    def _find_members(self, start: int, breaks: int) -> dict[str | int, tuple[int, int]]:
        """Return where each value of the container at `start` begins, and how many line breaks come before it."""
        text, read = self._text, json.JSONDecoder().raw_decode
        members: dict[str | int, tuple[int, int]] = {}
        offset, counted = self._skip(start + 1), start
        while text[start] in "[{" and text[offset] not in "]}":
            key: str | int = len(members)
            if text[start] == "{":
                key, end = read(text, offset)
                offset = self._skip(end)
            breaks, counted = breaks + text.count("\n", counted, offset), offset
            members[key] = offset, breaks
            offset = self._skip(read(text, offset)[1])
        return members

    def _skip(self, offset: int) -> int:
        match = _SPACE_OR_SEPARATOR.match(self._text, offset)
        return match.end() if match else offset


def json_text(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def json_with_rows(head: dict[str, Any], **lists: Iterable[str]) -> Iterator[str]:
    """Yield `head` and some lists as one JSON object, with a row on each line, and never all in memory at once."""
    yield json_text(head).removesuffix("\n}\n")
    for name, rows in lists.items():
        yield f',\n  "{name}": ['
        remaining, lead = iter(rows), "\n    "
        while some := list(islice(remaining, _ROWS_IN_A_PIECE)):
            yield lead + ",\n    ".join(some)
            lead = ",\n    "
        yield "\n  ]"
    yield "\n}\n"
