"""A run is summed up as lines for a terminal."""

from collections.abc import Iterator

from ..analysis.ablation import Ablation
from ..analysis.assessment import Assessment
from ..analysis.compare import Comparison, effect_text
from ..analysis.gate import Gate
from ..records.run import Run
from ..support.text import counted, dollars, listed, percent
from . import tables
from .lines import Line, aligned, verdict_lines


def outcome(assessment: Assessment) -> str:
    if not assessment.passed:
        return "FAILED"
    return "passed, unchanged" if assessment.gate and assessment.gate.unchanged else "passed"


def clean_share(assessment: Assessment) -> str:
    """A pass says that the limits held, not that the labels are good. An ablation's neighbours are left out."""
    tallies = assessment.candidates.values()
    labels, clean = sum(tally.labels for tally in tallies), sum(tally.clean for tally in tallies)
    return f"{percent(clean / labels)} of labels are clean ({clean:,} of {labels:,})" if labels else "no labels"


def headline(assessment: Assessment) -> str:
    run, tallies = assessment.run, assessment.tallies.values()
    labels, reused = sum(tally.labels for tally in tallies), sum(tally.reused for tally in tallies)
    return " · ".join(
        [
            listed(dict.fromkeys(map(run.model_of, run.chains))) or run.model,
            counted(len(tallies), "variant"),
            counted(len({record.case_id for record in run.records}), "case"),
            counted(run.samples, "sample"),
            counted(labels, "label") + (f" ({reused:,} reused, {labels - reused:,} new)" if reused else ""),
            counted(sum(tally.errors for tally in tallies), "error"),
            _cost(run),
        ]
    )


def _cost(run: Run) -> str:
    """Of the labels, the gate's draws and the judges' answers."""
    manifest, records, answers = run.manifest, run.records + run.draws, run.answers.values()

    def paid_for(amount: float | None) -> str:
        return dollars(None if amount is None else amount + (manifest.billed_in_vain if manifest else 0))

    cost = f"cost {paid_for(run.dollars(records, answers))}"
    if any(it.reused for it in records) or any(it.reused for it in answers):
        new = run.dollars((it for it in records if not it.reused), (it for it in answers if not it.reused))
        cost += f", of which {paid_for(new)} new"
    if manifest and manifest.unanswered:
        most = f" (up to {dollars(manifest.possibly_billed)})" if manifest.possibly_billed else ""
        cost += f" · {counted(manifest.unanswered, 'unanswered request')} possibly billed{most}"
    return cost


def provenance(run: Run) -> str:
    parts = [f"Record {run.path.name}"] if run.path else []
    if manifest := run.manifest:
        if manifest.model.answered:
            parts.append(f"answered by {listed(manifest.model.answered)}")
        if manifest.git.commit:
            parts.append(f"commit {manifest.git.commit[:10]}{' with changes' if manifest.git.dirty else ''}")
        parts.append(f"pytest-activitylabels {manifest.tool_version}")
    return " · ".join(parts)


_SUSPECTS_SHOWN = 3


def summary(assessment: Assessment, *, evidence: bool) -> Iterator[Line]:
    """`evidence` is off where pytest has already shown each failure in full. The verdicts come last, by the prompt."""
    yield Line(headline(assessment), "bold")
    for ablation in assessment.ablations:
        yield from _ablation_lines(ablation)
    if assessment.ranking:
        yield from aligned(tables.ranked_table(assessment))
        yield from map(Line, tables.ranking_legend(assessment))
    yield from (Line(answer, "bold") for answer in (assessment.choice, assessment.cheapest) if answer)
    yield from (Line(f"{flag}: {trust}") for flag, trust in tables.calibrations(assessment).items())
    for note in assessment.notes:
        yield from (Line(line, "yellow") for line in f"note: {note}".split("\n"))
    yield from verdict_lines(assessment.errors, evidence=evidence)
    if assessment.gate:
        yield from gate_lines(assessment.gate, evidence=evidence)
    limits = [verdict for verdict in assessment.verdicts if verdict.kind == "threshold"]
    broken = [verdict for verdict in limits if not verdict.passed]
    yield from verdict_lines(broken, evidence=evidence)
    if limits:
        held = f"{len(limits) - len(broken)} of {counted(len(limits), 'threshold')} held"
        yield Line(held, "red" if broken else "green")
    yield Line(f"{outcome(assessment)}: {clean_share(assessment)}", "green" if assessment.passed else "red")


def gate_lines(gate: Gate, *, evidence: bool) -> Iterator[Line]:
    yield from (Line(f"note: {note}", "yellow") for note in gate.notes)
    yield from map(Line, gate.second_stage[:1])
    yield from (Line(f"  {suspect}") for suspect in gate.second_stage[1 : 1 + _SUSPECTS_SHOWN])
    if (hidden := len(gate.second_stage) - 1 - _SUSPECTS_SHOWN) > 0:
        yield Line(f"  …and {hidden:,} more")
    yield from verdict_lines(gate.verdicts, evidence=evidence)
    if all(verdict.passed for verdict in gate.verdicts) and gate.power:
        yield Line(f"  {gate.power}")


def comparison_lines(comparison: Comparison) -> Iterator[Line]:
    yield Line(f"{comparison.name} against {comparison.old_name}: {comparison.verdict}", "bold")
    yield from (Line(f"  {detail}") for detail in tables.comparison_details(comparison))


def _ablation_lines(ablation: Ablation) -> Iterator[Line]:
    yield Line(f"ablation of {ablation.variant}: {ablation.conclusion}", "bold")
    yield from aligned([row[:-1] for row in tables.ablation_table(ablation)])
    yield from (Line(f"{comparison.name}: {effect_text(comparison)}") for comparison in ablation.history)
    yield Line(tables.ablation_legend(ablation))
