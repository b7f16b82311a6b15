"""Traces as graded agent runs, in named conditions."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from pathlib import Path
from statistics import multimode
from typing import NamedTuple

from ..corpus.fields import content_hash, normal_name
from ..corpus.judges import Judge
from ..support.documents import raise_problems
from ..support.errors import InputError
from ..support.secrets import masked, protect_shown, redact
from ..support.text import counted, listed
from ..trajectories.runs import MOST_LOST, Cause, Condition, GradedRun
from ..trajectories.traced.calls import Call
from ..trajectories.traced.expectations import Expectations
from ..trajectories.traced.outcomes import TracedRun, causes_of_failure, claimed_success, kept
from .agent_transcript import transcript_of
from .trace import ToolCall, Trace

_ERROR = re.compile(
    r"\s*(?:(?!no |last )(?:[\w.]{1,40} )?[\w.]{0,60}(?:error|exception)[:(]"
    r"|error (?:executing|calling|invoking|code: [45])|an error occurred|traceback \(most"
    r'|\{\s*"error"\s*:\s*(?:true|[{"][^}"])|\{\s*"success"\s*:\s*false)',
    re.IGNORECASE,
)
_QUOTE_NOTHING = ("zero_step_termination", "empty_final_answer", "tool_error", "goal_not_completed")


class Question(NamedTuple):
    """For a judge, about a run that has passed all else."""

    run: GradedRun
    judge: Judge
    transcript: str
    success_claim: str | None


class Grader:
    """Takes a trace at a time and keeps only its verdict, so that an input of any size fits in memory."""

    def __init__(self, expectations: Expectations) -> None:
        self.questions: list[Question] = []
        self.notes: list[str] = []
        self._expectations = expectations
        self._runs: dict[str, list[GradedRun]] = {}
        self._problems: list[str] = []
        self._here = f"{Path.cwd()}{os.sep}"

    def add(self, condition: str, traces: Iterable[Trace]) -> None:
        runs, empty = self._runs.setdefault(condition, []), 0
        for trace in traces:
            # An export of spans also holds traces of other things, such as health checks.
            if not trace.messages and trace.task is None and trace.reward is None:
                empty += 1
                continue
            try:
                runs.append(self._graded(condition, trace))
            except InputError as error:
                self._problems.append(str(error))
        if not runs and not self._problems:
            self._problems.append(f"the input of condition {condition!r} holds no agent's run: no trace has a message")
        self.notes += [f"{condition}: passed over {counted(empty, 'trace')} with no message or task."] * bool(empty)

    def conditions(self) -> list[Condition]:
        """Raises InputError for every run that could not be graded."""
        tasks = dict.fromkeys(
            [*(run.task_id for runs in self._runs.values() for run in runs), *self._expectations.tasks]
        )
        conditions = [Condition(name, runs, _lost(runs, tasks)) for name, runs in self._runs.items()]
        raise_problems([*self._problems, *(it for runs in self._runs.values() for it in _number_trials(runs))])
        return conditions

    def _graded(self, condition: str, trace: Trace) -> GradedRun:
        traced = _traced(trace, self._task_of(trace))
        rules = self._expectations.rules_for(traced.task_id)
        causes, trial = causes_of_failure(traced, rules), "" if trace.trial is None else str(trace.trial)
        judges = [it.judge for it in rules if it.judge and not causes]
        claim = claimed_success(traced) if causes or judges else None
        if judges or claim or any(it.code not in _QUOTE_NOTHING for it in causes):
            # What is quoted may repeat, with nothing to mark it, a password that the run shows elsewhere.
            said = [trace.task, trace.error, *(it.text for it in trace.messages)]
            protect_shown([*said, *([it.input, it.result] for it in trace.calls)])
        run = GradedRun(
            redact(trace.id),
            traced.task_id,
            condition,
            trial,
            tuple(Cause(it.code, kept(it.message)) for it in causes),
            traced.steps,
            trace.input_tokens or 0,
            trace.output_tokens or 0,
            kept(claim) if causes and claim else None,
            trace.place.removeprefix(self._here),
        )
        self.questions += (Question(run, judge, transcript_of(trace), claim and kept(claim)) for judge in judges)
        return run

    def _task_of(self, trace: Trace) -> str:
        if trace.task is not None:
            # Some traces give the task's whole text as its id. The hash keeps apart those that differ only in a secret.
            shown, secrets = masked(trace.task)
            return normal_name(f"{shown} {content_hash(trace.task)[-8:]}" if secrets else shown)
        named = self._expectations.tasks_asked_by(trace.request)
        if len(named) > 1:
            raise InputError(f"{trace.place}: its first message holds the `request` of several tasks: {listed(named)}")
        if not (words := trace.request.split()):
            raise InputError(f"{trace.place}: its task is unknown, since it has no task id and no message from a user")
        # It takes no word from the message: an id is shown everywhere, and any word may be a password.
        return named[0] if named else f"request-{content_hash(words)[-8:]}"


def _traced(trace: Trace, task: str) -> TracedRun:
    since_the_last_call = list(takewhile(lambda message: not message.calls, reversed(trace.messages)))
    return TracedRun(
        place=trace.place,
        task_id=task,
        has_replies=any(it.role == "assistant" for it in trace.messages),
        calls=[Call(it.name, it.input, _failed(it)) for it in trace.calls],
        steps=sum(bool(message.calls) for message in trace.messages),
        answer=trace.final_answer,
        closing_words="\n".join(it.text for it in reversed(since_the_last_call) if it.role == "assistant"),
        reward=trace.reward,
        status=trace.status,
        error=trace.error,
    )


def _failed(call: ToolCall) -> bool:
    """OpenAI's messages have no mark for it, so a result that opens as an error counts too."""
    if isinstance(call.result, dict):
        return call.failed or bool(call.result.get("error")) or call.result.get("success") is False
    return call.failed or bool(isinstance(call.result, str) and _ERROR.match(call.result))


def _lost(runs: list[GradedRun], tasks: Iterable[str]) -> Counter[str]:
    """Numbered trials show how many were planned. Otherwise a task is short only if most others have more runs."""
    found = Counter(run.task_id for run in runs)
    usual = found.values() if all(run.trial for run in runs) else multimode(found.values())
    lost = Counter(dict.fromkeys(tasks, max(usual, default=0))) - found
    if lost.total() > MOST_LOST:
        task, most = found.most_common(1)[0]
        raise InputError(f"task {task!r} has {most:,} trials, so the others lack more than the limit of {MOST_LOST:,}")
    return lost


def _number_trials(runs: list[GradedRun]) -> Iterator[str]:
    """Gives a number to each run that has none, and yields a problem for each number that is used twice."""
    first: dict[tuple[str, str], GradedRun] = {}
    for run in runs:
        if run.trial and (earlier := first.setdefault((run.task_id, run.trial), run)) is not run:
            yield (
                f"{run.place}: trial {run.trial} of task {run.task_id!r} is also at {earlier.place}: "
                "number the trials apart, or give each condition a name of its own, as NAME=FILE"
            )
    numbers: dict[str, Iterator[int]] = defaultdict(count)
    for run in runs:
        run.trial = run.trial or next(str(it) for it in numbers[run.task_id] if (run.task_id, str(it)) not in first)
