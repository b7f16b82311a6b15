"""The scheduler runs chains on an event loop in the background, while their callers wait in other threads."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from .chain import Chain
from .limiter import Stopped
from .pool import ModelPool
from .sender import Halt

T = TypeVar("T")

# Chains are opened only a little ahead of the limiters, so memory does not grow with the plan.
_SPARE_CHAINS = 64
_GRADING_SECONDS = 1


class ChainScheduler:
    """The scheduler's public methods may be called from any thread but its own."""

    def __init__(
        self, pool: ModelPool, run: Callable[[Chain], Awaitable[None]], grade: Callable[[Chain], Awaitable[None]]
    ) -> None:
        self._pool, self._run_chain, self._grade = pool, run, grade
        self._changed = threading.Condition()
        # These four are shared between threads, and written only under `_changed`.
        self._chains: dict[object, Chain] = {}
        self._graded: set[Chain] = set()
        self._awaited: set[Chain] = set()
        self._idle_and_stopped = False
        # The rest belongs to the loop.
        self._fails: Callable[[Chain], bool] = lambda _: False
        self._failures_allowed = 0
        self._failing_positions: list[int] = []
        self._started: set[Chain] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._unopened: list[Chain] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="activitylabels", daemon=True)
        self._thread.start()

    @property
    def chains(self) -> list[Chain]:
        with self._changed:
            return list(self._chains.values())

    def add(self, chains: list[Chain]) -> list[Chain]:
        """Start a round. Where a chain is known already, that one is returned in its place."""
        with self._changed:
            chains = [self._chains.setdefault(chain.identity, chain) for chain in chains]
        self._loop.call_soon_threadsafe(self._queue, sorted(chains, key=lambda chain: chain.rank))
        return chains

    def stop_after_failures(self, count: int, fails: Callable[[Chain], bool]) -> None:
        """Send nothing for the chains whose position is after that many failures, until they are awaited."""
        self._failures_allowed, self._fails = count, fails

    def withdraw(self, chain: Chain) -> None:
        with self._changed:
            self._chains.pop(chain.identity, None)

    def wait_for(self, chain: Chain, *, hurry: bool = True) -> Chain | None:
        """Return the chain once it is graded, or None if the run stopped first. With `hurry`, it skips the queue."""
        with self._changed:
            chain = self._chains.setdefault(chain.identity, chain)
            if chain not in self._graded and not self._idle_and_stopped:
                self._awaited.add(chain)
                if hurry:
                    self._loop.call_soon_threadsafe(self._demand, chain)
                self._changed.wait_for(lambda: chain in self._graded or self._idle_and_stopped)
            return chain if chain in self._graded else None

    def call(self, work: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        """Run it on the loop, and wait. Past `seconds` it is cancelled, and TimeoutError is raised."""
        future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, seconds), self._loop)
        # The loop itself may be held up, by a project's async code that blocks.
        return future.result(seconds and seconds + _GRADING_SECONDS)

    def stop(self, halt: Halt | None = None) -> None:
        self._pool.send_no_more()
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stop, halt)

    def drain(self, seconds: float) -> None:
        """Wait for the answers in flight, which are paid for, unless Ctrl-C comes again. Then grade what is left."""
        self.stop()
        with suppress(KeyboardInterrupt), self._changed:
            self._changed.wait_for(lambda: self._idle_and_stopped, seconds)
        with suppress(KeyboardInterrupt, TimeoutError):
            self.call(self._abandon(), _GRADING_SECONDS)

    def close(self) -> None:
        with suppress(KeyboardInterrupt, TimeoutError):
            self.call(self._pool.aclose(), _GRADING_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(_GRADING_SECONDS)
        if not self._thread.is_alive():
            self._loop.close()

    def _queue(self, chains: list[Chain]) -> None:
        self._unopened[:0] = reversed(chains)
        self._open_more()

    def _demand(self, chain: Chain) -> None:
        if chain.position is not None:
            self._pool.allow_rank(chain.position)
        self._open(chain)

    def _open_more(self) -> None:
        pool = self._pool
        while self._unopened and len(self._tasks) < pool.capacity + _SPARE_CHAINS and not pool.closed:
            self._open(self._unopened.pop())
        if pool.closed and not self._tasks:
            with self._changed:
                self._idle_and_stopped = True
                self._changed.notify_all()

    def _open(self, chain: Chain) -> None:
        if chain not in self._started and not self._pool.closed:
            self._started.add(chain)
            task = self._loop.create_task(self._run(chain))
            self._tasks.add(task)
            task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, Stopped):
            self._pool.stop(Halt("fault", f"internal error: {error!r}"))
        self._open_more()

    async def _run(self, chain: Chain) -> None:
        await self._run_chain(chain)
        await self._grade(chain)
        with self._changed:
            if chain.position is not None and not chain.exempt and self._fails(chain):
                self._failing_positions = sorted([*self._failing_positions, chain.position])[: self._failures_allowed]
                if len(self._failing_positions) == self._failures_allowed:
                    awaited = (it.position or 0 for it in self._awaited)
                    self._pool.hold_ranks_after(max([self._failing_positions[-1], *awaited]))
            self._graded.add(chain)
            if chain in self._awaited:
                self._awaited.remove(chain)
                self._changed.notify_all()

    def _stop(self, halt: Halt | None) -> None:
        self._pool.stop(halt)
        self._open_more()

    async def _abandon(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(self._grade(it) for it in self.chains if it.records and it not in self._graded))
