"""Labels that people have passed or failed, ready to be graded: from a spreadsheet, or from the review page."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..checks.check import Check
from ..checks.context import LabelContext, no_model
from ..checks.labels import labels_in
from ..corpus.cases import Step
from ..records.record import Record
from ..support.documents.csv_reader import read_csv
from ..support.documents.document import Document, raise_problems
from ..support.errors import InputError
from ..support.text import listed, shortened
from .marks import Marks


class MarkedLabel(NamedTuple):
    record: Record
    """Its case is the cluster: labels of one case are not independent evidence."""
    context: LabelContext
    failed: bool
    place: str


def from_review(marks: Marks, check: Check) -> list[MarkedLabel]:
    if check.needs and not marks.run.manifest:
        raise InputError(f"{marks.run.path}: it does not say what was sent, which the {check.name} check needs")
    failed = {id(record): verdict for record, verdict in marks.rows}
    return [
        MarkedLabel(record, context, failed[id(record)], f"{record.variant}, {record.place}")
        for record, context in labels_in(marks.run, no_model)
        if id(record) in failed
    ]


def from_spreadsheet(path: Path, check: Check) -> tuple[list[MarkedLabel], int]:
    """And the number of rows that have no verdict yet."""
    if "reply" in check.needs or check.name == "expect":
        raise InputError(f"{path}: a CSV lacks what the {check.name} check reads; use `activitylabels review --flag`")
    rows = list(read_csv(path))
    required = ["label", "verdict", *(["prompt"] if "step" in check.needs else [])]
    if not rows or any(name not in rows[0].data for name in required):
        found = f"it has {listed(rows[0].data)}" if rows else "it has no rows"
        raise InputError(f"{path}: calibrating {check.name} needs a CSV with the columns {listed(required)}; {found}")
    marked = [row for row in rows if _cell(row, "verdict")]
    raise_problems(problem for row in marked for problem in _problems(row, check))
    return [_marked_label(row) for row in marked], len(rows) - len(marked)


def _cell(row: Document, column: str) -> str:
    """A spreadsheet may save the line breaks inside a cell either way."""
    return str(row.data.get(column, "")).replace("\r\n", "\n").strip()


def _problems(row: Document, check: Check) -> Iterator[str]:
    if (verdict := _cell(row, "verdict")).lower() not in ("pass", "fail"):
        yield row.problem(("verdict",), f"must be pass or fail (found {shortened(verdict, 60)!r})")
    if "step" in check.needs and not _cell(row, "prompt"):
        yield row.problem(("prompt",), f"is empty, and the {check.name} check needs it")


def _marked_label(row: Document) -> MarkedLabel:
    label, prompt, place = _cell(row, "label"), _cell(row, "prompt"), f"{row.path.name}:{row.line_of(())}"
    step = Step(verbatim=prompt) if prompt else None
    context = LabelContext(
        label,
        previous=tuple(filter(None, map(str.strip, _cell(row, "previous").split("\n")))),
        tools=step.tools if step else (),
        prompt=prompt or None,
        step=step,
        instruction=_cell(row, "instruction") or None,
    )
    record = Record("", 1, _cell(row, "case") or prompt or place, "", label=label)
    return MarkedLabel(record, context, _cell(row, "verdict").lower() == "fail", place)
