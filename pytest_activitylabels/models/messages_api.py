"""Claude is asked through the Messages API, at Anthropic, on Amazon Bedrock or on Google's Vertex AI."""

import json
import logging
from typing import Any

import anthropic
from pydantic import BaseModel, NonNegativeInt

from ..support.errors import InputError, missing_extra
from ..support.secrets import protect
from .credentials import AWS_KEYS, GOOGLE_PROJECT, GOOGLE_REGION, GOOGLE_TOKEN, Access, missing_setting
from .hosted import HostedModel, single_attempts, with_an_answer
from .protocol import Reply, Request, RequestFailed, StopReason

_SAMPLING_FIELDS = frozenset(["temperature", "top_p", "top_k"])
# This is the last version that has those fields. The version that the SDK sends refuses them.
_VERSION_WITH_SAMPLING = {"anthropic-version": "2023-06-01"}
_STOP_REASONS: dict[str | None, StopReason] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refusal",
}
_UNUSABLE_REPLIES = {
    "schema_enforcement_failed": "the reply does not match the schema that the request asked for",
    **dict.fromkeys(["pause_turn", "compaction", "server_timeout"], "the model did not finish its reply"),
}


class _Block(BaseModel):
    type: str
    text: str = ""
    input: Any = None


class _CacheWrites(BaseModel):
    ephemeral_1h_input_tokens: NonNegativeInt | None = None


class _ClaudeUsage(BaseModel):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_creation: _CacheWrites | None = None
    speed: str | None = None
    inference_geo: str | None = None


class _ClaudeMessage(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    model: str | None = None
    usage: _ClaudeUsage | None = None


class MessagesModel(HostedModel):
    path = "/v1/messages"
    sdk = anthropic

    def __init__(
        self,
        name: str,
        client: Any,
        login_errors: tuple[type[Exception], ...] = (),
        *,
        fields: dict[str, str] | None = None,
        for_sampling: dict[str, str] | None = None,
    ) -> None:
        """A cloud takes the API's version in the body. `for_sampling` replaces `fields` in a request that samples."""
        super().__init__(name, client, login_errors)
        self._fields = fields or {}
        self._fields_for_sampling = for_sampling or self._fields

    def body(self, request: Request) -> dict[str, Any]:
        return {
            "model": self._name,
            "max_tokens": request.max_tokens,
            **({"system": request.system} if request.system else {}),
            "messages": request.messages,
            **request.sampling,
            **(self._fields_for_sampling if _samples(request) else self._fields),
        }

    def headers(self, request: Request) -> dict[str, str]:
        return _VERSION_WITH_SAMPLING if _samples(request) and not self._fields_for_sampling else {}

    def reply(self, body: object, request: Request) -> Reply:
        message = _ClaudeMessage.model_validate(body)
        usage = message.usage or _ClaudeUsage()
        calls = (json.dumps(block.input, ensure_ascii=False) for block in message.content if block.type == "tool_use")
        reply = Reply(
            text=next(calls, None) or "".join(block.text for block in message.content if block.type == "text"),
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_input_tokens or 0,
            cache_write_tokens=usage.cache_creation_input_tokens or 0,
            stop_reason=_STOP_REASONS.get(message.stop_reason, "end"),
            model=message.model,
            tier=usage.model_dump(include={"speed", "inference_geo"}, exclude_none=True),
            hour_cache_write_tokens=usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else None,
        )
        if cause := _UNUSABLE_REPLIES.get(message.stop_reason or ""):
            raise RequestFailed(f"{cause} (stop_reason: {message.stop_reason})", billed=reply)
        thought = any(block.type in ("thinking", "redacted_thinking") for block in message.content)
        return with_an_answer(reply, thought, request, _how_to_think_less(request))


def _samples(request: Request) -> bool:
    return not _SAMPLING_FIELDS.isdisjoint([*request.sampling, *request.extra])


def _how_to_think_less(request: Request) -> str:
    """The newest models refuse `thinking: {type: disabled}`, and only older ones take a budget for thinking."""
    thinking = request.extra.get("thinking")
    if isinstance(thinking, dict) and thinking.get("type") == "enabled":
        return "take `thinking` out of `request`"
    return "have it think less, as with `request: {output_config: {effort: low}}`"


def _client_settings() -> dict[str, Any]:
    return {**single_attempts(anthropic), "open_telemetry": False}


def open_anthropic(name: str, access: Access) -> MessagesModel:
    key, token = access.values.get("ANTHROPIC_API_KEY"), access.values.get("ANTHROPIC_AUTH_TOKEN")
    client = anthropic.AsyncAnthropic(
        api_key=key,
        auth_token=None if key else token,
        base_url=access.base_url or "https://api.anthropic.com",
        # A login in the URL takes the key's usual header, so the key goes in the older one.
        default_headers=access.login and {**access.login, "X-Api-Key": str(key or token)},
        **_client_settings(),
    )
    return MessagesModel(name, client)


def open_bedrock(name: str, access: Access) -> MessagesModel:
    from botocore.exceptions import BotoCoreError, ClientError

    # botocore's debug lines hold tokens and keys, so they are logged only for someone who asks for them by name.
    if not (logger := logging.getLogger("botocore")).level:
        logger.setLevel(logging.INFO)
    try:
        login = _aws_login(f"bedrock:{name}", access.values)
    except (BotoCoreError, ClientError) as error:
        raise InputError(f"bedrock:{name}: cannot sign in to AWS: {error}") from None
    client = anthropic.AsyncAnthropicBedrock(base_url=access.base_url, **login, **_client_settings())
    # Bedrock has the version that the SDK sends only for Claude 4.7 and later, and an id need not show its model.
    return MessagesModel(name, client, (BotoCoreError, ClientError), fields={"anthropic_version": "bedrock-2023-05-31"})


def _aws_login(model: str, values: dict[str, str]) -> dict[str, Any]:
    """Return the client's arguments. AWS searches for credentials now, so that it fails before any request."""
    import boto3

    token, key, secret, session_token = map(values.get, AWS_KEYS)
    profile = values.get("AWS_PROFILE")
    session = boto3.Session(key, secret, session_token, profile_name=profile)
    if not (region := values.get("AWS_REGION") or values.get("AWS_DEFAULT_REGION") or session.region_name):
        raise missing_setting(model, "AWS_REGION")
    if token:
        return {"aws_region": region, "api_key": token}
    if not (found := session.get_credentials()):
        raise missing_setting(model, "an AWS profile, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK")
    frozen = found.get_frozen_credentials()
    for value in filter(None, (frozen.access_key, frozen.secret_key, frozen.token)):
        protect(value)
    keys = {"aws_access_key": key, "aws_secret_key": secret, "aws_session_token": session_token}
    return {"aws_region": region, "aws_profile": profile, **keys}


def open_vertex(name: str, access: Access) -> MessagesModel:
    try:
        from google.auth.exceptions import GoogleAuthError
    except ImportError:
        raise missing_extra(f"--model vertex:{name}", "vertex") from None

    token = access.values.get(GOOGLE_TOKEN)
    try:
        account, its_project = (None, None) if token else _google_account()
    except GoogleAuthError as error:
        advice = f"run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS or {GOOGLE_TOKEN}"
        raise InputError(f"vertex:{name}: cannot sign in to Google Cloud; {advice} ({error})") from None
    if not (project := access.values.get(GOOGLE_PROJECT, its_project)):
        raise missing_setting(f"vertex:{name}", GOOGLE_PROJECT)
    client = anthropic.AsyncAnthropicVertex(
        region=access.values[GOOGLE_REGION],
        project_id=project,
        access_token=token,
        credentials=account,
        base_url=access.base_url,
        **_client_settings(),
    )
    return MessagesModel(name, client, (GoogleAuthError,), for_sampling={"anthropic_version": "vertex-2023-10-16"})


def _google_account() -> tuple[Any, str | None]:
    """Sign in once, since the SDK would do so for each of the first requests."""
    import google.auth
    import google.auth.transport.requests

    account: Any
    account, project = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
    account.refresh(google.auth.transport.requests.Request())
    protect(account.token)
    return account, project
