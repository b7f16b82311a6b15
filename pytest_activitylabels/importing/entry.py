"""An entry is a piece of an export that knows its place. The helpers here read its loosely typed values."""

import ast
import json
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..support.documents import Document, Location
from ..support.errors import InputError
from ..support.json_files import json_value
from ..support.text import counted, listed, shortened

_JSON_START = re.compile(r'\s*(?:[\[{"]|null\s*$)')
_PYTHON_START = re.compile(r"[\[\s]*\{'")
_LONGEST_PYTHON_LITERAL = 1_000_000
# Any count of seconds above this is centuries away, so it counts something smaller.
_LATEST_SECOND = 1e10


class UnknownShapeError(Exception):
    """No reader understands this data. The caller that knows its place in the file reports it."""


def decoded(value: Any) -> Any:
    """Return the data that a string holds, however often it was encoded. Other text stays as it is."""
    while isinstance(value, str) and _JSON_START.match(value):
        try:
            value = json_value(value)
        except ValueError:
            return _python_literal(value)
    return value


def _python_literal(text: str) -> Any:
    """Python programs often log `str(messages)`."""
    if _PYTHON_START.match(text) and len(text) <= _LONGEST_PYTHON_LITERAL:
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return json_value(json.dumps(ast.literal_eval(text)))
    return text


def first(fields: dict[str, Any], *names: str) -> Any:
    """Return the value of the first of these fields that is filled."""
    for name in names:
        if (value := fields.get(name)) is not None and value != "":
            return value
    return None


def mapping(value: Any) -> dict[str, Any]:
    """Read an optional detail, for which anything but a mapping counts as an empty one."""
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def text(value: Any) -> str:
    """Read an id or a name. Some CSV exports quote each cell as JSON."""
    if value is None:
        return ""
    if isinstance(value, str) and value.startswith(('"', "null")):
        value = decoded(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # A data frame writes the id 7 as 7.0.
    return "" if value is None else str(value).strip()


def number(value: Any) -> float | None:
    if value is None:
        return None
    with suppress(ValueError):
        if math.isfinite(found := float(text(value))):
            return found
    return None


def whole_number(value: Any) -> int | None:
    return None if (found := number(value)) is None else int(found)


def seconds(time: Any) -> float | None:
    """Return the seconds since 1970, from an ISO time (UTC unless it says otherwise) or a count down to nanoseconds."""
    if (count := number(time)) is not None:
        while count > _LATEST_SECOND:
            count /= 1000
        return count
    with suppress(ValueError):
        moment = datetime.fromisoformat(text(time))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return None


def shape(value: Any) -> str:
    """Describe a value for the message that refuses it."""
    if isinstance(value, dict):
        return f"a mapping with {listed(f'`{shortened(key, 40)}`' for key in value) or 'no keys'}"
    if isinstance(value, list):
        return f"a list that starts with {shape(value[0])}" if value else "an empty list"
    return "text" if isinstance(value, str) else "nothing" if value is None else f"the value {value}"


class UnknownFormatError(InputError):
    """A file holds no traces. In a folder, where logs and settings lie beside the traces, it is passed over."""


class Entry(NamedTuple):
    data: Any
    document: Document
    location: Location = ()

    @property
    def place(self) -> str:
        return f"{self.document.path}:{self.document.line_of(self.location)}"

    def error(self, cause: str, *inside: str | int) -> InputError:
        return self.document.error((*self.location, *inside), cause)

    def has(self, *keys: str) -> bool:
        """Say whether the entry is a mapping with any of these keys."""
        return isinstance(self.data, dict) and not self.data.keys().isdisjoint(keys)

    def fields(self) -> dict[str, Any]:
        if not isinstance(self.data, dict):
            raise self.error(f"must be a mapping (found {shape(self.data)})")
        return self.data

    def time(self, value: Any, which: str = "start") -> float | None:
        """Read a time that decides the order of events, and so must be readable if it is there."""
        if (found := seconds(value)) is None and text(value):
            shown = shortened(text(value), 60)
            raise self.error(f"the {which} time must be as in 2026-08-01T09:30:00Z (found {shown!r})")
        return found

    def child(self, key: str | int) -> "Entry":
        value = self.data[key] if isinstance(key, int) else self.fields().get(key)
        return Entry(decoded(value), self.document, (*self.location, key))

    def members(self, *keys: str) -> Iterator["Entry"]:
        """Return the members of this list, or of the list under the first of `keys` that is there, if any is."""
        holder = self.child(next(filter(self.has, keys), keys[0])) if keys else self
        if not isinstance(holder.data or [], list):
            raise holder.error(f"must be a list (found {shape(holder.data)})")
        return map(holder.child, range(len(holder.data or [])))


class Notes:
    """Notes tell the user what reading left out. Each remark is made once, however often it applies."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        self._gaps: list[str] = []
        self.first_omission = ""

    def add(self, remark: str) -> None:
        self._counts[remark, ""] = 1

    def count(self, remark: str, noun: str, times: int = 1, example: str = "") -> None:
        """The `{}` in `remark` becomes the total, as in "3 tool calls"."""
        if times:
            self._counts[remark, noun] += times
            self._examples.setdefault((remark, noun), example and f", as at {example}")

    def gap(self, remark: str, noun: str, times: int = 1, example: str = "") -> None:
        """Count something that was left out of the trace being read, and that might have held a call."""
        if times:
            self.count(remark, noun, times, example)
            self._gaps.append(remark.replace("{}", counted(times, noun), 1) + (example and f", at {example}"))

    def take_gaps(self) -> list[str]:
        """Return the gaps since the last call of this, which belong to the trace or span that was just read."""
        gaps, self._gaps = self._gaps, []
        return gaps

    def omit(self, remark: str, noun: str, example: str) -> None:
        """Count something that was left out, and that might have been a whole run or its outcome."""
        self.count(remark, noun, example=example)
        self.first_omission = self.first_omission or f"{example}: {remark.replace('{}', f'this {noun}', 1)}"

    def __iter__(self) -> Iterator[str]:
        for (remark, noun), times in self._counts.items():
            yield remark.replace("{}", counted(times, noun), 1) + self._examples[remark, noun] if noun else remark
