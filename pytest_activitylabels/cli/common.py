"""Several commands share these arguments, and a line of progress."""

import math
import shutil
import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..corpus.project import find_project

_TERMINAL_SECONDS, _LOG_SECONDS = 0.25, 15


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


@contextmanager
def progress_line(progress: Callable[[], str]) -> Iterator[None]:
    """Keep one line of progress up to date on a terminal, or add one to a log now and then."""
    live, ended = sys.stderr.isatty(), threading.Event()

    def show() -> None:
        while not ended.wait(_TERMINAL_SECONDS if live else _LOG_SECONDS):
            if text := progress():
                width = shutil.get_terminal_size().columns - 1
                print(f"\r\x1b[K{text[:width]}" if live else f"{text}\n", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=show, name="activitylabels-progress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        print("\r\x1b[K" * live, end="", file=sys.stderr)
