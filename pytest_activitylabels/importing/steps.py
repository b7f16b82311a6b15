"""A trace holds steps of three kinds: batches of tool calls, captured prompts, and a chat to be given a title."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..corpus.prompt import HISTORY_HEADING
from .entry import Notes
from .trace import Generation, Message, ToolCall, Trace

StepData = dict[str, Any]
"""A step as a case file has it."""
StepKind = Literal["calls", "prompts", "title"]

LONGEST_LABEL = 30
"""A reply of more words than this is taken for an answer, unless the user names its generation."""

_HISTORY = re.compile(rf"\A\s*{re.escape(HISTORY_HEADING)}[ \r]*\n(?:[^\r\n]+\r?\n)*(?:\r?\n)?")
_WORD = re.compile(r"\w+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
# A builder may clip what it shows, so a batch is known by the start of each value of its first calls.
_CALLS_COMPARED, _CHARACTERS_COMPARED = 12, 120
# A prompt for a title may repeat some of a batch's words by way of the answer, but it seldom names the tool.
_LEAST_SHARE_WITH_A_TOOL, _LEAST_SHARE_WITHOUT = 0.6, 0.8
# A label is written soon after its batch. Looking further would take quadratic time on a long run.
_BATCHES_AROUND = 30


class FoundStep(NamedTuple):
    kind: StepKind
    data: StepData
    started: float
    call_ids: tuple[str, ...] = ()
    speaker: int | None = None
    """For a captured prompt, this is what `speaker_of` gives for its generation."""


def trace_steps(trace: Trace, generation_name: str | None, notes: Notes) -> list[FoundStep]:
    """Return the steps that `import` takes. A generation that labelled a batch becomes that batch's `production`."""
    if generation_name:
        named = (prompt_step(it, notes) for it in trace.generations if it.name == generation_name)
        return list(filter(None, named))
    batches = list(batch_steps(trace))
    prompts = list(
        filter(None, (prompt_step(it, notes) for it in trace.generations if not (batches and it.uses_tools)))
    )
    labels = [it for it in prompts if 0 < len(it.data.get("production", "").split()) <= LONGEST_LABEL]
    paired: set[int] = set()
    for label, batch in zip(labels, labelled_batches(labels, batches), strict=True):
        if batch:
            batch.data["production"] = label.data["production"]
            paired.add(id(label))
    prompts = [it for it in prompts if id(it) not in paired]
    found = batches + prompts if batches or trace.generations else list(chat_steps(trace))
    if not found and not trace.generations:
        notes.count("left out {} with no tool call, prompt or chat", "trace", example=trace.place)
    return found


def batch_steps(trace: Trace) -> Iterator[FoundStep]:
    """Yield a step for each batch of calls. As in production, the human's words enter none of them."""
    intent = ""
    for message in trace.messages:
        if message.calls:
            intent = message.text or intent
            step = _filled(intent=intent, reasoning=message.reasoning, calls=list(map(_call, message.calls)))
            yield FoundStep("calls", step, trace.started or 0, tuple(it.id for it in message.calls))
        elif message.role != "user":
            # An answer ends a turn, and a system prompt starts another agent's.
            intent = ""


def _call(call: ToolCall) -> dict[str, Any]:
    fields = {"tool": call.name, "input": call.input, "error" if call.failed else "output": call.result}
    return {name: value for name, value in fields.items() if value is not None}


def prompt_step(generation: Generation, notes: Notes) -> FoundStep | None:
    """The step leaves out the system prompt and production's history of labels, since each variant brings its own."""
    turns = _spoken(generation.sent)
    while turns and turns[-1].role != "user":
        turns.pop()
    prompt = _HISTORY.sub("", turns.pop().text) if turns else ""
    if not prompt.strip():
        notes.count("left out {} with no user prompt in `input`", "generation")
        return None
    if any(it.calls for it in generation.sent):
        notes.count("left out the tool calls among the earlier turns of {}", "generation")
    step = _filled(
        id=generation.id,
        turns=[{"role": it.role, "content": it.text} for it in turns],
        verbatim=prompt,
        production=reply_of(generation),
        expect=generation.expected and {"mentions": generation.expected},
    )
    return FoundStep("prompts", step, generation.started or 0, speaker=speaker_of(generation))


def chat_steps(trace: Trace) -> Iterator[FoundStep]:
    """Yield the step that asks for a title. Its `verbatim` serves a plain variant, and its `vars` a template."""
    turns = [{"role": it.role.capitalize(), "text": it.text} for it in _spoken(trace.messages)]
    if any(it["role"] == "User" for it in turns):
        prompt = "".join(f"{it['role']}: {it['text']}\n" for it in turns) + "\nTitle:"
        step = _filled(verbatim=prompt, vars={"turns": turns}, production=trace.title)
        yield FoundStep("title", step, trace.started or 0)


def reply_of(generation: Generation) -> str | None:
    """Return the text of the reply, or None if the trace does not record one."""
    return next((it.text.strip() for it in reversed(generation.reply) if it.role == "assistant"), None)


def instruction_of(generation: Generation) -> str:
    return "\n\n".join(it.text for it in generation.sent if it.role == "system")


def speaker_of(generation: Generation) -> int:
    """Generations with the same name and instruction do the same job, so if one calls tools, all are an agent's."""
    return hash((generation.name, instruction_of(generation)))


def labelled_batches(prompts: Sequence[FoundStep], batches: Sequence[FoundStep]) -> Iterator[FoundStep | None]:
    """Yield, for each captured prompt, the batch of calls that it shows, or None.

    No format links the two, and times mislead because labels are written while the agent goes on. So a prompt belongs
    to the batch whose words it holds most fully. Of equal batches, it takes the first that has no label yet.
    """
    words = [_words_of_batch(it.data) for it in batches] if prompts else []
    taken: set[int] = set()
    latest = 0
    for prompt in prompts:
        shown = _words(prompt.data["verbatim"]) if batches else set()
        near = range(max(latest - _BATCHES_AROUND, 0), min(latest + _BATCHES_AROUND, len(batches)))
        shares = {at: len(words[at] & shown) / len(words[at]) for at in near if words[at]}
        best = max(shares, key=lambda at: (shares[at], at not in taken, len(words[at])), default=None)
        if best is None or shares[best] < _least_share(batches[best].data, shown):
            yield None
        else:
            taken.add(latest := best)
            yield batches[best]


def _words_of_batch(step: StepData) -> set[str]:
    words: set[str] = set()
    for call in step["calls"][:_CALLS_COMPARED]:
        for value in call.values():
            text = _plain_text(value)
            words |= _words(text[:_CHARACTERS_COMPARED].rpartition(" ")[0] if text[_CHARACTERS_COMPARED:] else text)
    return words


def _plain_text(value: Any) -> str:
    """Join the texts and numbers in JSON data. Keys are left out, since a builder may show arguments without them."""
    if isinstance(value, dict | list):
        return " ".join(map(_plain_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None or isinstance(value, bool) else str(value)


def _least_share(step: StepData, shown: set[str]) -> float:
    names_a_tool = any(_words(call["tool"]) <= shown for call in step["calls"])
    return _LEAST_SHARE_WITH_A_TOOL if names_a_tool else _LEAST_SHARE_WITHOUT


def _words(text: str) -> set[str]:
    """JSON's escapes are undone first, since a prompt often shows its calls as JSON."""
    return set(_WORD.findall(_ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else " ", text)))


def _spoken(messages: list[Message]) -> list[Message]:
    return [it for it in messages if it.role != "system" and it.text]


def _filled(**fields: Any) -> StepData:
    return {name: value for name, value in fields.items() if value}
