"""`activitylabels tally`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..reports.lines import Line, print_lines
from ..review.votes import LOSS, TIE, WIN, ReviewKey, ReviewOutcome, VotesFile, read_review, review_outcome
from ..support.text import counted, percent
from .common import add_results, results_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("votes", nargs="+", type=Path, metavar="VOTES", help="a votes file for each reviewer")
    parser.add_argument("--key", type=Path, metavar="FILE", help="the review's key (default: found by its id)")
    add_results(parser)


def run(arguments: Namespace) -> int:
    _, key, ballots = read_review(ReviewKey, VotesFile, arguments.votes, results_folder(arguments), arguments.key)
    print_lines(map(Line, _summary(key, review_outcome(key, ballots), len(ballots))))
    return 0


def _summary(key: ReviewKey, outcome: ReviewOutcome, reviewers: int) -> Iterator[str]:
    rate, votes = outcome.win_rate, outcome.votes
    yield (
        f"{key.challenger} against {key.control}: win rate {percent(rate.estimate)}, "
        f"95% interval [{percent(rate.lower)}, {percent(rate.upper)}] over {counted(rate.clusters, 'case')}"
    )
    yield (
        f"{votes[WIN]:,} won, {votes[TIE]:,} tied, {votes[LOSS]:,} lost; {counted(reviewers, 'reviewer')} on "
        f"{outcome.pairs:,} of {counted(len(key.items), 'pair')}; {key.identical:,} identical left out"
    )
    undefined = "undefined, since no pair has two votes or all votes are the same"
    yield f"agreement (Krippendorff's alpha): {undefined if outcome.alpha is None else f'{outcome.alpha:.2f}'}"
