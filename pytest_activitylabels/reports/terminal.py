"""This module sums up a run for the terminal."""

from collections.abc import Iterator

from ..analysis.ablation import Ablation
from ..analysis.assessment import Assessment
from ..analysis.compare import Comparison, effect_text
from ..analysis.gate import Gate
from ..support.text import listed
from . import tables
from .lines import Line, aligned, verdict_lines
from .overview import Overview, unchanged_variants

_SUSPECTS_SHOWN = 3
_CHANGES_SHOWN = 5
_FIXES_SHOWN = 5


def summary(assessment: Assessment, *, evidence: bool) -> Iterator[Line]:
    """Yield the answer, the figures and then the outcome, which so ends up next to the user's prompt.

    `evidence` is off where pytest has already shown each failure in full.
    """
    overview = Overview(assessment)
    yield Line(overview.choice.sentence, "bold")
    yield from map(Line, filter(None, [overview.choice.detail, overview.headline]))
    for ablation in assessment.ablations:
        yield from _ablation_lines(ablation)
    if assessment.ranking:
        yield from aligned(tables.ranked_table(assessment))
        yield from map(Line, tables.ranking_legend(assessment))
    if choice := overview.choice_of_variant:
        yield Line(f"Among the variants: {choice.sentence} {choice.detail}".strip())
    yield from (Line(f"{flag}: {trust}") for flag, trust in tables.calibrations(assessment).items())
    for note in assessment.notes:
        yield from (Line(line, "yellow") for line in f"note: {note}".split("\n"))
    yield from verdict_lines(assessment.errors, evidence=evidence)
    for name, edit in overview.edits.items():
        yield Line(f"What changed in {name}:")
        yield from _first_few(edit.changes, _CHANGES_SHOWN)
    if assessment.gate:
        yield from gate_lines(assessment.gate, evidence=evidence)
    yield from verdict_lines((it for it in assessment.verdicts if it.kind == "budget"), evidence=evidence)
    broken = [verdict for verdict in assessment.failures if verdict.kind == "threshold"]
    yield from verdict_lines(broken, evidence=evidence)
    if overview.thresholds_held:
        yield Line(overview.thresholds_held, "red" if broken else "green")
    yield _last_line(overview)


def gate_lines(gate: Gate, *, evidence: bool) -> Iterator[Line]:
    yield from (Line(f"note: {note}", "yellow") for note in gate.notes)
    yield from map(Line, gate.second_stage[:1])
    yield from _first_few(gate.second_stage[1:], _SUSPECTS_SHOWN)
    if unchanged := unchanged_variants(gate.verdicts):
        yield Line(f"unchanged, so not tested: {listed(unchanged)}")
    fixed = [it for it in gate.verdicts if it.kind == "fixed"]
    yield from verdict_lines(fixed[:_FIXES_SHOWN], evidence=False)
    if len(fixed) > _FIXES_SHOWN:
        yield Line(f"…and {len(fixed) - _FIXES_SHOWN:,} more fixed", "green")
    yield from verdict_lines((it for it in gate.verdicts if it.kind not in ("unchanged", "fixed")), evidence=evidence)
    if all(verdict.passed for verdict in gate.verdicts) and gate.power:
        yield Line(f"What this pass is worth: {gate.power}")


def comparison_lines(comparison: Comparison) -> Iterator[Line]:
    yield Line(f"{comparison.name} against {comparison.old_name}: {comparison.verdict}", "bold")
    yield from (Line(f"  {detail}") for detail in tables.comparison_details(comparison))


def _ablation_lines(ablation: Ablation) -> Iterator[Line]:
    yield Line(f"ablation of {ablation.variant}: {ablation.conclusion}", "bold")
    yield from aligned([row[:-1] for row in tables.ablation_table(ablation)])
    yield from (Line(f"{comparison.name}: {effect_text(comparison)}") for comparison in ablation.history)
    yield Line(tables.ablation_legend(ablation))


def _first_few(texts: list[str], most: int) -> Iterator[Line]:
    yield from (Line(f"  {text}") for text in texts[:most])
    if len(texts) > most:
        yield Line(f"  …and {len(texts) - most:,} more")


def _last_line(overview: Overview) -> Line:
    passed = overview.assessment.passed
    facts = ". ".join(filter(None, ["" if passed else overview.failure_title, overview.clean_share]))
    return Line(": ".join(filter(None, [overview.outcome, facts])), "green" if passed else "red")
