"""An exact permutation test within strata. With one old and one new value in each, it is the sign-flip test."""

import math
import struct
import sys
from bisect import bisect_right
from collections import Counter
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from .strata import Strata, Values

_NEGLIGIBLE = 1e-30
# Equal p-values reached by different sums may differ in their last bits.
_TIE = 1 + 1e-9
_PRODUCTS_WORTH_NUMPY = 20_000
_DIGIT_BYTES = 8


class _Sums(NamedTuple):
    """The chances of each sum, from the least upwards, as a list or an array."""

    least: int
    chances: Any

    def plus(self, other: "_Sums", weight: int = 1) -> "_Sums":
        """The distribution of self + weight * other."""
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
    """The weighted sum of the new values, against every way to deal each stratum's values to its two sides."""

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
        """The real chance of so small a `p_of_rise`. Few values reach few p-values, so it is often none."""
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
        """Of the sum that was seen."""
        total = sum(repeats * stratum.weight * sum(stratum.new) for stratum, repeats in self._strata.items())
        return min(max(total - self._sums.least, 0), len(self._sums.chances) - 1)


@lru_cache(maxsize=4096)
def _repeated(values: Values, drawn: int, times: int) -> _Sums:
    if times == 1:
        return _drawn_sums(values, drawn)
    return _repeated(values, drawn, times // 2).plus(_repeated(values, drawn, times - times // 2))


def _drawn_sums(values: Values, drawn: int) -> _Sums:
    """The sum of `drawn` of the ascending values, taken without replacement."""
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
