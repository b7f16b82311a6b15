"""Each chain is a pytest item. It sends nothing itself, and waits for the controller to run its chain."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Protocol, TypedDict

import pytest

from ..support.text import from_system, printable_lines
from .options import corpus_folder, path_arguments

ItemMaker = Callable[[pytest.File], Iterable[pytest.Item]]


class Failure(Exception):
    """A failure is shown as it is, with no traceback."""


class DataItem(pytest.Item):
    def __init__(self, *, name: str, parent: pytest.File, **settings: Any) -> None:
        # pytest splits an id at its bracket only when given it whole, and --lf compares the parts.
        super().__init__(name=name, parent=parent, nodeid=f"{parent.nodeid}::{_spellable(name)}", **settings)
        self.location = parent.nodeid, 0, name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, Failure) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class DataFile(pytest.File):
    def __init__(self, *, make_items: ItemMaker, **settings: Any) -> None:
        super().__init__(**settings)
        self._make_items = make_items

    def collect(self) -> Iterable[pytest.Item]:
        return self._make_items(self)


class Collection:
    """This plugin collects data files. `files` gives each one's node id and items, and `root` is the default path."""

    def __init__(self, config: pytest.Config, root: Path, files: dict[Path, tuple[str, ItemMaker]]) -> None:
        self._root, self._files = root, files
        holders = {path.parent for path in files}
        self._folders = {it for folder in holders for it in (folder, *folder.parents) if it.is_relative_to(root)}
        self._exclusive = not path_arguments(config)
        # A remote worker need not have the files, since it is told all that it needs from them.
        self._absent = self._exclusive and not all(path.exists() for path in files)
        if self._exclusive:
            config.args = [] if self._absent else [str(root)]

    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        if collection_path in self._folders:
            # `norecursedirs` would silently drop a folder of cases named build or dist.
            return False if any(map(collection_path.match, config.getini("norecursedirs"))) else None
        if self._exclusive and collection_path not in self._files and collection_path.is_relative_to(self._root):
            return True
        return None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if file_path not in self._files:
            return None
        nodeid, make_items = self._files[file_path]
        return DataFile.from_parent(
            parent, name=from_system(file_path.name), path=file_path, nodeid=nodeid, make_items=make_items
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        for path in self._files if self._absent else ():
            if file := self.pytest_collect_file(path, session):
                items.extend(session.genitems(file))


def node_id(config: pytest.Config, path: Path, fallback: Path) -> str:
    """Return the path's node id, relative to the rootdir or else to `fallback`."""
    base = config.rootpath if path.is_relative_to(config.rootpath) else fallback
    return _spellable(from_system(path.relative_to(base).as_posix()))


def _spellable(text: str) -> str:
    """pytest puts each id in an environment variable, which holds only what the locale can spell."""
    encoding = sys.getfilesystemencoding()
    return text.encode(encoding, "backslashreplace").decode(encoding)


Ending = tuple[str, str]
"""`Ending` says how an item's setup ends it (skip, xfail or error), and why."""

_HOOK = "pytest_runtest_setup"


class _WithoutEarlyHooks:
    """`_WithoutEarlyHooks` holds an item's hooks, less the setup hooks that were called already."""

    def __init__(self, hooks: Any, setup: Any) -> None:
        self._hooks, self.pytest_runtest_setup = hooks, setup

    def __getattr__(self, name: str) -> Any:
        return getattr(self._hooks, name)


class EarlySetup:
    def __init__(self, config: pytest.Config) -> None:
        self._plugins = config.pluginmanager
        self._by_file: dict[Path, tuple[list[Any], Any]] = {}

    def ending_of(self, item: pytest.Item) -> Ending | None:
        try:
            self._evaluate_marks(item)
            for hook in self._hooks_for(item)[0]:
                hook.function(*[item][: len(hook.argnames)])
        except pytest.xfail.Exception as outcome:
            return "xfail", outcome.msg or ""
        except pytest.skip.Exception as outcome:
            return "skip", outcome.msg or ""
        except pytest.exit.Exception:
            raise
        except (Exception, pytest.fail.Exception) as error:
            return "error", f"its setup failed: {type(error).__name__}: {error}"
        return None

    def is_xfail(self, item: pytest.Item) -> bool:
        """Return whether the condition of an xfail marker holds. pytest tells, if the marker also says not to run."""
        for mark in list(item.iter_markers("xfail")):
            item.own_markers.insert(0, pytest.mark.xfail(*mark.args, **{**mark.kwargs, "run": False}).mark)
            try:
                self._evaluate_marks(item)
            except pytest.xfail.Exception:
                return True
            except (pytest.skip.Exception, pytest.fail.Exception):
                return False
            finally:
                del item.own_markers[0]
        return False

    def later_hooks(self, item: pytest.Item) -> Any:
        """Return the item's remaining hooks. They are found once for each file, and not at each call."""
        return self._hooks_for(item)[1]

    def _evaluate_marks(self, item: pytest.Item) -> None:
        if skipping := self._plugins.get_plugin("skipping"):
            getattr(skipping, _HOOK)(item)

    def _hooks_for(self, item: pytest.Item) -> tuple[list[Any], Any]:
        if item.path not in self._by_file:
            hooks = item.session.gethookproxy(item.path)
            applying = getattr(hooks, _HOOK).get_hookimpls()[::-1]
            early = [
                it
                for it in applying
                if str(it.plugin_name).endswith("conftest.py") and not (it.wrapper or it.hookwrapper)
            ]
            later = [it.plugin for it in applying if it not in early]
            others = [plugin for plugin in self._plugins.get_plugins() if plugin not in later]
            rest = _WithoutEarlyHooks(hooks, self._plugins.subset_hook_caller(_HOOK, others)) if early else hooks
            self._by_file[item.path] = early, rest
        return self._by_file[item.path]


def end_as(ending: Ending) -> NoReturn:
    kind, reason = ending[0], printable_lines(ending[1])
    if kind == "skip":
        pytest.skip(reason)
    if kind == "xfail":
        pytest.xfail(reason)
    pytest.fail(reason, pytrace=False)


PlannedChain = tuple[str, str, int, str | None]
"""`PlannedChain` is a variant, a case, a sample, and the marker that exempts the chain."""
Endings = dict[tuple[str, str, int], Ending]
"""`Endings` holds the chains whose items will not get past their setup."""


class CaseLayout(TypedDict):
    id: str
    file: bytes
    """`file` is a path under the corpus."""
    nodeid: str
    marks: dict[str, Any]
    chains: list[tuple[str, int]]
    """`chains` holds the variant and the sample of each chain."""


class ChainSource(Protocol):
    """Items ask a source for their chains. It is the controller's sweep, or a worker's line to that."""

    def claim_planning(self) -> Endings | None:
        """Return None to the first caller, which must then call `start`. The others wait for what it found."""

    def start(self, plan: list[PlannedChain], endings: Endings, maxfail: int) -> None: ...

    def outcome(self, planned: PlannedChain) -> tuple[bool, str | None]:
        """Return whether the chain ran to its end, and why its item fails, if it does."""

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
    """This plugin collects the items, and gets each its chain."""

    def __init__(self, config: pytest.Config, layout: list[CaseLayout]) -> None:
        self.source: ChainSource | None = None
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
        """Return the chains of the items that will run, since only those may spend, and how the other items end."""
        items = [item for item in session.items if isinstance(item, ChainItem)]
        endings = {item.key: ending for item in items if (ending := self._setup.ending_of(item))}
        return [self._planned(item) for item in items if item.key not in endings], endings

    # Outermost, so that the wait comes before any plugin starts its clock for this item.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if isinstance(item, ChainItem) and self.source:
            item.ending = self._start(self.source, item.session).get(item.key)
            if not item.ending:
                item.outcome = self.source.outcome(self._planned(item))
            item.later_hooks = self._setup.later_hooks(item)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # Another plugin skipped it, too late to save its requests. Its labels must still not count.
        if (
            report.when == "setup"
            and report.skipped
            and isinstance(item, ChainItem)
            and self.source
            and not item.ending
        ):
            self.source.withdraw(self._planned(item))
        return report

    def _start(self, source: ChainSource, session: pytest.Session) -> Endings:
        if self._endings is None:
            self._endings = source.claim_planning()
        if self._endings is None:
            plan, self._endings = self.plan(session)
            option = session.config.option
            stepwise = bool(getattr(option, "stepwise", False)) + bool(getattr(option, "stepwise_skip", False))
            source.start(plan, self._endings, option.maxfail or stepwise)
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
