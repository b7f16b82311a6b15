"""What a sweep would send and cost, without sending anything."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..checks.check import Check
from ..checks.context import LabelContext
from ..corpus.cases import Case, Step
from ..corpus.loading import load_corpus
from ..corpus.project_code import ProjectCode
from ..corpus.variants_file import VariantsFile
from ..models.prices import price_of
from ..models.protocol import DEFAULT_MODEL, Request
from ..records.record import ChainKey
from ..support.text import counted, dollars, listed
from ..sweep.answers import StoredAnswers
from ..sweep.calls import Call, Calls
from ..sweep.chain import Chain, forecast
from ..sweep.cost import LIKELY_OUTPUT_TOKENS, input_tokens

_A_LABEL = "A stand-in label of the usual length"
_LIKELY_TOKENS_OF_A_JUDGEMENT = 60


@dataclass
class _Load:
    requests: int = 0
    likely_input: int = 0
    likely_output: int = 0
    most_input: int = 0
    most_output: int = 0


class Estimate:
    def __init__(self, config: VariantsFile, checks: Mapping[str, Check]) -> None:
        self.config, self.judgements = config, 0
        self.by_model: dict[str, _Load] = defaultdict(_Load)
        self._asking = [check for check in checks.values() if type(check).requests is not Check.requests]

    @property
    def requests(self) -> int:
        return sum(load.requests for load in self.by_model.values())

    def add(self, step: Step, call: Call, times: int = 1) -> None:
        """A step's request, and those that checks will make about its label."""
        self._add(call.model, call.request, LIKELY_OUTPUT_TOKENS, times)
        for check in self._asking:
            context = LabelContext(_A_LABEL, (), step.tools, call.request.prompt, step, call.request.system)
            for model, request in check.requests(context):
                self.add_judgement(model, request, times)

    def add_judgement(self, model: str, request: Request, times: int = 1) -> None:
        self.judgements += times
        self._add(model, request, _LIKELY_TOKENS_OF_A_JUDGEMENT, times)

    def __str__(self) -> str:
        if not self.by_model:
            return "0 requests: every answer is stored"
        likely = most = 0.0
        cost = ""
        for model, load in self.by_model.items():
            if price := price_of(model, self.config):
                likely += price.dollars(load.likely_input, load.likely_output)
                most += price.dollars(load.most_input, load.most_output)
            else:
                cost = f"unknown (state the `price` of {model} under `models:` in variants.yaml)"
        judging = f" ({self.judgements:,} of them for judges)" if self.judgements else ""
        return (
            f"{counted(self.requests, 'request')} to {listed(self.by_model)}{judging}, "
            f"about {sum(load.likely_input for load in self.by_model.values()):,} input tokens; "
            f"estimated cost {cost or f'{dollars(likely)} (at most about {dollars(most)})'}"
        )

    def _add(self, model: str, request: Request, likely_output: int, times: int) -> None:
        load, sent = self.by_model[model], input_tokens(request)
        load.requests += times
        load.likely_input += times * sent.likely
        load.likely_output += times * likely_output
        load.most_input += times * sent.most
        load.most_output += times * request.max_tokens


def estimate(corpus_folder: Path, cases: Iterable[Case], times: int = 1) -> Estimate:
    """`times` samples of these cases, with each of the corpus's variants. Raises InputError."""
    from ..checks.choosing import checks_on

    corpus = load_corpus(corpus_folder, with_cases=False)
    variants = [corpus.variant(name) for name in corpus.config.variants]
    variants = [variant.changed(model=variant.model or DEFAULT_MODEL) for variant in variants]
    functions = {name: it for variant in variants for name, it in corpus.functions_of(variant.name).items()}
    total = Estimate(corpus.config, checks_on(corpus.config, {}))
    for case in cases:
        calls = Calls(functions, ProjectCode(corpus_folder))
        for variant in variants:
            for step, call, _ in forecast(
                Chain(ChainKey(variant.name, case.id, 1), variant, case, calls), StoredAnswers()
            ):
                total.add(step, call, times)
    return total
