"""`--dry`: the prompts that would be sent, and what they would cost."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from ..checks.context import no_model
from ..checks.labels import Label, labels_in, labels_of
from ..corpus.prompt import prompt_text
from ..models.protocol import Request
from ..records.answers import request_hash
from ..records.production import production_records
from ..reports.lines import Line
from ..support.text import counted
from ..sweep.calls import Call
from ..sweep.chain import Chain, forecast
from ..sweep.preparation import Preparation
from .estimating import Estimate

_PROMPTS_SHOWN = 3


def dry_run(prepared: Preparation, plan: list[Chain], *, show_all: bool) -> Iterator[Line]:
    selection = prepared.selection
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
        for step, call in ((step, call) for step, call, record in steps if not record):
            total.add(step, call, count)
            if (name, case_id, step.id) not in shown and (show_all or len(shown) < _PROMPTS_SHOWN):
                if name not in introduced:
                    introduced.add(name)
                    examples = f", then {counted(len(call.request.examples), 'example')}" * bool(call.request.examples)
                    yield from _section(f"instruction of {name}{examples}", call.request.system)
                yield from _section(f"{name} · {case_id} · step {step.id}", _as_text(call))
            shown.add((name, case_id, step.id))
    for model, request in _judgements_lacking(prepared, labels):
        total.add_judgement(model, request)
    if not show_all and len(shown) > _PROMPTS_SHOWN:
        yield Line(f"{_PROMPTS_SHOWN} of {len(shown):,} prompts shown; -v shows them all.")
    for warning in selection.warnings:
        yield from (Line(line, "yellow") for line in f"note: {warning}".split("\n"))
    yield Line(str(total), "bold")
    if extra := _most_extra_requests(prepared, plan):
        yield Line(f"The gate's second stage adds requests only where it has a suspect: at most {extra:,}.")


def _judgements_lacking(prepared: Preparation, reused: list[Label]) -> Iterator[tuple[str, Request]]:
    """Of the labels that exist already: those reused, the baseline's and production's."""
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


def _most_extra_requests(prepared: Preparation, plan: list[Chain]) -> int:
    if not prepared.against:
        return 0
    from ..analysis.investigation import most_extra_requests
    from .assessed_sweep import stored_variants

    if not (stored := stored_variants(prepared)):
        return 0
    stored.close()
    lengths: dict[str, dict[str, int]] = {}
    for chain in plan:
        if (old := stored.askable.get(chain.key.variant)) and old.hash != chain.variant.hash:
            lengths.setdefault(chain.key.variant, {})[chain.case.id] = len(chain.case.steps)
    return sum(most_extra_requests(list(it.values()), prepared.selection.samples) for it in lengths.values())


def _as_text(call: Call) -> str:
    if isinstance(call.prompt, str):
        return call.prompt
    return "\n".join(f"[{message['role']}]\n{prompt_text([message])}" for message in call.prompt)


def _section(title: str, text: str) -> Iterator[Line]:
    yield Line(f"--- {title}", "bold")
    # Indented, so that no line of a prompt can pass for pytest's own.
    yield from (Line(f"  {line}" if line else "") for line in [*text.split("\n"), ""])
