"""A CSV file is read as a document for each row."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from .documents import Document
from .errors import InputError
from .files import MAX_DATA_FILE_BYTES, open_text
from .text import counted

CSV_SUFFIXES = (".csv", ".tsv")
# Spreadsheets in many countries save with another delimiter than the comma.
_DELIMITERS = ",;\t|"
# Empty rows, comments and Excel's note of the delimiter may come before the column names.
_ABOVE_THE_HEADER = re.compile(r'[\s,;"]*|# .*|sep=.\s*', re.DOTALL)
_COLUMN_NAMES = re.compile(r"\w[\w ]*(?:[;\t]\w[\w ]*)+\s*")


def read_csv(path: Path, *, max_bytes: int = MAX_DATA_FILE_BYTES) -> Iterator[Document]:
    """Yield each row that is not empty. Column names are read in lower case, with _ for a space."""
    csv.field_size_limit(MAX_DATA_FILE_BYTES)
    with open_text(path, max_bytes=max_bytes) as file:
        filled = ((at, it) for at, it in enumerate(file, start=1) if not _ABOVE_THE_HEADER.fullmatch(it))
        line, header = next(filled, (1, ""))
        header_line, second = line, file.readline()
        # A title with no delimiter in it would pass for the name of a table's only column.
        is_title = not set(header) & set(_DELIMITERS) and _COLUMN_NAMES.fullmatch(second)
        delimiter = max(_DELIMITERS, key=(second if is_title else header).count)
        rows = csv.reader(chain([header, second], file), delimiter=delimiter, strict=True, skipinitialspace=True)
        advice = f"; if line {line} is a title, delete it, since the column names must come first"
        try:
            names = _column_names(next(rows))
            line = header_line + rows.line_num
            for row in rows:
                if any(map(str.strip, row)):
                    yield _row(path, line, names, row)
                    advice = ""
                line = header_line + rows.line_num
        except csv.Error as error:
            raise InputError(f"{path}:{line}: not valid CSV: {error}{advice}") from None


def column_name(heading: str) -> str:
    return "_".join(heading.lower().split())


def _column_names(cells: list[str]) -> list[str]:
    names = list(map(column_name, cells))
    while names and not names[-1]:
        names.pop()
    # Data frames are saved with an unnamed first column, of row numbers.
    if "" in names[1:] or len(set(names)) < len(names):
        raise csv.Error("the first row must give each column a name of its own")
    return names


def _row(path: Path, line: int, names: list[str], cells: list[str]) -> Document:
    if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
        raise csv.Error(f"{len(cells)} cells under {counted(len(names), 'column name')}")
    return Document(
        path, {name: cell.strip(" ") for name, cell in zip(names, cells, strict=False) if name}, lambda _: line
    )
