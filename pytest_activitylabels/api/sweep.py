"""A sweep is run, gated, stored and reported. The plugin and `run_sweep` both come through here."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..analysis.assessment import Assessment
from ..analysis.matching import stored_counterparts
from ..analysis.thresholds import chain_failure, limits_for_case
from ..analysis.verdicts import Verdict
from ..corpus.project import find_project, load_project_code
from ..records.manifest import Investigation
from ..records.record import ChainKey, Record
from ..records.run import Run, production_records, take_todays_expectations
from ..reports.markdown import project_template
from ..reports.writing import prepare_templates, write_reports
from ..support.errors import InputError
from ..support.runtime import collector_slowed, interrupt_put_off, termination_as_an_interrupt
from ..sweep.chain import Chain
from ..sweep.plan import SweepOptions, SweepPlan, known_names
from ..sweep.runner import SweepRunner
from ..sweep.stored_variants import StoredVariants

DRAIN_SECONDS = 10
DRAIN_SECONDS_WHEN_INTERRUPTED = 3.5
"""A cancelled CI job is killed about 7 s after its first signal, and the report must be on disk by then."""

# After the first requests have left, and before their answers come.
_PREPARE_REPORTS_AFTER_SECONDS = 0.3


@dataclass
class SweepResult:
    assessment: Assessment
    failures: list[Verdict]
    written: list[Path]
    """The record, then the reports."""
    resumable: bool

    @property
    def run(self) -> Run:
        return self.assessment.run

    @property
    def records(self) -> list[Record]:
        return self.run.records

    @property
    def passed(self) -> bool:
        return not self.failures


class GatedSweep:
    def __init__(self, prepared: SweepPlan) -> None:
        """Raises InputError, before anything is spent."""
        selection = prepared.selection
        self._prepared, self._options, self._config = prepared, selection.options, selection.corpus.config
        if self._config.report:
            project_template(self._options.corpus / self._config.report)
        self._stored_variants = stored_variants(prepared)
        self._thresholds_for = cache(self._config.thresholds_for)
        self._stored_are_graded = False
        self._settled: Assessment | None = None
        self._production: list[Record] = []
        self.runner = SweepRunner(prepared)
        self._preparing_reports = threading.Timer(_PREPARE_REPORTS_AFTER_SECONDS, self._prepare_reports)

    def start(self, plan: list[Chain], maxfail: int = 0) -> list[Chain]:
        """With `maxfail`, nothing is sent for the chains after that many failures."""
        if maxfail:
            self.runner.scheduler.stop_after_failures(maxfail, lambda chain: bool(self.failure_of(chain)))
            for position, chain in enumerate(plan):
                chain.position = position
        chains = self.runner.add(plan)
        self._preparing_reports.start()
        return chains

    def failure_of(self, chain: Chain) -> str | None:
        """Why a graded chain fails by itself: an error, or a flag that is never allowed."""

        variant, limits = chain.variant, {}
        if not variant.ablation_of:
            limits = limits_for_case(self._thresholds_for(variant.declared, str(variant.model)), chain.case)
        return chain_failure(chain.records, limits, self._prepared.checks)

    def confirm(self) -> None:
        """Once the planned chains have run: the gate's second stage, which draws fresh ones until it knows."""
        self._grade_stored()
        pool, stored, selection = self.runner.pool, self._stored_variants, self._prepared.selection
        needed = {*selection.models, *(judge.model for judge in self._config.judges.values())}
        pool.optional = {str(it.model) for it in stored.askable.values()} - needed if stored else set()
        assessment = self._assess()
        while stored and not assessment.errors and (gate := assessment.gate) and gate.wanted:
            if pool.closed or not self.runner.run_round([stored.chain(draw) for draw in gate.wanted]):
                return
            assessment = self._assess()
        self._settled = None if pool.closed else assessment

    def finish(self, stopped: str, *, interrupted: bool = False, faults: Sequence[Verdict] = ()) -> SweepResult:
        """Store the run and write its reports. `stopped` is the reason to give if it did not get to its end.

        `faults` are what else the caller saw fail. Raises InputError if the run cannot be stored.
        """
        self.runner.scheduler.drain(DRAIN_SECONDS_WHEN_INTERRUPTED if interrupted else DRAIN_SECONDS)
        with interrupt_put_off():
            return self._store_and_report(stopped, faults)

    def close(self) -> None:
        self.runner.close()
        if self._stored_variants:
            self._stored_variants.close()

    def _store_and_report(self, stopped: str, faults: Sequence[Verdict]) -> SweepResult:
        self._preparing_reports.cancel()
        self._preparing_reports.join()

        settled = self._settled
        assessment = settled if settled and not settled.errors else self._assess_what_there_is(stopped)
        assessment.faults = [] if assessment.failures else list(faults)
        run = assessment.run
        if (gate := assessment.gate) and run.manifest:
            run.manifest.gate_passed = all(verdict.passed for verdict in gate.verdicts)
        resumable = self.runner.store(run, unsettled=bool(assessment.errors))
        result = SweepResult(assessment, assessment.failures, [run.path] if run.path else [], resumable)
        try:
            result.written += write_reports(assessment, self._options.results, self._options.corpus)
        except InputError as error:
            result.failures.append(Verdict("error", "report", False, str(error)))
        return result

    def _assess(self, stopped: str | None = None) -> Assessment:

        prepared, selection, run = self._prepared, self._prepared.selection, self.runner.so_far(stopped)
        if self._stored_variants and prepared.against and run.manifest:
            lost = self.runner.pool.lost
            askable = {name: it for name, it in self._stored_variants.askable.items() if it.model not in lost}
            run.manifest.investigation = Investigation(baseline=prepared.against.digest, askable=askable)
            run.draws = [draw for draw in run.draws if draw.variant in askable]
        against, run.production = (prepared.against, self._production) if self._stored_are_graded else (None, [])
        return Assessment(run, self._config, prepared.checks, selection.control, against, selection.warnings)

    def _assess_what_there_is(self, stopped: str) -> Assessment:
        """A run that ended between two rounds lacks no chain, and must still not pass for a whole one."""
        with suppress(KeyboardInterrupt, TimeoutError):
            self._grade_stored(seconds=1)
        assessment = self._assess(stopped)
        undecided = self._prepared.against and (not assessment.gate or assessment.gate.wanted)
        if assessment.errors or not undecided or not (manifest := assessment.run.manifest):
            return assessment
        manifest.stopped = halt.message if (halt := self.runner.pool.halt) else stopped
        return replace(assessment)

    def _grade_stored(self, seconds: float | None = None) -> None:
        """The baseline's labels and production's, with the checks that grade the new ones."""
        if self._stored_are_graded:
            return
        if baseline := self._prepared.against:
            take_todays_expectations(baseline, self._prepared.selection.cases)
            self.runner.grade_stored(baseline, seconds)
        if self._prepared.selection.control not in self._prepared.selection.variants:
            run = self.runner.so_far()
            self._production = production_records(run.cases.values(), run.records)
            self.runner.grade_stored(replace(run, records=[], draws=[], production=self._production), seconds)
        self._stored_are_graded = True

    def _prepare_reports(self) -> None:
        """What the end of the run needs is loaded while it waits on the model anyway."""

        prepare_templates()
        _ = self.runner.git


def stored_variants(prepared: SweepPlan) -> StoredVariants | None:
    """None if there is no second stage."""
    selection = prepared.selection
    if not prepared.against or selection.options.no_confirm:
        return None

    return StoredVariants(prepared, stored_counterparts(prepared.against, selection.variants))


Names = str | Iterable[str]
Place = str | os.PathLike[str]
MoreChains = Callable[[Run], Iterable[tuple[str, str, int]] | None]


def run_sweep(
    corpus: Place,
    *,
    variants: Names | None = None,
    cases: Names | None = None,
    samples: int | None = None,
    model: Names | None = None,
    control: str | None = None,
    ablate: str | None = None,
    against: Place | None = None,
    confirm: bool = True,
    reuse: Place | None = None,
    resume: bool = False,
    results: Place | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    request_timeout: float | None = None,
    more: MoreChains | None = None,
) -> SweepResult:
    """Run a sweep as `pytest -p activitylabels` would, and write its record and reports. Raises InputError.

    `more` is given the run after each round, and returns further chains to run, each as (variant, case, sample).
    """
    for name, number in {"samples": samples, "concurrency": concurrency}.items():
        if number is not None and (not isinstance(number, int) or number < 1):
            raise InputError(f"{name}: must be a whole number, 1 or more (found {number!r})")
    if not (max_cost is None or max_cost >= 0) or not (request_timeout is None or request_timeout > 0):
        raise InputError("max_cost must be 0 or more, and request_timeout above 0")
    options = SweepOptions(
        corpus=Path(corpus).absolute(),
        results=Path(results or find_project().results).absolute(),
        variants=_listed("variants", variants),
        cases=_listed("cases", cases),
        samples=samples,
        models=_listed("model", model),
        ablate=ablate,
        control=control,
        against=None if against is None else str(Path(against).absolute()),
        no_confirm=None if confirm else True,
        reuse=None if reuse is None else str(Path(reuse).absolute()),
        resume=resume,
        max_cost=max_cost,
        concurrency=concurrency,
        timeout=request_timeout,
    )
    with termination_as_an_interrupt(), collector_slowed(), ExitStack() as stack:
        prepared = SweepPlan(options, load_project_code(options.corpus))
        stack.callback(prepared.release)
        if not (plan := list(prepared.unskipped())):
            raise InputError("every case is marked `skip`, so nothing would be checked")
        gated = stack.enter_context(closing(GatedSweep(prepared)))
        try:
            whole = all(gated.runner.scheduler.wait_for(chain, hurry=False) for chain in gated.start(plan))
            while whole and more and (chains := _new_chains(gated, more)):
                whole = gated.runner.run_round(chains)
            gated.confirm()
        except BaseException as error:
            gated.finish(str(error) or "interrupted", interrupted=True)
            raise
        return gated.finish("it was stopped")


def _new_chains(gated: GatedSweep, more: MoreChains) -> list[Chain]:
    prepared, known = gated.runner.prepared, {chain.key for chain in gated.runner.scheduler.chains}
    selection, chains = prepared.selection, []
    for variant, case_id, sample in dict.fromkeys(more(gated.runner.so_far()) or ()):
        if not isinstance(sample, int) or sample < 1:
            raise InputError(f"more: a sample is a whole number, 1 or more (found {sample!r})")
        names = known_names("more", [variant], selection.variants) + known_names("more", [case_id], selection.cases)
        if (key := ChainKey(names[0], names[1], sample)) not in known:
            chains.append(prepared.chain(key, selection.cases[key.case_id].exemption))
    return chains


def _listed(option: str, names: Names | None) -> list[str] | None:
    if names is None:
        return None
    if not (listed := [it.strip() for it in (names.split(",") if isinstance(names, str) else names) if it.strip()]):
        raise InputError(f"{option}: must not be empty")
    return listed
