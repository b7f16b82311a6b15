"""What a request may cost, before it is sent."""

import json
from itertools import chain
from typing import Any

from ..models.protocol import Request

# Rules of thumb for tool output and one-line labels; no tokenizer for hosted models is public.
_BYTES_PER_TOKEN = 3.5
_TOKENS_PER_TURN = 8
LIKELY_OUTPUT_TOKENS = 15


def most_input_tokens(request: Request) -> int:
    """No token is shorter than a byte."""
    size, turns = _size(request)
    return size + 2 * turns * _TOKENS_PER_TURN


def likely_input_tokens(request: Request) -> int:
    size, turns = _size(request)
    return round(size / _BYTES_PER_TOKEN) + turns * _TOKENS_PER_TURN


def _size(request: Request) -> tuple[int, int]:
    texts = [request.system, *chain(*request.examples)]
    texts += map(_as_text, request.conversation) if request.conversation else [request.prompt]
    if request.extra:
        texts.append(_as_text(request.extra))
    return len("".join(texts).encode(errors="replace")), len(texts)


def _as_text(message: dict[str, Any]) -> str:
    """Content blocks, tool calls and tool definitions are counted as their JSON."""
    content = message.get("content")
    return content if isinstance(content, str) and len(message) <= 2 else json.dumps(message, ensure_ascii=False)
