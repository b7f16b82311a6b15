"""This is the process in which a revision's code runs. It answers a `Revision`, one line of JSON at a time.

An editable install, PYTHONPATH or an installed copy would each offer it today's modules. Taking those would pass every
edit as unchanged, so every way to today's tree is turned toward the old one."""

import importlib.metadata
import importlib.util
import json
import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import unquote, urlparse

from ...corpus.cases import Step
from ...corpus.loading import Corpus, load_corpus
from ...corpus.project import ProjectCode, call_project, find_project, load_project_code
from ...support.errors import InputError
from .fingerprint import fingerprint

_OUR_PACKAGE = __name__.partition(".")[0]


class OldTree:
    """`OldTree` maps today's paths to the revision's, and is the import finder that keeps today's modules out."""

    def __init__(self, today: Path, old: Path) -> None:
        self._today, self.folder = today, old

    def counterpart(self, path: str | Path) -> Path | None:
        """Return the old path for one in today's tree. A virtual environment inside the tree is not part of it."""
        real, python = Path(path).resolve(), Path(sys.prefix).resolve()
        installed = "site-packages" in real.parts or (
            python.is_relative_to(self._today) and real.is_relative_to(python)
        )
        if installed or not real.is_relative_to(self._today) or real.is_relative_to(self.folder):
            return None
        return self.folder / real.relative_to(self._today)

    def enter(self, changed: Collection[str]) -> None:
        """Make this process see the old tree wherever it would have seen today's."""
        search_path = [str(self.counterpart(it) or it) for it in sys.path]
        installed = next((at for at, it in enumerate(search_path) if it.endswith("-packages")), len(search_path))
        search_path[installed:installed] = [str(it / part) for it in self._projects() for part in ("src", "")]
        sys.path[:] = search_path
        sys.meta_path.insert(0, self)
        os.environ.pop("LABEL_EVAL_DIST", None)
        for name, value in os.environ.items():
            if Path(value).is_absolute() and (old := self.counterpart(value)) and os.path.lexists(old):
                os.environ[name] = str(old)
        if here := self.counterpart(Path.cwd()):
            here.mkdir(parents=True, exist_ok=True)
            os.chdir(here)

        def refuse_changed_files(event: str, arguments: tuple[Any, ...]) -> None:
            is_a_read = event == "open" and isinstance(arguments[0], str | Path) and not arguments[2] & os.O_WRONLY
            if is_a_read and os.path.realpath(arguments[0]) in changed and _OUR_PACKAGE not in Path(arguments[0]).parts:
                raise InputError(f"it reads today's {arguments[0]}; name that file by a path from the module")

        sys.addaudithook(refuse_changed_files)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if not (spec and spec.origin and spec.has_location) or name.partition(".")[0] == _OUR_PACKAGE:
            return spec
        if (old := self.counterpart(spec.origin)) is None:
            return spec
        if not old.exists():
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return importlib.util.spec_from_file_location(name, old)

    def _projects(self) -> Iterator[Path]:
        """Yield the old folders of the projects that may be installed as copies."""
        folders = [find_project().root, self._today]
        for distribution in importlib.metadata.distributions():
            origin = urlparse(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
            folders += [Path(unquote(origin.path))] if origin.scheme == "file" else []
        yield from filter(None, map(self.counterpart, dict.fromkeys(folders)))


class RevisionServer:
    """Each public method answers the method of the same name in `Revision`."""

    def __init__(self, tree: Path, corpus: Path) -> None:
        self._tree, self._folder = tree, corpus
        self._functions: dict[str, Callable[..., Any]] = {}

    def load(self) -> bool:
        """Import the conftests, which may set the project up, and return whether every variant can then be loaded."""
        failed = False
        for name, entry in self._corpus.config.variants.items():
            if any(part and part.python for part in (entry.source, entry.prompt, entry.parse)):
                try:
                    _ = self._project
                    self.variant(name)
                    self.functions_of(name)
                except InputError:
                    failed = True
        return not failed

    def addopts(self) -> list[str]:
        return find_project().addopts

    def variant(self, name: str) -> object:
        return self._corpus.variant(name).model_dump()

    def functions_of(self, variant: str) -> list[str]:
        self._functions |= (functions := self._corpus.functions_of(variant))
        return list(functions)

    def call(self, function: str, arguments: list[Any]) -> object:
        given = (Step.model_validate(it) if isinstance(it, dict) else it for it in arguments)
        return call_project(function, self._functions[function], *given)

    def fingerprint(self, function: str) -> tuple[str | None, list[str]]:
        packages: set[str] = set()

        def is_the_projects(package: str) -> bool:
            module = sys.modules.get(package)
            places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
            if any(Path(it).is_relative_to(self._tree) for it in places if it):
                packages.add(package)
            return package in packages

        return fingerprint(self._functions[function], is_the_projects).digest, sorted(packages)

    def model_version(self, model: str) -> str | None:
        supplied = self._project.model(model)
        return None if supplied is None else repr(getattr(supplied, "version", None))

    @cached_property
    def _project(self) -> ProjectCode:
        return load_project_code(self._folder)

    @cached_property
    def _corpus(self) -> Corpus:
        return load_corpus(self._folder, with_cases=False)


def serve(today: str, tree: str, corpus: str) -> None:
    # Whatever the project's code prints or reads must stay out of the conversation.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    OldTree(Path(today), Path(tree)).enter(set(json.loads(requests.readline())))
    code = RevisionServer(Path(tree), Path(corpus))
    for line in requests:
        method, arguments = json.loads(line)
        try:
            reply = json.dumps([getattr(code, method)(*arguments), None])
        except (InputError, TypeError) as error:
            reply = json.dumps([None, str(error)])
        replies.write(reply.encode() + b"\n")
        replies.flush()
