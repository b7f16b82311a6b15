"""A fingerprint covers all the project's code and data that a function can reach.

Two parsers can be compared only on real replies, which cost money. Where their fingerprints are equal, none are needed.
Comments, docstrings, line numbers and the rest of a module do not count. Any doubt counts as a difference."""

import dis
import importlib
import importlib.util
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import regex

from ...corpus.fields import content_hash

_FILE_ACCESS = {"open", "read", "read_text", "read_bytes", "get_data", "get_template", "dotenv_values", "read_csv"}
# With these, code may reach any part of a module without naming it.
_REFLECTION = {"getattr", "globals", "vars", "eval", "import_module", "__dict__"}
_WRAPPED = ("__wrapped__", "__func__", "fget", "registry")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Fingerprint(NamedTuple):
    digest: str | None
    """`digest` is None if the code could not be walked."""
    names_of_files: set[str]
    """If the code may read files, which the digest does not cover, `names_of_files` holds every text that it has."""

    def may_read(self, path: PurePath) -> bool:
        """Return whether the code names this file, its folder or its kind."""
        patterns = (path.stem, f"*{path.suffix}")
        return path.parent.name in self.names_of_files or any(
            it in text for text in self.names_of_files for it in patterns
        )


def fingerprint(function: object, is_the_projects: Callable[[str], bool]) -> Fingerprint:
    """Take a function's fingerprint. `is_the_projects` is given the name of a top-level package."""
    walk = _Walk(is_the_projects)
    try:
        digest = content_hash(walk.describe(function))
    except Exception:  # The project's objects may raise anything when they are looked at.
        digest = None
    return Fingerprint(digest, walk.texts if walk.reads_files else set())


class _Walk:
    def __init__(self, is_the_projects: Callable[[str], bool]) -> None:
        self.reads_files = False
        self.texts: set[str] = set()
        self._is_the_projects = is_the_projects
        self._seen: dict[int, tuple[int, object]] = {}

    def describe(self, value: Any) -> object:
        """Return JSON data that differs wherever the value could behave differently."""
        if isinstance(value, str | PurePath):
            # The two sides' paths start from different folders.
            self.texts.add(text := value if isinstance(value, str) else value.name)
            self.texts.update(text.split("/"))
            return repr(text)
        if value is None or isinstance(value, bytes | int | float | logging.Logger):
            return None if isinstance(value, logging.Logger) else repr(value)
        if isinstance(value, set | frozenset):
            return sorted(str(self.describe(it)) for it in value)
        if isinstance(value, tuple):
            return list(map(self.describe, value))
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        # The value is kept too, so that its id cannot pass to another.
        self._seen[id(value)] = len(self._seen), value
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> object:
        if isinstance(value, Mapping | list):
            return list(map(self.describe, value.items() if isinstance(value, Mapping) else value))
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, FunctionType):
            return self._describe_function(value)
        if isinstance(value, type):
            return self._describe_class(value)
        if isinstance(value, partial):
            return self.describe((value.func, value.args, value.keywords))
        if isinstance(value, re.Pattern | regex.Pattern):
            return repr((value.pattern, value.flags))  # Their own repr cuts a long pattern short.
        parts = [getattr(value, name, None) for name in (*_WRAPPED, "__self__", "__dict__")]
        slots = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ()) if name[:2] != "__"]
        return self.describe((type(value), _ADDRESS.sub("", repr(value)), *parts, *slots))

    def _describe_function(self, function: FunctionType) -> object:
        wrapped = tuple(getattr(function, name, None) for name in _WRAPPED)
        cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
        if not self._owns(function.__globals__.get("__name__", "")):
            return [function.__qualname__, self.describe(wrapped), self.describe(tuple(filter(callable, cells)))]
        instructions = list(_instructions(function.__code__))
        names = dict.fromkeys(it.argval for it in instructions if it.opcode in dis.hasname)
        self.reads_files |= not _FILE_ACCESS.isdisjoint(names)
        scopes = [function.__globals__, *map(vars, self._imported_by(function, instructions))]
        reached = []
        for scope in scopes:
            everything = (it for it in scope if not it.startswith("__") and not _REFLECTION.isdisjoint(names))
            for name in dict.fromkeys([*(it for it in names if it in scope and it != "__file__"), *everything]):
                reached.append([name, self.describe(value := scope[name])])
                if isinstance(value, ModuleType) and self._owns(value.__name__):
                    scopes += [vars(value)] if all(it is not vars(value) for it in scopes) else []
        code = [
            [it.opname, None if isinstance(it.argval, CodeType) else self.describe(it.argval)] for it in instructions
        ]
        return [code, reached, self.describe((function.__defaults__, function.__kwdefaults__, cells, wrapped))]

    def _describe_class(self, kind: type) -> object:
        if not self._owns(kind.__module__):
            return kind.__qualname__
        members = {name: it for name, it in vars(kind).items() if callable(it) or not name.startswith(("__", "_abc"))}
        # Dataclasses and pydantic keep their fields' types, defaults and limits under names of their own.
        fields = getattr(kind, "__annotations__", None), getattr(kind, "__pydantic_fields__", None)
        return self.describe((kind.__bases__, members, fields, getattr(kind, "__pydantic_decorators__", None)))

    def _imported_by(self, function: FunctionType, instructions: list[dis.Instruction]) -> Iterator[ModuleType]:
        """Yield the project's modules that the function imports when it runs."""
        for at, it in enumerate(instructions):
            if it.opname == "IMPORT_NAME":
                level, members = (before.argval for before in instructions[at - 2 : at])
                name = importlib.util.resolve_name("." * level + it.argval, function.__globals__.get("__package__"))
                for candidate in (name, *(f"{name}.{member}" for member in members or ())):
                    with suppress(ImportError):
                        module = importlib.import_module(candidate)
                        yield from [module] if self._owns(candidate) else []

    def _owns(self, module: str) -> bool:
        return self._is_the_projects(module.partition(".")[0])


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for instruction in dis.get_instructions(code):
        if instruction.opname != "EXTENDED_ARG":
            yield instruction
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)
