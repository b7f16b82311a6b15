"""Cases are read from a corpus's files: one from each YAML or JSON file, and one from each row of a table."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..support.csv_files import CSV_SUFFIXES, read_csv
from ..support.documents import Document, raise_problems, validate
from ..support.errors import InputError
from ..support.files import MAX_CORPUS_FILE_BYTES
from ..support.json_files import read_json_lines
from ..support.text import from_system
from ..support.yaml_files import read_yaml_or_json
from .cases import Case
from .fields import normal_name

ROW_SUFFIXES = (*CSV_SUFFIXES, ".jsonl", ".ndjson")


def case_rows(path: Path) -> Iterator[Document]:
    """Each row, as the case that it stands for."""
    problems: list[str] = []
    if path.suffix.lower() in CSV_SUFFIXES:
        rows = list(read_csv(path, max_bytes=MAX_CORPUS_FILE_BYTES))
    else:
        rows = list(read_json_lines(path, problems, max_bytes=MAX_CORPUS_FILE_BYTES))
    raise_problems(problems)
    if not rows:
        raise InputError(f"{path}: holds no cases; each row under the column names, or each line, is one")
    for position, row in enumerate(rows, start=1):
        if not isinstance(row.data, dict):
            raise row.error((), "must be a mapping: a case with `steps`, or the values of one step's `vars`")
        case = row.data if isinstance(row.data.get("steps"), list) else _case(row.data)
        yield Document(path, {"id": f"{from_system(path.stem)}-{position}"} | case, row.line_of)


def _case(columns: dict[str, Any]) -> dict[str, Any]:
    """Every column is a variable, and a few mean something more."""
    filled = {name: value for name, value in columns.items() if value is not None and str(value).strip()}
    step = {"vars": columns} | {name: filled[name] for name in ("verbatim", "production") if name in filled}
    if mentions := expected_words(columns.get("expected")):
        step["expect"] = {"mentions": mentions}
    return {"steps": [step]} | ({"id": str(filled["id"]).strip()} if "id" in filled else {})


def expected_words(expected: Any) -> list[Any]:
    """What a row's `expected` asks its label to mention."""
    words = expected if isinstance(expected, list) else [expected]
    return [it.strip() if isinstance(it, str) else it for it in words if it is not None and str(it).strip()]


CASE_SUFFIXES = (".yaml", ".yml", ".json", *ROW_SUFFIXES)


def case_paths(folder: Path) -> list[Path]:
    """The case files, less hidden ones such as an editor's drafts."""
    paths: list[Path] = []
    seen: set[str] = set()
    for parent, folders, names in os.walk(folder / "cases", followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != ".")
        paths += (Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(CASE_SUFFIXES))
    return sorted(paths, key=lambda path: path.parts)


CASE_SCHEMA = "schemas/case.schema.json"
"""Under a corpus."""


def load_cases(folder: Path, problems: list[str]) -> tuple[dict[str, Case], dict[str, Path]]:
    """Each case and its file, by id. A faulty file adds to `problems`."""
    cases: dict[str, Case] = {}
    files: dict[str, Path] = {}
    for path in case_paths(folder):
        try:
            for document in case_documents(path):
                case = case_from(document)
                if case.id in files:
                    raise document.error(("id",), f"duplicate id {case.id!r}, also in {files[case.id]}")
                cases[case.id], files[case.id] = case, path
        except InputError as error:
            problems += str(error).splitlines()
    return cases, files


def case_documents(path: Path) -> Iterable[Document]:
    """A table holds a case in each row, and any other file holds one."""
    return case_rows(path) if path.suffix.lower() in ROW_SUFFIXES else [read_yaml_or_json(path)]


def case_from(document: Document) -> Case:
    document.refuse_deep_nesting()
    data = document.data
    if isinstance(data, dict):
        data.pop("$schema", None)
        data.setdefault("id", normal_name(from_system(document.path.stem)))
        if isinstance(steps := data.get("steps"), list):
            data["steps"] = [
                {"id": data["id"] if len(steps) == 1 else str(position), **step} if isinstance(step, dict) else step
                for position, step in enumerate(steps, start=1)
            ]
    case = validate(document, Case)
    first: dict[str, int] = {}
    raise_problems(
        document.problem(("steps", index, "id"), f"duplicate id {step.id!r}, also at steps[{first[step.id]}]")
        for index, step in enumerate(case.steps)
        if first.setdefault(step.id, index) != index
    )
    return case
