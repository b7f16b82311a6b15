"""A traced run passes only when it is shown to: by its own outcome, and by the expectations for its task.

Each check gives a cause of failure, a doubt, or nothing. Any cause fails the run. Without one, any doubt is an error.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from ..checks.meaning import unmet
from ..importing.entry import number, text
from ..importing.trace import Trace, plain_name
from ..support.errors import InputError
from ..support.text import counted, listed, shortened
from .expectations import Doubt, Rules, call_faults
from .runs import CAUSES, Cause

# A word that is in none of these three is unknown, and so is an error.
_PASSING = {"true", "yes", "pass", "passed", "success", "succeeded", "successful", "resolved", "solved"}
_ENDED = {"completed", "complete", "submitted", "finished", "done", "ok", "stop", "end_turn", "stop_sequence"}
_ENDED |= {"user_stop", "agent_stop"}
_FAILING = re.compile(
    r"^(?:false|no)$|fail|error|exception|crash|unresolved|unsuccessful|blocked|time.{0,2}out|abort|cancel|exceeded"
    r"|interrupt|killed|incomplete|\bexit_|\bmax_|too_many"
)
_ENDS_A_RUN = re.compile(r"(?:final_?(?:answer|result|output)|finish|submit|done|(?:attempt|task)_complet\w+)$", re.I)
# As in tau-bench, whose rewards are sums of floats.
_REWARD_TOLERANCE = 1e-6
_LONGEST_QUOTE = 400


class UncheckedError(InputError):
    """A run has not failed, but its trace lacks what a check needs. It is lost, and the other runs are still graded."""


def causes_of_failure(trace: Trace, task: str, rules: Sequence[Rules]) -> tuple[Cause, ...]:
    """Return nothing for a run that passes everything but its judge. Raise InputError if that cannot be shown."""
    found = [*_own_outcome(trace, rules), *(fault for it in rules for fault in _broken(trace, it))]
    expects = any(it.can_fail_a_run for it in rules)
    if expects and not trace.error and not any(it.role == "assistant" for it in trace.messages):
        found.append(Cause("missing_trajectory", "its trace holds nothing that the agent said or did"))
    if causes := [it for it in found if isinstance(it, Cause)]:
        if any(it.code == "goal_not_completed" for it in causes) and not trace.error:
            causes += _symptoms(trace)
        messages = {code: dict.fromkeys(it.message for it in causes if it.code == code) for code in CAUSES}
        return tuple(Cause(code, ", and ".join(texts)) for code, texts in messages.items() if texts)
    doubts = [it for it in found if isinstance(it, Doubt)]
    if question := next((it for it in doubts if it.is_about_a_word), None):
        raise InputError(f"{trace.place}: {question.message}")
    if not (expects or has_a_reward(trace) or _passing_status(trace)):
        said = f"its status, {trace.statuses[0]!r}, does not say whether the task was done" if trace.statuses else ""
        raise InputError(
            f"{trace.place}: the run of task {task!r} has no outcome: {said or 'it has no reward or status'}. "
            "Give it a reward, or say in the expectations what it must do"
        )
    if doubts := doubts + list(_doubts_about_the_record(trace, rules)):
        raise UncheckedError(f"{trace.place}: it could not be checked: {kept(doubts[0].message)}")
    return ()


def has_a_reward(trace: Trace) -> bool:
    return any(text(value) for _, value in trace.rewards)


def kept(words: str) -> str:
    """Return as much of a trace's text as a result holds, with no secret in it."""
    return shortened(words, _LONGEST_QUOTE)


def _own_outcome(trace: Trace, rules: Sequence[Rules]) -> Iterator[Cause | Doubt]:
    """Check every outcome that the trace states, so that one which says "passed" cannot hide one which does not."""
    least = next((it.min_reward for it in rules if it.min_reward is not None), None)
    # Beside a `reward` on a scale of its own, a field such as `success` is still yes or no.
    has_a_scale = any(plain_name(name) == "reward" for name, _ in trace.rewards)
    for name, value in trace.rewards:
        if text(value):
            yield from _reward(name, value, least if plain_name(name) == "reward" or not has_a_scale else None)
    if trace.error:
        yield Cause("crashed", trace.error)
        yield Cause("goal_not_completed", "it broke off")
    if trace.rewards and not has_a_reward(trace):
        yield Doubt(f"its `{trace.rewards[0][0]}` is empty")
    elif least is not None and not trace.rewards:
        yield Doubt("`min_reward` is set for its task, but this run has no reward", is_about_a_word=True)
    accepted = {_word(status) for it in rules for status in it.status}
    if accepted and accepted.isdisjoint(map(_word, trace.statuses)):
        return  # It fails for its wrong status.
    for status in trace.statuses:
        if (word := _word(status)) in accepted or word in _PASSING or word in _ENDED:
            continue
        if _FAILING.search(word):
            yield Cause("goal_not_completed", f"its status is {status}")
        else:
            hint = "If a run may end so, list it under `status` in the expectations, with the others that are good"
            yield Doubt(f"what does the status {shortened(status, 60)!r} mean? {hint}", is_about_a_word=True)


def _reward(name: str, value: Any, least: float | None) -> Iterator[Cause | Doubt]:
    word, reward = _word(text(value)), number(value)
    if reward is None and not isinstance(value, dict | list) and (word in _PASSING or _FAILING.search(word)):
        if word not in _PASSING:
            yield Cause("goal_not_completed", f"its `{name}` is {word}")
    elif reward is None:
        found = shortened(text(value), 60)
        yield Doubt(f"the {name} must be a number, true or false (found {found!r})", is_about_a_word=True)
    elif least is None and reward > 1 + _REWARD_TOLERANCE:
        hint = "set `min_reward` in the expectations"
        yield Doubt(f"the {name} {reward:g} is above 1, so the scale is unknown: {hint}", is_about_a_word=True)
    elif reward < (1 if least is None else least) - _REWARD_TOLERANCE:
        yield Cause("goal_not_completed", f"its reward is {reward:g}")


def _broken(trace: Trace, rules: Rules) -> Iterator[Cause | Doubt]:
    yield from call_faults(rules, trace)
    if fault := unmet(rules.answer, trace.final_answer):
        yield Cause("wrong_answer", f"the final answer {fault}")
    elif (rules.answer.mentions or rules.answer.avoids) and not _has_a_final_answer(trace):
        yield Cause("wrong_answer", "it gave no final answer")
    if rules.max_steps is not None:
        yield from _too_many_steps(trace, rules.max_steps)
    if rules.status and set(map(_word, rules.status)).isdisjoint(map(_word, trace.statuses)):
        yield Cause("wrong_status", f"its status is {listed(trace.statuses) or 'missing'}, not {listed(rules.status)}")


def _too_many_steps(trace: Trace, most: int) -> Iterator[Cause | Doubt]:
    batches = [it.calls for it in trace.messages if it.calls]
    if len(batches) > most:
        yield Cause("too_many_steps", f"it took {counted(len(batches), 'step')}, and the limit is {most}")
    # In some dialects, only the result between two calls shows that they were not made together.
    elif any(it.result is not None for it in trace.calls):
        unsure = sum(it.result is None for batch in batches for it in batch[:-1])
        if len(batches) + unsure > most:
            yield Doubt("some calls have no result, so its steps cannot be counted")


def _doubts_about_the_record(trace: Trace, rules: Sequence[Rules]) -> Iterator[Doubt]:
    """A rule that something must not happen holds only if the whole run was recorded and read."""
    if has_a_reward(trace) or trace.statuses or _ends_by_a_call(trace):
        is_whole: bool | None = True
    else:
        is_whole = trace.ended if trace.ended is not None else trace.ends_in_an_answer or None
    needs_it_all = any(it.needs_the_whole_run for it in rules)
    if needs_it_all or any(it.ordered for it in rules):
        yield from map(Doubt, trace.gaps)
    if is_whole is False or (needs_it_all and not is_whole):
        yield Doubt('nothing shows that it ran to its end. If it did, write it as {"messages": […], "status": "done"}')


def _has_a_final_answer(trace: Trace) -> bool:
    """What the agent said before a call is an intent, unless that call is the one which hands in its work."""
    handed_in = _ends_by_a_call(trace) or "submitted" in map(_word, trace.statuses)
    return bool(_closing_words(trace) or (trace.final_answer and handed_in))


def _ends_by_a_call(trace: Trace) -> bool:
    return bool(trace.messages) and any(_ENDS_A_RUN.search(it.name) for it in trace.messages[-1].calls)


def _symptoms(trace: Trace) -> Iterator[Cause]:
    """These help to explain a failure and never make one, since good runs have them too."""
    if not trace.calls:
        yield Cause("zero_step_termination", "it called no tool")
    if failed := next((it for it in reversed(trace.calls) if it.failed and it.result is not None), None):
        yield Cause("tool_error", f"a call of {failed.name} failed")
    if not _closing_words(trace):
        yield Cause("empty_final_answer", "it said nothing at the end")


def _closing_words(trace: Trace) -> str:
    since_the_last_call = list(takewhile(lambda message: not message.calls, reversed(trace.messages)))
    return "\n".join(it.text for it in reversed(since_the_last_call) if it.role == "assistant").strip()


def _passing_status(trace: Trace) -> str | None:
    return next((it for it in trace.statuses if _word(it) in _PASSING), None)


def _word(status: str) -> str:
    return status.strip().lower()


_DONE = (
    "added|applied|booked|cancell?ed|changed|completed|confirmed|created|deleted|deployed|done|finished|fixed|"
    "implemented|installed|issued|made|merged|modified|placed|processed|refunded|removed|resolved|saved|scheduled|"
    "sent|solved|submitted|updated"
)
_CLAIM = re.compile(
    rf"\bsuccess(ful(ly)?)?\b|\bsucceeded\b|\ball set\b|\btests? (now |all )?pass(es|ed)?\b|^\W*({_DONE})\b"
    rf"|\b(ha(s|ve)( now| all)? been|(is|are)( now)?|(I|we)( have|['’]ve)?( now| just)?) ({_DONE})\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\?|n['’]t\b|\b(not|no|nothing|none|never|cannot|unable|fail\w*|unfortunately|sorry|if|once|until|when|whether)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def claimed_success(trace: Trace) -> str | None:
    """Return the first of the agent's closing sentences that says in English that it did the job, or its status."""
    for sentence in _SENTENCE_END.split(_closing_words(trace)):
        if _CLAIM.search(sentence) and not _HEDGE.search(sentence):
            return f"“{sentence.strip()}”"
    return (status := _passing_status(trace)) and f"its status is {status}"
