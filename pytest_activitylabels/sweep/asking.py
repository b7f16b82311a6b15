"""Buying an answer, for a step or for a check. Each goes into the journal before it is used."""

import asyncio
from collections.abc import Iterable

from ..checks.context import Usable
from ..checks.stored_answers import AnswerBook
from ..corpus.project_code import ProjectCode
from ..models.protocol import Request, RequestFailed
from ..records.answers import Answer, request_hash
from ..records.record import JsonLine, Record
from .calls import Call
from .journal import Journal
from .limiter import Stopped
from .requester import Halt
from .services import Services

# After the steps of every chain, since nothing waits on a check but its own item.
_RANK_OF_A_CHECK = 0


class Asker:
    def __init__(self, services: Services, journal: Journal, project: ProjectCode, known: Iterable[Answer]) -> None:
        self.book = AnswerBook([*known, *journal.answers])
        self._services, self._journal, self._project = services, journal, project
        self._asking: dict[str, asyncio.Task[str]] = {}

    async def fill(self, record: Record, call: Call, rank: int) -> None:
        """Put the model's reply into the record. Raises RequestFailed or Stopped."""
        asked = call.hash  # Before a project's own model can alter the request.
        reply, record.latency_ms = await self._services.ask(call.model, call.request, rank)
        record.label = record.reply = reply.text
        record.input_tokens, record.output_tokens = reply.input_tokens, reply.output_tokens
        record.cache_read_tokens, record.cache_write_tokens = reply.cache_read_tokens, reply.cache_write_tokens
        record.stop_reason, record.model, record.request_hash = reply.stop_reason, reply.model, asked
        self._keep(record)

    async def ask(self, model: str, request: Request, usable: Usable | None = None) -> str:
        """For checks. Those that ask the same thing share one request."""
        asked = request_hash(self._project.identity_of(model), request)
        if (text := self.book.find(asked, usable)) is not None:
            return text
        if asked not in self._asking:
            self._asking[asked] = asyncio.create_task(self._buy(asked, model, request))
        # A check that passes its deadline must not cancel a request that is paid for.
        return await asyncio.shield(self._asking[asked])

    async def _buy(self, asked: str, model: str, request: Request) -> str:
        try:
            reply, _ = await self._services.ask(model, request, _RANK_OF_A_CHECK)
        except Stopped:
            why = f" ({halt.message})" if (halt := self._services.halt) else ""
            raise RequestFailed(f"the run stopped first{why}") from None
        tokens = reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens
        self.book.used[asked] = answer = Answer(asked, model, reply.text, *tokens)
        self._keep(answer)
        del self._asking[asked]
        return answer.text

    def _keep(self, answer: JsonLine) -> None:
        try:
            self._journal.append(answer)
        except OSError as error:
            self._services.stop(Halt("fault", f"answers can no longer be saved: {error.strerror}"))
