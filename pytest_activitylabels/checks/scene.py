"""What a prompt shows of its step, whichever way it was built: the request, the calls and their topics."""

import json
import re
from functools import cached_property
from typing import NamedTuple

from ..corpus.cases import Step
from ..corpus.prompt import HISTORY_HEADING
from ..support.failures import failure_in
from ..support.secrets import Secret, secrets_in, strings_in
from .base import Check, Finding, LabelContext, Outcome
from .text import generic_words_of, topics_of, word_set

# The standard prompt's headings, and the names of arguments that all kinds of tool have.
_FRAMING = re.compile(
    r"^(?:Intent \(assistant's last message\)|Tool calls|Reasoning excerpts):"
    r'|"(?:(?:file_?)?path|cmd|command|code|query|url|args|input)":',
    re.MULTILINE,
)
_CALL = re.compile(r"^- ([\w.:/-]+\(.*?\)) → ", re.MULTILINE)
_HEADING = re.compile(r"^[^\w\n]*([a-z]+)[^\n:>]{0,30}[:>]", re.IGNORECASE | re.MULTILINE)
_OF_A_CALL = word_set("call calls observation tool tools")
# A chat has these too, where someone pastes a program or explains one.
_OF_A_PROGRAM = word_set("action command exit output result stderr stdout")
_REQUEST = re.compile(
    r"^[^\w\n]*(?:intent|goal|task|user|human|customer|question|message|[\w ]{0,20} said)\b[^\n:>]{0,30}[:>]\s*(.+)",
    re.IGNORECASE | re.MULTILINE,
)
_EXAMPLES = re.compile(
    r"(?:^|(?<=\. ))[#* ]*(?:(?:for |good |bad |some )?examples?\b[^\n:]{0,20}|good|bad):.*(?:\n+ *[-*•\d\"“].*)*",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_SCENES = 4096


class ShownCall(NamedTuple):
    made: str
    """The tool and its arguments."""
    result: str


class Scene:
    """Read once for all the labels of a step, and only as far as a check needs."""

    def __init__(self, prompt: str, step: Step) -> None:
        self._prompt, self._step = prompt, step

    @cached_property
    def examples(self) -> list[str]:
        """The passages of a prompt that carries its own instruction, where it gives examples."""
        outputs = (_as_text(call.output) for call in self._step.calls)
        data = "\n".join([*self._values, *outputs, *_REQUEST.findall(self._head)])
        return [passage for passage in _EXAMPLES.findall(self._head) if passage.partition("\n")[0] not in data]

    @cached_property
    def text(self) -> str:
        """The prompt, less its history, examples and standard headings."""
        prompt = _FRAMING.sub("", self._prompt)
        for passage in self.examples:
            prompt = prompt.replace(passage, "")
        return prompt

    @cached_property
    def topics(self) -> frozenset[str]:
        # In JSON, a line break would join the word after it.
        return topics_of(self.text.replace("\\n", " "))

    @cached_property
    def generic_words(self) -> frozenset[str]:
        return generic_words_of(self.text)

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def secrets(self) -> list[Secret]:
        return secrets_in(self.text)

    @cached_property
    def request_topics(self) -> list[tuple[str, frozenset[str]]]:
        return [(request, topics_of(request)) for request in self.requests]

    @cached_property
    def requests(self) -> list[str]:
        """The assistant's intent and the user's messages."""
        step = self._step
        found = [step.intent] if step.intent else _REQUEST.findall(self._head)
        if not found and not self.calls:
            found = self._values or [step.verbatim or self.text]
        return found + [turn.content for turn in step.turns if turn.role == "user"]

    @cached_property
    def calls(self) -> list[ShownCall]:
        """Text in an unknown layout counts as one call, if it speaks of any."""
        parts = _CALL.split(self._prompt)[1:]
        if parts:
            return list(map(ShownCall, parts[::2], parts[1::2]))
        if self._step.calls:
            return [
                ShownCall(
                    f"{call.tool}({_as_text(call.input)})",
                    _as_text(call.output) if call.error is None else f"ERROR: {_as_text(call.error)}",
                )
                for call in self._step.calls
            ]
        headings = {word.lower() for word in _HEADING.findall(self._prompt)}
        is_chat = self._step.turns or ("user" in headings and not headings.isdisjoint(("assistant", "ai")))
        speaks_of_calls = headings & _OF_A_CALL or (headings & _OF_A_PROGRAM and not is_chat)
        return [ShownCall("", self.text)] if speaks_of_calls else []

    @cached_property
    def failures(self) -> dict[int, str]:
        """The words that show a failure, by the position of each call that failed and was not made again."""
        last = {call.made: position for position, call in enumerate(self.calls)}
        return {at: words for at in sorted(last.values()) if (words := failure_in(*self.calls[at]))}

    @cached_property
    def _head(self) -> str:
        """What stands before the standard prompt's reasoning and calls."""
        return _CALL.split(self._prompt, 1)[0].partition("Reasoning excerpts:")[0]

    @cached_property
    def _values(self) -> list[str]:
        return [text for _, text in strings_in(list(self._step.vars.values())) if " " in text or not text.isascii()]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


class SceneCheck(Check):
    """A check of meaning that holds a label against what its prompt shows."""

    aspect, needs = "meaning", ("step",)

    def __call__(self, context: LabelContext) -> Outcome:
        scene = scene_of(context)
        return Finding(reason) if scene and (reason := self.reason(context, scene)) else None

    def reason(self, context: LabelContext, scene: Scene) -> str | None:
        raise NotImplementedError


_scenes: dict[tuple[int, str], Scene] = {}
_latest: tuple[LabelContext | None, Scene | None] = None, None


def scene_of(context: LabelContext) -> Scene | None:
    """None for results that were stored without their cases."""
    global _latest  # Several checks ask about each label, one after the other.
    asked, scene = _latest
    if asked is not context:
        scene = _scene(context.prompt, context.step, context) if context.prompt and context.step else None
        _latest = context, scene
    return scene


def _scene(prompt: str, step: Step, context: LabelContext) -> Scene:
    for asked, label in context.examples:
        prompt = prompt.removeprefix(f"{asked}\n\n{label}\n\n")
    before, heading, history = prompt.partition(HISTORY_HEADING)
    if heading:
        prompt = before + history.partition("\n\n")[2]
    elif prompt != step.verbatim and not _FRAMING.match(prompt):
        # A template or a builder may have put them anywhere.
        for label in context.previous:
            prompt = prompt.replace(label, "", 1)
    # A scene keeps its step, so the id cannot pass to another.
    if (scene := _scenes.get((id(step), prompt))) is None:
        if len(_scenes) >= _MOST_SCENES:
            _scenes.clear()
        scene = _scenes[id(step), prompt] = Scene(prompt, step)
    return scene
