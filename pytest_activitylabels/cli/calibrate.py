"""`activitylabels calibrate` prints how well a check agrees with reference verdicts."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..api.calibrate import calibrate
from ..checks.calibration import Calibration
from ..reports.lines import Line, print_lines
from .common import add_corpus, add_max_cost, add_results, corpus_folder, results_folder

_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a CSV with the columns label, verdict and prompt, or each reviewer's marks from `review --flag` "
        "(default, for a ready-made judge: the package's model-labelled examples)",
    )
    parser.add_argument("--flag", metavar="NAME", help="the flag or judge to measure (default: the review's)")
    parser.add_argument("--key", type=Path, metavar="FILE", help="the review's key (default: found by its id)")
    parser.add_argument("--run", dest="reviewed", type=Path, metavar="FILE", help="the reviewed run, if it has moved")
    add_corpus(parser)
    add_results(parser)
    add_max_cost(parser)


def run(arguments: Namespace) -> int:
    result = calibrate(
        arguments.files,
        arguments.flag,
        corpus=corpus_folder(arguments),
        corpus_must_exist=bool(arguments.corpus),
        results=results_folder(arguments),
        key=arguments.key,
        run=arguments.reviewed,
        max_cost=arguments.max_cost,
    )
    print_lines([*_summary(result.calibration), *_errors(result.errors), *map(Line, result.notes)])
    return 1 if result.errors else 0


def _summary(found: Calibration) -> Iterator[Line]:
    who = "people" if found.labelled_by == "people" else "the model-labelled set"
    yield Line(f"{found.flag}: {found} (95% intervals)", "bold")
    yield Line(
        f"it flags {found.both_failed:,} of the {found.both_failed + found.only_reference_failed:,} that {who} failed, "
        f"and {found.only_check_failed:,} of the {found.only_check_failed + found.both_passed:,} that {who} passed"
    )
    for verdict, heading in (("pass", f"flagged, but {who} passed it"), ("fail", f"not flagged, but {who} failed it")):
        if differing := [it for it in found.disagreements if it.reference == verdict]:
            yield Line(f"{heading}{_first_of(len(differing))}:", "bold")
        for it in differing[:_SHOWN]:
            yield Line(f"  {it.place}: {it.label}")
            if it.reason:
                yield Line(f"    {it.reason}")


def _errors(errors: list[str]) -> Iterator[Line]:
    if errors:
        yield Line(f"errors, which the figures leave out and the next try asks again{_first_of(len(errors))}:", "red")
        yield from (Line(f"  {error}") for error in errors[:_SHOWN])


def _first_of(count: int) -> str:
    return f" (the first {_SHOWN} of {count:,})" if count > _SHOWN else ""
