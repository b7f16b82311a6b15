"""This module builds the tables that the terminal, Markdown and HTML share, so that their figures cannot differ."""

from dataclasses import dataclass, field

from ..analysis.ablation import Ablation
from ..analysis.assessment import Assessment
from ..analysis.baseline import earlier_entries, history_entry, history_table
from ..analysis.choice import failed_variants
from ..analysis.compare import Comparison, effect_text
from ..analysis.gate import Gate
from ..analysis.measures import Tally
from ..analysis.verdicts import Shown
from ..records.manifest import HistoryEntry
from ..records.record import Record
from ..records.run import Run
from ..support.text import counted, dollars, p_value, percent, shortened

Table = list[list[str]]
"""The first row of a table holds its headings."""

CHANGE = "change [95% interval]"
WORDING_LEGEND = "Opener collapse is the share of labels that open with the commonest word."
_FLAGS_SHOWN, _OPENERS_SHOWN = 2, 3


@dataclass(slots=True)
class LabelRow:
    """A row holds the labels of one step in one sample, by variant."""

    step: str
    sample: int
    production: str | None
    cells: dict[str, Record] = field(default_factory=dict)


@dataclass
class CaseTable:
    id: str
    notes: str | None
    rows: list[LabelRow]

    @property
    def has_production(self) -> bool:
        return any(row.production for row in self.rows)


@dataclass
class VariantHistory:
    """A history holds a variant's tally at each promotion, oldest first, and its tally in this run."""

    variant: str
    earlier: list[HistoryEntry]
    this_run: HistoryEntry

    @property
    def table(self) -> Table:
        return history_table(self.earlier, self.this_run)


def ranked_table(assessment: Assessment) -> Table:
    """List the variants from best to worst. A column that would say nothing is left out."""
    compared, failed = bool(assessment.comparisons), failed_variants(assessment)
    rows = [
        {
            "variant": name,
            **({"verdict": comparison.short_verdict if comparison else _role(name, assessment)} if compared else {}),
            **({"result": _result(tally, failed)} if failed and compared else {}),
            "clean": _clean(tally),
            **(_change(comparison) if compared else {}),
            "cost of 1,000": dollars(tally.dollars_per_thousand),
            "p50 / p95": _latency(tally),
            "commonest flags": _commonest_flags(tally),
        }
        for name, tally, comparison in assessment.ranking
    ]
    return _table(rows)


def ranking_legend(assessment: Assessment) -> list[str]:
    legend = ["A clean label has no flag. p50 is the median latency, and 19 requests in 20 stay within p95."]
    if count := len(assessment.comparisons):
        legend.append("The change is in flags per 100 labels, against the control; lower is better.")
    if count > 1:
        legend.append(f"The verdict and p are corrected for {count} comparisons; the intervals are not.")
    return legend


def gate_table(gate: Gate, comparisons: list[Comparison]) -> Table:
    failed = {verdict.variant for verdict in gate.verdicts if not verdict.passed}
    unchanged = {verdict.variant for verdict in gate.verdicts if verdict.kind == "unchanged"}
    rows = [
        {
            "variant": it.name,
            "gate": "FAILED" if it.name in failed else "unchanged" if it.name in unchanged else "passed",
            "clean": f"{_clean(it.old)} → {_clean(it.new)}",
            CHANGE: it.total.interval.in_points,
            "commonest flags": _commonest_flags(it.new),
        }
        for it in comparisons
    ]
    return _table(rows)


def gate_legend(gate: Gate) -> str:
    legend = f"Each arrow leads from {gate.against} to this run. The change is in flags per 100 labels"
    return legend + (", without the accepted ones." if any(it.regression for it in gate.accepted) else ".")


def examples_table(examples: list[Shown], flag: str | None) -> Table:
    """Set old labels beside new, with why each new one is at fault."""
    with_old = any(it.old for it in examples)
    rows = [
        {
            "step": new.place,
            **({"old": shortened(old.label or "") if old else ""} if with_old else {}),
            "new" if with_old else "label": shortened(new.label or ""),
            "fault": shortened(new.fault or _why_flagged(new, flag)),
        }
        for new, old in examples
    ]
    return _table(rows)


def ablation_table(ablation: Ablation) -> Table:
    rows = [
        {
            "sentence": it.name,
            "dropped": effect_text(it.dropped),
            "moved last": effect_text(it.moved_last),
            "text": shortened(it.text, 120),
        }
        for it in ablation.sentences
    ]
    return _table(rows)


def ablation_legend(ablation: Ablation) -> str:
    return (
        "Each figure is the change in flags per 100 labels, with its 95% interval, so a rise means that the sentence "
        f"helped. p is corrected for {counted(len(ablation.comparisons), 'comparison')}."
    )


def flag_meanings(assessment: Assessment) -> dict[str, str]:
    """Return the rule of each raised flag, commonest first. Judges are always listed, as they can miss faults."""
    counts = {flag: sum(it.flags[flag] for it in assessment.tallies.values()) for flag in assessment.checks}
    trust = calibrations(assessment)
    return {
        flag: assessment.checks[flag].rule + (f" ({trust[flag]})" if flag in trust else "")
        for flag in sorted(counts, key=lambda flag: -counts[flag])
        if counts[flag] or flag in trust
    }


def calibrations(assessment: Assessment) -> dict[str, str]:
    return {flag: check.calibration for flag, check in assessment.checks.items() if check.calibration}


def wording_table(assessment: Assessment) -> Table:
    rows = [
        {
            "variant": tally.variant,
            "labels": f"{tally.labels:,}",
            "errors": f"{tally.errors:,}",
            "mean words": f"{tally.mean_words or 0:.1f}",
            "tokens in / out": f"{tally.input_tokens:,} / {tally.output_tokens:,}",
            "cost": dollars(tally.dollars),
            "opener collapse": percent(tally.opener_collapse),
            "openers": f"{len(tally.openers):,}",
            "commonest openers": ", ".join(
                f"{shortened(word, 24)} ×{count:,}" for word, count in tally.openers.most_common(_OPENERS_SHOWN)
            ),
        }
        for tally in in_reading_order(assessment)
    ]
    return _table(rows)


def in_reading_order(assessment: Assessment) -> list[Tally]:
    """Order the variants for columns: those that failed, the control, the rest by rank, and then an ablation's."""
    ranked = [it.name for it in assessment.ranking]
    ranked += [it.dropped.name for ablation in assessment.ablations for it in ablation.sentences if it.dropped]
    names = dict.fromkeys([*failed_variants(assessment), assessment.control, *ranked, *assessment.tallies])
    return [assessment.tallies[name] for name in names if name in assessment.tallies]


def histories(assessment: Assessment) -> list[VariantHistory]:
    """Return a history for each variant that the baseline has one for."""
    run = assessment.run
    earlier = earlier_entries(assessment.against, run) if assessment.against else {}
    return [
        VariantHistory(tally.variant, earlier[tally.variant], history_entry(run, tally, assessment.checks))
        for tally in in_reading_order(assessment)
        if earlier.get(tally.variant)
    ]


def case_tables(run: Run, most_labels: int) -> tuple[list[CaseTable], str]:
    """Return the tables, and a note if they leave labels out. Later samples are dropped first, then later cases."""
    samples = sorted({record.sample for record in run.records})
    kept = samples[: max(len(samples) * most_labels // max(len(run.records), 1), 1)]
    by_case: dict[str, dict[tuple[int, str], LabelRow]] = {}
    for it in run.records:
        if it.sample <= kept[-1]:
            rows = by_case.setdefault(it.case_id, {})
            rows.setdefault((it.sample, it.step_id), LabelRow(it.step_id, it.sample, it.production)).cells[
                it.variant
            ] = it
    cases, shown = [], 0
    for case_id, rows in by_case.items():
        table = CaseTable(case_id, run.cases[case_id].notes if case_id in run.cases else None, [])
        for row in sorted(rows.values(), key=lambda row: row.sample):
            if shown < most_labels:
                table.rows.append(row)
                shown += len(row.cells)
        if table.rows:
            cases.append(table)
    cut = f"These tables show {shown:,} of {len(run.records):,} labels; the JSON record has them all."
    return cases, cut if shown < len(run.records) else ""


def comparison_details(comparison: Comparison) -> list[str]:
    factors = comparison.factors
    return [*comparison_figures(comparison), *filter(None, [*factors.changes, factors.warning] if factors else [])]


def comparison_figures(comparison: Comparison) -> list[str]:
    outcomes, old, new = comparison.outcomes, comparison.old, comparison.new
    details = [
        comparison.summary,
        comparison.advice,
        comparison.pairs.loss,
        f"chains that became clean: {outcomes.fail_to_pass:,}; that stopped being clean: {outcomes.pass_to_fail:,} "
        f"(McNemar p = {p_value(outcomes.mcnemar_p)})",
        f"different opening words {len(old.openers):,} → {len(new.openers):,}, "
        f"tokens per label {old.tokens_per_label:,.0f} → {new.tokens_per_label:,.0f}",
    ]
    return [detail for detail in details if detail]


def _table(rows: list[dict[str, str]]) -> Table:
    return [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []


def _result(tally: Tally, failed: list[str]) -> str:
    return "FAILED" if tally.variant in failed or tally.errors else "passed"


def _why_flagged(record: Record, flag: str | None) -> str:
    reason = (record.reasons or {}).get(flag or "")
    return f"{flag}: {reason}" if reason else ", ".join(record.flags or [flag or ""])


def _role(name: str, assessment: Assessment) -> str:
    return "control" if name == assessment.control else "not compared"


def _change(comparison: Comparison | None) -> dict[str, str]:
    if comparison is None:
        return {CHANGE: "", "p": ""}
    return {CHANGE: comparison.total.interval.in_points, "p": p_value(comparison.test.adjusted_p)}


def _clean(tally: Tally) -> str:
    return percent(tally.clean / tally.labels) if tally.labels else "–"


def _latency(tally: Tally) -> str:
    median, slow = tally.p50_ms, tally.p95_ms
    if median is None or slow is None:
        return "–"
    return f"{median:.0f} / {slow:.0f} ms" if slow < 1000 else f"{median / 1000:,.1f} / {slow / 1000:,.1f} s"


def _commonest_flags(tally: Tally) -> str:
    return ", ".join(f"{flag} {count:,}" for flag, count in tally.flags.most_common(_FLAGS_SHOWN)) or "none"
