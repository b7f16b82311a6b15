"""The Messages API, through Anthropic's SDK."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import anthropic
from pydantic import BaseModel, NonNegativeInt

from .credentials import Endpoint
from .hosted import CONNECTIONS, HostedModel
from .protocol import Reply, Request, StopReason

_STOP_REASONS: dict[str | None, StopReason] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refusal",
}


class _Block(BaseModel):
    type: str
    text: str = ""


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


class AnthropicModel(HostedModel):
    path = "/v1/messages"

    def __init__(self, name: str, endpoint: Endpoint, redact: Callable[[str], str]) -> None:
        # A login in the URL takes the key's usual header, which only the slower client allows.
        has_login = "@" in urlsplit(endpoint.base_url or "").netloc
        http_client = anthropic.DefaultAsyncHttpxClient if has_login else anthropic.DefaultAioHttpClient
        client = anthropic.AsyncAnthropic(
            api_key=endpoint.key,
            base_url=endpoint.base_url or "https://api.anthropic.com",
            default_headers={"X-Api-Key": str(endpoint.key)} if has_login else None,
            max_retries=0,
            timeout=None,
            open_telemetry=False,
            http_client=http_client(follow_redirects=False, limits=CONNECTIONS),
        )
        super().__init__(name, anthropic, client, redact)

    def never_connected(self, cause: BaseException) -> bool:
        # The aiohttp client reports a connection that broke later in the same way.
        inner = cause.__cause__
        broke = isinstance(inner, aiohttp.ClientConnectionError) and not isinstance(inner, aiohttp.ClientConnectorError)
        return super().never_connected(cause) and not broke

    def body(self, request: Request) -> dict[str, Any]:
        return {
            "model": self._name,
            "max_tokens": request.max_tokens,
            "system": request.system,
            "messages": request.messages,
            **request.sampling,
        }

    def reply(self, body: object) -> Reply:
        message = _Message.model_validate(body)
        usage = message.usage or _Usage()
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_input_tokens or 0,
            cache_write_tokens=usage.cache_creation_input_tokens or 0,
            stop_reason=_STOP_REASONS.get(message.stop_reason, "end"),
            model=message.model,
        )
