"""`check_label` grades one label, for an ordinary test or for an application that is about to show it."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from ..checks.base import LabelContext
from ..checks.grading import Grader
from ..checks.registry import BUILT_IN_CHECKS, checks_on, settings_faults
from ..checks.scene import calls_of
from ..corpus.cases import Call, Step
from ..corpus.fields import FilledText, Strict
from ..corpus.variants import TextKind, VariantsFile, with_defaults_of
from ..records.record import Record
from ..support.documents import Location, adapter_of, explain, field_path, raise_problems
from ..support.errors import InputError
from ..support.secrets import redact

# Rules that the caller did not show are taken to be in English, so that an English label is never a fault in itself.
_UNKNOWN_INSTRUCTION = "Say what was done with the tools."
_TYPES = {check.name: check for check in BUILT_IN_CHECKS}


def check_label(
    label: str,
    *,
    calls: Sequence[Mapping[str, Any]] = (),
    prompt: str | None = None,
    intent: str | None = None,
    instruction: str | None = None,
    previous: Sequence[str] = (),
    checks: Mapping[str, Any] | None = None,
    kind: TextKind = "header",
) -> dict[str, str]:
    """Return the reason for each flag that the label raises, by the flag's name. A clean label gives `{}`.

    Args:
        label: The text as your users would see it.
        calls: The step's tool calls. Each has a `tool`, and may have an `input`, and an `output` or an `error`.
        prompt: The user's message as it was sent. Without it, the model is taken to have seen all of `calls`.
        intent: The assistant's last message before the calls.
        instruction: The system prompt.
        previous: The earlier labels of the run, oldest first.
        checks: Settings for the built-in checks, as under `checks:` in variants.yaml.
        kind: The kind of text, which sets the checks' defaults.

    With none of `calls`, `prompt` and `intent`, the checks that compare a label with its step have nothing to read.

    Raises:
        InputError: An argument is invalid.
        RuntimeError: A check crashed, so the label is not known to be clean.
    """
    given = _validated(
        label=label,
        calls=list(calls) if isinstance(calls, tuple) else calls,
        prompt=prompt,
        intent=intent,
        instruction=instruction,
        previous=list(previous) if isinstance(previous, tuple) else previous,
        checks=dict(checks) if isinstance(checks, Mapping) else checks,
        kind=kind,
    )
    try:
        settings = json.dumps(with_defaults_of(given.kind, given.checks or {}), sort_keys=True)
        context = given.context()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"check_label: `calls` and `checks` must hold JSON data: {error}") from None
    record = Record("", 1, "", "", label=label)
    _grader(settings).grade_now(record, context)
    if record.check_error:
        raise RuntimeError(record.check_error)
    return {flag: redact(reason) for flag, reason in (record.reasons or {}).items()}


class _LabelArguments(Strict):
    label: str
    calls: list[Call]
    prompt: FilledText | None
    intent: str | None
    instruction: str | None
    previous: list[str]
    checks: dict[str, Any] | None
    kind: TextKind

    def context(self) -> LabelContext:
        step, prompt, instruction = None, self.prompt, self.instruction
        if self.calls or self.intent:
            step = Step(calls=self.calls, intent=self.intent)
            if prompt is None:
                prompt, instruction = _whole_prompt(step), instruction or _UNKNOWN_INSTRUCTION
        elif prompt:
            step = Step(verbatim=prompt)
        tools = step.tools if step else ()
        return LabelContext(self.label.strip(), tuple(self.previous), tools, prompt, step, instruction)


def _whole_prompt(step: Step) -> str:
    """Write the standard prompt without clipping it, since a detail that was cut off would look invented."""
    lines = [f"Intent (assistant's last message): {step.intent}\n"] if step.intent else []
    lines += ["Tool calls:", *(f"- {call.made} → {call.result}" for call in calls_of(step))]
    return "\n".join([*lines, "", "Label:"])


def _validated(**arguments: object) -> _LabelArguments:
    adapter = adapter_of(_LabelArguments)
    try:
        return adapter.validate_python(arguments)
    except ValidationError as error:
        raise InputError("\n".join(_problem(*fault) for fault in explain(error, arguments, adapter))) from None


def _problem(location: Location, cause: str) -> str:
    return f"check_label: {field_path(location)}: {cause}"


@lru_cache(maxsize=64)
def _grader(settings: str) -> Grader:
    checks = json.loads(settings)
    raise_problems(_problem(*fault) for fault in settings_faults(checks, _TYPES))
    return Grader(checks_on(VariantsFile.model_construct(variants={}, checks=checks), {}))
