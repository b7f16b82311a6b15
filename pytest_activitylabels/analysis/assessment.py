"""An assessment is everything that is concluded from a graded run. Every report is a view of it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..checks.base import Check
from ..corpus.cases import Case
from ..corpus.thresholds import OPENER_COLLAPSE
from ..corpus.variants import VariantsFile
from ..records.run import PRODUCTION, Run
from ..support.text import listed
from .ablation import Ablation, rank_sentences
from .budgets import budget_verdicts, changes_of, expenses_of
from .compare import Comparison, Contrast, Ranked, compare, rank
from .factors import factors
from .gate import Gate
from .measures import Measuring, Tally, tally_of
from .pairs import Row, pair
from .thresholds import threshold_verdicts
from .verdicts import Verdict, error_verdicts


class UnstableCase(NamedTuple):
    case: str
    flags: list[str]
    variants: list[str]


def unstable_cases(variants: Mapping[str, list[Row]], gated: Collection[str]) -> list[UnstableCase]:
    """Return the cases whose flags come and go between samples, the most unstable first."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for variant, every in variants.items():
        rows = [row for row in every if not (row.exempt or row.lost)]
        samples = Counter([row.case for row in rows])
        for (case, flag), count in Counter([(row.case, flag) for row in rows for flag in row.measures]).items():
            if flag in gated and count < samples[case]:
                found[case].append((flag, variant))
    return [
        UnstableCase(case, sorted({flag for flag, _ in seen}), list(dict.fromkeys(variant for _, variant in seen)))
        for case, seen in sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))
    ]


@dataclass
class Assessment:
    run: Run
    config: VariantsFile
    checks: Mapping[str, Check]
    """`checks` holds the checks that are on."""
    control: str | None = None
    against: Run | None = None
    warnings: list[str] = field(default_factory=list)
    offline: bool = False
    """`offline` says whether no more draws can be had."""
    faults: list[Verdict] = field(default_factory=list)
    """`faults` holds what else the caller saw fail."""

    def __post_init__(self) -> None:
        names = self.run.written_variants
        if not (self.control == PRODUCTION and self.run.production):
            standard = (name for name in names if self.run.declared_name(name) == "baseline")
            self.control = next((name for name in (self.control, *standard, *names) if name in names), None)

    @property
    def flags(self) -> list[str]:
        return list(self.checks)

    @cached_property
    def gated(self) -> list[str]:
        return self.config.gated(self.checks)

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {name: tally_of(self.run, name) for name in self.run.chains}

    @cached_property
    def candidates(self) -> dict[str, Tally]:
        """`candidates` leaves out an ablation's neighbours, which are meant to be worse and are not judged."""
        return {name: self.tallies[name] for name in self.run.written_variants}

    @cached_property
    def thresholds(self) -> dict[str, list[Verdict]]:
        return {
            name: list(
                threshold_verdicts(name, rows, self._limits(name), self.run.cases, self.checks, self._unsent(name))
            )
            for name, rows in self._judged_rows.items()
        }

    @cached_property
    def gate(self) -> Gate | None:
        if not self.against:
            return None
        pinned = self.run.manifest and self.against.manifest
        gated = [flag for flag in self.gated if pinned or flag not in self._need_a_manifest]
        if OPENER_COLLAPSE not in self.config.ungated and self.config.checks.get(OPENER_COLLAPSE) is not False:
            gated.append(OPENER_COLLAPSE)
        return Gate(self.against, self.run, self._measuring.only(gated), self.config.variants, self.offline)

    @cached_property
    def budgets(self) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for name, tally in self.candidates.items():
            expenses, accepted = expenses_of(tally), []
            if self.gate and (gate := self.gate.variants.get(name)) and gate.compared.blocks and not gate.is_unchanged:
                expenses = changes_of(gate)
                accepted = [str(it.regression) for it in self.gate.accepted_for(name) if not it.case]
            elif name in self.run.unsent:
                continue  # No request has changed, and the few cases that ran do not stand for the rest.
            verdicts += budget_verdicts(name, expenses, self.config.budgets, accepted) if tally.labels else ()
        return verdicts

    @cached_property
    def errors(self) -> list[Verdict]:
        return list(error_verdicts(self.run, self.against))

    @property
    def verdicts(self) -> list[Verdict]:
        limits = [verdict for verdicts in self.thresholds.values() for verdict in verdicts]
        return [*self.errors, *self.faults, *(self.gate.verdicts if self.gate else ()), *self.budgets, *limits]

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.passed]

    @property
    def passed(self) -> bool:
        return not self.failures

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self._contrasts, self._measuring)

    @cached_property
    def ranking(self) -> list[Ranked]:
        production = [self._tally(PRODUCTION)] if self._control_is_captured else []
        return rank(str(self.control), [*production, *self.candidates.values()], self.comparisons)

    @cached_property
    def ablations(self) -> list[Ablation]:
        neighbours: dict[str, list[Contrast]] = {}
        for name, variant in self.run.variants.items():
            if (base := variant.ablation_of) and base in self.run.chains and name in self.run.chains:
                neighbours.setdefault(base, []).append(self._contrast(base, name))
        return [
            rank_sentences(self.run.variants[base], compare(it, self._measuring)) for base, it in neighbours.items()
        ]

    @cached_property
    def unstable(self) -> list[UnstableCase]:
        return unstable_cases(self._judged_rows, self.gated)

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self.warnings)
        manifest = self.run.manifest
        if manifest is None:
            unchecked = listed(self._need_a_manifest)
            notes.append(f"This file has no manifest, so these flags cannot be checked: {unchecked}.")
        elif manifest.cases_left_out:
            notes.append(
                f"The rates cover only the cases that ran. "
                f"Left out, in whole or part: {listed(manifest.cases_left_out)}."
            )
        if unsent := [name for name in self.run.unsent if name in self.run.chains]:
            notes.append(f"Only the touched cases were run, so these rates cover no more than those: {listed(unsent)}.")
        if exempt := {f"{record.case_id} ({record.exempt})": None for record in self.run.records if record.exempt}:
            notes.append(f"Reported, but counted toward no threshold or regression: {listed(exempt)}.")
        if unjudged := [name for name, verdicts in self.thresholds.items() if not verdicts]:
            notes.append(f"No threshold was applied to: {listed(unjudged)}.")
        notes += [
            f"{it.new.variant} could not be compared with {self.control}: {it.pairs.loss}."
            for it in self._contrasts
            if not it.pairs.blocks
        ]
        return notes

    @cached_property
    def _measuring(self) -> Measuring:
        return Measuring(self.gated, [flag for flag in self.gated if self.checks[flag].aspect == "meaning"])

    @cached_property
    def _judged_rows(self) -> dict[str, list[Row]]:
        return {name: self._measuring.rows(self.run, name) for name in self.run.written_variants}

    @property
    def _need_a_manifest(self) -> list[str]:
        return [flag for flag, check in self.checks.items() if check.needs]

    @property
    def _control_is_captured(self) -> bool:
        return self.control == PRODUCTION and PRODUCTION not in self.run.chains

    @cached_property
    def _production(self) -> Run:
        return Run(PRODUCTION, 1, self.run.production)

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        return [self._contrast(str(self.control), name) for name in self.candidates if name != self.control]

    def _tally(self, name: str) -> Tally:
        return self.tallies.get(name) or tally_of(self._production, name)

    def _rows(self, name: str) -> list[Row]:
        run = self.run if name in self.run.chains else self._production
        return self._judged_rows.get(name) or self._measuring.rows(run, name)

    def _contrast(self, old: str, new: str) -> Contrast:
        # Production has one label for each step, and every sample is set against it.
        pairs = pair(self._rows(old), self._rows(new), by_sample=old in self.run.chains)
        before, after = self.run.variants.get(old), self.run.variants.get(new)
        changed = factors(before, after) if before and after else None
        return Contrast(old, self._tally(old), self._tally(new), pairs, changed)

    def _unsent(self, variant: str) -> list[Case]:
        return [self.run.cases[case] for case in self.run.unsent.get(variant, ())]

    def _limits(self, variant: str) -> dict[str, str | int]:
        limits = self.config.thresholds_for(self.run.declared_name(variant), self.run.model_of(variant))
        return {flag: limit for flag, limit in limits.items() if self.run.manifest or flag not in self._need_a_manifest}
