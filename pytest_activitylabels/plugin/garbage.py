"""A sweep is spared the garbage collections, during it and at its end, that would walk all of an SDK for nothing."""

import sys
from collections.abc import Generator
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest

from ..support.runtime import collector_frozen, collector_slowed, skip_collection_at_exit
from .items import DataItem


class FewerCollections:
    """This plugin must be made before the conftests load, so that it acts after all that they do at the end."""

    def __init__(self, config: pytest.Config) -> None:
        self._has_tests, self._frozen = False, ExitStack()
        config.add_cleanup(self._frozen.close)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        with nullcontext() if session.config.option.file_or_dir else collector_slowed():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        # The garbage of a project's own tests may have warnings to give, so it is collected as usual.
        self._has_tests = not all(isinstance(item, DataItem) for item in session.items)
        with nullcontext() if self._has_tests else collector_slowed():
            return (yield)

    def pytest_unconfigure(self) -> None:
        if not self._has_tests:
            self._frozen.enter_context(collector_frozen())
            program = Path(sys.argv[0] if sys.argv else "")
            if "pytest" in (program.stem, program.parent.name):  # Otherwise the process is someone's own, and goes on.
                skip_collection_at_exit()
