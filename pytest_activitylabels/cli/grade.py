"""`activitylabels grade` grades the labels that production wrote, and pins the worst as cases."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from typing import get_args

from ..api.grade import DEFAULT_JUDGED, ExportGrader, GradeOptions
from ..corpus.cases import Expectation
from ..corpus.variants import TextKind
from ..records.storage import make_results_folder
from ..reports.lines import Line, print_lines
from ..support.errors import InputError
from ..support.files import refuse_to_overwrite, write_atomically
from ..support.text import from_system
from .common import add_max_cost, add_results, corpus_folder, progress_line, results_folder
from .import_traces import add_export, check_count


def add_arguments(parser: ArgumentParser) -> None:
    add_export(parser)
    add_results(parser)
    add = parser.add_argument
    add("--trace", type=from_system, metavar="ID", help="take only this trace or session")
    add("--variant", type=from_system, metavar="NAME", help="whose thresholds and `parse` apply (default: baseline)")
    add("--kind", choices=get_args(TextKind), help="the kind of text, if there is no corpus (default: header or title)")
    add("--to-cases", type=int, metavar="N", help="pin the N worst and most varied labels as cases")
    add("--ask", action=BooleanOptionalAction, help="ask the corpus's judges about a sample, or skip their thresholds")
    add("--sample", type=int, metavar="N", help=f"how many labels the judges see (default: {DEFAULT_JUDGED})")
    add_max_cost(parser)
    add = parser.add_argument_group("pinning one incident").add_argument
    add_words = partial(add, action="append", default=[], type=from_system, metavar="WORDS")
    add_words("--mentions", help="what the label must say; a|b takes either, and * ends a word freely")
    add_words("--avoids", help="what the label must not say")
    add("--step", type=int, metavar="N", help="the step that is meant, if several labels of the trace are at fault")


def run(arguments: Namespace) -> int:
    expectation = _expectation(arguments)
    _check_options(arguments, is_incident=bool(expectation))
    options = GradeOptions(
        files=arguments.files,
        corpus=corpus_folder(arguments),
        results=results_folder(arguments),
        # A mistyped corpus would otherwise pass with no threshold applied.
        needs_corpus=bool(arguments.corpus) and not (arguments.to_cases or expectation),
        name=arguments.name,
        select=arguments.select,
        trace=arguments.trace,
        variant=arguments.variant,
        kind=arguments.kind,
        judged=(arguments.sample or DEFAULT_JUDGED) if arguments.ask else 0,
        skips_judges=arguments.ask is False,
        seed=arguments.seed,
        max_cost=arguments.max_cost,
        to_cases=arguments.to_cases or 0,
        case_id=arguments.case,
        keep_secrets=arguments.keep_secrets,
    )
    grader = ExportGrader(options)
    if expectation:
        with progress_line(lambda: grader.progress):
            lines = list(grader.pin_incident(expectation, arguments.step))
        print_lines(lines)
        return 0
    path = options.results / "grade.md"
    refuse_to_overwrite([path], [it for it in options.files if it.is_file()])
    with progress_line(lambda: grader.progress):
        report = grader.grade()
    print_lines(report.terminal_lines())
    make_results_folder(options.results)
    write_atomically(path, report.markdown())
    print_lines([Line(f"wrote {path}")])
    if options.to_cases:
        print_lines(grader.pin_worst(report))
    elif report.tally.total.raised:
        print_lines([Line("To pin the worst labels as cases, add --to-cases 10")])
    return 0 if report.passed else 1


def _expectation(arguments: Namespace) -> Expectation | None:
    mentions, avoids = ([words.split("|") for words in it] for it in (arguments.mentions, arguments.avoids))
    if not all(choice.strip("* \t\r\n") for choices in (*mentions, *avoids) for choice in choices):
        raise InputError("--mentions and --avoids need some words, also on each side of a |")
    if not (mentions or avoids):
        return None
    return Expectation(
        mentions=[it if len(it) > 1 else it[0] for it in mentions], avoids=[words for it in avoids for words in it]
    )


def _check_options(arguments: Namespace, *, is_incident: bool) -> None:
    """An option that would have no effect is refused, so that nobody believes it was applied."""
    for option, count in (("--to-cases", arguments.to_cases), ("--sample", arguments.sample)):
        check_count(option, count)
    writes_cases = is_incident or arguments.to_cases
    for is_wrong, message in (
        (arguments.sample and not arguments.ask, "--sample has no effect without --ask, since every label is graded"),
        (arguments.max_cost is not None and not arguments.ask, "--max-cost has no effect without --ask"),
        (arguments.step is not None and not is_incident, "--step has no effect without --mentions or --avoids"),
        (arguments.case and not writes_cases, "--case needs --to-cases, --mentions or --avoids"),
        (arguments.keep_secrets and not writes_cases, "--keep-secrets needs --to-cases, --mentions or --avoids"),
        (is_incident and arguments.ask, "--ask has no effect with --mentions or --avoids"),
        (is_incident and (arguments.to_cases or 1) > 1, "--mentions and --avoids pin one case; leave out --to-cases"),
    ):
        if is_wrong:
            raise InputError(message)
