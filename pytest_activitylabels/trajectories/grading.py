"""Traces are graded one at a time, and gathered into named conditions."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from statistics import multimode
from typing import Any, NamedTuple

from ..corpus.fields import content_hash, normal_name
from ..corpus.judges import BaseJudge
from ..importing.masking import mask_together
from ..importing.trace import Trace
from ..support.documents import raise_problems
from ..support.errors import InputError, did_you_mean
from ..support.javascript import clip, stringify
from ..support.secrets import masked, protect_shown, redact, redact_known
from ..support.text import counted, listed
from .expectations import Expectations, Rules
from .outcomes import UncheckedError, causes_of_failure, claimed_success, has_a_reward, kept
from .runs import MOST_LOST, Cause, Condition, Evaluation, GradedRun

_QUOTE_NOTHING = ("zero_step_termination", "empty_final_answer", "tool_error", "goal_not_completed")
_LONGEST_RESULT = 2000


class JudgeQuestion(NamedTuple):
    """A judge is asked about a run only once it has passed everything else."""

    run: GradedRun
    judge: BaseJudge
    transcript: str
    success_claim: str | None


def graded_run(trace: Trace, task: str, rules: Sequence[Rules], condition: str = "") -> GradedRun:
    """Grade a run by everything but its judge. What the result quotes from the trace holds no secret."""
    causes = causes_of_failure(trace, task, rules)
    claim = claimed_success(trace) if causes else None
    if claim or any(it.code not in _QUOTE_NOTHING for it in causes):
        _protect_secrets(trace)
    run = _run_without_a_verdict(trace, task, condition)
    run.causes = tuple(Cause(it.code, kept(it.message)) for it in causes)
    run.success_claim = claim and kept(claim)
    return run


def _run_without_a_verdict(trace: Trace, task: str, condition: str) -> GradedRun:
    trial = "" if trace.trial is None else str(trace.trial)
    steps = sum(bool(it.calls) for it in trace.messages)
    tokens = trace.input_tokens or 0, trace.output_tokens or 0
    return GradedRun(redact(trace.id), task, condition, trial, (), steps, *tokens, place=trace.place)


def _protect_secrets(trace: Trace) -> None:
    """What is quoted may repeat, with nothing to mark it, a password that the run shows elsewhere."""
    said = [trace.task, trace.error, *(it.text for it in trace.messages)]
    protect_shown([*said, *([it.input, it.result] for it in trace.calls)])


class RunGrader:
    """The grader keeps only the verdict on each trace, so that an input of any size fits in memory."""

    def __init__(self, expectations: Expectations) -> None:
        self.questions: list[JudgeQuestion] = []
        self.notes: list[str] = []
        self._expectations = expectations
        self._runs: dict[str, list[GradedRun]] = {}
        self._problems: list[str] = []
        # The id of each run that has no verdict leads to the error, or to None if its own harness lost it.
        self._ungraded: dict[int, str | None] = {}
        self._rewarded_tasks: set[str] = set()
        self._passed_without_a_reward: list[GradedRun] = []
        self._here = f"{Path.cwd()}{os.sep}"

    def add(self, condition: str, traces: Iterable[Trace]) -> None:
        runs, others = self._runs.setdefault(condition, []), 0
        for trace in traces:
            if not (trace.is_run or trace.messages or trace.task is not None or trace.rewards or trace.gaps):
                others += 1
                continue
            trace.place = trace.place.removeprefix(self._here)
            try:
                runs.append(self._graded(condition, trace))
            except InputError as error:
                self._problems.append(str(error))
        if not runs and not self._problems:
            self._problems.append(f"the input of condition {condition!r} holds no agent's run: no trace has a message")
        if others:
            self.notes.append(f"{condition}: passed over {counted(others, 'trace')} with no message or task.")

    def evaluation(self) -> Evaluation:
        """Raise InputError for every run whose task or outcome is unknown."""
        for run in self._passed_without_a_reward:
            # Where runs are rewarded, one that is not was probably never scored, unless its task has rules instead.
            has_own_rules = run.task_id in self._expectations.tasks
            if run.task_id in self._rewarded_tasks or (self._rewarded_tasks and not has_own_rules):
                self._ungraded[id(run)] = (
                    f"{run.place}: it could not be checked: other runs have a reward, and it has none"
                )
        ran = dict.fromkeys(run.task_id for runs in self._runs.values() for run in runs)
        tasks = [*ran, *(it for it in self._expectations.tasks if it not in ran)]
        conditions = [Condition(name, runs, _missing(runs, tasks)) for name, runs in self._runs.items()]
        raise_problems([*self._problems, *(it for runs in self._runs.values() for it in _number_trials(runs))])
        if self._expectations.tasks and ran.keys().isdisjoint(self._expectations.tasks):
            absent = next(iter(self._expectations.tasks))
            raise InputError(f"none of the expectations' tasks was run. {absent!r}: {did_you_mean(absent, ran)}")
        evaluation = Evaluation(conditions, self.notes)
        evaluation.lose(self._ungraded)
        self.questions = [it for it in self.questions if id(it.run) not in self._ungraded]
        return evaluation

    def _graded(self, condition: str, trace: Trace) -> GradedRun:
        task = self._task_of(trace)
        rules = self._expectations.rules_for(task)
        try:
            run = None if trace.lost else graded_run(trace, task, rules, condition)
            error = None
        except UncheckedError as unchecked:
            run, error = None, str(unchecked)
        if run is None:
            run = _run_without_a_verdict(trace, task, condition)
            self._ungraded[id(run)] = error
            return run
        if has_a_reward(trace):
            self._rewarded_tasks.add(task)
        elif run.passed:
            self._passed_without_a_reward.append(run)
        if judges := [it.judge for it in rules if it.judge and run.passed]:
            _protect_secrets(trace)
            transcript, claim = _transcript(trace), claimed_success(trace)
            self.questions += (JudgeQuestion(run, judge, transcript, claim and kept(claim)) for judge in judges)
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
        # The name takes no word from the message, since an id is shown everywhere and any word may be a password.
        return named[0] if named else f"request-{content_hash(words)[-8:]}"


def _missing(runs: list[GradedRun], tasks: Iterable[str]) -> Counter[str]:
    """Count the runs that each task lacks.

    Numbered trials show how many were planned. Otherwise a task is short only if most others have more runs.
    """
    found = Counter(run.task_id for run in runs)
    trials = {run.trial for run in runs}
    if "" in trials:
        planned = max(multimode(found.values()))
    else:
        # Some harnesses number all their runs in one series, and then no two tasks share a number.
        planned = len(trials) if len(trials) < len(runs) else max(found.values(), default=0)
    lost = Counter(dict.fromkeys(tasks, planned)) - found
    if lost.total() > MOST_LOST:
        task, most = found.most_common(1)[0]
        raise InputError(f"task {task!r} has {most:,} trials, so the others lack more than the limit of {MOST_LOST:,}")
    return lost


def _number_trials(runs: list[GradedRun]) -> Iterator[str]:
    """Give a number to each run that has none, and yield a problem for each number that is used twice."""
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


def _transcript(trace: Trace) -> str:
    """Write a line of JSON for each message and call, so that no text can pose to the judge as another speaker.

    It is masked by what this trace alone shows, since a stored answer must still be found when other traces are added.
    """
    lines: list[dict[str, Any]] = []
    for message in trace.messages:
        if message.text:
            lines.append({message.role: message.text})
        lines += (
            {"call": it.name, "arguments": it.input, "error" if it.failed else "result": it.result}
            for it in message.calls
        )
    return redact_known("\n".join(stringify(_clipped(line)) for line, _ in mask_together(lines)))


def _clipped(line: dict[str, Any]) -> dict[str, Any]:
    return line | {
        key: clip(it if isinstance(it, str) else stringify(it), _LONGEST_RESULT)
        for key, it in line.items()
        if key in ("error", "result")
    }
