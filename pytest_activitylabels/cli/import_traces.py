"""`activitylabels import` turns traces into cases."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api.import_traces import import_traces
from ..reports.lines import print_lines
from ..support.errors import InputError
from ..support.text import from_system
from .common import add_corpus, corpus_folder


def add_arguments(parser: ArgumentParser) -> None:
    add_export(parser)
    add = parser.add_argument
    add("--titles", action="store_true", help="take each conversation as a chat to be given a title")
    add("--sample", type=int, metavar="N", help="take N varied cases, favouring failures and long batches")


def add_export(parser: ArgumentParser) -> None:
    """Add the arguments that `import` and `grade` share."""
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="a trace export or transcript, gzipped or not, or a folder")
    add_corpus(parser)
    add("--name", type=from_system, metavar="NAME", help="take only the generations of this name")
    add("--select", type=from_system, metavar="PATH", help="where the messages are, as in runs[*].log.messages")
    add("--case", type=from_system, metavar="ID", help="the id of the case to write (default: from the trace)")
    add("--seed", type=int, default=0, metavar="S", help="another seed gives another sample (default: 0)")
    add("--keep-secrets", action="store_true", help="do not mask keys, tokens and passwords in the cases")


def check_count(option: str, count: int | None) -> None:
    if count is not None and count < 1:
        raise InputError(f"{option}: must be 1 or more (found {count})")


def run(arguments: Namespace) -> int:
    check_count("--sample", arguments.sample)
    if arguments.titles and arguments.name:
        raise InputError("--name takes the prompts that were sent, and --titles the conversations; give one of them")
    lines = import_traces(
        arguments.files,
        corpus_folder(arguments),
        select=arguments.select,
        name=arguments.name,
        titles=arguments.titles,
        case_id=arguments.case,
        sample=arguments.sample,
        seed=arguments.seed,
        keep_secrets=arguments.keep_secrets,
    )
    print_lines(lines)
    return 0
