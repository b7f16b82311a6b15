"""`run_sweep`: a sweep from Python, without pytest."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path

from ..corpus.project import find_project
from ..corpus.project_code import load_project_code
from ..records.record import ChainKey
from ..records.run import Run
from ..support.collector import collector_slowed
from ..support.errors import InputError
from ..support.signals import termination_as_an_interrupt
from ..sweep.chain import Chain
from ..sweep.options import SweepOptions
from ..sweep.preparation import Preparation
from ..sweep.selection import known_names
from .assessed_sweep import AssessedSweep, SweepResult

Names = str | Iterable[str]
Place = str | os.PathLike[str]
MoreChains = Callable[[Run], Iterable[tuple[str, str, int]] | None]


def run_sweep(
    corpus: Place,
    *,
    variants: Names | None = None,
    cases: Names | None = None,
    samples: int | None = None,
    model: Names | None = None,
    control: str | None = None,
    ablate: str | None = None,
    against: Place | None = None,
    confirm: bool = True,
    reuse: Place | None = None,
    resume: bool = False,
    results: Place | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    request_timeout: float | None = None,
    more: MoreChains | None = None,
) -> SweepResult:
    """Run a sweep as `pytest -p activitylabels` would, and write its record and reports. Raises InputError.

    `more` is given the run after each round, and returns further chains to run, each as (variant, case, sample).
    """
    for name, number in {"samples": samples, "concurrency": concurrency}.items():
        if number is not None and (not isinstance(number, int) or number < 1):
            raise InputError(f"{name}: must be a whole number, 1 or more (found {number!r})")
    if not (max_cost is None or max_cost >= 0) or not (request_timeout is None or request_timeout > 0):
        raise InputError("max_cost must be 0 or more, and request_timeout above 0")
    options = SweepOptions(
        corpus=Path(corpus).absolute(),
        results=Path(results or find_project().results).absolute(),
        variants=_listed("variants", variants),
        cases=_listed("cases", cases),
        samples=samples,
        models=_listed("model", model),
        ablate=ablate,
        control=control,
        against=None if against is None else str(Path(against).absolute()),
        no_confirm=None if confirm else True,
        reuse=None if reuse is None else str(Path(reuse).absolute()),
        resume=resume,
        max_cost=max_cost,
        concurrency=concurrency,
        timeout=request_timeout,
    )
    with termination_as_an_interrupt(), collector_slowed(), ExitStack() as stack:
        prepared = Preparation(options, load_project_code(options.corpus))
        stack.callback(prepared.release)
        if not (plan := list(prepared.unskipped())):
            raise InputError("every case is marked `skip`, so nothing would be checked")
        assessed = stack.enter_context(closing(AssessedSweep(prepared)))
        try:
            whole = all(assessed.sweep.engine.wait_for(chain, hurry=False) for chain in assessed.start(plan))
            while whole and more and (chains := _new_chains(assessed, more)):
                whole = assessed.sweep.run_round(chains)
            assessed.confirm()
        except BaseException as error:
            assessed.finish(str(error) or "interrupted", interrupted=True)
            raise
        return assessed.finish("it was stopped")


def _new_chains(assessed: AssessedSweep, more: MoreChains) -> list[Chain]:
    prepared, known = assessed.sweep.prepared, {chain.key for chain in assessed.sweep.engine.chains}
    selection, chains = prepared.selection, []
    for variant, case_id, sample in dict.fromkeys(more(assessed.sweep.so_far()) or ()):
        if not isinstance(sample, int) or sample < 1:
            raise InputError(f"more: a sample is a whole number, 1 or more (found {sample!r})")
        names = known_names("more", [variant], selection.variants) + known_names("more", [case_id], selection.cases)
        if (key := ChainKey(names[0], names[1], sample)) not in known:
            chains.append(prepared.chain(key, selection.cases[key.case_id].exemption))
    return chains


def _listed(option: str, names: Names | None) -> list[str] | None:
    if names is None:
        return None
    if not (listed := [it.strip() for it in (names.split(",") if isinstance(names, str) else names) if it.strip()]):
        raise InputError(f"{option}: must not be empty")
    return listed
