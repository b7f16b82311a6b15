"""The grader gives records their flags. A live run, a rescore and a comparison all come through it."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, cast

from ..corpus.cases import Case
from ..corpus.prompt import example_turns_in, prompt_text
from ..corpus.variants import Variant
from ..models.protocol import Request, RequestFailed
from ..records.record import Answer, Record, history_of, request_hash
from ..records.run import Run
from ..support.runtime import Workers, result_or_error
from ..support.secrets import redact
from .base import Ask, Check, Finding, LabelContext, Usable
from .scene import Scene, scene_of

Label = tuple[Record, LabelContext]


def labels_of(chain: Sequence[Record], variant: Variant | None, case: Case | None, ask: Ask) -> Iterator[Label]:
    """Yield each label of a chain with its context. `variant` and `case` are None where they are unknown."""
    previous: tuple[str, ...] = ()
    instruction, declared = (variant.instruction, variant.example_turns) if variant else (None, ())
    for record in chain:
        if (label := record.label) is not None:
            step = case.steps_by_id.get(record.step_id) if case else None
            prompt = None if record.prompt is None else prompt_text(record.prompt)
            examples = declared + example_turns_in(record.prompt, step, previous)
            tools = step.tools if step else record.tools
            reply = record.stop_reason, record.parse_error
            yield (
                record,
                LabelContext(label, previous, tools, prompt, step, instruction, examples, *reply, ask),
            )
            previous += tuple(history_of([record]))


def labels_in(run: Run, ask: Ask) -> Iterator[Label]:
    """Yield every label of a run with its context, the gate's draws included."""
    for chain, variant in run.gradable_chains():
        yield from labels_of(chain, variant, run.cases.get(chain[0].case_id), ask)


Outcomes = dict[int, object]
"""A slow check's outcomes are collected by the position of their label."""

_SECONDS_BETWEEN_LOOKS = 0.25


class OnTheLoop:
    """This runs a built-in check that waits for nothing but `ask`, which has limits and deadlines of its own."""

    def __init__(self, check: Check) -> None:
        self.check = check

    async def run(self, contexts: Sequence[LabelContext], outcomes: Outcomes) -> None:
        async def call(position: int, context: LabelContext) -> None:
            try:
                outcomes[position] = await cast(Awaitable[object], self.check(context))
            except Exception as error:
                outcomes[position] = error

        await asyncio.gather(*(call(*it) for it in enumerate(contexts)))


@dataclass(slots=True, eq=False)
class _Attempt:
    """An attempt is one check's work on one label. Its clock stands still while the check waits for a model."""

    context: LabelContext
    loop: asyncio.AbstractEventLoop
    give_up: Callable[[RequestFailed], None]
    _used: float = 0
    _since: float = field(default_factory=time.monotonic)
    _asking: int = 0

    @property
    def seconds(self) -> float:
        return self._used + (0 if self._asking else time.monotonic() - self._since)

    async def ask(self, *question: Any, **named: Any) -> str:
        """Pass a question from the check's thread to the run's loop, which alone touches the clock."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._ask(*question, **named), self.loop))

    async def _ask(self, *question: Any, **named: Any) -> str:
        self._used = self.seconds
        self._asking += 1
        try:
            return await self.context.ask(*question, **named)
        finally:
            self._asking -= 1
            self._since = time.monotonic()


class InThreads:
    """This runs a check that may block.

    An attempt past its deadline is an error, but keeps its thread. Once all threads are held so, the rest fail at once.
    """

    def __init__(self, check: Check, at_once: int) -> None:
        self.check, self._at_once = check, at_once
        self._workers = Workers(at_once)
        self._running: set[_Attempt] = set()

    async def run(self, contexts: Sequence[LabelContext], outcomes: Outcomes) -> None:
        loop, done, abandoned = asyncio.get_running_loop(), asyncio.Event(), threading.Event()

        def settle(position: int, outcome: object) -> None:
            outcomes.setdefault(position, outcome)
            # The loop is woken once for all the labels: a wake-up costs far more than a simple check does.
            if len(outcomes) == len(contexts):
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(done.set)

        def work(position: int) -> None:
            if not abandoned.is_set():
                call = _Attempt(contexts[position], loop, partial(settle, position))
                self._running.add(call)
                outcome = result_or_error(self.check, replace(call.context, ask=call.ask))
                self._running.remove(call)
                settle(position, self._lateness(call) or outcome)

        self._workers.add([partial(work, position) for position in range(len(contexts))])
        try:
            while self._give_up_on_late_calls() < self._at_once and len(outcomes) < len(contexts):
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), _SECONDS_BETWEEN_LOOKS)
        finally:
            abandoned.set()
        for position in range(len(contexts)) if len(outcomes) < len(contexts) else ():
            outcomes.setdefault(position, RequestFailed("it still hangs on other labels"))

    def _give_up_on_late_calls(self) -> int:
        """Fail each attempt that is past its deadline, and return how many there are."""
        late = [(call, lateness) for call in self._running.copy() if (lateness := self._lateness(call))]
        for call, lateness in late:
            call.give_up(lateness)
        return len(late)

    def _lateness(self, call: _Attempt) -> RequestFailed | None:
        deadline = self.check.deadline
        return RequestFailed(f"it took over {deadline:g} s") if deadline and call.seconds > deadline else None


class AnswerBook:
    """The book holds what models have told checks, so that no question is paid for twice."""

    def __init__(self, known: Iterable[Answer]) -> None:
        self.used: dict[str, Answer] = {}
        """A check has asked for these answers, so they are the ones to store."""
        self._known = {answer.request_hash: answer for answer in known}

    def find(self, asked: str, usable: Usable | None = None) -> str | None:
        if asked not in self.used and (known := self._known.get(asked)) and (not usable or usable(known.text)):
            self.used[asked] = replace(known, reused=True)
        return self.used[asked].text if asked in self.used else None

    async def ask(self, model: str, request: Request, usable: Usable | None = None) -> str:
        """Answer from the book alone. Nothing is spent, so an answer of no use is not bought again."""
        if (text := self.find(request_hash(model, request))) is None:
            raise RequestFailed(f"none from {model} is stored; `activitylabels rescore --ask` asks for it")
        return text


# This is enough to keep a judge's limiter full, without a task for every label of a large run.
_LABELS_IN_A_BATCH = 256
_BATCHES_AT_ONCE = 4

_CUT_SHORT = RequestFailed("the run stopped first")


class Grader:
    def __init__(self, checks: Mapping[str, Check]) -> None:
        self.checks = checks
        self._scenes: dict[str, Scene] = {}
        self._instant: list[Check] = []
        self._slow: list[InThreads | OnTheLoop] = []
        for check in checks.values():
            check.prepare()
            if check.at_once:
                self._slow.append(InThreads(check, check.at_once))
            elif inspect.iscoroutinefunction(check.__call__):
                self._slow.append(OnTheLoop(check))
            else:
                self._instant.append(check)

    async def grade(self, chain: Sequence[Record], variant: Variant | None, case: Case | None, ask: Ask) -> None:
        await self.grade_labels(list(labels_of(chain, variant, case, ask)))

    async def grade_run(self, run: Run, ask: Ask) -> None:
        await self.grade_in_batches(labels_in(run, ask))

    async def grade_in_batches(self, labels: Iterator[Label]) -> None:
        async def work() -> None:
            while batch := list(islice(labels, _LABELS_IN_A_BATCH)):
                await self.grade_labels(batch)

        await asyncio.gather(*(work() for _ in range(_BATCHES_AT_ONCE)))

    async def grade_labels(self, labels: Sequence[Label]) -> None:
        """Set each record's flags."""
        for record, context in labels:
            self._apply(self._instant, record, context)
        if not self._slow:
            return
        contexts = [context for _, context in labels]
        found: dict[InThreads | OnTheLoop, Outcomes] = {runner: {} for runner in self._slow}
        try:
            await asyncio.gather(*(runner.run(contexts, outcomes) for runner, outcomes in found.items()))
        finally:
            for runner, outcomes in found.items():
                for position, (record, _) in enumerate(labels):
                    _note(record, runner.check, outcomes.get(position, _CUT_SHORT))

    def grade_now(self, record: Record, context: LabelContext) -> None:
        """Set one record's flags in this thread, with no event loop. No check may need a model."""
        self._apply(self.checks.values(), record, context)

    def _apply(self, checks: Iterable[Check], record: Record, context: LabelContext) -> None:
        record.flags, record.kinds, record.reasons, record.check_error = [], (), None, None
        words = context.words
        record.word_count, record.first_word = len(words), words[0] if words else ""
        scene_of(context, self._scenes)
        for check in checks:
            try:
                if outcome := check(context):
                    _note(record, check, outcome)
            except Exception as error:
                _note(record, check, error)


def _note(record: Record, check: Check, outcome: object) -> None:
    match outcome:
        case None | False | str(""):
            return
        case Finding(str(reason), str(detail), kinds):
            record.kinds += tuple(f"{check.name}:{kind}" for kind in kinds)
            record.flags = [*(record.flags or ()), f"{check.name}:{detail}" if detail else check.name]
            record.reasons = (record.reasons or {}) | {check.name: reason}
        case True | str():
            _note(record, check, Finding(check.rule, "" if outcome is True else outcome))
        case RequestFailed():
            record.check_error = redact(f"the {check.name} check has no answer: {outcome}")
        case BaseException():
            record.check_error = redact(f"the {check.name} check crashed: {type(outcome).__name__}: {outcome}")
        case _:
            wanted = "True, False, None, text or a Finding of text"
            _note(record, check, TypeError(f"it must return {wanted}, not {type(outcome).__name__}"))
