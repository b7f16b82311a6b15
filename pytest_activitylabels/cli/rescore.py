"""`activitylabels rescore` grades a stored run with today's checks."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api.rescore import RescoreOptions, rescore
from ..reports.lines import Line, print_lines
from ..reports.terminal import summary
from ..reports.writing import write_reports
from ..support.errors import InputError
from ..sweep.selection import file_or_revision
from .common import add_corpus, add_max_cost, add_stored_run, corpus_folder, results_folder


def add_arguments(parser: ArgumentParser) -> None:
    add_stored_run(parser)
    add_corpus(parser)
    parser.add_argument(
        "--against", metavar="REVISION|FILE", help="also gate on this stored run, or on the run's revision"
    )
    parser.add_argument("--control", metavar="NAME", help="the variant that others are compared with")
    parser.add_argument("--ask", action="store_true", help="ask judges for the answers that are not stored")
    add_max_cost(parser)


def run(arguments: Namespace) -> int:
    if arguments.max_cost is not None and not arguments.ask:
        raise InputError("--max-cost has no effect without --ask")
    options = RescoreOptions(
        corpus=corpus_folder(arguments),
        results=results_folder(arguments),
        corpus_must_exist=bool(arguments.corpus),
        against=arguments.against and file_or_revision(arguments.against, Path()),
        control=arguments.control,
        ask=arguments.ask,
        max_cost=arguments.max_cost,
    )
    assessment, done = rescore(arguments.file, options)
    print_lines([*map(Line, done), *summary(assessment, evidence=True)])
    print_lines(Line(f"wrote {it}") for it in write_reports(assessment, options.results, options.corpus))
    return 0 if assessment.passed else 1
