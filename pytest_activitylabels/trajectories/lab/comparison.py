"""Agent Eval Lab's results as graded runs, and its comparison of the baseline condition with the optimized one."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...analysis.statistics import Interval, PairedOutcomes
from ...support.documents import field_path, raise_problems
from ...support.errors import InputError
from ..evaluation import Change, Evaluation
from ..runs import Cause, Condition, ConditionSummary, GradedRun
from .coverage import pairing_faults
from .fields import CONDITIONS
from .loading import Experiment
from .results import Result

_ADMISSIONS = {"missing_trajectory", "empty_final_answer", "tool_error", "blocked", "goal_not_completed"}


@dataclass(frozen=True)
class ConditionComparison:
    baseline: ConditionSummary
    optimized: ConditionSummary
    outcomes: PairedOutcomes
    interval: Interval
    """Of the change in success rate: a percentile bootstrap of whole tasks."""

    @classmethod
    def of(cls, change: Change) -> "ConditionComparison":
        from ...analysis.statistics.bootstrap import cluster_interval

        return cls(change.old.summary, change.new.summary, change.outcomes, cluster_interval(*change.gains))


def compare_conditions(results: Iterable[Result]) -> ConditionComparison:
    """Raises InputError unless every run has exactly one partner."""
    every = list(results)
    raise_problems(f"$.{field_path(location)}: {cause}" for location, cause in pairing_faults(every, "results"))
    if not every:
        raise InputError("there are no results to compare")
    baseline, optimized = _conditions(every)
    return ConditionComparison.of(Change(baseline, optimized, seeded=True))


def evaluate_experiment(experiment: Experiment) -> Evaluation:
    notes = []
    if experiment.manifest.data.classification == "synthetic":
        notes.append("The data is synthetic, and says nothing of any real agent.")
    if experiment.tasks is None:
        notes.append("The input held graded results, so their evidence was not checked again.")
    if experiment.manifest.repeat_count > 1:
        notes.append("McNemar's p speaks of these tasks; the interval is over tasks, and speaks of others like them.")
    return Evaluation(_conditions(experiment.results), notes, experiment=experiment)


def _conditions(results: Sequence[Result]) -> list[Condition]:
    return [Condition(name, [_graded(it) for it in results if it.condition == name]) for name in CONDITIONS]


def _graded(result: Result) -> GradedRun:
    violations = (result if result.violations or result.passed else result.completed()).violations or ()
    causes = tuple(Cause(it.code, it.message) for it in violations)
    claims = causes and _ADMISSIONS.isdisjoint(it.code for it in causes)
    return GradedRun(
        result.run_id,
        result.task_id,
        result.condition,
        sys.intern(f"{result.repeat_id}::{result.seed}"),
        causes,
        result.steps,
        result.input_tokens,
        result.output_tokens,
        "it ended as completed, with an answer" if claims else None,
    )
