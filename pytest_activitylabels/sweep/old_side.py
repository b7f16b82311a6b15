"""The old side is what a sweep is gated against. It knows which cases are touched, and builds the old requests.

A case is touched if its requests differ between the old code and today's. Where the edit was makes no difference.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.cases import Case, Step
from ..corpus.project import ProjectCode
from ..corpus.templates import GuardedRenderer, render_template
from ..corpus.thresholds import share_of
from ..corpus.variants import PromptBuilder, Variant
from ..records.manifest import Git, Investigation, Manifest, Models
from ..records.matching import counterparts, same_cases
from ..records.record import TOKEN_COUNTS, ChainKey, Draw, Record, history_of, prompt_id
from ..records.run import Run
from ..records.storage import load_run
from ..support.errors import InputError
from ..support.secrets import redact
from ..support.text import listed
from ..version import __version__
from .chain import Chain, RequestBuilder, read_again
from .fingerprint import READS_FILES, fingerprint
from .revision import Revision, branch_point, commits_that_may_have_made
from .selection import Selection, is_a_file, on_each_model

# Earlier labels are not known before a run, so both sides' builders are tried on each of these kinds.
_HISTORIES: tuple[Callable[[int], str], ...] = (
    lambda at: f"Found the cause of fault {at} in the logs",
    lambda at: f' "Failed to réad *{at}*":\n<b> ' + "and then went on " * 40 + "🙂.",
    lambda at: "Checked it",
)
_STORED_PROMPTS = PromptBuilder(python="stored:prompts")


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
        return Investigation(baseline=self.run.digest, askable=askable, touched=self._touched, unbuildable=unbuildable)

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
                old = _requests(code.builder, code.variant, self._as_it_was(case))
            except InputError as error:
                if name not in self._unbuildable:
                    self._selection.warnings.append(f"The old {name} can make no request for {case.id}: {error}")
                self._unbuildable.setdefault(name, []).append(case.id)
                self._touched[name].append(case.id)
                continue
            try:
                is_touched = old != _requests(self._builder, self._variants[name], case)
            except InputError:
                is_touched = True
            self._touched[name] += [case.id] if is_touched else []


class OldRevision(OldSide):
    """The old side is a git revision. It has no stored labels, and a case that is not touched is not run."""

    def load(self, against: str) -> None:
        revision = self._open(against, branch_point(against, self._selection.options.corpus))
        self.run = run_of(revision, self._selection.options.models)
        self._same = same_cases(self.run.cases, self._selection.cases)
        self._reread: set[str] = set()
        for today, then in counterparts(self.run.variants, self._variants).items():
            variant, stand_in = self._variants[today], self.run.variants[then]
            old = revision.variant(stand_in.declared)
            old = old.changed(name=then, declared_as=stand_in.declared_as, model=stand_in.model)
            self.run.variants[then], self._touched[today] = old, []
            if self._hook_still_answers(revision, str(old.model)):
                self._code[today] = OldCode(old, RequestBuilder(revision.functions_of(old.declared), self._project))
            self._compare_requests(today, self._cases.values())
            if today in self._code and self._may_read_differently(revision, old, variant):
                self._reread.add(today)
            elif not self._selection.options.ablate and not self._limits_are_tighter(revision, old, variant):
                touched = set(self._touched[today])
                idle = (it for it in self._cases.values() if it.id not in touched)
                self.unsent[today] = {case.id for case in idle if not self._asks_for_more(case, variant)}
        if ungated := set(self._selection.corpus.config.ungated) - set(revision.corpus.config.ungated):
            self._selection.warnings.append(f"These flags are newly ungated: {listed(sorted(ungated))}.")
        if revision.has_crashed:
            raise InputError(f"--against {against}: the old side's code ended its process")

    def first_draws(self, planned: Iterable[ChainKey]) -> list[Draw]:
        touched = {name: set(self._touched[name]) - set(self._unbuildable.get(name, ())) for name in self._code}
        return [Draw(*key, "old") for key in planned if key.case_id in touched.get(key.variant, ())]

    def readings(self, run: Run) -> list[Record]:
        found = []
        for name in (it for it in run.chains if it in self._reread):
            touched, (variant, builder, _) = set(self._touched[name]), self._code[name]
            for (case, _), chain in run.chains[name].items():
                found += (
                    []
                    if case in touched
                    else _as_readings(read_again(chain, builder, variant), name, self._cases[case])
                )
        return found

    def _hook_still_answers(self, revision: Revision, model: str) -> bool:
        """Today's hook answers for both sides, which is wrong if it says that it has changed."""
        if (version := getattr(self._project.model(model), "version", None)) is None:
            return True
        changed = [path.name for path in revision.changed_files if path.suffix == ".py"]
        # An old conftest may need more than git holds, and one that has not changed can do without this check.
        try:
            if not changed or revision.model_version(model) in (None, repr(version)):
                return True
        except InputError:
            if "conftest.py" not in changed:
                return True
            raise
        warning = f"The hook for {model} has another `version` than in {revision.name}, so the old one cannot be asked."
        self._selection.warnings.extend({warning} - set(self._selection.warnings))
        return False

    def _may_read_differently(self, revision: Revision, old: Variant, new: Variant) -> bool:
        if not (old.parse and old.parse.python and new.parse and new.parse.python):
            return old.parse != new.parse
        cases = (self._selection.options.corpus / "cases").resolve()
        if old.parse.strip != new.parse.strip:
            return True
        if not (changed := [path for path in revision.changed_files if not path.is_relative_to(cases)]):
            return False
        before, packages = revision.fingerprint(old.parse.python)
        if before is None or before != fingerprint(self._selection.functions[new.parse.python], packages.__contains__):
            return True
        return before.startswith(READS_FILES) and any(path.suffix != ".py" for path in changed)

    def _limits_are_tighter(self, revision: Revision, old: Variant, new: Variant) -> bool:
        """A limit that the old side was not held to is not known to hold, so the variant must run."""
        then, now = revision.corpus.config, self._selection.corpus.config
        before, after = (it.thresholds_for(of.declared, str(new.model)) for it, of in ((then, old), (now, new)))
        budgets = (it for name, it in now.budgets if it and it != getattr(then.budgets, name))
        return (
            any(flag not in before or _is_tighter(limit, before[flag]) for flag, limit in after.items())
            or any(then.judges.get(flag) != now.judges.get(flag) for flag in after)
            or then.checks != now.checks
            or any(budget.kind == "absolute" for budget in budgets)
        )

    def _asks_for_more(self, case: Case, variant: Variant) -> bool:
        """A case that is newly pinned must run, though both sides would send the same for it."""
        old = self.run.cases[self._same[case.id]] if case.id in self._same else None
        if old and _demands(old) == _demands(case):
            return False
        limits = self._selection.corpus.config.thresholds_for(variant.declared, str(variant.model))
        has_limits = any(limit is not None for limit in case.thresholds.values())
        return has_limits or ("expect" in limits and any(step.expect for step in case.steps))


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
                yield from _as_readings(read_again(chain, self._builder, variant), name, self._cases[case])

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


def open_old_side(against: str, selection: Selection, builder: RequestBuilder, project: ProjectCode) -> OldSide:
    side = (OldBaseline if is_a_file(against) else OldRevision)(selection, builder, project)
    try:
        side.load(against)
    except BaseException:
        side.close()
        raise
    return side


def run_of(revision: Revision, models: list[str] | None) -> Run:
    """Return a run with no labels, whose manifest holds the revision's cases and the names of its variants."""
    corpus = revision.corpus
    named = [Variant(name=name, instruction="", model=it.model) for name, it in corpus.config.variants.items()]
    manifest = Manifest(
        tool_version=__version__,
        model=Models(requested=",".join(models or ())),
        git=Git(commit=revision.commit),
        samples=1,
        checks=corpus.config.checks,
        judges=corpus.config.judges,
        variants={it.name: it for it in on_each_model(named, models)},
        cases={name: case for name, case in corpus.cases.items() if "skip" not in case.named_marks},
        accepted=revision.accepted,
    )
    return Run(manifest.model.requested, 1, [], manifest, revision=revision.name)


def _requests(builder: RequestBuilder, variant: Variant, case: Case) -> list[object]:
    histories = [[label(at) for at in range(len(case.steps))] for label in _HISTORIES[: 3 if variant.history else 1]]
    requests: list[object] = []
    for at, step in enumerate(case.steps):
        built = [builder.make(variant, step, history[:at], 1) for history in histories[: None if at else 1]]
        requests.append([it for number, it in enumerate(built) if it not in built[:number]])
    return requests


def _reads_alike(builder: RequestBuilder, variant: Variant, chains: Iterable[list[Record]]) -> bool:
    return not any(read_again(chain, builder, variant) for chain in chains)


def _as_readings(chain: Sequence[Record], variant: str, case: Case) -> list[Record]:
    """Give a chain that was read again today's names. It cost nothing, and must not be taken for an answer."""
    free: dict[str, Any] = dict.fromkeys(TOKEN_COUNTS, 0) | {"latency_ms": None, "request_hash": None, "reused": False}
    return [
        replace(record, variant=variant, case_id=case.id, step_id=step.id, side="reread", **free)
        for record, step in zip(chain, case.steps, strict=False)
    ]


def _with_steps(case: Case, steps: list[Step]) -> Case:
    return Case.model_construct(id=case.id, marks=case.marks, thresholds=case.thresholds, steps=steps)


def _demands(case: Case) -> object:
    return case.thresholds, case.exemption, [step.expect for step in case.steps]


def _is_tighter(limit: str | int, before: str | int) -> bool:
    if isinstance(limit, str) and isinstance(before, str):
        return share_of(limit) < share_of(before)
    return limit < before if isinstance(limit, int) and isinstance(before, int) else before != 0
