"""What a provider of models declares, and what choosing one of its models gives."""

from collections.abc import Callable
from typing import NamedTuple

from .credentials import Credentials
from .protocol import Model


class ModelChoice(NamedTuple):
    open: Callable[[], Model]
    """May be slow, since it imports an SDK or loads weights. Raises InputError."""
    first_concurrency: int = 64
    most_concurrency: int = 256
    timeout: float | None = 30


class Provider(NamedTuple):
    choose: Callable[[str, Credentials], ModelChoice]
    """Takes the id after the prefix. Finds bad usage quickly, without importing an SDK."""
    price_list: str | None
    """The provider's id in genai-prices, or None if its models are free."""


def on_own_server(open_model: Callable[[], Model]) -> ModelChoice:
    """Such a server queues requests where a hosted one would refuse them, and may first have to load the model."""
    return ModelChoice(open_model, first_concurrency=16, timeout=120)
