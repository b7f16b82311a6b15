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
_CALLS_COMPARED, _CHARACTERS_COMPARED, _OPENING_WORDS = 12, 2000, 8
_FEWEST_WITHOUT_A_TOOL = 5
_CHARACTERS_OF_AN_ANSWER = 80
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
    for label, batch in zip(labels, labelled_batches(labels, batches, trace), strict=True):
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


def labelled_batches(
    prompts: Sequence[FoundStep], batches: Sequence[FoundStep], trace: Trace
) -> Iterator[FoundStep | None]:
    """Yield, for each captured prompt, the batch of calls that it shows, or None.

    No format links the two, and times mislead because labels are written while the agent goes on. If each prompt shows
    the batch at its own position, that settles it. Otherwise a prompt belongs to the batch that it fits best.
    """
    if not (prompts and batches):
        yield from [None] * len(prompts)
        return
    words = [_BatchWords.of(it.data) for it in batches]
    texts = (it.data["verbatim"] for it in prompts)
    all_shown = [set[str]() if _shows_the_answer(it, trace) else _words(it) for it in texts]
    if len(prompts) == len(batches) and all(map(_BatchWords.are_in, words, all_shown)):
        yield from batches
        return
    taken: set[int] = set()
    latest = 0
    for shown in all_shown:
        near = range(max(latest - _BATCHES_AROUND, 0), min(latest + _BATCHES_AROUND, len(batches)))
        fits = {at: words[at].fit(shown) for at in near if words[at].are_in(shown)}
        best = max(fits, key=lambda at: (fits[at], at not in taken), default=None)
        if best in taken:
            # A prompt may show earlier batches too, for context.
            best = next((at for at in fits if at not in taken and words[at].opening <= shown), best)
        if best is not None:
            taken.add(latest := best)
        yield None if best is None else batches[best]


def _shows_the_answer(prompt: str, trace: Trace) -> bool:
    """The agent answers after its last batch, so a prompt that holds the answer is about the whole conversation."""
    last = trace.messages[-1]
    is_answer = last.role == "assistant" and not last.calls and len(last.text) > _CHARACTERS_OF_AN_ANSWER
    return is_answer and last.text[:_CHARACTERS_OF_AN_ANSWER] in prompt


class _BatchWords(NamedTuple):
    tools: set[str]
    arguments: set[str]
    opening: set[str]
    """These are the first words of each argument and result, which even a prompt that clips them will show."""
    every: set[str]

    @classmethod
    def of(cls, step: StepData) -> "_BatchWords":
        words = cls(set(), set(), set(), set())
        for call in step["calls"][:_CALLS_COMPARED]:
            words.tools.update(_words(call["tool"]))
            arguments, result = (_WORD.findall(_plain_text(it)[:_CHARACTERS_COMPARED]) for it in _parts_of(call))
            words.arguments.update(arguments[:_OPENING_WORDS])
            words.opening.update(arguments[:_OPENING_WORDS], result[:_OPENING_WORDS])
            words.every.update(arguments, result, words.tools)
        return words

    def fit(self, shown: set[str]) -> float:
        """Count the shared words, discounted if the opening is missing, since a long result shares some by chance."""
        return len(self.every & shown) * ((1 + len(self.opening & shown)) / (1 + len(self.opening))) ** 2

    def are_in(self, shown: set[str]) -> bool:
        if 2 * len(self.tools & shown) <= len(self.tools):
            # A prompt for a title may repeat a short result by way of the answer, so it takes more to be sure.
            return len(self.opening & shown) >= max(0.9 * len(self.opening), _FEWEST_WITHOUT_A_TOOL)
        return 2 * len(self.opening & shown) >= len(self.opening) or bool(self.arguments and self.arguments <= shown)


def _parts_of(call: StepData) -> tuple[Any, Any]:
    return call.get("input"), call.get("error", call.get("output"))


def _plain_text(value: Any) -> str:
    """Join the texts and numbers in JSON data. Keys are left out, since a builder may show arguments without them."""
    if isinstance(value, dict | list):
        return " ".join(map(_plain_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None or isinstance(value, bool) else str(value)


def _words(text: str) -> set[str]:
    """JSON's escapes are undone first, since a prompt often shows its calls as JSON."""
    return set(_WORD.findall(_ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else " ", text)))


def _spoken(messages: list[Message]) -> list[Message]:
    return [it for it in messages if it.role != "system" and it.text]


def _filled(**fields: Any) -> StepData:
    return {name: value for name, value in fields.items() if value}
