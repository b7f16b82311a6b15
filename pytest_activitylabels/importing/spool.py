"""A spool groups more values than fit in memory."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

from ..support.errors import InputError

T = TypeVar("T")


class Spool(Generic[T]):
    """Values are kept by key in a private temporary database, which SQLite moves to disk as it grows."""

    def __enter__(self) -> Self:
        self._database = sqlite3.connect("")
        self._database.executescript("""
            PRAGMA journal_mode = OFF;
            PRAGMA page_size = 16384;
            CREATE TABLE spooled (key BLOB, rank REAL, value BLOB);
            CREATE INDEX by_key ON spooled (key, rank);
        """)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._database.close()
        if isinstance(error, sqlite3.OperationalError):
            raise InputError(f"the temporary folder cannot hold this export ({error}); set TMPDIR to another") from None

    def add(self, key: str, value: T, rank: float = 0) -> None:
        """Add a value. Among those of its key, it goes after all that have a lower or an equal rank."""
        row = key.encode(errors="surrogatepass"), rank, pickle.dumps(value)
        self._database.execute("INSERT INTO spooled VALUES (?, ?, ?)", row)

    def __bool__(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM spooled LIMIT 1").fetchone())

    def __iter__(self) -> Iterator[list[T]]:
        """Yield the values of each key, with the keys in the order in which they were first added."""
        for (key,) in self._database.execute("SELECT key FROM spooled GROUP BY key ORDER BY min(rowid)"):
            rows = self._database.execute("SELECT value FROM spooled WHERE key = ? ORDER BY rank, rowid", (key,))
            yield [pickle.loads(value) for (value,) in rows]

    def one_by_one(self) -> Iterator[tuple[bytes, T]]:
        """Yield each value with its key, sorted by key, for when even one key's values may not fit in memory."""
        for key, value in self._database.execute("SELECT key, value FROM spooled ORDER BY key, rank, rowid"):
            yield key, pickle.loads(value)
