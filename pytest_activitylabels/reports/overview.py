"""The overview is what every report says first: whether the run passed, why not, what to ship and what it cost."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..analysis.assessment import Assessment
from ..analysis.choice import Choice, choose_variant, spoken_name, what_to_ship
from ..analysis.compare import Comparison
from ..analysis.measures import ANY_FLAG
from ..analysis.verdicts import Shown, Verdict
from ..corpus.thresholds import OPENER_COLLAPSE
from ..records.run import Run
from ..support.text import counted, dollars, listed, percent, shortened
from . import tables
from .edits import Edit

_FLAGS_IN_A_TITLE = 3
_EXAMPLES = 3


class FailureGroup(NamedTuple):
    """A group holds one variant's failures, or those of the run as a whole. The most telling failure is first."""

    title: str
    variant: str | None
    verdicts: list[Verdict]
    edit: Edit | None
    """`edit` is how the variant differs from its old self in a gated run, and otherwise from the control."""

    @property
    def examples(self) -> list[Shown]:
        """Pick a few labels to open with: from different steps if possible, and with the cleanest old labels."""
        clearest = sorted(self.verdicts[0].labels, key=lambda it: len(it.old.flags or ()) if it.old else 0)
        seen: Counter[tuple[str, str]] = Counter()

        def times_seen(shown: Shown) -> int:
            seen[step := (shown.new.case_id, shown.new.step_id)] += 1
            return seen[step]

        return sorted(clearest, key=times_seen)[:_EXAMPLES]


@dataclass
class Overview:
    assessment: Assessment

    @property
    def outcome(self) -> str:
        if not self.assessment.passed:
            return "FAILED"
        return "passed, unchanged" if self.assessment.gate and self.assessment.gate.unchanged else "passed"

    @cached_property
    def choice(self) -> Choice:
        return what_to_ship(self.assessment)

    @cached_property
    def choice_of_variant(self) -> Choice | None:
        """A gated run opens with the answer about its change, so its choice among variants is given further down."""
        assessment = self.assessment
        is_open = assessment.gate and assessment.passed and assessment.comparisons and not assessment.run.unsent
        return choose_variant(assessment) if is_open else None

    @cached_property
    def failures(self) -> list[Verdict]:
        return sorted(self.assessment.failures, key=_urgency)

    @cached_property
    def failure_groups(self) -> list[FailureGroup]:
        assessment, gate = self.assessment, self.assessment.gate
        by_variant: dict[str | None, list[Verdict]] = {}
        for verdict in self.failures:
            by_variant.setdefault(verdict.variant, []).append(verdict)
        edits = self.edits if gate else {it.name: Edit(it.factors) for it in assessment.comparisons if it.factors}
        return [
            FailureGroup(_title(assessment, verdicts), name, verdicts, edits.get(name or ""))
            for name, verdicts in by_variant.items()
        ]

    @property
    def failure_title(self) -> str:
        first, *others = self.failure_groups
        more = sum(it.variant is not None for it in others)
        return first.title + (f", and {counted(more, 'other variant')} failed" if more and first.variant else "")

    @cached_property
    def before_and_after(self) -> list[Comparison]:
        """Return the gate's comparisons, without those of the variants that were not touched."""
        gate = self.assessment.gate
        return [it for it in gate.comparisons if it.name not in self.unchanged] if gate else []

    @cached_property
    def edits(self) -> dict[str, Edit]:
        """Return what changed in each variant since the gate's old side."""
        gate, compared = self.assessment.gate, {it.name: it for it in self.before_and_after}
        return {
            name: Edit(factors, compared.get(name), [it for v in self.failures if v.variant == name for it in v.labels])
            for name, variant in (gate.variants.items() if gate else ())
            if (factors := variant.sides.changes) and factors.changes
        }

    @cached_property
    def unchanged(self) -> list[str]:
        return unchanged_variants(self.assessment.verdicts)

    def passes(self, kind: str) -> list[Verdict]:
        return [verdict for verdict in self.assessment.verdicts if verdict.passed and verdict.kind == kind]

    @property
    def thresholds_held(self) -> str:
        total = sum(verdict.kind == "threshold" for verdict in self.assessment.verdicts)
        return f"{len(self.passes('threshold'))} of {counted(total, 'threshold')} held" if total else ""

    @property
    def clean_share(self) -> str:
        """Say how many labels are clean in the variant that the run is about, since a pooled share would hide it."""
        tallies = self.assessment.candidates
        names = [*(it.variant for it in self.failure_groups), self.choice.variant, *self.edits]
        tally = next((tallies[it] for it in [*names, *(tallies if len(tallies) == 1 else ())] if it in tallies), None)
        if tally is None or not tally.labels:
            return ""
        whose = f"the labels of {spoken_name(self.assessment, tally.variant)}" if len(tallies) > 1 else "labels"
        share = f"{percent(tally.clean / tally.labels)} of {whose} are clean ({tally.clean:,} of {tally.labels:,})"
        for it in self.before_and_after:
            # The old share is given only if it covers the same cases.
            if it.name == tally.variant and it.pairs.steps == tally.labels and it.old.labels:
                share += f", against {percent(it.old.clean / it.old.labels)} before"
        is_partial = self.assessment.run.unsent.get(tally.variant)
        return f"In the cases that the change touches, {share}" if is_partial else share

    @property
    def headline(self) -> str:
        """Give the size of the run and its cost."""
        run, tallies = self.assessment.run, self.assessment.tallies.values()
        labels, reused = sum(tally.labels for tally in tallies), sum(tally.reused for tally in tallies)
        size = [
            counted(len(tallies), "variant"),
            counted(len({record.case_id for record in run.records}), "case"),
            counted(run.samples, "sample"),
            counted(labels, "label") + (f" ({reused:,} reused, {labels - reused:,} new)" if reused else ""),
        ]
        drawn = sum(record.side in ("old", "new") for record in run.draws)
        parts = [
            listed(dict.fromkeys(map(run.model_of, run.chains))) or run.model,
            *(size if run.records else ["no labels" if self.assessment.errors else "no labels were needed"]),
            f"{drawn:,} more drawn for the gate" if drawn else "",
            *self._troubles(),
            _cost(run),
        ]
        return " · ".join(filter(None, parts))

    @property
    def provenance(self) -> str:
        run = self.assessment.run
        parts = [f"Record {run.path.name}"] if run.path else []
        if manifest := run.manifest:
            if manifest.model.answered:
                parts.append(f"answered by {listed(manifest.model.answered)}")
            if manifest.git.commit:
                parts.append(f"commit {manifest.git.commit[:10]}{' with changes' if manifest.git.dirty else ''}")
            parts.append(f"pytest-activitylabels {manifest.tool_version}")
        return " · ".join(parts)

    def template_values(self) -> dict[str, Any]:
        """Return what every template is given. Projects' own templates rely on `report`, `run` and `headline`."""
        return {
            "overview": self,
            "report": self.assessment,
            "run": self.assessment.run,
            "headline": self.headline,
            "tables": tables,
            "tallies": tables.in_reading_order(self.assessment),
            "meanings": tables.flag_meanings(self.assessment),
        }

    def _troubles(self) -> list[str]:
        """A run that the provider refused has no failed label to count, and must still not say "0 errors"."""
        run = self.assessment.run
        errors = sum(bool(record.fault) for record in (*run.records, *run.draws))
        stopped = run.missing_chains or (run.manifest and run.manifest.stopped)
        worth_counting = errors or (run.records and not self.assessment.errors)
        return [counted(errors, "error") if worth_counting else "", "stopped early" if stopped else ""]


def unchanged_variants(verdicts: list[Verdict]) -> list[str]:
    """Return the variants that the gate had no need to test. Reports name them once, and not as gates passed."""
    return [verdict.variant or verdict.subject for verdict in verdicts if verdict.kind == "unchanged"]


def _urgency(verdict: Verdict) -> tuple[int, bool, int]:
    """A proven regression comes first. An error comes next, since it may be the cause of the other failures."""
    proven = verdict.kind == "regression" and verdict.labels
    place = 0 if proven else 1 + ["error", "regression", "budget", "threshold"].index(verdict.kind)
    # Labels that all open alike are usually a symptom of another flag.
    return place, verdict.flag == OPENER_COLLAPSE, -len(verdict.labels)


def _title(assessment: Assessment, verdicts: list[Verdict]) -> str:
    first, manifest = verdicts[0], assessment.run.manifest
    if first.kind == "error" and manifest and manifest.stopped:
        return f"The run stopped early: {shortened(manifest.stopped, 120)}"
    if first.kind == "error":
        cause = shortened(first.message, 120)
        return cause[:1].upper() + cause[1:]
    if not first.variant:
        return "Cases have left the corpus" if first.subject == "dropped" else "The gate could not compare the variants"
    who = spoken_name(assessment, first.variant)
    flags = list(dict.fromkeys(it.flag for it in verdicts if it.flag and it.labels and it.kind == first.kind))
    flags = [flag for flag in flags if flag != ANY_FLAG]
    if len(flags) > _FLAGS_IN_A_TITLE:
        flags[_FLAGS_IN_A_TITLE - 1 :] = [f"{len(flags) - _FLAGS_IN_A_TITLE + 1} more flags"]
    on = f" on {' and '.join(filter(None, [', '.join(flags[:-1]), flags[-1]]))}" if flags else ""
    if first.kind == "regression":
        return f"{who} got worse{on or ' overall'}" if first.labels else f"{who} failed the gate"
    if first.kind == "budget":
        return f"{who} is over budget"
    return f"{who} is over its threshold{on}" if flags else f"{who} has a threshold that measured nothing"


def _cost(run: Run) -> str:
    """The cost covers the labels, the gate's extra draws and the judges' answers."""
    manifest, records, answers = run.manifest, run.records + run.draws, run.answers.values()

    def paid_for(amount: float | None) -> str:
        return dollars(None if amount is None else amount + (manifest.billed_in_vain if manifest else 0))

    cost = f"cost {paid_for(run.dollars(records, answers))}"
    if any(it.reused for it in records) or any(it.reused for it in answers):
        new = run.dollars((it for it in records if not it.reused), (it for it in answers if not it.reused))
        cost += "" if new is None else f", of which {paid_for(new)} new"
    if manifest and manifest.unanswered:
        most = f" (up to {dollars(manifest.possibly_billed)})" if manifest.possibly_billed else ""
        cost += f" · {counted(manifest.unanswered, 'unanswered request')} possibly billed{most}"
    return cost
