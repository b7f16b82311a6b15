"""This module renders `latest.html`, one file that needs no network, and packs the labels for its script."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from ..analysis.assessment import Assessment
from ..analysis.verdicts import Shown
from ..checks.base import flag_name
from ..records.record import Record
from ..records.run import Run
from .charts import history_charts, interval_axis
from .edits import Edit, prompt_pieces
from .overview import Overview
from .rendering import html_environment
from .tables import CaseTable, case_tables

MOST_LABELS = 20_000
MOST_LABELS_OF_A_VERDICT = 1000


def render_html(assessment: Assessment) -> str:
    overview = Overview(assessment)
    values = overview.template_values()
    cases, cases_note = case_tables(assessment.run, MOST_LABELS)
    compared = [*assessment.comparisons, *overview.before_and_after]
    compared += [it for ablation in assessment.ablations for it in ablation.comparisons]
    data, cells = _page_data(overview, [tally.variant for tally in values["tallies"]], cases)
    template = html_environment().get_template("latest.html.j2")
    return template.render(
        values,
        cases=cases,
        cases_note=cases_note,
        data=data,
        cells=cells,
        samples=sorted({row.sample for case in cases for row in case.rows}),
        most_labels=MOST_LABELS_OF_A_VERDICT,
        axis=interval_axis(compared),
        history_charts=history_charts,
        edit_of=Edit,
        link=_link_to_labels,
    )


def _link_to_labels(**filters: str | list[str]) -> str:
    return f"#{urlencode(filters, doseq=True, errors='replace')}"


def _page_data(overview: Overview, variants: list[str], cases: list[CaseTable]) -> tuple[dict[str, Any], str]:
    """Return the script's data, and the JSON of its cells. The cells hold only numbers, so they skip redaction."""
    assessment = overview.assessment
    cells = _Cells(assessment)
    tabled = [record for case in cases for row in case.rows for record in row.cells.values()]
    for record in tabled:
        cells.new(record)
    stored = _old_labels(assessment)

    def pairs(labels: Sequence[Shown]) -> list[list[int | None]]:
        return [[cells.old(old or stored.get((new.chain, new.step_id)), new), cells.new(new)] for new, old in labels]

    data = {
        "variants": variants,
        "sampled": assessment.run.samples > 1,
        "gated": bool(stored),
        "tabled": len(tabled),
        "stored": [cells.old(stored.get((it.chain, it.step_id)), it) for it in tabled if stored],
        "verdicts": [
            {"name": verdict.name, "flag": verdict.flag, "pairs": pairs(verdict.labels[:MOST_LABELS_OF_A_VERDICT])}
            for verdict in assessment.verdicts
            if verdict.labels
        ],
        "examples": [{"flag": it.verdicts[0].flag, "pairs": pairs(it.examples)} for it in overview.failure_groups],
        "steps": [[cells.text(it) for it in _about_step(assessment.run, record)] for record in cells.steps],
        "requests": cells.requests,
        "texts": list(cells.texts),
    }
    return data, json.dumps(cells.rows, separators=(",", ":"))


def _old_labels(assessment: Assessment) -> dict[tuple[tuple[str, str, int], str], Record]:
    """Return the labels of the gate's old side, by the chain and step that they match in today's run."""
    return {
        ((name, it.case_id, it.sample), it.step_id): it
        for name in assessment.candidates
        for chain in (assessment.gate.stored_chains(name).values() if assessment.gate else ())
        for it in chain
        if it.label is not None
    }


def _about_step(run: Run, record: Record) -> list[str | None]:
    case = run.cases.get(record.case_id)
    return [record.case_id, record.step_id, record.production, case.notes if case else None]


class _Cells:
    """This packs each record into a row of numbers. A number names a text, which is so stored and redacted once."""

    def __init__(self, assessment: Assessment) -> None:
        self.rows: list[list[Any]] = []
        self.texts: dict[str, int] = {}
        self.steps: list[Record] = []
        """Each step is represented by its first record."""
        self.requests: list[list[int | None]] = []
        self._assessment = assessment
        self._numbers: dict[int, int] = {}
        self._steps: dict[tuple[str, str], int] = {}
        self._requests: dict[int, int] = {}

    def new(self, record: Record) -> int:
        return self._number(record, self._assessment.run, record.variant, old=False)

    def old(self, record: Record | None, new: Record) -> int | None:
        """An old label comes from the baseline, or was drawn in this run from the old prompt."""
        if record is None:
            return None
        run, against = self._assessment.run, self._assessment.against
        return self._number(record, against if against and not record.side else run, new.variant, old=True)

    def text(self, text: str | None) -> int | None:
        return None if text is None else self.texts.setdefault(text, len(self.texts))

    def _number(self, record: Record, run: Run, variant: str, *, old: bool) -> int:
        if id(record) not in self._numbers:
            self._numbers[id(record)] = len(self.rows)
            is_extra = record.side == "new" or (record.side == "old" and record.sample > run.samples)
            # latest-views.js unpacks these values in the same order.
            self.rows.append(
                [
                    self.text(variant),
                    self._step(record),
                    record.sample,
                    int(old),
                    int(is_extra),
                    int(record.reused),
                    self._request(record, run),
                    self.text(record.label),
                    self.text(record.reply if record.reply != record.label else None),
                    self.text(record.fault),
                    [self.text(piece) for piece in prompt_pieces(record.prompt)],
                    [[self.text(flag), self.text(self._reason(record, flag))] for flag in record.flags or ()],
                ]
            )
        return self._numbers[id(record)]

    def _step(self, record: Record) -> int:
        number = self._steps.setdefault((record.case_id, record.step_id), len(self.steps))
        if number == len(self.steps):
            self.steps.append(record)
        return number

    def _reason(self, record: Record, flag: str) -> str | None:
        name = flag_name(flag)
        check = self._assessment.checks.get(name)
        return (record.reasons or {}).get(name) or (check.rule if check else None)

    def _request(self, record: Record, run: Run) -> int:
        """Return the number of a list that holds the variant's instruction and then its example turns."""
        variant = run.variant_of(record)
        if id(variant) not in self._requests:
            turns = [text for it in variant.examples for text in (it.prompt, it.label)] if variant else []
            self._requests[id(variant)] = len(self.requests)
            self.requests.append([self.text(text) for text in (variant.instruction, *turns)] if variant else [])
        return self._requests[id(variant)]
