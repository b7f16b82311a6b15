"""These intervals treat each case or task as one cluster, since repeats of a case are not independent evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...support.text import points

CONFIDENCE = 0.95
BOOTSTRAP_SEED = 20_260_801
BOOTSTRAP_DRAWS = 2000

_Z = 1.959964


@dataclass(frozen=True)
class Interval:
    estimate: float
    lower: float
    upper: float
    clusters: int
    iterations: int = BOOTSTRAP_DRAWS
    seed: int = BOOTSTRAP_SEED
    confidence: float = CONFIDENCE

    @property
    def is_informative(self) -> bool:
        """An interval says nothing if it spans 200 points and includes zero, as happens with a handful of cases."""
        return self.upper - self.lower < 2 or not self.lower <= 0 <= self.upper

    @property
    def in_points(self) -> str:
        if not self.is_informative:
            return f"{points(self.estimate)} [too few cases]"
        return f"{points(self.estimate)} [{points(self.lower)}, {points(self.upper)}]"


def difference_interval(totals: Sequence[float], sizes: Sequence[float]) -> Interval:
    """Return the 95% interval of sum(totals) / sum(sizes), a difference of rates. Each cluster has one entry."""
    estimate, clusters = sum(totals) / sum(sizes), len(sizes)
    if clusters == 1:
        return Interval(estimate, min(estimate, -1), max(estimate, 1), 1)
    # Rare flags often show no spread at all, so the variance is raised as if one more step had gone each way.
    reach = _t(sizes) * math.sqrt(_jackknife_variance(totals, sizes) + 2 / sum(sizes) ** 2)
    return Interval(estimate, estimate - reach, estimate + reach, clusters)


def share_interval(totals: Sequence[float], sizes: Sequence[float]) -> Interval:
    """Return Wilson's 95% interval of a share, for the number of independent steps that the clusters are worth."""
    share, clusters = sum(totals) / sum(sizes), len(sizes)
    if clusters == 1:
        return Interval(share, 0, 1, 1)
    variance, spread = _jackknife_variance(totals, sizes), share * (1 - share)
    worth = min(spread / variance, sum(sizes)) if variance and spread else sum(sizes)
    pull = _t(sizes) ** 2 / worth
    middle, reach = (share + pull / 2) / (1 + pull), math.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
    return Interval(share, min(max(middle - reach, 0), share), max(min(middle + reach, 1), share), clusters)


def _jackknife_variance(totals: Sequence[float], sizes: Sequence[float]) -> float:
    """Estimate the variance by leaving out each cluster in turn, which also holds when one long chain dominates."""
    total, size = math.fsum(totals), math.fsum(sizes)
    shifts = ((total - part) / (size - steps) - total / size for part, steps in zip(totals, sizes, strict=True))
    return math.fsum(shift**2 for shift in shifts) * (len(sizes) - 1) / len(sizes)


def _t(sizes: Sequence[float]) -> float:
    """Approximate the 97.5th percentile of Student's t. Clusters of uneven size count as fewer even ones."""
    freedom = max(math.fsum(sizes) ** 2 / math.fsum(size**2 for size in sizes) - 1, 1)
    return _Z + 2.37227 / freedom + 2.8225 / freedom**2 + 2.9 / freedom**3 + 2.65 / freedom**5
