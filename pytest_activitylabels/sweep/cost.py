"""What a request may cost, before it is sent."""

import json
from itertools import chain
from typing import Any, NamedTuple

from ..models.protocol import Request

# Rules of thumb for tool output and one-line labels; no tokenizer for hosted models is public.
_BYTES_PER_TOKEN = 3.5
_TOKENS_PER_TURN = 8
LIKELY_OUTPUT_TOKENS = 15


class InputTokens(NamedTuple):
    likely: int
    most: int
    """No token is shorter than a byte."""


def input_tokens(request: Request) -> InputTokens:
    texts = [request.system, *chain(*request.examples)]
    texts += map(_as_text, request.conversation) if request.conversation else [request.prompt]
    if request.extra:
        texts.append(_as_text(request.extra))
    size = sum([len(text if text.isascii() else text.encode(errors="replace")) for text in texts])
    framing = len(texts) * _TOKENS_PER_TURN
    return InputTokens(round(size / _BYTES_PER_TOKEN) + framing, size + 2 * framing)


def _as_text(message: dict[str, Any]) -> str:
    """Content blocks, tool calls and tool definitions are counted as their JSON."""
    content = message.get("content")
    return content if isinstance(content, str) and len(message) <= 2 else json.dumps(message, ensure_ascii=False)
