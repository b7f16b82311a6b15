"""`activitylabels rescore`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis.assessment import Assessment
from ..api.asking import with_models
from ..api.rescore import CurrentChecks
from ..records.run import PRODUCTION, Run, production_records
from ..records.storage import load_run, newest_run, save_run, time_as_name
from ..reports.lines import Line, print_lines
from ..reports.terminal import summary
from ..reports.writing import write_reports
from ..support.errors import InputError
from ..sweep.plan import choose_control
from .common import add_corpus, add_max_cost, add_stored_run, corpus_folder, results_folder


def add_arguments(parser: ArgumentParser) -> None:
    add_stored_run(parser)
    add_corpus(parser)
    parser.add_argument("--against", type=Path, metavar="FILE", help="also gate on this stored run")
    parser.add_argument("--control", metavar="NAME", help="the variant that others are compared with")
    parser.add_argument("--ask", action="store_true", help="ask judges for the answers that are not stored")
    add_max_cost(parser)


def run(arguments: Namespace) -> int:
    results, corpus = results_folder(arguments), corpus_folder(arguments)
    if arguments.max_cost is not None and not arguments.ask:
        raise InputError("--max-cost has no effect without --ask")
    stored = load_run(arguments.file or newest_run(results))
    if not any(record.label is not None for record in stored.records):
        why = (stored.manifest and stored.manifest.stopped) or next((it.error for it in stored.records), "it is empty")
        raise InputError(f"{stored.path}: {'this' if arguments.file else 'the newest'} run has no labels: {why}")
    against = load_run(arguments.against) if arguments.against else None
    control = stored.manifest.control if stored.manifest else None
    if arguments.control:
        control = choose_control(arguments.control, stored.chains, stored.cases.values())
    if control == PRODUCTION and control not in stored.chains:
        stored.production = production_records(stored.cases.values(), stored.records)
    today = CurrentChecks(corpus, filter(None, [against, stored]), must_exist=bool(arguments.corpus))
    if today.corpus:
        for name in stored.written_variants:
            today.corpus.check_model_entries(stored.model_of(name))
    lines = [Line(f"rescoring {stored.path}")]
    if arguments.ask:
        lines += _grade_asking(today, stored, against, results, arguments.max_cost)
    else:
        today.grade_offline(stored, against)
    assessment = Assessment(stored, today.config, today.checks, control, against, today.warnings, offline=True)
    print_lines([*lines, *summary(assessment, evidence=True)])
    print_lines(Line(f"wrote {path}") for path in write_reports(assessment, results, corpus))
    return 0 if assessment.passed else 1


def _grade_asking(
    today: CurrentChecks, stored: Run, against: Run | None, results: Path, max_cost: float | None
) -> list[Line]:
    """The answers go into a new record, since a stored one is never altered."""

    known = {asked: answer for it in (against, stored) if it for asked, answer in it.answers.items()}
    _, bought = with_models(
        lambda ask: today.grade(stored, against, ask),
        config=today.config,
        project=today.project,
        results=results,
        known=known.values(),
        max_cost=max_cost,
    )
    if all(asked in known and known[asked].text == it.text for asked, it in bought.answers.items()):
        return [Line(str(bought))]
    stored.answers, stored.path = bought.answers, results / f"{time_as_name()}.json"
    today.stamp(stored)
    save_run(stored, stored.path)
    return [Line(str(bought)), Line(f"wrote {stored.path}")]
