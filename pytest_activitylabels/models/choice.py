"""A `--model` id leads to a model. Choosing one is quick and finds bad usage, while opening it imports an SDK."""

import inspect
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple, cast

from ..support.errors import InputError, missing_extra
from ..support.runtime import call_off_the_loop
from .credentials import (
    AWS_KEYS,
    AWS_SETTINGS,
    GOOGLE_PROJECT,
    GOOGLE_REGION,
    GOOGLE_TOKEN,
    Credentials,
    missing_setting,
)
from .protocol import Model, ModelFunction, Reply, Request, RequestFailed


class ModelChoice(NamedTuple):
    open: Callable[[], Model]
    """Opening may be slow, since it imports an SDK or loads weights. It raises InputError."""
    first_concurrency: int = 64
    most_concurrency: int = 256
    timeout: float | None = 30


def _on_own_server(open_model: Callable[[], Model]) -> ModelChoice:
    """Such a server queues requests where a hosted one would refuse them, and may first have to load the model."""
    return ModelChoice(open_model, first_concurrency=16, timeout=120)


def _choose_anthropic(name: str, credentials: Credentials) -> ModelChoice:
    keys = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
    access = credentials.read(keys, "ANTHROPIC_BASE_URL")
    if access.values.keys().isdisjoint(keys):
        raise missing_setting(name, " or ".join(keys))

    def open_model() -> Model:
        from .messages_api import open_anthropic

        return open_anthropic(name, access)

    return _on_own_server(open_model) if access.base_url and "claude" not in name else ModelChoice(open_model)


def _choose_bedrock(name: str, credentials: Credentials) -> ModelChoice:
    if find_spec("boto3") is None:
        raise missing_extra(f"--model bedrock:{name}", "bedrock")
    access = credentials.read(AWS_KEYS, "ANTHROPIC_BEDROCK_BASE_URL", AWS_SETTINGS)
    if access.login:
        raise InputError("ANTHROPIC_BEDROCK_BASE_URL cannot hold a login, since AWS's own takes the same header")

    def open_model() -> Model:
        from .messages_api import open_bedrock

        return open_bedrock(name, access)

    return ModelChoice(open_model)


def _choose_vertex(name: str, credentials: Credentials) -> ModelChoice:
    access = credentials.read([GOOGLE_TOKEN], "ANTHROPIC_VERTEX_BASE_URL", [GOOGLE_REGION, GOOGLE_PROJECT])
    if access.login:
        raise InputError("ANTHROPIC_VERTEX_BASE_URL cannot hold a login, since Google's own takes the same header")
    if GOOGLE_REGION not in access.values:
        raise missing_setting(f"vertex:{name}", f"{GOOGLE_REGION} (such as global)")

    def open_model() -> Model:
        from .messages_api import open_vertex

        return open_vertex(name, access)

    return ModelChoice(open_model)


def _choose_openai(name: str, credentials: Credentials) -> ModelChoice:
    if find_spec("openai") is None:
        raise missing_extra(f"--model openai:{name}", "openai")
    access = credentials.read(["OPENAI_API_KEY"], "OPENAI_BASE_URL")
    if not access.values:
        raise missing_setting(name, "OPENAI_API_KEY")

    def open_model() -> Model:
        from .chat_api import ChatModel

        return ChatModel(name, access)

    return _on_own_server(open_model) if access.base_url else ModelChoice(open_model)


def _choose_local(name: str, credentials: Credentials) -> ModelChoice:
    from .local import LocalModel

    return ModelChoice(lambda: LocalModel(name), LocalModel.concurrency, LocalModel.concurrency, timeout=None)


class Provider(NamedTuple):
    choose: Callable[[str, Credentials], ModelChoice]
    """This takes the part of a model's id after the prefix."""
    price_list: str | None
    """`price_list` is the provider's id in genai-prices, or None if its models are free."""


_ANTHROPIC = Provider(_choose_anthropic, "anthropic")
_BY_PREFIX = {
    "bedrock": Provider(_choose_bedrock, "aws"),
    "local": Provider(_choose_local, None),
    "openai": Provider(_choose_openai, "openai"),
    "vertex": Provider(_choose_vertex, "google"),
}


def provider_of(model: str) -> tuple[Provider, str]:
    """Return a model's provider, and the provider's own id for it. An id with no known prefix is Anthropic's."""
    prefix, _, name = model.partition(":")
    return (_BY_PREFIX[prefix], name) if prefix in _BY_PREFIX else (_ANTHROPIC, model)


def choose_model(model: str, credentials: Credentials) -> ModelChoice:
    provider, name = provider_of(model)
    if not name and provider is not _BY_PREFIX["local"]:
        raise InputError(f"--model {model.removesuffix(':')}: needs the model's id after the colon")
    return provider.choose(name, credentials)


class FunctionModel:
    """This makes a model of a project's own function, which may or may not be async."""

    def __init__(self, function: ModelFunction) -> None:
        self._function = function

    async def complete(self, request: Request) -> Reply:
        if inspect.iscoroutinefunction(self._function):
            answer = await self._function(request)
        else:
            answer = await call_off_the_loop(self._function, request)
        if not isinstance(answer, str | Reply):
            raise RequestFailed(f"the project's model must return text or a Reply, not {type(answer).__name__}")
        return Reply(answer) if isinstance(answer, str) else answer

    async def aclose(self) -> None:
        """A function holds nothing open."""


def project_model(supplied: object) -> ModelChoice:
    """Check what a project's hook returned, which must be a Model or a function."""
    if hasattr(supplied, "complete"):
        model = cast(Model, supplied)
    elif callable(supplied):
        model = FunctionModel(supplied)
    else:
        raise InputError(
            f"pytest_activitylabels_model must return a function, a Model or None, not {type(supplied).__name__}"
        )
    # The version goes into each request's hash, which an object's address would change at every run.
    if not isinstance(version := getattr(supplied, "version", None), str | int | float | None):
        raise InputError(f"the `version` of a project's model must be text or a number, not {type(version).__name__}")
    return ModelChoice(lambda: model)
