"""Staying within the rate limits that a service states in its responses."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ..models.protocol import Quota, QuotaUnit, Reply, Request
from .cost import input_tokens

# Until a first response states the limits, this many leave at once, and the rest over a quarter of a second.
_OPENING_BURST = 16
_OPENING_SECONDS = 0.25
# Past this a request goes anyway, so that a daily limit shows itself in a refusal rather than as a hang.
_LONGEST_WAIT_SECONDS = 60


class Sent(NamedTuple):
    at: float
    totals: Counter[QuotaUnit]
    """Of this request and all before it."""
    estimated_input: int


@dataclass(slots=True)
class _Bucket:
    quota: Quota
    level: float
    at: float

    def level_at(self, now: float) -> float:
        return min(self.level + (now - self.at) * self.quota.refill_a_second, self.quota.limit)

    def ready_at(self, amount: float) -> float:
        missing = min(amount, self.quota.limit) - self.level
        return self.at + min(missing / self.quota.refill_a_second, _LONGEST_WAIT_SECONDS)


class Pacer:
    """Keeps a copy of each of the service's token buckets, and corrects it by each response."""

    def __init__(self, first_concurrency: int) -> None:
        opening = Quota("requests", _OPENING_BURST, _OPENING_BURST, first_concurrency / _OPENING_SECONDS)
        self._buckets = [_Bucket(opening, opening.remaining, 0)]
        self._totals = Counter[QuotaUnit]()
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
            bucket.level, bucket.at = bucket.level_at(now) - demand[bucket.quota.unit], now
        self._totals.update(demand)
        return Sent(now, self._totals.copy(), estimate)

    def hear(self, sent: Sent, quotas: tuple[Quota, ...], reply: Reply | None = None) -> None:
        if reply and reply.input_tokens:
            self._input_estimated += sent.estimated_input
            self._input_counted += reply.input_tokens + reply.cache_write_tokens
        # A response to an earlier request knows less, and one with no headers ends only the opening.
        if sent.totals["requests"] > self._newest_heard and (quotas or not self._newest_heard):
            self._newest_heard = sent.totals["requests"]
            since = self._totals - sent.totals
            self._buckets = [_Bucket(it, it.remaining - since[it.unit] - _headroom(it), sent.at) for it in quotas]

    def _demand(self, request: Request, estimate: int) -> dict[QuotaUnit, int]:
        """At the most. An excess costs no time, since each response gives it back."""
        read = round(estimate * max(self._input_counted / self._input_estimated, 1) * 1.25)
        written = request.max_tokens
        return {"requests": 1, "input tokens": read, "output tokens": written, "tokens": read + written}


def _headroom(quota: Quota) -> float:
    """Requests do not arrive as evenly as they leave."""
    return min(quota.refill_a_second, quota.limit / 5)
