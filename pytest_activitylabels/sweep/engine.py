"""Running a plan's chains on an event loop in the background, while pytest's items wait for theirs."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ..checks.grading import Grader
from ..records.record import ChainKey
from .chain import Chain, ChainRunner
from .limiter import Stopped
from .requester import Halt

DRAIN_SECONDS = 10
# Chains are opened only a little ahead of the limiter, so memory does not grow with the plan.
_SPARE_CHAINS = 64


class Engine:
    """Its public methods may be called from any thread."""

    def __init__(self, runner: ChainRunner, grader: Grader, fails_its_item: Callable[[Chain], bool]) -> None:
        self.chains: dict[ChainKey, Chain] = {}
        self._runner = runner
        self._requester = runner.requester
        self._grader = grader
        self._fails_its_item = fails_its_item
        self._failures_allowed = 0
        self._failing_positions: list[int] = []
        self._started: set[ChainKey] = set()
        self._graded: set[ChainKey] = set()
        self._awaited: set[ChainKey] = set()
        self._idle_and_stopped = False
        self._changed = threading.Condition()
        self._tasks: set[asyncio.Task[None]] = set()
        self._unopened: list[Chain] = []
        self._slow_checks = ThreadPoolExecutor(1, "activitylabels-checks")
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="activitylabels", daemon=True)
        self._thread.start()

    def start(self, plan: list[Chain], *, maxfail: int = 0) -> None:
        """With `maxfail`, nothing is sent for the items after that many failures, since they will not run."""
        self._failures_allowed = maxfail
        for position, chain in enumerate(plan):
            chain.position = position if maxfail else None
            self.chains[chain.key] = chain
        self._loop.call_soon_threadsafe(self._queue, sorted(plan, key=lambda chain: chain.rank))

    def wait_for(self, chain: Chain) -> Chain | None:
        """The chain once it is graded, or None if the run stopped first. One outside the plan runs now."""
        chain = self.chains.setdefault(chain.key, chain)
        with self._changed:
            if chain.key not in self._graded and not self._idle_and_stopped:
                self._awaited.add(chain.key)
                self._loop.call_soon_threadsafe(self._demand, chain)
                self._changed.wait_for(lambda: chain.key in self._graded or self._idle_and_stopped)
            return chain if chain.key in self._graded else None

    def stop(self, halt: Halt | None = None) -> None:
        # Set from this thread too: the loop may have a request about to go.
        self._requester.limiter.closed = True
        if not self._idle_and_stopped and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stop, halt)

    def close(self) -> None:
        """Wait for the answers in flight, which are paid for, unless Ctrl-C comes again. Then grade what is left."""
        self.stop()
        with suppress(KeyboardInterrupt), self._changed:
            self._changed.wait_for(lambda: self._idle_and_stopped, DRAIN_SECONDS)
        with suppress(KeyboardInterrupt, TimeoutError):
            asyncio.run_coroutine_threadsafe(self._abandon(), self._loop).result(DRAIN_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(1)
        if not self._thread.is_alive():
            self._loop.close()
        self._slow_checks.shutdown(cancel_futures=True)
        for chain in self.chains.values():
            if chain.key not in self._graded:
                self._grade(chain)

    def _queue(self, chains: list[Chain]) -> None:
        self._unopened = chains[::-1]
        self._open_more()

    def _demand(self, chain: Chain) -> None:
        if chain.position is not None:
            self._requester.limiter.allow_rank(chain.position)
        self._open(chain)

    def _open_more(self) -> None:
        limiter = self._requester.limiter
        while self._unopened and len(self._tasks) < limiter.most + _SPARE_CHAINS and not limiter.closed:
            self._open(self._unopened.pop())
        if limiter.closed and not self._tasks:
            with self._changed:
                self._idle_and_stopped = True
                self._changed.notify_all()

    def _open(self, chain: Chain) -> None:
        if chain.key not in self._started and not self._requester.limiter.closed:
            self._started.add(chain.key)
            task = self._loop.create_task(self._run(chain))
            self._tasks.add(task)
            task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, Stopped):
            self._requester.stop(Halt("fault", f"internal error: {error!r}"))
        self._open_more()

    async def _run(self, chain: Chain) -> None:
        await self._runner.run(chain)
        if self._grader.may_be_slow:
            await self._loop.run_in_executor(self._slow_checks, self._grade, chain)
        else:
            self._grade(chain)
        if chain.position is not None and not chain.exempt and self._fails_its_item(chain):
            self._failing_positions = sorted([*self._failing_positions, chain.position])[: self._failures_allowed]
            if len(self._failing_positions) == self._failures_allowed:
                self._requester.limiter.hold_ranks_after(max([self._failing_positions[-1], *self._awaited_positions()]))
        with self._changed:
            self._graded.add(chain.key)
            if chain.key in self._awaited:
                self._awaited.remove(chain.key)
                self._changed.notify_all()

    def _awaited_positions(self) -> list[int]:
        with self._changed:
            return [self.chains[key].position or 0 for key in self._awaited]

    def _grade(self, chain: Chain) -> None:
        self._grader.grade(chain.records, chain.variant, chain.case)

    def _stop(self, halt: Halt | None) -> None:
        self._requester.stop(halt)
        self._open_more()

    async def _abandon(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        with suppress(Exception):  # The answers matter more than a tidy end to a connection.
            await self._requester.model.aclose()
