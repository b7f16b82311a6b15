"""OpenAI, and servers such as Ollama and vLLM, are asked through the Chat Completions API."""

from typing import Any

import openai
from pydantic import BaseModel, Field, NonNegativeInt

from .credentials import Access
from .hosted import HostedModel, ServiceError, single_attempts, with_an_answer
from .protocol import Reply, Request, RequestFailed, StopReason

_STOP_REASONS: dict[str | None, StopReason] = {
    "length": "truncated",
    "model_length": "truncated",
    "content_filter": "refusal",
}
_UNFINISHED = ("error", "abort", "insufficient_system_resource")
_HOW_TO_THINK_LESS = "have it think less, as with `request: {reasoning_effort: low}`, or `none` if it takes that"


class _Chunk(BaseModel):
    type: str = "text"
    text: str = ""


class _Function(BaseModel):
    arguments: str = ""


class _ChatToolCall(BaseModel):
    function: _Function = _Function()


class _ChatMessage(BaseModel):
    content: str | list[_Chunk] | None = None
    refusal: str | None = None
    tool_calls: list[_ChatToolCall] | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    @property
    def chunks(self) -> list[_Chunk]:
        return self.content if isinstance(self.content, list) else [_Chunk(text=self.content or "")]

    @property
    def text(self) -> str:
        if self.tool_calls:
            return self.tool_calls[0].function.arguments
        return "".join(chunk.text for chunk in self.chunks if chunk.type == "text") or self.refusal or ""

    @property
    def has_thinking(self) -> bool:
        return bool(self.reasoning or self.reasoning_content) or any(it.type == "thinking" for it in self.chunks)


class _Choice(BaseModel):
    message: _ChatMessage | None = None
    finish_reason: str | None = None
    error: Any = None


class _TokenDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


class _ChatUsage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _TokenDetails | None = None
    completion_tokens_details: _TokenDetails | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _ChatUsage | None = None
    service_tier: str | None = None


class ChatModel(HostedModel):
    path = "/chat/completions"
    sdk = openai

    def __init__(self, name: str, access: Access) -> None:
        client = openai.AsyncOpenAI(
            api_key=access.values.get("OPENAI_API_KEY", "none"),
            base_url=access.base_url or "https://api.openai.com/v1",
            default_headers=access.login,
            **single_attempts(openai),
        )
        super().__init__(name, client)
        # Reasoning models refuse the old name, and Ollama ignores the new one.
        at_openai = client.base_url.host.endswith((".openai.com", ".azure.com"))
        self._limit_name = "max_completion_tokens" if at_openai else "max_tokens"

    async def complete(self, request: Request) -> Reply:
        sent_old_name = self._limit_name == "max_tokens"
        try:
            return await super().complete(request)
        except RequestFailed as failure:
            # Behind a gateway, only the refusal shows which name the model wants.
            if not (sent_old_name and _wants_new_name(str(failure))):
                raise
        self._limit_name = "max_completion_tokens"
        return await super().complete(request)

    def body(self, request: Request) -> dict[str, Any]:
        system = [{"role": "system", "content": request.system}] if request.system else []
        messages = [*system, *request.messages]
        return {"model": self._name, self._limit_name: request.max_tokens, "messages": messages, **request.sampling}

    def reply(self, body: object, request: Request) -> Reply:
        completion = _Completion.model_validate(body)
        choice, usage = completion.choices[0], completion.usage or _ChatUsage()
        message, cache = choice.message or _ChatMessage(), usage.prompt_tokens_details or _TokenDetails()
        read, written = cache.cached_tokens or 0, cache.cache_write_tokens or 0
        reply = Reply(
            text=message.text,
            input_tokens=None if usage.prompt_tokens is None else max(usage.prompt_tokens - read - written, 0),
            output_tokens=usage.completion_tokens,
            cache_read_tokens=read,
            cache_write_tokens=written,
            stop_reason="refusal" if message.refusal else _STOP_REASONS.get(choice.finish_reason, "end"),
            model=completion.model,
            tier={"service_tier": completion.service_tier} if completion.service_tier else {},
        )
        if (
            choice.error
            or choice.finish_reason in _UNFINISHED
            or not (choice.message or reply.stop_reason == "refusal")
        ):
            cause = choice.error or f"the model did not finish its reply (finish_reason: {choice.finish_reason})"
            raise ServiceError(cause, billed=reply if completion.usage else None)
        hidden_thinking = usage.completion_tokens_details and usage.completion_tokens_details.reasoning_tokens
        return with_an_answer(reply, message.has_thinking or bool(hidden_thinking), request, _HOW_TO_THINK_LESS)


def _wants_new_name(error: str) -> bool:
    """vLLM also names the new field when a prompt leaves no room for the reply, which is another fault."""
    return "max_completion_tokens" in error and "too large" not in error
