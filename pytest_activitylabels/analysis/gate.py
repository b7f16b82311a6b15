"""The regression gate: is any variant worse than in a stored run, on any gated flag?"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from ..records.record import Draw, Record
from ..records.run import Run
from ..support.text import counted, dollars, listed
from . import gate_verdicts as say
from .compare import Comparison, Contrast, compare
from .confirmation import CONFIRM_ALPHA, Outcome
from .differences import changes_since, differences
from .matching import Match, declared_name, edited_cases, stored_counterparts
from .measures import Measuring, Tally, dollars_a_sample, tally_of
from .pairs import Row
from .regression import Finding, find_regressions, too_little_compared
from .second_stage import SecondStage
from .statistics import ALPHA
from .verdicts import Verdict
from .worth import one_stage_worth, two_stage_worth


@dataclass
class Gate:
    """Both runs must have been graded alike."""

    old: Run
    new: Run
    measuring: Measuring
    rows: Mapping[str, list[Row]]
    """Of each new variant to judge."""
    tallies: Mapping[str, Tally]
    in_corpus: Collection[str]
    """The variants that today's corpus declares."""
    offline: bool = False

    @property
    def against(self) -> str:
        return self.old.path.name if self.old.path else "the stored run"

    @cached_property
    def counterparts(self) -> dict[str, str]:
        return stored_counterparts(self.old, {name: self.new.variants.get(name) for name in self.rows})

    def stored_chains(self, variant: str) -> dict[tuple[str, int], list[Record]]:
        """Those of the cases that are still the same."""
        chains, edited = self.old.chains.get(self.counterparts.get(variant, ""), {}), self._edited
        return {key: chain for key, chain in chains.items() if key[0] not in edited}

    @cached_property
    def wanted(self) -> list[Draw]:
        """The chains to ask for in the next round."""
        return [] if self.offline else self._stage.wanted

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [*(it for name in self._matches for it in self._verdicts_of(name)), *self._coverage_verdicts()]

    @property
    def unchanged(self) -> bool:
        return all(it.passed for it in self.verdicts) and all(
            name in self._matches and self._matches[name].unchanged for name in self.rows
        )

    @cached_property
    def comparisons(self) -> list[Comparison]:
        contrasts = [
            Contrast(
                self.against,
                tally_of(self.old, self.counterparts[name]),
                self.tallies[name],
                match.pairs,
                changes_since(self.old, self.counterparts[name], self.new, name),
            )
            for name, match in self._matches.items()
            if match.pairs.blocks
        ]
        return compare(contrasts, self.measuring)

    @cached_property
    def power(self) -> str:
        """What a pass is worth, for the variant with the fewest labels under each kind of test."""
        passed = {it.variant for it in self.verdicts if it.passed}
        confirming, tested = (
            [name for name in names if name in passed] for names in (self._confirming, self._findings)
        )
        sentences = []
        for names in filter(None, (confirming, tested)):
            least = min(names, key=lambda name: self._matches[name].pairs.steps)
            cost = dollars_a_sample(*(self.tallies[name] for name in names))
            worth = (
                one_stage_worth(self._findings[least], cost)
                if names is tested
                else two_stage_worth(self._matches[least].pairs, self.new.samples, len(names), cost)
            )
            sentences.append(f"For {listed(names)}: {worth}" if len(names) < len(passed) else worth)
        return " ".join(sentences)

    @cached_property
    def second_stage(self) -> list[str]:
        draws = [record for record in self.new.draws if record.variant in self._stage.investigations]
        if not draws:
            return []
        inquiries = [(name, it) for name in self._confirming for it in self._stage.inquiries[name]]
        inquiries.sort(key=lambda named: get_args(Outcome).index(named[1].outcome))
        return [
            f"The second stage looked into {counted(len(inquiries), 'suspect')}, "
            f"with {counted(len(draws), 'extra request')} (cost {dollars(self.new.dollars(draws))}).",
            *(say.inquiry_line(name, self._matches[name], it) for name, it in inquiries),
        ]

    @cached_property
    def notes(self) -> list[str]:
        notes = list(differences(self.old, self.new, self.counterparts))
        if unmatched := [name for name in self.rows if name not in self.counterparts]:
            notes.append(f"Not gated, since {self.against} lacks them: {listed(unmatched)}.")
        if unsettled := [name for name in self._stage.investigations if name not in self._confirming]:
            notes.append(
                f"Today's checks raise suspects that the stored draws cannot settle, "
                f"so the one-stage test was used for: {listed(unsettled)}."
            )
        if unasked := [it for it in self._findings if self._askable is not None and it not in self._askable]:
            notes.append(
                f"The stored prompt cannot be asked again, so there is no second stage for: {listed(unasked)}."
            )
        return notes + [f"{name}: {match.pairs.loss}." for name, match in self._matches.items() if match.pairs.lost]

    @cached_property
    def _edited(self) -> set[str]:
        return set(edited_cases(self.old, self.new))

    @cached_property
    def _planned(self) -> dict[str, Match]:
        stored = {
            arm: [row for row in self.measuring.rows(self.old, arm) if row.case not in self._edited]
            for arm in set(self.counterparts.values())
        }
        return {name: Match.of(stored[arm], self.rows[name], self.measuring) for name, arm in self.counterparts.items()}

    @cached_property
    def _askable(self) -> Collection[str] | None:
        """None if the run had no second stage against this baseline."""
        made = self.new.manifest and self.new.manifest.investigation
        return made.askable if made and made.baseline == self.old.digest else None

    @cached_property
    def _stage(self) -> SecondStage:
        """Where the request is the same, the question is whether the model drifted, which asking again cannot tell."""
        changed = {
            name: self._planned[name]
            for name, arm in self.counterparts.items()
            if name in (self._askable or ()) and arm in self.old.variants and name in self.new.variants
            if self.old.variants[arm].hash != self.new.variants[name].hash
        }
        return SecondStage(self.old, self.new, changed, self.measuring)

    @cached_property
    def _matches(self) -> dict[str, Match]:
        return self._planned | {name: it.match for name, it in self._stage.investigations.items()}

    @cached_property
    def _confirming(self) -> list[str]:
        """Those judged in two stages. A run that ended with no suspect open can have one now only by newer checks."""
        ended = self.offline and not (self.new.manifest and self.new.manifest.stopped)
        return [
            name
            for name, it in self._stage.investigations.items()
            if it.failed_draws or not (ended and self._stage.is_open(name))
        ]

    @cached_property
    def _findings(self) -> dict[str, Finding]:
        """Those judged on the stored labels alone."""
        matches = {name: it for name, it in self._matches.items() if name not in self._confirming and it.pairs.blocks}
        measures = dict.fromkeys(it for match in matches.values() for it in (*match.flags, *match.collapse.candidates))
        contrasts = {name: match.pairs for name, match in matches.items() if measures}
        return find_regressions(contrasts, list(measures), ALPHA - CONFIRM_ALPHA * bool(self._confirming))

    def _verdicts_of(self, name: str) -> list[Verdict]:
        match = self._matches[name]
        if not match.flags:
            return [say.failure(name, "no flag is gated, so the gate could not have failed; shorten `ungated`")]
        if name in self._confirming:
            if found := say.confirmed(name, match, self._stage.inquiries[name]):
                return found
            if (failed := self._stage.investigations[name].failed_draws) or self._stage.is_open(name):
                return [say.unresolved(name, match, self._stage.inquiries[name], failed)]
        elif name in self._findings and (found := say.risen(name, match, self._findings[name])):
            return found
        if lacking := too_little_compared(match.pairs):
            has_errors = any(row.lost for row in (*match.old, *match.new))
            return [say.failure(name, lacking if has_errors else f"{lacking}; {say.PROMOTE}")]
        if name in self._findings and self._findings[name].powerless:
            return [say.failure(name, f"{self._findings[name].too_few}; raise --samples here and in the baseline")]
        return [say.passed(name, match, self.against)]

    def _coverage_verdicts(self) -> Iterator[Verdict]:
        unmatched = [name for name in self.rows if name not in self.counterparts]
        known = {*self.in_corpus, *(self.new.manifest.variants_left_out if self.new.manifest else ())}
        known |= {declared_name(self.old, arm) for arm in self.counterparts.values()}
        gone = {it: None for arm in self.old.written_variants if (it := declared_name(self.old, arm)) not in known}
        if unmatched and gone:
            yield say.renamed(list(gone), [declared_name(self.new, name) for name in unmatched], self.against)
        if not self.counterparts or 2 * len(unmatched) > len(self.rows):
            yield say.too_few_variants(list(self.counterparts), self.old.written_variants, self.against)
