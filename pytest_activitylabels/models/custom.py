"""A project's own function, as a model."""

import inspect
from collections.abc import Awaitable, Callable

from ..support.runtime import call_off_the_loop
from .protocol import Reply, Request, RequestFailed

ModelFunction = Callable[[Request], str | Reply | Awaitable[str | Reply]]


class FunctionModel:
    def __init__(self, function: ModelFunction) -> None:
        self._function = function

    async def complete(self, request: Request) -> Reply:
        if inspect.iscoroutinefunction(self._function):
            answer = await self._function(request)
        else:
            answer = await call_off_the_loop(self._function, request)
        if not isinstance(answer, str | Reply):
            raise RequestFailed(f"the project's model must return text or a Reply, not {type(answer).__name__}")
        return Reply(answer) if isinstance(answer, str) else answer

    async def aclose(self) -> None:
        """A function holds nothing open."""
