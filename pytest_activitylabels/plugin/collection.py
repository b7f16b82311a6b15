"""Collecting items from data files that one process has already read."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pytest

from ..support.text import from_system
from .paths import path_arguments

ItemMaker = Callable[[pytest.File], Iterable[pytest.Item]]


class Failure(Exception):
    """Shown as it is, with no traceback."""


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
    """With no path argument, `root` is all that is collected. `files` gives each file's node id and items."""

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
    """Relative to the rootdir, or else to `fallback`."""
    base = config.rootpath if path.is_relative_to(config.rootpath) else fallback
    return _spellable(from_system(path.relative_to(base).as_posix()))


def _spellable(text: str) -> str:
    """pytest puts each id in an environment variable, which holds only what the locale can spell."""
    encoding = sys.getfilesystemencoding()
    return text.encode(encoding, "backslashreplace").decode(encoding)
