"""The limiter decides how many requests are in flight, when the next may leave, and whose turn it is."""

import asyncio
import heapq
import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ..models.protocol import Quota, QuotaUnit, Reply, Request
from .budget import input_tokens

FIRST_BACKOFF_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 5
# Until the service first pushes back, each answer earns this many more requests in flight.
_OPENING_GROWTH = 3
# Near the level at which the service last pushed back, ten answers earn one more request in flight.
_CAUTIOUS_GROWTH = 0.1
# A service that fails this many lone requests is down, which says nothing of how many it can take.
_PROBES_IN_AN_OUTAGE = 3
# This many requests leave at once. Beyond that, the number in flight rises by no more than the first limit in this
# time, so that a refusal can come back before many more requests have left.
_OPENING_BURST = 16
_OPENING_SECONDS = 0.25
# Requests that leave within this time of each other may reach the service in any order.
_OVERTAKING_SECONDS = 0.05
# Past this a request goes anyway, so that a daily limit shows itself in a refusal rather than as a hang.
_LONGEST_WAIT_SECONDS = 60


class Sent(NamedTuple):
    at: float
    number: int
    counted: Counter[QuotaUnit]
    """These totals cover the requests that left early enough to have reached the service before this one."""
    estimated_input: int


@dataclass(slots=True)
class _Bucket:
    quota: Quota
    level: float
    at: float

    def take(self, amount: float, now: float) -> None:
        self.level = min(self.level + (now - self.at) * self.quota.refill_a_second, self.quota.limit) - amount
        self.at = now

    def ready_at(self, amount: float) -> float:
        missing = min(amount, self.quota.limit) - self.level
        return self.at + min(missing / self.quota.refill_a_second, _LONGEST_WAIT_SECONDS)


class Pacer:
    """The pacer keeps a copy of each of the service's token buckets, and corrects it by each response."""

    def __init__(self) -> None:
        self._buckets: list[_Bucket] = []
        self._totals = Counter[QuotaUnit]()
        self._counted, self._counted_at = Counter[QuotaUnit](), -math.inf
        self._newest_heard = 0
        self._input_estimated = self._input_counted = 1

    def ready_at(self, request: Request) -> float:
        if not self._buckets:
            return 0
        demand = self._demand(request, input_tokens(request).likely)
        return max(bucket.ready_at(demand[bucket.quota.unit]) for bucket in self._buckets)

    def send(self, request: Request, now: float) -> Sent:
        estimate = input_tokens(request).likely
        demand = self._demand(request, estimate)
        for bucket in self._buckets:
            bucket.take(demand[bucket.quota.unit], now)
        self._totals.update(demand)
        if now - self._counted_at > _OVERTAKING_SECONDS:
            self._counted, self._counted_at = self._totals.copy(), now
        return Sent(now, self._totals["requests"], self._counted, estimate)

    def hear(self, sent: Sent, quotas: tuple[Quota, ...], reply: Reply | None = None) -> None:
        if reply and reply.input_tokens:
            self._input_estimated += sent.estimated_input
            self._input_counted += reply.input_tokens + reply.cache_write_tokens
        # The response to an earlier request knows less than one that has already been heard.
        if quotas and sent.number > self._newest_heard:
            self._newest_heard = sent.number
            since = self._totals - sent.counted
            self._buckets = [_Bucket(it, it.remaining - since[it.unit] - _headroom(it), sent.at) for it in quotas]

    def _demand(self, request: Request, estimate: int) -> dict[QuotaUnit, int]:
        """Return the most that a request may use. An excess costs no time, since each response gives it back."""
        read = round(estimate * max(self._input_counted / self._input_estimated, 1) * 1.25)
        written = request.max_tokens
        return {"requests": 1, "input tokens": read, "output tokens": written, "tokens": read + written}


def _headroom(quota: Quota) -> float:
    """Return how much of a quota to leave unused, since requests do not arrive as evenly as they leave."""
    return min(quota.refill_a_second, quota.limit / 5)


class Stopped(Exception):
    """The run is ending, so this request is not sent."""


class Ticket(NamedTuple):
    round: int
    in_flight: int
    is_probe: bool
    sent: Sent


class _Waiting(NamedTuple):
    rank: int
    arrival: int
    failures: int
    request: Request
    turn: asyncio.Future[Ticket]


class Limiter:
    """The limit grows with each answer and halves when the service pushes back. The lowest rank goes first.

    From a refusal to the next answer, requests leave singly as probes, at growing intervals.
    """

    def __init__(self, first: int, most: int) -> None:
        self.most = most
        self.in_flight = 0
        self.closed = False
        self._limit = float(first)
        self._known_safe = math.inf
        self._round = 0
        self._heard_back = False
        self._pacer = Pacer()
        self._peak = 0
        self._rise = _Bucket(Quota("requests", _OPENING_BURST, 0, first / _OPENING_SECONDS), _OPENING_BURST, 0)
        self._paused_until = 0.0
        self._next_probe: float | None = None
        self._probe_interval = FIRST_BACKOFF_SECONDS
        self._failed_probes = 0
        self._alarm: asyncio.TimerHandle | None = None
        self._last_rank = math.inf
        self._waiting: list[_Waiting] = []
        self._arrivals = itertools.count()

    async def acquire(self, request: Request, rank: int, failures: int = 0) -> Ticket:
        """Wait for a slot, which must be released."""
        turn: asyncio.Future[Ticket] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, _Waiting(rank, next(self._arrivals), failures, request, turn))
        self._admit()
        return await turn

    def release(self) -> None:
        self.in_flight -= 1
        # The slot is filled a moment later, since the chain that held it may ask again with a better rank.
        asyncio.get_running_loop().call_soon(self._admit)

    def heard_back(self, ticket: Ticket, reply: Reply | None) -> None:
        """The service dealt with the request, even if only to reject it."""
        self._pacer.hear(ticket.sent, reply.quotas if reply else (), reply)
        self._heard_back = True
        self._next_probe, self._probe_interval, self._failed_probes = None, FIRST_BACKOFF_SECONDS, 0

    def grow(self) -> None:
        growth = _OPENING_GROWTH if not self._round else 1 if self._limit < self._known_safe else _CAUTIOUS_GROWTH
        self._limit = min(self._limit + growth, self.most)

    def push_back(self, ticket: Ticket) -> None:
        if ticket.is_probe:
            return
        # Requests sent together are refused together: that is one signal, and their number is the excess.
        if ticket.round == self._round:
            self._round += 1
            level = min(self._limit, max(ticket.in_flight, self.in_flight)) if self._heard_back else self._limit
            self._limit, self._known_safe = max(level / 2, 1), level
        self._known_safe -= 1

    def refused(self, ticket: Ticket, pause: float | None = None, quotas: tuple[Quota, ...] = ()) -> None:
        now = asyncio.get_running_loop().time()
        self._pacer.hear(ticket.sent, quotas)
        self.push_back(ticket)
        # After a refusal, the number in flight climbs again from nothing, and with no burst.
        self._peak, self._rise = 0, _Bucket(self._rise.quota._replace(limit=1), 0, now)
        self._paused_until = max(self._paused_until, now + (pause or 0))
        if self._next_probe is None:
            self._next_probe = now + (pause or self._probe_interval)
        self._failed_probes += ticket.is_probe
        if self._failed_probes == _PROBES_IN_AN_OUTAGE:
            self._known_safe = math.inf

    def hold_ranks_after(self, rank: int) -> None:
        self._last_rank = min(self._last_rank, rank)

    def allow_rank(self, rank: int) -> None:
        self._last_rank = max(self._last_rank, rank)
        self._admit()

    def close(self) -> None:
        self.closed = True
        self._admit()

    def _admit(self) -> None:
        while self._waiting and (self.closed or self._has_room_for(self._waiting[0].rank)):
            waiting = self._next_in_line()
            if self.closed and not waiting.turn.done():
                waiting.turn.set_exception(Stopped())
            if not waiting.turn.done() and not self._let_go(waiting):
                return
            if waiting is self._waiting[0]:
                heapq.heappop(self._waiting)
            else:
                self._waiting.remove(waiting)
                heapq.heapify(self._waiting)

    def _has_room_for(self, rank: int) -> bool:
        return self.in_flight < (int(self._limit) if self._next_probe is None else 1) and rank <= self._last_rank

    def _next_in_line(self) -> _Waiting:
        if self.closed or not self._failed_probes:
            return self._waiting[0]
        # The fault may lie with the requests at the front, so others are tried.
        return min((it for it in self._waiting if it.rank <= self._last_rank), key=lambda it: (it.failures, it.rank))

    def _let_go(self, waiting: _Waiting) -> bool:
        """Let a request leave. If it is too early, return False and have `_admit` called again in time."""
        loop = asyncio.get_running_loop()
        now, is_probe = loop.time(), self._next_probe is not None
        is_a_new_peak = self.in_flight >= self._peak
        ready_at = max(self._paused_until, self._next_probe or 0, self._pacer.ready_at(waiting.request))
        if is_a_new_peak:
            ready_at = max(ready_at, self._rise.ready_at(1))
        if ready_at > now:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = loop.call_at(ready_at, self._admit)
            return False
        if is_probe:
            self._probe_interval = min(2 * self._probe_interval, LONGEST_BACKOFF_SECONDS)
            self._next_probe = now + self._probe_interval
        if is_a_new_peak:
            self._peak = self.in_flight + 1
            self._rise.take(1, now)
        self.in_flight += 1
        waiting.turn.set_result(Ticket(self._round, self.in_flight, is_probe, self._pacer.send(waiting.request, now)))
        return True
