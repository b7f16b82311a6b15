"""What the Anthropic and OpenAI SDKs have in common: making one attempt."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import aiohttp
import httpx2
from pydantic import ValidationError

from ...support.documents.json_reader import json_value
from ..protocol import ModelUnavailable, Reply, Request, RequestFailed, TransientFailure, Unreachable
from .failures import ServiceError, failure_of
from .headers import quotas_in

# The sweep's limiter is the only queue, so that waiting for a connection never counts as latency.
# Many servers close a connection after 5 idle seconds, and a request sent just then would be lost.
_CONNECTIONS = httpx2.Limits(max_connections=10_000, max_keepalive_connections=10_000, keepalive_expiry=4)
# Each request repeats these, since the SDKs make a deep copy of the default for an option that is left out.
_ONE_ATTEMPT = {"max_retries": 0, "timeout": None}


def single_attempts(sdk: Any) -> dict[str, Any]:
    """Arguments for a client that leaves retries and deadlines to the sweep, and sends its key to one host only."""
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
        """Raises ValidationError, ServiceError or RequestFailed."""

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
        body = json_value(response.content.decode(errors="replace"))
    except ValueError:
        raise _malformed("not JSON", response) from None
    # A gateway that has sent its 200 can only report a failure in the body.
    if isinstance(body, Mapping) and body.get("error"):
        raise ServiceError(body)
    return body


def _malformed(fault: str, response: httpx2.Response) -> TransientFailure:
    return TransientFailure(f"malformed reply ({fault}): {response.text}", maybe_billed=True)
