"""Two sides' rows are paired by case, with an account of every row that was lost. Labels and agent runs share this."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple

from ..support.text import counted
from .statistics import Interval, PairedOutcomes, difference_interval, paired_outcomes
from .statistics.permutation import Stratum, split


class Row(NamedTuple):
    """A row is one independent try at a case: a chain of labels, or an agent's run."""

    arm: str
    case: str
    sample: Hashable
    measures: Mapping[str, int]
    """`measures` says how many of its steps have each fault. A measure that is absent counts 0."""
    size: int = 1
    lost: str | None = None
    """`lost` says why its measures cannot be trusted, as in "unfinished"."""
    exempt: str | None = None
    """`exempt` is the marker that keeps the row out of every verdict."""
    source: Any = None
    """`source` is what the row was measured from, for a failure's evidence."""


class Block(NamedTuple):
    """A block holds the rows of one case that can be compared."""

    old: list[Row]
    new: list[Row]


Counts = tuple[list[int], list[int]]
"""`Counts` holds a measure's count in each of a block's old and new rows."""


@dataclass(frozen=True)
class Pairs:
    blocks: dict[str, Block]
    """`blocks` has a block for each case."""
    by_sample: bool
    """`by_sample` is true if an old row is interchangeable with the new one in its place alone."""
    lost: Counter[str]
    """`lost` counts the new rows that were left out, by reason."""
    expected: int
    """`expected` counts the new rows that should have been compared, which is all but the exempt ones."""

    @cached_property
    def lengths(self) -> dict[str, int]:
        """`lengths` gives each case's number of steps."""
        return {case: block.new[0].size for case, block in self.blocks.items()}

    @cached_property
    def compared(self) -> int:
        return sum(len(block.new) for block in self.blocks.values())

    @cached_property
    def steps(self) -> int:
        return sum(self._steps_by_case)

    @property
    def samples(self) -> tuple[float, float]:
        """`samples` is the mean number of old rows and of new rows that a case has."""
        return sum(len(it.old) for it in self.blocks.values()) / len(self.blocks), self.compared / len(self.blocks)

    @cached_property
    def rows(self) -> list[tuple[Row, Row]]:
        """`rows` sets each new row beside an old one, which is used again where the old side has fewer."""
        return [both for old, new in self.blocks.values() for both in zip(cycle(old), new)]

    @cached_property
    def raised(self) -> dict[str, dict[str, Counts]]:
        """`raised` gives each measure that occurs, with its counts in the cases where it does."""
        raised: dict[str, dict[str, Counts]] = defaultdict(dict)
        for case, block in self.blocks.items():
            for side, rows in enumerate(block):
                for at, row in enumerate(rows):
                    for measure, count in row.measures.items():
                        if (counts := raised[measure].get(case)) is None:
                            counts = raised[measure][case] = [0] * len(block.old), [0] * len(block.new)
                        counts[side][at] = count
        return dict(raised)

    @property
    def loss(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.lost.items())
        return f"{counted(self.lost.total(), 'pair')} left out: {reasons}" if self.lost else ""

    def only(self, cases: Iterable[str]) -> "Pairs":
        return replace(self, blocks={case: self.blocks[case] for case in cases})

    def strata(self, measure: str, *, everywhere: bool = False) -> Counter[Stratum]:
        """Return the strata of the cases where the measure occurs, since no other can change a test, or else of all."""
        cases = self.raised.get(measure, {})
        if everywhere:
            cases = {case: ([0] * len(old), [0] * len(new)) for case, (old, new) in self.blocks.items()} | cases
        alike = Counter([(tuple(old), tuple(new), self.lengths[case]) for case, (old, new) in cases.items()])
        strata: Counter[Stratum] = Counter()
        for (old, new, size), repeats in alike.items():
            for parts, times in Counter(split(old, new, in_pairs=self.by_sample)).items():
                strata[Stratum(*parts, size)] += repeats * times
        return strata

    def rates(self, measure: str) -> tuple[float, float]:
        """Return the old and the new count for each step. A case weighs the same on both sides."""
        cases = self.raised.get(measure, {}).values()
        old = sum([sum(old) * len(new) / len(old) for old, new in cases])
        return old / self.steps, sum([sum(new) for _, new in cases]) / self.steps

    def by_case(self, measure: str) -> tuple[list[float], list[int]]:
        """Return each case's rise in the count, and each case's steps."""
        rises = dict.fromkeys(self.blocks, 0.0)
        for case, (old, new) in self.raised.get(measure, {}).items():
            rises[case] = sum(new) - sum(old) * len(new) / len(old)
        return list(rises.values()), self._steps_by_case

    def interval(self, measure: str) -> Interval:
        """Return the interval of the rise in the measure's rate, on other cases like these."""
        return difference_interval(*self.by_case(measure))

    def outcomes(self, measure: str) -> PairedOutcomes:
        """A row passes when the measure is 0. No row is used twice."""
        once = [both for block in self.blocks.values() for both in zip(*block, strict=False)]
        return paired_outcomes(*([not both[side].measures.get(measure) for both in once] for side in (0, 1)))

    @cached_property
    def _steps_by_case(self) -> list[int]:
        return [len(block.new) * block.new[0].size for block in self.blocks.values()]


def pair(old: Iterable[Row], new: Iterable[Row], *, by_sample: bool = True) -> Pairs:
    """Match the rows by case. Without `by_sample`, every row is used, however unequal the two sides' numbers."""
    before, blocks, expected = _by_case(old), {}, 0
    lost: Counter[str] = Counter()
    for case, rows in _by_case(new).items():
        stored, size = before.get(case, []), max([row.size for row in rows])
        usable = [row for row in stored if not (row.lost or row.exempt) and row.size == size]
        # Where none is usable, any says why.
        of_sample, other = (
            ({it.sample: it for it in stored}, None) if by_sample else ({}, next(iter(usable or stored), None))
        )
        block = Block([] if by_sample else usable, [])
        for row in rows:
            partner = of_sample.get(row.sample, other)
            expected += not (exempt := row.exempt or (partner and partner.exempt))
            if exempt or row.lost or partner is None:
                lost[f"marked {exempt}" if exempt else row.lost or "run on one side only"] += 1
            elif partner.lost or not partner.size == row.size == size:
                lost[partner.lost or "with different steps"] += 1
            else:
                block.new.append(row)
                if by_sample:
                    block.old.append(partner)
        if block.new:
            blocks[case] = block
    return Pairs(blocks, by_sample, lost, expected)


def _by_case(rows: Iterable[Row]) -> dict[str, list[Row]]:
    cases = defaultdict(list)
    for row in rows:
        cases[row.case].append(row)
    return cases
