"""From chains to case files that are known to read back."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..corpus.case_files import CASE_SCHEMA, case_from
from ..corpus.cases import MAX_STEPS, Case
from ..corpus.fields import normal_name
from ..support.documents import field_path
from ..support.errors import InputError
from ..support.files import MAX_CORPUS_FILE_BYTES, MEGABYTE
from ..support.secrets import masked
from ..support.yaml_files import parse_yaml, yaml_text
from .chains import Chain
from .masking import Finding, mask_together

_LONGEST_NAME = 60
_ROOM_FOR_STEPS = MAX_CORPUS_FILE_BYTES - 4096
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
    """Where each was masked, and its kind."""

    def read(self) -> Case:
        return case_from(parse_yaml(self.text, self.path))


def case_files(chains: Iterator[Chain], corpus: Path, case_id: str | None, *, keep_secrets: bool) -> Iterator[CaseFile]:
    hint = f"# yaml-language-server: $schema=../{CASE_SCHEMA}\n" if (corpus / CASE_SCHEMA).exists() else ""
    opening = list(itertools.islice(chains, 2))
    taken: set[str] = set()
    for number, chain in enumerate(itertools.chain(opening, chains), start=1):
        asked = case_id and (case_id if len(opening) == 1 else f"{case_id}-{number}")
        for part in _parts(chain, keep_secrets):
            name = _unused(normal_name(asked or _as_name(chain.name) or "imported"), taken)
            # Its id is stated, so the file's name may be whatever this file system can spell.
            path = corpus / "cases" / f"{os.fsdecode(name.encode())}.yaml"
            head = yaml_text({"id": name, "notes": f"Imported from {chain.source}."})
            text = "".join([hint, head, _STEPS_HEADING, *(piece for piece, _ in part)])
            document = parse_yaml(text, path)
            secrets = [
                f"{path}:{document.line_of(place)}: {field_path(place)}: {kind}"
                for index, (_, findings) in enumerate(part)
                for location, kind in findings
                if (place := ("steps", index, *location))
            ]
            case = case_from(document)
            unanswered = sum(it.output is it.error is None for step in case.steps for it in step.calls)
            yield CaseFile(path, text, case.id, case.hash, len(case.steps), unanswered, secrets)


def check_case_id(case_id: str) -> None:
    if _as_name(case_id) != normal_name(case_id):
        raise InputError(f"--case: use up to {_LONGEST_NAME} letters, digits, - and _ (found {case_id!r})")


def _parts(chain: Chain, keep_secrets: bool) -> Iterator[list[tuple[str, list[Finding]]]]:
    """Each step's YAML and secrets. A chain too long for one case goes on in another."""
    part: list[tuple[str, list[Finding]]] = []
    size, ids = 0, set[str]()
    steps = [(step, list[Finding]()) for step in chain.steps] if keep_secrets else mask_together(chain.steps)
    for position, (step, findings) in enumerate(steps, start=1):
        if "verbatim" in step:
            name = _unused(_as_name(str(step.get("id", ""))) or str(position), ids)
            step = {"id": name} | {key: value for key, value in step.items() if key != "id"}
        text = yaml_text({"steps": [step]})
        if (length := len(text.encode())) > _ROOM_FOR_STEPS:
            limit = MAX_CORPUS_FILE_BYTES // MEGABYTE
            raise InputError(f"{chain.place}: step {position} is larger than a case's limit of {limit} MB")
        if len(part) == MAX_STEPS or size + length > _ROOM_FOR_STEPS:
            yield part
            part, size = [], 0
        part.append((text.removeprefix(_STEPS_HEADING), findings))
        size += length
    yield part


def _as_name(text: str) -> str:
    """Safe as an id and as a file's name."""
    return re.sub(r"[^\w.-]+", "-", normal_name(masked(text)[0]))[:_LONGEST_NAME].strip(".-")


def _unused(name: str, taken: set[str]) -> str:
    """Names that differ only in case are one file on many systems."""
    unused, number = name, len(taken) if f"{name}-9".casefold() in taken else 1
    while unused.casefold() in taken:
        number += 1
        unused = f"{name}-{number}"
    taken.add(unused.casefold())
    return unused
