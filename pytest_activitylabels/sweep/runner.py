"""The runner is a sweep under way. Its caller adds chains a round at a time, and may look at the run in between."""

import tempfile
import time
from functools import cached_property
from pathlib import Path

from ..checks.grading import Grader
from ..corpus.variants import Price
from ..models.protocol import is_local
from ..records.manifest import Git, Manifest, Models, Seeds, git_state
from ..records.record import ChainKey
from ..records.run import Run
from ..records.storage import save_run, time_as_name
from ..support.errors import InputError
from ..support.text import dollars, timestamp
from ..version import __version__
from .chain import Chain, run_chain
from .journal import Journal
from .plan import SweepPlan
from .pool import AnswerBuyer, ModelPool
from .scheduler import ChainScheduler
from .sender import Halt


def build_run(prepared: SweepPlan, every: list[Chain], git: Git, stopped: str | None) -> Run:
    """Assemble the run from its chains, those that needed no sending among them."""
    selection = prepared.selection
    corpus = selection.corpus
    variant_at, case_at = ({name: at for at, name in enumerate(it)} for it in (selection.variants, selection.cases))
    ordered = sorted(
        every, key=lambda it: (variant_at[it.key.variant], case_at[it.key.case_id], it.key.sample, it.side or "")
    )
    chains = [chain for chain in ordered if not chain.side]
    records = [record for chain in chains for record in chain.records]
    variants = {chain.key.variant: chain.variant for chain in chains}
    declared = {variant.declared for variant in variants.values()}
    planned = {chain.key for chain in chains}
    left_out = [
        case_id
        for case_id in corpus.cases
        if any(key not in planned for key in selection.chains_of(case_id) if key.variant in variants)
    ]
    missing = [chain.key for chain in chains if chain.steps_left and prepared.is_sent(chain.key)]
    unsent: dict[str, dict[str, None]] = {}
    for key in (chain.key for chain in chains if not prepared.is_sent(chain.key)):
        unsent.setdefault(key.variant, {})[key.case_id] = None
    samples = sorted({key.sample for key in planned})
    model = ",".join(selection.options.models or selection.models[:1])
    manifest = Manifest(
        tool_version=__version__,
        created_at=timestamp(),
        model=Models(requested=model, answered=sorted({it.model for it in records if it.model})),
        git=git,
        samples=max([selection.samples, *samples]),
        seeds=Seeds(samples=samples if any(map(is_local, selection.models)) else None),
        control=selection.control,
        checks=corpus.config.checks,
        judges=corpus.config.judges,
        check_versions={name: check.version for name, check in prepared.checks.items()},
        custom_checks=[name for name in prepared.own_checks if name in prepared.checks],
        variants=variants,
        cases={chain.key.case_id: chain.case for chain in chains},
        variants_left_out=[name for name in corpus.config.variants if name not in declared],
        cases_left_out=left_out,
        cases_skipped=[case_id for case_id in left_out if "skip" in corpus.cases[case_id].named_marks],
        unsent={name: list(cases) for name, cases in unsent.items()},
        search=selection.options.search is not None,
        accepted=prepared.accepted,
        missing_chains=missing,
        stopped=stopped if missing or any(chain.steps_left for chain in ordered if chain.side) else None,
    )
    # A draw that was cut short pairs with nothing. Its answers stay in the journal, for --resume.
    draws = [record for chain in ordered if chain.side and not chain.steps_left for record in chain.records]
    return Run(model, manifest.samples, records, manifest, draws=draws)


class SweepRunner:
    def __init__(self, prepared: SweepPlan) -> None:
        """Open the models that will be needed, and no other. Raises InputError."""
        selection = prepared.selection
        self.prepared = prepared
        self.pool = ModelPool(selection.options, selection.corpus.config, prepared.project)
        needed = _models_needed(prepared)
        for model in needed:
            self.pool.choose(model)
        self.grader = Grader(prepared.checks)
        self._journal = prepared.resumed or Journal.create(selection.options.results)
        try:
            for model in needed:
                self.pool.open(model)
        except BaseException:
            self._journal.close(delete=not self._journal.plan)
            raise
        self.buyer = AnswerBuyer(self.pool, self._journal, prepared.project, prepared.known_answers)
        self._started_at: float | None = None
        self._planned: set[ChainKey] = set()
        self._unsent: list[Chain] = []
        self._steps_planned = self._steps_done = 0
        self.scheduler = ChainScheduler(self.pool, self._run, self._grade)

    @property
    def started(self) -> bool:
        return self._started_at is not None

    def add(self, chains: list[Chain]) -> list[Chain]:
        """Start a round, and return the chains that will run. The first round is the plan that `--resume` keeps to."""
        if not self.started:
            self._started_at = time.monotonic()
            try:
                self._journal.begin(self.prepared.selection.options.to_resume_with, (it.key for it in chains))
            except OSError as error:
                self.scheduler.stop(Halt("fault", f"answers cannot be saved: {error.strerror}"))
        self._planned.update(chain.key for chain in chains)
        self._unsent += [it for it in chains if not (it.side or self.prepared.is_sent(it.key))]
        chains = [it for it in chains if it.side or self.prepared.is_sent(it.key)]
        self._steps_planned += sum(chain.steps_left for chain in chains)
        return self.scheduler.add(chains)

    def run_round(self, chains: list[Chain]) -> bool:
        """Run the chains, and return whether they all ran to their ends."""
        return all(self.scheduler.wait_for(chain, hurry=False) for chain in self.add(chains))

    def grade_stored(self, run: Run, seconds: float | None = None) -> None:
        """Grade another run with this sweep's checks, which may ask its models."""
        self.scheduler.call(self.grader.grade_run(run, self.buyer.ask), seconds)

    def progress(self) -> str:
        if self._started_at is None or not self._steps_planned:
            return ""
        seconds, done = time.monotonic() - self._started_at, self._steps_done
        return (
            f"{done:,}/{max(self._steps_planned, done):,} labels in {seconds:.1f} s, "
            f"{self.pool.answers / max(seconds, 0.001):,.1f}/s, spent {dollars(self.pool.budget.spent)}"
        )

    @cached_property
    def git(self) -> Git:
        return git_state(self.prepared.selection.options.corpus)

    def so_far(self, stopped: str | None = None) -> Run:
        """Return the run as it stands. `stopped` is the reason to give if chains are missing."""
        halt = self.pool.halt
        run = build_run(
            self.prepared, self.scheduler.chains + self._unsent, self.git, halt.message if halt else stopped
        )
        assert run.manifest
        run.answers = self.buyer.book.used
        models = [*self.prepared.selection.models, *self.pool.optional, *(it.model for it in run.answers.values())]
        run.prices = run.manifest.prices = self._prices(models)
        for loss in ("billed_in_vain", "unanswered", "possibly_billed"):
            setattr(run.manifest, loss, getattr(self.pool.budget, loss))
        return run

    def store(self, run: Run, *, unsettled: bool) -> bool:
        """Save the run. Return whether `--resume` has something to finish, as it has if the run is `unsettled`."""
        results = self.prepared.selection.options.results
        run.path = results / f"{time_as_name()}.json"
        try:
            save_run(run, run.path)
        except InputError as error:
            run.path = _saved_elsewhere(run, run.path.name, error)
        # A resumed run may have covered only part of the first one's plan.
        resumable = unsettled or not self._planned.issuperset(self._journal.plan)
        self._journal.note_record(run.path)
        self._journal.close(delete=run.path.parent == results and not resumable)
        return resumable

    def close(self) -> None:
        """Close the sweep. One that never started leaves no journal behind."""
        self.scheduler.close()
        self._journal.close(delete=not self._journal.plan)

    def _prices(self, models: list[str]) -> dict[str, Price]:
        """A run that bought nothing keeps the prices that were paid, and is spared loading the price list."""
        if not (self.pool.answers or self.scheduler.chains):
            return {}
        reused, config = self.prepared.reused, self.prepared.selection.corpus.config
        paid = reused.prices if reused and not self.pool.answers else {}
        kept = {it: paid[it] for it in models if it in paid and not any(e.price for e in config.model_entries(it))}
        return self.pool.prices(it for it in dict.fromkeys(models) if it not in kept) | kept

    async def _run(self, chain: Chain) -> None:
        await run_chain(chain, self.prepared.stored, self.buyer.fill, self._count_a_step)

    async def _grade(self, chain: Chain) -> None:
        await self.grader.grade(chain.records, chain.variant, chain.case, self.buyer.ask)

    def _count_a_step(self) -> None:
        self._steps_done += 1


def _models_needed(prepared: SweepPlan) -> list[str]:
    """Return the models that must be asked. A run whose every answer is stored has none, and so needs no key."""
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
