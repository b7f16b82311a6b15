"""A command asks models under the same limiter, budget and journal as a sweep."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TypeVar

from ..checks.base import Ask
from ..corpus.project import ProjectCode
from ..corpus.variants import VariantsFile
from ..records.record import Answer
from ..support.errors import InputError
from ..support.text import counted, dollars
from ..sweep.journal import Journal
from ..sweep.pool import AnswerBuyer, ModelPool
from ..sweep.selection import SweepOptions

T = TypeVar("T")


class Bought:
    """`Bought` says what `with_models` asked for, and what that cost."""

    def __init__(self, answers: dict[str, Answer], spent: float | None) -> None:
        self.answers, self.spent = answers, spent

    def __str__(self) -> str:
        new = sum(not answer.reused for answer in self.answers.values())
        return (
            f"asked for {counted(new, 'answer')}, spent {dollars(self.spent)}; {len(self.answers) - new:,} were stored"
        )


def with_models(
    work: Callable[[Ask], Awaitable[T]],
    *,
    config: VariantsFile,
    project: ProjectCode,
    results: Path,
    known: Iterable[Answer] = (),
    max_cost: float | None = None,
) -> tuple[T, Bought]:
    """Do work that asks models. Every answer is kept in `results`, so that no later command buys it again.

    A model is opened only when an answer is missing. Raises InputError if the asking had to stop.
    """
    pool = ModelPool(SweepOptions(results, results, max_cost=max_cost), config, project)
    journal = Journal.of_commands(results)
    buyer = AnswerBuyer(pool, journal, project, known)

    async def run() -> T:
        try:
            return await work(buyer.ask)
        finally:
            await pool.aclose()

    try:
        result = asyncio.run(run())
    except Exception:
        if not pool.halt:
            raise
    finally:
        journal.close(delete=False)
    if pool.halt:
        raise InputError(f"{pool.halt.message}; the answers so far are kept for the next try")
    return result, Bought(buyer.book.used, pool.budget.spent)
