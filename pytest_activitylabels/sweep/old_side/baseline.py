"""Against a baseline, the stored requests say which cases are touched, and the old code is found when needed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ...corpus.cases import Case
from ...corpus.templates import GuardedRenderer, render_template
from ...corpus.variants import PromptBuilder, Variant
from ...records.matching import counterparts, same_cases
from ...records.record import Draw, Record, history_of, prompt_id
from ...records.run import Run
from ...records.storage import load_run
from ...support.errors import InputError
from ...support.secrets import redact
from ..chain import Chain, RequestBuilder, read_again
from .base import OldCode, OldSide, as_readings
from .checkout import commits_that_may_have_made

_STORED_PROMPTS = PromptBuilder(python="stored:prompts")


class OldBaseline(OldSide):
    """The old side is a stored run. Its labels are a cache of the old code's answers."""

    def load(self, against: str) -> None:
        self.run = load_run(Path(against))
        self._same = same_cases(self.run.cases, self._selection.cases)
        self._readings: list[Record] = []
        self._stored: dict[str, dict[str, list[list[Record]]]] = {}
        self._guarded = self._cleanup.enter_context(closing(GuardedRenderer()))
        self._revision_at = cache(lambda commit: self._open(commit[:10], commit))
        # LibreChat's results do not say what was sent, so nothing can be known to be untouched.
        for today, then in counterparts(self.run.variants, self._variants).items() if self.run.manifest else ():
            stored = self._stored[today] = self._chains_by_todays_case(then)
            self._touched[today] = [case for case in stored if not self._sends_as_stored(today, self._cases[case])]
            readings = list(self._read_with_todays_parser(today, self.run.variants[then]))
            unknown = [case for case in self._cases.values() if case.id not in stored]
            if (self._touched[today] or readings or unknown) and (code := self._find_code(today, then, bool(unknown))):
                self._code[today] = code
            self._compare_requests(today, unknown)
            self._readings += readings

    def chain(self, draw: Draw) -> Chain:
        chain = super().chain(draw)
        if draw.side == "old" and self._code[draw.variant].resends:
            stored = self._stored[draw.variant][draw.case_id]
            records = zip(chain.case.steps, stored[draw.sample % len(stored)], strict=False)
            prompts = {step.id: record.prompt for step, record in records}
            functions = {**self._selection.functions, _STORED_PROMPTS.python: lambda step, _: prompts[step.id]}
            chain.builder = RequestBuilder(functions, self._project)
        return chain

    def readings(self, run: Run) -> list[Record]:
        return self._readings

    def _chains_by_todays_case(self, variant: str) -> dict[str, list[list[Record]]]:
        todays_id = {old: new for new, old in self._same.items() if new in self._cases}
        stored: dict[str, list[list[Record]]] = {}
        for (case, _), chain in self.run.chains.get(variant, {}).items():
            is_whole = case in todays_id and len(chain) == len(self.run.cases[case].steps)
            if is_whole and all(record.label is not None for record in chain):
                stored.setdefault(todays_id[case], []).append(chain)
        return stored

    def _sends_as_stored(self, name: str, case: Case) -> bool:
        chains = self._stored[name][case.id]
        try:
            return all(
                self._builder.make(self._variants[name], step, history_of(chain[:at]), record.sample).hash
                == record.request_hash
                for chain in chains
                for at, (step, record) in enumerate(zip(case.steps, chain, strict=True))
            )
        except InputError:
            return False

    def _read_with_todays_parser(self, name: str, old: Variant) -> Iterator[Record]:
        variant, touched = self._variants[name], set(self._touched[name])
        for case, chains in self._stored[name].items() if variant.parse or old.parse else ():
            for chain in () if case in touched else chains:
                yield from as_readings(read_again(chain, self._builder, variant), name, self._cases[case])

    def _find_code(self, name: str, stored_name: str, has_new_cases: bool) -> OldCode | None:
        """Return whichever code rebuilds the stored prompts and labels, or else a way to send those prompts again."""
        variant, today = self.run.variants[stored_name], self._variants[name]
        # A baseline holds its instruction with the secrets masked.
        if redact(variant.instruction) == redact(today.instruction):
            variant = variant.changed(instruction=today.instruction)
        chains = list(self.run.chains.get(stored_name, {}).values())
        for functions in self._candidates(variant, has_new_cases):
            render = render_template if variant.template == today.template else self._guarded
            if self._rebuilds(builder := RequestBuilder(functions, self._project, render), variant, chains):
                return OldCode(variant, builder)
        parser = variant.parse and variant.parse.python
        if (not parser or parser in self._selection.functions) and _reads_alike(self._builder, variant, chains):
            return OldCode(variant.changed(prompt=_STORED_PROMPTS, template=None), self._builder, resends=True)
        return None

    def _candidates(self, variant: Variant, has_new_cases: bool) -> Iterator[Mapping[str, Callable[..., Any]]]:
        """A record is only data, so it may name no function but those that a corpus names."""
        named = {part.python for part in (variant.prompt, variant.parse) if part and part.python}
        todays = [self._selection.functions] if named <= self._selection.functions.keys() else []
        # Today's code may rebuild all that is stored, and still have changed for a new case.
        yield from todays if not (named and has_new_cases) else ()
        for commit in commits_that_may_have_made(self.run.path) if named and self.run.path else ():
            with suppress(InputError):
                revision = self._revision_at(commit)
                revision.load()
                if variant.declared in revision.corpus.config.variants:
                    yield from [it] if named <= (it := revision.functions_of(variant.declared)).keys() else []
        yield from todays if named and has_new_cases else ()

    def _rebuilds(self, builder: RequestBuilder, variant: Variant, chains: Sequence[list[Record]]) -> bool:
        try:
            return _reads_alike(builder, variant, chains) and all(
                prompt_id(builder.make(variant, step, history_of(chain[:at]), 1).prompt) == record.prompt_id
                for chain in chains
                for at, record in enumerate(chain)
                if record.label is not None and (step := self.run.step_of(record))
            )
        except InputError:
            return False


def _reads_alike(builder: RequestBuilder, variant: Variant, chains: Iterable[list[Record]]) -> bool:
    return not any(read_again(chain, builder, variant) for chain in chains)
