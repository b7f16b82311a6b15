"""Parsed data, and messages that point into the file that it came from."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError

Location = tuple[str | int, ...]
"""The keys and indices that lead to a value."""

MAX_DEPTH = 100
MAX_PROBLEMS_SHOWN = 100


class Document(NamedTuple):
    path: Path
    data: Any
    line_of: Callable[[Location], int]
    """The line of a value, or of the nearest enclosing one if it is absent."""

    def problem(self, location: Location, cause: str) -> str:
        field = f" {field_path(location)}:" if location else ""
        return f"{self.path}:{self.line_of(location)}:{field} {cause}"

    def error(self, location: Location, cause: str) -> InputError:
        return InputError(self.problem(location, cause))

    def refuse_deep_nesting(self) -> None:
        level = [self.data]
        for _ in range(MAX_DEPTH + 1):
            containers = [value for value in level if isinstance(value, (dict, list))]
            if not containers:
                return
            level = [child for it in containers for child in (it.values() if isinstance(it, dict) else it)]
        raise InputError(f"{self.path}: nested deeper than the limit of {MAX_DEPTH} levels")


def field_path(location: Location) -> str:
    """As in `steps[0].calls`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")


def nearest_line(lines: dict[Location, int], location: Location) -> int:
    enclosing = (location[:size] for size in range(len(location), -1, -1))
    return next((lines[candidate] for candidate in enclosing if candidate in lines), 1)


def raise_problems(problems: Iterable[str]) -> None:
    """Raise them all as one error, if there are any."""
    if found := list(problems):
        hidden = len(found) - MAX_PROBLEMS_SHOWN
        rest = [f"…and {hidden:,} more problems"] if hidden > 0 else []
        raise InputError("\n".join([*found[:MAX_PROBLEMS_SHOWN], *rest]))
