"""`activitylabels evaluate` grades recorded agent runs and compares their conditions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api.agents import AgentRuns, RunSource
from ..corpus.project import find_project, load_project_code
from ..reports.lines import Line, print_lines, verdict_lines
from ..reports.trajectories import evaluation_lines, evaluation_markdown
from ..support.errors import InputError
from ..support.files import refuse_to_overwrite, write_atomically
from ..support.json_files import json_text
from ..trajectories.aggregate import aggregate_summary
from ..trajectories.artifact import evaluation_json
from . import common


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        action="append",
        required=True,
        metavar="[NAME=]FILE",
        help="traces, trajectories or graded results; repeat it with names to compare each condition with the first",
    )
    parser.add_argument("--expectations", type=Path, metavar="FILE", help="what each task must do")
    parser.add_argument("--select", metavar="PATH", help="the path to the messages, in a format of your own")
    parser.add_argument("--output", type=Path, metavar="FILE", help="the JSON artifact to write")
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--markdown", type=Path, metavar="FILE", help="write a report that lists the failed runs")
    forms.add_argument(
        "--aggregate-only", action="store_true", help="write counts alone, with no task or trajectory text"
    )
    common.add_results(parser)
    common.add_max_cost(parser)


def run(arguments: Namespace) -> int:
    sources, output, markdown = list(map(RunSource.typed, arguments.input)), arguments.output, arguments.markdown
    if arguments.aggregate_only and not output:
        raise InputError("--aggregate-only has no effect without --output")
    refuse_to_overwrite([output, markdown], [arguments.expectations, *(it.path for it in sources)])
    runs = AgentRuns(lambda: load_project_code(find_project().corpus), arguments.expectations, arguments.select)
    evaluation = runs.read(sources)
    runs.refuse_idle_options(arguments.max_cost)
    spending = runs.judge(find_project().corpus, common.results_folder(arguments), arguments.max_cost)
    if markdown:
        write_atomically(markdown, evaluation_markdown(evaluation, evaluation.ungraded))
    if output:
        aggregate = arguments.aggregate_only
        write_atomically(output, json_text(aggregate_summary(evaluation)) if aggregate else evaluation_json(evaluation))
    written = [f"wrote {path}" for path in (output, markdown) if path]
    errors = verdict_lines(evaluation.ungraded, evidence=True)
    print_lines([*evaluation_lines(evaluation), *errors, *map(Line, spending + written)])
    return 1 if evaluation.errors else 0
