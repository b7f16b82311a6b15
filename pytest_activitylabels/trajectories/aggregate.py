"""A team whose tasks are private publishes counts alone, and anyone can recheck them for errors and leaks."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..analysis.statistics import mcnemar_exact
from ..support.documents import Location, field_path
from ..support.json_files import read_json
from ..support.secrets import masked, strings_in
from .runs import Change, Condition, Evaluation, GradedRun

SCHEMA = "agent-eval-lab-portfolio-aggregate-v1"
_SIDES = (("baseline", "optimized"), ("off", "on"), ("single", "multi"), ("before", "after"))
_MOST_PAIRS = 10**9
_ABSOLUTE_PATH = re.compile(
    r"(?<![\w.:/~-])(?:[A-Za-z]:[\\/]|\\\\\w|~/\w|/[\w.-]+/[\w.-]|/(?:home|Users|root|tmp|etc|var)\b)|file://",
    re.ASCII,
)


def aggregate_summary(evaluation: Evaluation) -> dict[str, Any]:
    """The summary holds no text of the input, not even an id or a condition's name."""
    if name := evaluation.origin.comparison_name:
        experiments = {name: _paired(evaluation.changes[0])}
    else:
        experiments = {f"condition{at}": _alone(it) for at, it in enumerate(evaluation.conditions, start=1)}
        numbered = enumerate(evaluation.changes, start=2)
        experiments |= {f"condition1VsCondition{at}": _paired(it) for at, it in numbered if it.pairs.blocks}
    provenance = {
        "source": evaluation.origin.classification,
        "verification": "computed-by-pytest-activitylabels",
        "publicReproducibility": "aggregate-only",
        "containsRawTrajectories": False,
        "containsPrivateTasks": False,
        "statement": "These counts let anyone recheck the arithmetic, but not reproduce the runs.",
    }
    return {"schema": SCHEMA, "provenance": provenance, "experiments": experiments}


def _alone(condition: Condition) -> dict[str, Any]:
    summary = condition.summary
    percent = round(100 * summary.success_rate, 2)
    return {"total": summary.runs, "passed": summary.passed, "percent": percent, "lost": condition.lost.total()}


def _paired(change: Change) -> dict[str, Any]:
    outcomes = change.outcomes
    figures: dict[str, Any] = {"scope": "all-pairs", "tasks": len(change.pairs.lengths), "total": outcomes.pairs}
    # Where one side has more runs than the other, these are the same pairs that the outcomes count.
    pairs = {id(old): (old, new) for old, new in reversed(change.pairs.rows)}.values()
    for at, side in enumerate(("baseline", "optimized")):
        runs: list[GradedRun] = [pair[at].source for pair in pairs]
        passed = sum(run.passed for run in runs)
        figures |= {
            f"{side}Passed": passed,
            f"{side}Percent": round(100 * passed / len(runs), 2),
            f"{side}Steps": sum(run.steps for run in runs),
            f"{side}Tokens": sum(run.input_tokens + run.output_tokens for run in runs),
        }
    for measure in ("step", "token"):
        before, after = (figures[f"{side}{measure.title()}s"] for side in ("baseline", "optimized"))
        if before:
            figures[f"{measure}ReductionPercent"] = round(100 * (before - after) / before, 2)
    return figures | {
        "failToPass": outcomes.fail_to_pass,
        "passToFail": outcomes.pass_to_fail,
        "mcnemarExactP": outcomes.mcnemar_p,
    }


class Recheck(NamedTuple):
    path: str
    fault: str | None
    """The fault is None for a figure that holds."""


class _Unusable(Exception):
    def __init__(self, location: Location, cause: str) -> None:
        self.location, self.cause = location, cause


def verify_aggregate(path: Path) -> list[Recheck]:
    document = read_json(path)
    document.refuse_deep_nesting()
    data = document.data
    if not isinstance(data, dict) or data.get("schema") != SCHEMA:
        raise document.error((), f"$.schema: must be {SCHEMA}")
    if not isinstance(data.get("experiments"), dict):
        raise document.error((), "$.experiments: must be a mapping")
    found = list(_arithmetic(data["experiments"], ("experiments",))) or [(("experiments",), "holds no figure to check")]
    return [Recheck(masked(f"$.{field_path(place)}")[0], fault) for place, fault in (*found, *_leaks(data))]


def _arithmetic(figures: Any, place: Location) -> Iterator[tuple[Location, str | None]]:
    if not isinstance(figures, dict | list):
        return
    for name, stated in figures.items() if isinstance(figures, dict) else enumerate(figures):
        yield from _arithmetic(stated, (*place, name))
        if not isinstance(figures, dict):
            continue
        try:
            if isinstance(name, str) and (derived := _derive(name, figures)) is not None:
                yield (*place, name), _mismatch(name, stated, derived)
            elif isinstance(name, str) and re.search("[pP]assed$|^failToPass$|^passToFail$|^negativeTransfers$", name):
                _check_count(name, figures)
        except _Unusable as error:
            yield (*place, *error.location), error.cause


def _derive(name: str, figures: dict[str, Any]) -> float | None:
    if name == "mcnemarExactP":
        counts = _count(figures, "failToPass"), _count(figures, "passToFail")
        if sum(counts) > _MOST_PAIRS:
            raise _Unusable((name,), f"more pairs than the limit of {_MOST_PAIRS:,}")
        return mcnemar_exact(*counts)
    if name == "meanTokenReductionPercent":
        rounds = figures.get("tokenRounds")
        if not isinstance(rounds, list) or not rounds:
            raise _Unusable(("tokenRounds",), f"must list the rounds that {name} is the mean of")
        reductions = []
        for index, totals in enumerate(rounds):
            try:
                reductions.append(_reduction(totals if isinstance(totals, dict) else {}, "Total"))
            except _Unusable as error:
                raise _Unusable(("tokenRounds", index, *error.location), error.cause) from None
        return sum(reductions) / len(reductions)
    if measure := re.fullmatch(r"(\w+)ReductionPercent", name):
        return _reduction(figures, f"{measure[1][0].upper()}{measure[1][1:]}s")
    if name == "percent" or name.endswith("Percent"):
        passed = _count(figures, "passed" if name == "percent" else f"{name.removesuffix('Percent')}Passed")
        return 100 * passed / _count(figures, "total", least=1)
    return None


def _reduction(figures: dict[str, Any], suffix: str) -> float:
    sides = next((it for it in _SIDES if any(side + suffix in figures for side in it)), _SIDES[0])
    before = _count(figures, sides[0] + suffix, least=1)
    return 100 * (before - _count(figures, sides[1] + suffix)) / before


def _check_count(name: str, figures: dict[str, Any]) -> None:
    if _count(figures, name) > (_count(figures, "total") if "total" in figures else math.inf):
        raise _Unusable((name,), "is above total")
    for before, after in _SIDES if name == "passToFail" else ():
        if f"{before}Passed" in figures and f"{after}Passed" in figures:
            old, new, broken = (_count(figures, it) for it in (f"{before}Passed", f"{after}Passed", name))
            mended = new - old + broken
            unchanged_fail = (_count(figures, "total") if "total" in figures else math.inf) - old - mended
            if mended != figures.get("failToPass", max(mended, 0)) or broken > old or unchanged_fail < 0:
                raise _Unusable((name,), f"the changes do not lead from {before}Passed to {after}Passed")


def _count(figures: dict[str, Any], name: str, least: int = 0) -> int:
    value = figures.get(name)
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value < 2**63 or value % 1:
        raise _Unusable((name,), f"must be a whole number, {least} or more")
    return int(value)


def _mismatch(name: str, stated: Any, derived: float) -> str | None:
    if isinstance(stated, bool) or not isinstance(stated, int | float) or abs(stated) > 2**80:
        return "must be a number"
    if name == "mcnemarExactP":
        return (
            None
            if math.isclose(stated, derived, rel_tol=1e-9, abs_tol=1e-300)
            else f"is {stated}, but the counts give {derived}"
        )
    # A figure may be exact or rounded to two places, and a tie may go either way.
    rounded = stated == round(stated, 2) and abs(stated - derived) <= 0.005 + 1e-9
    return (
        None
        if rounded or math.isclose(stated, derived, rel_tol=1e-9)
        else f"is {stated}, but the counts give {derived:.2f}"
    )


def _leaks(data: dict[str, Any]) -> Iterator[tuple[Location, str]]:
    for place, text in strings_in(data):
        if kinds := masked(text, str(place[-1]) if place else "")[1]:
            yield place, f"holds a credential ({kinds[0]})"
        if _ABSOLUTE_PATH.search(text):
            yield place, "holds an absolute path"
    provenance = data.get("provenance")
    for name in ("containsRawTrajectories", "containsPrivateTasks"):
        if isinstance(provenance, dict) and provenance.get(name):
            yield ("provenance", name), "must be false in an aggregate-only summary"
