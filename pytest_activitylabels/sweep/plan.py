"""A sweep's plan is everything that it reads and checks before it sends anything."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..checks.registry import checks_of, own_checks
from ..corpus.ablation import neighbours
from ..corpus.cases import Case
from ..corpus.fields import normal_name
from ..corpus.loading import Corpus, load_corpus
from ..corpus.project import ProjectCode
from ..corpus.prompt import Prompts
from ..corpus.variants import Variant
from ..models.protocol import DEFAULT_MODEL
from ..records.record import Answer, ChainKey
from ..records.run import PRODUCTION, Run, has_production, protect_what_was_shown
from ..records.storage import load_run
from ..support.errors import InputError, did_you_mean
from .chain import Chain, RequestBuilder, StoredAnswers, forecast
from .journal import Journal

_RESUMED = ("variants", "cases", "samples", "models", "ablate", "control", "against", "reuse", "no_confirm", "search")


class SweepOptions(NamedTuple):
    """None means not given."""

    corpus: Path
    results: Path
    variants: list[str] | None = None
    cases: list[str] | None = None
    samples: int | None = None
    models: list[str] | None = None
    ablate: str | None = None
    control: str | None = None
    against: str | None = None
    no_confirm: bool | None = None
    reuse: str | None = None
    resume: bool = False
    max_cost: float | None = None
    concurrency: int | None = None
    timeout: float | None = None
    search: dict[str, Any] | None = None
    """The options of `activitylabels optimize`, which its journal keeps for `--resume`."""

    @property
    def selects(self) -> bool:
        return bool(self.variants or self.cases or self.samples or self.ablate or self.models)

    @property
    def to_resume_with(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _RESUMED}

    def resuming(self, earlier: dict[str, Any]) -> "SweepOptions":
        kept: dict[str, Any] = {name: earlier.get(name) for name in _RESUMED if getattr(self, name) is None}
        return self._replace(**kept)


MAX_REQUESTS = 1_000_000


class Selection(NamedTuple):
    options: SweepOptions
    corpus: Corpus
    variants: dict[str, Variant]
    """One for each variant and model."""
    cases: dict[str, Case]
    samples: int
    control: str
    functions: dict[str, Callable[..., Any]]
    """The project's builders and parsers that these variants name."""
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
    variants = {it.name: it for it in _on_each_model(declared, options.models)}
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
    return selection


def choose_control(asked: str | None, variants: Collection[str], cases: Collection[Case]) -> str:
    """Of a variant that runs on several models, the first."""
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


def _on_each_model(variants: list[Variant], asked: list[str] | None) -> Iterator[Variant]:
    if asked and all(variant.model for variant in variants) and set(asked) - {it.model for it in variants}:
        raise InputError("--model has no effect, since each of these variants has its own `model`")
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
                        prompts.build(variant, step, ["An earlier label"] * position)
        elif only_vars:
            cause = (
                f"needs a `template` or a `prompt`, since step {only_vars[1].id} of {only_vars[0].id} has only `vars`"
            )
            raise corpus.config_document.error(("variants", variant.name), cause)


class SweepPlan:
    def __init__(self, options: SweepOptions, project: ProjectCode) -> None:
        """Raises InputError for whatever would make the answers useless, before any is paid for."""
        self.project = project
        self._plan: set[ChainKey] | None = None
        self.resumed = _interrupted(options.results) if options.resume else None
        try:
            self._read(options)
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        if self.resumed:
            self.resumed.close(delete=False)

    def keep_to(self, selected: Iterable[ChainKey]) -> None:
        """The other chains will not run, so their models need no key."""
        self._plan = set(selected)

    def chains_of(self, case_id: str) -> list[ChainKey]:
        return [key for key in self.selection.chains_of(case_id) if self._plan is None or key in self._plan]

    def chain(self, key: ChainKey, exempt: str | None = None) -> Chain:
        return Chain(key, self.selection.variants[key.variant], self.selection.cases[key.case_id], self.builder, exempt)

    def unskipped(self) -> Iterator[Chain]:
        """The plan by the corpus's own marks, where pytest does not say which items will run."""
        for case in self.selection.cases.values():
            if "skip" not in case.named_marks:
                yield from (self.chain(key, case.exemption) for key in self.chains_of(case.id))

    def needs_its_model(self, chain: Chain) -> bool:
        return not self.stored or not all(record for _, _, record in forecast(chain, self.stored))

    @cached_property
    def known_answers(self) -> list[Answer]:
        stored = (answer for run in (self.against, self.reused) if run for answer in run.answers.values())
        return [answer for answer in stored if self.builder.is_repeatable(answer.model)]

    def _read(self, given: SweepOptions) -> None:
        options = given.resuming(self.resumed.options) if self.resumed else given
        if options.no_confirm and not options.against:
            raise InputError("--no-confirm has no effect without --against")
        # A resumed run keeps to its plan, which -k or --lf may have narrowed.
        if self.resumed and not given.selects:
            self.keep_to(self.resumed.plan)
        self.own_checks = own_checks(self.project.checks())
        corpus = load_corpus(options.corpus)
        protect_what_was_shown(corpus.cases.values())
        self.checks = checks_of(corpus, self.own_checks)
        self.selection = select(options, corpus)
        self.builder = RequestBuilder(self.selection.functions, self.project)
        self.against = _stored_run(options.against) if options.against else None
        self.reused: Run | None = self.against if options.reuse == options.against else None
        if options.reuse and not self.reused:
            self.reused = _stored_run(options.reuse)
        reusable = [*self.reused.records, *self.reused.draws] if self.reused else []
        if self.reused and not any(record.request_hash for record in reusable):
            raise InputError(f"--reuse: {options.reuse} does not say what was asked, so none of it can be reused")
        self.stored = StoredAnswers(self.resumed.records if self.resumed else (), reusable)
        judging = [judge.model for judge in corpus.config.judges.values()] if self.against or self.reused else []
        self.selection.warnings.extend(
            f"Nothing is reused for {model}: the project's hook answers for it, and states no `version`."
            for model in dict.fromkeys([*(self.selection.models if self.reused else ()), *judging])
            if not self.builder.is_repeatable(model)
        )


# Most listings and dry runs need neither of these, and are spared their imports.
def _interrupted(results: Path) -> Journal:

    return Journal.newest_interrupted(results)


def _stored_run(path: str) -> Run:

    return load_run(Path(path))
