"""`activitylabels calibrate`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..api.asking import with_models
from ..api.calibrate import calibration_from, grade_marked
from ..api.rescore import CurrentChecks
from ..checks.base import Check
from ..checks.calibration import Calibration, calibration_path
from ..records.run import take_todays_expectations
from ..reports.lines import Line, print_lines
from ..review.marks import MarkedLabel, Marks, from_review, from_spreadsheet, read_marks
from ..support.errors import InputError, did_you_mean
from ..support.files import open_text, write_atomically
from ..support.json_files import json_text
from ..support.text import counted
from .common import add_corpus, add_max_cost, add_results, corpus_folder, results_folder

_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a CSV with the columns label, verdict and prompt; or each reviewer's marks from `review --flag`",
    )
    parser.add_argument("--flag", metavar="NAME", help="the flag or judge to measure (default: the review's)")
    parser.add_argument("--key", type=Path, metavar="FILE", help="the review's key (default: found by its id)")
    parser.add_argument("--run", dest="reviewed", type=Path, metavar="FILE", help="the reviewed run, if it has moved")
    add_corpus(parser)
    add_results(parser)
    add_max_cost(parser)


def run(arguments: Namespace) -> int:
    results, marks = results_folder(arguments), _marks(arguments)
    runs = [marks.run] if marks else []
    today = CurrentChecks(corpus_folder(arguments), runs, must_exist=bool(arguments.corpus))
    check = _chosen(arguments.flag or (marks.flag if marks else None), today)
    if marks:
        take_todays_expectations(marks.run, today.corpus.cases if today.corpus else {})
        labels, notes = from_review(marks, check), list(_notes_on(marks, check))
    else:
        labels, unmarked = from_spreadsheet(arguments.files[0], check)
        notes = [f"left out: {counted(unmarked, 'row')} with no verdict"] if unmarked else []
    if not labels:
        raise InputError(f"{arguments.files[0]}: no label has a verdict of pass or fail")
    _, bought = with_models(
        lambda ask: grade_marked(labels, check, ask),
        config=today.config,
        project=today.project,
        results=results,
        known=marks.run.answers.values() if marks else (),
        max_cost=arguments.max_cost,
    )
    found = calibration_from(labels, check, today.config)
    print_lines([*_summary(found), *_errors(labels), *map(Line, [*notes, *([str(bought)] if bought.answers else [])])])
    if found.unanswered == len(labels) or not today.corpus:
        print_lines([Line(f"not stored, since {'nothing was measured' if today.corpus else 'there is no corpus'}")])
    else:
        write_atomically(path := calibration_path(today.corpus, check.name), json_text(found.model_dump()))
        print_lines([Line(f"wrote {path}, with every disagreement; commit it, and reports will show these figures")])
    return 1 if found.unanswered else 0


def _marks(arguments: Namespace) -> Marks | None:
    """None for a CSV."""
    with open_text(arguments.files[0]) as file:
        is_json = file.read(4096).lstrip().startswith("{")
    if is_json:
        return read_marks(arguments.files, results_folder(arguments), arguments.key, arguments.reviewed)
    if len(arguments.files) > 1 or arguments.key or arguments.reviewed:
        raise InputError(f"{arguments.files[0]}: a CSV is given alone; more files, --key and --run are for marks")
    return None


def _chosen(flag: str | None, today: CurrentChecks) -> Check:
    if not flag:
        raise InputError("--flag: name the flag or judge that these verdicts are about")
    if flag not in today.checks:
        raise InputError(f"--flag: {flag!r} is unknown, or is not turned on; {did_you_mean(flag, today.checks)}")
    return today.checks[flag]


def _notes_on(marks: Marks, check: Check) -> Iterator[str]:
    if marks.alpha is not None:
        yield f"agreement among the {marks.reviewers} reviewers (Krippendorff's alpha): {marks.alpha:.2f}"
    if marks.split:
        yield f"left out: {counted(marks.split, 'label')} with as many marks of pass as of fail"
    if marks.question != check.question:
        yield f"note: the reviewers were asked something else: {marks.question}"


def _summary(found: Calibration) -> Iterator[Line]:
    yield Line(f"{found.flag}: {found} (95% intervals)", "bold")
    yield Line(
        f"it flags {found.both_failed:,} of the {found.both_failed + found.only_people_failed:,} that people failed, "
        f"and {found.only_check_failed:,} of the {found.only_check_failed + found.both_passed:,} that they passed"
    )
    for people, heading in (("pass", "flagged, but people passed it"), ("fail", "not flagged, but people failed it")):
        if differing := [it for it in found.disagreements if it.people == people]:
            yield Line(f"{heading}{_first_of(len(differing))}:", "bold")
        for it in differing[:_SHOWN]:
            yield Line(f"  {it.place}: {it.label}")
            yield from [Line(f"    {it.reason}")] if it.reason else ()


def _errors(labels: list[MarkedLabel]) -> Iterator[Line]:
    if failed := [it for it in labels if it.record.check_error]:
        yield Line(f"errors, which the figures leave out{_first_of(len(failed))}:", "red")
    yield from (Line(f"  {it.place}: {it.record.check_error}") for it in failed[:_SHOWN])


def _first_of(count: int) -> str:
    return f" (the first {_SHOWN} of {count:,})" if count > _SHOWN else ""
