"""A format is a way to recognise a file and a way to read it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..entry import Entry, Notes
from ..spans import Span
from ..trace import Trace


class Format(NamedTuple):
    name: str
    recognises: Callable[[Entry], bool]
    """`recognises` is asked of a file's first entry: the file itself, or its first line, row or member."""
    read: Callable[[Iterator[Entry], Notes], Iterable[Trace | Span]]
    """`read` gets all of the file's entries. Spans may come in any order, and are put together across files."""
