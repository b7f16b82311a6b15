"""Chains as pytest items. An item sends nothing itself: it waits for the controller to run its chain."""

import inspect
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypedDict

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from .collection import Collection, DataItem, Failure
from .options import corpus_folder

if TYPE_CHECKING:
    from ..sweep.live import PlannedChain


class CaseLayout(TypedDict):
    id: str
    file: bytes
    """Under the corpus."""
    nodeid: str
    marks: dict[str, Any]
    chains: list[tuple[str, int]]
    """Variant and sample."""


class Sweep(Protocol):
    """The live sweep, or a worker's line to it."""

    def start(self, plan: "list[PlannedChain]", maxfail: int) -> None: ...

    def outcome(self, planned: "PlannedChain") -> tuple[bool, str | None]: ...


class ChainItem(DataItem):
    def __init__(self, *, key: tuple[str, str, int], run: Callable[["ChainItem"], None], **settings: Any) -> None:
        super().__init__(**settings)
        self.variant, self.case_id, self.sample = key
        self._run = run

    def runtest(self) -> None:
        self._run(self)

    def planned(self) -> "PlannedChain":
        exempt = None
        if self.get_closest_marker("flaky"):
            exempt = "flaky"
        elif not self.config.option.runxfail and evaluate_xfail_marks(self):
            exempt = "xfail"
        return self.variant, self.case_id, self.sample, exempt


class Chains:
    def __init__(self, config: pytest.Config, layout: list[CaseLayout], sweep: Sweep | None) -> None:
        self._sweep = sweep
        self._offered_plan = False
        corpus = corpus_folder(config, config.option)
        files = {corpus / os.fsdecode(case["file"]): (case["nodeid"], partial(self._items, case)) for case in layout}
        config.pluginmanager.register(Collection(config, corpus / "cases", dict(files)), "activitylabels-collection")

    def _items(self, case: CaseLayout, file: pytest.File) -> Iterator[pytest.Item]:
        for name, argument in case["marks"].items():
            file.add_marker(_marker(name, argument))
        for variant, sample in case["chains"]:
            name = f"{case['id']}[{variant}-{sample}]"
            yield ChainItem.from_parent(file, name=name, key=(variant, case["id"], sample), run=self._run)

    def _run(self, item: ChainItem) -> None:
        assert self._sweep, "items run only in a live sweep"
        if not self._offered_plan:
            self._offered_plan = True
            option = item.config.option
            stepwise = bool(getattr(option, "stepwise", False)) + bool(getattr(option, "stepwise_skip", False))
            self._sweep.start(plan_of(item.session), option.maxfail or stepwise)
        finished, failure = self._sweep.outcome(item.planned())
        if not finished:
            raise pytest.skip.Exception("the sweep stopped first", _use_item_location=True)
        if failure:
            raise Failure(failure)


def plan_of(session: pytest.Session) -> "list[PlannedChain]":
    """The chains of the items that will run, since only those may spend."""
    hooks = session.config.hook.pytest_runtest_setup.get_hookimpls()
    skipping = [hook for hook in hooks if _is_a_conftest_that_may_skip(hook)]
    return [item.planned() for item in session.items if isinstance(item, ChainItem) and _will_run(item, skipping)]


def _will_run(item: ChainItem, skipping_hooks: list[Any]) -> bool:
    try:
        if evaluate_skip_marks(item):
            return False
        if (xfail := evaluate_xfail_marks(item)) and not xfail.run and not item.config.option.runxfail:
            return False
        for hook in skipping_hooks:
            if hook in item.ihook.pytest_runtest_setup.get_hookimpls():
                hook.function(*[item][: len(hook.argnames)])
    except (Exception, pytest.skip.Exception, pytest.fail.Exception):
        return False
    return True


def _is_a_conftest_that_may_skip(hook: Any) -> bool:
    """Such a hook is asked ahead of time. Others are spared a second call, which might have effects."""
    if not str(hook.plugin_name).endswith("conftest.py") or hook.wrapper or hook.hookwrapper:
        return False
    source = inspect.getsource(hook.plugin)
    return "skip" in source or "xfail" in source


def _marker(name: str, argument: Any) -> pytest.MarkDecorator:
    marker: pytest.MarkDecorator = getattr(pytest.mark, name)
    if argument is None:
        return marker
    if isinstance(argument, dict):
        return marker.with_args(**argument)
    return marker(reason=str(argument)) if name in ("skip", "xfail", "flaky") else marker.with_args(argument)
