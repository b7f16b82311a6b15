"""The old side is what a sweep is gated against. A case is touched if its requests differ between that and today."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from ...corpus.cases import Case, Step
from ...corpus.project import ProjectCode
from ...corpus.variants import Variant
from ...records.manifest import Investigation
from ...records.record import TOKEN_COUNTS, ChainKey, Draw, Record
from ...records.run import Run
from ...support.errors import InputError
from ..chain import Chain, RequestBuilder
from ..selection import Selection
from .checkout import Revision

# Earlier labels are not known before a run, so both sides' builders are tried on each of these kinds.
_HISTORIES: tuple[Callable[[int], str], ...] = (
    lambda at: f"Found the cause of fault {at} in the logs",
    lambda at: f' "Failed to réad *{at}*":\n<b> ' + "and then went on " * 40 + "🙂.",
    lambda at: "Checked it",
)


class OldCode(NamedTuple):
    """`OldCode` is one variant as it was, with the means to build its requests and read its replies."""

    variant: Variant
    builder: RequestBuilder
    resends: bool = False
    """`resends` says whether the builder is gone, so that only the stored prompts can be sent again."""


class OldSide:
    """`OldSide` holds what a revision and a baseline share. `load` raises InputError, before anything is spent."""

    run: Run

    def __init__(self, selection: Selection, builder: RequestBuilder, project: ProjectCode) -> None:
        self.unsent: dict[str, set[str]] = {}
        """These cases of each variant need not run at all."""
        self._selection, self._builder, self._project = selection, builder, project
        self._variants = {name: it for name, it in selection.variants.items() if not it.ablation_of}
        self._cases = {name: it for name, it in selection.cases.items() if "skip" not in it.named_marks}
        self._same: dict[str, str] = {}
        self._code: dict[str, OldCode] = {}
        self._touched: dict[str, list[str]] = {}
        self._unbuildable: dict[str, list[str]] = {}
        self._untouched_cost: dict[str, float] = {}
        self._revisions: list[Revision] = []
        self._cleanup = ExitStack()

    @property
    def models(self) -> set[str]:
        return {str(code.variant.model) for code in self._code.values()}

    @property
    def has_crashed(self) -> bool:
        return any(revision.has_crashed for revision in self._revisions)

    def load(self, against: str) -> None:
        raise NotImplementedError

    def investigation(self, lost_models: Collection[str] = ()) -> Investigation:
        """Return what the record must keep, so that the gate's verdict can be reached again without any code."""
        can_ask = {} if self._selection.options.no_confirm else self._code
        askable = {name: it.variant for name, it in can_ask.items() if it.variant.model not in lost_models}
        unbuildable = {name: cases for name, cases in self._unbuildable.items() if cases}
        return Investigation(
            baseline=self.run.digest,
            askable=askable,
            touched=self._touched,
            unbuildable=unbuildable,
            untouched_cost=self._untouched_cost,
        )

    def first_draws(self, planned: Iterable[ChainKey]) -> list[Draw]:
        """Return the old chains that the gate is sure to want, so that they can run beside the planned ones."""
        return []

    def chain(self, draw: Draw) -> Chain:
        key, case = ChainKey(*draw[:3]), self._selection.cases[draw.case_id]
        variant, builder = self._selection.variants[key.variant], self._builder
        if draw.side == "old":
            case, (variant, builder, _) = self._as_it_was(case), self._code[key.variant]
        return Chain(key, variant, _with_steps(case, case.steps[: draw.steps]), builder, side=draw.side)

    def readings(self, run: Run) -> list[Record]:
        """Return the chains of untouched cases whose replies the other side's parser reads differently."""
        raise NotImplementedError

    def close(self) -> None:
        self._cleanup.close()

    def _open(self, name: str, commit: str) -> Revision:
        self._revisions.append(revision := Revision(name, commit, self._selection.options.corpus))
        self._cleanup.callback(revision.close)
        return revision

    def _as_it_was(self, case: Case) -> Case:
        """Give the case its old columns, which are the ones that the old code knows."""
        if case.id not in self._same or (old := self.run.cases[self._same[case.id]]).hash == case.hash:
            return case
        pairs = zip(case.steps, old.steps, strict=True)
        return _with_steps(case, [now.model_copy(update={"vars": then.vars}) for now, then in pairs])

    def _compare_requests(self, name: str, cases: Iterable[Case]) -> None:
        """Add those of the cases for which the old code sends something else, or can send nothing."""
        code = self._code.get(name)
        for case in cases:
            try:
                if not code or code.resends:
                    raise InputError("its code cannot be run")
                old = _requests(code.builder, code.variant, as_it_was := self._as_it_was(case))
            except InputError as error:
                if name not in self._unbuildable:
                    self._selection.warnings.append(f"The old {name} can make no request for {case.id}: {error}")
                self._unbuildable.setdefault(name, []).append(case.id)
                self._touched[name].append(case.id)
                continue
            try:
                new = _requests(self._builder, self._variants[name], case)
                # If the old code makes the same of today's columns, it was the case that changed and not the code.
                is_touched = old != new and (as_it_was is case or _requests(code.builder, code.variant, case) != new)
            except InputError:
                is_touched = True
            self._touched[name] += [case.id] if is_touched else []


def _requests(builder: RequestBuilder, variant: Variant, case: Case) -> list[object]:
    histories = [[label(at) for at in range(len(case.steps))] for label in _HISTORIES[: 3 if variant.history else 1]]
    requests: list[object] = []
    for at, step in enumerate(case.steps):
        built = [builder.make(variant, step, history[:at], 1) for history in histories[: None if at else 1]]
        requests.append([it for number, it in enumerate(built) if it not in built[:number]])
    return requests


def as_readings(chain: Sequence[Record], variant: str, case: Case) -> list[Record]:
    """Give a chain that was read again today's names. It cost nothing, and must not be taken for an answer."""
    free: dict[str, Any] = dict.fromkeys(TOKEN_COUNTS, 0) | {"latency_ms": None, "request_hash": None, "reused": False}
    return [
        replace(record, variant=variant, case_id=case.id, step_id=step.id, side="reread", **free)
        for record, step in zip(chain, case.steps, strict=False)
    ]


def _with_steps(case: Case, steps: list[Step]) -> Case:
    return Case.model_construct(id=case.id, marks=case.marks, thresholds=case.thresholds, steps=steps)
