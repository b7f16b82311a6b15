"""Files that no tracing tool wrote are read here: transcripts, tables of prompts and LibreChat's captured steps."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ...corpus.case_files import expected_words
from ...support.documents import Document, Location
from ...support.text import listed
from ..entry import Entry, Notes, UnknownShapeError, first, mapping, seconds, shape, text
from ..messages.dialects import (
    could_hold_calls,
    holds_messages,
    is_message,
    read_envelope,
    read_transcript,
    reply_messages,
)
from ..messages.parts import Conversation
from ..spool import Spool
from ..trace import Generation, Message, Role, Trace, describe_run, run_facts, token_counts
from .base import Format

_SOURCE = "a transcript"
_HOLDERS = ("messages", "contents", "input", "conversation", "history", "trajectory", "items", "output")
_REPLIES = ("response", "output", "completion")
_CALLS_BESIDE = ("tool_calls", "toolCalls", "tools_called", "tool_uses", "calls")
_STEPS_BESIDE = ("actions", "steps", "intermediate_steps")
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

_PROMPT = ("messages", "prompt", "input")
_REPLY = ("output", "completion", "response", "production", "productionLabel", "label", "title")
_INSTRUCTION = ("system", "instruction")
_TIME = ("timestamp", "created_at", "time", "date")
_DETAILS = ("id", "trace_id", "model", *_CONVERSATION, *_INSTRUCTION, *_TIME)
_EXPECTED = ("expected", "expected_output", "expectedOutput", "expectedoutput")
_ASKS_FOR_A_LABEL = re.compile(
    r"\b(?:write|generate|create|give|suggest|produce|return|reply with|respond with)s? (?:[\w,'-]+ ){1,7}"
    r"(?:title|header|headline|label|commit message|branch name)s?(?:[.,:]|$| (?:for|of|that|in|as|from|\w+ing)\b)"
    r"|^(?:title|header|label):\s*\Z",
    re.IGNORECASE | re.MULTILINE,
)
_ENDS_OF_A_PROMPT = 300
_Row = tuple[Any, Path, int, Location]
"""A row is a loose message, with the file, line and location where it stood."""


def _held(entry: Entry) -> Entry | None:
    if entry.has("request", "inputs") and not entry.has("messages"):
        return _held(entry.child(next(filter(entry.has, ("request", "inputs")))))
    return next((it for it in map(entry.child, filter(entry.has, _HOLDERS)) if holds_messages(it.data)), None)


def _is_transcript(entry: Entry) -> bool:
    return holds_messages(entry.data) or is_message(entry.data) or (not entry.has(*_EXPECTED) and bool(_held(entry)))


def _read_transcripts(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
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
            yield read_transcript(Trace(_SOURCE, messages[0].place, _conversation(rows[0][0])), messages, notes)


def _whole(entry: Entry, held: Entry, notes: Notes) -> Trace:
    fields = _enclosing_fields(entry) | mapping(entry.data)
    replies = (it for it in map(entry.child, filter(entry.has, _REPLIES)) if it.location != held.location)
    reply = entry._replace(data={"choices": entry.data["choices"]}) if entry.has("choices") else next(replies, None)
    trace = Trace(_SOURCE, entry.place, text(first(mapping(entry.data), "id", *_CONVERSATION)))
    trace.title = text(fields.get("title"))
    trace.input_tokens, trace.output_tokens = token_counts(fields.get("usage"))
    read_transcript(trace, held.members(), notes, reply)
    if _lists_other_calls(fields, {it.name for it in trace.calls}):
        notes.gap("left out the calls that {} lists beside its messages", "run", example=entry.place)
    if len(trace.messages) > 1 and trace.messages[-1].role == "assistant" and not (trace.calls or trace.title):
        trace.generations = list(filter(_asks_for_a_label, [_as_generation(trace, fields)]))
    return describe_run(trace, run_facts(fields))


def _as_generation(trace: Trace, fields: dict[str, Any]) -> Generation:
    """A log may keep the model, the time and the instruction in the request, in the response, or beside them."""
    details = mapping(fields.get("request")) | mapping(fields.get("response")) | fields
    *sent, reply = trace.messages
    if isinstance(instruction := first(details, *_INSTRUCTION, "instructions"), str):
        sent.insert(0, Message("system", instruction))
    request = Generation(text(details.get("id")), "", sent, [reply], seconds(first(details, *_TIME, "created")))
    request.model, request.stop_reason = text(details.get("model")), trace.stop_reason
    return request


def _asks_for_a_label(request: Generation) -> bool:
    """A logged request has no name to tell it from a chat, so its instruction or either end of its prompt must."""
    prompt = request.sent[-1].text
    ends = prompt[:_ENDS_OF_A_PROMPT], prompt[-_ENDS_OF_A_PROMPT:]
    return any(map(_ASKS_FOR_A_LABEL.search, [*(it.text for it in request.sent if it.role == "system"), *ends]))


def _lists_other_calls(fields: dict[str, Any], tools: set[str]) -> bool:
    """A list beside the messages may only repeat their calls. Steps need not be calls, so they count only alone."""
    keys = _CALLS_BESIDE if tools else _CALLS_BESIDE + _STEPS_BESIDE
    members = (
        json.dumps(it, ensure_ascii=False) for key in keys if isinstance(fields.get(key), list) for it in fields[key]
    )
    return any(not any(f'"{tool}"' in member for tool in tools) for member in members)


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


TRANSCRIPTS = Format("messages with a `role`", _is_transcript, _read_transcripts)


def _is_prompt_row(entry: Entry) -> bool:
    return entry.has("prompt", "input") or (entry.has("messages") and entry.has(*_EXPECTED))


def _read_prompt_rows(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    unused: set[str] = set()
    for entry in entries:
        fields = entry.fields()
        sent, reply = _messages(entry, _PROMPT, "user", notes), _messages(entry, _REPLY, "assistant", notes)
        if not any(it.role == "user" for it in sent):
            raise entry.error("must be the prompt's text", next(filter(entry.has, _PROMPT), "prompt"))
        facts = run_facts(fields)
        unused |= fields.keys() - {*_DETAILS, *_PROMPT, *_REPLY, *_EXPECTED, *dict(facts)}
        if instruction := text(first(fields, *_INSTRUCTION)):
            sent.insert(0, Message("system", instruction))
        trace = Trace("a table of prompts", entry.place, text(first(fields, "id", "trace_id")), _conversation(fields))
        trace.started = seconds(first(fields, *_TIME))
        trace.messages = sent + [it for it in reply if it.text or it.calls]
        describe_run(trace, facts)
        generation = Generation("", "", sent, reply, trace.started, uses_tools=bool(trace.calls), place=entry.place)
        generation.expected = _expected(entry, first(fields, *_EXPECTED))
        generation.model, generation.error = text(fields.get("model")), trace.error
        trace.generations = [generation]
        yield trace
    if unused:
        notes.add(f"left out these columns of the rows of prompts: {listed(sorted(unused))}")


def _messages(entry: Entry, keys: tuple[str, ...], role: Role, notes: Notes) -> list[Message]:
    conversation, key = Conversation(notes), next(filter(entry.has, keys), keys[0])
    value = entry.data.get(key)
    try:
        read_envelope(conversation, value, role)
    except UnknownShapeError as error:
        # The row itself says that this JSON is the prompt, and a model may be asked to reply in JSON.
        if (key == "prompt" and isinstance(value, str)) or (role == "assistant" and not could_hold_calls(value)):
            return [Message(role, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))]
        whose = "prompt" if role == "user" else "reply"
        raise entry.error(f"must be the {whose}'s text, or messages (found {error})", key) from None
    return conversation.messages if role == "user" else reply_messages(conversation, value)


def _expected(entry: Entry, value: Any) -> list[str]:
    words = expected_words(value)
    if not all(isinstance(it, str | int | float) for it in words):
        raise entry.error(
            f"must be text, or a list of texts (found {shape(value)})", next(filter(entry.has, _EXPECTED))
        )
    return list(map(str, words))


PROMPT_ROWS = Format("rows with a `prompt` or `input`", _is_prompt_row, _read_prompt_rows)


def _is_librechat(entry: Entry) -> bool:
    return entry.has("prompt") and (entry.has("productionLabel", "traceId") or entry.data.keys() == {"id", "prompt"})


def _read_librechat(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    opening = next(entries)
    yield Trace("LibreChat's captured steps", opening.place, generations=list(map(_step, chain([opening], entries))))


def _step(entry: Entry) -> Generation:
    fields = entry.fields()
    prompt, label = fields.get("prompt"), fields.get("productionLabel")
    if not isinstance(label, str | None):
        raise entry.error("must be text", "productionLabel")
    if not isinstance(prompt, str) or not prompt.strip():
        raise entry.error("must be the prompt's text", "prompt")
    sent, reply = [Message("user", prompt)], [] if label is None else [Message("assistant", label)]
    return Generation(text(fields.get("id")), "", sent, reply, model=text(fields.get("model")), place=entry.place)


LIBRECHAT = Format("LibreChat's captured steps", _is_librechat, _read_librechat)
