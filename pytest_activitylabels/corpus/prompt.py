"""A step and its history become the prompt that production would send."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..support.errors import InputError
from ..support.javascript import clip, collapse_white_space, length, ordered_keys, stringify
from ..support.secrets import strings_in
from .cases import Call, Step
from .project import call_project
from .templates import render_template
from .variants import Variant

Prompt = str | list[dict[str, Any]]
"""A prompt follows the instruction and the example turns. It is one user message's text, or several messages."""

HISTORY_HEADING = "Previous headers in this run (most recent last):"

_SYSTEM_ROLES = ("system", "developer")
_AN_END = 20
_SHORT = 200
_LONG = 600
_MAX_EXCERPTS = 4
_MAX_CALLS = 12
_SERIALISATION_BUDGET = 2400
_COST_OF_A_VALUE = 8
_STAND_IN = "(a stand-in for this value)"


class Prompts:
    """This builds a variant's prompts, with its builder, with its template or in the standard layout."""

    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        render: Callable[[str, dict[str, Any]], str] = render_template,
    ) -> None:
        """`functions` are the project's own, by the names that its corpus gives them."""
        self._functions, self._render = functions or {}, render

    def build(self, variant: Variant, step: Step, previous: Sequence[str]) -> Prompt:
        """Build one prompt. `previous` holds all earlier labels of the chain, and the variant says how many show."""
        history = variant.history
        shown = previous if history == "all" else previous[max(len(previous) - history, 0) :]
        if variant.prompt:
            name = variant.prompt.python
            # The builder gets a copy, since an edit to the step would change every later prompt.
            built = call_project(name, self._functions[name], step.model_copy(deep=True), list(shown))
            return _as_prompt(built, variant, f"{name} for step {step.id}")
        text = self.body(variant, step)
        if shown:
            text = "\n".join([HISTORY_HEADING, *map(_history_line, shown), "", text])
        if variant.template:
            text = self._from_template(variant, step, shown, text)
        return [*(turn.model_dump() for turn in step.turns), {"role": "user", "content": text}] if step.turns else text

    def body(self, variant: Variant, step: Step) -> str:
        """Return the standard prompt without its history."""
        return step.verbatim or _render(step, variant.framing.calls, variant.framing.cue)

    def check(self, variant: Variant, step: Step, previous: Sequence[str]) -> None:
        """Refuse a builder or a template that fails on this step, leaves all of it out, or sends a null as "None".

        The project's code is opaque, so the last two faults are found by altering the step and building again.
        """
        text = prompt_text(self.build(variant, step, previous))

        def text_with(fields: dict[str, Any]) -> str | None:
            try:
                return prompt_text(self.build(variant, Step.model_construct(**dict(step) | fields), previous))
            except InputError:
                return None

        if not (step.intent or step.reasoning or step.calls):
            altered = {"verbatim": step.verbatim and _STAND_IN, "vars": dict.fromkeys(step.vars, _STAND_IN)}
            if text_with(altered) == text:
                held = "`verbatim`" if step.verbatim else "`vars`"
                raise InputError(f"step {step.id} has only {held}, and this prompt shows none of it; read {held} too")
        for name, fields in _with_each_null_marked(step) if "None" in text else ():
            if (marked := text_with(fields)) and marked != text and marked.replace(_STAND_IN, "None") == text:
                raise InputError(
                    f'`{name}` is null in step {step.id}, and would be sent as "None"; '
                    "give it a value, or put `or ''` after it in the prompt"
                )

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


class _MarkedNull(str):
    """This takes the place of a null. It is false as a null is, but it can be recognised where it is printed."""

    def __bool__(self) -> bool:
        return False


def _with_each_null_marked(step: Step) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the name of each value that may be null, with the step's fields that change if that one is marked."""
    mark = _MarkedNull(_STAND_IN)
    yield from ((name, {name: mark}) for name in ("intent", "verbatim") if getattr(step, name) is None)
    yield from ((name, {"vars": step.vars | {name: mark}}) for name, value in step.vars.items() if value is None)
    for part in ("input", "output", "error") if step.calls else ():
        calls = [it.model_copy(update={part: mark}) if getattr(it, part) is None else it for it in step.calls]
        yield part, {"calls": calls}


def is_prompt(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(map(_is_message, value)))


def prompt_text(prompt: Prompt) -> str:
    """Return all the text of a prompt, as checks and people read it."""
    if isinstance(prompt, str):
        return prompt
    texts = []
    for message in prompt:
        content = message["content"]
        texts += [content] if isinstance(content, str) else [it["text"] for it in content if "text" in it]
    return "\n\n".join(map(str, texts))


def example_turns_in(prompt: Prompt | None, step: Step | None, previous: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Return a builder's own example turns, which come before any message that shows the step or its history."""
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
