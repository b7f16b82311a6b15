"""OpenTelemetry spans are read from OTLP JSON, Jaeger JSON or a flat list."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..entry import Entry, Notes, decoded, first, mapping, number, shape, text, whole_number
from ..spans import Kind, Span, seconds
from ..trace import run_facts
from .base import Format

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_SPAN_ID = ("spanId", "span_id", "spanID", "context.span_id")
_TRACE_ID = ("traceId", "trace_id", "traceID", "context.trace_id")
_PARENT_ID = ("parentSpanId", "parent_span_id", "parentSpanID", "parent_id", "parentId")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
_END = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_ERROR_CODES = ("2", "ERROR", "STATUS_CODE_ERROR", "STATUSCODE.ERROR")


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


class Event(NamedTuple):
    name: str
    attributes: dict[str, Any]


def _is_span(entry: Entry) -> bool:
    if entry.has(*_SPAN_ID):
        return not entry.has("role", "messages", "input")
    return entry.has("attributes") and entry.has("context", *_TRACE_ID)


def _recognises(entry: Entry) -> bool:
    return entry.has(*_RESOURCES) or _is_span(entry)


def _read(entries: Iterator[Entry], notes: Notes) -> Iterator[Span]:
    for entry in entries:
        if _is_span(entry):
            yield _span(entry)
        elif entry.has(*_RESOURCES):
            scopes = (scope for resource in entry.members(*_RESOURCES) for scope in resource.members(*_SCOPES))
            yield from (_span(span) for scope in scopes for span in scope.members("spans"))
        elif entry.has("resourceLogs", "resourceMetrics"):
            notes.count("left out {} of logs or metrics", "line")
        else:
            raise entry.error(f"not a span, which has a span id (found {shape(entry.data)})")


def _span(entry: Entry) -> Span:
    fields = mapping(entry.fields().get("context")) | entry.data
    attributes = _attributes(first(fields, "attributes", "tags"))
    # A data frame has a column for each attribute.
    attributes |= {key.removeprefix("attributes."): it for key, it in fields.items() if key.startswith("attributes.")}
    attributes.setdefault("openinference.span.kind", fields.get("span_kind"))
    parents = [it.fields() for it in entry.members("references")] + [mapping(fields.get("parentSpanContext"))]
    span = Span(
        "OpenTelemetry spans",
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
    events = list(map(_event, entry.members("events", "logs")))
    span.error = _error(fields, attributes, events)
    return read_attributes(span, attributes, events)


def _time(entry: Entry, time: Any, which: str) -> float | None:
    """JavaScript's SDK writes seconds and nanoseconds."""
    if isinstance(time, list) and len(time) == 2:
        return (number(time[0]) or 0) + (number(time[1]) or 0) / 1e9
    return seconds(entry, time, which)


def _event(entry: Entry) -> Event:
    attributes = _attributes(first(entry.fields(), "attributes", "fields"))
    return Event(text(first(entry.data, "name", "event_name") or attributes.get("event")), attributes)


def _error(fields: dict[str, Any], attributes: dict[str, Any], events: list[Event]) -> str | None:
    status = mapping(fields.get("status"))
    code = first(status, "code", "status_code") or first(fields | attributes, "status_code", "otel.status_code")
    if (
        text(code).upper() not in _ERROR_CODES
        and not attributes.get("error.type")
        and attributes.get("error") is not True
    ):
        return None
    raised: dict[str, Any] = next((it.attributes for it in reversed(events) if it.name == "exception"), {})
    causes = ("message", "description", "status_message", "otel.status_description", "exception.message", "error.type")
    return text(first(fields | attributes | raised | status, *causes))


def _attributes(stored: Any) -> dict[str, Any]:
    """From a mapping, or from the list of keys and values that OTLP and Jaeger write."""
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


def read_attributes(span: Span, attributes: dict[str, Any], events: list[Event]) -> Span:
    if isinstance(listed := decoded(attributes.get("events")), list):
        events = events + [Event(text(it.get("event.name")), it) for it in map(mapping, listed)]
    # What is the span's attribute today was an event's in some versions.
    for event in events:
        attributes = {key: it for key, it in event.attributes.items() if key.startswith("gen_ai.")} | attributes
    tree = _Attributes(attributes)
    asked, answered = _message_events(events)
    stated = text(tree.first(*_KIND)).lower()
    tool = text(tree.first(*TOOL_NAME))
    span.kind = _KINDS.get(stated, "tool" if tool and not stated else "")
    if span.kind == "tool":
        span.name = tool or span.name.removeprefix("execute_tool ").removesuffix(".tool")
        span.call_id = text(tree.first(*_CALL_ID))
        span.input = tree.first(*_ARGUMENTS) or (asked[0].get("content") if asked else None)
        span.output = tree.first(*_RESULT, otherwise=answered[0].get("content") if answered else None)
    else:
        request, reply = tree.messages(*_REQUEST) or asked, tree.messages(*_REPLY) or answered or _ai_sdk_reply(tree)
        span.kind = span.kind or ("model" if request and stated not in _NOT_MODELS else "")
        span.input, span.output = request or tree.first("input.value"), reply or tree.first("output.value")
    span.session = text(tree.first("gen_ai.conversation.id", "session.id"))
    span.input_tokens = whole_number(tree.first(*_INPUT_TOKENS))
    span.output_tokens = whole_number(tree.first(*_OUTPUT_TOKENS))
    span.cost = number(tree.first("llm.cost.total", "gen_ai.usage.cost"))
    span.facts = run_facts(attributes)
    return span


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
    """Dotted names as mappings and lists, less the wrappers that OpenInference puts around each message and part."""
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


def _message_events(events: list[Event]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Until version 1.36 of the conventions, each message was an event."""
    asked, answered = [], []
    for name, attributes in events:
        body = attributes | mapping(first(attributes, "gen_ai.event.content", "event.body"))
        if name == "gen_ai.choice":
            inner = mapping(body.get("message")) or {"content": first(body, "message", "content")}
            answered.append({"role": "assistant", "tool_calls": body.get("tool_calls")} | inner)
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            asked.append({"role": name.split(".")[1]} | body)
    return asked, answered[:1]


def _ai_sdk_reply(tree: _Attributes) -> dict[str, Any] | None:
    words, calls = tree.first("ai.response.text"), tree.first("ai.response.toolCalls")
    return {"role": "assistant", "content": words, "tool_calls": calls} if words or calls else None


OPENTELEMETRY = Format("OpenTelemetry spans", _recognises, _read)
