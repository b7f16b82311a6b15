"""Langfuse's observations, traces and scores are read from its API, its UI or its exports to blob storage."""

from collections.abc import Iterator
from typing import Any

from ...support.text import shortened
from ..entry import Entry, Notes, first, mapping, shape, text
from ..spans import Kind, Span
from ..trace import REWARD, plain_name, run_facts, token_counts
from .base import Format
from .opentelemetry import TOOL_NAME

_SOURCE = "a Langfuse export"
_KINDS: dict[str, Kind] = {"GENERATION": "model", "": "model", "TOOL": "tool", "AGENT": "agent"}
_OTHER_TYPES = ("SPAN", "EVENT", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_TRACE_FIELDS = ("bookmarked", "public", "htmlpath", "sessionid", "projectid")


def _fields(entry: Entry) -> dict[str, Any]:
    return {plain_name(name): value for name, value in entry.fields().items()}


def _is_observation(fields: dict[str, Any]) -> bool:
    if "starttime" in fields:
        return not fields.keys().isdisjoint(("traceid", "type", "input"))
    return "traceid" in fields and "input" in fields


def _is_score(fields: dict[str, Any]) -> bool:
    return "name" in fields and "value" in fields and not fields.keys().isdisjoint(("traceid", "subject", "datatype"))


def _is_trace(fields: dict[str, Any]) -> bool:
    return {"id", "timestamp", "input"} <= fields.keys() and not fields.keys().isdisjoint(_TRACE_FIELDS)


def _recognises(entry: Entry) -> bool:
    if not isinstance(entry.data, dict) or entry.has("role", "messages"):
        return False
    fields = _fields(entry)
    is_whole_trace = "observations" in fields and ("trace" in fields or "id" in fields)
    return is_whole_trace or _is_observation(fields) or _is_score(fields) or _is_trace(fields)


def _read(entries: Iterator[Entry], notes: Notes) -> Iterator[Span]:
    for entry in entries:
        fields = _fields(entry)
        if _is_observation(fields):
            yield _observation(entry, fields, notes)
        elif _is_score(fields):
            yield from _score(entry, _scored_trace(fields), notes)
        elif "observations" in fields or _is_trace(fields):
            yield from _whole_trace(entry, notes)
        else:
            raise entry.error(f"not a Langfuse observation, which has a `startTime` (found {shape(entry.data)})")


def _whole_trace(entry: Entry, notes: Notes) -> Iterator[Span]:
    head = entry.child("trace") if entry.has("trace") else entry
    fields = _fields(head)
    trace = text(fields.get("id"))
    span = Span(_SOURCE, head.place, trace, f"trace {trace}", kind="agent", session=text(fields.get("sessionid")))
    span.input, span.output, span.facts = fields.get("input"), fields.get("output"), run_facts(head.data)
    span.started = head.time(fields.get("timestamp"))
    yield span
    # The API's list of traces gives only the ids of their observations and scores.
    for member in entry.members("observations"):
        if isinstance(member.data, dict):
            yield _observation(member, {"traceid": trace} | _fields(member), notes)
        else:
            yield Span(_SOURCE, member.place, trace, text(member.data), is_only_named=True)
    for member in head.members("scores") if isinstance(fields.get("scores"), list) else ():
        if isinstance(member.data, dict):
            yield from _score(member, trace, notes)


def _scored_trace(fields: dict[str, Any]) -> str:
    """Version 3 of the API names what a score is for under `subject`: a trace, an observation or something wider."""
    subject = mapping(fields.get("subject"))
    is_trace = text(subject.get("kind")).lower() == "trace"
    return text(fields.get("traceid") or (subject.get("id") if is_trace else first(subject, "traceId", "trace_id")))


def _score(entry: Entry, trace: str, notes: Notes) -> Iterator[Span]:
    fields = _fields(entry)
    name = text(fields.get("name"))
    if plain_name(name) not in REWARD:
        return
    if not trace:
        notes.omit("left out {} for no single trace", "score", entry.place)
    else:
        # The number of a category is only its place in a list.
        is_category = text(fields.get("datatype")).upper() == "CATEGORICAL"
        value = first(fields, "stringvalue", "value") if is_category else fields.get("value")
        yield Span(_SOURCE, entry.place, trace, f"score {name}", facts=[(name, value)])


def _observation(entry: Entry, fields: dict[str, Any], notes: Notes) -> Span:
    kind = text(fields.get("type")).upper()
    if kind not in _KINDS and kind not in _OTHER_TYPES:
        notes.gap("left out {} of an unknown type", "observation", example=f"{entry.place}: {shortened(kind, 40)}")
    metadata = mapping(fields.get("metadata"))
    # What came in through OpenTelemetry keeps its attributes here.
    attributes = mapping(metadata.get("attributes"))
    span = Span(
        _SOURCE,
        entry.place,
        trace=text(fields.get("traceid")),
        id=text(fields.get("id")),
        parent=text(fields.get("parentobservationid")),
        kind=_KINDS.get(kind, ""),
        name=text(fields.get("name")),
        started=entry.time(fields.get("starttime")),
        ended=entry.time(fields.get("endtime"), "end"),
        input=fields.get("input"),
        output=fields.get("output"),
        error=text(fields.get("statusmessage")) if text(fields.get("level")).upper() == "ERROR" else None,
        session=text(fields.get("sessionid")),
        model=text(first(fields, "model", "providedmodelname")),
        facts=run_facts(metadata | {"experiment_item_id": fields.get("experimentitemid") or None}),
    )
    span.input_tokens, span.output_tokens = token_counts(fields.get("usagedetails") or fields.get("usage"))
    if tool := text(first(attributes, *TOOL_NAME)):
        span.kind, span.name = "tool", tool
        span.call_id = text(first(attributes, "gen_ai.tool.call.id", "ai.toolCall.id"))
    return span


LANGFUSE = Format("Langfuse", _recognises, _read)
