"""Sparing a sweep the garbage collections, during it and at its end, that would walk all of an SDK for nothing."""

import atexit
import gc
import sys
from collections.abc import Generator
from contextlib import nullcontext
from pathlib import Path

import pytest

from ..support.runtime import collector_slowed
from .items import DataItem


class FewerCollections:
    """It must be made before the conftests load, so that it acts after all that they do at the end."""

    def __init__(self, config: pytest.Config) -> None:
        self._froze = self._has_tests = False
        config.add_cleanup(self._thaw)
        program = Path(sys.argv[0] if sys.argv else "")
        if "pytest" in (program.stem, program.parent.name):  # Else the process is someone's own, and goes on.
            atexit.register(lambda: gc.freeze() if self._froze else None)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        with nullcontext() if session.config.option.file_or_dir else collector_slowed():
            return (yield)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # The garbage of a project's own tests may have warnings to give, so it is collected as usual.
        self._has_tests = not all(isinstance(item, DataItem) for item in session.items)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with nullcontext() if self._has_tests else collector_slowed():
            return (yield)

    def pytest_unconfigure(self) -> None:
        if not self._has_tests and not gc.get_freeze_count():
            self._froze = True
            gc.freeze()

    def _thaw(self) -> None:
        if self._froze:
            gc.unfreeze()
