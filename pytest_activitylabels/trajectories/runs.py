"""Graded runs are grouped into conditions and compared, whatever format they came in."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import comb
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from pydantic import computed_field, with_config

from ..analysis.pairs import Pairs, Row, pair
from ..analysis.statistics import Interval, PairedOutcomes, difference_interval, share_interval
from ..analysis.verdicts import Verdict
from ..support.documents import CamelCase, raise_problems
from ..support.text import counted, listed

FAILED = "failed"
"""`FAILED` is the one measure that a run has."""
MOST_LOST = 1_000_000
_FALLS_NAMED = 5

_EVERY_K_UP_TO = 8
_LARGER_KS = (10, 16, 20, 32, 50, 64, 100)
EvidenceCode = Literal[
    "missing_trajectory",
    "zero_step_termination",
    "empty_final_answer",
    "invalid_evidence_source",
    "missing_evidence",
    "tool_error",
    "blocked",
    "goal_not_completed",
]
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
    EvidenceCode,
]
CAUSES: tuple[CauseCode, ...] = get_args(CauseCode)
"""The causes are in order of rank, and a run's first cause is its primary one."""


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
    """`success_claim` says how a failed run claimed success, if it did."""
    place: str | None = None
    """The place is the file and line of the run's trace."""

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
    """Every cause is counted, and not only the primary ones."""


@dataclass(frozen=True, eq=False)
class Condition:
    name: str
    runs: list[GradedRun]
    lost: Counter[str] = field(default_factory=Counter)
    """This counts the runs that each task lacks."""
    is_a_selection: bool = False
    """If the user selected only some of its runs, the tasks that it lacks are not lost."""

    @cached_property
    def failed(self) -> list[GradedRun]:
        return [run for run in self.runs if run.causes]

    @cached_property
    def planned(self) -> Counter[str]:
        """Count each task's runs, including those that were lost."""
        return Counter(run.task_id for run in self.runs) + self.lost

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
        """A lost run is left out of the reported comparisons, and is not a pass for a threshold."""
        clean, failed = dict[str, int](), {FAILED: 1}
        rows = [Row(self.name, it.task_id, it.trial, failed if it.causes else clean, source=it) for it in self.runs]
        return rows + [Row(self.name, task, None, failed, lost="lost") for task in self.lost.elements()]


class Reliability(NamedTuple):
    """pass^k and pass@k are means over the tasks that have at least `k` runs."""

    k: int
    all_pass: Interval
    any_passes: Interval


def reliability(condition: Condition) -> list[Reliability]:
    """Estimate from every way to choose k of a task's runs, which makes the estimates unbiased."""
    runs, failures = (Counter(run.task_id for run in it) for it in (condition.runs, condition.failed))
    most, found = max(runs.values()), []
    for k in sorted(k for k in {*range(1, _EVERY_K_UP_TO + 1), *_LARGER_KS, most} if k <= most):
        tasks = [(count, failures[task]) for task, count in runs.items() if count >= k]
        all_pass = [comb(count - failed, k) / comb(count, k) for count, failed in tasks]
        any_passes = [1 - comb(failed, k) / comb(count, k) for count, failed in tasks]
        found.append(Reliability(k, *(share_interval(it, [1] * len(tasks)) for it in (all_pass, any_passes))))
    return found


@dataclass(frozen=True)
class Change:
    """A change compares two conditions. If they share no task, it has only `pairs`."""

    old: Condition
    new: Condition
    seeded: bool
    """Unless runs of the same trial share a seed, any run of a task is as good a partner as another."""

    @cached_property
    def pairs(self) -> Pairs:
        return pair(self.old.rows, self.new.rows, by_sample=self.seeded)

    @cached_property
    def outcomes(self) -> PairedOutcomes:
        return self.pairs.outcomes(FAILED)

    @cached_property
    def gains(self) -> tuple[list[float], list[int]]:
        """Return each task's gain in passes, and its number of runs."""
        rises, runs = self.pairs.by_case(FAILED)
        return [0 - rise for rise in rises], runs

    @cached_property
    def interval(self) -> Interval:
        """Return the interval for the change in the pass rate, on other tasks like these."""
        return difference_interval(*self.gains)

    @property
    def falls(self) -> str:
        """Name the tasks whose pass rate fell most, with their passes before and after."""
        fallen = []
        for task, sides in self.pairs.blocks.items():
            old, new = ([not row.measures for row in side] for side in sides)
            if (fall := fmean(old) - fmean(new)) > 0:
                fallen.append((-fall, f"{task} ({sum(old)}/{len(old)} → {sum(new)}/{len(new)})"))
        named = [words for _, words in sorted(fallen, key=lambda it: it[0])[:_FALLS_NAMED]]
        more = f" and {len(fallen) - len(named):,} more" if len(fallen) > len(named) else ""
        return f"fell most: {', '.join(named)}{more}" if named else ""


@dataclass(frozen=True)
class Origin:
    """A file that holds a whole experiment says more of it than traces do. The defaults describe traces."""

    title: str = ""
    description: str = ""
    settings: dict[str, object] = field(default_factory=dict)
    """A reader is told which of these differ between today's results and the stored ones."""
    seeded: bool = False
    classification: str = "controlled"
    comparison_name: str = ""
    """A format with a fixed pair of conditions has its own name for their comparison."""
    artifact: Callable[["Evaluation"], Iterator[str]] | None = None
    """This writes the evaluation in the format that it came in."""


@dataclass(frozen=True)
class Evaluation:
    conditions: list[Condition]
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Each error says why a run could not be graded. Such a run counts as lost."""
    origin: Origin = field(default_factory=Origin)

    def lose(self, errors: Mapping[int, str | None]) -> None:
        """Count the runs with these `id`s as lost, each with its error if it has one."""
        for condition in self.conditions:
            lost = [run for run in condition.runs if id(run) in errors]
            self.errors.extend(f"{run.name}: {error}" for run in lost if (error := errors[id(run)]))
            condition.lost.update(run.task_id for run in lost)
            condition.runs[:] = [run for run in condition.runs if id(run) not in errors]
        if empty := [it.name for it in self.conditions if not it.runs]:
            raise_problems([*self.errors, f"every run of {listed(empty)} was lost, so there is nothing to report"])

    @cached_property
    def changes(self) -> list[Change]:
        return [Change(self.conditions[0], it, self.origin.seeded) for it in self.conditions[1:]]

    @cached_property
    def reliability(self) -> dict[str, list[Reliability]]:
        return {it.name: reliability(it) for it in self.conditions}

    @property
    def ungraded(self) -> list[Verdict]:
        message = f"{counted(len(self.errors), 'run')} could not be checked"
        return [Verdict("error", "runs", False, message, tuple(self.errors))] if self.errors else []

    @property
    def tasks_never_run(self) -> list[str]:
        lost = dict.fromkeys(task for it in self.conditions for task in it.lost)
        ran = {run.task_id for it in self.conditions for run in it.runs} if lost else ()
        return [task for task in lost if task not in ran]
