"""A variant's call for one step: what is sent, what identifies it, and the label that its reply gives."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..corpus.cases import Step
from ..corpus.parsing import parsed
from ..corpus.project_code import ProjectCode
from ..corpus.prompt import Prompt, Prompts, prompt_text
from ..corpus.templates import render_template
from ..corpus.variants import Variant
from ..models.protocol import Request
from ..records.answers import request_hash
from ..records.record import Record


class Call(NamedTuple):
    model: str
    prompt: Prompt
    request: Request
    answerer: str
    """The model's identity."""

    @property
    def hash(self) -> str:
        return request_hash(self.answerer, self.request)


class Calls:
    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]],
        project: ProjectCode,
        render: Callable[[str, dict[str, Any]], str] = render_template,
    ) -> None:
        self._functions, self._project = functions, project
        self._prompts = Prompts(functions, render)

    def make(self, variant: Variant, step: Step, previous: Sequence[str], sample: int) -> Call:
        """Raises InputError if the project's template or builder fails."""
        model, prompt = str(variant.model), self._prompts.build(variant, step, previous)
        sampling = {"temperature": variant.temperature, "top_p": variant.top_p, "top_k": variant.top_k}
        request = Request(
            system=variant.instruction,
            prompt=prompt_text(prompt),
            examples=variant.example_turns,
            max_tokens=variant.max_tokens,
            sampling={name: value for name, value in sampling.items() if value is not None},
            sample=sample,
            conversation=() if isinstance(prompt, str) else tuple(prompt),
            extra=variant.request,
        )
        return Call(model, prompt, request, self._project.identity_of(model))

    def is_repeatable(self, model: str) -> bool:
        """Whether the same request means the same call. Behind a hook, only a stated version says so."""
        supplied = self._project.model(model)
        return supplied is None or getattr(supplied, "version", None) is not None

    def read_reply(self, record: Record, variant: Variant) -> None:
        """Set the record's label. One from version 1 has no raw reply, so its label stands in."""
        if record.reply is not None or variant.parse:
            reply = record.label if record.reply is None else record.reply
            parse = None if record.stop_reason == "refusal" else variant.parse
            record.label, record.parse_error = parsed(str(reply), parse, self._functions)
