"""A step and its history, as the prompt that production would send."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..support.errors import InputError
from ..support.javascript import clip, collapse_white_space, length, ordered_keys, stringify
from ..support.secrets import strings_in
from .cases import Call, Step
from .project import call_project
from .templates import render_template
from .variants import Variant

Prompt = str | list[dict[str, Any]]
"""What follows the instruction and the example turns: one user message's text, or several messages."""

HISTORY_HEADING = "Previous headers in this run (most recent last):"

_SYSTEM_ROLES = ("system", "developer")
_AN_END = 20
_SHORT = 200
_LONG = 600
_MAX_EXCERPTS = 4
_MAX_CALLS = 12
_SERIALISATION_BUDGET = 2400
_COST_OF_A_VALUE = 8


class Prompts:
    """Builds the prompts of a run, rendering each step once for all variants and samples."""

    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        render: Callable[[str, dict[str, Any]], str] = render_template,
    ) -> None:
        """`functions` are the project's own, by the names that its corpus gives them."""
        self._functions, self._render = functions or {}, render
        self._bodies: dict[tuple[int, str, str], tuple[Step, str]] = {}

    def build(self, variant: Variant, step: Step, previous: Sequence[str]) -> Prompt:
        """`previous` holds all earlier labels of the chain; the variant says how many show."""
        history = variant.history
        shown = previous if history == "all" else previous[max(len(previous) - history, 0) :]
        if variant.prompt:
            name = variant.prompt.python
            # A copy, since a builder that edits its step would change every later prompt.
            built = call_project(name, self._functions[name], step.model_copy(deep=True), list(shown))
            return _as_prompt(built, variant, f"{name} for step {step.id}")
        text = self.body(variant, step)
        if shown:
            text = "\n".join([HISTORY_HEADING, *map(_history_line, shown), "", text])
        if variant.template:
            text = self._from_template(variant, step, shown, text)
        return [*(turn.model_dump() for turn in step.turns), {"role": "user", "content": text}] if step.turns else text

    def body(self, variant: Variant, step: Step) -> str:
        """The standard prompt, less its history."""
        if step.verbatim:
            return step.verbatim
        framing = variant.framing
        key = id(step), framing.calls, framing.cue
        if key not in self._bodies:
            # The step is kept too, so that its id cannot pass to another.
            self._bodies[key] = step, _render(step, framing.calls, framing.cue)
        return self._bodies[key][1]

    def _from_template(self, variant: Variant, step: Step, shown: Sequence[str], standard: str) -> str:
        fields = step.model_dump()
        values = {
            "previous": list(shown),
            "prompt": standard,
            "intent": step.intent or "",
            "reasoning": step.reasoning,
            "calls": fields["calls"],
            "verbatim": step.verbatim or "",
            "step": fields | {"tools": step.tools},
            "vars": step.vars,
        }
        try:
            text = self._render(str(variant.template), values | step.vars)
        except InputError as error:
            raise InputError(f"the template of {variant.name} fails for step {step.id}: {error}") from None
        if not text.strip():
            raise InputError(f"the template of {variant.name} gives an empty prompt for step {step.id}")
        return text


def is_prompt(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(map(_is_message, value)))


def prompt_text(prompt: Prompt) -> str:
    """All the text of a prompt, as checks and people read it."""
    if isinstance(prompt, str):
        return prompt
    texts = []
    for message in prompt:
        content = message["content"]
        texts += [content] if isinstance(content, str) else [it["text"] for it in content if "text" in it]
    return "\n\n".join(map(str, texts))


def example_turns_in(prompt: Prompt | None, step: Step | None, previous: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """A builder's own example turns: those before the first message that shows any of the step or its history."""
    if not isinstance(prompt, list) or len(prompt) < 3 or step is None or step.turns:
        return ()
    values = [*previous, *(text for _, text in strings_in(step.model_dump()) if " " in text or not text.isascii())]
    # A builder may clip a value at either end.
    ends = {end for value in map(str.strip, values) for end in (value[:_AN_END], value[-_AN_END:]) if end}
    texts = [prompt_text([message]) for message in prompt]
    first = next((at for at, text in enumerate(texts) if any(end in text for end in ends)), 0)
    return tuple(zip(texts[:first:2], texts[1:first:2], strict=False))


def _as_prompt(built: object, variant: Variant, source: str) -> Prompt:
    if isinstance(built, list | tuple) and is_prompt(list(built)):
        try:
            messages: list[dict[str, Any]] = json.loads(json.dumps(built))
        except (TypeError, ValueError) as error:
            raise InputError(f"{source} gave messages that are not JSON data: {error}") from None
        for message in messages:
            if message["role"] in _SYSTEM_ROLES and prompt_text([message]).strip() != variant.instruction.strip():
                raise InputError(f"{source} gave a system message other than the instruction; make that the `source`")
        turns = [message for message in messages if message["role"] not in _SYSTEM_ROLES]
        if prompt_text(turns).strip():
            return turns
    elif isinstance(built, str) and built.strip():
        return built
    raise InputError(f"{source} must give text, or a list of messages with a `role` and a `content`")


def _is_message(value: object) -> bool:
    content = value.get("content") if isinstance(value, dict) and isinstance(value.get("role"), str) else None
    return isinstance(content, str) or (isinstance(content, list) and all(isinstance(it, dict) for it in content))


@lru_cache(maxsize=4096)
def _history_line(label: str) -> str:
    return f"- {clip(collapse_white_space(label), _SHORT)}"


def _render(step: Step, calls_heading: str, cue: str) -> str:
    sections = []
    if step.intent:
        sections.append(f"Intent (assistant's last message): {clip(step.intent, _SHORT)}")
    if step.reasoning:
        excerpts = (f"- {clip(excerpt, _LONG)}" for excerpt in step.reasoning[:_MAX_EXCERPTS])
        sections.append("\n".join(["Reasoning excerpts:", *excerpts]))
    if step.calls:
        lines = [calls_heading, *map(_call_line, step.calls[:_MAX_CALLS])]
        if (hidden := len(step.calls) - _MAX_CALLS) > 0:
            lines.append(f"- …and {hidden} more tool {'call' if hidden == 1 else 'calls'}")
        sections.append("\n".join(filter(None, lines)))
    return "\n\n".join(filter(None, [*sections, cue]))


def _call_line(call: Call) -> str:
    result = _serialise(call.output) if call.error is None else f"ERROR: {_serialise(call.error)}"
    return f"- {call.tool}({_serialise(call.input)}) → {result}"


def _serialise(value: Any) -> str:
    if value is None or isinstance(value, str):
        return clip(value or "", _LONG)
    if not _fits_budget(value):
        return f"[Array({len(value)})]" if isinstance(value, list) else "[Object]"
    return clip(stringify(value), _LONG)


def _fits_budget(root: Any) -> bool:
    budget, pending = _SERIALISATION_BUDGET, [root]
    while pending:
        if budget <= 0:
            return False
        value = pending.pop()
        budget -= min(length(value[:_LONG]), _LONG) if isinstance(value, str) else _COST_OF_A_VALUE
        if isinstance(value, dict):
            pending += (value[key] for key in reversed(ordered_keys(value)))
        elif isinstance(value, list):
            pending += reversed(value)
    return True
