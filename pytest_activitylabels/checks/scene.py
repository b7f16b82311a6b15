"""A scene is what a prompt shows of its step, however the prompt was built: its rules, its request and its calls."""

import json
import re
from functools import cached_property
from typing import NamedTuple

from ..corpus.cases import Step
from ..corpus.prompt import HISTORY_HEADING
from ..support.failures import failure_in
from ..support.secrets import Secret, secrets_in, strings_in
from .base import Check, LabelContext, Outcome
from .rules import Parts, split_by_values, split_by_wording
from .text import generic_words_of, topics_of, word_set


class ShownCall(NamedTuple):
    tool: str
    """The tool's name is empty where the prompt's layout is unknown, and `result` is then the whole prompt."""
    input: str
    result: str

    @property
    def made(self) -> str:
        return f"{self.tool}({self.input})"

    @property
    def failure(self) -> str | None:
        """`failure` holds the words that show that the call failed. The standard prompt marks an `error` "ERROR:"."""
        is_error = self.result.startswith("ERROR:")
        return self.result.partition("\n")[0] if is_error else failure_in(self.made if self.tool else "", self.result)


_CALL = re.compile(r"^- ([\w.:/-]+)\(((?:(?!\n- [\w.:/-]+\().)*?)\) →(?: |$)", re.MULTILINE | re.DOTALL)
MORE_CALLS = re.compile(r"^- …and (\d{1,9}) more tool calls?", re.MULTILINE)


def calls_in(prompt: str) -> list[ShownCall]:
    """Read the calls that a prompt lists in the standard layout."""
    _, *parts = _CALL.split(MORE_CALLS.sub("", prompt))
    if parts:
        result, gap, cue = parts[-1].rpartition("\n\n")
        parts[-1] = result if gap and cue.rstrip().endswith(":") else parts[-1]
    return list(map(ShownCall, parts[::3], parts[1::3], map(str.strip, parts[2::3])))


def calls_of(step: Step) -> list[ShownCall]:
    """Write out a step's own calls in full."""
    return [
        ShownCall(
            it.tool, _as_text(it.input), _as_text(it.output) if it.error is None else f"ERROR: {_as_text(it.error)}"
        )
        for it in step.calls
    ]


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


_STANDARD_HEADING = r"(?:Intent \(assistant's last message\)|Tool calls|Reasoning excerpts):"
_STANDARD_PROMPT = re.compile(rf"{_STANDARD_HEADING}.*\n\n\w+:", re.DOTALL)
# These are the standard prompt's headings, and the names of arguments that all kinds of tool have.
_FRAMING = re.compile(
    rf'^{_STANDARD_HEADING}|"(?:(?:file_?)?path|cmd|command|code|query|url|args|input)":', re.MULTILINE
)
_HEADING = re.compile(r"^[^\w\n]*([a-z]+)[^\n:>]{0,30}[:>]", re.IGNORECASE | re.MULTILINE)
_OF_A_CALL = word_set("call calls observation tool tools")
# A chat has these headings too, where someone pastes a program or explains one.
_OF_A_PROGRAM = word_set("action command exit output result stderr stdout")
_REQUEST = re.compile(
    r"^[^\w\n]*(?:intent|goal|task|user|human|customer|question|message|[\w ]{0,20} said)\b[^\n:>]{0,30}[:>]\s*(.+)",
    re.IGNORECASE | re.MULTILINE,
)


class Scene:
    """Each part of a scene is read on first use, since most labels are cleared before every part is needed."""

    def __init__(self, prompt: str, step: Step) -> None:
        self.prompt, self.step = prompt, step

    @property
    def rules(self) -> str:
        """The rules and examples that stand in the user's message."""
        return self._parts.rules

    @cached_property
    def text(self) -> str:
        """`text` is the material to be labelled, which is the prompt without its rules and its standard headings."""
        return _FRAMING.sub("", self._parts.material)

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def topics(self) -> frozenset[str]:
        # In JSON, a line break would join the word after it.
        topics = topics_of(self.text.replace("\\n", " "))
        # A builder may word the material so freely that a piece of it is taken for a rule.
        return topics | (topics_of(self.rules) & topics_of(self._whole_step)) if self.rules else topics

    @cached_property
    def generic_words(self) -> frozenset[str]:
        return generic_words_of(self.text)

    @cached_property
    def secrets(self) -> list[Secret]:
        return secrets_in(self.prompt)

    @cached_property
    def requests(self) -> list[str]:
        """`requests` holds the assistant's intent and the user's messages."""
        head = _CALL.split(self._parts.material, 1)[0].partition("Reasoning excerpts:")[0]
        found = [self.step.intent] if self.step.intent else _REQUEST.findall(head)
        if not found and not self.calls:
            found = self._values or [self.text]
        return found + [turn.content for turn in self.step.turns if turn.role == "user"]

    @cached_property
    def calls(self) -> list[ShownCall]:
        """`calls` holds the calls as the model saw them. Text in an unknown layout is one call, if it speaks of any."""
        if calls := calls_in(self._parts.material if self.step.verbatim else self.prompt) or calls_of(self.step):
            return calls
        headings = {word.lower() for word in _HEADING.findall(self._parts.material)}
        is_chat = self.step.turns or ("user" in headings and not headings.isdisjoint(("assistant", "ai")))
        speaks_of_calls = headings & _OF_A_CALL or (headings & _OF_A_PROGRAM and not is_chat)
        return [ShownCall("", "", self.text)] if speaks_of_calls else []

    @cached_property
    def failures(self) -> dict[int, str]:
        """`failures` gives the words that show a failure, by the position of each failed call not made again."""
        last = {call.made: position for position, call in enumerate(self.calls)}
        found = ((at, self.calls[at].failure) for at in sorted(last.values()))
        return {at: words for at, words in found if words}

    @cached_property
    def asked(self) -> str:
        """`asked` is all that was known before any call returned."""
        return " ".join([*self.requests, *(call.made for call in self.calls)])

    @cached_property
    def asked_topics(self) -> frozenset[str]:
        return topics_of(self.asked)

    @cached_property
    def _parts(self) -> Parts:
        if _STANDARD_PROMPT.fullmatch(self.prompt):
            return Parts("", self.prompt)
        if self.step.verbatim:
            before, captured, after = self.prompt.rpartition(self.step.verbatim)
            inner = split_by_wording(captured or self.prompt)
            if self.step.turns or not captured:
                return Parts(inner.rules, f"{before}{inner.material}")
            return Parts("\n".join([before, inner.rules, after]).strip(), inner.material)
        parts = split_by_values(self.prompt, [*self._values, self.step.intent or ""], self._whole_step)
        # A builder may fetch its material by an id, so that the step holds none of it.
        shows_step = topics_of(parts.material) or any(it.strip() and it in parts.material for it in self._texts)
        return parts if shows_step else split_by_wording(self.prompt)

    @cached_property
    def _whole_step(self) -> str:
        fields = self.step.model_dump(include={"intent", "reasoning", "calls", "turns", "vars"})
        return _as_text(fields).replace("\\n", " ").replace("\\t", " ")

    @cached_property
    def _texts(self) -> list[str]:
        return [text for _, text in strings_in(list(self.step.vars.values()))]

    @property
    def _values(self) -> list[str]:
        """`_values` holds the variables that read as prose, and not as a name or an id."""
        return [text for text in self._texts if " " in text or not text.isascii()]


def own_prompt(context: LabelContext) -> str:
    """Return the prompt without its example turns and its history, which are no part of the step."""
    prompt = context.prompt or ""
    for asked, label in context.examples:
        prompt = prompt.removeprefix(f"{asked}\n\n{label}\n\n")
    before, heading, history = prompt.partition(HISTORY_HEADING)
    if heading:
        return before + history.partition("\n\n")[2]
    if context.step and prompt != context.step.verbatim and not _FRAMING.match(prompt):
        # A template or a builder may have put the earlier labels anywhere.
        for label in context.previous:
            prompt = prompt.replace(label, "", 1)
    return prompt


_MOST_SCENES = 4096


def scene_of(context: LabelContext, known: dict[str, Scene] | None = None) -> Scene | None:
    """Return the label's scene, or None if its step is unknown.

    A caller with many labels passes the same `known` each time, so that a step is read once for all of its labels.
    """
    if context.scene is None and context.prompt and context.step:
        prompt, known = own_prompt(context), {} if known is None else known
        scene = known.get(prompt)
        if scene is None or (scene.step is not context.step and scene.step != context.step):
            if len(known) >= _MOST_SCENES:
                known.clear()
            scene = known[prompt] = Scene(prompt, context.step)
        context.scene = scene
    return context.scene


def rules_of(context: LabelContext) -> str:
    """Return all that the model was told to do, in the system prompt and in the user's message."""
    scene, instruction = scene_of(context), context.instruction or ""
    return f"{instruction}\n{scene.rules}" if scene and scene.rules else instruction


class SceneCheck(Check):
    """A scene check holds a label against what its prompt shows."""

    aspect, needs = "meaning", ("step",)

    def __call__(self, context: LabelContext) -> Outcome:
        scene = scene_of(context)
        return self.examine(context, scene) if scene else None

    def examine(self, context: LabelContext, scene: Scene) -> Outcome:
        raise NotImplementedError
