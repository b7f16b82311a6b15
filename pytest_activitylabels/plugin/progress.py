"""Labels done, rate and spend, while pytest's own line waits on an item."""

import os
import shutil
import threading
from collections.abc import Callable, Generator
from contextlib import suppress

import pytest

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
