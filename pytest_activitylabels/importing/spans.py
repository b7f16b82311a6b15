"""The spans that tracing tools record are put together into traces."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from .entry import Notes, UnknownShapeError, decoded
from .messages.dialects import could_hold_calls, is_cut_off, read_envelope, reply_messages
from .messages.parts import Conversation, unwrapped
from .trace import (
    ABOUT_THEIR_HOLDER,
    REWARD,
    Fact,
    Generation,
    Message,
    Role,
    ToolCall,
    Trace,
    describe_run,
    plain_name,
)

Kind = Literal["model", "tool", "agent", ""]

# Calls that never ran are forgotten in the end, or matching would take quadratic time.
_MOST_WAITING = 1000


@dataclass(slots=True)
class Span:
    """A span holds what Langfuse, LangSmith and OpenTelemetry all record of one piece of work."""

    source: str
    place: str
    trace: str
    id: str
    parent: str = ""
    kind: Kind = ""
    name: str = ""
    started: float | None = None
    ended: float | None = None
    input: Any = None
    """The input is a request or a tool's arguments, as the export has them."""
    output: Any = None
    error: str | None = None
    call_id: str = ""
    session: str = ""
    model: str = ""
    stop_reason: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    is_pending: bool = False
    is_only_named: bool = False
    """An export may name a span that it does not hold."""
    is_log_record: bool = False
    """A log record holds one message of the span that has its id."""
    facts: list[Fact] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        """Every span is pickled into a spool, which takes half as long without the names of its fields."""
        return Span, _FIELDS(self)


_FIELDS = attrgetter(*Span.__match_args__)


class _Exchange(NamedTuple):
    sent: Conversation
    reply: Conversation

    @property
    def uses_tools(self) -> bool:
        return bool(self.sent.call_count or self.sent.stray_results or self.reply.call_count)


def assemble(recorded: list[Span], notes: Notes) -> Trace:
    """Make one trace of the spans that share a trace id."""
    by_id = _merged(recorded)
    spans = sorted(by_id.values(), key=lambda it: it.started or 0)
    models = [it for it in spans if it.kind == "model"]
    requests = _innermost([it for it in models if it.input or it.output], by_id)
    exchanges = {span.id: _exchange(span, notes) for span in requests}
    billed = _innermost([it for it in models if it.input_tokens or it.output_tokens], by_id)
    timeline = _timeline(spans, by_id, exchanges)
    trace = Trace(
        spans[0].source,
        recorded[0].place,
        id=spans[0].trace,
        session=next((it.session for it in spans if it.session), ""),
        started=min((time for it in spans for time in (it.started, it.ended) if time is not None), default=None),
        messages=timeline.messages,
        generations=[_generation(span, exchanges[span.id]) for span in requests],
        input_tokens=_total(it.input_tokens for it in billed),
        output_tokens=_total(it.output_tokens for it in billed),
        gaps=[*(gap for it in recorded for gap in it.gaps), *timeline.gaps, *_unrecorded(recorded, by_id)],
        other_spans={it.name for it in spans if not it.kind and it.parent},
    )
    trace.error = _crash(spans, by_id, answered=trace.ends_in_an_answer)
    trace.is_run = any(it.kind in ("model", "tool") or (it.kind and trace.error) for it in spans)
    trace.ended = _has_its_end(spans, by_id, answered=trace.ends_in_an_answer)
    if any(_gave_the_last_message(it, trace) and is_cut_off(it.reply, it.stop_reason) for it in trace.generations):
        trace.ended = False
    facts = [
        fact
        for span in reversed(spans)
        for fact in span.facts
        if _is_about_the_run(fact, span, is_root=span.parent not in by_id)
    ]
    return describe_run(trace, facts)


def _gave_the_last_message(generation: Generation, trace: Trace) -> bool:
    return bool(generation.reply and trace.messages) and generation.reply[-1] is trace.messages[-1]


def _is_about_the_run(fact: Fact, span: Span, *, is_root: bool) -> bool:
    """A status on an inner span, or `success` on a tool's, speaks of that span alone."""
    name = plain_name(fact[0])
    if name in ABOUT_THEIR_HOLDER:
        return is_root and span.kind not in ("model", "tool")
    return name == "reward" or name not in REWARD or span.kind != "tool"


def _merged(spans: list[Span]) -> dict[str, Span]:
    """Join the records of each span: pages of an export may overlap, and a log may hold a start apart from its end."""
    by_id: dict[str, Span] = {}
    logged: dict[str, list[Span]] = defaultdict(list)
    for position, span in enumerate(spans, start=1):
        if span.is_log_record:
            logged[span.id].append(span)
        if span.is_log_record or span.is_only_named:
            continue
        span.id = span.id or str(position)
        if (known := by_id.get(span.id)) and _are_different_calls(known, span):
            span.id = f"{span.id} {position}"
        if (known := by_id.setdefault(span.id, span)) is not span:
            span.facts = known.facts + span.facts
            for name in Span.__match_args__:
                if (value := getattr(span, name)) or getattr(known, name) is None:
                    setattr(known, name, value)
    for key, records in logged.items():
        sent = [message for record in records for message in record.input]
        choices = [message for record in records for message in record.output]
        span = by_id.setdefault(key, records[0])
        span.kind, span.input = span.kind or "model", sent or span.input
        span.output = {"choices": choices} if choices else span.output
    return by_id


def _are_different_calls(known: Span, span: Span) -> bool:
    differ = (a and b and a != b for a, b in [(known.name, span.name), (known.input, span.input)])
    return "tool" in (known.kind, span.kind) and any(differ)


def _innermost(models: list[Span], by_id: dict[str, Span]) -> list[Span]:
    """A framework and the SDK under it may each record the same request. A tool's own requests are new ones."""
    outer: set[str] = set()
    for span in models:
        while (parent := by_id.get(span.parent)) and parent.kind != "tool" and parent.id not in outer:
            outer.add((span := parent).id)
    return [it for it in models if it.id not in outer]


def _exchange(span: Span, notes: Notes) -> _Exchange:
    def read(side: str, role: Role) -> Conversation:
        conversation, value = Conversation(notes), getattr(span, side)
        try:
            read_envelope(conversation, value, role)
        except UnknownShapeError as error:
            conversation = Conversation(notes)
            remark, example = f"left out the {side} of {{}}, whose shape is unknown", f"{span.place}: {error}"
            if could_hold_calls(value):
                notes.gap(remark, "generation", example=example)
                conversation.unreadable = str(error)
            elif role == "assistant" and span.kind == "model":
                conversation.say(role, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            else:
                notes.count(remark, "generation", example=example)
        return conversation

    return _Exchange(read("input", "user"), read("output", "assistant"))


def _generation(span: Span, exchange: _Exchange) -> Generation:
    unreadable = exchange.reply.unreadable
    return Generation(
        span.id,
        span.name,
        exchange.sent.messages,
        [] if unreadable else reply_messages(exchange.reply, span.output),
        span.started,
        exchange.uses_tools,
        model=span.model,
        place=span.place,
        error=(span.error or "error") if span.error is not None else unreadable and f"its reply is {unreadable}",
        stop_reason=span.stop_reason or exchange.reply.stop_reason,
        is_unreadable=bool(unreadable),
    )


def _total(values: Iterable[int | None]) -> int | None:
    known = [it for it in values if it is not None]
    return sum(known) if known else None


def _crash(spans: list[Span], by_id: dict[str, Span], *, answered: bool) -> str | None:
    """Return the error that ended the run. A root's parent may be absent, as when another service made the request."""
    replies = [it.started or 0 for it in spans if it.kind == "model" and it.error is None]
    last_reply = max(replies, default=-math.inf)
    for span in spans:
        if span.error is None or span.kind == "tool":
            continue
        is_root = span.parent not in by_id
        gave_up = span.started if span.kind == "model" else span.ended
        recovered = gave_up is not None and last_reply > gave_up
        # Once the user has an answer, a step that fails inside the run is a side job such as a title.
        ends_the_run = not recovered and (is_root or span.kind == "agent" or not answered)
        if (is_root and span.kind != "model") or (ends_the_run and not _is_inside_a_tool(span, by_id)):
            return span.error or "error"
    return None


def _is_inside_a_tool(span: Span, by_id: dict[str, Span]) -> bool:
    seen = set()
    while span.kind != "tool" and span.id not in seen and span.parent in by_id:
        seen.add(span.id)
        span = by_id[span.parent]
    return span.kind == "tool"


def _has_its_end(spans: list[Span], by_id: dict[str, Span], *, answered: bool) -> bool | None:
    """A span is written when it ends, so a process that was killed leaves the children of a root that is missing."""
    if any(it.is_pending and it.ended is None for it in spans):
        return False
    work = [it for it in spans if it.kind in ("model", "tool")]
    if not answered and any(it.parent and it.parent not in by_id for it in work):
        return False
    parents = {it.parent for it in spans}
    roots = (it for it in spans if it.parent not in by_id and (it.id in parents or it.kind == "tool"))
    return any(it.ended for it in roots) or None


def _unrecorded(recorded: list[Span], by_id: dict[str, Span]) -> Iterable[str]:
    """Name what the spans show to be missing. Where no content is recorded, only the spans of tools show the calls."""
    absent = (it for it in recorded if it.is_only_named and it.id not in by_id)
    yield from (f"the export lacks the span that is named at {it.place}" for it in absent)
    spans = by_id.values()
    if len({it.started is None for it in spans if it.kind in ("model", "tool")}) > 1:
        yield "some of its spans have no start time, so their order is unknown"
    tools = [it for it in spans if it.kind == "tool"]
    yield from (f"the tool's span at {it.place} has no name" for it in tools if not it.name)
    for span in [] if tools else _innermost([it for it in spans if it.kind == "model"], by_id):
        parent = by_id.get(span.parent)
        if span.output is None and span.error is None and not (parent and parent.kind == "model" and parent.output):
            yield f"the request at {span.place} has no recorded reply"


class _Timeline:
    """A timeline is one conversation made of many spans, each of which repeats some of the others.

    A call may be seen three times: in a model's reply, as a tool's span, and in the next request's history.
    """

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.gaps: list[str] = []
        self._said: Counter[Hashable] = Counter()
        # Each call is listed here by its id, by its id and name, and by its signature.
        self._calls: defaultdict[Hashable, list[ToolCall]] = defaultdict(list)
        self._not_yet_run: list[ToolCall] = []
        self._by_span: dict[str, ToolCall] = {}
        self._have_a_span: set[int] = set()
        self._last_tool: Span | None = None
        # This is when the last batch ended, if that batch is known from the spans of tools alone.
        self._batch_ends: float | None = None

    def add_history(self, history: Conversation) -> None:
        """Add what is new in a request, and the results of calls that are known already."""
        met: Counter[Hashable] = Counter()
        for message in history.messages:
            if not message.calls:
                met[key := (message.role, message.text.strip())] += 1
                if met[key] > self._said[key]:
                    self._append(message)
            elif new := [call for call in message.calls if not self._recall(call, met)]:
                self._append(Message(message.role, message.text, message.reasoning, new))
        for stray in history.stray_results:
            if stray.id and (calls := self._calls.get(stray.id)):
                _take_result(calls[-1], stray)
            elif stray.id or not (self._by_span or self._calls):
                self.gaps.append("a request holds the result of a call that the trace lacks")

    def add_reply(self, reply: Conversation) -> None:
        for message in reply.messages:
            self._append(message)
            self._not_yet_run += message.calls

    def add_tool_span(self, span: Span, parent: Span | None) -> None:
        result, failed = unwrapped(span.output)
        ran = ToolCall(span.name or "unnamed", decoded(span.input), span.call_id, result, failed)
        if span.error is not None:
            ran.result, ran.failed = span.error or result or "", True
        if known := self._recorded_before(span, parent) or self._claim(ran):
            _complete(known, ran)
            if ran.name != known.name:
                self._calls[_signature(ran)].append(known)
        else:
            if self._batch_ends is not None and (span.started or 0) < self._batch_ends:
                self.messages[-1].calls.append(ran)
                self._index(ran)
            else:
                self._append(Message("assistant", calls=[ran]))
            self._batch_ends = max(self._batch_ends or 0, span.ended or 0)
        self._by_span[span.id], self._last_tool = known or ran, span
        self._have_a_span.add(id(known or ran))

    def share_failures(self) -> None:
        """Wrong times can make two calls of one. A call with no span then fails if its twin's span says so."""
        failed = {_signature(it): it for it in self._by_span.values() if it.failed and it.result is not None}
        for key, call in failed.items():
            for twin in self._calls.get(key, []):
                if id(twin) not in self._have_a_span:
                    _take_result(twin, call)

    def _recorded_before(self, span: Span, parent: Span | None) -> ToolCall | None:
        """Two instrumentations may each record one call, with one span inside the other or at the same time."""
        if parent and (parent.kind, parent.name) == ("tool", span.name) and parent.id in self._by_span:
            return self._by_span[parent.id]
        last = self._last_tool
        if last and span.call_id and (last.call_id, last.name) == (span.call_id, span.name):
            return self._by_span[last.id] if (span.started or 0) < (last.ended or 0) else None
        return None

    def _claim(self, ran: ToolCall) -> ToolCall | None:
        """Find the call that a tool's span carries out. The span may lack its id, or be named for a function."""
        waiting = self._not_yet_run = [it for it in self._not_yet_run[-_MOST_WAITING:] if it.result is None]
        likeness = [
            (bool(ran.id) and it.id == ran.id, it.name == ran.name, bool(ran.input) and it.input == ran.input)
            for it in waiting
        ]
        if any(best := max(likeness, default=(False, False, False))):
            return waiting.pop(likeness.index(best))
        # The call may be known only from a history, as when the reply that made it was not recorded.
        known = self._calls.get((ran.id, ran.name) if ran.id else _signature(ran), [])
        return known[-1] if known and id(known[-1]) not in self._have_a_span else None

    def _recall(self, call: ToolCall, met: Counter[Hashable]) -> bool:
        """A history's second call with some id, or with some arguments, is the second such call that is known."""
        by_id, by_arguments = (call.id, call.name), _signature(call)
        met.update((by_id, by_arguments))
        key = by_id if call.id and by_id in self._calls else by_arguments
        known = self._calls.get(key, [])[met[key] - 1 : met[key]]
        if known:
            _complete(known[0], call)
        return bool(known)

    def _append(self, message: Message) -> None:
        self.messages.append(message)
        self._said[message.role, message.text.strip()] += 1
        self._batch_ends = None
        for call in message.calls:
            self._index(call)

    def _index(self, call: ToolCall) -> None:
        for key in (call.id, (call.id, call.name), _signature(call)):
            self._calls[key].append(call)


def _timeline(spans: list[Span], by_id: dict[str, Span], exchanges: dict[str, _Exchange]) -> _Timeline:
    # Beside an agent's turns, a request without tools is a side job such as a title, unless the answer is missing.
    turns = {key: it for key, it in exchanges.items() if it.uses_tools} or exchanges
    # The outermost span holds what the user asked and was told, but any function's arguments may be there too.
    has_work = exchanges or any(it.kind == "tool" for it in spans)
    outer = (it for it in spans if it.kind == "agent" or (has_work and not it.kind and it.parent not in by_id))
    whole = next((_exchange(it, Notes()) for it in outer if it.input or it.output), None)
    timeline = _Timeline()
    if whole:
        timeline.add_history(whole.sent)
    for span in spans:
        if span.id in turns:
            timeline.add_history(turns[span.id].sent)
            timeline.add_reply(turns[span.id].reply)
        # Google's ADK adds a span for each whole batch.
        elif span.kind == "tool" and not span.name.endswith("(merged tools)"):
            timeline.add_tool_span(span, by_id.get(span.parent))
    if whole:
        timeline.add_history(whole.reply)
        if not has_work:
            timeline.gaps += whole.reply.notes.take_gaps()
    timeline.share_failures()
    last = next(reversed(exchanges), None)
    if last and last not in turns and timeline.messages and timeline.messages[-1].calls:
        timeline.add_reply(exchanges[last].reply)
    return timeline


def _signature(call: ToolCall) -> Hashable:
    return "arguments", call.name, json.dumps(call.input or None, sort_keys=True)


def _complete(call: ToolCall, seen: ToolCall) -> None:
    """Add what another record of a call shows. Nothing in it is dropped, since it may be what really ran."""
    if call.input is None:
        call.input = seen.input
    if not any((it.name, it.input) == (seen.name, seen.input) for it in (call, *call.other_records)):
        call.other_records.append(seen)
    _take_result(call, seen)


def _take_result(call: ToolCall, seen: ToolCall) -> None:
    if call.result is None or (seen.failed and not call.failed):
        call.result, call.failed, call.marked_ok = seen.result, seen.failed, seen.marked_ok
