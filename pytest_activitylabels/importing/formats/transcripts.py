"""Plain messages: a list of them, a mapping that holds such a list, or one message a line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...support.documents import Document, Location
from ..entry import Entry, Notes
from ..messages.dialects import is_message
from ..messages.envelopes import holds_messages, read_transcript
from ..outcomes import describe_run, token_counts
from ..spool import Spool
from ..trace import Trace
from ..values import first, mapping, shape, text
from .format import Format
from .prompt_rows import EXPECTED

_SOURCE = "a transcript"
_HOLDERS = ("messages", "contents", "input", "conversation", "history", "trajectory", "items", "output")
_REPLIES = ("response", "output", "completion")
_CONVERSATION = (
    "conversation_id",
    "conversationId",
    "conversationid",
    "session_id",
    "sessionId",
    "thread_id",
    "chat_id",
    "chatId",
)

_Row = tuple[Any, Path, int, Location]
"""A loose message, and where it stood."""


def _held(entry: Entry) -> Entry | None:
    if entry.has("request", "inputs") and not entry.has("messages"):
        return _held(entry.child(next(filter(entry.has, ("request", "inputs")))))
    return next((it for it in map(entry.child, filter(entry.has, _HOLDERS)) if holds_messages(it.data)), None)


def _recognises(entry: Entry) -> bool:
    return holds_messages(entry.data) or is_message(entry.data) or (not entry.has(*EXPECTED) and bool(_held(entry)))


def _read(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    with Spool[_Row]() as loose:
        for entry in entries:
            if held := _held(entry):
                yield _whole(entry, held, notes)
            elif is_message(entry.data):
                _set_aside(entry, loose)
            elif isinstance(entry.data, list):
                if len({_conversation(it) for it in entry.data} - {""}) > 1:
                    for message in entry.members():
                        _set_aside(message, loose)
                else:
                    yield _whole(entry, entry, notes)
            elif entry.has("messages"):
                yield _whole(entry, entry.child("messages"), notes)
            else:
                raise entry.error(f"must be a message with a `role`, or hold `messages` (found {shape(entry.data)})")
        for rows in loose:
            messages = list(map(_restored, rows))
            yield Trace(
                _SOURCE, messages[0].place, _conversation(rows[0][0]), messages=read_transcript(messages, notes)
            )


def _whole(entry: Entry, held: Entry, notes: Notes) -> Trace:
    fields = _enclosing_fields(entry) | mapping(entry.data)
    replies = (it for it in map(entry.child, filter(entry.has, _REPLIES)) if it.location != held.location)
    reply = entry._replace(data={"choices": entry.data["choices"]}) if entry.has("choices") else next(replies, None)
    trace = Trace(
        _SOURCE,
        entry.place,
        id=text(first(mapping(entry.data), "id", *_CONVERSATION)),
        title=text(fields.get("title")),
        messages=read_transcript(list(held.members()), notes, reply),
        status=text(first(fields, "status", "exit_status")) or None,
        error=text(fields.get("error") or None) or None,
    )
    trace.input_tokens, trace.output_tokens = token_counts(fields.get("usage"))
    return describe_run(trace, fields)


def _enclosing_fields(entry: Entry) -> dict[str, Any]:
    """Where `--select` led to the messages, a run's task and reward stand somewhere on the way."""
    fields: dict[str, Any] = {}
    outer = Entry(entry.document.data, entry.document)
    for key in entry.location if isinstance(entry.data, list) else ():
        fields |= mapping(outer.data)
        outer = outer.child(key)
    return fields


def _conversation(message: Any) -> str:
    return text(first(mapping(message), *_CONVERSATION))


def _set_aside(message: Entry, loose: Spool[_Row]) -> None:
    """A database's table of messages may hold many conversations, in any order."""
    document, location = message.document, message.location
    conversation = _conversation(message.data) or _conversation(document.data)
    loose.add(conversation, (message.data, document.path, document.line_of(location), location))


def _restored(row: _Row) -> Entry:
    data, path, line, location = row
    return Entry(data, Document(path, data, lambda _: line), location)


FORMAT = Format("messages with a `role`", _recognises, _read)
