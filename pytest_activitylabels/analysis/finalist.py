"""A search's one finalist is judged against the original, from fresh labels on the held-out cases."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..corpus.variants import Variant
from ..records.run import Run
from .holdout import Holdout
from .measures import Tally
from .proposals import Candidate
from .race import Goal, LabelPair, Standing
from .statistics import Interval
from .verdicts import Verdict

# Before the last look, a gain must clear an interval this much wider, so that looking early adds almost no false wins.
_EARLY_STRETCH = 1.4


class Ruling(NamedTuple):
    flags: Interval
    meaning: Interval
    objections: list[str]
    """`objections` says why the finalist has not won. It has won if there are none."""
    settled: bool
    """`settled` says whether more labels are unlikely to change the ruling."""


def judge_finalist(standing: Standing, groups: Mapping[str, str], goal: Goal, margin: float, *, last: bool) -> Ruling:
    """Rule on the held-out labels so far. What is not shown counts against the finalist.

    For quality, the flags must be shown to fall. For cost, they must be shown to rise by no more than `margin`. The
    flags of meaning are held to that margin under either goal.
    """
    flags, meaning, silence = (it.interval(groups) for it in standing)
    stretch = 1 if last else _EARLY_STRETCH
    allowed = margin if goal == "cost" else 0
    objections = []
    if flags.estimate + (flags.upper - flags.estimate) * stretch >= allowed:
        not_fewer = "it is not shown to have fewer flags"
        objections.append(_past_margin("its flags", flags, margin) if goal == "cost" else not_fewer)
    if meaning.upper > margin or meaning.lower > 0:
        worse = "it is worse in meaning"
        objections.append(worse if meaning.lower > 0 else _past_margin("its flags of meaning", meaning, margin))
    if silence.estimate > margin or silence.lower > 0:
        objections.append("more of its labels are empty, lost or say nothing about their step")
    hopeless = flags.estimate >= 2 * allowed or max(meaning.lower, silence.lower) > 0
    return Ruling(flags, meaning, objections, last or hopeless or not objections)


def _past_margin(subject: str, rise: Interval, margin: float) -> str:
    return f"{subject} may rise by {rise.upper * 100:.1f} per 100 labels, and `margin` allows {margin * 100:g}"


def cost_objections(old: Tally, new: Tally) -> list[str]:
    """A shorter prompt can cost more, if it leads to longer replies."""
    before, after = old.dollars_per_thousand, new.dollars_per_thousand
    if not before or after is None:
        before, after = old.tokens_per_label, new.tokens_per_label
    return ["its labels cost more than the original's"] if after > before else []


@dataclass(frozen=True)
class Finalist:
    candidate: Candidate
    pairs: list[LabelPair]
    standing: Standing
    ruling: Ruling
    old: Tally
    new: Tally
    gate: list[Verdict]
    """`gate` holds the verdicts of the gate and the budgets, which judge only a finalist that has won so far."""
    thresholds: list[Verdict]
    """The original's thresholds that it would fail. They do not decide, since the original may fail them too."""

    @property
    def won(self) -> bool:
        return not self.ruling.objections and bool(self.gate) and all(verdict.passed for verdict in self.gate)


@dataclass
class Optimized:
    """`Optimized` holds what an optimization tried and found."""

    original: Variant
    goal: Goal
    holdout: Holdout
    run: Run
    standings: dict[str, Standing]
    finalist: Finalist | None
    notes: list[str]
    stopped: str | None
    """`stopped` says why the run ended before it had an answer."""
    resumable: bool
    written: list[Path] = field(default_factory=list)

    @property
    def won(self) -> bool:
        return bool(self.finalist and self.finalist.won)
