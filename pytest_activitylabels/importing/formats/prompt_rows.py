"""A table of prompts that have nothing to do with each other, perhaps with what each reply should hold."""

from collections.abc import Iterator
from typing import Any

from ...corpus.case_files import expected_words
from ...support.text import listed
from ..entry import Entry, Notes
from ..messages.conversation import Conversation
from ..messages.envelopes import read_envelope
from ..outcomes import describe_run, run_facts
from ..trace import Generation, Message, Role, Trace
from ..values import UnknownShapeError, first, shape, text
from .format import Format

_PROMPT = ("messages", "prompt", "input")
_REPLY = ("output", "completion", "response", "production", "productionLabel")
EXPECTED = ("expected", "expected_output", "expectedOutput", "expectedoutput")


def _recognises(entry: Entry) -> bool:
    return entry.has("prompt", "input") or (entry.has("messages") and entry.has(*EXPECTED))


def _read(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    unused: set[str] = set()
    for entry in entries:
        fields = entry.fields()
        sent, reply = _messages(entry, _PROMPT, "user", notes), _messages(entry, _REPLY, "assistant", notes)
        if not any(it.role == "user" for it in sent):
            raise entry.error("must be the prompt's text", next(filter(entry.has, _PROMPT), "prompt"))
        unused |= fields.keys() - {"id", *_PROMPT, *_REPLY, *EXPECTED, *run_facts(fields)}
        generation = Generation("", "", sent, reply, uses_tools=any(it.calls for it in sent + reply))
        generation.expected = _expected(entry, first(fields, *EXPECTED))
        trace = Trace("a table of prompts", entry.place, text(fields.get("id")))
        trace.messages, trace.generations = sent + reply, [generation]
        yield describe_run(trace, fields)
    if unused:
        notes.add(f"left out these columns of the rows of prompts: {listed(sorted(unused))}")


def _messages(entry: Entry, keys: tuple[str, ...], role: Role, notes: Notes) -> list[Message]:
    conversation, key = Conversation(notes), next(filter(entry.has, keys), keys[0])
    try:
        read_envelope(conversation, entry.data.get(key), role)
    except UnknownShapeError as error:
        if key == "prompt" and isinstance(entry.data[key], str):
            return [Message(role, entry.data[key])]  # The row itself says that this JSON is the prompt.
        whose = "prompt" if role == "user" else "reply"
        raise entry.error(f"must be the {whose}'s text, or messages (found {error})", key) from None
    return conversation.messages


def _expected(entry: Entry, value: Any) -> list[str]:
    words = expected_words(value)
    if not all(isinstance(it, str | int | float) for it in words):
        raise entry.error(f"must be text, or a list of texts (found {shape(value)})", next(filter(entry.has, EXPECTED)))
    return list(map(str, words))


FORMAT = Format("rows with a `prompt` or `input`", _recognises, _read)
