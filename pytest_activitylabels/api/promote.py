"""A run is saved as the baseline, unless that would hide something that the old baseline could have shown."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..analysis.baseline import Promotion, first_history
from ..records.matching import counterparts
from ..records.run import Run
from ..records.storage import load_run, load_sweep, save_run
from ..support.errors import InputError
from ..support.files import refuse_to_overwrite
from ..support.text import counted
from ..sweep.chain import read_again
from .rescore import CurrentChecks


class Promoted(NamedTuple):
    run: Run
    overruled: list[str]
    """`overruled` holds the objections that `force` set aside."""
    warnings: list[str]


def promote(source: Path, output: Path, corpus: Path, *, corpus_must_exist: bool, force: bool) -> Promoted:
    refuse_to_overwrite([output], [source])
    run, replaced = load_sweep(source), _replaced(output, force=force)
    today = CurrentChecks(corpus, [run], must_exist=corpus_must_exist)
    today.grade_offline(run, replaced)
    today.stamp(run)
    _must_be_whole(run)
    if replaced and not replaced.history:
        replaced.history = first_history(replaced, today.checks)
    promotion = Promotion(run, replaced, today.config, today.checks)
    objections = [*promotion.objections(), *(_ungated_parsers(run, replaced, today) if replaced else ())]
    if objections and not force:
        reasons = "".join(f"\n  {objection}" for objection in objections)
        raise InputError(f"{source}: not promoted, because{reasons}\nTo make it the baseline anyway, add --force.")
    run.history = promotion.history
    save_run(run, output, as_baseline=True)
    return Promoted(run, objections, list(promotion.warnings()))


def _replaced(output: Path, *, force: bool) -> Run | None:
    try:
        return load_run(output) if output.exists() else None
    except InputError as error:
        if force:
            return None
        raise InputError(f"{error}\nTo replace it, and lose any history that it holds, add --force.") from None


def _must_be_whole(run: Run) -> None:
    if run.unsent:
        raise InputError(f"{run.path}: a baseline must be whole, and this run sent only what was touched; run them all")
    faults = [record.fault for record in run.records if record.fault]
    if faults or run.missing_chains or not run.records:
        lacks = f"{counted(len(faults), 'error')} and {counted(len(run.missing_chains), 'missing chain')}"
        first = f"\nThe first error: {faults[0]}" if faults else ""
        raise InputError(
            f"{run.path}: a baseline must be whole, and this run has {lacks}; finish it with --resume{first}"
        )


def _ungated_parsers(run: Run, old: Run, today: CurrentChecks) -> Iterator[str]:
    """Two records cannot show that a parser's code has changed, but the old replies can, when it reads them."""
    if run.manifest and run.manifest.gate_passed is None:
        for name, stored in counterparts(old.variants, run.variants).items():
            variant = run.variants[name]
            entry = today.config.variants.get(variant.declared)
            if entry and entry.parse and entry.parse.python and entry.parse == variant.parse:
                reader, chains = today.reader_of(variant.declared), old.chains.get(stored, {}).values()
                if variant.parse == old.variants[stored].parse and any(
                    read_again(it, reader, variant) for it in chains
                ):
                    yield f"the parser of {name} reads the baseline's replies differently; run it with --against first"
