"""A hosted model makes one attempt through an SDK, and says what each error and header means."""

import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
import httpx2
from pydantic import ValidationError

from ..support.json_files import json_value
from .protocol import (
    ModelUnavailable,
    OnlyThinking,
    Quota,
    QuotaUnit,
    Reply,
    Request,
    RequestFailed,
    Throttled,
    TransientFailure,
    Unreachable,
)

_QUOTA_HEADERS: dict[str, QuotaUnit] = {
    "anthropic-ratelimit-requests-{}": "requests",
    "anthropic-ratelimit-input-tokens-{}": "input tokens",
    "anthropic-ratelimit-output-tokens-{}": "output tokens",
    "anthropic-ratelimit-tokens-{}": "tokens",
    "x-ratelimit-{}-requests": "requests",
    "x-ratelimit-{}-tokens": "tokens",
}
_DURATION_PART = re.compile(r"([\d.]+)(ms|s|m|h)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def quotas_in(headers: Mapping[str, str]) -> tuple[Quota, ...]:
    stated = {name: value for name, value in headers.items() if "ratelimit" in name}
    quotas = []
    for pattern, unit in _QUOTA_HEADERS.items() if stated else ():
        limit, remaining = (_number(stated.get(pattern.format(part))) for part in ("limit", "remaining"))
        if limit and remaining is not None:
            full_in = _seconds_until(stated.get(pattern.format("reset")), headers)
            # Limits are by the minute, unless the time that this one takes to refill shows otherwise.
            refill = (limit - remaining) / full_in if full_in and remaining < limit else limit / 60
            quotas.append(Quota(unit, limit, remaining, refill))
    return tuple(quotas)


def retry_after(headers: Mapping[str, str]) -> float | None:
    milliseconds = _number(headers.get("retry-after-ms"))
    return _seconds_until(headers.get("retry-after"), headers) if milliseconds is None else milliseconds / 1000


def _seconds_until(text: str | None, headers: Mapping[str, str]) -> float | None:
    """Read a number of seconds, a duration such as `1m30s`, or a moment by the server's own clock."""
    if text is None:
        return None
    if (moment := None if _number(text) is not None else _moment(text)) is not None:
        return max(moment - (_moment(headers.get("date", "")) or time.time()), 0)
    parts = [(_number(count) or 0) * _SECONDS_IN[unit] for count, unit in _DURATION_PART.findall(text)]
    return sum(parts) if parts else _number(text)


def _moment(text: str) -> float | None:
    try:
        return (datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)).timestamp()
    except (ValueError, OverflowError):
        return None


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None


_FATAL_STATUSES = {
    401: "the key was rejected",
    402: "the account cannot be billed",
    403: "the key may not use this model",
    404: "the model (or the base URL's path) is unknown",
}
_FATAL_SIGNS = {
    "the account is out of credit": r"insufficient_quota|credit balance is too low",
    "a spend limit has been reached": r"API usage limits|spend[_ ]limit|billing_hard_limit|budget_exceeded",
    "the account is disabled": r"organization_on_hold|organization has been disabled",
    "the model is unknown": r"model identifier is invalid|on-demand throughput isn|not a valid model ID",
}
_MODERATED = re.compile(r"moderation|flagged|guardrail|content[_ ]policy", re.IGNORECASE)
_GATEWAY_FAULTS = (502, 504)
# Bedrock may send these with the status of a bad request, though waiting lifts them.
_AWS_THROTTLING = re.compile("ServiceQuotaExceededException|ThrottlingException")


class ServiceError(Exception):
    def __init__(self, body: Any, status: int = 200, billed: Reply | None = None) -> None:
        self.body, self.billed = str(body), billed
        error = body.get("error", body) if isinstance(body, dict) else body
        details = error if isinstance(error, dict) else {}
        self.text = str(details.get("message", error) or "no details")
        self.message = f"HTTP {status}: {self.text}"
        self.status = _status_stated_in(details) if status == 200 else status


def failure_of(error: ServiceError, headers: Mapping[str, str], model: str, request: Request) -> RequestFailed:
    status, message = error.status, error.message
    final = headers.get("x-should-retry") == "false"
    if status == 403 and _MODERATED.search(error.body):
        return RequestFailed(message)
    if cause := _why_none_can_succeed(error, request, final):
        return ModelUnavailable(f"{model}: {cause} ({message})")
    if 300 <= status < 400:
        return ModelUnavailable(f"HTTP {status}: the key is not sent on to {headers.get('location')}; fix the base URL")
    if status in (429, 503, 529) or _AWS_THROTTLING.search(f"{headers.get('x-amzn-errortype')} {error.body}"):
        return Throttled(message, retry_after=retry_after(headers), quotas=quotas_in(headers))
    kind = TransientFailure if (status in (408, 409) or status >= 500) and not final else RequestFailed
    return kind(message, maybe_billed=status in (200, *_GATEWAY_FAULTS), billed=error.billed)


def _why_none_can_succeed(error: ServiceError, request: Request, final: bool) -> str | None:
    if error.status in _FATAL_STATUSES:
        return _FATAL_STATUSES[error.status]
    for cause, sign in _FATAL_SIGNS.items():
        if re.search(sign, error.body):
            return cause
    if error.status == 429 and final:
        return "a limit has been reached that waiting will not lift"
    if error.status in (400, 422):
        for name in [*request.sampling, *request.extra]:
            # A field of `request` may be a common word, so it counts only where it is written as a name.
            start = r"\b" if name in request.sampling else r"(?:^|[`'\"]|: )"
            if re.search(rf"{start}{re.escape(name)}\b", error.text, re.IGNORECASE):
                return f"the variant's `{name}` was refused; change or remove it"
    return None


def _status_stated_in(error: Mapping[str, Any]) -> int:
    code = str(error.get("code") or error.get("status"))
    if re.fullmatch("[45][0-9][0-9]", code):
        return int(code)
    return 429 if re.search("rate_limit|overloaded", f"{code} {error.get('type')}") else 200


_INLINE = re.compile(r"\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


def with_an_answer(reply: Reply, thought: bool, request: Request, how_to_think_less: str) -> Reply:
    """Return the reply, or raise OnlyThinking if the model thought, apart or in its text, and gave no answer."""
    inline = _INLINE.match(reply.text)
    if not (thought or inline) or reply.text[inline.end() if inline else 0 :].strip() or reply.stop_reason == "refusal":
        return reply
    cause = "the reply has only thinking and no text"
    if reply.stop_reason == "truncated":
        cause = f"the model spent all of max_tokens ({request.max_tokens}) on thinking, and wrote no text"
    raise OnlyThinking(f"{cause}; raise `max_tokens`, or {how_to_think_less}", billed=reply)


# The sweep's limiter is the only queue, so that waiting for a connection never counts as latency.
# Many servers close a connection after 5 idle seconds, and a request sent just then would be lost.
_CONNECTIONS = httpx2.Limits(max_connections=10_000, max_keepalive_connections=10_000, keepalive_expiry=4)
# Each request repeats these, since the SDKs make a deep copy of the default for an option that is left out.
_ONE_ATTEMPT = {"max_retries": 0, "timeout": None}


def single_attempts(sdk: Any) -> dict[str, Any]:
    """Return arguments for a client that leaves retries and deadlines to the sweep, and follows no redirect."""
    http_client = sdk.DefaultAioHttpClient(follow_redirects=False, limits=_CONNECTIONS)
    return {**_ONE_ATTEMPT, "http_client": http_client}


class HostedModel(ABC):
    path: str
    sdk: Any

    def __init__(self, name: str, client: Any, login_errors: tuple[type[Exception], ...] = ()) -> None:
        """`login_errors` are what the client raises when it cannot renew its credentials."""
        self._name = name
        self._client = client
        self._login_errors = login_errors

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]: ...

    def headers(self, request: Request) -> dict[str, str]:
        return {}

    @abstractmethod
    def reply(self, body: object, request: Request) -> Reply:
        """Read a response's body, or raise ValidationError, ServiceError or RequestFailed."""

    async def complete(self, request: Request) -> Reply:
        response = await self._post(request)
        try:
            reply = self.reply(_json_in(response), request)
        except ServiceError as error:
            raise failure_of(error, response.headers, self._name, request) from None
        except ValidationError as error:
            first = error.errors()[0]
            raise _malformed(": ".join(map(str, [*first["loc"], first["msg"]])), response) from None
        return replace(reply, quotas=quotas) if (quotas := quotas_in(response.headers)) else reply

    async def aclose(self) -> None:
        await self._client.close()

    async def _post(self, request: Request) -> httpx2.Response:
        # The SDKs' typed methods would build an object of each reply, and have no place for some of a variant's fields.
        body, options = self.body(request) | request.extra, {"headers": self.headers(request), **_ONE_ATTEMPT}
        try:
            response: httpx2.Response = await self._client.post(
                self.path, cast_to=httpx2.Response, body=body, options=options
            )
        except self.sdk.APIStatusError as error:
            refusal = ServiceError(error.body, error.response.status_code)
            raise failure_of(refusal, error.response.headers, self._name, request) from None
        except self.sdk.APIConnectionError as error:
            raise self._connection_failure(error.__cause__ or error) from None
        except self._login_errors as error:
            raise ModelUnavailable(f"{self._name}: the credentials could not be renewed ({error})") from None
        return response

    def _connection_failure(self, cause: BaseException) -> RequestFailed:
        detail = str(cause) or type(cause).__name__
        # Only the innermost error tells a connection that was never made from one that broke.
        if isinstance(cause.__cause__, aiohttp.ClientConnectorError):
            return Unreachable(f"cannot connect to {self._client.base_url}: {detail}")
        return TransientFailure(f"the connection failed: {detail}", maybe_billed=True)


def _json_in(response: httpx2.Response) -> object:
    try:
        body = json_value(response.text)
    except ValueError:
        raise _malformed("not JSON", response) from None
    # A gateway that has sent its 200 can only report a failure in the body.
    if isinstance(body, Mapping) and body.get("error"):
        raise ServiceError(body)
    return body


def _malformed(fault: str, response: httpx2.Response) -> TransientFailure:
    return TransientFailure(f"malformed reply ({fault}): {response.text}", maybe_billed=True)
