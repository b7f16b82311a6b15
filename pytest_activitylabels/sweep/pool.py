"""The pool holds a run's models under one budget, and the buyer journals each answer that it gets from them."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial

from ..checks.base import Usable
from ..checks.grading import AnswerBook
from ..corpus.project import ProjectCode
from ..corpus.variants import Price, VariantsFile
from ..models.choice import ModelChoice, choose_model, project_model
from ..models.credentials import Credentials
from ..models.prices import price_of
from ..models.protocol import Reply, Request, RequestFailed
from ..records.record import Answer, JsonLine, Record, request_hash
from ..support.errors import InputError
from ..support.runtime import collector_paused
from .budget import Account, Budget
from .chain import StepRequest
from .journal import Journal
from .limiter import Limiter, Stopped
from .selection import SweepOptions
from .sender import Halt, RequestSender


class ModelPool:
    def __init__(self, options: SweepOptions, config: VariantsFile, project: ProjectCode) -> None:
        self.budget = Budget(options.max_cost)
        self.halt: Halt | None = None
        self.closed = False
        self.optional: set[str] = set()
        """`optional` names the models that only the old side uses, which may be gone."""
        self.lost: set[str] = set()
        """`lost` names those of them that turned out to be gone."""
        self.price = cache(partial(price_of, config=config))
        self._options, self._project = options, project
        self._credentials = Credentials(project.root)
        self._choices: dict[str, ModelChoice] = {}
        self._senders: dict[str, RequestSender] = {}

    @property
    def answers(self) -> int:
        return sum(sender.health.answers for sender in list(self._senders.values()))

    @property
    def capacity(self) -> int:
        """`capacity` is the most requests that may be in flight."""
        return sum(sender.limiter.most for sender in self._senders.values())

    def prices(self, models: Iterable[str]) -> dict[str, Price]:
        return {model: price for model in models if (price := self.price(model))}

    def choose(self, model: str) -> ModelChoice:
        """Choose a model, which is quick. Raises InputError if it could not be asked, as for want of a key."""
        if model not in self._choices:
            if self.budget.limit is not None and self.price(model) is None:
                raise InputError(
                    f"--max-cost: the price of {model} is unknown; state it in variants.yaml, "
                    f"as `models: {{{model}: {{price: {{input: 1, output: 5}}}}}}` in dollars a million tokens"
                )
            supplied = self._project.model(model)
            self._choices[model] = (
                choose_model(model, self._credentials) if supplied is None else project_model(supplied)
            )
        return self._choices[model]

    def open(self, model: str) -> RequestSender:
        """Open a model, which the first time imports an SDK or loads weights. Raises InputError."""
        if model not in self._senders:
            choice, most = self.choose(model), self._options.concurrency
            with collector_paused():
                opened, account = choice.open(), Account(self.budget, self.price(model), model)
            limiter = Limiter(most or choice.first_concurrency, most or choice.most_concurrency)
            timeout = self._options.timeout or choice.timeout
            self._senders[model] = RequestSender(opened, limiter, account, timeout, partial(self._give_up_on, model))
        return self._senders[model]

    async def ask(self, model: str, request: Request, rank: int) -> tuple[Reply, int]:
        """Return the reply and its latency in milliseconds. Raises RequestFailed or Stopped."""
        try:
            if self.closed or model in self.lost:
                raise Stopped
            try:
                sender = self.open(model)
            except InputError as error:
                self._give_up_on(model, Halt("fault", str(error)))
                raise Stopped from None
            return await sender.ask(request, rank)
        except Stopped:
            if self.closed:
                raise
            raise RequestFailed(f"{model} can no longer be asked") from None

    def send_no_more(self) -> None:
        """Stop sending at once. This is the one method that other threads may call."""
        self.closed = True
        for sender in list(self._senders.values()):
            sender.limiter.closed = True

    def stop(self, halt: Halt | None = None) -> None:
        """Let the requests in flight finish, and start no other."""
        self.halt, self.closed = self.halt or halt, True
        for sender in self._senders.values():
            sender.close()

    def hold_ranks_after(self, rank: int) -> None:
        for sender in self._senders.values():
            sender.limiter.hold_ranks_after(rank)

    def allow_rank(self, rank: int) -> None:
        for sender in self._senders.values():
            sender.limiter.allow_rank(rank)

    async def aclose(self) -> None:
        for sender in self._senders.values():
            with suppress(Exception):  # The answers matter more than a tidy end to a connection.
                await sender.model.aclose()

    def _give_up_on(self, model: str, halt: Halt) -> None:
        if model in self.optional and halt.cause == "fault":
            self.lost.add(model)
        else:
            self.stop(halt)


# After the steps of every chain, since nothing waits on a check but its own item.
_RANK_OF_A_CHECK = 0


class AnswerBuyer:
    def __init__(self, pool: ModelPool, journal: Journal, project: ProjectCode, known: Iterable[Answer]) -> None:
        self.book = AnswerBook([*known, *journal.answers])
        self._pool, self._journal, self._project = pool, journal, project
        self._asking: dict[str, asyncio.Task[str]] = {}

    async def fill(self, record: Record, call: StepRequest, rank: int) -> None:
        """Put the model's reply into the record. Raises RequestFailed or Stopped."""
        asked = call.hash  # Before a project's own model can alter the request.
        reply, record.latency_ms = await self._pool.ask(call.model, call.request, rank)
        record.label = record.reply = reply.text
        record.input_tokens, record.output_tokens = reply.input_tokens, reply.output_tokens
        record.cache_read_tokens, record.cache_write_tokens = reply.cache_read_tokens, reply.cache_write_tokens
        record.surcharge = reply.surcharge
        record.stop_reason, record.model, record.request_hash = reply.stop_reason, reply.model, asked
        self._keep(record)

    async def ask(self, model: str, request: Request, usable: Usable | None = None) -> str:
        """Answer a check. Checks that ask the same thing share one request."""
        asked = request_hash(self._project.identity_of(model), request)
        if (text := self.book.find(asked, usable)) is not None:
            return text
        if asked not in self._asking:
            self._asking[asked] = asyncio.create_task(self._buy(asked, model, request))
        # A check that passes its deadline must not cancel a request that is paid for.
        return await asyncio.shield(self._asking[asked])

    async def _buy(self, asked: str, model: str, request: Request) -> str:
        try:
            reply, _ = await self._pool.ask(model, request, _RANK_OF_A_CHECK)
        except Stopped:
            why = f" ({halt.message})" if (halt := self._pool.halt) else ""
            raise RequestFailed(f"the run stopped first{why}") from None
        tokens = reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens
        self.book.used[asked] = answer = Answer(asked, model, reply.text, *tokens, reply.surcharge)
        self._keep(answer)
        del self._asking[asked]
        return answer.text

    def _keep(self, answer: JsonLine) -> None:
        try:
            self._journal.append(answer)
        except OSError as error:
            self._pool.stop(Halt("fault", f"answers can no longer be saved: {error.strerror}"))
