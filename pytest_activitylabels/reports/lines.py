"""This module builds lines for a terminal, which pytest's summary and the console script both print."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..analysis.verdicts import Verdict
from ..support.text import printable

# The message of any other kind of pass says for itself what it is.
_PASSES = {"regression": "gate passed", "threshold": "threshold held", "budget": "cost and latency"}


class Line(NamedTuple):
    text: str
    tone: Literal["bold", "red", "green", "yellow"] | None = None

    def __str__(self) -> str:
        return printable(self.text)


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[Line]:
    """Lay out a table, with the first and last columns aligned to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *middle, last in rows:
        yield Line("  ".join([first.ljust(widths[0]), *map(str.rjust, middle, widths[1:]), last]))


def verdict_heading(verdict: Verdict) -> str:
    """Return the words that stand before a verdict's message in every report."""
    return _PASSES.get(verdict.kind, "") if verdict.passed else f"FAILED {verdict.kind}"


def verdict_lines(verdicts: Iterable[Verdict], *, evidence: bool) -> Iterator[Line]:
    for verdict in verdicts:
        text = ": ".join(filter(None, [verdict_heading(verdict), verdict.message]))
        yield Line(text, "green" if verdict.passed else "red")
        if evidence and not verdict.passed:
            yield from (Line(f"  {line}") for line in verdict.shown_evidence)


def print_lines(lines: Iterable[Line]) -> None:
    print("\n".join(map(str, lines)))
