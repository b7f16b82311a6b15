"""The gate's first stage: pick suspects, generously. Only fresh draws can convict one, so any screen is valid."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .pairs import Pairs
from .statistics.power import steps_worth

_CLEAR_Z = 3.0


class Scope(NamedTuple):
    """A kind of place to look, and what is suspicious there. Tuned with `benchmarks/gate.py`."""

    least_rise: float
    least_z: float

    def rise_needed(self, standard_error: float) -> float:
        """With many samples even a small rise stands clear of the noise, and that is enough."""
        return min(max(self.least_rise, self.least_z * standard_error), _CLEAR_Z * standard_error)


EVERYWHERE = Scope(0.12, 1.8)
CHAINED_CASES = Scope(0.3, 1.8)
ONE_CASE = Scope(0.6, 0)


class Suspect(NamedTuple):
    measure: str
    cases: Mapping[str, float]
    """Each with its weight, which goes by the independent steps that its chain is worth."""
    old_rate: float
    new_rate: float


def screen(pairs: Pairs, measures: Iterable[str], only_everywhere: Iterable[str] = ()) -> list[Suspect]:
    """A measure's widest suspect comes first."""
    everywhere = _Place(EVERYWHERE, pairs, tuple(pairs.blocks))
    chained = _Place(CHAINED_CASES, pairs, tuple(case for case, length in pairs.lengths.items() if length > 1))
    suspects: dict[tuple[str, tuple[str, ...]], Suspect] = {}
    for measure in measures:
        raised = pairs.raised.get(measure, {})
        risen = (case for case, (old, new) in raised.items() if sum(new) * len(old) > sum(old) * len(new))
        for place in (everywhere, chained, *(_Place(ONE_CASE, pairs, (case,)) for case in risen)):
            if suspect := place.suspect(measure):
                suspects.setdefault((measure, place.cases), suspect)
    return [*suspects.values(), *filter(None, map(everywhere.suspect, only_everywhere))]


def _weighted_rates(pairs: Pairs, measure: str, weights: Mapping[str, float]) -> tuple[float, float]:
    """The old and the new share of steps with the fault, over the cases that `weights` names."""
    raised = pairs.raised.get(measure, {})
    old_rate = new_rate = 0.0
    for case in min(weights, raised, key=len):
        if case in weights and case in raised:
            (old, new), weight = raised[case], weights[case] / pairs.lengths[case]
            old_rate += weight * sum(old) / len(old)
            new_rate += weight * sum(new) / len(new)
    return old_rate, new_rate


class _Place:
    def __init__(self, scope: Scope, pairs: Pairs, cases: tuple[str, ...]) -> None:
        self.cases, self._scope, self._pairs = cases, scope, pairs
        steps = {case: steps_worth(pairs.lengths[case]) for case in cases}
        total = sum(steps.values())
        self._weights = {case: worth / total for case, worth in steps.items()}
        self._scale = sum(sum(1 / len(side) for side in pairs.blocks[case]) * steps[case] / total**2 for case in cases)

    def suspect(self, measure: str) -> Suspect | None:
        old, new = _weighted_rates(self._pairs, measure, self._weights)
        mean = (old + new) / 2
        if new > old and new - old >= self._scope.rise_needed(math.sqrt(mean * (1 - mean) * self._scale)):
            return Suspect(measure, self._weights, old, new)
        return None
