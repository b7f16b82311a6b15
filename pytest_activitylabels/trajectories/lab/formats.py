"""Manifests, tasks and runs, as Agent Eval Lab defines them."""

from collections.abc import Iterator
from typing import Literal

from pydantic import ConfigDict, Field

from ...support.documents import Location
from .fields import Condition, Count, Filled, Integer, IsoTime, Open, UniqueList

Faults = Iterator[tuple[Location, str]]


class Checked(Open):
    def faults(self) -> Faults:
        """What is wrong between fields that are each right."""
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
    """What identifies a run and its partner in the other condition."""

    run_id: Filled
    task_id: Filled
    condition: Condition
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
