"""The user's project has folders, conftest hooks, and Python values that its corpus names."""

import importlib
import importlib.util
import inspect
import pkgutil
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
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
    """pytest looks for conftests in these folders before it collects."""
    python_path: list[Path]
    addopts: list[str]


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
    python_path = [root / it for it in _words(settings, "pythonpath")]
    return Project(root, corpus, results, test_folders, python_path, _words(settings, "addopts"))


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


class ProjectCode:
    """This calls the project's hooks, in pytest's plugins or else in those that `load_project_code` imports."""

    def __init__(self, root: Path, plugins: Iterable[object] = (), config: object = None) -> None:
        self.root = root
        self._plugins, self._config = list(plugins), config
        self._models: dict[str, object] = {}

    @classmethod
    def under_pytest(cls, config: Any) -> "ProjectCode":
        return cls(config.rootpath, [plugin for _, plugin in config.pluginmanager.list_name_plugin() if plugin], config)

    def checks(self) -> list[object]:
        return list(self._results("pytest_activitylabels_checks"))[::-1]

    def model(self, model_id: str) -> object:
        if model_id not in self._models:
            supplied = self._results("pytest_activitylabels_model", model_id=model_id, config=self._config)
            self._models[model_id] = next(supplied, None)
        return self._models[model_id]

    def identity_of(self, model_id: str) -> str:
        """Name a model for a request's hash. Behind a hook the id says too little, so the version is added."""
        supplied = self.model(model_id)
        return model_id if supplied is None else f"{model_id} (version {getattr(supplied, 'version', None)!r})"

    def read_traces(self, path: Path) -> Any:
        return next(self._results("pytest_activitylabels_traces", path=path), None)

    def _results(self, hook: str, **offered: object) -> Iterator[object]:
        """Call a hook as pytest would: the last plugin goes first, and each takes only the arguments that it names."""
        functions = (getattr(plugin, hook, None) for plugin in reversed(self._plugins))
        for function in dict.fromkeys(filter(callable, functions)):
            wanted = inspect.signature(function).parameters
            with _blaming(hook):
                result = function(**{name: value for name, value in offered.items() if name in wanted})
            if result is not None:
                yield result


def load_project_code(corpus: Path) -> ProjectCode:
    """Import the conftests that a sweep would, and the plugins that they name, for use outside pytest."""
    project = find_project()
    anchors = [*project.test_folders, corpus.resolve() / "cases"]
    outside = project.root.resolve().parents
    folders = [it for anchor in anchors for it in (*reversed(anchor.parents), anchor) if it not in outside]
    plugins: list[ModuleType] = []
    for path in dict.fromkeys(folder / "conftest.py" for folder in folders):
        if path.is_file():
            _search_also(project.python_path)
            with _blaming(f"cannot import {path}"):
                plugins += _with_its_plugins(_import_conftest(path))
    return ProjectCode(project.root, plugins)


def python_value(name: str, corpus: Path) -> object:
    """Import `module:name`. The module may be installed, in the corpus, beside it or in the working directory."""
    _search_also([corpus, corpus / "..", Path.cwd(), *find_project().python_path])
    with _blaming(f"cannot import {name}"):
        return pkgutil.resolve_name(name)


def call_project(name: str, function: Callable[..., Any], *arguments: object) -> Any:
    with _blaming(f"{name} failed"):
        return function(*arguments)


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # sys.exit and pytest.skip raise no Exception.
        raise InputError(f"{what}: {type(error).__name__}: {error}") from None


def _search_also(folders: Iterable[Path]) -> None:
    sys.path += [path for path in dict.fromkeys(str(it.resolve()) for it in folders) if path not in sys.path]


def _import_conftest(path: Path) -> ModuleType:
    """Import a conftest as pytest does, with the folder above its outermost package first on the search path."""
    base = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    if str(base) not in sys.path:
        sys.path.insert(0, str(base))
    if base != path.parent:
        return importlib.import_module(".".join(path.relative_to(base).with_suffix("").parts))
    spec = importlib.util.spec_from_file_location(f"conftest of {base}".replace(".", "_"), path)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _with_its_plugins(module: ModuleType) -> Iterator[ModuleType]:
    yield module
    names = getattr(module, "pytest_plugins", ())
    for name in names.split(",") if isinstance(names, str) else names:
        # pytest's own plugins, such as pytester, go by names that cannot be imported.
        if importlib.util.find_spec(name):
            yield from _with_its_plugins(importlib.import_module(name))
