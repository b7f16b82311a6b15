"""Records arranged for reading: a table for each case, a row for each step and sample."""

from dataclasses import dataclass, field
from typing import Any

from ..analysis.assessment import Assessment
from ..records.record import Record
from ..records.run import Run
from . import tables
from .terminal import clean_share, headline, outcome, provenance


@dataclass(slots=True)
class Row:
    step: str
    sample: int
    production: str | None
    cells: dict[str, Record] = field(default_factory=dict)
    """By variant."""


@dataclass
class CaseTable:
    id: str
    notes: str | None
    rows: list[Row]

    @property
    def has_production(self) -> bool:
        return any(row.production for row in self.rows)


def template_values(assessment: Assessment, most_labels: int) -> dict[str, Any]:
    """What the Markdown and HTML templates are both given."""
    cases, cases_note = case_tables(assessment.run, most_labels)
    gate = assessment.gate
    return {
        "report": assessment,
        "run": assessment.run,
        "outcome": outcome(assessment),
        "clean_share": clean_share(assessment),
        "headline": headline(assessment),
        "provenance": provenance(assessment.run),
        "tables": tables,
        "tallies": tables.in_reading_order(assessment),
        "meanings": tables.flag_meanings(assessment),
        "gate_comparisons": gate.comparisons if gate and not gate.unchanged else [],
        "cases": cases,
        "cases_note": cases_note,
    }


def case_tables(run: Run, most_labels: int) -> tuple[list[CaseTable], str]:
    """The tables, and a note if they leave labels out. Later samples go first, then later cases and steps."""
    samples = sorted({record.sample for record in run.records})
    kept = samples[: max(len(samples) * most_labels // max(len(run.records), 1), 1)]
    by_case: dict[str, dict[tuple[int, str], Row]] = {}
    for it in run.records:
        if it.sample <= kept[-1]:
            rows = by_case.setdefault(it.case_id, {})
            rows.setdefault((it.sample, it.step_id), Row(it.step_id, it.sample, it.production)).cells[it.variant] = it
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
