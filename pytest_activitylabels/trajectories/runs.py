"""Graded runs, whatever format they came in. All that follows grading works on these."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

from pydantic import computed_field, with_config

from ..analysis.pairs import Row
from ..support.documents import CamelCase
from .lab.results import Code

FAILED = "failed"
"""The one measure of a run."""
MOST_LOST = 1_000_000

CauseCode = Literal[
    "crashed",
    "forbidden_call",
    "missing_call",
    "wrong_arguments",
    "failed_call",
    "wrong_order",
    "wrong_answer",
    "too_many_steps",
    "wrong_status",
    "judge",
    Code,
]
CAUSES: tuple[CauseCode, ...] = get_args(CauseCode)
"""In order of rank: a run's first cause is its primary one."""


@dataclass(frozen=True, slots=True)
class Cause:
    code: CauseCode
    message: str


@with_config(CamelCase.model_config)
@dataclass(slots=True)
class GradedRun:
    run_id: str
    task_id: str
    condition: str
    trial: str
    causes: tuple[Cause, ...]
    steps: int
    input_tokens: int = 0
    output_tokens: int = 0
    success_claim: str | None = None
    """How a failed run claimed success, if it did."""
    place: str | None = None
    """The file and line of its trace."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return not self.causes

    @property
    def file(self) -> str | None:
        return self.place and re.sub(r":\d+$", "", self.place)

    @property
    def name(self) -> str:
        return f"{self.run_id}[{self.task_id}-{self.condition}]"

    @property
    def explanation(self) -> str:
        return "; ".join(f"{it.code}: {it.message}" for it in self.causes)


@dataclass(frozen=True)
class ConditionSummary:
    runs: int
    passed: int
    success_rate: float
    avg_steps_all: float
    avg_steps_successful: float | None
    input_tokens: int
    output_tokens: int
    failures: dict[str, int]
    """Counted over all violations, not only primary ones."""


@dataclass(frozen=True, eq=False)
class Condition:
    name: str
    runs: list[GradedRun]
    lost: Counter[str] = field(default_factory=Counter)
    """How many runs each task lacks."""

    @cached_property
    def failed(self) -> list[GradedRun]:
        return [run for run in self.runs if run.causes]

    @cached_property
    def false_claims(self) -> list[GradedRun]:
        return [run for run in self.failed if run.success_claim]

    @cached_property
    def summary(self) -> ConditionSummary:
        passed = [run for run in self.runs if not run.causes]
        failures = Counter(cause.code for run in self.failed for cause in run.causes)
        return ConditionSummary(
            runs=len(self.runs),
            passed=len(passed),
            success_rate=len(passed) / len(self.runs),
            avg_steps_all=sum(run.steps for run in self.runs) / len(self.runs),
            avg_steps_successful=sum(run.steps for run in passed) / len(passed) if passed else None,
            input_tokens=sum(run.input_tokens for run in self.runs),
            output_tokens=sum(run.output_tokens for run in self.runs),
            failures={code: failures[code] for code in CAUSES if failures[code]},
        )

    @cached_property
    def rows(self) -> list[Row]:
        """A lost run is left out of comparisons, and is not a pass for a threshold."""
        clean, failed = dict[str, int](), {FAILED: 1}
        rows = [Row(self.name, it.task_id, it.trial, failed if it.causes else clean, source=it) for it in self.runs]
        return rows + [Row(self.name, task, None, failed, lost="lost") for task in self.lost.elements()]
