"""Agent Eval Lab's results become an evaluation like any other, which is written back in that tool's shape."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Literal

from pydantic import Field

from ...analysis.compare import bootstrap_caveat
from ...analysis.statistics import Interval, PairedOutcomes
from ...support.documents import CamelCase, field_path, raise_problems
from ...support.errors import InputError
from ...support.json_files import json_with_rows
from ...support.text import counted, timestamp
from ..artifact import Evaluator
from ..runs import Cause, Change, Condition, ConditionSummary, Evaluation, GradedRun, Origin
from .formats import CONDITIONS, ExperimentManifest, Result
from .loading import RESULTS_SCHEMA, TRAJECTORIES_SCHEMA, Experiment, pairing_faults

_ADMISSIONS = {"missing_trajectory", "empty_final_answer", "tool_error", "blocked", "goal_not_completed"}


@dataclass(frozen=True)
class ConditionComparison:
    baseline: ConditionSummary
    optimized: ConditionSummary
    outcomes: PairedOutcomes
    interval: Interval
    """The interval for the change in success rate is a percentile bootstrap of whole tasks."""

    @classmethod
    def of(cls, change: Change) -> "ConditionComparison":
        from ...analysis.statistics.bootstrap import cluster_interval  # It loads numpy.

        return cls(change.old.summary, change.new.summary, change.outcomes, cluster_interval(*change.gains))


def compare_conditions(results: Iterable[Result]) -> ConditionComparison:
    """Compare the two conditions. Raise InputError unless every run has exactly one partner."""
    every = list(results)
    raise_problems(f"$.{field_path(location)}: {cause}" for location, cause in pairing_faults(every, "results"))
    if not every:
        raise InputError("there are no results to compare")
    baseline, optimized = _conditions(every)
    return ConditionComparison.of(Change(baseline, optimized, seeded=True))


def evaluate_experiment(experiment: Experiment) -> Evaluation:
    notes = []
    manifest = experiment.manifest
    if manifest.data.classification == "synthetic":
        notes.append("The data is synthetic, and says nothing of any real agent.")
    if experiment.tasks is None:
        notes.append("The input held graded results, so their evidence was not checked again.")
    if manifest.repeat_count > 1:
        notes.append("McNemar's p speaks of these tasks; the interval is over tasks, and speaks of others like them.")
    description = [
        f"Model {manifest.model.provider}/{manifest.model.name}",
        f"dataset {manifest.dataset.name}",
        counted(len(manifest.task_ids), "task"),
        counted(manifest.repeat_count, "repeat"),
        f"commit {manifest.code_commit[:10]}",
    ]
    origin = Origin(
        title=manifest.experiment_id,
        description=" · ".join(description),
        settings=manifest.model_dump(exclude={"created_at", "notes"}),
        seeded=True,
        classification=manifest.data.classification,
        comparison_name="baselineVsOptimized",
        artifact=partial(_artifact_json, experiment),
    )
    return Evaluation(_conditions(experiment.results), notes, origin=origin)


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


class TaskInterval(CamelCase):
    method: Literal["task-cluster-percentile-bootstrap"] = "task-cluster-percentile-bootstrap"
    unit: Literal["task"] = "task"
    estimate: float
    lower: float
    upper: float
    confidence_level: float
    iterations: int
    seed: int
    tasks: int


class PairedFigures(CamelCase):
    pairs: int
    fail_to_pass: int
    pass_to_fail: int
    unchanged_pass: int
    unchanged_fail: int
    success_delta: float
    mcnemar_exact_p: float
    task_bootstrap_ci: TaskInterval = Field(alias="taskBootstrapCI")


class ArtifactReport(CamelCase):
    format: Literal["agent-eval-lab-report-v3"] = Field("agent-eval-lab-report-v3", alias="schema")
    generated_at: str
    notes: list[str]
    baseline: ConditionSummary
    optimized: ConditionSummary
    paired: PairedFigures


class InputCounts(CamelCase):
    tasks: int | None
    runs: int


class Artifact(CamelCase):
    format: Literal["agent-eval-lab-artifact-v1"] = Field("agent-eval-lab-artifact-v1", alias="schema")
    generated_at: str
    source_schema: str
    evaluator: Evaluator
    manifest: ExperimentManifest
    input_counts: InputCounts
    report: ArtifactReport
    results: list[Result]


def _artifact_json(experiment: Experiment, evaluation: Evaluation) -> Iterator[str]:
    comparison = ConditionComparison.of(evaluation.changes[0])
    now, interval, outcomes = timestamp(), asdict(comparison.interval), asdict(comparison.outcomes)
    paired = outcomes | {
        "success_delta": interval["estimate"],
        "mcnemar_exact_p": outcomes["mcnemar_p"],
        "taskBootstrapCI": interval | {"confidence_level": interval["confidence"], "tasks": interval["clusters"]},
    }
    notes = [*evaluation.notes, *filter(None, [bootstrap_caveat(comparison.interval, "task")])]
    report = {"generated_at": now, "notes": notes, "paired": paired}
    head = Artifact(
        generated_at=now,
        source_schema=RESULTS_SCHEMA if experiment.tasks is None else TRAJECTORIES_SCHEMA,
        evaluator=Evaluator(),
        manifest=experiment.manifest,
        input_counts=InputCounts(
            tasks=None if experiment.tasks is None else len(experiment.tasks), runs=len(experiment.results)
        ),
        report=ArtifactReport.model_validate(asdict(comparison) | report),
        results=[],
    ).model_dump(exclude={"results"})
    head["manifest"] = experiment.manifest.model_dump(exclude_unset=True)
    return json_with_rows(head, results=(result.model_dump_json(exclude_none=True) for result in experiment.results))
