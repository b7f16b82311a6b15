"""`activitylabels promote` saves a run as the baseline."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api.promote import promote
from ..records.storage import newest_run
from ..reports.lines import Line, print_lines
from ..support.text import counted, listed
from .common import add_corpus, add_stored_run, corpus_folder, results_folder


def add_arguments(parser: ArgumentParser) -> None:
    add_stored_run(parser)
    add_corpus(parser)
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="where to save it (default: baseline.json in the corpus)"
    )
    parser.add_argument(
        "--force", action="store_true", help="even if it is partial, failed the gate, or is worse than an earlier one"
    )


def run(arguments: Namespace) -> int:
    source, corpus = arguments.file or newest_run(results_folder(arguments)), corpus_folder(arguments)
    output = arguments.output or corpus / "baseline.json"
    stored, overruled, warnings = promote(
        source, output, corpus, corpus_must_exist=bool(arguments.corpus), force=arguments.force
    )
    variants = ",".join(dict.fromkeys(map(stored.declared_name, stored.written_variants)))
    options = ["--variants", variants, "--samples", stored.samples, "--model", stored.model, "--against", output]
    options += ["--corpus", corpus] if arguments.corpus else []
    print_lines(
        [
            Line(f"promoted {source} to {output}: {counted(len(stored.records), 'label')} of {listed(stored.chains)}"),
            *(Line(f"note: {objection}", "yellow") for objection in overruled),
            *(Line(f"warning: {warning}", "yellow") for warning in warnings),
            Line(f"Commit it, and look for drift with: pytest -p activitylabels {shlex.join(map(str, options))}"),
        ]
    )
    return 0
