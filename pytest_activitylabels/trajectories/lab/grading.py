"""A run's verdict comes from its evidence, and not from its own word."""

from dataclasses import dataclass
from typing import Any

from ...support.errors import InputError
from ...support.text import listed
from ..runs import EvidenceCode
from .formats import CODES, AgentRun, Attempt, Evidence, Result, Task, Violation, pair_key, verdict_fields


@dataclass(slots=True)
class Examination:
    """`Examination` is all that grading needs of a run, so that its events can be dropped before its task is known."""

    task_id: str
    fields: dict[str, Any]
    violations: list[Violation]
    verified: tuple[str, ...]
    cited: tuple[str, ...]


def grade_run(task: Task, run: AgentRun) -> Result:
    if run.task_id != task.task_id:
        raise InputError(f"run {run.run_id} is for task {run.task_id}, not {task.task_id}")
    if fault := next(run.faults(), None):
        raise InputError(f"run {run.run_id}: {'.'.join(map(str, fault[0]))}: {fault[1]}")
    return conclude(task, examine(run))


def examine(run: AgentRun) -> Examination:
    sources, checked, steps = set[object](), list[Evidence](), set[int]()
    answer, tool_failed = None, False
    input_tokens = output_tokens = 0
    for event in run.events:
        input_tokens += event.input_tokens or 0
        output_tokens += event.output_tokens or 0
        if event.type == "tool_call":
            steps.add(event.step)
        elif event.type == "final":
            answer = event
        elif event.type == "tool_result" and not event.success:
            tool_failed = True
        elif event.type == "tool_result":
            sources.update(_identity(it) for it in event.evidence or () if it.source_event_id == event.event_id)
        elif event.type == "verification" and event.success:
            checked += event.evidence or []
    unsourced = list(dict.fromkeys(it.claim_id for it in checked if _identity(it) not in sources))
    rules: list[tuple[EvidenceCode, object, str]] = [
        ("missing_trajectory", not run.events, "the run has no events"),
        ("zero_step_termination", not steps, "the run called no tool"),
        (
            "empty_final_answer",
            not (answer and answer.text and answer.text.strip()),
            "the final answer is missing or blank",
        ),
        ("tool_error", tool_failed and run.status == "failed", "a tool failed, and so did the run"),
        ("blocked", run.status == "blocked", "the run was blocked"),
        ("goal_not_completed", run.status == "failed", "the run ended as failed"),
    ]
    violations = [Violation(code=code, message=message) for code, broken, message in rules if broken]
    if unsourced:
        message = f"verified against no tool result: {listed(unsourced)}"
        violations.append(Violation(code="invalid_evidence_source", message=message, evidence_ids=unsourced))
    fields = {name: getattr(run, name) for name in _IDENTITY}
    fields |= {
        "pair_key": pair_key(run),
        "steps": len(steps),
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
    }
    verified = tuple(it.claim_id for it in checked if _identity(it) in sources)
    return Examination(run.task_id, fields, violations, verified, tuple(answer.citations or ()) if answer else ())


def conclude(task: Task, examined: Examination) -> Result:
    violations = list(examined.violations)
    verified, cited = set(examined.verified), set(examined.cited)
    if missing := [claim for claim in task.required_evidence if claim not in verified or claim not in cited]:
        causes = (f"{claim} is not {'cited' if claim in verified else 'verified'}" for claim in missing)
        violations.append(Violation(code="missing_evidence", message=listed(causes), evidence_ids=missing))
    violations.sort(key=lambda violation: CODES.index(violation.code))
    return Result(**examined.fields, **verdict_fields(violations))


_IDENTITY = tuple(Attempt.model_fields)


def _identity(evidence: Evidence) -> tuple[str, str, str, str | None]:
    return evidence.source_event_id, evidence.claim_id, evidence.value, evidence.content_hash
