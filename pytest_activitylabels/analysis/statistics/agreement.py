"""These measures say how far two sides, several raters, or a test and its reference agree."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .intervals import Interval, share_interval

_EXACT_TOSSES = 1000


@dataclass(frozen=True)
class PairedOutcomes:
    pairs: int
    fail_to_pass: int
    pass_to_fail: int
    unchanged_pass: int
    unchanged_fail: int
    mcnemar_p: float


def mcnemar_exact(fail_to_pass: int, pass_to_fail: int) -> float:
    """Return the two-sided exact p-value of the discordant pairs."""
    if fail_to_pass < 0 or pass_to_fail < 0:
        raise ValueError("a count of pairs cannot be negative")
    tosses, fewer = fail_to_pass + pass_to_fail, min(fail_to_pass, pass_to_fail)
    if tosses <= _EXACT_TOSSES:
        return min(2 * sum(math.comb(tosses, heads) for heads in range(fewer + 1)) / (1 << tosses), 1.0)
    scale = math.lgamma(tosses + 1) - (tosses - 1) * math.log(2)
    # Beyond 10 standard deviations the terms no longer change the sum.
    near = range(max(fewer - 5 * math.isqrt(tosses), 0), fewer + 1)
    return min(sum(math.exp(scale - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)) for heads in near), 1.0)


def paired_outcomes(before_passed: Iterable[bool], after_passed: Iterable[bool]) -> PairedOutcomes:
    """Count the four kinds of pair. Both sides list the same units in the same order."""
    counts = Counter(zip(before_passed, after_passed, strict=True))
    return PairedOutcomes(
        pairs=counts.total(),
        fail_to_pass=counts[False, True],
        pass_to_fail=counts[True, False],
        unchanged_pass=counts[True, True],
        unchanged_fail=counts[False, False],
        mcnemar_p=mcnemar_exact(counts[False, True], counts[True, False]),
    )


def krippendorff_alpha(units: Iterable[Collection[Hashable]]) -> float | None:
    """Return alpha for nominal ratings, given by unit, or None if no unit was rated twice or all ratings agree."""
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for ratings in units:
        if len(ratings) > 1:
            totals.update(ratings)
            observed += _unlike_pairs(Counter(ratings)) / (len(ratings) - 1)
    expected = _unlike_pairs(totals)
    return 1 - observed * (totals.total() - 1) / expected if expected else None


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


class Rating(NamedTuple):
    cluster: Hashable
    raised: bool
    """`raised` is the test's answer."""
    true: bool
    """`true` is the reference's answer."""


def precision(ratings: Sequence[Rating]) -> Interval | None:
    """Return None if nothing was raised."""
    return _share((it.cluster, it.true) for it in ratings if it.raised)


def recall(ratings: Sequence[Rating]) -> Interval | None:
    """Return None if nothing was true."""
    return _share((it.cluster, it.raised) for it in ratings if it.true)


def kappa(ratings: Sequence[Rating]) -> Interval | None:
    """Return Cohen's kappa, or None if both sides gave one and the same answer throughout.

    Kappa is 1 less the rate of disagreement over the rate that chance would give. Its interval is that of the first
    rate on this scale, which unlike a bootstrap's keeps some width when a few ratings all agree.
    """
    if (disagreeing := _share((it.cluster, it.raised != it.true) for it in ratings)) is None:
        return None
    raised, true = sum(it.raised for it in ratings) / len(ratings), sum(it.true for it in ratings) / len(ratings)
    if not (by_chance := raised * (1 - true) + true * (1 - raised)):
        return None
    estimate, lower, upper = (
        max(1 - rate / by_chance, -1) for rate in (disagreeing.estimate, disagreeing.upper, disagreeing.lower)
    )
    return Interval(estimate, lower, upper, disagreeing.clusters)


def _share(outcomes: Iterable[tuple[Hashable, bool]]) -> Interval | None:
    totals, sizes = Counter[Hashable](), Counter[Hashable]()
    for cluster, outcome in outcomes:
        totals[cluster] += outcome
        sizes[cluster] += 1
    return share_interval(list(totals.values()), list(sizes.values())) if sizes else None
