"""`activitylabels history` prints a baseline's flags, cost and latency over its promotions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis.baseline import history_table
from ..records.storage import load_run
from ..reports.lines import Line, aligned, print_lines
from ..support.errors import InputError
from .common import add_corpus, corpus_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="a baseline (default: baseline.json in the corpus)"
    )
    add_corpus(parser)


def run(arguments: Namespace) -> int:
    path = arguments.file or corpus_folder(arguments) / "baseline.json"
    history = load_run(path).history if path.exists() else []
    if not history:
        raise InputError(f"{path}: no history here; each `activitylabels promote` adds to it")
    for variant in dict.fromkeys(entry.variant for entry in history):
        table = history_table([entry for entry in history if entry.variant == variant])
        print_lines([Line(variant, "bold"), *aligned(table), Line("")])
    return 0
