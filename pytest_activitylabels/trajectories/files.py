"""Telling the files that hold their own conditions from traces, and writing an evaluation in the shape it came in."""

from collections.abc import Iterator
from pathlib import Path

from ..support.errors import InputError
from ..support.json_files import is_json_lines, read_json, read_json_lines
from .evaluation import Evaluation
from .lab.artifact import artifact_json
from .lab.comparison import evaluate_experiment
from .lab.loading import read_experiment
from .stored import SCHEMA, agent_runs_json, read_agent_runs


def read_evaluation(path: Path) -> Evaluation | None:
    """Of a file in Agent Eval Lab's formats, or of our own artifact. None for anything else, which may be traces."""
    try:
        by_lines = is_json_lines(path)
        first = next(read_json_lines(path, []), None) if by_lines else read_json(path)
    except InputError:
        return None
    if first is None or not isinstance(first.data, dict):
        return None
    keys, schema = first.data.keys(), str(first.data.get("schema"))
    if schema == SCHEMA:
        return read_agent_runs(first)
    has_its_parts = keys >= {"recordType", "data"} or ("manifest" in keys and keys & {"runs", "results"})
    if has_its_parts or schema.startswith("agent-eval-lab"):
        return evaluate_experiment(read_experiment(path, None if by_lines else first))
    return None


def evaluation_json(evaluation: Evaluation) -> Iterator[str]:
    return artifact_json(evaluation, evaluation.experiment) if evaluation.experiment else agent_runs_json(evaluation)
