"""The controller is the one process that reads the corpus, sends every request and writes the results."""

import os
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pytest

from ..analysis.verdicts import Verdict
from ..api.estimate import dry_run
from ..api.sweep import GatedSweep
from ..corpus.project import ProjectCode
from ..records.record import ChainKey
from ..reports.lines import Line
from ..reports.terminal import summary
from ..support.errors import InputError
from ..support.runtime import collector_paused, termination_as_an_interrupt
from ..sweep.chain import Chain
from ..sweep.plan import SweepPlan
from ..sweep.selection import SweepOptions, file_or_revision
from .items import CaseLayout, ChainItem, Chains, Endings, PlannedChain, node_id
from .options import (
    YIELDED,
    absolute,
    corpus_folder,
    given_options,
    lists_only,
    path_arguments,
    results_folder,
    shown,
    usage_errors,
)
from .reporting import FailedTests, Progress, report_failures, write_section
from .worker import connect


class SweepChainSource:
    def __init__(self, prepared: SweepPlan) -> None:
        self.gated: GatedSweep | None = None
        self._prepared = prepared
        self._opened = threading.Event()
        self._planning = threading.RLock()
        self._endings: Endings | None = None

    @property
    def started(self) -> bool:
        return bool(self.gated and self.gated.runner.started)

    def open(self) -> GatedSweep:
        self.gated = GatedSweep(self._prepared)
        self._opened.set()
        return self.gated

    def claim_planning(self) -> Endings | None:
        self._opened.wait()
        self._planning.acquire()
        if self._endings is not None:
            self._planning.release()
        return self._endings

    def start(self, plan: list[PlannedChain], endings: Endings, maxfail: int) -> None:
        assert self.gated
        if plan:
            self.gated.start([self.chain(planned) for planned in dict.fromkeys(plan)], maxfail)
        self._endings = endings
        self._planning.release()

    def outcome(self, planned: PlannedChain) -> tuple[bool, str | None]:
        assert self.gated
        if not self._prepared.is_sent(ChainKey(*planned[:3])):
            return True, None
        chain = self.gated.runner.scheduler.wait_for(self.chain(planned))
        return (False, None) if chain is None else (True, self.gated.failure_of(chain))

    def withdraw(self, planned: PlannedChain) -> None:
        assert self.gated
        self.gated.runner.scheduler.withdraw(self.chain(planned))

    def leave(self) -> None:
        """If this thread's worker died while it planned, another takes over."""
        with suppress(RuntimeError):
            self._planning.release()

    def chain(self, planned: PlannedChain) -> Chain:
        return self._prepared.chain(ChainKey(*planned[:3]), planned[3])


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._summary: list[Line] = []
        self._failed_tests = FailedTests(config)
        self._prepared = SweepPlan(_sweep_options(config), ProjectCode.under_pytest(config))
        config.add_cleanup(self._prepared.release)
        self._options = self._prepared.selection.options
        self._only_sweeps = all(path.is_relative_to(self._options.corpus) for path in path_arguments(config))
        self._layout = _layout(config, self._prepared)
        self._chains = Chains(config, self._layout)
        self._source: SweepChainSource | None = None
        if not (config.option.activitylabels_dry or lists_only(config)):
            self._chains.source = self._source = SweepChainSource(self._prepared)
        self._notes = [f"{it} is this project's; ours is --activitylabels-{it[2:]}" for it in config.stash[YIELDED]]
        if self._only_sweeps and _lift_coverage_limit(config):
            self._notes.append("--cov-fail-under is not applied, since a sweep runs none of the project's tests")

    def pytest_report_header(self) -> str:
        models = ", ".join(self._prepared.selection.models)
        return shown(self._config, f"activitylabels: {self._options.corpus}, model {models}")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        connect(node, self._layout, self._source)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        config, source = self._config, self._source
        self._session = session
        if config.option.activitylabels_dry:
            self._run_dry(session)
        if not source:
            return (yield)
        # Under xdist the workers collect, so the selection is not known yet.
        selected = [ChainKey(*item.key) for item in session.items if isinstance(item, ChainItem)]
        if selected:
            self._prepared.keep_to(selected)
        if not (selected or config.pluginmanager.has_plugin("dsession")):
            result = yield
        else:
            with termination_as_an_interrupt():
                with usage_errors(config), collector_paused():
                    gated = source.open()
                config.add_cleanup(gated.close)
                with self._reporting(session, gated):
                    result = yield
                    if source.started:
                        gated.confirm()
            if (halt := gated.runner.pool.halt) and halt.cause == "budget":
                raise session.Interrupted(halt.message)
        if not source.started:
            self._refuse_an_empty_sweep(session)
        return result

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self) -> None:
        if self._source and self._source.gated and (self._session.shouldfail or self._session.shouldstop):
            self._source.gated.runner.scheduler.stop()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        # Ctrl-C or pytest.exit on a worker ends the run, but xdist first waits for the others' items.
        if self._source and self._source.gated and getattr(node, "workeroutput", {}).get("exitstatus") == 2:
            self._source.gated.runner.scheduler.stop()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if lines := [*self._summary, *(Line(f"note: {note}", "yellow") for note in self._notes)]:
            write_section(terminalreporter, "activity labels", lines)

    def _refuse_an_empty_sweep(self, session: pytest.Session) -> None:
        given = given_options(self._config)
        if not session.testsfailed and (given or (self._only_sweeps and session.testscollected)):
            effect = f"{given[0]} had no effect" if given else "nothing was checked"
            raise pytest.UsageError(f"{effect}: every case was skipped or deselected; select at least one")

    def _run_dry(self, session: pytest.Session) -> None:

        plan = [self._prepared.chain(ChainKey(*planned[:3])) for planned in self._chains.plan(session)[0]]
        if not plan:
            self._refuse_an_empty_sweep(session)
        with usage_errors(self._config), collector_paused():
            self._summary = list(dry_run(self._prepared, plan, show_all=self._config.get_verbosity() > 0))
        session.items[:] = [item for item in session.items if not isinstance(item, ChainItem)]

    @contextmanager
    def _reporting(self, session: pytest.Session, gated: GatedSweep) -> Iterator[None]:
        """Show progress, and then store and report the run however it ended."""

        config = self._config
        progress = Progress(config, gated.runner.progress) if config.get_verbosity() > -2 else None
        stopped: BaseException | None = None
        try:
            yield
        except BaseException as error:
            stopped = error
            raise
        finally:
            if progress:
                progress.end()
            if gated.runner.started:
                with collector_paused():
                    self._finish(session, gated, stopped)

    def _finish(self, session: pytest.Session, gated: GatedSweep, stopped: BaseException | None) -> None:
        config, corpus = self._config, self._options.corpus
        faults = self._failed_tests.verdicts(stopped)
        reason = "some items never ran" if stopped is None else str(stopped) or "interrupted"
        try:
            result = gated.finish(reason, interrupted=type(stopped) is KeyboardInterrupt, faults=faults)
        except InputError as error:
            failures = [Verdict("error", "record", False, shown(config, error))]
            self._summary = [Line(failures[0].message, "red")]
        else:
            failures = result.failures if result.records else result.assessment.errors or result.failures
            self._summary = list(summary(result.assessment, evidence=False))
            self._summary += [Line(progress)] if (progress := gated.runner.progress()) else []
            if result.resumable:
                self._summary.append(Line("To ask only for what is missing, run again with --resume.", "yellow"))
            self._summary += [Line(shown(config, f"wrote {path}")) for path in result.written]
        if stopped is None:
            report_failures(session, failures, node_id(config, corpus / "variants.yaml", corpus.parent))


def _lift_coverage_limit(config: pytest.Config) -> bool:
    options = getattr(config.pluginmanager.get_plugin("_cov"), "options", None)
    if options is None or not options.cov_fail_under or config.option.no_cov:
        return False
    options.cov_fail_under = 0
    return True


def _sweep_options(config: pytest.Config) -> SweepOptions:
    prefix = "activitylabels_"
    given = {name.removeprefix(prefix): value for name, value in vars(config.option).items() if name.startswith(prefix)}
    if misplaced := [name for name in ("min_pass_rate", "expectations", "select") if given[name]]:
        option = f"--{misplaced[0].replace('_', '-')}"
        raise InputError(f"{option} needs --trajectories; a sweep's thresholds and expectations are in its corpus")
    as_typed = ("variants", "cases", "samples", "ablate", "control", "no_confirm", "max_cost", "concurrency")
    here = config.invocation_params.dir
    return SweepOptions(
        corpus=corpus_folder(config, given["corpus"]),
        results=results_folder(config),
        models=given["model"],
        models_are_default=None if given["resume"] else "--model" not in given_options(config),
        resume=bool(given["resume"]),
        timeout=given["request_timeout"],
        against=given["against"] and file_or_revision(given["against"], here),
        reuse=given["reuse"] and str(absolute(here, given["reuse"])),
        **{name: given[name] for name in as_typed},
    )


def _layout(config: pytest.Config, prepared: SweepPlan) -> list[CaseLayout]:
    corpus = prepared.selection.corpus
    return [
        {
            "id": case_id,
            "file": os.fsencode(corpus.case_files[case_id].relative_to(corpus.folder).as_posix()),
            "nodeid": node_id(config, corpus.case_files[case_id], corpus.folder.parent),
            "marks": case.named_marks,
            "chains": [(key.variant, key.sample) for key in prepared.chains_of(case_id)],
        }
        for case_id, case in prepared.selection.cases.items()
    ]
