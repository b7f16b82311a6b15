"""Grading a chain's records. A live run, a rescore and a comparison all come through here."""

import asyncio
import inspect
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ..corpus.cases import Case
from ..corpus.variants import Variant
from ..models.protocol import RequestFailed
from ..records.record import Record
from ..records.run import Run
from ..support.secrets import redact
from .check import Check, Finding
from .context import Ask
from .labels import Label, labels_in, labels_of
from .runners import InThreads, OnTheLoop, Outcomes

# Enough to keep a judge's limiter full, without a task for every label of a large run.
_LABELS_IN_A_BATCH = 256
_BATCHES_AT_ONCE = 4

_CUT_SHORT = RequestFailed("the run stopped first")


class Grader:
    def __init__(self, checks: Mapping[str, Check]) -> None:
        self.checks = checks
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
            record.flags, record.reasons, record.check_error = [], None, None
            words = context.words
            record.word_count, record.first_word = len(words), words[0] if words else ""
            for check in self._instant:
                try:
                    if outcome := check(context):
                        _note(record, check, outcome)
                except Exception as error:
                    _note(record, check, error)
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


def _note(record: Record, check: Check, outcome: object) -> None:
    match outcome:
        case None | False | str(""):
            return
        case Finding(str(reason), str(detail)):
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
