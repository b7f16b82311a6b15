"""How many requests are in flight, and whose turn is next."""

import asyncio
import heapq
import itertools
import math

# Near the level at which the service last pushed back, ten answers earn one more request in flight.
_CAUTIOUS_GROWTH = 0.1


class Stopped(Exception):
    """The run is ending, so this request is not sent."""


class Limiter:
    """Grows with each answer, halves when the service pushes back, and admits the lowest rank first."""

    def __init__(self, first: int, most: int) -> None:
        self.most = most
        self.in_flight = 0
        self.closed = False
        self._limit = float(first)
        self._known_safe = math.inf
        self._round = 0
        self._paused_until = 0.0
        self._last_rank = math.inf
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    async def acquire(self, rank: int) -> tuple[int, int]:
        """Wait for a slot. The ticket is for `push_back`."""
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (rank, next(self._arrivals), turn))
        self._admit()
        await turn
        return self._round, self.in_flight

    def release(self) -> None:
        self.in_flight -= 1
        # Not at once: the chain that held the slot may be about to ask again, with a better rank than the rest.
        asyncio.get_running_loop().call_soon(self._admit)

    def grow(self) -> None:
        self._limit = min(self._limit + (1 if self._limit < self._known_safe else _CAUTIOUS_GROWTH), self.most)

    def push_back(self, ticket: tuple[int, int], pause: float | None = None) -> None:
        round_then, in_flight_then = ticket
        # Requests sent together are refused together, and that is one signal.
        if round_then == self._round:
            self._round += 1
            level = min(self._limit, max(in_flight_then, self.in_flight))
            self._limit, self._known_safe = max(level / 2, 1), level - 1
        loop = asyncio.get_running_loop()
        if pause and loop.time() + pause > self._paused_until:
            self._paused_until = loop.time() + pause
            loop.call_at(self._paused_until, self._resume, self._paused_until)

    def hold_ranks_after(self, rank: int) -> None:
        self._last_rank = min(self._last_rank, rank)

    def allow_rank(self, rank: int) -> None:
        self._last_rank = max(self._last_rank, rank)
        self._admit()

    def close(self) -> None:
        self.closed = True
        self._admit()

    def _resume(self, paused_until: float) -> None:
        if paused_until == self._paused_until:
            self._paused_until = 0
            self._admit()

    def _admit(self) -> None:
        while self._waiting and (self.closed or self._has_room_for(self._waiting[0][0])):
            turn = heapq.heappop(self._waiting)[2]
            if turn.cancelled():
                continue
            if self.closed:
                turn.set_exception(Stopped())
            else:
                self.in_flight += 1
                turn.set_result(None)

    def _has_room_for(self, rank: int) -> bool:
        return not self._paused_until and self.in_flight < int(self._limit) and rank <= self._last_rank
