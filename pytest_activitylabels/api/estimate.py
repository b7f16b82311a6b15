"""An estimate says what a sweep would send and cost, without sending anything."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from ..analysis.suspects import most_pairs
from ..checks.base import Check, LabelContext, no_model
from ..checks.grading import Label, labels_in, labels_of
from ..checks.registry import checks_on
from ..corpus.cases import Case, Step
from ..corpus.loading import load_corpus
from ..corpus.project import ProjectCode
from ..corpus.prompt import prompt_text
from ..corpus.variants import VariantsFile
from ..models.prices import most_surcharge, price_of
from ..models.protocol import DEFAULT_MODEL, Request
from ..records.record import ChainKey, request_hash
from ..records.run import production_records
from ..reports.lines import Line
from ..support.text import counted, dollars, listed
from ..sweep.budget import LIKELY_OUTPUT_TOKENS, input_tokens
from ..sweep.chain import Chain, RequestBuilder, StepRequest, StoredAnswers, forecast
from ..sweep.plan import SweepPlan

_A_LABEL = "A stand-in label of the usual length"
_LIKELY_TOKENS_OF_A_JUDGEMENT = 60
_PROMPTS_SHOWN = 3


@dataclass
class _Load:
    requests: int = 0
    likely_input: int = 0
    likely_dollars: float = 0
    most_dollars: float = 0


class Estimate:
    def __init__(self, config: VariantsFile, checks: Mapping[str, Check]) -> None:
        self.judgements, self._price_of = 0, cache(partial(price_of, config=config))
        self.by_model: dict[str, _Load] = defaultdict(_Load)
        self._asking = [check for check in checks.values() if type(check).requests is not Check.requests]

    @property
    def requests(self) -> int:
        return sum(load.requests for load in self.by_model.values())

    def add(self, step: Step, call: StepRequest, times: int = 1, *, earlier: int = 0) -> None:
        """Add a step's request, and those that checks will make about its label, which follows `earlier` others."""
        self._add(call.model, call.request, LIKELY_OUTPUT_TOKENS, times)
        for check in self._asking:
            context = LabelContext(
                _A_LABEL, (_A_LABEL,) * earlier, step.tools, call.request.prompt, step, call.request.system
            )
            for model, request in check.requests(context):
                self.add_judgement(model, request, times)

    def add_judgement(self, model: str, request: Request, times: int = 1) -> None:
        self.judgements += times
        self._add(model, request, _LIKELY_TOKENS_OF_A_JUDGEMENT, times)

    def __str__(self) -> str:
        if not self.by_model:
            return "0 requests: every answer is stored, or no case is touched"
        loads = self.by_model.values()
        likely, most = sum(it.likely_dollars for it in loads), sum(it.most_dollars for it in loads)
        cost = f"{dollars(likely)} (at most about {dollars(most)})"
        if unpriced := [model for model in self.by_model if not self._price_of(model)]:
            cost = f"unknown (state the `price` of {listed(unpriced)} under `models:` in variants.yaml)"
        judging = f" ({self.judgements:,} of them for judges)" if self.judgements else ""
        return (
            f"{counted(self.requests, 'request')} to {listed(self.by_model)}{judging}, "
            f"about {sum(load.likely_input for load in self.by_model.values()):,} input tokens; "
            f"estimated cost {cost}"
        )

    def _add(self, model: str, request: Request, likely_output: int, times: int) -> None:
        load, sent = self.by_model[model], input_tokens(request)
        load.requests += times
        load.likely_input += times * sent.likely
        if price := self._price_of(model):
            scale = times * most_surcharge(model, request)
            load.likely_dollars += scale * price.dollars(sent.likely, likely_output)
            load.most_dollars += scale * price.dollars(sent.most, request.max_tokens)


def estimate(corpus_folder: Path, cases: Iterable[Case], times: int = 1) -> Estimate:
    """Estimate `times` samples of these cases, with each of the corpus's variants. Raises InputError."""
    corpus = load_corpus(corpus_folder, with_cases=False)
    variants = [corpus.variant(name) for name in corpus.config.variants]
    variants = [variant.changed(model=variant.model or DEFAULT_MODEL) for variant in variants]
    functions = {name: it for variant in variants for name, it in corpus.functions_of(variant.name).items()}
    total = Estimate(corpus.config, checks_on(corpus.config, {}))
    for case in cases:
        calls = RequestBuilder(functions, ProjectCode(corpus_folder))
        for variant in variants:
            chain = Chain(ChainKey(variant.name, case.id, 1), variant, case, calls)
            for at, (step, call, _) in enumerate(forecast(chain, StoredAnswers())):
                total.add(step, call, times, earlier=at)
    return total


def dry_run(prepared: SweepPlan, plan: list[Chain], *, show_all: bool) -> Iterator[Line]:
    selection, old_side = prepared.selection, prepared.old_side
    plan = [chain for chain in plan if prepared.is_sent(chain.key)]
    old_chains = (
        list(map(old_side.chain, old_side.first_draws(it.key for it in plan if not it.exempt))) if old_side else []
    )
    # With nothing stored, every sample of a chain sends the same, so one stands for all.
    alike = {(it.key if prepared.stored else it.key[:2]): it for it in reversed(plan)}
    times = Counter(alike[it.key if prepared.stored else it.key[:2]] for it in plan)
    total = Estimate(selection.corpus.config, prepared.checks)
    introduced, shown = set[str](), set[tuple[str, str, str]]()
    labels: list[Label] = []
    for chain, count in times.items():
        steps = list(forecast(chain, prepared.stored))
        labels += labels_of([record for _, _, record in steps if record], chain.variant, chain.case, no_model)
        name, case_id, _ = chain.key
        for at, (step, call, record) in enumerate(steps):
            if record:
                continue
            total.add(step, call, count, earlier=at)
            if (name, case_id, step.id) not in shown and (show_all or len(shown) < _PROMPTS_SHOWN):
                if name not in introduced:
                    introduced.add(name)
                    examples = f", then {counted(len(call.request.examples), 'example')}" * bool(call.request.examples)
                    yield from _section(f"instruction of {name}{examples}", call.request.system)
                yield from _section(f"{name} · {case_id} · step {step.id}", _as_text(call))
            shown.add((name, case_id, step.id))
    for chain in old_chains:
        for at, (step, call, record) in enumerate(forecast(chain, prepared.stored)):
            if not record:
                total.add(step, call, earlier=at)
    for model, request in _judgements_lacking(prepared, labels):
        total.add_judgement(model, request)
    if not show_all and len(shown) > _PROMPTS_SHOWN:
        yield Line(f"{_PROMPTS_SHOWN} of {len(shown):,} prompts shown; -v shows them all.")
    for warning in selection.warnings:
        yield from (Line(line, "yellow") for line in f"note: {warning}".split("\n"))
    yield Line(str(total), "bold")
    if extra := _most_extra_requests(prepared, plan):
        judged = ", each with its judges" if selection.corpus.config.judges else ""
        yield Line(f"The gate's second stage adds requests only where it has a suspect: at most {extra:,}{judged}.")


def _judgements_lacking(prepared: SweepPlan, reused: list[Label]) -> Iterator[tuple[str, Request]]:
    """Yield what judges must still be asked about the reused labels, the baseline's and production's."""
    selection = prepared.selection
    captured = [] if selection.control in selection.variants else production_records(selection.cases.values(), [])
    labels = [*reused, *(labels_in(prepared.against, no_model) if prepared.against else ())]
    for case_id, chain in groupby(captured, lambda record: record.case_id):
        labels += labels_of(list(chain), None, selection.cases[case_id], no_model)
    answers = [*prepared.known_answers, *(prepared.resumed.answers if prepared.resumed else ())]
    known = {answer.request_hash for answer in answers}
    for _, context in labels:
        for model, request in (it for check in prepared.checks.values() for it in check.requests(context)):
            if (asked := request_hash(prepared.project.identity_of(model), request)) not in known:
                known.add(asked)
                yield model, request


def _most_extra_requests(prepared: SweepPlan, plan: list[Chain]) -> int:
    """Return the cap on the gate's draws, which is reached only if every touched step stays a suspect to the end."""
    made = prepared.old_side.investigation() if prepared.old_side else None
    touched = {name: set(made.touched[name]) for name in made.askable} if made else {}
    steps = {it.key[:2]: len(it.case.steps) for it in plan if it.key.case_id in touched.get(it.key.variant, ())}
    samples = prepared.selection.samples
    return sum(steps.values()) * (samples + 2 * most_pairs(samples))


def _as_text(call: StepRequest) -> str:
    if isinstance(call.prompt, str):
        return call.prompt
    return "\n".join(f"[{message['role']}]\n{prompt_text([message])}" for message in call.prompt)


def _section(title: str, text: str) -> Iterator[Line]:
    yield Line(f"--- {title}", "bold")
    # Indented, so that no line of a prompt can pass for pytest's own.
    yield from (Line(f"  {line}" if line else "") for line in [*text.split("\n"), ""])
