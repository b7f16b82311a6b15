"""The JSON artifact, in Agent Eval Lab's shape."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Literal

from pydantic import Field

from ...analysis.compare import bootstrap_caveat
from ...support.documents import CamelCase
from ...support.json_files import json_with_rows
from ...support.text import timestamp
from ...version import __version__
from ..evaluation import Evaluation
from ..runs import ConditionSummary
from .comparison import ConditionComparison
from .formats import ExperimentManifest
from .loading import RESULTS_SCHEMA, TRAJECTORIES_SCHEMA, Experiment
from .results import Result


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


class Paired(CamelCase):
    pairs: int
    fail_to_pass: int
    pass_to_fail: int
    unchanged_pass: int
    unchanged_fail: int
    success_delta: float
    mcnemar_exact_p: float
    task_bootstrap_ci: TaskInterval = Field(alias="taskBootstrapCI")


class Report(CamelCase):
    format: Literal["agent-eval-lab-report-v3"] = Field("agent-eval-lab-report-v3", alias="schema")
    generated_at: str
    notes: list[str]
    baseline: ConditionSummary
    optimized: ConditionSummary
    paired: Paired


class Evaluator(CamelCase):
    name: str = "pytest-activitylabels"
    version: str = __version__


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
    report: Report
    results: list[Result]


def artifact_json(evaluation: Evaluation, experiment: Experiment) -> Iterator[str]:
    """In pieces, a result a line."""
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
        report=Report.model_validate(asdict(comparison) | report),
        results=[],
    ).model_dump(exclude={"results"})
    head["manifest"] = experiment.manifest.model_dump(exclude_unset=True)
    return json_with_rows(head, results=(result.model_dump_json(exclude_none=True) for result in experiment.results))
