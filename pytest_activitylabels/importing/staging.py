"""Holding new case files back until all are known to be right, so that a faulty import writes nothing."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..corpus.case_files import case_documents, case_from, case_paths
from ..support.documents import raise_problems
from ..support.errors import InputError
from ..support.text import listed
from .case_files import CaseFile
from .entry import Notes
from .spool import Spool


def stage(files: Iterable[CaseFile], staged: Spool[CaseFile], corpus: Path, notes: Notes) -> None:
    """Keeps those not yet imported. Raises InputError if none is new, or a name belongs to another case."""
    existing = _existing_cases(corpus)
    repeats: dict[str, Path] = {}
    conflicts = []
    for file in files:
        path, stored_hash = existing.get(file.case_id, (file.path, None))
        if stored_hash and stored_hash == file.hash:
            repeats[file.case_id] = path
        elif stored_hash or path.exists():
            conflicts.append(f"{path}: already exists, and is never overwritten; choose an id with --case")
        else:
            staged.add(file.case_id, file)
            notes.count("kept {} with no result", "tool call", file.unanswered_calls)
    raise_problems(conflicts)
    if not staged:
        raise_problems(f"{path}: already holds this case, and is never overwritten" for path in repeats.values())
    if repeats:
        notes.add(f"already imported: {listed(repeats)}")


def _existing_cases(corpus: Path) -> dict[str, tuple[Path, str]]:
    """Each one's file and hash, by id."""
    existing = {}
    for path in case_paths(corpus):
        with suppress(InputError):  # A sweep will report it.
            for case in map(case_from, case_documents(path)):
                existing[case.id] = path, case.hash
    return existing
