"""Chat Completions, through OpenAI's SDK: OpenAI itself, Ollama, vLLM and the like."""

from collections.abc import Callable
from typing import Any

import openai
from pydantic import BaseModel, Field, NonNegativeInt

from .credentials import Endpoint
from .hosted import CONNECTIONS, HostedModel
from .protocol import Reply, Request, StopReason

_STOP_REASONS: dict[str | None, StopReason] = {"length": "truncated", "content_filter": "refusal"}


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _PromptDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


class OpenAIModel(HostedModel):
    path = "/chat/completions"

    def __init__(self, name: str, endpoint: Endpoint, redact: Callable[[str], str]) -> None:
        client = openai.AsyncOpenAI(
            api_key=endpoint.key or "none",
            base_url=endpoint.base_url or "https://api.openai.com/v1",
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, limits=CONNECTIONS),
        )
        super().__init__(name, openai, client, redact)
        # OpenAI's newer models refuse the old name, and Ollama ignores the new one.
        at_openai = client.base_url.host.endswith((".openai.com", ".azure.com"))
        self._limit_name = "max_completion_tokens" if at_openai else "max_tokens"

    def body(self, request: Request) -> dict[str, Any]:
        return {
            "model": self._name,
            self._limit_name: request.max_tokens,
            "messages": [{"role": "system", "content": request.system}, *request.messages],
            **request.sampling,
        }

    def reply(self, body: object) -> Reply:
        completion = _Completion.model_validate(body)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        cached = (usage.prompt_tokens_details or _PromptDetails()).cached_tokens or 0
        return Reply(
            text=choice.message.content or choice.message.refusal or "",
            input_tokens=None if usage.prompt_tokens is None else max(usage.prompt_tokens - cached, 0),
            output_tokens=usage.completion_tokens,
            cache_read_tokens=cached,
            stop_reason="refusal" if choice.message.refusal else _STOP_REASONS.get(choice.finish_reason, "end"),
            model=completion.model,
        )
