"""`grade_trace` grades one run of an agent inside the caller's own test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..importing.read import traces_in
from ..support.documents import Document, validate
from ..support.errors import InputError
from ..trajectories.expectations import Rules
from ..trajectories.grading import graded_run
from ..trajectories.runs import Cause


@dataclass(frozen=True)
class TraceGrade:
    """`TraceGrade` is the verdict on one run. It is true only for a pass, so `assert grade_trace(…)` is safe."""

    passed: bool
    causes: tuple[Cause, ...]
    """Each cause has a `code` and a `message`. The first is the primary one, and a run that passed has none."""

    def __bool__(self) -> bool:
        return self.passed


def grade_trace(
    messages: Sequence[Any] | Mapping[str, Any], expectations: Mapping[str, Any] | None = None
) -> TraceGrade:
    """Grade one run, as `activitylabels evaluate` would.

    `messages` is a list of messages in any dialect, as dictionaries or as an SDK's own objects. It may also be a whole
    run in any format that `evaluate` reads, such as `{"messages": […], "reward": 1}`. `expectations` holds the rules
    for one task, such as `{"required": ["refund"], "forbidden": ["delete_*"]}`, except `judge`.

    Raises InputError if the run or the expectations cannot be read, or if the run does not hold what a rule needs.
    """
    given = dict(expectations) if isinstance(expectations, Mapping) else {} if expectations is None else expectations
    rules = validate(Document(Path("expectations"), given, lambda _: 1), Rules)
    if rules.judge:
        raise InputError(
            "expectations: grade_trace asks no model, so it takes no `judge`; use `activitylabels evaluate`"
        )
    traces = traces_in(messages, "messages")
    if len(traces) != 1:
        raise InputError(f"messages: grade_trace takes one run, and these are {len(traces):,}")
    if traces[0].lost:
        raise InputError("messages: the run's harness says that a fault of its own ended it, so it has no verdict")
    run = graded_run(traces[0], traces[0].task or "given", [rules])
    return TraceGrade(run.passed, run.causes)
