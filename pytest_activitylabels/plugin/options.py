"""Each option is `--activitylabels-NAME`, and also `--NAME` unless the project has that."""

import argparse
import math
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

from ..support.errors import InputError
from ..support.text import from_system, printable_lines

YIELDED = pytest.StashKey[list[str]]()
"""`YIELDED` holds the short options that were typed, but belong to the project or another plugin."""


def _filled(text: str) -> str:
    # An unset shell variable must not quietly turn the gate off or choose the model.
    if not text.strip():
        raise argparse.ArgumentTypeError("must not be empty")
    return text


def _names(text: str) -> list[str]:
    _filled(text.replace(",", ""))
    return [name.strip() for name in from_system(text).split(",") if name.strip()]


def _number(kind: Callable[[str], float], what: str, least: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (number := kind(text)) < math.inf:
                return number
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"must be {what}, {least:g} or more (found {text!r})")

    return parse


def _concurrency(text: str) -> float | None:
    return None if text == "auto" else _number(int, "auto or a whole number", 1)(text)


def _option(metavar: str, help: str, type: Callable[[str], Any] = _filled, action: str = "store") -> dict[str, Any]:
    return {"metavar": metavar, "help": help, "type": type, "action": action}


def _switch(help: str) -> dict[str, Any]:
    return {"help": help, "action": "store_true", "default": None}


_OPTIONS = {
    "variants": _option("A,B", "the variants to run (default: all)", _names, "extend"),
    "cases": _option("A,B", "the cases to run (default: all)", _names, "extend"),
    "samples": _option("N", "independent draws of each chain (default: 1)", _number(int, "a whole number", 1)),
    "model": _option(
        "A,B",
        "Anthropic ids (default: claude-haiku-4-5), openai:ID, bedrock:ID, vertex:ID, local or local:ID",
        _names,
        "extend",
    ),
    "concurrency": _option("N", "most requests in flight to each model (default: auto)", _concurrency),
    "dry": _switch("print three prompts (all with -v) and the estimated cost; send nothing"),
    "corpus": _option("DIR", "the corpus, under the rootdir (default: corpus)"),
    "results": _option("DIR", "where records and reports go, under the rootdir (default: results)"),
    "control": _option("NAME", "the variant that others are compared with, or production (default: baseline)"),
    "against": _option(
        "REVISION|FILE", "fail on a regression from this git revision, such as origin/main, or baseline"
    ),
    "no-confirm": _switch("with --against FILE, judge by the stored labels alone, and draw no fresh pairs"),
    "ablate": _option("NAME", "run a variant's one-factor neighbours, and rank its sentences"),
    "resume": _switch("finish the last run, asking only for what is missing"),
    "reuse": _option("FILE", "take answers from this stored record wherever the request is identical"),
    "max-cost": _option("USD", "stop before spending more than this", _number(float, "a number of dollars", 0)),
    "request-timeout": _option(
        "SECONDS",
        "how long to wait for one reply (default: 30; none for local)",
        _number(float, "a number of seconds", 0.01),
    ),
    "trajectories": _option(
        "[NAME=]FILE", "grade these agent runs in place of a sweep; may be repeated", action="append"
    ),
    "expectations": _option("FILE", "with --trajectories: what each task must do"),
    "select": _option("PATH", "with --trajectories: the path to the messages, in a format of your own"),
    "min-pass-rate": _option(
        "[CONDITION=]N%", "with --trajectories, as in optimized=90%%; may be repeated", action="append"
    ),
}
_SHORT = [f"--{name}" for name in _OPTIONS]


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("activitylabels", "activity labels")
    for name, settings in _OPTIONS.items():
        group.addoption(f"--activitylabels-{name}", **settings | {"help": f"or --{name}: {settings['help']}"})
    parser.addini("activitylabels_corpus", "the default for --corpus", default="corpus")
    parser.addini("activitylabels_results", "the default for --results", default="results")
    parser.addini("activitylabels_min_pass_rate", "the defaults for --min-pass-rate", type="args")


def add_short_spellings(config: pytest.Config, parser: pytest.Parser, arguments: Sequence[str]) -> None:
    """Add the short options that were typed and that no conftest took. A later conftest may want one of the rest."""
    typed = {it.partition("=")[0] for it in arguments}
    # argparse takes an unknown option for a path if its value holds a space.
    plain = [
        f"{name}=_" if (name := it.partition("=")[0]) in _SHORT and name != it and " " in it else it for it in arguments
    ]
    unknown = {it.partition("=")[0] for it in parser.parse_known_and_unknown_args(plain)[1]}
    group = parser.getgroup("activitylabels")
    config.stash[YIELDED] = [option for option in _SHORT if option in typed - unknown]
    for name, settings in _OPTIONS.items():
        if f"--{name}" in unknown:
            group.addoption(f"--{name}", dest=_destination(name), **settings | {"help": argparse.SUPPRESS})


def without_short_options(arguments: Sequence[str]) -> list[str]:
    kept, is_a_value = [], False
    for argument in arguments:
        name, equals, _ = argument.partition("=")
        settings = _OPTIONS.get(name[2:]) if name.startswith("--") else None
        if not settings and not (is_a_value and not argument.startswith("-")):
            kept.append(argument)
        is_a_value = bool(settings and "metavar" in settings and not equals)
    return kept


def short_value(arguments: Sequence[str], name: str) -> str | None:
    """Return a short option's value, before pytest has parsed it."""
    words = [part for it in arguments for part in (it.split("=", 1) if it.startswith(f"--{name}=") else [it])]
    return next((value for option, value in reversed(list(pairwise(words))) if option == f"--{name}"), None)


def given_options(config: pytest.Config) -> list[str]:
    """Return the options that ask for something. `addopts` are only defaults, but a gate is always asked for."""
    typed = [*map(str, config.invocation_params.args), *shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))]
    names = {it.partition("=")[0].replace("--activitylabels-", "--") for it in typed} | {"--against"}
    return [f"--{it}" for it in _OPTIONS if f"--{it}" in names and getattr(config.option, _destination(it)) is not None]


def lists_only(config: pytest.Config) -> bool:
    """Return whether pytest will run no item."""
    return bool(config.option.collectonly or config.option.setuponly or config.option.setupplan)


def _destination(name: str) -> str:
    return f"activitylabels_{name.replace('-', '_')}"


_PATH_OPTIONS = ("--corpus", "--results", "--against", "--reuse", "--trajectories", "--expectations")


def corpus_folder(config: pytest.Config, given: str | None) -> Path:
    return absolute(config.rootpath, given or config.getini("activitylabels_corpus"))


def results_folder(config: pytest.Config) -> Path:
    return absolute(config.rootpath, config.option.activitylabels_results or config.getini("activitylabels_results"))


def path_arguments(config: pytest.Config) -> list[Path]:
    return [absolute(config.invocation_params.dir, it.partition("::")[0]) for it in config.option.file_or_dir]


def absolute(base: Path, path: str) -> Path:
    """Return the path as pytest spells it, with links left as they are."""
    return Path(os.path.normpath(base / Path(path).expanduser()))


def joined_path_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the arguments with `--corpus DIR` as `--corpus=DIR`, and the values that were joined.

    pytest chooses its rootdir before it loads this plugin, and so takes such a value for a path to test.
    """
    joined: list[str] = []
    values = []
    for argument in map(str, arguments):
        if joined and joined[-1].replace("--activitylabels-", "--") in _PATH_OPTIONS:
            joined[-1] += f"={argument}"
            values.append(argument)
        else:
            joined.append(argument)
    return joined, values


def shifts_rootdir(config: pytest.Config, values: list[str]) -> bool:
    here = config.invocation_params.dir
    paths = [path for value in values if os.path.exists(path := absolute(here, value))]  # noqa: PTH110
    unmoved = here.is_relative_to(config.rootpath) and all(path.is_relative_to(here) for path in paths)
    return bool(paths) and not unmoved and not config.option.rootdir


def shown(config: pytest.Config, text: object) -> str:
    """Return the text with its paths starting from where the user stands."""
    here = config.invocation_params.dir
    return printable_lines(str(text).replace(f"{here}{os.sep}", "") if here.parent != here else str(text))


@contextmanager
def usage_errors(config: pytest.Config) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(shown(config, error)) from None
