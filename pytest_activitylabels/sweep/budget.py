"""The budget knows what has been spent, and the most that the requests in flight could add."""

import asyncio
import json
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from ..corpus.variants import Price
from ..models.prices import most_dollars, most_surcharge, surcharge_of, tier_factor
from ..models.protocol import Reply, Request, RequestFailed

# These are rules of thumb for tool output and one-line labels, since the hosted models' tokenizers are not public.
_BYTES_PER_TOKEN = 3.5
_TOKENS_PER_TURN = 8
LIKELY_OUTPUT_TOKENS = 15


class InputTokens(NamedTuple):
    likely: int
    most: int
    """This bound counts a token for each byte, since no token is shorter."""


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


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent: float | None = 0
        """`spent` is what the replies cost by their own usage. It becomes None once a usage or a price is unknown."""
        self.billed_in_vain = 0.0
        """`billed_in_vain` is the part of `spent` that bought no answer."""
        self.unanswered = 0
        """This counts the requests that may have been billed, though no usage came back."""
        self.possibly_billed = 0.0
        """`possibly_billed` is the most that those requests can have cost, where the price is known."""
        self.settled = asyncio.Event()
        self._charged = self._reserved = 0.0
        self._in_flight = 0

    def reserve(self, worst: float) -> bool:
        """Set an amount aside, or return False if it will not fit until other requests are settled."""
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
    """An account charges one model's requests to the budget, at that model's price."""

    def __init__(self, budget: Budget, price: Price | None, model: str = "") -> None:
        self._budget, self._price, self._model = budget, price, model
        self._in_flight = 0
        self._hidden_tokens: int | None = None
        """A gateway may add tokens to each prompt. Under a limit, requests go singly until a reply shows how many."""
        self._hidden_surcharge = 1.0
        """The user's account with the provider may choose a dearer tier for requests that ask for none."""

    async def reserve(self, request: Request) -> float:
        """Set aside the most that the request could cost, or raise OverBudget."""
        budget = self._budget
        while True:
            worst = 0 if budget.limit is None else self._worst_case(request)
            must_wait = worst and self._in_flight and self._hidden_tokens is None
            if not must_wait and budget.reserve(worst):
                self._in_flight += 1
                return worst
            budget.settled.clear()
            await budget.settled.wait()

    def settle_reply(self, request: Request, reserved: float, reply: Reply) -> Reply:
        """Charge for a reply, and return it with its surcharge."""
        reply, cost = self._record(request, reply)
        self._release(reserved, reserved if cost is None else cost)
        return reply

    def settle_failure(self, request: Request, reserved: float, failure: RequestFailed | None) -> None:
        """Charge for a request that got no usable reply. `failure` is None if it was never sent."""
        budget, charge = self._budget, 0.0
        if failure and failure.billed and (cost := self._record(request, failure.billed)[1]) is not None:
            charge = cost
            budget.billed_in_vain += cost
        elif failure and (failure.billed or failure.maybe_billed) and not self._is_free:
            charge = self._worst_case(request)
            budget.unanswered += 1
            budget.possibly_billed += charge
        self._release(reserved, charge)

    @property
    def _is_free(self) -> bool:
        return self._price is not None and not (self._price.input or self._price.output)

    def _release(self, reserved: float, charge: float) -> None:
        self._in_flight -= 1
        self._budget.settle(reserved, charge)

    def _record(self, request: Request, reply: Reply) -> tuple[Reply, float | None]:
        """Add a reply's cost to what is spent, and return the reply with its surcharge, and that cost."""
        cached = reply.cache_read_tokens, reply.cache_write_tokens
        read = (reply.input_tokens or 0) + sum(cached)
        self._hidden_tokens = max(self._hidden_tokens or 0, read - input_tokens(request).most)
        cost: float | None = 0 if self._is_free else None
        if self._price and reply.input_tokens is not None and reply.output_tokens is not None:
            unasked = {name: value for name, value in reply.tier.items() if request.extra.get(name, "auto") == "auto"}
            self._hidden_surcharge = max(self._hidden_surcharge, tier_factor(self._model, unasked))
            reply = replace(reply, surcharge=surcharge_of(self._model, self._price, request, reply))
            cost = reply.surcharge * self._price.dollars(reply.input_tokens or 0, reply.output_tokens or 0, *cached)
        self._budget.spent = None if cost is None or self._budget.spent is None else self._budget.spent + cost
        return reply, cost

    def _worst_case(self, request: Request) -> float:
        read = input_tokens(request).most + (self._hidden_tokens or 0)
        standard = most_dollars(self._price, request, read) if self._price else 0
        return standard and standard * most_surcharge(self._model, request) * self._hidden_surcharge
