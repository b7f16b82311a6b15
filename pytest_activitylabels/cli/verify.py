"""`activitylabels verify` rechecks a summary that holds counts alone."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..reports.lines import Line, print_lines
from ..support.text import counted
from ..trajectories.aggregate import verify_aggregate


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="an aggregate-only summary")


def run(arguments: Namespace) -> int:
    findings = verify_aggregate(arguments.file)
    faults = list(dict.fromkeys(Line(f"FAILED {path}: {fault}") for path, fault in findings if fault))
    held = f"passed: {counted(len(findings), 'derived figure')} rechecked, and no credential or absolute path found"
    print_lines(
        [
            *(faults or [Line(held)]),
            Line("This checks the summary alone; the runs themselves were not reproduced."),
        ]
    )
    return 1 if faults else 0
