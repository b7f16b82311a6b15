"""`activitylabels import`."""

import random
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..corpus.project import load_project_code
from ..importing.case_files import CaseFile, case_files, check_case_id
from ..importing.chains import Chain, Piece, chains_in, spool_steps
from ..importing.entry import Notes
from ..importing.reading import read_traces
from ..importing.sampling import sampled_positions
from ..importing.spool import Spool
from ..importing.staging import stage
from ..reports.lines import Line, print_lines
from ..support.errors import InputError
from ..support.files import write_atomically
from ..support.text import counted, from_system, listed
from .common import add_corpus, corpus_folder

_FILES_NAMED = 50
_ENOUGH_TO_COST = 1000
"""Steps."""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="a trace export or transcript, gzipped or not, or a folder")
    add_corpus(parser)
    add("--case", type=from_system, metavar="ID", help="the case's id (default: the session, trace or file)")
    add("--name", type=from_system, metavar="NAME", help="take only the prompts of the generations of this name")
    add("--select", type=from_system, metavar="PATH", help="where the messages are, as in runs[*].log.messages")
    add("--sample", type=int, metavar="N", help="take N varied cases, favouring failures and long batches")
    add("--seed", type=int, default=0, metavar="S", help="another seed gives another sample (default: 0)")
    add("--keep-secrets", action="store_true", help="do not mask keys, tokens and passwords")


def run(arguments: Namespace) -> int:
    if arguments.case is not None:
        check_case_id(arguments.case)
    if arguments.sample is not None and arguments.sample < 1:
        raise InputError(f"--sample: must be 1 or more (found {arguments.sample})")
    corpus, notes = corpus_folder(arguments), Notes()
    with Spool[CaseFile]() as staged:
        files = case_files(
            _chains(arguments, corpus, notes), corpus, arguments.case, keep_secrets=arguments.keep_secrets
        )
        stage(files, staged, corpus, notes)
        lengths = _write(staged)
        print_lines([*(Line(f"note: {note}") for note in notes), Line(_cost(staged, lengths, corpus))])
    print_lines([Line("Read the cases before you commit them: only secrets of known shapes are masked.")])
    return 0


def _chains(arguments: Namespace, corpus: Path, notes: Notes) -> Iterator[Chain]:
    remarks: list[str] = []
    hook = load_project_code(corpus).read_traces
    with Spool[Piece]() as pieces:
        traces = read_traces(arguments.files, select=arguments.select, hook=hook, notes=remarks)
        spool_steps(traces, pieces, arguments.name, notes)
        if not pieces:
            cause = "holds nothing to import: no tool calls, no generation with a user prompt, and no chat"
            raise InputError("\n".join([f"{listed(map(str, arguments.files))}: {cause}", *remarks, *notes]))
        for remark in remarks:
            notes.add(remark)
        if arguments.sample is None:
            yield from chains_in(pieces)
        else:
            chosen = sampled_positions(chains_in(pieces), arguments.sample, arguments.seed, notes)
            yield from (chain for position, chain in enumerate(chains_in(pieces)) if position in chosen)


def _write(staged: Spool[CaseFile]) -> list[int]:
    """Gives each case's number of steps."""
    lengths: list[int] = []
    for [file] in staged:
        write_atomically(file.path, file.text, replace=False)
        lengths.append(file.steps)
        lines = [f"wrote {file.path}: {counted(file.steps, 'step')}"] if len(lengths) <= _FILES_NAMED else []
        if lines := lines + [f"masked {it}" for it in file.secrets]:
            print_lines(map(Line, lines))
    if len(lengths) > 1:
        advice = "; --sample N takes fewer" if len(lengths) > _FILES_NAMED else ""
        print_lines([Line(f"{len(lengths):,} cases with {sum(lengths):,} steps in all{advice}")])
    return lengths


def _part_to_cost(lengths: list[int]) -> tuple[set[int], int]:
    """The positions of some cases, and about how many times as many steps there are in all."""
    total = sum(lengths)
    wanted, steps, positions = total / max(total // _ENOUGH_TO_COST, 1), 0, set[int]()
    for position in random.Random(0).sample(range(len(lengths)), len(lengths)):
        if steps < wanted or total / steps < 1.5:
            positions.add(position)
            steps += lengths[position]
    return positions, round(total / steps)


def _cost(staged: Spool[CaseFile], lengths: list[int], corpus: Path) -> str:
    if not (corpus / "variants.yaml").exists():
        return (
            f"note: {corpus} has no variants.yaml yet, so a sweep has no cost to tell; `activitylabels init` writes one"
        )
    from ..api.estimate import estimate

    costed, times = _part_to_cost(lengths)
    cases = (file.read() for position, [file] in enumerate(staged) if position in costed)
    scaled = f" (scaled up from {len(costed):,} of the cases)" if times > 1 else ""
    try:
        return f"A sweep of what was imported, with one sample{scaled}: {estimate(corpus, cases, times)}"
    except InputError as error:
        return f"note: the cost of a sweep is unknown: {str(error).splitlines()[0]}"
