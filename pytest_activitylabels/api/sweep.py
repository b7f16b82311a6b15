"""A gated sweep is run, assessed, stored and reported. The plugin and `run_sweep` both come through here."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..analysis.assessment import Assessment
from ..analysis.thresholds import chain_failure, limits_for_case
from ..analysis.verdicts import Verdict
from ..records.record import Record
from ..records.run import Run, production_records, take_todays_expectations
from ..reports.markdown import project_template
from ..reports.writing import prepare_templates, write_reports
from ..support.errors import InputError
from ..support.runtime import interrupt_put_off
from ..sweep.chain import Chain
from ..sweep.plan import SweepPlan
from ..sweep.runner import SweepRunner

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
    """`written` lists the record, and then the reports."""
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
        """Open the sweep. Raises InputError, before anything is spent."""
        selection = prepared.selection
        self._prepared, self._options, self._config = prepared, selection.options, selection.corpus.config
        if self._config.report:
            project_template(self._options.corpus / self._config.report)
        self._old_side = prepared.old_side
        self._thresholds_for = cache(self._config.thresholds_for)
        self._stored_are_graded = False
        self._settled: Assessment | None = None
        self._production: list[Record] = []
        self._readings: list[Record] = []
        self.runner = SweepRunner(prepared)
        needed = {*selection.models, *(judge.model for judge in self._config.judges.values())}
        self.runner.pool.optional = self._old_side.models - needed if self._old_side else set()
        self._preparing_reports = threading.Timer(_PREPARE_REPORTS_AFTER_SECONDS, self._prepare_reports)

    def start(self, plan: list[Chain], maxfail: int = 0) -> list[Chain]:
        """Start the planned chains. With `maxfail`, nothing is sent for those after that many failures."""
        if maxfail:
            self.runner.scheduler.stop_after_failures(maxfail, lambda chain: bool(self.failure_of(chain)))
            for position, chain in enumerate(plan):
                chain.position = position
        chains = self.runner.add(plan)
        if self._old_side and not maxfail:
            draws = self._old_side.first_draws(chain.key for chain in chains if not chain.exempt)
            chains += self.runner.add(list(map(self._old_side.chain, draws)))
        self._preparing_reports.start()
        return chains

    def failure_of(self, chain: Chain) -> str | None:
        """Say why a graded chain fails by itself: by an error, or by a flag that is never allowed."""

        variant, limits = chain.variant, {}
        if not variant.ablation_of:
            limits = limits_for_case(self._thresholds_for(variant.declared, str(variant.model)), chain.case)
        return chain_failure(chain.records, limits, self._prepared.checks)

    def confirm(self) -> None:
        """Once the planned chains have run, draw what the gate wants, a round at a time, until it wants no more."""
        runner = self.runner
        for chain in runner.scheduler.chains:
            if chain.side:
                runner.scheduler.wait_for(chain, hurry=False)
        self._grade_stored()
        assessment = self._assess()
        while self._old_side and not assessment.errors and (gate := assessment.gate) and gate.wanted:
            if runner.pool.closed or not runner.run_round(list(map(self._old_side.chain, gate.wanted))):
                return
            assessment = self._assess()
        self._settled = None if runner.pool.closed else assessment

    def finish(self, stopped: str, *, interrupted: bool = False, faults: Sequence[Verdict] = ()) -> SweepResult:
        """Store the run and write its reports. `stopped` is the reason to give if it did not get to its end.

        `faults` are what else the caller saw fail. Raises InputError if the run cannot be stored.
        """
        self.runner.scheduler.drain(DRAIN_SECONDS_WHEN_INTERRUPTED if interrupted else DRAIN_SECONDS)
        with interrupt_put_off():
            return self._store_and_report(stopped, faults)

    def close(self) -> None:
        self.runner.close()

    def _store_and_report(self, stopped: str, faults: Sequence[Verdict]) -> SweepResult:
        self._preparing_reports.cancel()
        self._preparing_reports.join()

        settled = self._settled
        assessment = settled if settled and not settled.errors else self._assess_what_there_is(stopped)
        assessment.faults = [] if assessment.failures else list(faults)
        if self._old_side and self._old_side.has_crashed:
            assessment.faults.append(Verdict("error", "old-side", False, "the old side's code ended its process"))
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
        if self._old_side and run.manifest:
            made = run.manifest.investigation = self._old_side.investigation(self.runner.pool.lost)
            run.draws = [*(draw for draw in run.draws if draw.variant in made.askable), *self._readings]
            # Both sides are priced alike, so that a change in cost is the pull request's own.
            self._old_side.run.prices |= run.prices
        against, run.production = (prepared.against, self._production) if self._stored_are_graded else (None, [])
        lost = [f"The old side's model, {it}, can no longer be asked." for it in sorted(self.runner.pool.lost)]
        return Assessment(run, self._config, prepared.checks, selection.control, against, selection.warnings + lost)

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
        """Grade the old side's labels and production's, with the checks that grade the new ones."""
        if self._stored_are_graded:
            return
        if self._old_side:
            take_todays_expectations(self._old_side.run, self._prepared.selection.cases)
            self.runner.grade_stored(self._old_side.run, seconds)
            run = self.runner.so_far()
            self._readings = self._old_side.readings(run)
            self.runner.grade_stored(replace(run, records=[], draws=self._readings), seconds)
        if self._prepared.selection.control not in self._prepared.selection.variants:
            run = self.runner.so_far()
            self._production = production_records(run.cases.values(), run.records)
            self.runner.grade_stored(replace(run, records=[], draws=[], production=self._production), seconds)
        self._stored_are_graded = True

    def _prepare_reports(self) -> None:
        """What the end of the run needs is loaded while it waits on the model anyway."""

        prepare_templates()
        _ = self.runner.git
