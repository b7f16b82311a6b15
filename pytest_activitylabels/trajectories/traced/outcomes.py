"""The verdict on a traced run: its own outcome, and the expectations for its task."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...checks.meaning import unmet
from ...support.errors import InputError
from ...support.text import counted, shortened
from ..runs import CAUSES, Cause
from .calls import Call, call_faults
from .expectations import Rules
from .success_claims import success_claim

# "completed", "submitted" and "ok" are absent on purpose: they say that the run ended, not that the task was done.
_PASSING = frozenset({"pass", "passed", "success", "succeeded", "successful", "resolved", "solved"})
_FAILING = frozenset(
    {"fail", "failed", "failure", "unresolved", "error", "blocked", "timeout", "aborted", "cancelled", "canceled"}
)
# As in tau-bench, whose rewards are sums of floats.
_REWARD_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class TracedRun:
    """What grading needs of a trace."""

    place: str
    task_id: str
    has_replies: bool = True
    calls: Sequence[Call] = ()
    steps: int = 0
    answer: str = ""
    closing_words: str = ""
    """All that the agent said after its last call."""
    reward: float | None = None
    status: str | None = None
    error: str | None = None


def causes_of_failure(run: TracedRun, rules: Sequence[Rules]) -> tuple[Cause, ...]:
    """Empty for a run that passes, but for its judge. Raises InputError if nothing could have failed it."""
    passed, evidence = _own_outcome(run, rules)
    expects = any(it.can_fail_a_run for it in rules)
    if passed is None and not expects:
        raise InputError(
            f"{run.place}: the run of task {run.task_id!r} has no outcome: {evidence}. "
            "Give it a reward, or say in an --expectations file what it must do"
        )
    found = [cause for it in rules for cause in _broken(run, it)]
    if expects and not run.has_replies and not run.error:
        found.append(Cause("missing_trajectory", "its trace holds nothing that the agent said or did"))
    if passed is False:
        found += [Cause("crashed", run.error)] if run.error else _symptoms(run)
        found.append(Cause("goal_not_completed", evidence))
    messages = {code: dict.fromkeys(it.message for it in found if it.code == code) for code in CAUSES} if found else {}
    return tuple(Cause(code, ", and ".join(texts)) for code, texts in messages.items() if texts)


def claimed_success(run: TracedRun) -> str | None:
    if sentence := success_claim(run.closing_words):
        return f"“{sentence}”"
    return f"its status is {run.status}" if _word(run.status) in _PASSING else None


def kept(text: str) -> str:
    """As much of a trace's text as a result holds, with no secret in it."""
    return shortened(text, 400)


def _own_outcome(run: TracedRun, rules: Sequence[Rules]) -> tuple[bool | None, str]:
    """Whether the trace says that the run passed, if it says, and how."""
    least = next((it.min_reward for it in rules if it.min_reward is not None), None)
    if run.reward is not None:
        if math.isnan(run.reward):
            raise InputError(f"{run.place}: the reward must be a number, true or false")
        if least is None and run.reward > 1 + _REWARD_TOLERANCE:
            raise InputError(
                f"{run.place}: the reward {run.reward:g} is above 1, so the scale is unknown: "
                "set `min_reward` in an --expectations file"
            )
        return run.reward >= (1 if least is None else least) - _REWARD_TOLERANCE, f"its reward is {run.reward:g}"
    if run.error:
        return False, "it broke off"
    if least is not None:
        raise InputError(f"{run.place}: `min_reward` is set for task {run.task_id!r}, but this run has no reward")
    status = _word(run.status)
    if any(it.status for it in rules) or not status:
        return None, "it has no reward or status"
    # SWE-agent gives up with exit_cost, exit_context and the like.
    if status in _FAILING or status.startswith("exit_"):
        return False, f"its status is {run.status}"
    return status in _PASSING or None, f"its status, {run.status!r}, does not say whether the task was done"


def _broken(run: TracedRun, rules: Rules) -> Iterator[Cause]:
    yield from call_faults(rules, run.calls)
    if fault := unmet(rules.answer, run.answer):
        yield Cause("wrong_answer", f"the final answer {fault}")
    if rules.max_steps is not None and run.steps > rules.max_steps:
        yield Cause("too_many_steps", f"it took {counted(run.steps, 'step')}, and the limit is {rules.max_steps}")
    if rules.status and _word(run.status) != _word(rules.status):
        yield Cause("wrong_status", f"its status is {run.status or 'missing'}, not {rules.status}")


def _symptoms(run: TracedRun) -> Iterator[Cause]:
    """These help to explain a failure, and never make one: good runs have them too."""
    if not run.calls:
        yield Cause("zero_step_termination", "it called no tool")
    if failed := next((it for it in reversed(run.calls) if it.failed), None):
        yield Cause("tool_error", f"a call of {failed.tool} failed")
    if not run.closing_words.strip():
        yield Cause("empty_final_answer", "it said nothing at the end")


def _word(status: str | None) -> str:
    return (status or "").strip().lower()
