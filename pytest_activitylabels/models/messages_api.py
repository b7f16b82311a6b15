"""The Messages API, through any client of Anthropic's SDK."""

import json
from typing import Any

import anthropic
from pydantic import BaseModel, NonNegativeInt

from .hosted import HostedModel, single_attempts, with_an_answer
from .protocol import Reply, Request, StopReason

_SAMPLING_FIELDS = frozenset(["temperature", "top_p", "top_k"])
# The last version that has those fields. The one that the SDK sends refuses them.
_VERSION_WITH_SAMPLING = {"anthropic-version": "2023-06-01"}
_STOP_REASONS: dict[str | None, StopReason] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refusal",
}


class _Block(BaseModel):
    type: str
    text: str = ""
    input: Any = None


class _Usage(BaseModel):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    model: str | None = None
    usage: _Usage | None = None


def client_settings() -> dict[str, Any]:
    return {**single_attempts(anthropic), "open_telemetry": False}


class MessagesModel(HostedModel):
    path = "/v1/messages"
    sdk = anthropic

    def __init__(
        self,
        name: str,
        client: Any,
        login_errors: tuple[type[Exception], ...] = (),
        *,
        fields: dict[str, str] | None = None,
        for_sampling: dict[str, str] | None = None,
    ) -> None:
        """A cloud takes the API's version in the body: `fields` go into each one, `for_sampling` where it samples."""
        super().__init__(name, client, login_errors)
        self._fields = fields or {}
        self._fields_for_sampling = for_sampling or self._fields

    def body(self, request: Request) -> dict[str, Any]:
        return {
            "model": self._name,
            "max_tokens": request.max_tokens,
            **({"system": request.system} if request.system else {}),
            "messages": request.messages,
            **request.sampling,
            **(self._fields_for_sampling if _samples(request) else self._fields),
        }

    def headers(self, request: Request) -> dict[str, str]:
        return _VERSION_WITH_SAMPLING if _samples(request) and not self._fields_for_sampling else {}

    def reply(self, body: object, request: Request) -> Reply:
        message = _Message.model_validate(body)
        usage = message.usage or _Usage()
        calls = (json.dumps(block.input, ensure_ascii=False) for block in message.content if block.type == "tool_use")
        reply = Reply(
            text=next(calls, None) or "".join(block.text for block in message.content if block.type == "text"),
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_input_tokens or 0,
            cache_write_tokens=usage.cache_creation_input_tokens or 0,
            stop_reason=_STOP_REASONS.get(message.stop_reason, "end"),
            model=message.model,
        )
        thought = any(block.type in ("thinking", "redacted_thinking") for block in message.content)
        return with_an_answer(reply, thought, request, "{thinking: {type: disabled}}")


def _samples(request: Request) -> bool:
    return not _SAMPLING_FIELDS.isdisjoint([*request.sampling, *request.extra])
