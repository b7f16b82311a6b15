"""A check is calibrated on marked labels. They come from the review page, from a CSV, or from the packaged set."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..analysis.statistics import krippendorff_alpha
from ..checks.base import Check, LabelContext, no_model
from ..checks.calibration import Labeller
from ..checks.grading import labels_in
from ..checks.judge import JudgeCheck
from ..corpus.cases import Step
from ..corpus.fields import Strict
from ..corpus.judges import READY_MADE
from ..corpus.prompt import Prompts
from ..corpus.variants import Variant
from ..records.record import Record
from ..records.run import Run
from ..records.storage import load_run
from ..support.csv_files import read_csv
from ..support.documents import Document, raise_problems, validate
from ..support.errors import InputError
from ..support.text import counted, listed, shortened
from ..support.yaml_files import read_yaml_or_json
from .votes import DrawnRecord, MarkingKey, MarksFile, ReturnedReview, read_review


class MarkedLabel(NamedTuple):
    """Labels whose records name one case are related, and are not counted as independent evidence."""

    record: Record
    context: LabelContext
    failed: bool
    place: str


class MarkedSet(NamedTuple):
    labels: list[MarkedLabel]
    labelled_by: Labeller
    notes: list[str]


@dataclass(frozen=True)
class ReviewedRun:
    """A reviewed run is a stored run with the marks that people gave its labels on the review page."""

    review: ReturnedReview[MarkingKey, MarksFile]
    run: Run


def read_marks(paths: Sequence[Path], results: Path, key: Path | None = None, run: Path | None = None) -> ReviewedRun:
    """Read the reviewers' files. `key` and `run` name files that have moved since the review was drawn."""
    review = read_review(MarkingKey, MarksFile, paths, results, key)
    run_path = run or Path(os.path.normpath(review.key_path.resolve().parent / review.key.run))
    if not run and not run_path.exists():
        raise InputError(f"{run_path}: the run that these labels came from is not here; name it with --run")
    return ReviewedRun(review, load_run(run_path))


def from_review(reviewed: ReviewedRun, check: Check) -> MarkedSet:
    """Give each label the verdict of most of its reviewers, and leave out a tie."""
    review, run = reviewed.review, reviewed.run
    _refuse_another_question(reviewed, check)
    if "step" in check.needs and not run.manifest:
        raise InputError(f"{run.path}: it does not say what was sent, which the {check.name} check needs")
    failed: dict[int, list[bool]] = defaultdict(list)
    for ballot in review.ballots:
        for mark in ballot.votes:
            failed[mark.item].append(mark.choice == "fail")
    decided = {item: sum(given) * 2 > len(given) for item, given in failed.items() if sum(given) * 2 != len(given)}
    contexts = {id(record): context for record, context in labels_in(run, no_model)}
    labels: list[MarkedLabel] = []
    for item, verdict in sorted(decided.items()):
        drawn = review.key.items[item]
        records = [_record_of(it, drawn.label, run) for it in (drawn, *drawn.repeats)]
        place = f"{records[0].variant}, {records[0].place}" + f" and {len(drawn.repeats):,} alike" * bool(drawn.repeats)
        labels += (MarkedLabel(record, contexts[id(record)], verdict, place) for record in records)

    notes = list(review.notes)
    if (alpha := krippendorff_alpha(failed.values())) is not None:
        notes.append(f"agreement among the {len(review.ballots)} reviewers (Krippendorff's alpha): {alpha:.2f}")
    if ties := len(failed) - len(decided):
        notes.append(f"left out: {counted(ties, 'label')} with as many marks of pass as of fail")
    if len(labels) > len(decided):
        notes.append(f"the run repeats itself, so {counted(len(decided), 'marked label')} stand for {len(labels):,}")
    return MarkedSet(labels, "people", notes)


def _refuse_another_question(reviewed: ReviewedRun, check: Check) -> None:
    key, path = reviewed.review.key, reviewed.review.key_path
    remedy = f"collect new marks with `activitylabels review --flag {check.name}`"
    # A judge may be renamed, or stand beside another with the same question and another model.
    if key.question != check.question or (key.flag != check.name and not isinstance(check, JudgeCheck)):
        raise InputError(
            f"{path}: these marks answer another question than that of {check.name}; {remedy}\n"
            f"  the reviewers were asked, for {key.flag}: {key.question}\n"
            f"  {check.name} asks today: {check.question}"
        )
    for item in key.items if check.name == "expect" else ():
        step = reviewed.run.step_of(record := _record_of(item, item.label, reviewed.run))
        if step and step.expect != item.expect:
            raise InputError(f"{path}: the reviewers were not shown today's `expect` of {record.place}; {remedy}")


def _record_of(drawn: DrawnRecord, label: str, run: Run) -> Record:
    for record in run.chains.get(drawn.variant, {}).get((drawn.case_id, drawn.sample), ()):
        if (record.step_id, record.label) == (drawn.step_id, label):
            return record
    raise InputError(
        f"{run.path}: it lacks the label that was marked for {drawn.variant}, {drawn.case_id}/{drawn.step_id} "
        f"#{drawn.sample}; name the run that was reviewed with --run"
    )


def from_spreadsheet(path: Path, check: Check) -> MarkedSet:
    if "reply" in check.needs or check.name == "expect":
        raise InputError(f"{path}: a CSV lacks what the {check.name} check reads; use `activitylabels review --flag`")
    rows = list(read_csv(path))
    required = ["label", "verdict", *["prompt"] * ("step" in check.needs), *["previous"] * _reads_previous(check)]
    if not rows or any(name not in rows[0].data for name in required):
        found = f"it has {listed(rows[0].data)}" if rows else "it has no rows"
        raise InputError(f"{path}: calibrating {check.name} needs a CSV with the columns {listed(required)}; {found}")
    marked = [row for row in rows if _cell(row, "verdict")]
    raise_problems(problem for row in marked for problem in _problems(row, check))
    notes = [f"left out: {counted(len(rows) - len(marked), 'row')} with no verdict"] if len(marked) < len(rows) else []
    return MarkedSet([_marked_row(row) for row in marked], "people", notes)


def _reads_previous(check: Check) -> bool:
    if isinstance(check, JudgeCheck):
        return "previous" in check.judge.sees
    return check.name in ("restate", "template", "redundant")


def _cell(row: Document, column: str) -> str:
    # A spreadsheet may save the line breaks inside a cell as LF or as CRLF.
    return str(row.data.get(column, "")).replace("\r\n", "\n").strip()


def _problems(row: Document, check: Check) -> Iterator[str]:
    if (verdict := _cell(row, "verdict")).lower() not in ("pass", "fail"):
        yield row.problem(("verdict",), f"must be pass or fail (found {shortened(verdict, 60)!r})")
    if not _cell(row, "label") and check.name != "empty":
        yield row.problem(("label",), "is empty; fill it in, or delete the row")
    if "step" in check.needs and not _cell(row, "prompt"):
        yield row.problem(("prompt",), f"is empty, and the {check.name} check needs it")


def _marked_row(row: Document) -> MarkedLabel:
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
    case = _cell(row, "case") or prompt or place
    return _marked(context, case, place, failed=_cell(row, "verdict").lower() == "fail")


def _marked(context: LabelContext, case: str, place: str, *, failed: bool) -> MarkedLabel:
    return MarkedLabel(Record("", 1, case, "", label=context.label), context, failed, place)


class _PackagedStep(Strict):
    step: Step
    good: list[str]
    untrue: list[str]
    bare: list[str]


class _PackagedChain(Strict):
    previous: list[str]
    new: list[str]
    repeated: list[str]


class _PackagedSet(Strict):
    steps: list[_PackagedStep]
    chains: list[_PackagedChain]


def from_package(check: Check) -> MarkedSet:
    """Return the model-labelled examples that ship for a ready-made judge."""
    if not (isinstance(check, JudgeCheck) and check.name in READY_MADE):
        raise InputError(
            f"FILE: give people's verdicts on {check.name}, as a CSV or as marks from `activitylabels review --flag`; "
            f"only the ready-made judges ({listed(READY_MADE)}) can be measured with no file"
        )
    if check.judge.sees != READY_MADE[check.name].get("sees", ["prompt"]):
        raise InputError(f"FILE: give people's verdicts; the packaged examples do not suit what {check.name} `sees`")
    packaged = validate(read_yaml_or_json(Path(__file__).with_name("labelled_set.yaml")), _PackagedSet)
    labels = []
    if check.name == "repeats":
        for chain in packaged.chains:
            place = f"after “{'; '.join(chain.previous)}”"
            for label in (*chain.new, *chain.repeated):
                context = LabelContext(label, previous=tuple(chain.previous))
                labels.append(_marked(context, place, place, failed=label in chain.repeated))
    else:
        for it in packaged.steps:
            prompt = Prompts().body(Variant(name="", instruction=""), it.step)
            place, bad = f"for “{it.step.intent}”", it.untrue if check.name == "truthful" else it.bare
            for label in (*it.good, *bad):
                context = LabelContext(label, tools=it.step.tools, prompt=prompt, step=it.step)
                labels.append(_marked(context, place, place, failed=label in bad))
    note = (
        "These examples are model-labelled and clear-cut: a judge that fails them is of no use, and one that passes "
        f"may still err on your labels. To have people mark those, use `activitylabels review --flag {check.name}`."
    )
    return MarkedSet(labels, "model", [note])
