"""`activitylabels tally` prints the result of a blind review of pairs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..reports.lines import Line, print_lines
from ..review.votes import PairsKey, VotesFile, VoteTally, read_review, tally_votes
from ..support.text import counted, percent
from .common import add_results, results_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("votes", nargs="+", type=Path, metavar="VOTES", help="saved votes; a reviewer's newest count")
    parser.add_argument("--key", type=Path, metavar="FILE", help="the review's key (default: found by its id)")
    add_results(parser)


def run(arguments: Namespace) -> int:
    review = read_review(PairsKey, VotesFile, arguments.votes, results_folder(arguments), arguments.key)
    summary = _summary(review.key, tally_votes(review.key, review.ballots), len(review.ballots))
    print_lines([*map(Line, summary), *(Line(note, "yellow") for note in review.notes)])
    return 0


def _summary(key: PairsKey, tally: VoteTally, reviewers: int) -> Iterator[str]:
    rate = tally.win_rate
    yield (
        f"{key.challenger} against {key.control}: win rate {percent(rate.estimate)}, "
        f"95% interval [{percent(rate.lower)}, {percent(rate.upper)}] over {counted(rate.clusters, 'case')}"
    )
    yield (
        f"{tally.wins:,} won, {tally.ties:,} tied, {tally.losses:,} lost; {counted(reviewers, 'reviewer')} on "
        f"{tally.pairs:,} of {counted(len(key.items), 'pair')}; {key.identical:,} identical left out"
    )
    undefined = "undefined, since no pair has two votes or all votes are the same"
    yield f"agreement (Krippendorff's alpha): {undefined if tally.alpha is None else f'{tally.alpha:.2f}'}"
