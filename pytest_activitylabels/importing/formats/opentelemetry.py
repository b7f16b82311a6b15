"""OpenTelemetry spans are read from OTLP JSON, Jaeger JSON or a flat list."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..entry import Entry, Notes, decoded, first, mapping, number, shape, text, whole_number
from ..spans import Kind, Span
from ..trace import run_facts
from .base import Format

_SOURCE = "OpenTelemetry spans"
_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_LOGS = ("resourceLogs", "resource_logs")
_SPAN_ID = ("spanId", "span_id", "spanID", "context.span_id")
_TRACE_ID = ("traceId", "trace_id", "traceID", "context.trace_id")
_PARENT_ID = ("parentSpanId", "parent_span_id", "parentSpanID", "parent_id", "parentId")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
_END = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_NO_ERROR_CODES = ("", "0", "1", "OK", "UNSET")


_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "completion", "llm"), "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent", "workflow"), "agent"),
}
_NOT_MODELS = ("chain", "task", "embedding", "embeddings", "guardrail", "evaluator", "prompt")
_KIND = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
# After the two conventions come the names that the AI SDK, Google's ADK, Pydantic AI and OpenLLMetry use.
_REQUEST = (
    *("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "llm.prompts"),
    *("ai.prompt.messages", "gcp.vertex.agent.llm_request"),
)
_REPLY = ("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages", "gcp.vertex.agent.llm_response")
TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "input.value"),
    *("ai.toolCall.args", "gcp.vertex.agent.tool_call_args", "tool_arguments", "traceloop.entity.input"),
)
_RESULT = (
    *("gen_ai.tool.call.result", "output.value"),
    *("ai.toolCall.result", "gcp.vertex.agent.tool_response", "tool_response", "traceloop.entity.output"),
)
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_WRAPPERS = ("message", "message_content", "tool_call")
_DEEPEST_NAME = 20


class _Event(NamedTuple):
    name: str
    attributes: dict[str, Any]


def _is_span(entry: Entry) -> bool:
    if entry.has(*_SPAN_ID):
        return not entry.has("role", "messages", "input")
    return entry.has("attributes") and entry.has("context", *_TRACE_ID)


def _recognises(entry: Entry) -> bool:
    return entry.has(*_RESOURCES, *_LOGS) or _is_span(entry)


def _read(entries: Iterator[Entry], notes: Notes) -> Iterator[Span]:
    for entry in entries:
        if _is_span(entry):
            yield _span(entry)
        elif entry.has(*_RESOURCES, *_LOGS):
            scopes = (scope for resource in entry.members(*_RESOURCES) for scope in resource.members(*_SCOPES))
            yield from (_span(span) for scope in scopes for span in scope.members("spans"))
            scopes = (scope for it in entry.members(*_LOGS) for scope in it.members("scopeLogs", "scope_logs"))
            for record in (record for scope in scopes for record in scope.members("logRecords", "log_records")):
                yield from _log_record(record, notes)
        elif entry.has("resourceMetrics"):
            notes.count("left out {} of metrics", "line")
        else:
            raise entry.error(f"not a span, which has a span id (found {shape(entry.data)})")


def _log_record(entry: Entry, notes: Notes) -> Iterator[Span]:
    """Instrumentations may send messages as log records, apart from the span that they belong to."""
    fields = entry.fields()
    attributes, body = _attributes(fields.get("attributes")), _value(fields.get("body"))
    name = text(first(fields, "eventName", "event_name") or attributes.get("event.name"))
    span = Span(_SOURCE, entry.place, text(first(fields, *_TRACE_ID)), text(first(fields, *_SPAN_ID)))
    if not name.startswith("gen_ai."):
        notes.count("left out {} with no message", "log record")
    elif not (span.trace and span.id):
        notes.omit("left out {} with no trace or span id", "logged message", entry.place)
    else:
        span.input, span.output = _message_events([_Event(name, attributes | mapping(body))])
        span.is_log_record = bool(span.input or span.output)
        yield span if span.is_log_record else _read_attributes(span, attributes | mapping(body), [])


def _span(entry: Entry) -> Span:
    fields = mapping(entry.fields().get("context")) | entry.data
    attributes = _attributes(first(fields, "attributes", "tags"))
    # A data frame has a column for each attribute.
    attributes |= {key.removeprefix("attributes."): it for key, it in fields.items() if key.startswith("attributes.")}
    attributes.setdefault("openinference.span.kind", fields.get("span_kind"))
    parents = [it.fields() for it in entry.members("references")] + [mapping(fields.get("parentSpanContext"))]
    span = Span(
        _SOURCE,
        entry.place,
        trace=text(first(fields, *_TRACE_ID)),
        id=text(first(fields, *_SPAN_ID, "id")),
        parent=text(first(fields, *_PARENT_ID) or first(parents[0], *_SPAN_ID)),
        name=text(first(fields, "name", "operationName")),
        started=_time(entry, first(fields, *_START), "start"),
        ended=_time(entry, first(fields, *_END), "end"),
    )
    if span.started and not span.ended and (microseconds := number(fields.get("duration"))):
        span.ended = span.started + microseconds / 1e6
    events = list(map(_event, entry.members("events", "logs", "span_events")))
    span.error = _error(fields, attributes, events)
    return _read_attributes(span, attributes, events)


def _time(entry: Entry, time: Any, which: str) -> float | None:
    """JavaScript's SDK writes seconds and nanoseconds."""
    if isinstance(time, list) and len(time) == 2:
        return (number(time[0]) or 0) + (number(time[1]) or 0) / 1e9
    return entry.time(time, which)


def _event(entry: Entry) -> _Event:
    attributes = _attributes(first(entry.fields(), "attributes", "fields"))
    return _Event(text(first(entry.data, "name", "event_name") or attributes.get("event")), attributes)


def _error(fields: dict[str, Any], attributes: dict[str, Any], events: list[_Event]) -> str | None:
    status = mapping(fields.get("status"))
    code = first(status, "code", "status_code") or fields.get("status_code") or attributes.get("otel.status_code")
    code = code or (fields["status"] if isinstance(fields.get("status"), str | int) else None)
    # The specification allows a status to have a message only if it is an error.
    if not text(code or None) and code != 0 and first(status, "message", "description"):
        code = "ERROR"
    if (
        re.sub(r"STATUS_?CODE[_.]", "", text(code).upper()) in _NO_ERROR_CODES
        and not attributes.get("error.type")
        and attributes.get("error") is not True
    ):
        return None
    raised: dict[str, Any] = next((it.attributes for it in reversed(events) if it.name == "exception"), {})
    causes = ("message", "description", "status_message", "otel.status_description", "exception.message", "error.type")
    return text(first(fields | attributes | raised | status, *causes))


def _attributes(stored: Any) -> dict[str, Any]:
    """Read attributes from a mapping, or from the list of keys and values that OTLP and Jaeger write."""
    if isinstance(stored, list):
        return {text(it.get("key")): _value(it.get("value")) for it in map(mapping, stored)}
    return dict(mapping(stored))


def _value(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    kind, value = next(iter(stored.items()), ("", None))
    if kind.startswith("array"):
        return list(map(_value, mapping(value).get("values") or []))
    if kind.startswith("kvlist"):
        return _attributes(mapping(value).get("values"))
    # OTLP writes whole numbers as text.
    return int(text(value)) if kind.startswith("int") and re.fullmatch(r"-?[0-9]{1,20}", text(value)) else value


def _read_attributes(span: Span, attributes: dict[str, Any], events: list[_Event]) -> Span:
    """Fill in a span by OpenTelemetry's GenAI conventions, new or old, or by OpenInference's."""
    if isinstance(listed := decoded(attributes.get("events")), list):
        events = events + [_Event(text(it.get("event.name")), it) for it in map(mapping, listed)]
    # Some versions of the conventions put on an event what is now an attribute of the span.
    for event in events:
        attributes = {key: it for key, it in event.attributes.items() if key.startswith("gen_ai.")} | attributes
    tree = _Attributes(attributes)
    asked, answered = _message_events(events)
    stated = text(tree.first(*_KIND)).lower()
    tool = text(tree.first(*TOOL_NAME))
    is_tool = (tool or span.name.startswith("execute_tool ")) and stated not in _NOT_MODELS
    span.kind = _KINDS.get(stated, "tool" if is_tool else "")
    if span.kind == "tool":
        span.name = tool or span.name.removeprefix("execute_tool ").removesuffix(".tool")
        span.call_id = text(tree.first(*_CALL_ID))
        span.input = _keywords(tree.first(*_ARGUMENTS, otherwise=asked[0].get("content") if asked else None))
        span.output = tree.first(*_RESULT, otherwise=answered[0].get("content") if answered else None)
        if span.output is None and any(attributes.get(name) == "" for name in _RESULT):
            span.output = ""
    else:
        request = tree.messages(*_REQUEST) or asked
        reply = tree.messages(*_REPLY) or ({"choices": answered} if answered else _ai_sdk_reply(tree))
        span.kind = span.kind or ("model" if request and stated not in _NOT_MODELS else "")
        span.input, span.output = request or tree.first("input.value"), reply or tree.first("output.value")
    span.session = text(tree.first("gen_ai.conversation.id", "session.id"))
    span.input_tokens = whole_number(tree.first(*_INPUT_TOKENS))
    span.output_tokens = whole_number(tree.first(*_OUTPUT_TOKENS))
    span.model = text(tree.first("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id"))
    stopped = decoded(tree.first("gen_ai.response.finish_reasons", "llm.finish_reason"))
    span.stop_reason = text(stopped[0] if isinstance(stopped, list) and stopped else stopped)
    span.facts = run_facts(attributes)
    return span


def _keywords(arguments: Any) -> Any:
    """smolagents and OpenLLMetry record a tool's arguments as those of a Python function."""
    fields = mapping(arguments)
    return fields["kwargs"] if fields.get("args") == [] and "kwargs" in fields else arguments


class _Attributes:
    """Attributes have dotted names, which an export may leave flat or turn into nested mappings."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self._stored = stored

    def first(self, *names: str, otherwise: Any = None) -> Any:
        return next((found for name in names if (found := _at(self._stored, name)) not in (None, "")), otherwise)

    def messages(self, *names: str) -> Any:
        """A list may be spread over many attributes, as in `llm.input_messages.0.message.role`."""
        for name in names:
            start = f"{name}."
            spread = {key.removeprefix(start): it for key, it in self._stored.items() if key.startswith(start)}
            found = {key: it for key, it in spread.items() if key[:1].isdecimal()} or self.first(name)
            if found and found != "{}":
                return _nested(found if spread else decoded(found)) if spread or name.startswith("llm.") else found
        return None


def _at(stored: dict[str, Any], name: str) -> Any:
    if name in stored:
        return stored[name]
    head, _, rest = name.partition(".")
    return _at(stored[head], rest) if rest and isinstance(stored.get(head), dict) else None


def _nested(value: Any, depth: int = 0) -> Any:
    """Turn dotted names into mappings and lists, without OpenInference's wrappers around each message and part."""
    if isinstance(value, list):
        return [_nested(it, depth) for it in value]
    if not isinstance(value, dict) or depth > _DEEPEST_NAME:
        return value
    tree: dict[str, Any] = {}
    for name, child in value.items():
        head, _, rest = name.partition(".")
        if not rest:
            tree.setdefault(head, child)
        elif isinstance(branch := tree.setdefault(head, {}), dict):
            branch[rest] = child
    tree = {key: child if key == "arguments" else _nested(child, depth + 1) for key, child in tree.items()}
    if tree and all(key.isdecimal() for key in tree):
        return [tree[key] for key in sorted(tree, key=lambda it: (len(it), it))]
    if len(tree) == 1 and (wrapper := next(iter(tree))) in _WRAPPERS:
        return tree[wrapper]
    return tree | {"content": tree["contents"]} if "contents" in tree else tree


def _message_events(events: list[_Event]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Until version 1.36 of the conventions, each message was an event."""
    asked, answered = [], []
    for name, attributes in events:
        body = attributes | mapping(first(attributes, "gen_ai.event.content", "event.body"))
        if name == "gen_ai.choice":
            inner = mapping(body.get("message")) or {"content": first(body, "message", "content")}
            answered.append(
                {"role": "assistant"} | {key: body.get(key) for key in ("tool_calls", "finish_reason")} | inner
            )
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            asked.append({"role": name.split(".")[1]} | body)
    return asked, answered


def _ai_sdk_reply(tree: _Attributes) -> dict[str, Any] | None:
    words, calls = tree.first("ai.response.text"), tree.first("ai.response.toolCalls")
    return {"role": "assistant", "content": words, "tool_calls": calls} if words or calls else None


OPENTELEMETRY = Format(_SOURCE, _recognises, _read)
