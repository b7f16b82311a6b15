"""`activitylabels compare`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis.assessment import Assessment
from ..api.rescore import CurrentChecks
from ..records.storage import load_run
from ..reports.lines import Line, print_lines, verdict_lines
from ..reports.markdown import render_gate
from ..reports.terminal import comparison_lines, gate_lines
from ..support.files import refuse_to_overwrite, write_atomically
from .common import add_corpus, corpus_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the stored run to compare with")
    parser.add_argument("new", type=Path, metavar="NEW", help="the stored run to judge")
    add_corpus(parser)
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the comparison as Markdown")


def run(arguments: Namespace) -> int:
    refuse_to_overwrite([arguments.markdown], [arguments.old, arguments.new])
    old, new = load_run(arguments.old), load_run(arguments.new)
    today = CurrentChecks(corpus_folder(arguments), [old, new], must_exist=bool(arguments.corpus))
    today.grade_offline(new, old)
    assessment = Assessment(new, today.config, today.checks, against=old, offline=True)
    gate = assessment.gate
    assert gate
    print_lines(
        [
            *(line for comparison in gate.comparisons for line in comparison_lines(comparison)),
            *(Line(f"note: {note}", "yellow") for note in today.warnings),
            *verdict_lines(assessment.errors, evidence=True),
            *gate_lines(gate, evidence=True),
        ]
    )
    verdicts = [*assessment.errors, *gate.verdicts]
    if arguments.markdown:
        write_atomically(arguments.markdown, render_gate(gate, verdicts))
    return 0 if all(verdict.passed for verdict in verdicts) else 1
