"""Graded conditions, each compared with the first."""

from dataclasses import dataclass, field
from functools import cached_property

from ..analysis.pairs import Pairs, pair
from ..analysis.statistics import Interval, PairedOutcomes, difference_interval
from ..analysis.verdicts import Verdict
from ..support.text import counted
from .lab.loading import Experiment
from .reliability import Reliability, reliability
from .runs import FAILED, Condition


@dataclass(frozen=True)
class Change:
    """Only `pairs` can be asked for when it has no block."""

    old: Condition
    new: Condition
    seeded: bool
    """Whether runs of the same trial share a seed. If not, any run of a task is as good a partner as another."""

    @cached_property
    def pairs(self) -> Pairs:
        return pair(self.old.rows, self.new.rows, by_sample=self.seeded)

    @cached_property
    def outcomes(self) -> PairedOutcomes:
        return self.pairs.outcomes(FAILED)

    @cached_property
    def gains(self) -> tuple[list[float], list[int]]:
        """Each task's gain in passes, and its runs."""
        rises, runs = self.pairs.by_case(FAILED)
        return [0 - rise for rise in rises], runs

    @cached_property
    def interval(self) -> Interval:
        """Of the change in the pass rate, on other tasks like these."""
        return difference_interval(*self.gains)


@dataclass(frozen=True)
class Evaluation:
    conditions: list[Condition]
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """The runs that could not be graded, and why. They count as lost."""
    experiment: Experiment | None = None
    """The input, if it was in Agent Eval Lab's format."""

    @cached_property
    def changes(self) -> list[Change]:
        return [Change(self.conditions[0], it, self.experiment is not None) for it in self.conditions[1:]]

    @cached_property
    def reliability(self) -> dict[str, list[Reliability]]:
        return {it.name: reliability(it) for it in self.conditions}

    @property
    def ungraded(self) -> list[Verdict]:
        message = f"{counted(len(self.errors), 'run')} could not be judged"
        return [Verdict("error", "judge", False, message, tuple(self.errors))] if self.errors else []

    @property
    def tasks_never_run(self) -> list[str]:
        lost = dict.fromkeys(task for it in self.conditions for task in it.lost)
        ran = {run.task_id for it in self.conditions for run in it.runs} if lost else ()
        return [task for task in lost if task not in ran]
