"""Comma-separated rows, in which 2021,62.3 is two numbers."""

import re

from .units import DIGITS, readings

_HEADING = re.compile(r'"?[^\W\d][^,]{0,60}(?:,"?[^\W\d][^,]{0,60})+')
_NUMBER = re.compile(DIGITS)
_LONGEST_NAME = 24


def with_cells_apart(text: str) -> str:
    """A row under a heading becomes `year: 2021, value: 62.3`. Elsewhere, a comma that no number can hold is spaced."""
    if "," not in text:
        return text
    lines, names = [], list[str]()
    for line in text.split("\n"):
        cells = line.split(",")
        if len(cells) == len(names) and ", " not in line:
            line = ", ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=True))
        else:
            heading = _HEADING.fullmatch(line.rpartition("→ ")[2].rpartition('"')[2] or line)
            names = [name.strip('"')[-_LONGEST_NAME:] for name in heading[0].split(",")] if heading else []
        lines.append(line)
    return _NUMBER.sub(lambda it: it[0] if readings(it[0]) else it[0].replace(",", ", "), "\n".join(lines))
