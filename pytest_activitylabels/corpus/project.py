"""Where a project keeps its corpus and results, found as pytest would, without the time that pytest takes."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

from ..support.errors import InputError
from ..support.files import read_text

_PYTEST_ONLY = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED = {"pyproject.toml": "tool", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}


class Project(NamedTuple):
    root: Path
    corpus: Path
    results: Path
    test_folders: list[Path]
    """Where pytest looks for conftests before it collects."""
    python_path: list[Path]


def find_project() -> Project:
    here = Path.cwd()
    folders = [here, *here.parents]
    files = [path for folder in folders for name in (*_PYTEST_ONLY, *_SHARED) if (path := folder / name).is_file()]
    configured = next(((path.parent, found) for path in files if (found := _pytest_settings(path)) is not None), None)
    markers = (folder for name in ("pyproject.toml", "setup.py") for folder in folders if (folder / name).is_file())
    root, settings = configured or (next(markers, here), {})
    # Short paths make short messages.
    base = Path() if root == here else root
    corpus, results = (base / str(settings.get(f"activitylabels_{name}", name)) for name in ("corpus", "results"))
    anchors = [root / path for path in _words(settings, "testpaths")]
    test_folders = [here, *anchors] if anchors else [here, *root.glob("test*/")]
    return Project(root, corpus, results, test_folders, [root / it for it in _words(settings, "pythonpath")])


def _words(settings: dict[str, Any], name: str) -> list[str]:
    value = settings.get(name, [])
    return shlex.split(value) if isinstance(value, str) else list(map(str, value))


def _pytest_settings(path: Path) -> dict[str, Any] | None:
    found = _toml_settings(path) if path.suffix == ".toml" else _ini_settings(path)
    return {} if found is None and path.name in _PYTEST_ONLY else found


def _toml_settings(path: Path) -> dict[str, Any] | None:
    import tomllib

    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    table = (tables.get("tool", {}) if path.name in _SHARED else tables).get("pytest")
    return None if table is None else dict(table.get("ini_options", table))


def _ini_settings(path: Path) -> dict[str, Any] | None:
    import configparser

    parser, section = configparser.ConfigParser(interpolation=None, strict=False), _SHARED.get(path.name, "pytest")
    try:
        parser.read_string(read_text(path))
    except configparser.Error as error:
        raise InputError(f"{path}: {error}") from None
    return dict(parser[section]) if section in parser else None
