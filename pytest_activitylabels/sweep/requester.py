"""Getting one request answered: its turn, its share of the budget, its deadline and its retries."""

import asyncio
import math
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from ..models.protocol import Model, Reply, Request, RequestFailed, Throttled, TransientFailure, Unreachable
from ..support.secrets import redact_known
from ..support.text import shortened
from .budget import Account, OverBudget
from .health import Health, TimedOut
from .limiter import FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS, Limiter, Stopped, Ticket

ATTEMPTS = 4
_ERROR_CHARACTERS = 400


class Halt(NamedTuple):
    cause: Literal["fault", "budget"]
    message: str


class Requester:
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
        """The reply and its latency in milliseconds. Raises RequestFailed or Stopped."""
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
            self._account.settle(request, reserved, None)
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
            self._account.settle(request, reserved, failure)
            raise error if isinstance(error, asyncio.CancelledError) else failure from None
        self._account.settle(request, reserved, reply)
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
