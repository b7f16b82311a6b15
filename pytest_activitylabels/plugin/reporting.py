"""Verdicts, summaries and progress go out through pytest's own reporting."""

import os
import shutil
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import Literal

import pytest

from ..analysis.verdicts import Verdict
from ..reports.lines import Line
from ..support.text import counted

_PHASES: tuple[Literal["setup", "call", "teardown"], ...] = ("setup", "call", "teardown")


class FailedTests:
    """This plugin notes what pytest itself failed, so that a report cannot say "passed" over a red run."""

    def __init__(self, config: pytest.Config) -> None:
        self._node_ids: dict[str, None] = {}
        config.pluginmanager.register(self, "activitylabels-failed-tests")

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.failed:
            self._node_ids[report.nodeid] = None

    pytest_collectreport = pytest_runtest_logreport

    def verdicts(self, stopped: BaseException | None = None) -> list[Verdict]:
        """Return a failure for the failed tests, and one for the exception that stopped pytest."""
        verdicts = []
        if failed := tuple(self._node_ids):
            message = f"pytest failed {counted(len(failed), 'test')} for reasons of its own"
            verdicts.append(Verdict("error", "pytest", False, message, failed, shown_by_items=True))
        if stopped is not None:
            verdicts.append(Verdict("error", "pytest", False, f"pytest was stopped: {str(stopped) or 'interrupted'}"))
        return verdicts


def report_failures(session: pytest.Session, failures: Iterable[Verdict], file_id: str) -> None:
    """Report each failure as a failed test of its own, for the terminal, JUnit XML and the exit code."""
    items_failed = bool(session.testsfailed)
    named = [verdict for verdict in failures if not (verdict.shown_by_items and items_failed)]
    session.testscollected += len(named)
    hook = session.config.hook
    for verdict in named:
        nodeid, location = f"{file_id}::{verdict.name}", (file_id, 0, verdict.name)
        hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
        for phase in _PHASES:
            text = verdict.describe() if phase == "call" else None
            report = pytest.TestReport(nodeid, location, {}, "failed" if text else "passed", text, phase)
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
        # No item has this id, so --lf could neither run it nor ever forget it.
        if last_failed := session.config.pluginmanager.get_plugin("lfplugin"):
            last_failed.lastfailed.popitem()


def write_section(terminal: pytest.TerminalReporter, title: str, lines: Iterable[Line]) -> None:
    terminal.section(title)
    for line in lines:
        terminal.write_line(str(line), **({line.tone: True} if line.tone else {}))


_STDOUT = 1
_TERMINAL_SECONDS = 0.25
_LOG_SECONDS = 15
# Make sure that a line exists below the cursor, write there, and come back.
_BELOW = "\x1bD\x1bM\x1b7\x1bD\r\x1b[K{}\x1b8"


class Progress:
    def __init__(self, config: pytest.Config, text: Callable[[], str]) -> None:
        self._text = text
        # pytest redirects the descriptor itself while an item runs.
        self._output = os.dup(_STDOUT)
        self._live = os.isatty(self._output) and os.environ.get("TERM") != "dumb"
        self._shown = False
        self._writing = threading.RLock()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._show, name="activitylabels-progress", daemon=True)
        if self._live:
            config.pluginmanager.register(self, "activitylabels-progress")
        self._thread.start()

    def end(self) -> None:
        self._ended.set()
        self._thread.join()
        self._erase()
        os.close(self._output)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self) -> Generator[None, object, object]:
        with self._writing:
            self._erase()
            return (yield)

    pytest_runtest_logstart = pytest_runtest_logfinish = pytest_runtest_logreport

    def _show(self) -> None:
        while not self._ended.wait(_TERMINAL_SECONDS if self._live else _LOG_SECONDS):
            if text := self._text():
                with self._writing:
                    width = shutil.get_terminal_size().columns - 1
                    self._write(_BELOW.format(text[:width]) if self._live else f"\n{text}\n")
                    self._shown = self._live

    def _erase(self) -> None:
        if self._shown:
            self._write(_BELOW.format(""))
            self._shown = False

    def _write(self, text: str) -> None:
        with suppress(OSError):
            os.write(self._output, text.encode())
