"""Reading the case files of a corpus."""

from collections.abc import Iterable
from pathlib import Path

from ..support.documents.document import Document, raise_problems
from ..support.documents.validation import validate
from ..support.documents.yaml_reader import read_yaml_or_json
from ..support.errors import InputError
from ..support.text import from_system
from .case_paths import case_paths
from .case_rows import ROW_SUFFIXES, case_rows
from .cases import Case
from .fields import normal_name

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
