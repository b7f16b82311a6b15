"""Permutation tests say whether any measure rose significantly between two sides, and whether one could have."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..support.text import counted
from .pairs import Pairs
from .statistics import ALPHA, TestResult
from .statistics.permutation import Group, rises
from .statistics.power import GateShape, detection_chance, smallest_rate_caught


@dataclass(frozen=True)
class RiseTests:
    """`RiseTests` holds the permutation tests of one contrast, one for each measure."""

    pairs: Pairs
    tests: dict[str, TestResult]
    """`tests` has a result for each measure that occurs, corrected for all measures and contrasts."""
    shape: GateShape
    _measures: Sequence[str]
    _group: Group

    @property
    def risen(self) -> list[str]:
        return [measure for measure, test in self.tests.items() if test.significant]

    @cached_property
    def powerless(self) -> bool:
        """`powerless` says whether even a fault in every new row would not have been significant."""
        pairs, shape = self.pairs, self.shape
        # The measure that the old side has least of has the most room to rise.
        absent = [measure for measure in self._measures if measure not in self.tests]
        roomiest = absent[0] if absent else min(self.tests, key=lambda measure: pairs.rates(measure)[0])
        least = math.prod(it.least_p**times for it, times in pairs.strata(roomiest, everywhere=True).items())
        # No rival adds more than `least`, and that bound spares most runs the exact sums.
        if TestResult.at(shape.alpha, least, least * (len(self.tests) + 1) * shape.groups).significant:
            return False
        best = self._group.corrected(least, (at for at, measure in enumerate(self.tests) if measure != roomiest))
        return not TestResult.at(shape.alpha, least, best * shape.groups).significant

    @property
    def unchecked(self) -> str:
        """`unchecked` says why finding no rise would mean nothing, if it would. Such a gate must fail."""
        return too_little_compared(self.pairs) or (self.too_few if self.powerless and not self.risen else "")

    @property
    def too_few(self) -> str:
        return f"no result could have reached significance with {counted(self.pairs.compared, 'pair')}"

    @property
    def smallest_rate_caught(self) -> float | None:
        """`smallest_rate_caught` is the least rate that a measure can rise to from 10% and be caught 4 times in 5."""
        samples = self.pairs.samples
        return smallest_rate_caught(lambda rate: detection_chance(self.shape, *samples, rate))


def too_little_compared(pairs: Pairs) -> str:
    loss = f" ({pairs.loss})" if pairs.lost else ""
    compared, expected = pairs.compared, pairs.expected
    if not compared:
        return f"nothing is comparable{loss}"
    if 2 * compared < expected:
        return f"under half of what ran was compared: {compared:,} of {expected:,}{loss}"
    return ""


def find_regressions(
    contrasts: Mapping[str, Pairs], measures: Sequence[str], alpha: float = ALPHA
) -> dict[str, RiseTests]:
    """Test each contrast. The chance of any false alarm, over all contrasts and measures, is at most `alpha`."""
    occurring = {name: [it for it in measures if it in pairs.raised] for name, pairs in contrasts.items()}
    groups = {name: Group(map(pairs.strata, occurring[name])) for name, pairs in contrasts.items()}
    findings = {}
    for (name, pairs), tests in zip(contrasts.items(), rises(list(groups.values()), alpha), strict=True):
        found = occurring[name]
        shape = GateShape(list(pairs.lengths.values()), max(len(found) - 1, 0), len(groups), alpha)
        findings[name] = RiseTests(pairs, dict(zip(found, tests, strict=True)), shape, measures, groups[name])
    return findings
