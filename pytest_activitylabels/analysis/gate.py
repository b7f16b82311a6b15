"""The regression gate takes two sides, and gives verdicts and the draws that it still wants. It sends nothing.

Each variant is put four questions. Does today's parser read the same replies worse? Have the answers to the stored
requests got worse? Are the touched cases plainly worse? Does any suspect survive fresh pairs?
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import get_args

from ..corpus.accepted import EVERYTHING, Acceptance
from ..corpus.thresholds import OPENER_COLLAPSE
from ..records.record import Draw, Record
from ..records.run import Run
from ..support.text import counted, dollars, listed
from . import gate_wording as say
from .compare import Comparison, Contrast, compare
from .measures import Measuring, tally_of, tally_of_records
from .pairs import Pairs, Row, pair
from .regression import RiseTests, find_regressions
from .sides import RunPair, Sides
from .suspects import Inquiry, Outcome, Slot, Suspect, confirm_on_pairs_at_hand, inquire, is_blatant, screen
from .verdicts import Verdict

# Each of these is the chance of a false alarm from one kind of test, and is shared among the variants.
_PLAINLY_WORSE = 0.005
_DRIFT_AFTER_AN_EDIT = 0.01
_STORED_LABELS_ALONE = 0.04
_WORTH_ASKING_AGAIN = 0.05


@dataclass
class VariantGate:
    """`VariantGate` is the gate for one variant, up to the point where it has its suspects."""

    sides: Sides
    can_draw: bool
    """`can_draw` says whether the old side can be asked. If it cannot, the labels at hand must decide."""
    variants: int
    """`variants` says how many share each chance of a false alarm."""

    @cached_property
    def wanted_for_the_screen(self) -> list[Slot]:
        slots = [*self._old_side_of_new_cases, *self._old_side_asked_again] if self.can_draw else []
        return [slot for slot in slots if slot not in self.sides.drawn]

    @cached_property
    def screened(self) -> Pairs:
        """`screened` pairs the touched cases' new chains with all of their old ones, stored or drawn."""
        return pair([*self.sides.stored, *self._fresh_old_rows], self._touched_rows, by_sample=False)

    @cached_property
    def compared(self) -> Pairs:
        """`compared` adds the untouched cases that have stored labels."""
        untouched = pair(self.sides.stored, self._untouched(self.sides.new), by_sample=False)
        return replace(self.screened, blocks=untouched.blocks | self.screened.blocks)

    @cached_property
    def plain_failures(self) -> list[Verdict]:
        """A plain failure needs no fresh pairs, and once there is one, none are drawn."""
        failures = say.read_worse(self.sides)
        if self.wanted_for_the_screen:
            return failures
        if not self.can_draw and self.screened.blocks:
            tests = self._tests(self._with_fresh_untouched, _STORED_LABELS_ALONE)
            return failures or say.risen(self.sides, tests, self.variants)
        alpha = _DRIFT_AFTER_AN_EDIT if self.screened.blocks else _STORED_LABELS_ALONE
        if (strict := self._with_nothing_accepted)._stored_against_fresh.blocks:
            failures += say.drifted(strict.sides, strict._tests(strict._stored_against_fresh, alpha), self.variants)
        if (fresh := pair(self._fresh_old_rows, self._touched_rows, by_sample=False)).blocks:
            failures += say.risen(self.sides, self._tests(fresh, _PLAINLY_WORSE), self.variants)
        return failures

    @cached_property
    def suspects(self) -> list[Suspect]:
        if self.wanted_for_the_screen or self.plain_failures or not self.screened.blocks:
            return []
        return screen(self._tests(self.screened, _PLAINLY_WORSE), self.sides.measuring)

    @cached_property
    def too_few_labels(self) -> RiseTests | None:
        """Return the test of stored labels, if it is the only check and could not have failed."""
        pairs = self._with_fresh_untouched
        whole = len(self.sides.asked_afresh) == len(self.sides.new) and pairs.compared == self._counted_rows
        if (self.can_draw and self.screened.blocks) or not pairs.blocks:
            return None
        tests = self._tests(pairs, _STORED_LABELS_ALONE)
        return tests if tests.powerless and (whole or screen(tests, self.sides.measuring)) else None

    @property
    def is_unchanged(self) -> bool:
        """A variant is unchanged if both sides send the same, and nothing was asked afresh."""
        return not (self._touched_rows or self.sides.readings or self._stored_against_fresh.blocks)

    @cached_property
    def uncompared(self) -> list[str]:
        """`uncompared` holds the touched cases that have no old side."""
        return list({row.case: None for row in self._touched_rows if row.case not in self.screened.blocks})

    @cached_property
    def _touched_rows(self) -> list[Row]:
        return [row for row in self.sides.new if row.case in self.sides.touched and not row.exempt]

    @property
    def _counted_rows(self) -> int:
        return sum(not row.exempt for row in self.sides.new)

    @cached_property
    def _stored_cases(self) -> set[str]:
        return {row.case for row in self.sides.stored if not row.lost}

    @cached_property
    def _old_side_of_new_cases(self) -> list[Slot]:
        lacking = (row for row in self._touched_rows if row.case not in self._stored_cases)
        return [Slot(it.case, _sample(it), "old") for it in lacking if it.case not in self.sides.unbuildable]

    @cached_property
    def _old_side_asked_again(self) -> list[Slot]:
        """Where the stored labels look better than today's, only asking again can tell an edit from drift or luck."""
        if self._with_nothing_accepted is not self:
            return self._with_nothing_accepted._old_side_asked_again
        pairs = pair(self.sides.stored, self._touched_rows, by_sample=False)
        if not (self.can_draw and pairs.blocks and self._tests(pairs, _WORTH_ASKING_AGAIN).risen):
            return []
        after = max(self.sides.runs.old.samples, self.sides.runs.new.samples)
        return [Slot(row.case, after + _sample(row), "old") for block in pairs.blocks.values() for row in block.new]

    @cached_property
    def _asked_again(self) -> list[Row]:
        return self._drawn(self._old_side_asked_again)

    @cached_property
    def _stored_against_fresh(self) -> Pairs:
        """`_stored_against_fresh` pairs the stored answers with fresh answers to the same requests."""
        fresh = [*self._untouched(self.sides.asked_afresh), *self._asked_again]
        return pair(self.sides.stored_as_read_today, fresh, by_sample=False)

    @cached_property
    def _with_nothing_accepted(self) -> "VariantGate":
        """What a team accepts is its own edit, and never the model's drift."""
        measuring = replace(self.sides.measuring, accepted=())
        return replace(self, sides=replace(self.sides, measuring=measuring)) if self.sides.measuring.accepted else self

    @cached_property
    def _with_fresh_untouched(self) -> Pairs:
        return replace(self.screened, blocks=self._stored_against_fresh.blocks | self.screened.blocks)

    @cached_property
    def _fresh_old_rows(self) -> list[Row]:
        return [*self._asked_again, *self._drawn(self._old_side_of_new_cases)]

    def _untouched(self, rows: Sequence[Row]) -> list[Row]:
        return [row for row in rows if row.case not in self.sides.touched]

    def _drawn(self, slots: Sequence[Slot]) -> list[Row]:
        return [self.sides.drawn[slot] for slot in slots if slot in self.sides.drawn]

    def _tests(self, pairs: Pairs, alpha: float) -> RiseTests:
        return find_regressions({"": pairs}, self.sides.measuring.to_gate(pairs), alpha / self.variants)[""]


@dataclass
class Gate:
    """Both runs must have been graded alike. Against a revision, `old` has a manifest and no labels."""

    old: Run
    new: Run
    measuring: Measuring
    in_corpus: Collection[str] = ()
    """`in_corpus` holds the variants that today's corpus declares."""
    offline: bool = False
    """`offline` says whether no more draws can be had."""

    @cached_property
    def wanted(self) -> list[Draw]:
        """`wanted` holds the chains to ask for in the next round."""
        return [] if self.offline else [draw for name in self.variants for draw in self._wanted_for(name)]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        regressions = [verdict for name in self.variants for verdict in self._verdicts_of(name)]
        failed = {verdict.variant for verdict in regressions if not verdict.passed}
        fixes = [
            verdict
            for name, it in self.variants.items()
            for verdict in say.fixed(it.sides, it.screened, only_pinned=name in failed)
        ]
        return [*regressions, *self._coverage_verdicts(), *fixes, *map(say.accepted, self.accepted)]

    @property
    def against(self) -> str:
        return self.old.name

    @cached_property
    def accepted(self) -> list[Acceptance]:
        return [entry for entry in self.new.accepted if entry not in self.old.accepted]

    def accepted_for(self, variant: str) -> list[Acceptance]:
        names = (None, variant, self.new.declared_name(variant))
        return [entry for entry in self.accepted if entry.regression and entry.variant in names]

    @cached_property
    def variants(self) -> dict[str, VariantGate]:
        """`variants` holds the variants that have an old side."""
        every = {name: self._sides_of(name) for name in self._runs.counterparts}
        tested = max(sum(bool(it.touched or it.asked_afresh) for it in every.values()), 1)
        gates = {name: VariantGate(sides, sides.can_ask_old, tested) for name, sides in every.items()}
        if not self.offline or (self.new.manifest and self.new.manifest.stopped):
            return gates
        # A run that ended with every suspect settled can lack draws now only because the checks have changed.
        inquiries = _inquiries(gates)
        lacking = [name for name, it in gates.items() if _wanted(it, inquiries[name]) and not _failed_draws(it)]
        return gates | {name: replace(gates[name], can_draw=False) for name in lacking}

    @cached_property
    def inquiries(self) -> dict[str, list[Inquiry]]:
        return _inquiries(self.variants)

    @property
    def unchanged(self) -> bool:
        manifest = self.new.manifest
        whole = len(self.variants) == len(self.new.selected_variants)
        whole = whole and not (manifest and set(manifest.cases_left_out) - set(manifest.cases_skipped))
        return whole and all(verdict.kind == "unchanged" for verdict in self.verdicts)

    def stored_chains(self, variant: str) -> dict[tuple[str, int], list[Record]]:
        """Return the old labels to show beside the planned ones, by case and sample."""
        if variant not in self.variants:
            return {}
        sides = self.variants[variant].sides
        drawn = [row for slot, row in sides.drawn.items() if slot.side == "old" and slot.sample <= self.new.samples]
        reread = [old for old, _ in sides.readings]
        return {(row.case, _sample(row)): row.source for row in (*reread, *drawn, *sides.stored)}

    @cached_property
    def comparisons(self) -> list[Comparison]:
        contrasts = []
        for name, it in self.variants.items():
            if it.compared.blocks:
                old = [record for block in it.compared.blocks.values() for row in block.old for record in row.source]
                stored = [record for record in old if not record.side]
                before = tally_of_records(self.old if stored else self.new, name, stored or old)
                contrasts.append(
                    Contrast(self.against, before, tally_of(self.new, name), it.compared, it.sides.changes)
                )
        return compare(contrasts, self.measuring)

    @cached_property
    def power(self) -> str:
        """Say what a pass is worth, for the variant that has the fewest labels."""
        passed = {it.variant for it in self.verdicts if it.passed and it.kind == "regression"}
        gates = [it for name, it in self.variants.items() if name in passed and it.compared.blocks]
        if not gates:
            return ""
        least = min(gates, key=lambda it: it.compared.steps)
        confirming = least.can_draw and bool(least.screened.blocks)
        pairs = least.screened if confirming else least.compared
        alpha = None if confirming else _STORED_LABELS_ALONE / least.variants
        return say.worth(pairs, alpha, self.new.dollars_a_sample)

    @cached_property
    def second_stage(self) -> list[str]:
        """Say how many extra requests were made, and then what became of each suspect."""
        draws = [it for it in self.new.draws if it.side != "reread"] if self._runs.investigation else []
        if not draws:
            return []
        inquiries = [(self.variants[name].sides, it) for name, found in self.inquiries.items() for it in found]
        inquiries.sort(key=lambda named: get_args(Outcome).index(named[1].outcome))
        cost = dollars(self.new.dollars_with_judges(draws)) + " with their judges" * bool(self.new.answers)
        return [
            f"The gate made {counted(len(draws), 'extra request')} (cost {cost}), "
            + (f"and looked into {counted(len(inquiries), 'suspect')}." if inquiries else "for the old side's labels."),
            *(say.inquiry_line(sides, inquiry) for sides, inquiry in inquiries),
        ]

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self._runs.differences())
        if unmatched := [name for name in self.new.selected_variants if name not in self.variants]:
            notes.append(f"Held only to their thresholds, since {self.against} lacks them: {listed(unmatched)}.")
        if self._gone_variants:
            notes.append(f"These variants have left the corpus: {listed(self._gone_variants)}.")
        if unasked := [name for name, it in self.variants.items() if it.screened.blocks and not it.can_draw]:
            notes.append(f"No fresh pairs could be drawn, so the labels at hand decide for: {listed(unasked)}.")
        for name, it in self.variants.items():
            if it.uncompared and not it.wanted_for_the_screen:
                notes.append(f"{name} has no old labels for these cases to be compared with: {listed(it.uncompared)}.")
        return notes

    @cached_property
    def _runs(self) -> RunPair:
        return RunPair(self.old, self.new)

    @cached_property
    def _gone_variants(self) -> list[str]:
        old, new = self.old, self.new
        known = {*self.in_corpus, *new.variants_left_out, *map(old.declared_name, self._runs.counterparts.values())}
        return [name for name in dict.fromkeys(map(old.declared_name, old.selected_variants)) if name not in known]

    def _sides_of(self, variant: str) -> Sides:
        accepted = frozenset((str(entry.regression), entry.case) for entry in self.accepted_for(variant))
        steps = sum(len(case.steps) for case in self.new.cases.values() if not case.exemption)
        return Sides(self._runs, variant, replace(self.measuring, accepted=accepted, all_steps=steps))

    def _wanted_for(self, variant: str) -> list[Draw]:
        gate = self.variants[variant]
        # Every screen is completed first, which fixes the number of suspects.
        screening = any(it.wanted_for_the_screen and not it.plain_failures for it in self.variants.values())
        if _failed_draws(gate) or (screening and not gate.wanted_for_the_screen):
            return []
        return [Draw(variant, *slot, steps) for slot, steps in _wanted(gate, self.inquiries[variant]).items()]

    def _verdicts_of(self, variant: str) -> list[Verdict]:
        gate, inquiries = self.variants[variant], self.inquiries[variant]
        sides, run = gate.sides, self.new
        if (EVERYTHING, None) in sides.measuring.accepted:
            return gate.plain_failures
        if not set(self.measuring.gated) - {OPENER_COLLAPSE}:
            return [say.failure(variant, "no flag is gated, so the gate could not have failed; shorten `ungated`")]
        if failures := gate.plain_failures or say.not_cleared(sides, gate.screened, inquiries):
            return failures
        if _wanted(gate, inquiries) or _failed_draws(gate):
            return [say.unresolved(sides, inquiries, _failed_draws(gate))]
        if not gate.can_draw and (blatant := [it for it in gate.suspects if is_blatant(it, gate.screened.blocks)]):
            return say.not_looked_into(sides, gate.screened, blatant)
        counting = {row.case for row in sides.new if not row.exempt} | set(run.unsent.get(variant, ()))
        compared = counting - set(gate.uncompared)
        if not compared:
            return [say.failure(variant, say.NOTHING_COMPARABLE)]
        lost = [case for case in gate.uncompared if case in self.old.case_ids]
        # The old code could once build these very cases, so something about how it runs here is wrong.
        waived = {case for flag, case in sides.measuring.accepted if flag == EVERYTHING}
        if broken := [it for it in lost if it in sides.unbuildable - waived and it in self._runs.same_cases]:
            return [say.failure(variant, f"the old side cannot be asked about {listed(broken)}")]
        if len(lost) > len(compared):
            return [say.failure(variant, f"under half of the cases could be compared; these could not: {listed(lost)}")]
        if tests := gate.too_few_labels:
            return [say.failure(variant, f"{tests.too_few}; raise --samples here and in the baseline")]
        return [say.unchanged(sides) if gate.is_unchanged else say.passed(sides, gate.compared)]

    def _coverage_verdicts(self) -> Iterator[Verdict]:
        """Yield a failure for what the old side checked and this run cannot."""
        old, new, patterns = self.old, self.new, [name for entry in self.accepted for name in entry.dropped]

        def unaccepted(names: Sequence[str]) -> list[str]:
            return [name for name in names if not any(name == it or fnmatchcase(name, it) for it in patterns)]

        if cases := unaccepted(self._runs.dropped_cases):
            yield say.dropped(cases, old)
        unmatched = [new.declared_name(name) for name in new.selected_variants if name not in self.variants]
        gone = self._gone_variants
        if unmatched and unaccepted(gone):
            yield say.renamed(unaccepted(gone), unmatched, self.against)
        # A variant that existed when the baseline was made, and was not run then, is not new: it is unchecked.
        unchecked = [name for name in unmatched if name in old.variants_left_out]
        if len(unchecked) > len(self.variants) or not (self.variants or (gone and not unaccepted(gone))):
            yield say.too_few_variants(bool(self.variants), list(old.selected_variants), self.against)


def _inquiries(gates: dict[str, VariantGate]) -> dict[str, list[Inquiry]]:
    """Look into the suspects of all variants together, since they share one chance of a false alarm."""
    suspects = {name: it.suspects if it.can_draw or it.sides.drawn else [] for name, it in gates.items()}
    total, found = sum(map(len, suspects.values())), {}
    for name, gate in gates.items():
        sides, samples = gate.sides, gate.sides.runs.new.samples
        drawn = {slot: row for slot, row in sides.drawn.items() if not row.lost}
        after = 2 * max(sides.runs.old.samples, samples)
        if gate.can_draw:
            found[name] = [inquire(it, drawn, sides.measuring, after, samples, total) for it in suspects[name]]
        else:
            confirmed = (confirm_on_pairs_at_hand(it, drawn, sides.measuring, total) for it in suspects[name])
            found[name] = list(filter(None, confirmed))
    return found


def _wanted(gate: VariantGate, inquiries: Sequence[Inquiry]) -> dict[Slot, int | None]:
    """Return each chain that is lacking, with how many of its steps are needed, or None for all."""
    if gate.plain_failures or any(it.outcome == "confirmed" for it in inquiries):
        return {}
    steps: dict[Slot, int] = {}
    for inquiry in inquiries:
        for slot in inquiry.wanted:
            steps[slot] = max(steps.get(slot, 0), inquiry.suspect.steps[slot.case][-1] + 1)
    return {**dict.fromkeys(gate.wanted_for_the_screen), **steps}


def _failed_draws(gate: VariantGate) -> int:
    return sum(bool(row.lost) for row in gate.sides.drawn.values())


def _sample(row: Row) -> int:
    assert isinstance(row.sample, int)
    return row.sample
