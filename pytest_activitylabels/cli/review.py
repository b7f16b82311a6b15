"""`activitylabels review` writes the page for a blind review."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api.rescore import CurrentChecks
from ..api.review import ReviewOptions, write_marking_review, write_pairs_review
from ..records.storage import load_run, newest_run
from ..reports.lines import Line, print_lines
from ..support.errors import InputError
from .common import add_corpus, add_stored_run, corpus_folder, results_folder

_ABOUT = (
    "A label is a short text that a model wrote for people to read in a product, "
    "such as the header over an agent's tool calls, or the title of a chat."
)


def add_arguments(parser: ArgumentParser) -> None:
    add_stored_run(parser)
    add_corpus(parser)
    parser.add_argument(
        "--variants", metavar="A,B", help="the control and its challenger; with --flag, any number (default: the run's)"
    )
    parser.add_argument("--flag", metavar="NAME", help="mark single labels pass or fail on this flag or judge")
    parser.add_argument(
        "--pairs", "--labels", type=int, default=200, metavar="N", help="the most to draw at random (default: 200)"
    )
    parser.add_argument("--about", default=_ABOUT, metavar="TEXT", help="tell the reviewers what the labels are for")
    parser.add_argument("--output", type=Path, metavar="FILE", help="the page (default: results/review.html)")


def run(arguments: Namespace) -> int:
    if arguments.pairs < 1:
        raise InputError(f"{'--labels' if arguments.flag else '--pairs'}: must be 1 or more")
    results = results_folder(arguments)
    stored = load_run(arguments.file or newest_run(results))
    variants = [name.strip() for name in arguments.variants.split(",")] if arguments.variants else []
    page = arguments.output or results / "review.html"
    options = ReviewOptions(results, page, variants, arguments.pairs, arguments.about)
    if arguments.flag:
        today = CurrentChecks(corpus_folder(arguments), [stored], must_exist=bool(arguments.corpus))
        written, next_step = write_marking_review(stored, arguments.flag, today, options), "calibrate marks-*.json"
    else:
        written, next_step = write_pairs_review(stored, options), "tally votes-*.json"
    print_lines(
        [
            Line(f"wrote {page}: {written.size}; send this to the reviewers"),
            Line(f"wrote {written.key_path}: it says which label is whose, so keep it from them"),
            Line(f"When they have sent back their files: activitylabels {next_step}"),
        ]
    )
    return 0
