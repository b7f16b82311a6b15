"""Against a git revision, the old code says which cases are touched, and the rest are not run."""

import re
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from ...corpus.cases import Case
from ...corpus.thresholds import share_of
from ...corpus.variants import Variant
from ...records.manifest import Git, Manifest, Models
from ...records.matching import counterparts, same_cases
from ...records.record import ChainKey, Draw, Record
from ...records.run import Run
from ...support.errors import InputError
from ...support.text import listed
from ...version import __version__
from ..budget import LIKELY_OUTPUT_TOKENS, input_tokens
from ..chain import Chain, RequestBuilder, StoredAnswers, forecast, read_again
from ..selection import on_each_model
from .base import OldCode, OldSide, as_readings
from .checkout import Revision
from .fingerprint import fingerprint

# Output costs about five times as much as input.
_TOKENS_THAT_A_LABEL_COSTS = 5 * LIKELY_OUTPUT_TOKENS


class OldRevision(OldSide):
    """The old side is a git revision. It has no stored labels, and a case that is not touched is not run."""

    def load(self, against: str) -> None:
        options = self._selection.options
        revision = self._open(against, str(options.commit))
        self._refuse_stale_modules(revision)
        # The models in `addopts` are part of the project, so the old side has its own.
        self.run = run_of(revision, _models_in(revision.addopts()) if options.models_are_default else options.models)
        revision.load()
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
                self._untouched_cost[today] = self._cost_of_the_untouched(today)
        if ungated := set(self._selection.corpus.config.ungated) - set(revision.corpus.config.ungated):
            self._selection.warnings.append(f"These flags are newly ungated: {listed(sorted(ungated))}.")
        if revision.has_crashed:
            raise InputError(f"--against {against}: the old side's code ended its process")

    def first_draws(self, planned: Iterable[ChainKey]) -> list[Draw]:
        touched = {name: self._compared_cases(name) for name in self._code}
        return [Draw(*key, "old") for key in planned if key.case_id in touched.get(key.variant, ())]

    def readings(self, run: Run) -> list[Record]:
        found = []
        for name in (it for it in run.chains if it in self._reread):
            touched, (variant, builder, _) = set(self._touched[name]), self._code[name]
            for (case, _), chain in run.chains[name].items():
                found += (
                    [] if case in touched else as_readings(read_again(chain, builder, variant), name, self._cases[case])
                )
        return found

    def _compared_cases(self, name: str) -> set[str]:
        """Return the touched cases that the old code can build."""
        return set(self._touched[name]) - set(self._unbuildable.get(name, ()))

    def _refuse_stale_modules(self, revision: Revision) -> None:
        """An edit would pass as unchanged if today's code were imported from a copy that lacks it."""
        named = (
            part.python
            for it in self._selection.corpus.config.variants.values()
            for part in (it.source, it.prompt, it.parse)
            if part
        )
        packages = {re.split(r"[.:]", name)[0] for name in named if name}
        for path in (it for it in revision.changed_files if it.suffix == ".py" and it.exists()):
            parts = path.with_suffix("").parts
            for start in (at for at, part in enumerate(parts) if part in packages):
                module = sys.modules.get(".".join(parts[start:]).removesuffix(".__init__"))
                loaded = Path(getattr(module, "__file__", None) or path).resolve()
                if not revision.holds(loaded) and loaded.read_bytes() != path.read_bytes():
                    raise InputError(
                        f"{path} has changed, but {loaded} was imported in its place; install this checkout"
                    )

    def _cost_of_the_untouched(self, name: str) -> float:
        """Estimate what the cases that are not compared would cost, as a multiple of the old cost of those that are."""
        compared = self._compared_cases(name)
        tokens = {True: 0, False: 0}
        for case in (it for it in self._cases.values() if compared and not it.exemption):
            old = self._code[name] if case.id in compared else OldCode(self._variants[name], self._builder)
            chain = Chain(
                ChainKey(name, case.id, 1),
                old.variant,
                self._as_it_was(case) if case.id in compared else case,
                old.builder,
            )
            for _, call, _ in forecast(chain, StoredAnswers()):
                tokens[case.id in compared] += input_tokens(call.request).likely + _TOKENS_THAT_A_LABEL_COSTS
        return tokens[False] / max(tokens[True], 1)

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
        now = fingerprint(self._selection.functions[new.parse.python], packages.__contains__)
        return before is None or before != now.digest or any(now.may_read(it) for it in changed if it.suffix != ".py")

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


def _models_in(addopts: list[str]) -> list[str] | None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--model", "--activitylabels-model", action="append", nargs="?", const="", default=[])
    return [name for it in parser.parse_known_args(addopts)[0].model for name in it.split(",") if name] or None


def _demands(case: Case) -> object:
    return case.thresholds, case.exemption, [step.expect for step in case.steps]


def _is_tighter(limit: str | int, before: str | int) -> bool:
    if isinstance(limit, str) and isinstance(before, str):
        return share_of(limit) < share_of(before)
    return limit < before if isinstance(limit, int) and isinstance(before, int) else before != 0
