"""The gate's two sides are sorted here: which labels of a variant are old, which are new, and which cases changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..corpus.prompt import prompt_text
from ..records.manifest import Investigation
from ..records.matching import counterparts, edited_cases, same_cases
from ..records.record import Record, history_of
from ..records.run import Run
from ..support.text import listed
from .factors import Factors, factors
from .measures import Measuring
from .pairs import Row
from .suspects import Slot


@dataclass
class RunPair:
    """`RunPair` is a run beside the old side that it is gated against: a stored run, or a revision with no labels."""

    old: Run
    new: Run

    @cached_property
    def investigation(self) -> Investigation | None:
        """What the sweep learnt from the old code is of use only against that same old side."""
        made = self.new.manifest and self.new.manifest.investigation
        return made if made and made.baseline == self.old.digest else None

    @cached_property
    def counterparts(self) -> dict[str, str]:
        return counterparts(self.old.selected_variants, self.new.selected_variants)

    @cached_property
    def same_cases(self) -> dict[str, str]:
        """`same_cases` maps today's id to the old one. Without manifests, cases are matched by id alone."""
        if self.old.manifest and self.new.manifest:
            return same_cases(self.old.cases, self.new.cases)
        return {case: case for case in self.new.case_ids if case in self.old.case_ids}

    @cached_property
    def dropped_cases(self) -> list[str]:
        """A case that was edited, renamed or only left out of this run is not dropped.

        Nor is one that was shortened or marked `skip`, unless over half of the old side's steps have gone that way.
        """
        old, new = self.old, self.new
        matched = set(self.same_cases.values())
        unmatched = (
            [it for it in old.case_ids if it not in matched],
            [it for it in new.case_ids if it not in self.same_cases],
        )
        edited = edited_cases(*unmatched)
        left_out, skipped = (new.manifest.cases_left_out, new.manifest.cases_skipped) if new.manifest else ([], [])
        kept = {*matched, *edited.values(), *left_out}
        steps = {name: len(case.steps) for name, case in old.cases.items()}
        lost = {name: steps[name] for name in skipped if name in steps}
        lost |= {
            then: steps[then] - len(new.cases[now].steps)
            for now, then in edited.items()
            if then in steps and now in new.cases
        }
        if 2 * sum(lost.values()) > sum(steps.values()):
            kept -= {name for name, count in lost.items() if count > 0}
        return [case for case in old.case_ids if case not in kept]

    def changes(self, variant: str) -> Factors | None:
        old, new = self.old.variants.get(self.counterparts[variant]), self.new.variants.get(variant)
        return factors(old, new) if old and new else None

    def differences(self) -> Iterator[str]:
        """Yield a sentence for each way in which the two differ, besides their prompts."""
        old, new, names = self.old, self.new, self.counterparts
        models = {(old.model_of(stored), new.model_of(name)): None for name, stored in names.items()}
        if moves := [f"{before} → {after}" for before, after in models if before != after]:
            yield f"The model differs: {listed(moves)}."
        if not (old.manifest and new.manifest):
            yield "A run has no manifest, so cases are matched by id, and checks that need the prompt are not gated."
            return
        answered = [old.models_that_answered(names.values()), new.models_that_answered(names)]
        if not moves and all(answered) and answered[0] != answered[1]:
            yield f"The model that answered differs: {' → '.join(map(listed, answered))}."
        if old.manifest.checks != new.manifest.checks or old.manifest.judges != new.manifest.judges:
            yield "The checks differ, so both sides were graded with today's."
        unlike = [case for case in new.cases if case not in self.same_cases]
        for what, cases in {
            "edited": [case for case in unlike if case in old.cases],
            "new": [case for case in unlike if case not in old.cases],
            "marked skip": [case for case in new.manifest.cases_skipped if case in old.cases],
            "newly marked flaky or xfail": [
                case for case, it in new.cases.items() if it.exemption and not old.cases.get(case, it).exemption
            ],
        }.items():
            if cases:
                yield f"Cases that are {what}: {listed(cases)}."


@dataclass
class Sides:
    """`Sides` holds one variant's labels, on the old side and on the new."""

    runs: RunPair
    variant: str
    measuring: Measuring

    @cached_property
    def new(self) -> list[Row]:
        return self.measuring.rows(self.runs.new, self.variant)

    @cached_property
    def stored(self) -> list[Row]:
        """`stored` holds the old run's chains for the cases that are still the same, under today's ids."""
        todays_id = {old: new for new, old in self.runs.same_cases.items()}
        rows = self.measuring.rows(self.runs.old, self.runs.counterparts[self.variant])
        # It is today's corpus that says which cases are exempt.
        return [row._replace(case=todays_id[row.case], exempt=None) for row in rows if row.case in todays_id]

    @cached_property
    def drawn(self) -> dict[Slot, Row]:
        chains = defaultdict(list)
        for record in self.runs.new.draws if self.runs.investigation else ():
            if record.variant == self.variant and record.side:
                chains[Slot(record.case_id, record.sample, record.side)].append(record)
        return {slot: self.measuring.row(chain) for slot, chain in chains.items()}

    @cached_property
    def readings(self) -> list[tuple[Row, Row]]:
        """`readings` holds the chains whose replies the two sides' parsers read differently, as old and new."""
        again = [row for slot, row in self.drawn.items() if slot.side == "reread"]
        if self.runs.old.revision:
            planned = _by_place(self.new)
            return [(row, planned[row.case, row.sample]) for row in again]
        stored = _by_place(self.stored)
        counted = {row.case for row in self.new if not row.exempt}
        return [(stored[row.case, row.sample], row) for row in again if row.case in counted]

    @cached_property
    def touched(self) -> set[str]:
        """`touched` holds the cases for which the two sides send different requests."""
        if not (investigation := self.runs.investigation) or not investigation.touched:
            return self._touched_by_the_look_of_the_records()
        # A label that is read differently goes into the history of the steps after it.
        shows_history = self.runs.new.variants[self.variant].history != 0
        reread = [new.case for old, new in self.readings if history_of(old.source[:-1]) != history_of(new.source[:-1])]
        return {*investigation.touched.get(self.variant, ()), *(reread if shows_history else ())}

    @property
    def can_ask_old(self) -> bool:
        return self.runs.investigation is not None and self.variant in self.runs.investigation.askable

    @cached_property
    def unbuildable(self) -> set[str]:
        """The old code cannot make a request for these cases."""
        return set(self.runs.investigation.unbuildable.get(self.variant, ())) if self.runs.investigation else set()

    @cached_property
    def asked_afresh(self) -> list[Row]:
        """`asked_afresh` holds the new chains that are not the stored ones reused, and so can show a change."""
        stored = _by_place(self.stored)

        def is_reused(row: Row) -> bool:
            then = stored.get((row.case, row.sample))
            return bool(then and then.size == row.size and all(map(_is_the_same_answer, then.source, row.source)))

        return [row for row in self.new if row.lost or not is_reused(row)]

    @cached_property
    def stored_as_read_today(self) -> list[Row]:
        """An untouched case's fresh labels come from today's parser, so its stored ones must too, to show drift."""
        reread = {} if self.runs.old.revision else _by_place([new for _, new in self.readings])
        return [it if it.case in self.touched else reread.get((it.case, it.sample), it) for it in self.stored]

    @property
    def changes(self) -> Factors | None:
        found = self.runs.changes(self.variant)
        is_known = bool(self.runs.investigation and self.runs.investigation.touched)
        if found and not found.changes and is_known and (self.touched or self.readings):
            return replace(found, changes=["the code that builds the request or reads the reply changed"])
        return found

    def _touched_by_the_look_of_the_records(self) -> set[str]:
        """With no code to ask, a case is untouched only if its stored requests show that it is."""
        old = self.runs.old.variants.get(self.runs.counterparts[self.variant])
        new = self.runs.new.variants.get(self.variant)
        if not (old and new) or old.hash != new.hash:
            return {row.case for row in self.new}
        stored = {row.case: row.source for row in self.stored if not row.lost}
        changed = (it for it in self.new if it.case not in stored or _prompts_differ(stored[it.case], it.source))
        return {row.case for row in changed}


def _by_place(rows: Sequence[Row]) -> Mapping[tuple[str, object], Row]:
    return {(row.case, row.sample): row for row in rows}


def _is_the_same_answer(then: Record, now: Record) -> bool:
    same_reply = then.reply == now.reply if then.reply is not None else then.label == now.label
    return now.reused and now.request_hash == then.request_hash and same_reply


def _prompts_differ(old: Sequence[Record], new: Sequence[Record]) -> bool:
    def without_history(chain: Sequence[Record]) -> Iterator[str]:
        for at, record in enumerate(chain):
            text = prompt_text(record.prompt or "")
            for label in sorted(history_of(chain[:at]), key=len, reverse=True):
                text = text.replace(label, "")
            yield text

    return any(map(str.__ne__, without_history(old), without_history(new)))
