"""This file wires up the pytest plugin. Each process imports no more than its role needs."""

import dataclasses
from collections.abc import Generator
from pathlib import Path

import pytest

from ..support.errors import InputError
from ..support.runtime import collector_paused
from . import hookspecs
from .garbage import FewerCollections
from .options import (
    add_options,
    add_short_spellings,
    corpus_folder,
    given_options,
    joined_path_options,
    path_arguments,
    shifts_rootdir,
    short_value,
    usage_errors,
    without_short_options,
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, object, object]:
    """The corpus's conftests may supply a model or checks, which are needed before collection."""
    early_config.pluginmanager.register(FewerCollections(early_config), "activitylabels-garbage")
    known = early_config.known_args_namespace
    # Our short options are not known yet, so pytest has taken their values for paths.
    known.file_or_dir = parser.parse_known_args(without_short_options(args)).file_or_dir
    corpus = corpus_folder(early_config, known.activitylabels_corpus or short_value(args, "corpus"))
    if corpus.is_dir() and not (known.activitylabels_trajectories or short_value(args, "trajectories")):
        anchor = corpus / "cases" if (corpus / "cases").is_dir() else corpus
        usual = known.file_or_dir or [
            str(early_config.rootpath / it) for it in early_config.getini("testpaths") or ["."]
        ]
        known.file_or_dir = [*usual, str(anchor)]
    try:
        return (yield)
    finally:
        add_short_spellings(early_config, parser, args)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | pytest.ExitCode | None:
    invocation = config.invocation_params
    arguments, values = joined_path_options(invocation.args)
    if shifts_rootdir(config, values):
        return pytest.main(arguments, invocation.plugins)
    # xdist workers start from these.
    config.invocation_params = dataclasses.replace(invocation, args=tuple(arguments))
    if config.option.activitylabels_dry and hasattr(config.option, "numprocesses"):
        config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []
    return None


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "flaky: the case is reported, but counts toward no threshold or regression")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    cases = corpus_folder(config, config.option.activitylabels_corpus) / "cases"
    with usage_errors(config), collector_paused():
        if config.option.activitylabels_trajectories:
            from .agents import start_trajectories

            start_trajectories(config)
        elif hasattr(config, "workerinput"):
            from .worker import start_worker

            start_worker(config)
        elif _reaches(path_arguments(config), cases):
            from .sweep import Controller

            config.pluginmanager.register(Controller(config), "activitylabels-controller")
        elif given := given_options(config):
            raise InputError(
                f"{given[0]} has no effect, since no path here holds a case: leave them out, or add {cases}"
            )


def _reaches(paths: list[Path], cases: Path) -> bool:
    return not paths or any(path.is_relative_to(cases) or cases.is_relative_to(path) for path in paths)
