"""What the sweep asks of a model, and the ways in which a request can fail."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

DEFAULT_MODEL = "claude-haiku-4-5"

StopReason = Literal["end", "truncated", "refusal"]
QuotaUnit = Literal["requests", "input tokens", "output tokens", "tokens"]


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    prompt: str
    examples: tuple[tuple[str, str], ...] = ()
    """Example turns, as (prompt, label)."""
    max_tokens: int = 256
    sampling: dict[str, float] = field(default_factory=dict)
    """Those of temperature, top_p and top_k that the variant sets."""
    sample: int = 1
    conversation: tuple[dict[str, Any], ...] = ()
    """The messages to send in place of `prompt`, when there are several. `prompt` then holds all their text."""
    extra: dict[str, Any] = field(default_factory=dict)
    """The variant's `request`: fields of the request's body, sent as given."""

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The example turns and the prompt, as chat APIs take them."""
        turns = [
            {"role": role, "content": content}
            for example in self.examples
            for role, content in zip(("user", "assistant"), example, strict=True)
        ]
        return [*turns, *(self.conversation or [{"role": "user", "content": self.prompt}])]


class Quota(NamedTuple):
    """One of a service's rate limits, as it stood when the service took a request."""

    unit: QuotaUnit
    limit: float
    remaining: float
    refill_a_second: float


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    input_tokens: int | None = None
    """Excludes the tokens read from or written to a prompt cache, so that each is priced once."""
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    stop_reason: StopReason = "end"
    model: str | None = None
    """The model that answered, which an alias can hide."""
    quotas: tuple[Quota, ...] = field(default=(), repr=False, compare=False)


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
    """A server or connection fault: worth a few more attempts."""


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
