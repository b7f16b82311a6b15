"""An evaluation is stored as JSON, which can be read again as an input or for `--against`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from pydantic import Field, NonNegativeInt

from ..support.documents import CamelCase, Document, adapter_of, validate
from ..support.json_files import json_with_rows
from ..support.text import timestamp
from ..version import __version__
from .runs import MOST_LOST, Change, Condition, ConditionSummary, Evaluation, GradedRun

SCHEMA = "activitylabels-agent-runs-v1"


class Evaluator(CamelCase):
    name: str = "pytest-activitylabels"
    version: str = __version__


class StoredEstimate(CamelCase):
    """An estimate comes with its 95% interval over tasks."""

    estimate: float
    lower: float
    upper: float
    clusters: int = Field(alias="tasks")


class StoredReliability(CamelCase):
    k: int
    pass_hat_k: StoredEstimate
    pass_at_k: StoredEstimate


@dataclass(frozen=True)
class StoredCondition(ConditionSummary):
    name: str
    claimed_success: int
    lost: dict[str, NonNegativeInt]
    reliability: list[StoredReliability]


class StoredChange(CamelCase):
    condition: str
    control: str
    pairs: int
    fail_to_pass: int
    pass_to_fail: int
    mcnemar_p: float = Field(alias="mcnemarExactP")
    success_delta: StoredEstimate


class AgentRunsFile(CamelCase):
    format: Literal["activitylabels-agent-runs-v1"] = Field("activitylabels-agent-runs-v1", alias="schema")
    generated_at: str
    evaluator: Evaluator
    notes: list[str]
    errors: list[str]
    conditions: list[StoredCondition] = Field(min_length=1)
    comparisons: list[StoredChange]
    runs: list[GradedRun]


def evaluation_json(evaluation: Evaluation) -> Iterator[str]:
    """Write the evaluation in the format that it came in, a piece at a time."""
    return (evaluation.origin.artifact or _agent_runs_json)(evaluation)


def _agent_runs_json(evaluation: Evaluation) -> Iterator[str]:
    head = AgentRunsFile(
        generated_at=timestamp(),
        evaluator=Evaluator(),
        notes=evaluation.notes,
        errors=evaluation.errors,
        conditions=[_stored_condition(evaluation, it) for it in evaluation.conditions],
        comparisons=[_stored_change(it) for it in evaluation.changes if it.pairs.blocks],
        runs=[],
    ).model_dump(exclude={"runs"})
    dump = adapter_of(GradedRun).dump_json
    runs = (dump(run, exclude_none=True).decode() for it in evaluation.conditions for run in it.runs)
    return json_with_rows(head, runs=runs)


def read_agent_runs(document: Document) -> Evaluation:
    """The figures are worked out again from the runs."""
    stored = validate(document, AgentRunsFile)
    conditions = {it.name: Condition(it.name, [], Counter(it.lost)) for it in stored.conditions}
    for index, run in enumerate(stored.runs):
        if run.condition not in conditions:
            raise document.error(("runs", index, "condition"), f"{run.condition!r} is not among the conditions")
        run.place = None
        conditions[run.condition].runs.append(run)
    for index, condition in enumerate(conditions.values()):
        if not condition.runs or condition.lost.total() > MOST_LOST:
            raise document.error(("conditions", index), f"must have a run, and at most {MOST_LOST:,} lost ones")
        stated = stored.conditions[index]
        if (stated.runs, stated.passed) != (condition.summary.runs, condition.summary.passed):
            cause = f"says that {stated.passed:,} of {stated.runs:,} runs passed, which the file's runs do not bear out"
            raise document.error(("conditions", index), cause)
    notes = ["The input held graded runs, so they were not graded again."]
    return Evaluation(list(conditions.values()), notes, stored.errors)


def _stored_condition(evaluation: Evaluation, condition: Condition) -> StoredCondition:
    reliability = [
        StoredReliability.model_validate({"k": k, "pass_hat_k": asdict(all_pass), "pass_at_k": asdict(any_passes)})
        for k, all_pass, any_passes in evaluation.reliability[condition.name]
    ]
    return StoredCondition(
        name=condition.name,
        claimed_success=len(condition.false_claims),
        lost=condition.lost,
        reliability=reliability,
        **asdict(condition.summary),
    )


def _stored_change(change: Change) -> StoredChange:
    names = {"condition": change.new.name, "control": change.old.name}
    return StoredChange.model_validate(names | asdict(change.outcomes) | {"success_delta": asdict(change.interval)})
