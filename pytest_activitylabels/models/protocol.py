"""The protocol says what a sweep asks of a model, and in which ways a request can fail."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

DEFAULT_MODEL = "claude-haiku-4-5"

StopReason = Literal["end", "truncated", "refusal"]
QuotaUnit = Literal["requests", "input tokens", "output tokens", "tokens"]


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    """`system` is the instruction. It is empty for a call with no system prompt."""
    prompt: str
    examples: tuple[tuple[str, str], ...] = ()
    """Each example turn is a prompt and its label."""
    max_tokens: int = 256
    sampling: dict[str, float] = field(default_factory=dict)
    """`sampling` holds those of temperature, top_p and top_k that the variant sets."""
    sample: int = 1
    conversation: tuple[dict[str, Any], ...] = ()
    """These messages, if there are any, are sent in place of `prompt`, which then holds all their text."""
    extra: dict[str, Any] = field(default_factory=dict)
    """These fields, from the `request` of a variant or a judge, go into the request's body as given."""

    @property
    def messages(self) -> list[dict[str, Any]]:
        """Return the example turns and the prompt, as chat APIs take them."""
        turns = [
            {"role": role, "content": content}
            for example in self.examples
            for role, content in zip(("user", "assistant"), example, strict=True)
        ]
        return [*turns, *(self.conversation or [{"role": "user", "content": self.prompt}])]


class Quota(NamedTuple):
    """A quota is one of a service's rate limits, as it stood when the service took a request."""

    unit: QuotaUnit
    limit: float
    remaining: float
    refill_a_second: float


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    input_tokens: int | None = None
    """This leaves out the tokens read from or written to a prompt cache, so that each is priced once."""
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    stop_reason: StopReason = "end"
    model: str | None = None
    """`model` names the model that answered, which an alias can hide."""
    quotas: tuple[Quota, ...] = field(default=(), repr=False, compare=False)
    tier: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    """`tier` holds the settings that affect the price, such as `speed`, as the service says that it applied them."""
    hour_cache_write_tokens: int | None = field(default=None, repr=False)
    """`hour_cache_write_tokens` is the part of `cache_write_tokens` that is kept for an hour, if the service says."""
    surcharge: float = field(default=1, repr=False)
    """The reply cost this many times what its tokens cost at the standard price. The sweep sets it."""


ModelFunction = Callable[[Request], str | Reply | Awaitable[str | Reply]]


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Make one attempt. Retries, limits and deadlines are the caller's."""

    async def aclose(self) -> None: ...


class RequestFailed(Exception):
    """This request cannot succeed: its step is recorded as an error."""

    def __init__(self, message: str, *, maybe_billed: bool = False, billed: Reply | None = None) -> None:
        """`billed` is a reply that was paid for, and is of no use."""
        super().__init__(message)
        self.maybe_billed, self.billed = maybe_billed, billed


class OnlyThinking(RequestFailed):
    """The model thought, and wrote no answer."""


class TransientFailure(RequestFailed):
    """The server or the connection failed, so a few more attempts are worth making."""


class Unreachable(TransientFailure):
    """No connection could be made."""


class Throttled(RequestFailed):
    """The service asks for fewer requests, or takes none for now."""

    def __init__(self, message: str, *, retry_after: float | None = None, quotas: tuple[Quota, ...] = ()) -> None:
        super().__init__(message)
        self.retry_after, self.quotas = retry_after, quotas


class ModelUnavailable(RequestFailed):
    """No request can succeed, as with a rejected key or an unknown model: the run stops."""


def is_local(model: str) -> bool:
    return model.partition(":")[0] == "local"
