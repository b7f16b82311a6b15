"""A sweep with its verdicts: the gate's second stage, the stored record and the reports."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.verdict import Verdict
from ..checks.regrading import is_graded_by, take_todays_expectations
from ..records.manifest import Investigation
from ..records.production import production_records
from ..records.record import Record
from ..records.run import Run
from ..support.errors import InputError
from ..support.signals import interrupt_put_off
from ..sweep.chain import Chain
from ..sweep.preparation import Preparation
from ..sweep.rounds import Sweep
from ..sweep.stored_variants import StoredVariants

if TYPE_CHECKING:
    from ..analysis.assessment import Assessment

DRAIN_SECONDS = 10
DRAIN_SECONDS_WHEN_INTERRUPTED = 3.5
"""A cancelled CI job is killed about 7 s after its first signal, and the report must be on disk by then."""

# After the first requests have left, and before their answers come.
_PREPARE_REPORTS_AFTER_SECONDS = 0.3


@dataclass
class SweepResult:
    assessment: "Assessment"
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


class AssessedSweep:
    def __init__(self, prepared: Preparation) -> None:
        """Raises InputError, before anything is spent."""
        selection = prepared.selection
        self._prepared, self._options, self._config = prepared, selection.options, selection.corpus.config
        if self._config.report:
            from ..reports.markdown import project_template

            project_template(self._options.corpus / self._config.report)
        self._stored_variants = stored_variants(prepared)
        self._thresholds_for = cache(self._config.thresholds_for)
        self._stored_are_graded = False
        self._settled: Assessment | None = None
        self._production: list[Record] = []
        self.sweep = Sweep(prepared)
        self._preparing_reports = threading.Timer(_PREPARE_REPORTS_AFTER_SECONDS, self._prepare_reports)

    def start(self, plan: list[Chain], maxfail: int = 0) -> list[Chain]:
        """With `maxfail`, nothing is sent for the chains after that many failures."""
        if maxfail:
            self.sweep.engine.stop_after_failures(maxfail, lambda chain: bool(self.failure_of(chain)))
            for position, chain in enumerate(plan):
                chain.position = position
        chains = self.sweep.add(plan)
        self._preparing_reports.start()
        return chains

    def failure_of(self, chain: Chain) -> str | None:
        """Why a graded chain fails by itself: an error, or a flag that is never allowed."""
        from ..analysis.thresholds import chain_failure, limits_for_case

        variant, limits = chain.variant, {}
        if not variant.ablation_of:
            limits = limits_for_case(self._thresholds_for(variant.declared, str(variant.model)), chain.case)
        return chain_failure(chain.records, limits, self._prepared.checks)

    def confirm(self) -> None:
        """Once the planned chains have run: the gate's second stage, which draws fresh ones until it knows."""
        self._grade_stored()
        services, stored, selection = self.sweep.services, self._stored_variants, self._prepared.selection
        needed = {*selection.models, *(judge.model for judge in self._config.judges.values())}
        services.optional = {str(it.model) for it in stored.askable.values()} - needed if stored else set()
        assessment = self._assess()
        while stored and not assessment.errors and (gate := assessment.gate) and gate.wanted:
            if services.closed or not self.sweep.run_round([stored.chain(draw) for draw in gate.wanted]):
                return
            assessment = self._assess()
        self._settled = None if services.closed else assessment

    def finish(self, stopped: str, *, interrupted: bool = False, faults: Sequence[Verdict] = ()) -> SweepResult:
        """Store the run and write its reports. `stopped` is the reason to give if it did not get to its end.

        `faults` are what else the caller saw fail. Raises InputError if the run cannot be stored.
        """
        self.sweep.engine.drain(DRAIN_SECONDS_WHEN_INTERRUPTED if interrupted else DRAIN_SECONDS)
        with interrupt_put_off():
            return self._store_and_report(stopped, faults)

    def close(self) -> None:
        self.sweep.close()
        if self._stored_variants:
            self._stored_variants.close()

    def _store_and_report(self, stopped: str, faults: Sequence[Verdict]) -> SweepResult:
        self._preparing_reports.cancel()
        self._preparing_reports.join()
        from ..reports.writing import write_reports

        settled = self._settled
        assessment = settled if settled and not settled.errors else self._assess_what_there_is(stopped)
        assessment.faults = [] if assessment.failures else list(faults)
        run = assessment.run
        if (gate := assessment.gate) and run.manifest:
            run.manifest.gate_passed = all(verdict.passed for verdict in gate.verdicts)
        resumable = self.sweep.store(run, unsettled=bool(assessment.errors))
        result = SweepResult(assessment, assessment.failures, [run.path] if run.path else [], resumable)
        try:
            result.written += write_reports(assessment, self._options.results, self._options.corpus)
        except InputError as error:
            result.failures.append(Verdict("error", "report", False, str(error)))
        return result

    def _assess(self, stopped: str | None = None) -> "Assessment":
        from ..analysis.assessment import Assessment

        prepared, selection, run = self._prepared, self._prepared.selection, self.sweep.so_far(stopped)
        if self._stored_variants and prepared.against and run.manifest:
            lost = self.sweep.services.lost
            askable = {name: it for name, it in self._stored_variants.askable.items() if it.model not in lost}
            run.manifest.investigation = Investigation(baseline=prepared.against.digest, askable=askable)
            run.draws = [draw for draw in run.draws if draw.variant in askable]
        against, run.production = (prepared.against, self._production) if self._stored_are_graded else (None, [])
        return Assessment(run, self._config, prepared.checks, selection.control, against, selection.warnings)

    def _assess_what_there_is(self, stopped: str) -> "Assessment":
        """A run that ended between two rounds lacks no chain, and must still not pass for a whole one."""
        with suppress(KeyboardInterrupt, TimeoutError):
            self._grade_stored(seconds=1)
        assessment = self._assess(stopped)
        undecided = self._prepared.against and (not assessment.gate or assessment.gate.wanted)
        if assessment.errors or not undecided or not (manifest := assessment.run.manifest):
            return assessment
        manifest.stopped = halt.message if (halt := self.sweep.services.halt) else stopped
        return replace(assessment)

    def _grade_stored(self, seconds: float | None = None) -> None:
        """The baseline's labels and production's, with the checks that grade the new ones."""
        if self._stored_are_graded:
            return
        if baseline := self._prepared.against:
            trusted = is_graded_by(baseline, self._prepared.checks, self._config, self._prepared.own_checks)
            if take_todays_expectations(baseline, self._prepared.selection.cases) or not trusted:
                self.sweep.grade_stored(baseline, seconds)
        if self._prepared.selection.control not in self._prepared.selection.variants:
            run = self.sweep.so_far()
            self._production = production_records(run.cases.values(), run.records)
            self.sweep.grade_stored(replace(run, records=[], draws=[], production=self._production), seconds)
        self._stored_are_graded = True

    def _prepare_reports(self) -> None:
        """What the end of the run needs is loaded while it waits on the model anyway."""
        from ..reports.writing import prepare_templates

        prepare_templates()
        _ = self.sweep.git


def stored_variants(prepared: Preparation) -> StoredVariants | None:
    """None if there is no second stage."""
    selection = prepared.selection
    if not prepared.against or selection.options.no_confirm:
        return None
    from ..analysis.matching import stored_counterparts

    return StoredVariants(prepared, stored_counterparts(prepared.against, selection.variants))
