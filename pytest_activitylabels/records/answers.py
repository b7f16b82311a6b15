"""What identifies a request, and the answers that models gave to checks."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache

from pydantic import with_config

from ..corpus.prompt import Prompt
from ..models.protocol import Request
from .record import JSON_NAMES, Count, JsonLine


@with_config(JSON_NAMES)
@dataclass(slots=True)
class Answer(JsonLine):
    request_hash: str
    model: str
    """The model that was asked."""
    text: str
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    reused: bool = False


def request_hash(model: str, request: Request) -> str:
    """The sample number is part of it: three samples are three draws."""
    identity = [model, request.system, request.examples, request.prompt]
    settings = [request.max_tokens, sorted(request.sampling.items()), request.sample]
    more = [request.conversation, request.extra] if request.conversation or request.extra else []
    return hashlib.sha256(json.dumps(identity + settings + more, sort_keys=bool(more)).encode()).hexdigest()[:32]


def prompt_id(prompt: Prompt) -> str:
    return _id_of(prompt if isinstance(prompt, str) else f"\0{json.dumps(prompt)}")


@lru_cache(maxsize=1024)  # Variants and samples send the same prompts, and so share one string.
def _id_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
