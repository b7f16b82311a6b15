"""Cases are read from YAML and JSON files, from the rows of tables, and from Python data."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..support.csv_files import CSV_SUFFIXES, column_name, read_csv
from ..support.documents import Document, Location, python_document, raise_problems, validate
from ..support.errors import InputError
from ..support.files import MAX_CORPUS_FILE_BYTES
from ..support.json_files import json_value, read_json_lines
from ..support.text import from_system
from ..support.yaml_files import read_yaml_or_json
from .cases import Case
from .fields import normal_name

ROW_SUFFIXES = (*CSV_SUFFIXES, ".jsonl", ".ndjson")
CASE_SUFFIXES = (".yaml", ".yml", ".json", *ROW_SUFFIXES)
CASE_SCHEMA = "schemas/case.schema.json"

# These patterns know promptfoo's spellings too, since many tables come from there.
_EXPECTATION_COLUMN = re.compile(r"_*expect(?:ed|s|ations?)?(?:_?(?:output|words?|phrases?|keywords?))?_?\d*")
_CONTAINS = re.compile(r"(not-)?i?contains(?:-(any|all))?:(.*)", re.DOTALL)
_OTHER_ASSERTION = re.compile(r"[a-z][\w-]*(?:\(.*?\))?:|(?:not-)?(?:is|contains)-\w+$")
_BETWEEN_PHRASES = re.compile(r"[;\n；，、]|(?<!\d),|,(?!\d)")


def case_paths(folder: Path) -> list[Path]:
    """List a corpus's case files, leaving out hidden ones such as an editor's drafts."""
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


def load_cases(folder: Path, problems: list[str]) -> tuple[dict[str, Case], dict[str, Path]]:
    """Return the cases by id, and the file of each. A faulty file adds to `problems`."""
    cases: dict[str, Case] = {}
    files: dict[str, Path] = {}
    for path in case_paths(folder):
        with _collecting(problems):
            for document in case_documents(path):
                _add(document, cases, files)
    return cases, files


def cases_from_data(given: Mapping[str, Any], problems: list[str]) -> tuple[dict[str, Case], dict[str, Path]]:
    """Return the same as `load_cases` for Python data, which maps each id to a case."""
    cases: dict[str, Case] = {}
    names: dict[str, Path] = {}
    for case_id, data in given.items():
        with _collecting(problems):
            document = python_document(f"cases[{case_id!r}]", data)
            if isinstance(document.data, dict) and document.data.setdefault("id", case_id) != case_id:
                raise document.error(("id",), "differs from the case's key; leave it out")
            _add(document, cases, names)
    return cases, names


@contextmanager
def _collecting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems += str(error).splitlines()


def _add(document: Document, cases: dict[str, Case], files: dict[str, Path]) -> None:
    case = case_from(document)
    if case.id in files:
        raise document.error(("id",), f"duplicate id {case.id!r}, also in {files[case.id]}")
    cases[case.id], files[case.id] = case, document.path


def case_documents(path: Path) -> Iterable[Document]:
    """Return a document for each case in a file. A table or a list holds many, and any other file holds one."""
    problems: list[str] = []
    if path.suffix.lower() in CSV_SUFFIXES:
        rows = list(read_csv(path, max_bytes=MAX_CORPUS_FILE_BYTES))
        if rows and _names_an_expectation(rows[0].data.values()) and not _names_an_expectation(rows[0].data):
            raise rows[0].error((), "these look like the column names; delete the title above them")
    elif path.suffix.lower() in ROW_SUFFIXES:
        rows = list(read_json_lines(path, problems, max_bytes=MAX_CORPUS_FILE_BYTES))
    elif isinstance((whole := read_yaml_or_json(path)).data, list):
        rows = [Document(path, row, partial(_line_in_row, whole, index)) for index, row in enumerate(whole.data)]
    else:
        return [whole]
    raise_problems(problems)
    if not rows:
        raise InputError(f"{path}: holds no cases; each row under the column names, or each line, is one")
    return (
        row._replace(data={"id": f"{from_system(path.stem)}-{position}"} | _case_in_row(row))
        for position, row in enumerate(rows, start=1)
    )


def _names_an_expectation(cells: Iterable[str]) -> bool:
    return any(_EXPECTATION_COLUMN.fullmatch(column_name(cell)) for cell in cells)


def _line_in_row(whole: Document, index: int, location: Location) -> int:
    return whole.line_of((index, *location))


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


def _case_in_row(row: Document) -> dict[str, Any]:
    """Turn a row into a case of one step. Every column is a variable, and a few mean something more."""
    if not isinstance(row.data, dict):
        raise row.error((), "must be a mapping: a case with `steps`, or the values of one step's `vars`")
    if isinstance(row.data.get("steps"), list):
        return row.data
    step: dict[str, Any] = {"vars": row.data}
    case: dict[str, Any] = {"steps": [step]}
    for column, cell in row.data.items():
        name = column_name(column)
        if cell is None or not str(cell).strip():
            continue
        if name == "id":
            case["id"] = str(cell).strip()
        elif name in ("verbatim", "production"):
            step[name] = cell
        elif name == "thresholds":
            case[name] = _decoded(cell)
        elif name == "assert":
            raise row.error((column,), "assertions are not read; put what the label must mention under `expected`")
        elif _EXPECTATION_COLUMN.fullmatch(name):
            for key, phrases in _expectation(row, column).items():
                step.setdefault("expect", {}).setdefault(key, []).extend(phrases)
    return case


def _expectation(row: Document, column: str) -> dict[str, list[Any]]:
    """Read a cell as the `mentions` and `avoids` of a step's `expect`."""
    cell = _decoded(row.data[column])
    if isinstance(cell, dict):
        return {key: value if isinstance(value, list) else [value] for key, value in cell.items()}
    if isinstance(cell, str) and (contains := _CONTAINS.fullmatch(cell.strip())):
        negated, quantity, text = contains.groups()
        phrases = expected_words(text if quantity else [text])
        if phrases and not (negated and quantity == "all"):
            return {"avoids": phrases} if negated else {"mentions": [phrases] if quantity == "any" else phrases}
    if isinstance(cell, str) and (contains or (column.startswith("_") and _OTHER_ASSERTION.match(cell.strip()))):
        raise row.error((column,), "this assertion cannot be checked; list the phrases that the label must mention")
    mentions = [
        expected_words(phrase.split("|")) if isinstance(cell, str) and "|" in phrase else phrase
        for phrase in expected_words(cell)
    ]
    return {"mentions": mentions} if mentions else {}


def expected_words(cell: Any) -> list[Any]:
    """List the phrases in a cell, which is a list, or text with commas, semicolons or line breaks between them."""
    cell = _decoded(cell)
    phrases = _BETWEEN_PHRASES.split(cell) if isinstance(cell, str) else cell if isinstance(cell, list) else [cell]
    return [it.strip() if isinstance(it, str) else it for it in phrases if it is not None and str(it).strip()]


def _decoded(cell: Any) -> Any:
    """A spreadsheet can hold a list or a mapping only as JSON text, so such text is parsed."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json_value(cell)
    return cell
