"""A chain runs a case's steps in order, and each label becomes history for the next."""

from collections.abc import Awaitable, Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..corpus.cases import Case, Step
from ..corpus.parsing import parsed
from ..corpus.project import ProjectCode
from ..corpus.prompt import Prompt, Prompts, prompt_text
from ..corpus.templates import render_template
from ..corpus.variants import Variant
from ..models.protocol import Request, RequestFailed
from ..records.record import ChainKey, Record, Side, history_of, prompt_id, request_hash
from ..support.errors import InputError


class StepRequest(NamedTuple):
    model: str
    prompt: Prompt
    request: Request
    answerer: str
    """`answerer` is the model's identity, which behind a hook includes its version."""

    @property
    def hash(self) -> str:
        return request_hash(self.answerer, self.request)


class RequestBuilder:
    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]],
        project: ProjectCode,
        render: Callable[[str, dict[str, Any]], str] = render_template,
    ) -> None:
        self._functions, self._project = functions, project
        self._prompts = Prompts(functions, render)

    def make(self, variant: Variant, step: Step, previous: Sequence[str], sample: int) -> StepRequest:
        """Build a step's request. Raises InputError if the project's template or builder fails."""
        model, prompt = str(variant.model), self._prompts.build(variant, step, previous)
        sampling = {"temperature": variant.temperature, "top_p": variant.top_p, "top_k": variant.top_k}
        request = Request(
            system=variant.instruction,
            prompt=prompt_text(prompt),
            examples=variant.example_turns,
            max_tokens=variant.max_tokens,
            sampling={name: value for name, value in sampling.items() if value is not None},
            sample=sample,
            conversation=() if isinstance(prompt, str) else tuple(prompt),
            extra=variant.request,
        )
        return StepRequest(model, prompt, request, self._project.identity_of(model))

    def is_repeatable(self, model: str) -> bool:
        """Return whether the same request means the same call. Behind a hook, only a stated version says so."""
        supplied = self._project.model(model)
        return supplied is None or getattr(supplied, "version", None) is not None

    def read_reply(self, record: Record, variant: Variant) -> None:
        """Set the record's label. One from version 1 has no raw reply, so its label stands in."""
        if record.reply is not None or variant.parse:
            reply = record.label if record.reply is None else record.reply
            parse = None if record.stop_reason == "refusal" else variant.parse
            record.label, record.parse_error = parsed(str(reply), parse, self._functions)


def read_again(chain: Sequence[Record], builder: RequestBuilder, variant: Variant) -> list[Record]:
    """Return a copy of the chain as this variant reads its replies, or nothing if no label would differ."""
    copies = [replace(record) for record in chain]
    for copy in copies:
        if copy.label is not None:
            builder.read_reply(copy, variant)
    before, after = ([(it.label, it.parse_error is None) for it in records] for records in (chain, copies))
    return copies if before != after else []


class StoredAnswers:
    """A resumed answer serves only its own step, and a reusable one serves any equal request."""

    def __init__(self, resumed: Iterable[Record] = (), reusable: Iterable[Record] = ()) -> None:
        reusable = [record for record in reusable if record.label is not None]
        self._resumed = {(it.chain, it.side, it.step_id, it.request_hash): it for it in resumed}
        # Equal requests may have had different answers, and only a chain's own one leads on to its next stored step.
        self._reusable = {
            key: it for it in reversed(reusable) for key in _keys(it.chain, it.side, it.step_id, it.request_hash)
        }

    def __bool__(self) -> bool:
        return bool(self._resumed or self._reusable)

    def find(self, chain: ChainKey, side: Side | None, step_id: str, asked: str, *, may_reuse: bool) -> Record | None:
        if (resumed := self._resumed.get((chain, side, step_id, asked))) or not may_reuse:
            return resumed
        return next(filter(None, map(self._reusable.get, _keys(chain, side, step_id, asked))), None)


def _keys(chain: ChainKey, side: Side | None, step_id: str, asked: str | None) -> list[Hashable]:
    """Return the keys of a reusable answer, the most exact first. A request's hash covers its model and sample."""
    declared = chain.variant.partition("@")[0]
    return [(asked, chain.case_id, step_id, declared, side), (asked, chain.case_id, step_id), asked]


@dataclass(slots=True, eq=False)
class Chain:
    key: ChainKey
    variant: Variant
    case: Case
    builder: RequestBuilder
    exempt: str | None = None
    side: Side | None = None
    """`side` is set only for the gate's draws."""
    position: int | None = None
    """`position` is set when chains must run in the order of their items. Otherwise the longest go first."""
    records: list[Record] = field(default_factory=list)

    @property
    def identity(self) -> tuple[ChainKey, Side | None]:
        return self.key, self.side

    @property
    def steps_left(self) -> int:
        return len(self.case.steps) - len(self.records)

    @property
    def rank(self) -> int:
        return -self.steps_left if self.position is None else self.position


Fill = Callable[[Record, StepRequest, int], Awaitable[None]]
"""`Fill` puts a model's reply to a request into a record. The number is the request's rank."""


async def run_chain(chain: Chain, stored: StoredAnswers, fill: Fill, after_a_step: Callable[[], None]) -> None:
    """Run the steps in order. Raises Stopped if the run ends first, and the steps done so far stay in the chain."""
    for step in chain.case.steps:
        record = Record(chain.key.variant, chain.key.sample, chain.key.case_id, step.id, chain.side)
        try:
            call = chain.builder.make(chain.variant, step, history_of(chain.records), chain.key.sample)
            record.prompt, record.prompt_id = call.prompt, prompt_id(call.prompt)
            if earlier := _stored_answer(chain, step, call, stored):
                record.take_reply_of(earlier)
            else:
                await fill(record, call, chain.rank)
            chain.builder.read_reply(record, chain.variant)
        except (RequestFailed, InputError) as error:
            record.error = str(error)
        record.production, record.exempt = step.production, chain.exempt
        chain.records.append(record)
        after_a_step()


def forecast(chain: Chain, stored: StoredAnswers) -> Iterator[tuple[Step, StepRequest, Record | None]]:
    """Yield each step with its request and any stored answer. A stand-in takes the place of each label to come."""
    previous: list[str] = []
    for step in chain.case.steps:
        call, record = chain.builder.make(chain.variant, step, previous, chain.key.sample), None
        if earlier := _stored_answer(chain, step, call, stored):
            chain.builder.read_reply(record := replace(earlier, step_id=step.id, prompt=call.prompt), chain.variant)
            previous += history_of([record])
        else:
            previous.append(f"(the label written for step {step.id})")
        yield step, call, record


def _stored_answer(chain: Chain, step: Step, call: StepRequest, stored: StoredAnswers) -> Record | None:
    if not stored:
        return None
    return stored.find(chain.key, chain.side, step.id, call.hash, may_reuse=chain.builder.is_repeatable(call.model))
