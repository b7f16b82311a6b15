"""A project's own function, as a model."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from .protocol import Reply, Request, RequestFailed

ModelFunction = Callable[[Request], str | Reply | Awaitable[str | Reply]]


class FunctionModel:
    def __init__(self, function: ModelFunction) -> None:
        self._function = function

    async def complete(self, request: Request) -> Reply:
        answer: object = (
            self._function(request)
            if inspect.iscoroutinefunction(self._function)
            else await asyncio.wrap_future(self._in_a_thread(request))
        )
        if inspect.isawaitable(answer):
            answer = await answer
        if not isinstance(answer, str | Reply):
            raise RequestFailed(f"the project's model must return text or a Reply, not {type(answer).__name__}")
        return Reply(answer) if isinstance(answer, str) else answer

    async def aclose(self) -> None:
        """A function holds nothing open."""

    def _in_a_thread(self, request: Request) -> Future[Any]:
        """A daemon thread of its own, since a pool's would keep the process alive behind a call that hangs."""
        result: Future[Any] = Future()
        result.set_running_or_notify_cancel()

        def call() -> None:
            try:
                result.set_result(self._function(request))
            except RequestFailed as failure:
                result.set_exception(failure)
            except BaseException as error:  # A future cannot carry StopIteration, and SystemExit ends the loop.
                result.set_exception(RequestFailed(f"{type(error).__name__}: {error}", maybe_billed=True))

        threading.Thread(target=call, daemon=True).start()
        return result
