"""The task, trial and outcome that people record beside a run's messages or in its metadata."""

import math
from typing import Any

from .trace import Trace
from .values import first, mapping, number, text, whole_number

_TASK = ("task_id", "taskId", "instance_id", "dataset_item_id", "experiment_item_id", "reference_example_id", "task")
_TRIAL = ("trial", "trial_id", "repeat", "epoch")
REWARD = ("reward", "success", "passed", "resolved")
_FACTS = {*_TASK, *_TRIAL, *REWARD}
_VERDICTS = dict.fromkeys(("true", "yes", "pass", "passed"), 1.0) | dict.fromkeys(
    ("false", "no", "fail", "failed"), 0.0
)


def run_facts(fields: dict[str, Any]) -> dict[str, Any]:
    """Those of the fields, or of their `metadata`, that `describe_run` reads."""
    fields = mapping(fields.get("metadata")) | fields
    return {name: it for name, it in fields.items() if name in _FACTS and isinstance(it, str | int | float)}


def describe_run(trace: Trace, fields: dict[str, Any]) -> Trace:
    if not fields:
        return trace
    facts = run_facts(fields)
    trace.task = text(first(facts, *_TASK)) or trace.task
    trace.trial = whole_number(first(facts, *_TRIAL))
    reward = text(first(facts, *REWARD)).lower()
    trace.reward = _VERDICTS.get(reward, number(reward))
    if trace.reward is None and text((mapping(fields.get("metadata")) | fields).get("reward")):
        trace.reward = math.nan  # Grading refuses it. Taken for no reward, it would let the run pass by its status.
    return trace


def token_counts(usage: Any) -> tuple[int | None, int | None]:
    """Of input and output."""
    usage = mapping(usage)
    sent = first(usage, "input_tokens", "prompt_tokens", "inputTokens", "promptTokens", "input")
    written = first(usage, "output_tokens", "completion_tokens", "outputTokens", "completionTokens", "output")
    return whole_number(sent), whole_number(written)
