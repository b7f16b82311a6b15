"""Traces are turned into cases, which are written to a corpus along with what a sweep of them would cost."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..corpus.project import load_project_code
from ..importing.case_files import CaseFile, ExistingCases, case_files, check_case_id, named, stage
from ..importing.drafts import Drafts, TraceSteps, sample_of
from ..importing.entry import Notes
from ..importing.read import read_traces
from ..importing.spool import Spool
from ..reports.lines import Line
from ..support.errors import InputError
from ..support.files import write_atomically
from ..support.text import counted, listed
from .estimate import estimate

_FILES_NAMED = 50
_STEPS_TO_COST = 1000


def import_traces(
    files: Sequence[Path],
    corpus: Path,
    *,
    select: str | None,
    name: str | None,
    titles: bool,
    case_id: str | None,
    sample: int | None,
    seed: int,
    keep_secrets: bool,
) -> Iterator[Line]:
    """Write the cases, and yield what to tell the user. Raise InputError before anything is written."""
    if case_id is not None:
        check_case_id(case_id)
    notes, remarks, existing = Notes(), list[str](), ExistingCases(corpus)
    traces = read_traces(files, select=select, hook=load_project_code(corpus).read_traces, notes=remarks)
    with Spool[TraceSteps]() as spool:
        drafts = Drafts(spool, notes)
        if titles:
            drafts.add_titles(traces)
        else:
            drafts.add(traces, name, corpus_is_of_headers=existing.are_of_headers)
        for remark in remarks:
            notes.add(remark)
        if not any(drafts):
            cause = "holds nothing to import: no tool calls, no generation with a user prompt, and no chat for a title"
            raise InputError("\n".join([f"{listed(map(str, files))}: {cause}", *notes]))
        chosen = named(sample_of(drafts, sample, seed, notes) if sample else iter(drafts), case_id)
        yield from write_cases(case_files(chosen, corpus, keep_secrets=keep_secrets), existing, notes)


def write_cases(files: Iterable[CaseFile], existing: ExistingCases, notes: Notes) -> Iterator[Line]:
    """Write the files that are new, once all are known to be right, and yield what to tell the user."""
    with Spool[CaseFile]() as staged:
        stage(files, staged, existing, notes)
        lengths: list[int] = []
        for [file] in staged:
            write_atomically(file.path, file.text, replace=False)
            lengths.append(file.steps)
            if len(lengths) <= _FILES_NAMED:
                yield Line(f"wrote {file.path}: {counted(file.steps, 'step')}")
            yield from (Line(f"masked {it}") for it in file.secrets)
        if len(lengths) > 1:
            yield Line(f"{len(lengths):,} cases with {sum(lengths):,} steps in all")
        yield from (Line(f"note: {note}") for note in notes)
        yield Line(_cost(staged, lengths, existing.corpus))
    yield Line("Read the cases before you commit them: only secrets of known shapes are masked.")


def _cost(staged: Spool[CaseFile], lengths: list[int], corpus: Path) -> str:
    if not (corpus / "variants.yaml").exists():
        return f"note: {corpus} has no variants.yaml yet; `activitylabels init` writes one"
    costed, times = _part_to_cost(lengths)
    cases = (file.read() for position, [file] in enumerate(staged) if position in costed)
    scaled = f" (scaled up from {len(costed):,} of the cases)" if times > 1 else ""
    try:
        return f"A sweep of the new cases, with one sample{scaled}: {estimate(corpus, cases, times)}"
    except InputError as error:
        return f"note: the cost of a sweep is unknown: {str(error).splitlines()[0]}"


def _part_to_cost(lengths: list[int]) -> tuple[set[int], int]:
    """Pick some cases at random. Return their positions, and how many times as many steps there are in all."""
    total = sum(lengths)
    wanted, steps, positions = total / max(total // _STEPS_TO_COST, 1), 0, set[int]()
    for position in random.Random(0).sample(range(len(lengths)), len(lengths)):
        if steps < wanted or total / steps < 1.5:
            positions.add(position)
            steps += lengths[position]
    return positions, round(total / steps)
