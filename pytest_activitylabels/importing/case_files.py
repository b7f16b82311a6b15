"""Drafts become case files, which are read back and held until all are right, so a faulty import writes nothing."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..corpus.case_files import CASE_SCHEMA, case_documents, case_from, case_paths
from ..corpus.cases import MAX_STEPS, Case, Step
from ..corpus.fields import normal_name
from ..support.documents import field_path, raise_problems
from ..support.errors import InputError
from ..support.files import MAX_CORPUS_FILE_BYTES, MEGABYTE
from ..support.secrets import masked
from ..support.text import listed
from ..support.yaml_files import parse_yaml, yaml_text
from .drafts import CaseDraft
from .entry import Notes
from .masking import MaskedPlace, mask_together
from .spool import Spool
from .steps import StepData

_LONGEST_NAME = 60
_ROOM_FOR_STEPS = MAX_CORPUS_FILE_BYTES - 16384
_STEPS_HEADING = "steps:\n"


@dataclass(frozen=True)
class CaseFile:
    path: Path
    text: str
    case_id: str
    hash: str
    steps: int
    unanswered_calls: int
    secrets: list[str]
    """Each entry of `secrets` says where a secret was masked, and its kind."""

    def read(self) -> Case:
        return case_from(parse_yaml(self.text, self.path))


class ExistingCases:
    """`ExistingCases` is what an import must know of the cases that a corpus already has."""

    def __init__(self, corpus: Path) -> None:
        self.corpus = corpus
        self.by_id: dict[str, tuple[Path, str]] = {}
        """`by_id` gives each case's file and its hash."""
        self.names: set[str] = set()
        """`names` holds the ids and file names in use, folded as `case_files` compares them."""
        self.step_hashes: set[str] = set()
        self.counting_steps = 0
        """`counting_steps` is how many labels one sample of a sweep holds to the thresholds."""
        self._has_calls = self._has_chats = False
        for path in case_paths(corpus):
            self.names.add(path.stem.casefold())
            with suppress(InputError):  # A faulty case is left for a sweep to report.
                for case in map(case_from, case_documents(path)):
                    self._add(case, path)

    @property
    def are_of_headers(self) -> bool:
        return self._has_calls and not self._has_chats

    def has(self, step: StepData) -> bool:
        """Say whether some case sends the same as this step, with or without its secrets."""
        [(copy, _)] = mask_together([step])
        return any(_step_hash(Step.model_validate(it | {"id": "any"})) in self.step_hashes for it in (step, copy))

    def _add(self, case: Case, path: Path) -> None:
        self.by_id[case.id] = path, case.hash
        self.names.add(case.id.casefold())
        self.counting_steps += 0 if case.exemption else len(case.steps)
        self.step_hashes.update(map(_step_hash, case.steps))
        self._has_calls = self._has_calls or any(step.calls for step in case.steps)
        self._has_chats = self._has_chats or any("turns" in step.vars for step in case.steps)


def _step_hash(step: Step) -> str:
    return Case.model_construct(steps=[step]).hash


def check_case_id(case_id: str) -> None:
    if not case_id or _as_name(case_id) != normal_name(case_id):
        raise InputError(f"--case: use up to {_LONGEST_NAME} letters, digits, - and _ (found {case_id!r})")


def named(drafts: Iterator[CaseDraft], case_id: str | None) -> Iterator[CaseDraft]:
    """Give the drafts the id that the user asked for, with a number if there are several."""
    opening = list(itertools.islice(drafts, 2))
    for number, draft in enumerate(itertools.chain(opening, drafts), start=1):
        yield draft._replace(name=case_id if len(opening) == 1 else f"{case_id}-{number}") if case_id else draft


def case_files(
    drafts: Iterable[CaseDraft], corpus: Path, *, keep_secrets: bool, avoiding: Iterable[str] = ()
) -> Iterator[CaseFile]:
    """Yield a file for each draft, or several for a very long one. `avoiding` holds names that none may take."""
    hint = f"# yaml-language-server: $schema=../{CASE_SCHEMA}\n" if (corpus / CASE_SCHEMA).exists() else ""
    taken = set(avoiding)
    for draft in drafts:
        pieces: list[Any] = [draft.unwritten, draft.notes, *draft.steps]
        _, (notes, _), *steps = [(it, list[MaskedPlace]()) for it in pieces] if keep_secrets else mask_together(pieces)
        for part in _parts(steps, draft.place):
            name = _unused(_as_name(draft.name) or "imported", taken)
            # The file states its id, so its name may be whatever this file system can spell.
            path = corpus / "cases" / f"{os.fsdecode(name.encode())}.yaml"
            head = {"id": name, "notes": notes} | ({"thresholds": dict(draft.thresholds)} if draft.thresholds else {})
            text = "".join([hint, yaml_text(head), _STEPS_HEADING, *(piece for piece, _ in part)])
            document = parse_yaml(text, path)
            secrets = [
                f"{path}:{document.line_of(place)}: {field_path(place)}: {kind}"
                for index, (_, places) in enumerate(part)
                for location, kind in places
                if (place := ("steps", index, *location))
            ]
            case = case_from(document)
            unanswered = sum(it.output is it.error is None for step in case.steps for it in step.calls)
            yield CaseFile(path, text, case.id, case.hash, len(case.steps), unanswered, secrets)


def stage(files: Iterable[CaseFile], staged: Spool[CaseFile], existing: ExistingCases, notes: Notes) -> None:
    """Keep the files that are new. Raise InputError if none is, or if a name belongs to another case."""
    repeats: dict[str, Path] = {}
    conflicts = []
    for file in files:
        path, stored_hash = existing.by_id.get(file.case_id, (file.path, None))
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


def _parts(
    steps: list[tuple[StepData, list[MaskedPlace]]], place: str
) -> Iterator[list[tuple[str, list[MaskedPlace]]]]:
    """Write each step as YAML, and split the steps into as many cases as their number and size need."""
    part: list[tuple[str, list[MaskedPlace]]] = []
    size, ids = 0, set[str]()
    for position, (step, secrets) in enumerate(steps, start=1):
        if "verbatim" in step:
            name = _unused(_as_name(str(step.get("id", ""))) or str(position), ids)
            step = {"id": name} | {key: value for key, value in step.items() if key != "id"}
        text = yaml_text({"steps": [step]})
        if (length := len(text.encode())) > _ROOM_FOR_STEPS:
            limit = MAX_CORPUS_FILE_BYTES // MEGABYTE
            raise InputError(f"{place}: step {position} is larger than a case's limit of {limit} MB")
        if len(part) == MAX_STEPS or size + length > _ROOM_FOR_STEPS:
            yield part
            part, size = [], 0
        part.append((text.removeprefix(_STEPS_HEADING), secrets))
        size += length
    yield part


def _as_name(text: str) -> str:
    """Make the text safe as an id and as a file's name."""
    return re.sub(r"[^\w.-]+", "-", normal_name(masked(text)[0]))[:_LONGEST_NAME].strip(".-")


def _unused(name: str, taken: set[str]) -> str:
    """Number the name if it is taken. Case is ignored, because many file systems ignore it."""
    unused, number = name, len(taken) if f"{name}-9".casefold() in taken else 1
    while unused.casefold() in taken:
        number += 1
        unused = f"{name}-{number}"
    taken.add(unused.casefold())
    return unused
