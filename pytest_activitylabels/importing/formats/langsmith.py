"""LangSmith's runs: a flat list, a tree, or the log of operations that its SDK sends."""

from collections.abc import Iterator
from typing import Any

from ..entry import Entry, Notes, first, mapping, number, shape, text
from ..spans import Kind, Span, seconds
from ..trace import REWARD, run_facts, token_counts
from .base import Format

_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool"}


def _recognises(entry: Entry) -> bool:
    return entry.has("run_type", "dotted_order")


def _read(entries: Iterator[Entry], notes: Notes) -> Iterator[Span]:
    for entry in entries:
        yield from _runs(entry, "", "")


def _runs(entry: Entry, trace: str, parent: str) -> Iterator[Span]:
    fields = entry.fields()
    if not entry.has("run_type", "dotted_order", "operation"):
        raise entry.error(f"not a LangSmith run, which has a `run_type` (found {shape(fields)})")
    metadata = mapping(mapping(fields.get("extra")).get("metadata")) | mapping(fields.get("metadata"))
    run_type, parent = text(fields.get("run_type")).lower(), text(fields.get("parent_run_id")) or parent
    feedback = mapping(fields.get("feedback_stats"))
    scores = {name: mapping(feedback[name]).get("avg") for name in REWARD if name in feedback}
    span = Span(
        "a LangSmith export",
        entry.place,
        trace=text(fields.get("trace_id")) or trace or parent or text(first(fields, "id", "run_id")),
        id=text(first(fields, "id", "run_id")),
        parent=parent,
        kind=_KINDS.get(run_type, "agent" if run_type == "chain" and not parent else ""),
        name=text(fields.get("name")),
        started=seconds(entry, fields.get("start_time")),
        ended=seconds(entry, fields.get("end_time"), "end"),
        input=_sole(fields.get("inputs"), "input"),
        output=_sole(fields.get("outputs"), "output"),
        error=text(fields.get("error")) or None,
        # A run's own `session_id` is its project.
        session=text(first(metadata, "thread_id", "session_id", "conversation_id")),
        cost=number(fields.get("total_cost")),
        facts=run_facts(metadata | scores | {"reference_example_id": fields.get("reference_example_id")}),
    )
    usage = mapping(mapping(fields.get("outputs")).get("llm_output")).get("token_usage")
    span.input_tokens, span.output_tokens = token_counts(usage or fields)
    yield span
    for child in entry.members("child_runs"):
        yield from _runs(child, span.trace, span.id)


def _sole(value: Any, key: str) -> Any:
    """LangSmith wraps whatever is not a mapping in one."""
    fields = mapping(value)
    return fields[key] if fields.keys() == {key} else value


LANGSMITH = Format("LangSmith", _recognises, _read)
