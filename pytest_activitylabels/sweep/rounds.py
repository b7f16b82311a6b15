"""A sweep under way: its caller adds chains a round at a time, and may look at the run between rounds."""

import tempfile
import time
from functools import cached_property
from pathlib import Path

from ..checks.grading import Grader
from ..corpus.variants_file import Price
from ..records.manifest import Git, git_state
from ..records.record import ChainKey
from ..records.run import Run
from ..records.storage import save_run, time_as_name
from ..support.errors import InputError
from ..support.text import dollars
from .asking import Asker
from .chain import Chain, run_chain
from .engine import Engine
from .journal import Journal
from .preparation import Preparation
from .requester import Halt
from .runs import build_run
from .services import Services


class Sweep:
    def __init__(self, prepared: Preparation) -> None:
        """Opens the models that will be needed, and no other. Raises InputError."""
        selection = prepared.selection
        self.prepared = prepared
        self.services = Services(selection.options, selection.corpus.config, prepared.project)
        needed = _models_needed(prepared)
        for model in needed:
            self.services.choose(model)
        self.grader = Grader(prepared.checks)
        self._journal = prepared.resumed or Journal.create(selection.options.results)
        try:
            for model in needed:
                self.services.open(model)
        except BaseException:
            self._journal.close(delete=not self._journal.plan)
            raise
        self._asker = Asker(self.services, self._journal, prepared.project, prepared.known_answers)
        self._started_at: float | None = None
        self._planned: set[ChainKey] = set()
        self._steps_planned = self._steps_done = 0
        self.engine = Engine(self.services, self._run, self._grade)

    @property
    def started(self) -> bool:
        return self._started_at is not None

    def add(self, chains: list[Chain]) -> list[Chain]:
        """Start a round. The first is the plan that `--resume` keeps to."""
        if not self.started:
            self._started_at = time.monotonic()
            try:
                self._journal.begin(self.prepared.selection.options.to_resume_with, (it.key for it in chains))
            except OSError as error:
                self.engine.stop(Halt("fault", f"answers cannot be saved: {error.strerror}"))
        self._planned.update(chain.key for chain in chains)
        self._steps_planned += sum(chain.steps_left for chain in chains)
        return self.engine.add(chains)

    def run_round(self, chains: list[Chain]) -> bool:
        """Whether they all ran to their ends."""
        return all(self.engine.wait_for(chain, hurry=False) for chain in self.add(chains))

    def grade_stored(self, run: Run, seconds: float | None = None) -> None:
        """With this sweep's checks, which may ask its models."""
        self.engine.call(self.grader.grade_run(run, self._asker.ask), seconds)

    def progress(self) -> str:
        if self._started_at is None:
            return ""
        seconds, done = time.monotonic() - self._started_at, self._steps_done
        return (
            f"{done:,}/{max(self._steps_planned, done):,} labels in {seconds:.1f} s, "
            f"{self.services.answers / max(seconds, 0.001):,.1f}/s, spent {dollars(self.services.budget.spent)}"
        )

    @cached_property
    def git(self) -> Git:
        return git_state(self.prepared.selection.options.corpus)

    def so_far(self, stopped: str | None = None) -> Run:
        """`stopped` is the reason to give if chains are missing."""
        halt = self.services.halt
        run = build_run(self.prepared, self.engine.chains, self.git, halt.message if halt else stopped)
        assert run.manifest
        run.answers = self._asker.book.used
        models = [*self.prepared.selection.models, *self.services.optional, *(it.model for it in run.answers.values())]
        run.prices = run.manifest.prices = self._prices(models)
        for loss in ("billed_in_vain", "unanswered", "possibly_billed"):
            setattr(run.manifest, loss, getattr(self.services.budget, loss))
        return run

    def store(self, run: Run, *, unsettled: bool) -> bool:
        """Save the run. True if `--resume` has something to finish, as it has if the run is `unsettled`."""
        results = self.prepared.selection.options.results
        run.path = results / f"{time_as_name()}.json"
        try:
            save_run(run, run.path)
        except InputError as error:
            run.path = _saved_elsewhere(run, run.path.name, error)
        # A resumed run may have covered only part of the first one's plan.
        unfinished = unsettled or not self._planned.issuperset(self._journal.plan)
        # A journal with no answer must not hide an older one from --resume.
        refused = (halt := self.services.halt) is not None and halt.cause == "fault"
        resumable = unfinished and bool(run.records or self._journal.records or not refused)
        self._journal.close(delete=run.path.parent == results and not resumable)
        return resumable

    def close(self) -> None:
        """Leaves no journal behind a sweep that never started."""
        self.engine.close()
        self._journal.close(delete=not self._journal.plan)

    def _prices(self, models: list[str]) -> dict[str, Price]:
        """A run that bought nothing keeps the prices that were paid, and is spared loading the price list."""
        reused, config = self.prepared.reused, self.prepared.selection.corpus.config
        paid = reused.prices if reused and not self.services.answers else {}
        kept = {it: paid[it] for it in models if it in paid and not any(e.price for e in config.model_entries(it))}
        return self.services.prices(it for it in dict.fromkeys(models) if it not in kept) | kept

    async def _run(self, chain: Chain) -> None:
        await run_chain(chain, self.prepared.stored, self._asker, self._count_a_step)

    async def _grade(self, chain: Chain) -> None:
        if earlier := self.prepared.graded_copy(chain):
            for record, graded in zip(chain.records, earlier, strict=True):
                record.take_grade_of(graded)
        else:
            await self.grader.grade(chain.records, chain.variant, chain.case, self._asker.ask)

    def _count_a_step(self) -> None:
        self._steps_done += 1


def _models_needed(prepared: Preparation) -> list[str]:
    """None for a run whose every answer is stored, which therefore needs no key."""
    needed: dict[str, None] = {}
    for chain in prepared.unskipped():
        if chain.variant.model not in needed and prepared.needs_its_model(chain):
            needed[str(chain.variant.model)] = None
    judges = prepared.selection.corpus.config.judges
    return [*needed, *(judge.model for name, judge in judges.items() if needed and name in prepared.checks)]


def _saved_elsewhere(run: Run, name: str, cause: InputError) -> Path:
    try:
        save_run(run, path := Path(tempfile.mkdtemp(prefix="activitylabels-")) / name)
    except (InputError, OSError):
        raise InputError(f"{cause}; make room, then run again with --resume") from None
    return path
