"""Finding the files of an export, and opening each as a stream of entries."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..corpus.project import call_project
from ..support.csv_files import CSV_SUFFIXES, read_csv
from ..support.documents import Document, raise_problems
from ..support.errors import InputError
from ..support.files import open_text, unpacked_name
from ..support.json_files import is_json_lines, json_value, read_json, read_json_lines
from .entry import Entry

Hook = Callable[[Path], Iterable[Any] | None]
"""A project's own reader. It returns None for a file that it leaves to ours."""

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", *CSV_SUFFIXES)


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, less hidden ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")


def has_known_suffix(path: Path) -> bool:
    return unpacked_name(path).suffix.lower() in _SUFFIXES


def file_entries(path: Path) -> Iterator[Entry]:
    """One for a JSON file, or one for each line or row."""
    with open_text(path) as file:
        if not (start := file.read(4096)):
            return
    problems: list[str] = []
    documents: Iterable[Document]
    # A comment or a Markdown fence above JSON is best explained by the JSON reader.
    if unpacked_name(path).suffix.lower() in CSV_SUFFIXES or start.lstrip()[:1] not in "[{#/`":
        documents = read_csv(path)
    else:
        documents = read_json_lines(path, problems) if is_json_lines(path) else [read_json(path)]
    for document in documents:
        raise_problems(problems)
        yield Entry(document.data, document)
    raise_problems(problems)


def hook_entries(path: Path, items: Iterable[Any]) -> Iterator[Entry]:
    """An item's position stands where a line number would."""
    # A generator runs the project's code only as its items are taken.
    name = f"{path}: pytest_activitylabels_traces"
    remaining = call_project(name, enumerate, [items] if isinstance(items, dict) else items, 1)
    while taken := call_project(name, next, remaining, None):
        yield _hook_entry(path, *taken)


def _hook_entry(path: Path, position: int, item: Any) -> Entry:
    try:
        data = json_value(json.dumps(item, default=lambda it: it.model_dump(mode="json", by_alias=True)))
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: item {position} from pytest_activitylabels_traces is not JSON data: {error}"
        ) from None
    return Entry(data, Document(path, data, lambda _: position))
