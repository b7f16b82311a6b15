"""The spans that tracing tools record are put together into traces."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from ..support.text import shortened
from .entry import Entry, Notes, UnknownShapeError, decoded, number, text
from .messages.dialects import read_envelope
from .messages.parts import Conversation, unwrapped
from .trace import Generation, Message, Role, ToolCall, Trace, describe_run

Kind = Literal["model", "tool", "agent", ""]

# Any count of seconds above this is centuries away, so it counts something smaller.
_LATEST_SECOND = 1e10


@dataclass(slots=True)
class Span:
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
    """A request or a tool's arguments, as the export has them."""
    output: Any = None
    error: str | None = None
    call_id: str = ""
    session: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    """What it says of the run's task, trial and reward."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Every span is spooled, which takes half as long without the names of its fields."""
        return Span, _FIELDS(self)


_FIELDS = attrgetter(*Span.__match_args__)


def seconds(entry: Entry, time: Any, which: str = "start") -> float | None:
    """Since 1970, from an ISO time (UTC unless it says otherwise) or a count of anything down to nanoseconds."""
    if not (written := text(time)):
        return None
    if (count := number(written)) is not None:
        while count > _LATEST_SECOND:
            count /= 1000
        return count
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise entry.error(
            f"the {which} time must be as in 2026-08-01T09:30:00Z (found {shortened(written, 60)!r})"
        ) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class _Exchange(NamedTuple):
    sent: Conversation
    reply: Conversation

    @property
    def uses_tools(self) -> bool:
        return bool(self.sent.call_count or self.sent.stray_results or self.reply.call_count)


def assemble(recorded: list[Span], notes: Notes) -> Trace:
    by_id = _merged(recorded)
    spans = sorted(by_id.values(), key=lambda it: it.started or 0)
    models = [it for it in spans if it.kind == "model"]
    exchanges = {
        span.id: _exchange(span, notes, notes)
        for span in _innermost([it for it in models if it.input or it.output], by_id)
    }
    billed = _innermost([it for it in models if it.input_tokens or it.output_tokens or it.cost], by_id)
    roots = [it for it in spans if not it.parent]
    times = [time for it in spans for time in (it.started, it.ended) if time is not None]
    trace = Trace(
        spans[0].source,
        recorded[0].place,
        id=spans[0].trace,
        session=next((it.session for it in spans if it.session), ""),
        started=min(times, default=None),
        messages=_timeline(spans, by_id, exchanges).messages,
        generations=[
            Generation(key, by_id[key].name, it.sent.messages, it.reply.messages, by_id[key].started, it.uses_tools)
            for key, it in exchanges.items()
        ],
        error=next((it.error or "error" for it in roots if it.error is not None and it.kind != "tool"), None),
        input_tokens=_total(it.input_tokens for it in billed),
        output_tokens=_total(it.output_tokens for it in billed),
    )
    return describe_run(trace, {name: fact for span in reversed(spans) for name, fact in span.facts.items()})


def _merged(spans: list[Span]) -> dict[str, Span]:
    """Pages of an export may overlap, and a log may hold a span's start apart from its end."""
    by_id: dict[str, Span] = {}
    for position, span in enumerate(spans, start=1):
        span.id = span.id or str(position)
        if (known := by_id.setdefault(span.id, span)) is not span:
            for name in Span.__match_args__:
                if (value := getattr(span, name)) or getattr(known, name) is None:
                    setattr(known, name, value)
    return by_id


def _innermost(models: list[Span], by_id: dict[str, Span]) -> list[Span]:
    """A framework and the SDK under it may each record the same request. A tool's own requests are new ones."""
    outer: set[str] = set()
    for span in models:
        while (parent := by_id.get(span.parent)) and parent.kind != "tool" and parent.id not in outer:
            outer.add((span := parent).id)
    return [it for it in models if it.id not in outer]


def _exchange(span: Span, notes: Notes, unknown_shapes: Notes) -> _Exchange:
    def read(side: str, role: Role) -> Conversation:
        conversation = Conversation(notes)
        try:
            read_envelope(conversation, getattr(span, side), role)
        except UnknownShapeError as error:
            remark = f"left out the {side} of {{}}, whose shape is unknown"
            unknown_shapes.count(remark, "generation", example=f"{span.place}: {error}")
            return Conversation(notes)
        return conversation

    return _Exchange(read("input", "user"), read("output", "assistant"))


_MOST_WAITING = 1000
"""Calls that never ran are forgotten in the end, or matching would take quadratic time."""


class Timeline:
    """A call may be seen three times: in a model's reply, as a tool's span, and in the next request's history."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._said: Counter[Hashable] = Counter()
        self._calls: defaultdict[Hashable, list[ToolCall]] = defaultdict(list)
        """By id, by id and name, and by signature."""
        self._not_yet_run: list[ToolCall] = []
        self._batch_ends: float | None = None
        """When the last batch ended, if it is known from tools' spans alone."""

    def add_history(self, history: Conversation) -> None:
        """Adds only what is new, and the results of calls that are known already."""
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
                _complete(calls[-1], stray)

    def add_reply(self, reply: Conversation) -> None:
        for message in reply.messages:
            self._append(message)
            self._not_yet_run += message.calls

    def add_tool_span(self, span: Span) -> None:
        result, failed = unwrapped(span.output)
        ran = ToolCall(
            span.name or "unnamed", decoded(span.input), span.call_id, result, failed or span.error is not None
        )
        if span.error is not None:
            ran.result = span.error or result or ""
        if asked := self._claim(ran):
            asked.input = ran.input if asked.input is None else asked.input
            _complete(asked, ran)
            return
        if self._batch_ends is not None and (span.started or 0) < self._batch_ends:
            self.messages[-1].calls.append(ran)
            self._index(ran)
        else:
            self._append(Message("assistant", calls=[ran]))
        self._batch_ends = max(self._batch_ends or 0, span.ended or 0)

    def _claim(self, ran: ToolCall) -> ToolCall | None:
        """The call that a tool's span carries out. A span may lack its id, and be named for the function behind it."""
        if ran.id and (same_id := self._calls.get(ran.id)):
            return same_id[-1]
        waiting = self._not_yet_run = [it for it in self._not_yet_run[-_MOST_WAITING:] if it.result is None]
        alike = [at for at, it in enumerate(waiting) if it.name == ran.name or (ran.input and it.input == ran.input)]
        if not alike:
            return None
        return waiting.pop(min(alike, key=lambda at: (waiting[at].name != ran.name, waiting[at].input != ran.input)))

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


def _signature(call: ToolCall) -> Hashable:
    return "arguments", call.name, json.dumps(call.input or None, sort_keys=True)


def _complete(call: ToolCall, seen: ToolCall) -> None:
    if call.result is None or (seen.failed and not call.failed):
        call.result, call.failed = seen.result, seen.failed


def _timeline(spans: list[Span], by_id: dict[str, Span], exchanges: dict[str, _Exchange]) -> Timeline:
    # Beside an agent's turns, a request without tools is a side job such as a title, unless the answer is missing.
    turns = {key: it for key, it in exchanges.items() if it.uses_tools} or exchanges
    # The outermost span holds what the user asked and was told, but any function's arguments may be there too.
    has_work = exchanges or any(it.kind == "tool" for it in spans)
    outer = (it for it in spans if it.kind == "agent" or (has_work and not it.kind and not it.parent))
    whole = next((_exchange(it, Notes(), Notes()) for it in outer if it.input or it.output), None)
    timeline = Timeline()
    if whole:
        timeline.add_history(whole.sent)
    for span in spans:
        if span.id in turns:
            timeline.add_history(turns[span.id].sent)
            timeline.add_reply(turns[span.id].reply)
        elif span.kind == "tool" and not _repeats_other_spans(span, by_id):
            timeline.add_tool_span(span)
    if whole:
        timeline.add_history(whole.reply)
    last = next(reversed(exchanges), None)
    if last and last not in turns and timeline.messages and timeline.messages[-1].calls:
        timeline.add_reply(exchanges[last].reply)
    return timeline


def _repeats_other_spans(tool: Span, by_id: dict[str, Span]) -> bool:
    """Two instrumentations may nest their spans of one call, and Google's ADK adds a span for each whole batch."""
    parent = by_id.get(tool.parent)
    return tool.name.endswith("(merged tools)") or bool(parent and (parent.kind, parent.name) == ("tool", tool.name))


def _total(values: Iterable[int | None]) -> int | None:
    known = [it for it in values if it is not None]
    return sum(known) if known else None
