"""A trace holds steps of three kinds: batches of tool calls, captured prompts, and a chat to be given a title."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ..corpus.prompt import HISTORY_HEADING
from .entry import Notes
from .pairing import labelled_batches
from .trace import Generation, Message, ToolCall, Trace

StepData = dict[str, Any]
"""`StepData` is a step as a case file has it."""
StepKind = Literal["calls", "prompts", "title"]

LONGEST_LABEL = 30
"""A reply of more words than this is taken for an answer, unless the user names its generation."""

_HISTORY = re.compile(rf"\A\s*{re.escape(HISTORY_HEADING)}[ \r]*\n(?:[^\r\n]+\r?\n)*(?:\r?\n)?")


class FoundStep(NamedTuple):
    kind: StepKind
    data: StepData
    started: float
    call_ids: tuple[str, ...] = ()
    speaker: int | None = None
    """For a captured prompt, `speaker` is what `speaker_of` gives for its generation."""
    dropped_prompt: str = ""
    """For a labelled batch, `dropped_prompt` is the label's prompt, which may show that the label holds a secret."""


def trace_steps(trace: Trace, generation_name: str | None, notes: Notes) -> list[FoundStep]:
    """Return the steps that `import` takes. A generation that labelled a batch becomes that batch's `production`."""
    if generation_name:
        named = (prompt_step(it, notes) for it in trace.generations if it.name == generation_name)
        return list(filter(None, named))
    batches = list(batch_steps(trace))
    captured = (prompt_step(it, notes) for it in trace.generations if not (batches and it.uses_tools))
    prompts = _after_pairing(list(filter(None, captured)), batches, trace)
    found = batches + prompts if batches or trace.generations else list(chat_steps(trace))
    if not found and not trace.generations:
        notes.count("left out {} with no tool call, prompt or chat", "trace", example=trace.place)
    return found


def _after_pairing(prompts: list[FoundStep], batches: list[FoundStep], trace: Trace) -> list[FoundStep]:
    """Give each batch the label that was written for it, and return the prompts that labelled none."""
    short = [at for at, it in enumerate(prompts) if 0 < len(it.data.get("production", "").split()) <= LONGEST_LABEL]
    labelled = labelled_batches([prompts[at].data["verbatim"] for at in short], [it.data for it in batches], trace)
    paired = {at: batch for at, batch in zip(short, labelled, strict=True) if batch is not None}
    for at, batch in paired.items():
        batches[batch].data["production"] = prompts[at].data["production"]
        batches[batch] = batches[batch]._replace(dropped_prompt=prompts[at].data["verbatim"])
    return [it for at, it in enumerate(prompts) if at not in paired]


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


def _spoken(messages: list[Message]) -> list[Message]:
    return [it for it in messages if it.role != "system" and it.text]


def _filled(**fields: Any) -> StepData:
    return {name: value for name, value in fields.items() if value}
