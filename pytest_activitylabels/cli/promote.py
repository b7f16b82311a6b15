"""`activitylabels promote`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis.baseline import Promotion, first_history
from ..analysis.matching import declared_name
from ..api.rescore import CurrentChecks
from ..records.run import Run
from ..records.storage import load_run, newest_run, save_run
from ..reports.lines import Line, print_lines
from ..support.errors import InputError
from ..support.files import refuse_to_overwrite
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
    refuse_to_overwrite([output], [source])
    stored, replaced = load_run(source), _replaced(output, force=arguments.force)
    today = CurrentChecks(corpus, [stored], must_exist=bool(arguments.corpus))
    first = replaced if replaced and not replaced.history else None
    today.grade_offline(stored, first)
    today.stamp(stored)
    _must_be_whole(stored)
    if first:
        first.history = first_history(first, today.checks)
    promotion = Promotion(stored, replaced, today.config, today.checks)
    objections = list(promotion.objections())
    if objections and not arguments.force:
        reasons = "".join(f"\n  {objection}" for objection in objections)
        raise InputError(f"{source}: not promoted, because{reasons}\nTo make it the baseline anyway, add --force.")
    stored.history = promotion.history
    save_run(stored, output, as_baseline=True)
    variants = ",".join(dict.fromkeys(declared_name(stored, name) for name in stored.written_variants))
    options = ["--variants", variants, "--samples", stored.samples, "--model", stored.model]
    options += ["--against", output, "--reuse", output, *(["--corpus", corpus] if arguments.corpus else [])]
    print_lines(
        [
            Line(f"promoted {source} to {output}: {counted(len(stored.records), 'label')} of {listed(stored.chains)}"),
            *(Line(f"note: {objection}", "yellow") for objection in objections),
            *(Line(f"warning: {warning}", "yellow") for warning in promotion.warnings()),
            Line(f"Commit it, and gate with: pytest -p activitylabels {shlex.join(map(str, options))}"),
        ]
    )
    return 0


def _replaced(output: Path, *, force: bool) -> Run | None:
    try:
        return load_run(output) if output.exists() else None
    except InputError as error:
        if force:
            return None
        raise InputError(f"{error}\nTo replace it, and lose any history that it holds, add --force.") from None


def _must_be_whole(stored: Run) -> None:
    faults = [record.fault for record in stored.records if record.fault]
    if faults or stored.missing_chains or not stored.records:
        lacks = f"{counted(len(faults), 'error')} and {counted(len(stored.missing_chains), 'missing chain')}"
        first = f"\nThe first error: {faults[0]}" if faults else ""
        raise InputError(
            f"{stored.path}: a baseline must be whole, and this run has {lacks}; finish it with --resume{first}"
        )
