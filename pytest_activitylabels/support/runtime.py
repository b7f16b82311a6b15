"""These helpers control the process: its garbage collector, its signals and its threads."""

import asyncio
import atexit
import gc
import inspect
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

STARTING_ENVIRONMENT = dict(os.environ)
"""Under pytest this is taken before any of the project's code has run, and so holds nothing that it set."""

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector while modules or data are loaded, since it would walk them again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            if not gc.get_freeze_count():
                # Together, these move what was built to the oldest generation without walking it.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


@contextmanager
def collector_slowed() -> Iterator[None]:
    """Collect less often during a sweep. At the usual pace, walking an SDK's objects takes a third of its CPU."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _OBJECTS_BETWEEN_COLLECTIONS), *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def collector_frozen() -> Iterator[None]:
    """Hide all that exists from the collections in the block, unless someone else has already frozen it."""
    is_ours = not gc.get_freeze_count()
    if is_ours:
        gc.freeze()
    try:
        yield
    finally:
        if is_ours:
            gc.unfreeze()


def skip_collection_at_exit() -> None:
    """Spare a process of our own the collection with which Python ends, since its memory is about to be freed."""
    atexit.register(gc.freeze)


@contextmanager
def termination_as_an_interrupt() -> Iterator[None]:
    """Treat SIGTERM, which cancels a CI job, as Ctrl-C. A second one is ignored, so that the report is written."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt("terminated")

    with _handling([signal.SIGTERM] * (signal.getsignal(signal.SIGTERM) == signal.SIG_DFL), interrupt):
        yield


@contextmanager
def interrupt_put_off() -> Iterator[None]:
    """Put off one signal until the block ends. A second takes effect at once, in case the block hangs."""
    received: list[int] = []

    def put_off(number: int, _: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    with _handling([it for it in (signal.SIGINT, signal.SIGTERM) if callable(signal.getsignal(it))], put_off):
        yield
    if received:
        signal.raise_signal(received[0])


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    may_handle = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if may_handle}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


_IDLE_SECONDS = 1
_starting = threading.Lock()


class Workers:
    """This pool has at most `most` threads, which start when there is work and end when there is none."""

    def __init__(self, most: int) -> None:
        self._most, self._alive = most, 0
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._counting = threading.Lock()

    def add(self, tasks: Sequence[Callable[[], None]]) -> None:
        """Queue some tasks, none of which may raise."""
        for task in tasks:
            self._tasks.put(task)
        with self._counting:
            for _ in range(min(len(tasks), self._most - self._alive)):
                self._alive += 1
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            try:
                self._tasks.get(timeout=_IDLE_SECONDS)()
            except Empty:
                with self._counting:
                    if self._tasks.empty():
                        self._alive -= 1
                        return


async def call_off_the_loop(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a thread of its own, and await its result if that is awaitable."""
    result = await asyncio.wrap_future(_ThreadForEachCall().submit(function, *arguments))
    return await result if inspect.isawaitable(result) else result


def result_or_error(function: Callable[[Any], object], argument: object) -> object:
    """Call a function, and return its result or its exception.

    Async functions all run on one loop, so that a client which the project made at import serves every call.
    """
    try:
        result = function(argument)
        if inspect.isawaitable(result):
            with _starting:
                loop = _shared_loop()
            return asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()
    except BaseException as error:  # pytest.fail and sys.exit raise no Exception.
        return error
    return result


async def _awaited(result: Awaitable[object]) -> object:
    try:
        return await result
    except BaseException as error:  # SystemExit would end the loop.
        return error


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_ThreadForEachCall())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class _ThreadForEachCall(ThreadPoolExecutor):
    """This executor starts a daemon thread for each call, so that a call which hangs holds up nothing else."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        outcome: Future[Any] = Future()
        outcome.set_running_or_notify_cancel()

        def call() -> None:
            try:
                outcome.set_result(function(*arguments, **named))
            except BaseException as error:  # An awaited future cannot carry StopIteration.
                outcome.set_exception(RuntimeError(repr(error)) if isinstance(error, StopIteration) else error)

        threading.Thread(target=call, daemon=True).start()
        return outcome
