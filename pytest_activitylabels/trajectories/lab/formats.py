"""These are the manifests, tasks, runs and results that Agent Eval Lab defines."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, ConfigDict, Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from ...support.documents import CamelCase, Location
from ...support.text import shortened
from ..runs import EvidenceCode

T = TypeVar("T")

ConditionName = Literal["baseline", "optimized"]
CONDITIONS: tuple[ConditionName, ...] = ("baseline", "optimized")
_LARGEST_SAFE_INTEGER = 2**53 - 1


class Open(CamelCase):
    """Unknown fields are allowed."""

    model_config = ConfigDict(strict=True)


def _whole_number(least: int) -> core_schema.CoreSchema:
    # JavaScript cannot tell 3.0 from 3, so files written for it may hold either.
    limits: dict[str, Any] = {"strict": True, "ge": least, "le": _LARGEST_SAFE_INTEGER}
    written_as_float = core_schema.chain_schema(
        [core_schema.float_schema(**limits), core_schema.int_schema(strict=False)]
    )
    return core_schema.union_schema(
        [core_schema.int_schema(**limits), written_as_float],
        mode="left_to_right",
        custom_error_type="whole_number",
        custom_error_message="Input should be a whole number" + (f", {least} or more" if least >= 0 else ""),
    )


def _unique(values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError(f"{Counter(values).most_common(1)[0][0]!r} is listed twice")
    return values


def _iso_time(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"must be an ISO 8601 time (found {shortened(text, 60)!r})") from None
    return text


Filled = Annotated[str, Field(pattern=r"\S")]
IsoTime = Annotated[str, AfterValidator(_iso_time), Field(json_schema_extra={"format": "date-time"})]
Integer = Annotated[
    int,
    GetPydanticSchema(lambda *_: _whole_number(-_LARGEST_SAFE_INTEGER)),
    WithJsonSchema({"type": "integer"}),
]
Count = Annotated[
    int, GetPydanticSchema(lambda *_: _whole_number(0)), WithJsonSchema({"type": "integer", "minimum": 0})
]
UniqueList = Annotated[list[T], Field(min_length=1, json_schema_extra={"uniqueItems": True}), AfterValidator(_unique)]


Faults = Iterator[tuple[Location, str]]


class Checked(Open):
    def faults(self) -> Faults:
        """Yield what is wrong between fields that are each right."""
        yield from ()


class _Kept(Checked):
    """A manifest is passed on whole, unknown fields too."""

    model_config = ConfigDict(extra="allow")


class ModelInfo(_Kept):
    provider: Filled
    name: Filled
    revision: Filled | None = None


class Dataset(_Kept):
    name: Filled
    hash: Filled


class DataPolicy(_Kept):
    classification: Literal["synthetic", "controlled", "public"]
    contains_private_data: bool
    redacted: bool


class ExperimentManifest(_Kept):
    format: Literal["agent-eval-lab-manifest-v1"] = Field(alias="schema")
    experiment_id: Filled
    created_at: IsoTime
    model: ModelInfo
    prompt_hash: str = Field(pattern=r"^sha256:[0-9a-fA-F]{64}$")
    code_commit: str = Field(pattern=r"^[0-9a-fA-F]{7,40}$")
    dataset: Dataset
    task_ids: UniqueList[Filled]
    seeds: UniqueList[Integer]
    repeat_count: Count
    evaluator_version: str = Field(pattern=r"^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$")
    data: DataPolicy
    notes: list[Filled] | None = None

    def faults(self) -> Faults:
        if self.repeat_count < len(self.seeds):
            yield ("repeatCount",), f"must be at least the number of seeds, {len(self.seeds)}"
        if self.data.classification == "public" and self.data.contains_private_data:
            yield ("data", "containsPrivateData"), "public data cannot contain private data"


class Task(Checked):
    task_id: Filled
    difficulty: Literal["easy", "medium", "hard"]
    objective: Filled
    required_evidence: UniqueList[Filled]


class Evidence(Open):
    claim_id: Filled
    value: Filled
    source_event_id: Filled
    source_url: Filled | None = None
    content_hash: Filled | None = None


class Event(Open):
    event_id: Filled
    type: Literal["plan", "tool_call", "tool_result", "verification", "final"]
    step: Count
    timestamp: Filled
    success: bool | None = Field(None, description="Required on tool_result and verification.")
    tool: Filled | None = None
    evidence: list[Evidence] | None = None
    citations: list[Filled] | None = None
    text: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None


class Attempt(Checked):
    """These fields identify a run and its partner in the other condition."""

    run_id: Filled
    task_id: Filled
    condition: ConditionName
    repeat_id: Filled
    seed: Integer


class AgentRun(Attempt):
    status: Literal["completed", "failed", "blocked"]
    events: list[Event]

    def faults(self) -> Faults:
        first: dict[str, int] = {}
        for index, event in enumerate(self.events):
            if (earlier := first.setdefault(event.event_id, index)) != index:
                yield (
                    ("events", index, "eventId"),
                    f"duplicate id {event.event_id!r}, also at events[{earlier}]",
                )
            if event.success is None and event.type in ("tool_result", "verification"):
                yield ("events", index, "success"), f"is required on a {event.type}"


CODES: tuple[EvidenceCode, ...] = get_args(EvidenceCode)
FailureType = Literal["none", EvidenceCode]


class Violation(Open):
    code: EvidenceCode
    message: Filled
    evidence_ids: list[Filled] | None = None


class Result(Attempt):
    pair_key: Filled
    passed: bool
    failure_type: FailureType
    primary_failure: FailureType | None = None
    violations: list[Violation] | None = None
    """A file may leave these out. A loaded or graded result always has them, the primary one first."""
    reasons: list[Filled]
    steps: Count
    input_tokens: Count
    output_tokens: Count

    @property
    def pair(self) -> tuple[str, str, int]:
        return self.task_id, self.repeat_id, self.seed

    @property
    def explanation(self) -> str:
        return "; ".join(f"{it.code}: {it.message}" for it in self.violations or ())

    def faults(self) -> Faults:
        if self.pair_key != pair_key(self):
            yield ("pairKey",), f"must be {pair_key(self)!r}"
        if self.passed != (self.failure_type == "none"):
            yield ("failureType",), "must be none when the run passed, and only then"
        if self.primary_failure not in (None, self.failure_type):
            yield ("primaryFailure",), f"must equal failureType, {self.failure_type}"
        if self.passed:
            yield from (
                ((name,), "must be empty when the run passed")
                for name in ("violations", "reasons")
                if getattr(self, name)
            )
        elif self.violations is not None:
            codes = [violation.code for violation in self.violations]
            if codes[:1] != [self.failure_type]:
                yield (
                    ("violations", 0, "code") if codes else ("violations",),
                    f"the first violation must be failureType, {self.failure_type}",
                )
            for index, code in enumerate(codes):
                if codes.index(code) != index:
                    yield ("violations", index, "code"), f"duplicate code {code}"
            if self.reasons != [violation.message for violation in self.violations]:
                yield ("reasons",), "must be the violations' messages, in order"

    def completed(self) -> "Result":
        """Return a copy with the optional fields filled in."""
        violations = self.violations or []
        if self.failure_type != "none" and not violations:
            violations = [Violation(code=self.failure_type, message="; ".join(self.reasons) or self.failure_type)]
        return self.model_copy(update=verdict_fields(violations))


def pair_key(attempt: Attempt) -> str:
    return f"{attempt.task_id}::{attempt.repeat_id}::{attempt.seed}"


def verdict_fields(violations: list[Violation]) -> dict[str, Any]:
    primary = violations[0].code if violations else "none"
    return {
        "passed": not violations,
        "failure_type": primary,
        "primary_failure": primary,
        "violations": violations,
        "reasons": [violation.message for violation in violations],
    }
