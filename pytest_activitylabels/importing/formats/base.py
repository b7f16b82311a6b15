"""What a reader of one format provides."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..entry import Entry, Notes
from ..spans import Span
from ..trace import Trace


class Format(NamedTuple):
    name: str
    recognises: Callable[[Entry], bool]
    """Asked of a file's first entry: the file itself, its first line or row, or the first member of its list."""
    read: Callable[[Iterator[Entry], Notes], Iterable[Trace | Span]]
    """Gets all of the file's entries. Spans may come in any order, and are put together across files."""
