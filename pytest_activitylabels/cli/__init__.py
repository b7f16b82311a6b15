"""The `activitylabels` script exits with 0 for a pass, 1 for a failure, 2 for bad input and 3 for a fault of ours."""

import argparse
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from ..support.errors import InputError
from ..support.runtime import collector_slowed, skip_collection_at_exit
from ..support.text import printable_lines
from ..version import __version__

COMMANDS = {
    "init": ("init", "write a working corpus into this project"),
    "import": ("import_traces", "turn a trace export or a transcript into cases"),
    "grade": ("grade", "grade the labels that production wrote, and pin the worst as cases"),
    "optimize": ("optimize", "search for a better prompt, and confirm it on held-out cases"),
    "rescore": ("rescore", "grade stored labels with today's checks and thresholds"),
    "promote": ("promote", "save a run as the baseline file to commit"),
    "history": ("history", "show each flag, cost and latency over the promoted baselines"),
    "compare": ("compare", "check a stored run for regressions from another"),
    "review": ("review", "write a page for a blind review: two variants side by side, or pass/fail marks"),
    "tally": ("tally", "report the win rate and agreement of a blind review"),
    "calibrate": ("calibrate", "measure a flag or judge against pass/fail verdicts"),
    "evaluate": ("evaluate", "grade agent trajectories and compare their conditions"),
    "verify": ("verify", "recheck the arithmetic of an aggregate-only summary"),
    "schemas": ("schemas", "write JSON Schemas for the file formats"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="activitylabels",
        epilog="Run a sweep with: pytest -p activitylabels (add --help for its options)",
    )
    parser.add_argument("--version", action="version", version=f"pytest-activitylabels {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        # Only the chosen command is imported: start-up is most of a small job's time.
        if words[:1] == [name]:
            module = import_module(f"{__package__}.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words or ["--help"])
    try:
        return int(arguments.run(arguments))
    except InputError as error:
        print(printable_lines(f"error: {error}"), file=sys.stderr)
        return 2


def console_main() -> int:
    """Run `main` in a process of its own, and turn whatever ends it into an exit code."""
    skip_collection_at_exit()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with collector_slowed():
            code = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception:
        print(printable_lines(traceback.format_exc()), file=sys.stderr)
        return 3
    return code
