"""`latest.html` is one file that needs no network."""

import json
import math
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from ..analysis.assessment import Assessment
from ..analysis.compare import Comparison
from ..analysis.factors import Factors
from ..checks.base import flag_name
from ..corpus.prompt import HISTORY_HEADING, Prompt, prompt_text
from ..records.record import Record
from ..records.run import Run
from ..support.secrets import redact
from .layout import CaseTable, template_values
from .rendering import html_environment

MOST_LABELS_OF_A_FAILURE = 1000


def page_data(assessment: Assessment, variants: list[str], cases: list[CaseTable]) -> tuple[dict[str, Any], str]:
    """The data, and apart from it the JSON of its cells, which holds only numbers and so needs no redaction."""
    cells = _Cells(assessment)
    tabled = [record for case in cases for row in case.rows for record in row.cells.values()]
    for record in tabled:
        cells.new(record)
    stored = _stored_labels(assessment)
    pairs = ((stored.get((it.chain, it.step_id)), it) for it in tabled if stored)
    data = {
        "variants": variants,
        "sampled": assessment.run.samples > 1 or bool(assessment.run.draws),
        "gated": bool(stored),
        "tabled": len(tabled),
        "stored": [cells.old(old, new) for old, new in pairs],
        "failures": [
            {
                "name": verdict.name,
                "flag": verdict.flag,
                "pairs": [
                    [cells.old(old or stored.get((new.chain, new.step_id)), new), cells.new(new)]
                    for new, old in verdict.labels[:MOST_LABELS_OF_A_FAILURE]
                ],
            }
            for verdict in assessment.failures
            if verdict.labels
        ],
        "steps": [[cells.text(it) for it in _about_step(assessment.run, record)] for record in cells.steps],
        "requests": cells.requests,
        "texts": list(cells.texts),
    }
    return data, json.dumps(cells.rows, separators=(",", ":"))


def _stored_labels(assessment: Assessment) -> dict[tuple[tuple[str, str, int], str], Record]:
    """The baseline's labels, by the chain and step of today's run."""
    return {
        ((name, it.case_id, it.sample), it.step_id): it
        for name in assessment.candidates
        for chain in (assessment.gate.stored_chains(name).values() if assessment.gate else ())
        for it in chain
        if it.label is not None
    }


class _Cells:
    """A row for each record. Each text is named by number, so that it is stored and redacted only once."""

    def __init__(self, assessment: Assessment) -> None:
        self.rows: list[list[Any]] = []
        self.texts: dict[str, int] = {}
        self.steps: list[Record] = []
        """The first record of each."""
        self.requests: list[list[int | None]] = []
        self._assessment = assessment
        self._numbers: dict[int, int] = {}
        self._steps: dict[tuple[str, str], int] = {}
        self._requests: dict[int, int] = {}

    def new(self, record: Record) -> int:
        return self._number(record, self._assessment.run, record.variant, old=False)

    def old(self, record: Record | None, new: Record) -> int | None:
        """It is from the baseline, or was drawn for this run from the baseline's variant."""
        against = self._assessment.against
        if record is None or against is None:
            return None
        return self._number(record, self._assessment.run if record.side else against, new.variant, old=True)

    def text(self, text: str | None) -> int | None:
        return None if text is None else self.texts.setdefault(text, len(self.texts))

    def _number(self, record: Record, run: Run, variant: str, *, old: bool) -> int:
        if id(record) not in self._numbers:
            self._numbers[id(record)] = len(self.rows)
            # latest-views.js names these, in the same order.
            self.rows.append(
                [
                    self.text(variant),
                    self._step(record),
                    record.sample,
                    int(old),
                    int(record.reused),
                    self._request(record, run),
                    self.text(record.label),
                    self.text(record.reply if record.reply != record.label else None),
                    self.text(record.fault),
                    [self.text(piece) for piece in _pieces(record.prompt)],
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
        """The instruction, and then the example turns."""
        variant = run.variant_of(record)
        if id(variant) not in self._requests:
            turns = [text for it in variant.examples for text in (it.prompt, it.label)] if variant else []
            self._requests[id(variant)] = len(self.requests)
            self.requests.append([self.text(text) for text in (variant.instruction, *turns)] if variant else [])
        return self._requests[id(variant)]


def _about_step(run: Run, record: Record) -> list[str | None]:
    case = run.cases.get(record.case_id)
    return [record.case_id, record.step_id, record.production, case.notes if case else None]


def _pieces(prompt: Prompt | None) -> list[str]:
    """The last is the body, and any before it are the history's heading and labels, which are stored anyway.

    Any other cut might fall inside a secret, and hide it from redaction.
    """
    if isinstance(prompt, list):
        return ["\n\n".join(f"{message['role']}: {prompt_text([message])}" for message in prompt)]
    if prompt and prompt.startswith(HISTORY_HEADING) and "\n\n" in prompt:
        history, _, body = prompt.partition("\n\n")
        return [*history.split("\n- "), body]
    return [prompt] if prompt else []


MOST_LABELS = 20_000


def render_html(assessment: Assessment) -> str:
    values = template_values(assessment, MOST_LABELS)
    variants = [tally.variant for tally in values["tallies"]]
    compared = [*assessment.comparisons, *values["gate_comparisons"]]
    compared += [it for ablation in assessment.ablations for it in ablation.comparisons]
    data, cells = page_data(assessment, variants, values["cases"])
    template = html_environment().get_template("latest.html.j2")
    return template.render(
        values,
        data=data,
        cells=cells,
        samples=sorted({row.sample for case in values["cases"] for row in case.rows}),
        most_labels=MOST_LABELS_OF_A_FAILURE,
        axis=_axis(compared),
        link=_link,
        word_diff=_word_diff,
    )


def _axis(comparisons: list[Comparison]) -> int:
    """Every interval on the page is drawn from minus this to plus this, in flags per 100 labels."""
    ends = [abs(end) * 100 for it in comparisons for end in (it.total.interval.lower, it.total.interval.upper)]
    return 10 * math.ceil(max([1, *filter(math.isfinite, ends)]) / 10)


def _word_diff(factors: Factors) -> list[tuple[str, str]]:
    """Redacted first, since the diff may part a secret from the name that gives it away."""
    old, new = redact(factors.old_instruction), redact(factors.new_instruction)
    return replace(factors, old_instruction=old, new_instruction=new).word_diff()


def _link(**filters: str | list[str]) -> str:
    """To the labels, with these filters set."""
    return f"#{urlencode(filters, doseq=True, errors='replace')}"
