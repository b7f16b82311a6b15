"""The sender gets one request answered, and tells a bad request from a service that is slow or down."""

import asyncio
import math
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from ..models.protocol import (
    Model,
    ModelUnavailable,
    OnlyThinking,
    Reply,
    Request,
    RequestFailed,
    Throttled,
    TransientFailure,
    Unreachable,
)
from ..support.secrets import redact_known
from ..support.text import shortened
from .budget import Account, OverBudget
from .limiter import FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS, Limiter, Stopped, Ticket

ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 120
_ERROR_CHARACTERS = 400
_FIRST_CONNECTION_SECONDS = 2
# One prompt can break a server, however many variants and samples send it.
_PROMPTS_IN_AN_OUTAGE = 3
_SHORT_OUTAGE_SECONDS = 15
_REPLIES_THAT_ONLY_THINK = 8


class TimedOut(TransientFailure):
    pass


class Health:
    """This follows one service's answers and failures, to tell when it is down and when to give up on it."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self.patience = 2 * (timeout or LONGEST_WAIT_SECONDS)
        self.answers = 0
        self.down = False
        """While this is true, failures are put down to the service and count against no request."""
        self._answered_at = self._worked_at = 0.0
        self._failing_since: float | None = None
        self._longest_pause = 0.0
        self._failing_prompts: set[str] = set()
        self._in_flight = self._most_in_flight = 0
        self._only_thinking = Counter[str]()
        self._settings_that_work: set[str] = set()

    @asynccontextmanager
    async def deadline(self) -> AsyncIterator[None]:
        """Raise TimedOut if the block outlasts the timeout.

        A server may queue requests, so the time starts again whenever it answers another. That stops once it has
        answered twice as many as could have been ahead of this one.
        """
        if (timeout := self._timeout) is None:
            yield
            return
        loop, answers_then = asyncio.get_running_loop(), self.answers
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            may_be_queued = self.answers - answers_then <= 2 * self._most_in_flight
            if may_be_queued and self._answered_at + timeout > loop.time():
                timer = loop.call_at(self._answered_at + timeout, check)
            else:
                cancellation.reschedule(0)

        timer = loop.call_later(timeout, check)
        self._in_flight += 1
        self._most_in_flight = max(self._most_in_flight, self._in_flight)
        try:
            async with asyncio.timeout(None) as cancellation:
                yield
        except TimeoutError:
            raise TimedOut(f"timed out: no reply in {timeout:g} s", maybe_billed=True) from None
        finally:
            self._in_flight -= 1
            timer.cancel()

    def outlasted_timeout(self, sent_at: float) -> bool:
        """Return whether the answer that has just come waited that long in a server's queue."""
        return self._timeout is not None and self._answered_at - sent_at > self._timeout

    def worked_since(self, moment: float) -> bool:
        """Return whether a request that was sent after this moment has been answered."""
        return self._worked_at > moment

    def may_be_down(self, since: float) -> bool:
        """With too few prompts in play to show an outage, only time tells a short one from a bad request."""
        failing_for = asyncio.get_running_loop().time() - since
        return not self.worked_since(since) and failing_for < min(self.patience / 2, _SHORT_OUTAGE_SECONDS)

    def answered(self, request: Request, sent_at: float) -> None:
        self.answers += 1
        self._worked_at = max(self._worked_at, sent_at)
        self._settings_that_work.add(_settings_of(request))
        self._heard_back()

    def rejected(self, request: Request, failure: RequestFailed) -> str | None:
        """Note a failure that lies with the request, and return why the run must stop, if it must."""
        self._heard_back()
        if isinstance(failure, OnlyThinking):
            settings = _settings_of(request)
            self._only_thinking[settings] += 1
            if self._only_thinking[settings] >= _REPLIES_THAT_ONLY_THINK and settings not in self._settings_that_work:
                return f"none of the first {_REPLIES_THAT_ONLY_THINK} replies had any text: {failure}"
        return str(failure) if isinstance(failure, ModelUnavailable) else None

    def failed(self, request: Request, failure: RequestFailed) -> str | None:
        """Note a failure that may lie with the service, and return why the run must stop, if it must."""
        self._failing_prompts.add(request.prompt)
        self.down |= isinstance(failure, Throttled | Unreachable) or len(self._failing_prompts) >= _PROMPTS_IN_AN_OUTAGE
        now = asyncio.get_running_loop().time()
        if self._failing_since is None:
            self._failing_since = now - (self.patience / 2 if isinstance(failure, TimedOut) else 0)
        failing_for = now - self._failing_since
        if isinstance(failure, Throttled):
            self._longest_pause = max(self._longest_pause, failure.retry_after or 0)
        if self._longest_pause > LONGEST_WAIT_SECONDS:
            asked = f"the service asks to wait {self._longest_pause:,.0f} s (retry-after)"
            return f"{asked}, past the limit of {LONGEST_WAIT_SECONDS} s ({failure})"
        if isinstance(failure, Unreachable) and not self.answers and failing_for >= _FIRST_CONNECTION_SECONDS:
            return str(failure)
        if failing_for < self.patience + self._longest_pause:
            return None
        if isinstance(failure, TimedOut):
            return f"no reply to any request in {self.patience:g} s; for a slow model raise --request-timeout"
        return f"no request got through in {failing_for:.0f} s ({failure})" if self.down else None

    def _heard_back(self) -> None:
        self._answered_at = asyncio.get_running_loop().time()
        self.down, self._failing_since, self._longest_pause = False, None, 0
        self._failing_prompts.clear()


def _settings_of(request: Request) -> str:
    return f"{request.max_tokens} {request.extra}"


class Halt(NamedTuple):
    cause: Literal["fault", "budget"]
    message: str


class RequestSender:
    def __init__(
        self, model: Model, limiter: Limiter, account: Account, timeout: float | None, give_up: Callable[[Halt], None]
    ) -> None:
        self.model = model
        self.limiter = limiter
        self.health = Health(timeout)
        self._account, self._give_up = account, give_up
        self._stopped = asyncio.Event()

    def close(self) -> None:
        """Requests in flight finish, and no other starts."""
        self.limiter.close()
        self._stopped.set()

    async def ask(self, request: Request, rank: int) -> tuple[Reply, int]:
        """Return the reply and its latency in milliseconds, or raise RequestFailed or Stopped."""
        failures = faults = 0
        first_fault_at = math.inf
        while True:
            try:
                return await self._attempt(request, rank, failures, first_fault_at)
            except Throttled as throttled:
                failures += 1
                if throttled.retry_after:
                    continue
            except RequestFailed as failure:
                failures += 1
                faults += not self.health.down
                first_fault_at = min(first_fault_at, asyncio.get_running_loop().time())
                is_spent = faults >= ATTEMPTS and not self.health.may_be_down(first_fault_at)
                if is_spent or not isinstance(failure, TransientFailure):
                    raise RequestFailed(_cleaned(str(failure))) from None
            await self._back_off(failures)

    async def _attempt(self, request: Request, rank: int, failures: int, first_fault_at: float) -> tuple[Reply, int]:
        ticket = await self.limiter.acquire(request, rank, failures)
        try:
            reply, latency = await self._send(request)
        except OverBudget as error:
            raise self._stop(Halt("budget", str(error))) from None
        except RequestFailed as failure:
            # A fault that returns while others are answered lies with the request.
            if isinstance(failure, Throttled | Unreachable | TimedOut) or (
                isinstance(failure, TransientFailure) and not self.health.worked_since(first_fault_at)
            ):
                cause = self.health.failed(request, failure)
                self._slow_down(ticket, failure)
            else:
                cause = self.health.rejected(request, failure)
                self.limiter.heard_back(ticket, failure.billed)
            raise self._stop(Halt("fault", _cleaned(cause))) if cause else failure from None
        finally:
            self.limiter.release()
        self.health.answered(request, ticket.sent.at)
        self.limiter.heard_back(ticket, reply)
        if self.health.outlasted_timeout(ticket.sent.at):
            self.limiter.push_back(ticket)
        else:
            self.limiter.grow()
        return reply, latency

    def _slow_down(self, ticket: Ticket, failure: RequestFailed) -> None:
        if isinstance(failure, Throttled):
            self.limiter.refused(ticket, failure.retry_after, failure.quotas)
        elif self.health.down:
            self.limiter.refused(ticket)
        elif isinstance(failure, TimedOut):
            self.limiter.push_back(ticket)

    async def _send(self, request: Request) -> tuple[Reply, int]:
        reserved = await self._account.reserve(request)
        if self.limiter.closed:
            self._account.settle_failure(request, reserved, None)
            raise Stopped
        started = time.perf_counter()
        try:
            async with self.health.deadline():
                reply = await self.model.complete(request)
            latency = round((time.perf_counter() - started) * 1000)
            # Half a surrogate pair can be neither stored nor sent back as history.
            text = reply.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        except BaseException as error:  # A project's own model may raise anything, pytest.fail included.
            unforeseen = RequestFailed(f"{type(error).__name__}: {error}", maybe_billed=True)
            failure = error if isinstance(error, RequestFailed) else unforeseen
            self._account.settle_failure(request, reserved, failure)
            raise error if isinstance(error, asyncio.CancelledError) else failure from None
        reply = self._account.settle_reply(request, reserved, reply)
        return replace(reply, text=redact_known(text)), latency

    def _stop(self, halt: Halt) -> Stopped:
        self._give_up(halt)
        self.close()
        return Stopped()

    async def _back_off(self, failures: int) -> None:
        longest = min(LONGEST_BACKOFF_SECONDS, self.health.patience / 4)
        seconds = min(FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 10), longest)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds * random.uniform(0.5, 1))


def _cleaned(message: str) -> str:
    return shortened(" ".join(message.encode(errors="replace").decode().split()), _ERROR_CHARACTERS)
