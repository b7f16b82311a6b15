"""A piece of an export that knows its place, and the remarks that reading it gives rise to."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..support.documents import Document, Location
from ..support.errors import InputError
from ..support.text import counted
from .values import decoded, shape


class UnknownFormatError(InputError):
    """A file that holds no traces. In a folder, where logs and settings lie beside the traces, it is passed over."""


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
        """Whether it is a mapping with any of these keys."""
        return isinstance(self.data, dict) and not self.data.keys().isdisjoint(keys)

    def fields(self) -> dict[str, Any]:
        if not isinstance(self.data, dict):
            raise self.error(f"must be a mapping (found {shape(self.data)})")
        return self.data

    def child(self, key: str | int) -> "Entry":
        value = self.data[key] if isinstance(key, int) else self.fields().get(key)
        return Entry(decoded(value), self.document, (*self.location, key))

    def members(self, *keys: str) -> Iterator["Entry"]:
        """Those of this list, or of the list under the first of `keys` that is there. A list may be absent."""
        holder = self.child(next(filter(self.has, keys), keys[0])) if keys else self
        if not isinstance(holder.data or [], list):
            raise holder.error(f"must be a list (found {shape(holder.data)})")
        return map(holder.child, range(len(holder.data or [])))


class Notes:
    """What the user should know about an import. Each remark is made once, however often it applies."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}

    def add(self, remark: str) -> None:
        self._counts[remark, ""] = 1

    def count(self, remark: str, noun: str, times: int = 1, example: str = "") -> None:
        """The `{}` in `remark` becomes the total, as in "3 tool calls"."""
        if times:
            self._counts[remark, noun] += times
            self._examples.setdefault((remark, noun), example and f", as at {example}")

    def __iter__(self) -> Iterator[str]:
        for (remark, noun), times in self._counts.items():
            yield remark.format(counted(times, noun)) + self._examples[remark, noun] if noun else remark
