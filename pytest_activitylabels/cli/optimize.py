"""`activitylabels optimize` searches for a better prompt, and confirms it on held-out cases."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import closing

from ..api.optimize import Optimization, SearchOptions
from ..api.search import REWRITES
from ..reports.lines import Line, print_lines
from ..reports.optimize import holdout_line, optimization_lines
from ..support.errors import InputError
from ..support.text import counted, dollars
from ..sweep.selection import SweepOptions
from .common import add_corpus, add_max_cost, add_results, corpus_folder, progress_line, results_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("variant", nargs="?", metavar="VARIANT", help="the variant to improve")
    parser.add_argument(
        "--for",
        dest="goal",
        choices=("quality", "cost"),
        help="fewer flags, or the shortest prompt that is no worse within `margin` (default: quality)",
    )
    parser.add_argument("--proposer", metavar="MODEL", help="a model that also rewrites the instruction")
    parser.add_argument("--model", metavar="MODEL", help="the model that writes the labels, as in a sweep")
    parser.add_argument(
        "--max-labels", type=_positive, metavar="N", help=f"the most to write (default: {SearchOptions().max_labels})"
    )
    add_max_cost(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="chooses the held-out cases (default: 0)")
    parser.add_argument("--concurrency", type=_positive, metavar="N", help="requests in flight (default: adaptive)")
    parser.add_argument("--request-timeout", type=_positive, metavar="SECONDS", help="the wait for one reply")
    parser.add_argument("--dry", action="store_true", help="show the plan and its cost, and send nothing")
    parser.add_argument("--resume", action="store_true", help="finish an interrupted search")
    add_corpus(parser)
    add_results(parser)


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"must be a whole number, 1 or more (found {text!r})")
    return int(text)


def run(arguments: Namespace) -> int:
    if "," in (arguments.model or ""):
        raise InputError("--model: a search runs on one model")
    options = SweepOptions(
        corpus=corpus_folder(arguments),
        results=results_folder(arguments),
        variants=[arguments.variant] if arguments.variant else None,
        models=[arguments.model] if arguments.model else None,
        resume=arguments.resume,
        max_cost=arguments.max_cost,
        concurrency=arguments.concurrency,
        timeout=arguments.request_timeout,
    )
    given = {name: value for name in SearchOptions._fields if (value := getattr(arguments, name)) is not None}
    with closing(Optimization(options, given)) as optimization:
        print_lines([holdout_line(optimization.holdout)])
        if arguments.dry:
            print_lines(_plan_lines(optimization))
            return 0
        try:
            with progress_line(optimization.progress):
                found = optimization.run()
        except KeyboardInterrupt:
            print_lines([Line("Interrupted. To ask only for what is missing, run again with --resume.", "yellow")])
            raise
        print_lines([*optimization_lines(found), Line(optimization.progress())])
    return 1 if found.stopped else 0


def _plan_lines(optimization: Optimization) -> Iterator[Line]:
    plan = optimization.search_plan
    yield Line(f"held out: {', '.join(sorted(case.id for case in optimization.holdout.held_out))}")
    edits = ", ".join(edit.name for edit in plan.edits)
    yield Line(f"first round: {counted(len(plan.edits), 'edit')}, with {plan.labels_a_round} labels each: {edits}")
    later = ["example turns"] * (plan.goal == "quality") + [f"rewrites by {plan.proposer}"] * bool(plan.proposer)
    yield Line(f"then: {', '.join([*later, 'combinations'])}")
    yield from (Line(line, "yellow") for note in optimization.notes for line in f"note: {note}".split("\n"))
    yield Line(f"up to {optimization.estimate()}", "bold")
    if plan.proposer:
        most = dollars(optimization.proposer_dollars())
        yield Line(f"and {REWRITES} to {plan.proposer}: at most about {most}", "bold")
    yield Line("That is for prompts of the original's size. Example turns are longer; --max-cost sets a hard limit.")
