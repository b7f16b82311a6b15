"""A selection is what a user asks of a sweep: its options, and the variants, models and cases that they name."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.ablation import neighbours
from ..corpus.cases import Case
from ..corpus.fields import normal_name
from ..corpus.loading import Corpus
from ..corpus.prompt import Prompts
from ..corpus.variants import Variant
from ..models.prices import price_of
from ..models.protocol import DEFAULT_MODEL
from ..records.record import ChainKey
from ..records.run import PRODUCTION, has_production
from ..support.errors import InputError, did_you_mean

_RESUMED: tuple[str, ...] = ("variants", "cases", "samples", "models", "models_are_default", "ablate", "control")
_RESUMED += ("reuse", "search", "against", "commit", "no_confirm")


class SweepOptions(NamedTuple):
    """An option that was not given is None."""

    corpus: Path
    results: Path
    variants: list[str] | None = None
    cases: list[str] | None = None
    samples: int | None = None
    models: list[str] | None = None
    models_are_default: bool | None = None
    """`models_are_default` is true under pytest if `--model` was not typed, and so can only come from `addopts`."""
    ablate: str | None = None
    control: str | None = None
    against: str | None = None
    """`against` is a git revision, or the absolute path of a stored run."""
    commit: str | None = None
    """`commit` is what that revision stood for when the run began, which `--resume` must keep to."""
    no_confirm: bool | None = None
    reuse: str | None = None
    resume: bool = False
    max_cost: float | None = None
    concurrency: int | None = None
    timeout: float | None = None
    search: dict[str, Any] | None = None
    """`search` holds the options of `activitylabels optimize`, which its journal keeps for `--resume`."""
    config: Mapping[str, Any] | None = None
    """`config` stands in for variants.yaml, as `case_data` does for the case files."""
    case_data: Mapping[str, Any] | None = None

    @property
    def selects(self) -> bool:
        return bool(self.variants or self.cases or self.samples or self.ablate or self.models)

    @property
    def to_resume_with(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _RESUMED}

    def resuming(self, earlier: dict[str, Any]) -> "SweepOptions":
        kept: dict[str, Any] = {name: earlier.get(name) for name in _RESUMED if getattr(self, name) is None}
        if self.against not in (None, earlier.get("against")):
            kept["commit"] = None
        return self._replace(**kept)


MAX_REQUESTS = 1_000_000


class Selection(NamedTuple):
    options: SweepOptions
    corpus: Corpus
    variants: dict[str, Variant]
    """There is one for each variant and model."""
    cases: dict[str, Case]
    samples: int
    control: str
    functions: dict[str, Callable[..., Any]]
    """`functions` holds the project's builders and parsers that the variants name."""
    warnings: list[str]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(str(variant.model) for variant in self.variants.values()))

    def chains_of(self, case_id: str) -> list[ChainKey]:
        return [ChainKey(name, case_id, sample) for name in self.variants for sample in range(1, self.samples + 1)]


def select(options: SweepOptions, corpus: Corpus) -> Selection:
    if not corpus.cases:
        raise InputError(f"{options.corpus / 'cases'}: no cases; write one, or run `activitylabels import`")
    entries = corpus.config.variants
    ablated = known_names("--ablate", [options.ablate], entries) if options.ablate else []
    names = known_names("--variants", options.variants, entries) if options.variants else ablated or list(entries)
    asked_control = normal_name(options.control or "baseline")
    control = [name for name in (asked_control, asked_control.partition("@")[0]) if options.control and name in entries]
    declared = [corpus.variant(name) for name in dict.fromkeys([*names, *ablated, *control[:1]])]
    if options.models and all(it.model for it in declared) and set(options.models) - {it.model for it in declared}:
        raise InputError("--model has no effect, since each of these variants has its own `model`")
    variants = {it.name: it for it in on_each_model(declared, options.models)}
    for variant in [it for it in variants.values() if it.declared in ablated]:
        variants |= {neighbour.name: neighbour for neighbour in neighbours(variant)}
    wanted = set(known_names("--cases", options.cases, corpus.cases) if options.cases else corpus.cases)
    cases = {case_id: case for case_id, case in corpus.cases.items() if case_id in wanted}
    samples = options.samples or 1
    if (requests := len(variants) * samples * sum(len(case.steps) for case in cases.values())) > MAX_REQUESTS:
        raise InputError(f"this sweep has {requests:,} requests, past the limit of {MAX_REQUESTS:,}; lower --samples")
    functions = {name: it for variant in declared for name, it in corpus.functions_of(variant.name).items()}
    _check_prompts(corpus, declared, cases.values(), Prompts(functions))
    warnings = [warning for variant in declared if (warning := corpus.drift_warning(variant))]
    chosen = choose_control(options.control, variants, cases.values())
    selection = Selection(options, corpus, variants, cases, samples, chosen, functions, warnings)
    for model in selection.models:
        corpus.check_model_entries(model)
        if corpus.config.budgets.cost and price_of(model, corpus.config) is None:
            cause = f"the price of {model} is unknown; state it under `models:`"
            raise corpus.config_document.error(("budgets", "cost"), cause)
    return selection


def choose_control(asked: str | None, variants: Collection[str], cases: Collection[Case]) -> str:
    """Return the control's name. If that variant runs on several models, the control is on the first."""
    wanted = normal_name(asked or "baseline")
    if found := next((name for name in variants if wanted in (name, name.partition("@")[0])), None):
        return wanted if wanted in variants else found
    if asked != PRODUCTION:
        return known_names("--control", [asked], variants)[0] if asked else next(iter(variants), "")
    if not any(map(has_production, cases)):
        raise InputError("--control production: no case here has a `production` label on every step")
    return PRODUCTION


def known_names(option: str, asked: list[str], known: Collection[str]) -> list[str]:
    names = list(map(normal_name, asked))
    if unknown := [name for name in names if name not in known]:
        raise InputError("\n".join(f"{option}: unknown name {name!r}; {did_you_mean(name, known)}" for name in unknown))
    return names


def on_each_model(variants: list[Variant], asked: list[str] | None) -> Iterator[Variant]:
    models = list(dict.fromkeys(asked or [DEFAULT_MODEL]))
    for variant in variants:
        if variant.model or len(models) == 1:
            yield variant.changed(model=variant.model or models[0])
        else:
            yield from (
                variant.changed(name=f"{variant.name}@{it}", model=it, declared_as=variant.name) for it in models
            )


def _check_prompts(corpus: Corpus, variants: list[Variant], cases: Collection[Case], prompts: Prompts) -> None:
    steps = ((case, step) for case in cases for step in case.steps)
    only_vars = next(
        ((case, it) for case, it in steps if not (it.intent or it.reasoning or it.calls or it.verbatim)), None
    )
    for variant in variants:
        if variant.template or variant.prompt:
            with corpus.blaming("variants", variant.name, "template" if variant.template else "prompt"):
                for case in cases:
                    for position, step in enumerate(case.steps):
                        prompts.check(variant, step, ["An earlier label"] * position)
        elif only_vars:
            cause = (
                f"needs a `template` or a `prompt`, since step {only_vars[1].id} of {only_vars[0].id} has only `vars`"
            )
            raise corpus.config_document.error(("variants", variant.name), cause)


def file_or_revision(typed: str, base: Path) -> str:
    """Return what `--against` names: the absolute path of a file, or else the git revision as it was typed."""
    path = base / Path(typed).expanduser()
    return os.path.normpath(path.absolute()) if path.is_file() or ".json" in path.suffixes else typed


def is_a_file(against: str) -> bool:
    return Path(against).is_absolute()
