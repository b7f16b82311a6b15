"""Langfuse's observations, traces and scores: from its API, its UI or its exports to blob storage."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ...support.text import shortened
from ..entry import Entry, Notes, first, mapping, number, shape, text
from ..spans import Kind, Span, seconds
from ..trace import REWARD, run_facts, token_counts
from .base import Format
from .opentelemetry import TOOL_NAME

_SOURCE = "a Langfuse export"
_KINDS: dict[str, Kind] = {"GENERATION": "model", "": "model", "TOOL": "tool", "AGENT": "agent"}
_OTHER_TYPES = ("SPAN", "EVENT", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_TRACE_FIELDS = ("bookmarked", "public", "htmlpath", "sessionid", "projectid")


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    """The API writes traceId, a file export trace_id, and CSV headers are read in lower case."""
    return name.lower().replace("_", "")


def _fields(entry: Entry) -> dict[str, Any]:
    return {_plain(name): value for name, value in entry.fields().items()}


def _is_observation(fields: dict[str, Any]) -> bool:
    if "starttime" in fields:
        return not fields.keys().isdisjoint(("traceid", "type", "input"))
    return "traceid" in fields and "input" in fields


def _is_score(fields: dict[str, Any]) -> bool:
    return {"traceid", "name", "value"} <= fields.keys()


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
            yield from _score(entry, text(fields["traceid"]))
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
    span.started = seconds(head, fields.get("timestamp"))
    yield span
    # The API's list of traces gives only the ids of their observations and scores.
    for member in entry.members("observations"):
        if isinstance(member.data, dict):
            yield _observation(member, {"traceid": trace} | _fields(member), notes)
    for member in head.members("scores") if isinstance(fields.get("scores"), list) else ():
        if isinstance(member.data, dict):
            yield from _score(member, trace)


def _score(entry: Entry, trace: str) -> Iterator[Span]:
    if (name := text(entry.data.get("name")).lower()) in REWARD:
        yield Span(_SOURCE, entry.place, trace, f"score {name}", facts={name: entry.data.get("value")})


def _observation(entry: Entry, fields: dict[str, Any], notes: Notes) -> Span:
    kind = text(fields.get("type")).upper()
    if kind not in _KINDS and kind not in _OTHER_TYPES:
        notes.count("left out {} of an unknown type", "observation", example=f"{entry.place}: {shortened(kind, 40)}")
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
        started=seconds(entry, fields.get("starttime")),
        ended=seconds(entry, fields.get("endtime"), "end"),
        input=fields.get("input"),
        output=fields.get("output"),
        error=text(fields.get("statusmessage")) if text(fields.get("level")).upper() == "ERROR" else None,
        session=text(fields.get("sessionid")),
        cost=number(first(fields, "totalcost", "calculatedtotalcost")),
        facts=run_facts(metadata | {"experiment_item_id": fields.get("experimentitemid") or None}),
    )
    span.input_tokens, span.output_tokens = token_counts(fields.get("usagedetails") or fields.get("usage"))
    if tool := text(first(attributes, *TOOL_NAME)):
        span.kind, span.name = "tool", tool
        span.call_id = text(first(attributes, "gen_ai.tool.call.id", "ai.toolCall.id"))
    return span


LANGFUSE = Format("Langfuse", _recognises, _read)
