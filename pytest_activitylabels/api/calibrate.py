"""Calibrating a check measures it against reference verdicts, and stores the figures in the corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis.statistics import Interval
from ..analysis.statistics.agreement import Rating, kappa, precision, recall
from ..checks.base import Ask, Check
from ..checks.calibration import (
    Calibration,
    CalibrationFigure,
    Disagreement,
    calibration_path,
    fingerprint_of,
    stored_calibration,
)
from ..checks.grading import Grader
from ..corpus.judges import READY_MADE
from ..corpus.variants import VariantsFile
from ..records.run import take_todays_expectations
from ..review.marks import MarkedLabel, MarkedSet, ReviewedRun, from_package, from_review, from_spreadsheet, read_marks
from ..support.errors import InputError
from ..support.files import open_text, write_atomically
from ..support.json_files import json_text
from ..support.secrets import protect_shown
from ..support.text import shortened
from .asking import with_models
from .rescore import CurrentChecks
from .review import check_named

_LONGEST_QUOTE = 600


@dataclass(frozen=True)
class CalibrationResult:
    """The errors are those of the check, each after its place. The last note says whether the figures were stored."""

    calibration: Calibration
    errors: list[str]
    notes: list[str]


def calibrate(
    files: Sequence[Path],
    flag: str | None,
    *,
    corpus: Path,
    corpus_must_exist: bool,
    results: Path,
    key: Path | None = None,
    run: Path | None = None,
    max_cost: float | None = None,
) -> CalibrationResult:
    """Measure a check on a CSV, on reviewers' marks, or with no file on the packaged set. Raises InputError."""
    reviewed = _reviewed_run(files, results, key, run)
    today = CurrentChecks(corpus, [reviewed.run] if reviewed else [], must_exist=corpus_must_exist)
    if not (flag := flag or (reviewed.review.key.flag if reviewed else None)):
        raise InputError("--flag: name the flag or judge to measure")
    check = check_named(flag, today)
    if reviewed:
        take_todays_expectations(reviewed.run, today.corpus.cases if today.corpus else {})
        marked = from_review(reviewed, check)
    else:
        marked = from_spreadsheet(files[0], check) if files else from_package(check)
    if not marked.labels:
        raise InputError(f"{files[0]}: no label has a verdict of pass or fail")
    _, bought = with_models(
        lambda ask: _grade(marked.labels, check, ask),
        config=today.config,
        project=today.project,
        results=results,
        known=reviewed.run.answers.values() if reviewed else (),
        max_cost=max_cost,
    )
    calibration = _calibration_from(marked, check, today.config)
    errors = [f"{it.place}: {it.record.check_error}" for it in marked.labels if it.record.check_error]
    notes = [*marked.notes, *([str(bought)] if bought.answers else []), _store(calibration, check, today)]
    return CalibrationResult(calibration, errors, notes)


def _reviewed_run(files: Sequence[Path], results: Path, key: Path | None, run: Path | None) -> ReviewedRun | None:
    if files and _is_json(files[0]):
        return read_marks(files, results, key, run)
    if len(files) > 1:
        raise InputError(f"{files[0]}: a CSV is given alone; several files are for marks from the review page")
    if key or run:
        raise InputError(f"{'--key' if key else '--run'}: this is only for marks from the review page")
    return None


def _is_json(path: Path) -> bool:
    with open_text(path) as file:
        return file.read(4096).lstrip().startswith("{")


async def _grade(labels: Sequence[MarkedLabel], check: Check, ask: Ask) -> None:
    protect_shown({it.context.prompt for it in labels if it.context.prompt})
    await Grader({check.name: check}).grade_in_batches((it.record, replace(it.context, ask=ask)) for it in labels)


def _calibration_from(marked: MarkedSet, check: Check, config: VariantsFile) -> Calibration:
    answered = [it for it in marked.labels if not it.record.check_error]
    ratings = [Rating(it.record.case_id, bool(it.record.flags), it.failed) for it in answered]
    counts = Counter((it.raised, it.true) for it in ratings)
    disputed = {(it.place, it.context.label): it for it in answered if bool(it.record.flags) != it.failed}
    return Calibration(
        format="activitylabels-calibration-v2",
        flag=check.name,
        rule=check.rule,
        fingerprint=fingerprint_of(check, config),
        labelled_by=marked.labelled_by,
        both_failed=counts[True, True],
        only_check_failed=counts[True, False],
        only_reference_failed=counts[False, True],
        both_passed=counts[False, False],
        unanswered=len(marked.labels) - len(answered),
        precision=_rounded(precision(ratings)),
        recall=_rounded(recall(ratings)),
        kappa=_rounded(kappa(ratings)),
        disagreements=[_disagreement(it, check) for it in disputed.values()],
    )


def _rounded(it: Interval | None) -> CalibrationFigure | None:
    if it is None:
        return None
    return CalibrationFigure(estimate=round(it.estimate, 4), lower=round(it.lower, 4), upper=round(it.upper, 4))


def _disagreement(it: MarkedLabel, check: Check) -> Disagreement:
    """A disagreement goes into a committed file, so its texts are cut short and lose their secrets."""
    reason = (it.record.reasons or {}).get(check.name)
    return Disagreement(
        place=shortened(it.place),
        label=shortened(it.context.label, _LONGEST_QUOTE),
        reference="fail" if it.failed else "pass",
        reason=reason and shortened(reason, _LONGEST_QUOTE),
    )


def _store(new: Calibration, check: Check, today: CurrentChecks) -> str:
    """Store the calibration unless it would mislead or replace a better one, and say which happened."""
    if not today.corpus:
        return "not stored, since there is no corpus"
    if not new.answered:
        return "not stored, since nothing was measured"
    if new.labelled_by == "model" and today.config.judges[check.name].question != READY_MADE[check.name]["question"]:
        return f"not stored, since the examples were labelled for the ready-made question, and {check.name} has its own"
    path = calibration_path(today.corpus, check.name)
    old = stored_calibration(check, today.corpus)
    if old and (old.labelled_by, new.labelled_by) == ("people", "model"):
        return f"not stored, since {path} holds people's verdicts, which count for more"
    if old and old.labelled_by == new.labelled_by and new.unanswered and not old.unanswered:
        return f"not stored, since {path} has an answer for every label; run this again to ask for the missing ones"
    write_atomically(path, json_text(new.model_dump()))
    return f"wrote {path}, with every disagreement; commit it, and reports will show these figures"
