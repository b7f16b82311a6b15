"""Finding out which items will run, before any does.

All chains start at once, so it is too late to skip an item in its own setup. Each conftest's `pytest_runtest_setup` is
therefore called ahead of time for every chain, and not again when that item's turn comes.
"""

from pathlib import Path
from typing import Any, NoReturn

import pytest

from ..support.text import printable_lines

Ending = tuple[str, str]
"""How an item's setup ends it (skip, xfail or error), and why."""

_HOOK = "pytest_runtest_setup"


class _WithoutEarlyHooks:
    """An item's hooks, less the setup hooks that were called already."""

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
        """Whether the condition of an xfail marker holds. pytest tells, if the marker also says not to run."""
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
        """Found once for each file, where pytest would look for them anew at every call."""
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
