"""`activitylabels compare` gates one stored run against another."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api.rescore import compare_runs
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
    corpus = corpus_folder(arguments)
    assessment = compare_runs(arguments.old, arguments.new, corpus, corpus_must_exist=bool(arguments.corpus))
    gate = assessment.gate
    assert gate
    print_lines(
        [
            *(line for comparison in gate.comparisons for line in comparison_lines(comparison)),
            *(Line(f"note: {note}", "yellow") for note in assessment.warnings),
            *verdict_lines(assessment.errors, evidence=True),
            *gate_lines(gate, evidence=True),
            *verdict_lines(assessment.budgets, evidence=True),
        ]
    )
    verdicts = [*assessment.errors, *gate.verdicts, *assessment.budgets]
    if arguments.markdown:
        write_atomically(arguments.markdown, render_gate(gate, verdicts))
    return 0 if all(verdict.passed for verdict in verdicts) else 1
