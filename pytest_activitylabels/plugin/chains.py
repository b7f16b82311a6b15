"""Chains as pytest items. An item sends nothing itself: it waits for the controller to run its chain."""

import os
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any, Protocol, TypedDict

import pytest

from .collection import Collection, DataItem, Failure
from .paths import corpus_folder
from .planning import EarlySetup, Ending, end_as

PlannedChain = tuple[str, str, int, str | None]
"""Variant, case, sample, and the marker that exempts it."""
Endings = dict[tuple[str, str, int], Ending]
"""The chains whose items will not get past their setup."""


class CaseLayout(TypedDict):
    id: str
    file: bytes
    """Under the corpus."""
    nodeid: str
    marks: dict[str, Any]
    chains: list[tuple[str, int]]
    """Variant and sample."""


class Desk(Protocol):
    """Where items ask for their chains: the controller's sweep, or a worker's line to it."""

    def claim_planning(self) -> Endings | None:
        """None for the first to ask, which must call `start`. The others wait for what it found."""

    def start(self, plan: list[PlannedChain], endings: Endings, maxfail: int) -> None: ...

    def outcome(self, planned: PlannedChain) -> tuple[bool, str | None]:
        """Whether the chain ran to its end, and why its item fails, if it does."""

    def withdraw(self, planned: PlannedChain) -> None: ...


class ChainItem(DataItem):
    def __init__(self, *, key: tuple[str, str, int], **settings: Any) -> None:
        super().__init__(**settings)
        self.key = key
        self.variant, self.case_id, self.sample = key
        self.ending: Ending | None = None
        self.outcome: tuple[bool, str | None] = False, None
        self.later_hooks: Any = None

    @property
    def ihook(self) -> Any:
        return self.later_hooks or super().ihook

    def setup(self) -> None:
        if self.ending:
            end_as(self.ending)

    def runtest(self) -> None:
        finished, failure = self.outcome
        if not finished:
            pytest.skip("the sweep stopped first")
        if failure:
            raise Failure(failure)


class Chains:
    """The plugin that collects the items, and gets each its chain."""

    def __init__(self, config: pytest.Config, layout: list[CaseLayout]) -> None:
        self.desk: Desk | None = None
        self._setup = EarlySetup(config)
        self._endings: Endings | None = None
        corpus = corpus_folder(config, config.option.activitylabels_corpus)
        by_file: dict[tuple[bytes, str], list[CaseLayout]] = {}
        for case in layout:
            by_file.setdefault((case["file"], case["nodeid"]), []).append(case)
        files = {corpus / os.fsdecode(file): (nodeid, partial(_items, it)) for (file, nodeid), it in by_file.items()}
        config.pluginmanager.register(Collection(config, corpus / "cases", dict(files)), "activitylabels-collection")
        config.pluginmanager.register(self, "activitylabels-chains")

    def plan(self, session: pytest.Session) -> tuple[list[PlannedChain], Endings]:
        """The chains of the items that will run, since only those may spend, and how the other items end."""
        items = [item for item in session.items if isinstance(item, ChainItem)]
        endings = {item.key: ending for item in items if (ending := self._setup.ending_of(item))}
        return [self._planned(item) for item in items if item.key not in endings], endings

    # Outermost, so that the wait comes before any plugin starts its clock for this item.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if isinstance(item, ChainItem) and self.desk:
            item.ending = self._start(self.desk, item.session).get(item.key)
            if not item.ending:
                item.outcome = self.desk.outcome(self._planned(item))
            item.later_hooks = self._setup.later_hooks(item)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # Another plugin skipped it, too late to save its requests. Its labels must still not count.
        if report.when == "setup" and report.skipped and isinstance(item, ChainItem) and self.desk and not item.ending:
            self.desk.withdraw(self._planned(item))
        return report

    def _start(self, desk: Desk, session: pytest.Session) -> Endings:
        if self._endings is None:
            self._endings = desk.claim_planning()
        if self._endings is None:
            plan, self._endings = self.plan(session)
            option = session.config.option
            stepwise = bool(getattr(option, "stepwise", False)) + bool(getattr(option, "stepwise_skip", False))
            desk.start(plan, self._endings, option.maxfail or stepwise)
        return self._endings

    def _planned(self, item: ChainItem) -> PlannedChain:
        exempt = "flaky" if item.get_closest_marker("flaky") else "xfail" if self._setup.is_xfail(item) else None
        return *item.key, exempt


def _items(cases: list[CaseLayout], file: pytest.File) -> Iterator[pytest.Item]:
    for case in cases:
        for variant, sample in case["chains"]:
            name = f"{case['id']}[{variant}-{sample}]"
            item = ChainItem.from_parent(file, name=name, key=(variant, case["id"], sample))
            for mark, argument in case["marks"].items():
                item.add_marker(_marker(mark, argument))
            yield item


def _marker(name: str, argument: Any) -> pytest.MarkDecorator:
    marker: pytest.MarkDecorator = getattr(pytest.mark, name)
    if argument is None:
        return marker
    if isinstance(argument, dict):
        return marker.with_args(**argument)
    return marker(reason=str(argument)) if name in ("skip", "xfail", "flaky") else marker.with_args(argument)
