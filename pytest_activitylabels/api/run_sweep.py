"""`run_sweep` runs a sweep from Python, without pytest."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ..corpus.loading import load_corpus
from ..corpus.project import find_project, load_project_code
from ..records.record import ChainKey
from ..records.run import Run
from ..records.storage import journals_in
from ..support.errors import InputError
from ..support.runtime import collector_slowed, termination_as_an_interrupt
from ..sweep.chain import Chain
from ..sweep.plan import SweepPlan
from ..sweep.selection import SweepOptions, file_or_revision, known_names
from .sweep import GatedSweep, SweepResult

Names = str | Iterable[str]
Data = Mapping[str, Any]
Place = str | os.PathLike[str]
MoreChains = Callable[[Run], Iterable[tuple[str, str, int]] | None]


def run_sweep(
    corpus: Place | None = None,
    *,
    variants: Names | Data | None = None,
    cases: Names | Data | None = None,
    settings: Data | None = None,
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

    `variants` and `cases` are names to select, or mappings that define them as the corpus's files would. `settings`
    holds other keys of variants.yaml. If both are defined here and no folder is named, no file is left behind.

    `more` is given the run after each round, and returns further chains to run, each as (variant, case, sample).
    """
    for name, number in {"samples": samples, "concurrency": concurrency}.items():
        if number is not None and (not isinstance(number, int) or number < 1):
            raise InputError(f"{name}: must be a whole number, 1 or more (found {number!r})")
    if not (max_cost is None or max_cost >= 0) or not (request_timeout is None or request_timeout > 0):
        raise InputError("max_cost must be 0 or more, and request_timeout above 0")
    in_memory = corpus is None and isinstance(variants, Mapping) and isinstance(cases, Mapping)
    folder = Path(corpus or (find_project().root if in_memory else find_project().corpus)).absolute()
    scratch = Path(tempfile.mkdtemp(prefix="activitylabels-")) if in_memory and results is None else None
    options = SweepOptions(
        corpus=folder,
        results=Path(results or scratch or find_project().results).absolute(),
        config=_config(None if in_memory else folder, variants, settings),
        case_data=cases if isinstance(cases, Mapping) else None,
        variants=_listed("variants", variants),
        cases=None if isinstance(cases, Mapping) else _listed("cases", cases),
        samples=samples,
        models=_listed("model", model),
        ablate=ablate,
        control=control,
        against=None if against is None else file_or_revision(os.fspath(against), Path()),
        no_confirm=None if confirm else True,
        reuse=None if reuse is None else str(Path(reuse).absolute()),
        resume=resume,
        max_cost=max_cost,
        concurrency=concurrency,
        timeout=request_timeout,
    )
    try:
        result = _run(options, more)
    except InputError:
        if scratch and not journals_in(scratch):
            shutil.rmtree(scratch, ignore_errors=True)
        raise
    # An unfinished run keeps its folder, since that holds answers that were paid for.
    if scratch and not result.resumable:
        shutil.rmtree(scratch, ignore_errors=True)
        result.written, result.run.path = [], None
    return result


def _config(folder: Path | None, variants: Names | Data | None, settings: Data | None) -> Data | None:
    """Return what stands in for variants.yaml: the file, if there is one, with what was given laid over it."""
    given = variants if isinstance(variants, Mapping) else {}
    if not given and not settings:
        return None
    has_file = folder and (folder / "variants.yaml").exists()
    stored = load_corpus(folder, with_cases=False).config_document.data if folder and has_file else {}
    return {**stored, **(settings or {}), "variants": {**stored.get("variants", {}), **given}}


def _run(options: SweepOptions, more: MoreChains | None) -> SweepResult:
    with termination_as_an_interrupt(), collector_slowed(), ExitStack() as stack:
        prepared = SweepPlan(options, load_project_code(options.corpus))
        stack.callback(prepared.release)
        if not (plan := list(prepared.unskipped())):
            raise InputError("every case is marked `skip`, so nothing would be checked")
        gated = stack.enter_context(closing(GatedSweep(prepared)))
        try:
            whole = all(gated.runner.scheduler.wait_for(chain, hurry=False) for chain in gated.start(plan))
            while whole and more and (chains := _new_chains(gated, more)):
                whole = gated.runner.run_round(chains)
            gated.confirm()
        except BaseException as error:
            gated.finish(str(error) or "interrupted", interrupted=True)
            raise
        return gated.finish("it was stopped")


def _new_chains(gated: GatedSweep, more: MoreChains) -> list[Chain]:
    prepared, known = gated.runner.prepared, {chain.key for chain in gated.runner.scheduler.chains}
    selection, chains = prepared.selection, []
    for variant, case_id, sample in dict.fromkeys(more(gated.runner.so_far()) or ()):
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
