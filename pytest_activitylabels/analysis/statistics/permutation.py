"""Exact permutation tests run within strata, and many of them can share one false-alarm rate."""

import math
import struct
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, groupby
from typing import Any, NamedTuple

Values = tuple[int, ...]

# The exact test's work grows with the cube of a stratum's values, and splitting one this large costs no power.
_MOST_VALUES = 24


class Stratum(NamedTuple):
    old: Values
    new: Values
    size: int = 1
    """`size` is the number of steps in each chain, which is the most that a flag can count."""

    @property
    def weight(self) -> int:
        """The weight is about 6 / sqrt(size), since a long chain's steps move together and each says less."""
        return max(round(6 / math.sqrt(self.size)), 1)

    @property
    def least_p(self) -> float:
        """`least_p` is the p-value that the stratum would give if every new step were flagged."""
        drawn = len(self.new)
        return math.comb(drawn + self.old.count(self.size), drawn) / math.comb(drawn + len(self.old), drawn)


Strata = Mapping[Stratum, int]
"""`Strata` says how often each stratum occurs."""


def split(old: Values, new: Values, *, in_pairs: bool) -> Iterable[tuple[Values, Values]]:
    """Split one case's counts into the two sides of each of its strata."""
    if in_pairs:
        return zip(zip(old), zip(new), strict=True)
    parts = min(len(old), len(new), math.ceil((len(old) + len(new)) / _MOST_VALUES))
    return [(old[part::parts], new[part::parts]) for part in range(parts)]


_NEGLIGIBLE = 1e-30
# Equal p-values reached by different sums may differ in their last bits.
_TIE = 1 + 1e-9
_PRODUCTS_WORTH_NUMPY = 20_000
_DIGIT_BYTES = 8


class _Sums(NamedTuple):
    """`_Sums` holds the chance of each sum, from the least upwards, as a list or an array."""

    least: int
    chances: Any

    def plus(self, other: "_Sums", weight: int = 1) -> "_Sums":
        """Return the distribution of self + weight * other."""
        least, span = self.least + weight * other.least, weight * (len(other.chances) - 1)
        # Importing numpy would take longer than all the rest of a small run's analysis.
        if "numpy" not in sys.modules and len(self.chances) * len(other.chances) < _PRODUCTS_WORTH_NUMPY:
            sums = [0.0] * (len(self.chances) + span)
            for step, chance in enumerate(other.chances):
                for at, own in enumerate(self.chances, start=step * weight):
                    sums[at] += chance * own
            return _Sums(least, sums)
        import numpy as np

        spaced = np.zeros(span + 1)
        spaced[::weight] = other.chances
        chances = np.convolve(self.chances, spaced)
        if min(chances[0], chances[-1]) >= _NEGLIGIBLE:
            return _Sums(least, chances)
        kept = np.flatnonzero(chances >= _NEGLIGIBLE)
        return _Sums(least + int(kept[0]), chances[kept[0] : kept[-1] + 1])


class Shuffles:
    """`Shuffles` sets the weighted sum of the new values against every way to deal each stratum to its two sides."""

    def __init__(self, strata: Strata) -> None:
        self._strata = strata
        plain_rise = sum(times * (sum(new) - sum(old) * len(new) / len(old)) for (old, new, _), times in strata.items())
        # Weights must never report a rise where the plain count did not rise, nor a fall where it did not fall.
        self._rose, self._fell = plain_rise > 1e-9, plain_rise < -1e-9

    @property
    def p_of_rise(self) -> float:
        return min(self._tails[-1 - self._position], 1.0) if self._rose else 1.0

    @property
    def p_of_fall(self) -> float:
        return min(sum(self._sums.chances[: self._position + 1]), 1.0) if self._fell else 1.0

    def chance_of(self, p: float) -> float:
        """Return the real chance of so small a `p_of_rise`. Few values reach few p-values, so it is often 0."""
        reached = bisect_right(self._tails, p * _TIE)
        return self._tails[reached - 1] if reached else 0.0

    @cached_property
    def _sums(self) -> _Sums:
        kinds: Counter[tuple[int, Values, int]] = Counter()
        for stratum, repeats in self._strata.items():
            kinds[stratum.weight, tuple(sorted(stratum.old + stratum.new)), len(stratum.new)] += repeats
        sums = _Sums(0, [1.0])
        for weight, alike in groupby(sorted(kinds), key=lambda kind: kind[0]):
            sums = sums.plus(reduce(_Sums.plus, (_repeated(*kind[1:], kinds[kind]) for kind in alike)), weight)
        return _Sums(sums.least, list(map(float, sums.chances)))

    @cached_property
    def _tails(self) -> list[float]:
        return list(accumulate(reversed(self._sums.chances)))

    @cached_property
    def _position(self) -> int:
        """`_position` is the index of the sum that was seen."""
        total = sum(repeats * stratum.weight * sum(stratum.new) for stratum, repeats in self._strata.items())
        return min(max(total - self._sums.least, 0), len(self._sums.chances) - 1)


@lru_cache(maxsize=4096)
def _repeated(values: Values, drawn: int, times: int) -> _Sums:
    if times == 1:
        return _drawn_sums(values, drawn)
    return _repeated(values, drawn, times // 2).plus(_repeated(values, drawn, times - times // 2))


def _drawn_sums(values: Values, drawn: int) -> _Sums:
    """Return the distribution of the sum of `drawn` of the ascending values, taken without replacement."""
    if 2 * drawn > len(values):
        left = _drawn_sums(values, len(values) - drawn)
        return _Sums(sum(values) - left.least - len(left.chances) + 1, left.chances[::-1])
    # ways[k] is a long integer whose digits count the ways to reach each sum with k values.
    ways = [math.comb(values.count(0), taken) for taken in range(drawn + 1)]
    for value in filter(None, values):
        for taken in range(drawn, 0, -1):
            ways[taken] += ways[taken - 1] << 8 * _DIGIT_BYTES * value
    digits = ways[drawn].to_bytes(_DIGIT_BYTES * (sum(values[-drawn:]) + 1), "little")
    deals = math.comb(len(values), drawn)
    return _Sums(0, [count / deals for (count,) in struct.iter_unpack("<Q", digits)])


ALPHA = 0.05


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # pytest would collect it by its name

    p: float
    adjusted_p: float
    significant: bool

    @classmethod
    def at(cls, alpha: float, p: float, adjusted_p: float) -> "TestResult":
        return cls(p, adjusted_p, round(adjusted_p, 12) < alpha)


class Group:
    """A group holds the measures of one contrast. Strata must be independent, but measures and groups need not be."""

    def __init__(self, measures: Iterable[Strata]) -> None:
        self.shuffles = [Shuffles(strata) for strata in measures]

    def corrected(self, p: float, rivals: Iterable[int]) -> float:
        """Correct a p-value for its rivals. Each costs only its real chance of so small a p-value."""
        return min(p + sum(self.shuffles[rival].chance_of(p) for rival in rivals), 1.0) if p < 1 else 1.0

    def holm(self) -> list[float]:
        """Return each measure's p-value for a rise, corrected for the others by Holm's steps."""
        order = sorted(range(len(self.shuffles)), key=lambda measure: self.shuffles[measure].p_of_rise)
        adjusted, level = [1.0] * len(order), 0.0
        for rank, measure in enumerate(order, start=1):
            if level < 1:
                adjusted[measure] = level = max(level, self.corrected(self.shuffles[measure].p_of_rise, order[rank:]))
        return adjusted


def rises(groups: Sequence[Group], alpha: float = ALPHA) -> list[list[TestResult]]:
    """Test every measure of every group for a rise. The chance of any false alarm is at most `alpha`."""
    return [
        [TestResult.at(alpha, it.p_of_rise, p) for it, p in zip(group.shuffles, adjusted, strict=True)]
        for group, adjusted in zip(groups, _share_alpha([group.holm() for group in groups]), strict=True)
    ]


def changes(measures: Sequence[Strata]) -> list[TestResult]:
    """Test each measure for a change either way, corrected by Holm's method."""
    raw = [min(2 * it.p_of_rise, 2 * it.p_of_fall, 1.0) for it in map(Shuffles, measures)]
    adjusted = _share_alpha([[p] for p in raw])
    return [TestResult.at(ALPHA, p, corrected) for p, (corrected,) in zip(raw, adjusted, strict=True)]


def _share_alpha(groups: list[list[float]]) -> list[list[float]]:
    """Groups share the rate equally, and one whose measures are all significant hands its share on.

    With one measure a group this is Holm's method. It ignores the other groups' discreteness on purpose: with a
    shared control, their magnitudes give away this group's signs.
    """
    adjusted = [[1.0] * len(group) for group in groups]
    waiting = [len(group) for group in groups]
    open_groups, level = len(groups), 0.0
    for p, group, measure in sorted((p, g, m) for g, values in enumerate(groups) for m, p in enumerate(values)):
        level = max(level, p * open_groups)
        adjusted[group][measure] = min(level, 1.0)
        waiting[group] -= 1
        open_groups -= not waiting[group]
    return adjusted
