"""With `--trajectories` each agent run is an item. Thresholds and the gate decide the exit code."""

import os
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..analysis.verdicts import Verdict
from ..api.agents import AgentRuns, RunSource
from ..corpus.project import ProjectCode
from ..records.storage import make_results_folder
from ..reports.lines import Line, verdict_lines
from ..reports.trajectories import evaluation_lines, evaluation_markdown
from ..support.errors import InputError
from ..support.files import refuse_to_overwrite, write_atomically
from ..support.runtime import termination_as_an_interrupt
from ..support.text import printable
from ..trajectories.artifact import evaluation_json
from ..trajectories.verdicts import differences, pass_rate_limits, selected, verdicts_on
from .items import Collection, DataItem, Failure, node_id
from .options import (
    absolute,
    corpus_folder,
    given_options,
    lists_only,
    path_arguments,
    results_folder,
    shown,
    usage_errors,
)
from .reporting import FailedTests, report_failures, write_section

LAYOUT = "activitylabels_trajectories"
RUN_NUMBER = "runNumber"

RunLayout = tuple[int, str, str, str]
"""A worker is sent each run's number, its id, its item's name, and why it failed."""
FileLayout = tuple[bytes, str, list[RunLayout]]
"""A worker is sent each file's path, its node id, and its runs."""


class RunItem(DataItem):
    def __init__(self, *, number: int, run_id: str, causes: str, **settings: Any) -> None:
        super().__init__(**settings)
        self._causes = causes
        self.user_properties += [("runId", run_id), (RUN_NUMBER, number)]
        if causes:
            self.add_marker(pytest.mark.xfail(reason=causes, raises=Failure))

    def runtest(self) -> None:
        if self._causes:
            raise Failure(self._causes)


def start_trajectories(config: pytest.Config) -> None:
    layout: list[FileLayout]
    if hasattr(config, "workerinput"):
        layout = config.workerinput[LAYOUT]
    else:
        controller = TrajectoryController(config)
        config.pluginmanager.register(controller, "activitylabels-controller")
        layout = controller.layout
    files = {Path(os.fsdecode(path)): (file_id, partial(_items, runs)) for path, file_id, runs in layout}
    if given := path_arguments(config):
        config.args += [str(path) for path in files if not any(map(path.is_relative_to, given))]
    collection = Collection(config, Path(os.path.commonpath(list(files))), dict(files))
    config.pluginmanager.register(collection, "activitylabels-collection")


def _items(runs: list[RunLayout], file: pytest.File) -> Iterator[pytest.Item]:
    for number, run_id, name, causes in runs:
        yield RunItem.from_parent(file, name=name, number=number, run_id=run_id, causes=causes)


_OPTIONS = ("--trajectories", "--expectations", "--select", "--min-pass-rate", "--against", "--results", "--max-cost")


class TrajectoryController:
    def __init__(self, config: pytest.Config) -> None:
        if misplaced := [it for it in given_options(config) if it not in _OPTIONS]:
            raise InputError(f"{misplaced[0]} is for a sweep, and cannot go with --trajectories; select runs with -k")
        option, here = config.option, config.invocation_params.dir
        self._config = config
        self._lists_only = lists_only(config)
        self._outputs = [results_folder(config) / "trajectories" / name for name in ("latest.json", "latest.md")]
        self._ran: set[object] = set()
        self._failed_tests = FailedTests(config)
        self._summary: list[Line] = []
        sources = [RunSource.typed(it, here) for it in option.activitylabels_trajectories]
        against, expectations = (
            absolute(here, it) if it else None
            for it in (option.activitylabels_against, option.activitylabels_expectations)
        )
        refuse_to_overwrite(self._outputs, [against, expectations, *(it.path for it in sources)])
        project = ProjectCode.under_pytest(config)
        runs = AgentRuns(lambda: project, expectations, option.activitylabels_select)
        self._evaluation = runs.read(sources)
        self._stored = runs.read([RunSource(None, against)]) if against else None
        self._limits = pass_rate_limits(
            [*config.getini("activitylabels_min_pass_rate"), *(option.activitylabels_min_pass_rate or ())],
            [it.name for it in self._evaluation.conditions],
        )
        runs.refuse_idle_options(option.activitylabels_max_cost)
        folders = corpus_folder(config, None), results_folder(config)
        self._spending = [] if self._lists_only else runs.judge(*folders, option.activitylabels_max_cost)
        self._runs = [run for it in self._evaluation.conditions for run in it.runs]
        self.layout = self._lay_out(sources[0].path)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[LAYOUT] = self.layout

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and (not report.skipped or hasattr(report, "wasxfail")):
            self._ran.update(value for name, value in report.user_properties if name == RUN_NUMBER)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if self._lists_only:
            return (yield)
        try:
            with termination_as_an_interrupt():
                result = yield
        except BaseException as error:
            self._report(self._failed_tests.verdicts(error))
            raise
        verdicts = self._report(self._failed_tests.verdicts())
        report_failures(session, (it for it in verdicts if not it.passed), self.layout[0][1])
        return result

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary:
            write_section(terminalreporter, "agent trajectories", self._summary)

    def _lay_out(self, first_input: Path) -> list[FileLayout]:
        """Each run is an item of the file that holds it."""
        config = self._config
        by_file: dict[str, list[RunLayout]] = defaultdict(list)
        for number, run in enumerate(self._runs):
            item = number, printable(run.run_id), printable(run.name), printable(run.explanation)
            by_file[run.file or str(first_input)].append(item)
        paths = [absolute(Path.cwd(), it) for it in by_file]
        outside = Path(os.path.commonpath([it.parent for it in paths]))
        return [
            (os.fsencode(path), node_id(config, path, outside), runs)
            for path, runs in zip(paths, by_file.values(), strict=True)
        ]

    def _report(self, faults: list[Verdict]) -> list[Verdict]:
        """The reports are written however the run ended, so that an earlier report is never taken for this one's."""
        whole, stored = self._evaluation, self._stored
        notes = list(differences(stored, whole)) if stored else []
        judged, ran = whole, [run for number, run in enumerate(self._runs) if number in self._ran]
        if len(ran) < len(self._runs):
            judged = selected(whole, ran)
            notes.append(f"The verdicts cover only the {len(ran):,} of {len(self._runs):,} runs that were selected.")
        verdicts = [*verdicts_on(judged, self._limits, stored), *faults]
        with usage_errors(self._config):
            with suppress(OSError):  # The writing below says what is wrong with the folder.
                make_results_folder(results_folder(self._config))
            write_atomically(self._outputs[0], evaluation_json(whole))
            write_atomically(self._outputs[1], evaluation_markdown(whole, verdicts, notes))
        self._summary = [
            *evaluation_lines(whole),
            *(Line(f"note: {note}", "yellow") for note in notes),
            *verdict_lines(verdicts, evidence=False),
            *map(Line, self._spending),
            *(Line(shown(self._config, f"wrote {path}")) for path in self._outputs),
        ]
        return verdicts
