"""LangSmith's runs are read from a flat list, a tree, or the log of operations that its SDK sends."""

from collections.abc import Iterator
from typing import Any

from ...support.text import shortened
from ..entry import Entry, Notes, first, mapping, shape, text
from ..spans import Kind, Span
from ..trace import REWARD, plain_name, run_facts, token_counts
from .base import Format

_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool"}
_OTHER_TYPES = ("chain", "retriever", "embedding", "prompt", "parser")


def _recognises(entry: Entry) -> bool:
    return entry.has("run_type", "dotted_order")


def _read(entries: Iterator[Entry], notes: Notes) -> Iterator[Span]:
    for entry in entries:
        yield from _runs(entry, "", "", notes)


def _runs(entry: Entry, trace: str, parent: str, notes: Notes) -> Iterator[Span]:
    fields = entry.fields()
    if not entry.has("run_type", "dotted_order", "operation"):
        raise entry.error(f"not a LangSmith run, which has a `run_type` (found {shape(fields)})")
    metadata = mapping(mapping(fields.get("extra")).get("metadata")) | mapping(fields.get("metadata"))
    parameters = mapping(mapping(fields.get("extra")).get("invocation_params"))
    run_type, parent = text(fields.get("run_type")).lower(), text(fields.get("parent_run_id")) or parent
    feedback = mapping(fields.get("feedback_stats"))
    scores = [(name, mapping(it).get("avg")) for name, it in feedback.items() if plain_name(name) in REWARD]
    # LangSmith's own status only says whether the run raised, so "success" there is no outcome.
    status = text(fields.get("status")).lower()
    if run_type and run_type not in _KINDS and run_type not in _OTHER_TYPES:
        notes.gap("left out {} of an unknown type", "run", example=f"{entry.place}: {shortened(run_type, 40)}")
    # With `hide_inputs` and `hide_outputs`, the SDK sends empty mappings.
    is_hidden = fields.get("inputs") == {} and not fields.get("outputs")
    span = Span(
        "a LangSmith export",
        entry.place,
        trace=text(fields.get("trace_id")) or trace or parent or text(first(fields, "id", "run_id")),
        id=text(first(fields, "id", "run_id")),
        parent=parent,
        kind=_KINDS.get(run_type, "agent" if run_type == "chain" and not parent else ""),
        name=text(fields.get("name")),
        started=entry.time(fields.get("start_time")),
        ended=entry.time(fields.get("end_time"), "end"),
        input=None if is_hidden else _sole(fields.get("inputs"), "input"),
        output=_sole(fields.get("outputs") or None, "output"),
        error=text(fields.get("error")) or (status if status in ("error", "interrupted") else None),
        is_pending=status == "pending",
        # A run's own `session_id` is its project.
        session=text(first(metadata, "thread_id", "session_id", "conversation_id")),
        model=text(metadata.get("ls_model_name") or first(parameters, "model", "model_name")),
        facts=run_facts(metadata | {"reference_example_id": fields.get("reference_example_id")}) + scores,
    )
    usage = mapping(mapping(fields.get("outputs")).get("llm_output")).get("token_usage")
    span.input_tokens, span.output_tokens = token_counts(usage or fields)
    yield span
    for child in entry.members("child_runs"):
        yield from _runs(child, span.trace, span.id, notes)


def _sole(value: Any, key: str) -> Any:
    """LangSmith wraps whatever is not a mapping in one."""
    fields = mapping(value)
    return fields[key] if fields.keys() == {key} else value


LANGSMITH = Format("LangSmith", _recognises, _read)
