"""The budget knows what has been spent, and the most that the requests in flight could add."""

import asyncio
import json
from itertools import chain
from typing import Any, NamedTuple

from ..corpus.variants import Price
from ..models.protocol import Reply, Request, RequestFailed

# Rules of thumb for tool output and one-line labels; no tokenizer for hosted models is public.
_BYTES_PER_TOKEN = 3.5
_TOKENS_PER_TURN = 8
LIKELY_OUTPUT_TOKENS = 15


class InputTokens(NamedTuple):
    likely: int
    most: int
    """No token is shorter than a byte."""


def input_tokens(request: Request) -> InputTokens:
    texts = [request.system, *chain(*request.examples)]
    texts += map(_as_text, request.conversation) if request.conversation else [request.prompt]
    if request.extra:
        texts.append(_as_text(request.extra))
    size = sum([len(text if text.isascii() else text.encode(errors="replace")) for text in texts])
    framing = len(texts) * _TOKENS_PER_TURN
    return InputTokens(round(size / _BYTES_PER_TOKEN) + framing, size + 2 * framing)


def _as_text(message: dict[str, Any]) -> str:
    """Content blocks, tool calls and tool definitions are counted as their JSON."""
    content = message.get("content")
    return content if isinstance(content, str) and len(message) <= 2 else json.dumps(message, ensure_ascii=False)


_FREE = Price(input=0, output=0)


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent: float | None = 0
        """By the usage that replies reported. None once that, or a price, is unknown."""
        self.billed_in_vain = 0.0
        """The part of that which bought no answer."""
        self.unanswered = 0
        """Requests that may have been billed, though no usage came back."""
        self.possibly_billed = 0.0
        """The most that those can have cost, where the price is known."""
        self.settled = asyncio.Event()
        self._charged = self._reserved = 0.0
        self._in_flight = 0

    def reserve(self, worst: float) -> bool:
        """False if it does not fit until others are settled."""
        if self.limit is not None and self._charged + self._reserved + worst > self.limit:
            if not self._in_flight:
                raise OverBudget(f"one more request could pass --max-cost {self.limit:g}")
            return False
        self._reserved += worst
        self._in_flight += 1
        return True

    def settle(self, reserved: float, charge: float) -> None:
        self._charged += charge
        self._in_flight -= 1
        self._reserved = self._reserved - reserved if self._in_flight else 0
        self.settled.set()


class Account:
    """One model's requests, charged to the budget at its price."""

    def __init__(self, budget: Budget, price: Price | None) -> None:
        self._budget, self._price = budget, price
        self._in_flight = 0
        self._hidden_tokens: int | None = None
        """What a gateway adds to each prompt. Under a limit, requests go one at a time until a reply shows it."""

    async def reserve(self, request: Request) -> float:
        """Sets aside the most that the request could cost. Raises OverBudget."""
        budget = self._budget
        while True:
            worst = 0 if budget.limit is None else self._worst_case(request)
            must_wait = worst and self._in_flight and self._hidden_tokens is None
            if not must_wait and budget.reserve(worst):
                self._in_flight += 1
                return worst
            budget.settled.clear()
            await budget.settled.wait()

    def settle(self, request: Request, reserved: float, outcome: Reply | RequestFailed | None) -> None:
        """`outcome` is None if the request was never sent."""
        budget, charge = self._budget, 0.0
        if isinstance(outcome, Reply):
            cost = self._record(request, outcome)
            charge = reserved if cost is None else cost
        elif outcome and outcome.billed and (cost := self._record(request, outcome.billed)) is not None:
            charge = cost
            budget.billed_in_vain += cost
        elif outcome and (outcome.billed or outcome.maybe_billed) and not self._is_free:
            charge = self._worst_case(request)
            budget.unanswered += 1
            budget.possibly_billed += charge
        self._in_flight -= 1
        budget.settle(reserved, charge)

    @property
    def _is_free(self) -> bool:
        return self._price is not None and not (self._price.input or self._price.output)

    def _record(self, request: Request, reply: Reply) -> float | None:
        """Returns what it cost."""
        cached = reply.cache_read_tokens, reply.cache_write_tokens
        read = (reply.input_tokens or 0) + sum(cached)
        self._hidden_tokens = max(self._hidden_tokens or 0, read - input_tokens(request).most)
        if self._price and reply.input_tokens is not None and reply.output_tokens is not None:
            cost: float | None = self._price.dollars(reply.input_tokens, reply.output_tokens, *cached)
        else:
            cost = 0 if self._is_free else None
        self._budget.spent = None if cost is None or self._budget.spent is None else self._budget.spent + cost
        return cost

    def _worst_case(self, request: Request) -> float:
        price, written = self._price or _FREE, request.max_tokens
        read = input_tokens(request).most + (self._hidden_tokens or 0)
        return max(price.dollars(read, written), price.dollars(0, written, 0, read))
