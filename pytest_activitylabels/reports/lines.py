"""Lines for a terminal, in pytest's summary or from the console script."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..analysis.verdicts import Verdict
from ..support.text import printable


class Line(NamedTuple):
    text: str
    tone: Literal["bold", "red", "green", "yellow"] | None = None

    def __str__(self) -> str:
        return printable(self.text)


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[Line]:
    """A table with the first and last columns to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *middle, last in rows:
        yield Line("  ".join([first.ljust(widths[0]), *map(str.rjust, middle, widths[1:]), last]))


def verdict_lines(verdicts: Iterable[Verdict], *, evidence: bool) -> Iterator[Line]:
    for verdict in verdicts:
        if verdict.passed:
            yield Line(f"passed {verdict.kind}: {verdict.message}", "green")
        else:
            yield Line(f"FAILED {verdict.kind}: {verdict.message}", "red")
            yield from (Line(f"  {line}") for line in verdict.shown_evidence if evidence)


def print_lines(lines: Iterable[Line]) -> None:
    print("\n".join(map(str, lines)))
