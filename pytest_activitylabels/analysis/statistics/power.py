"""These approximations say what a run of a given shape can detect, and how many samples a given change takes."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from .permutation import ALPHA

POWER = 0.8
TYPICAL_RATE = 0.1

_MOST_SAMPLES = 1000
_CORRELATION = 0.4


@dataclass(frozen=True)
class GateShape:
    """`GateShape` describes the family of tests that one measure is part of."""

    chain_lengths: Sequence[int]
    """`chain_lengths` holds the lengths of the chains in one sample of one group."""
    rivals: int = 0
    """`rivals` counts the group's other measures that ever occur."""
    groups: int = 1
    alpha: float = ALPHA

    @property
    def steps(self) -> float:
        """`steps` is the number of independent steps that one sample is worth."""
        return sum(map(steps_worth, self.chain_lengths))

    @property
    def z(self) -> float:
        # A rare rival can seldom reach a small p-value, so each costs less than a whole test.
        return z_of(self.alpha / self.groups / (1 + self.rivals * 2 / 3))


def steps_worth(length: int) -> float:
    """Return how many independent steps a chain is worth, since its own steps move together."""
    return length / (1 + (length - 1) * _CORRELATION)


def z_of(p: float) -> float:
    return -NormalDist().inv_cdf(p)


def chance_above(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def detection_chance(shape: GateShape, old_samples: float, new_samples: float, rate: float) -> float:
    """Return the chance that the permutation test reports a rise from the typical rate to `rate`."""
    old, new = old_samples * shape.steps, new_samples * shape.steps
    pooled, scale = (old * TYPICAL_RATE + new * rate) / (old + new), 1 / old + 1 / new
    needed = shape.z * math.sqrt(pooled * (1 - pooled) * scale) + scale / 2
    spread = math.sqrt(TYPICAL_RATE * (1 - TYPICAL_RATE) / old + rate * (1 - rate) / new)
    return chance_above((needed - rate + TYPICAL_RATE) / spread)


def smallest_rate_caught(chance: Callable[[float], float]) -> float | None:
    """Return the least rate, in whole points, whose chance of being caught is 80%, or None if there is none."""
    found = _first(range(round(TYPICAL_RATE * 100) + 1, 101), lambda points: chance(points / 100))
    return found and found / 100


def samples_needed(chance: Callable[[int], float]) -> int | None:
    """Return the fewest samples that give a chance of 80%, or None if 1,000 would not."""
    return _first(range(1, _MOST_SAMPLES + 1), chance)


def samples_to_tell(p: float, samples: int, comparisons: int) -> int | None:
    """Return the samples at which an effect that gave this two-sided p-value would be found 80% of the time."""
    if p >= 1:
        return None
    needed = math.ceil(samples * ((z_of(ALPHA / comparisons / 2) + z_of(1 - POWER)) / z_of(p / 2)) ** 2)
    return max(needed, samples + 1) if needed <= _MOST_SAMPLES else None


def _first(candidates: range, chance: Callable[[int], float]) -> int | None:
    index = bisect_left(candidates, True, key=lambda candidate: chance(candidate) >= POWER)
    return candidates[index] if index < len(candidates) else None
