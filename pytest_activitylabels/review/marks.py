"""People's pass or fail marks are joined to the labels that they judged."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..analysis.statistics import krippendorff_alpha
from ..checks.base import Check, LabelContext, no_model
from ..checks.grading import labels_in
from ..corpus.cases import Step
from ..records.record import Record
from ..records.run import Run
from ..records.storage import load_run
from ..support.csv_files import read_csv
from ..support.documents import Document, raise_problems
from ..support.errors import InputError
from ..support.text import listed, shortened
from .votes import DrawnLabel, MarkingKey, MarksFile, read_review


@dataclass(frozen=True)
class Marks:
    flag: str
    question: str
    run: Run
    rows: list[tuple[Record, bool]]
    """A record of `run`, and whether most of its reviewers failed it."""
    split: int
    """Labels left out because as many reviewers passed them as failed them."""
    reviewers: int
    alpha: float | None
    """How far the reviewers agree with each other."""


def read_marks(paths: Sequence[Path], results: Path, key: Path | None = None, run: Path | None = None) -> Marks:
    """`key` and `run` are for files that have moved since the review was drawn."""
    key_path, drawn, ballots = read_review(MarkingKey, MarksFile, paths, results, key)
    run_path = run or Path(os.path.normpath(key_path.resolve().parent / drawn.run))
    if not run and not run_path.exists():
        raise InputError(f"{run_path}: the run that these labels came from is not here; name it with --run")
    stored = load_run(run_path)
    failed: dict[int, list[bool]] = defaultdict(list)
    for ballot in ballots:
        for mark in ballot.votes:
            failed[mark.item].append(mark.choice == "fail")
    rows = [
        (_record_of(drawn.items[item], stored), sum(given) * 2 > len(given))
        for item, given in sorted(failed.items())
        if sum(given) * 2 != len(given)
    ]
    alpha = krippendorff_alpha(failed.values())
    return Marks(drawn.flag, drawn.question, stored, rows, len(failed) - len(rows), len(ballots), alpha)


def _record_of(item: DrawnLabel, run: Run) -> Record:
    for record in run.chains.get(item.variant, {}).get((item.case_id, item.sample), ()):
        if (record.step_id, record.label) == (item.step_id, item.label):
            return record
    raise InputError(
        f"{run.path}: it lacks the label that was marked for {item.variant}, {item.case_id}/{item.step_id} "
        f"#{item.sample}; name the run that was reviewed with --run"
    )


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
