"""Many permutation tests at once, with one false-alarm rate for them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .permutation import Shuffles
from .strata import Strata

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
    """The measures of one contrast. Strata must be independent; measures and groups need not be."""

    def __init__(self, measures: Iterable[Strata]) -> None:
        self.shuffles = [Shuffles(strata) for strata in measures]

    def corrected(self, p: float, rivals: Iterable[int]) -> float:
        """A rival costs only its real chance of so small a p-value."""
        return min(p + sum(self.shuffles[rival].chance_of(p) for rival in rivals), 1.0) if p < 1 else 1.0

    def holm(self) -> list[float]:
        """Each measure's p-value for a rise, corrected for the others by Holm's steps."""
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
