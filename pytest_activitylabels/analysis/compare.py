"""This module compares variants by their gated flags per label, and ranks them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..support.text import counted, dollars, listed, p_value
from .factors import Factors
from .measures import ALL_FLAGS, MEANING_FLAGS, Measuring, Tally, dollars_a_sample
from .pairs import Pairs
from .regression import find_regressions
from .statistics import ALPHA, Interval, PairedOutcomes, TestResult
from .statistics.permutation import changes
from .statistics.power import GateShape, detection_chance, samples_needed, samples_to_tell

_MOST_SAMPLES_ADVISED = 500
_ENOUGH_FOR_A_BOOTSTRAP = 30


def sample_advice(samples: int | None, dollars_each: float | None) -> str:
    if samples is None or samples > _MOST_SAMPLES_ADVISED:
        return f"more than {_MOST_SAMPLES_ADVISED} samples, or more cases"
    cost = "cost unknown" if dollars_each is None else dollars(samples * dollars_each)
    return f"about --samples {samples}" + ("" if dollars_each == 0 else f" ({cost})")


def bootstrap_caveat(interval: Interval, cluster: str) -> str:
    """Return a warning if a percentile bootstrap had too few clusters. `cluster` is the noun for one, as "task"."""
    if interval.clusters >= _ENOUGH_FOR_A_BOOTSTRAP:
        return ""
    few = f"{counted(interval.clusters, cluster)}, too few (under {_ENOUGH_FOR_A_BOOTSTRAP})"
    return f"With {few}, an interval covers less than the 95% that it claims."


class Contrast(NamedTuple):
    """A contrast holds the two sides that are to be compared, before any test."""

    old_name: str
    old: Tally
    new: Tally
    pairs: Pairs
    factors: Factors | None


class FlagChange(NamedTuple):
    flag: str
    old_rate: float
    new_rate: float
    interval: Interval


@dataclass(frozen=True)
class Comparison:
    """A comparison is a contrast with the results of its tests."""

    old_name: str
    old: Tally
    new: Tally
    pairs: Pairs
    factors: Factors | None
    flags: Sequence[str]
    test: TestResult
    """The test is two-sided, and is corrected for the other comparisons."""
    lost_meaning: Sequence[str]
    """These flags of meaning rose significantly, alone or as their sum."""
    comparisons: int
    """This many comparisons were tested together."""

    @property
    def name(self) -> str:
        return self.new.variant

    @cached_property
    def total(self) -> FlagChange:
        return self._change(ALL_FLAGS)

    @cached_property
    def flag_changes(self) -> list[FlagChange]:
        return [self._change(flag) for flag in self.flags if flag in self.pairs.raised]

    @cached_property
    def outcomes(self) -> PairedOutcomes:
        """A chain passes when it has no gated flag."""
        return self.pairs.outcomes(ALL_FLAGS)

    @cached_property
    def standing(self) -> int:
        """Return 1 if the new side is better, -1 if it is worse, or else 0. Any loss in meaning makes it worse."""
        if self.lost_meaning:
            return -1
        return 0 if not self.test.significant else -1 if self.total.interval.estimate > 0 else 1

    @property
    def short_verdict(self) -> str:
        if self.lost_meaning and not (self.test.significant and self.total.interval.estimate > 0):
            return "worse in meaning"
        return {1: "better", 0: "not distinguishable", -1: "worse"}[self.standing]

    @property
    def verdict(self) -> str:
        return self.short_verdict + ("" if self.standing else f" with {counted(self._samples, 'sample')}")

    @property
    def summary(self) -> str:
        total = self.total
        meaning = [flag for flag in self.lost_meaning if flag != MEANING_FLAGS] or self.lost_meaning
        return (
            f"{total.old_rate * 100:.1f} → {total.new_rate * 100:.1f} flags per 100 labels, "
            f"{total.interval.in_points}, p = {p_value(self.test.adjusted_p)}"
        ) + (f"; {listed(meaning)} rose significantly" if meaning else "")

    @cached_property
    def advice(self) -> str:
        if self.standing:
            return ""
        needed, goal = samples_to_tell(self.test.p, self._samples, self.comparisons), "Confirming a gap of this size"
        if needed is None:
            shape = GateShape(list(self.pairs.lengths.values()), groups=self.comparisons, alpha=ALPHA / 2)
            needed = samples_needed(lambda samples: detection_chance(shape, samples, samples, 0.2))
            goal = "Showing a change from 10 to 20 flags per 100 labels"
        return f"{goal} would take {sample_advice(needed, dollars_a_sample(self.old, self.new))}."

    @property
    def _samples(self) -> int:
        return round(self.pairs.samples[1])

    def _change(self, measure: str) -> FlagChange:
        return FlagChange(measure, *self.pairs.rates(measure), self.pairs.interval(measure))


def compare(contrasts: Sequence[Contrast], measuring: Measuring) -> list[Comparison]:
    """Test the contrasts together, so that they share one error rate. A contrast with no pair is left out."""
    usable = [contrast for contrast in contrasts if contrast.pairs.blocks]
    tests = changes([contrast.pairs.strata(ALL_FLAGS) for contrast in usable])
    # The test of meaning is one-sided, so it gets the half of the error rate that "worse" has in the two-sided test.
    meaning = find_regressions(
        {it.new.variant: it.pairs for it in usable}, [MEANING_FLAGS, *measuring.meaning], ALPHA / 2
    )
    return [
        Comparison(*contrast, list(measuring.gated), test, meaning[contrast.new.variant].risen, len(usable))
        for contrast, test in zip(usable, tests, strict=True)
    ]


def effect_text(comparison: Comparison | None) -> str:
    if comparison is None:
        return "–"
    verdict = f", {comparison.verdict}" if comparison.standing else ""
    return f"{comparison.total.interval.in_points}, p = {p_value(comparison.test.adjusted_p)}{verdict}"


class Ranked(NamedTuple):
    name: str
    tally: Tally
    comparison: Comparison | None
    """The control has no comparison, and nor has a variant that could not be compared with it."""


def rank(control: str, tallies: Sequence[Tally], comparisons: Sequence[Comparison]) -> list[Ranked]:
    """Sort by verdict and then by the change in flags, so that luck never outranks a proven gain."""
    by_name = {comparison.name: comparison for comparison in comparisons}

    def place(it: Ranked) -> tuple[int, float, bool]:
        if it.comparison:
            return -it.comparison.standing, it.comparison.total.interval.estimate, True
        return (0 if it.name == control else 2), 0, False

    return sorted((Ranked(it.variant, it, by_name.get(it.variant)) for it in tallies), key=place)
