"""Several commands share these arguments."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from ..corpus.project import find_project


def add_corpus(parser: ArgumentParser) -> None:
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="the corpus (default: the project's)")


def add_stored_run(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a stored run (default: the newest)")
    add_results(parser)


def add_results(parser: ArgumentParser) -> None:
    parser.add_argument("--results", type=Path, metavar="DIR", help="the results folder (default: the project's)")


def add_max_cost(parser: ArgumentParser) -> None:
    parser.add_argument("--max-cost", type=_dollars, metavar="USD", help="stop before spending more than this")


def _dollars(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (amount := float(text)) < math.inf:
            return amount
    raise ArgumentTypeError(f"must be a number of dollars, 0 or more (found {text!r})")


def corpus_folder(arguments: Namespace) -> Path:
    return Path(arguments.corpus or find_project().corpus)


def results_folder(arguments: Namespace) -> Path:
    return Path(arguments.results or find_project().results)
