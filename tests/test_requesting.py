"""Pacing, backing off and money, against scripted services in virtual time."""

import asyncio
import math
import random
from dataclasses import dataclass, field

import pytest

from pytest_activitylabels import Reply, Request, RequestFailed, Throttled, TransientFailure
from pytest_activitylabels.corpus.variants import Price
from pytest_activitylabels.models.choice import FunctionModel
from pytest_activitylabels.models.protocol import ModelUnavailable, OnlyThinking, Quota, Unreachable
from pytest_activitylabels.sweep.budget import Account, Budget, input_tokens
from pytest_activitylabels.sweep.limiter import Limiter, Stopped
from pytest_activitylabels.sweep.sender import RequestSender

from .support.server import Bucket
from .support.virtual_time import run_in_virtual_time

# The shipped corpus, as the lengths of its chains.
CHAINS = [9, 2, 2, 2, *[1] * 13]
ANSWER = Reply("Found it", 100, 10)
PRICE = Price(input=1, output=5)


def now():
    return asyncio.get_running_loop().time() - 1000


@dataclass
class Outcome:
    budget: Budget
    sent: int = 0
    labels: int = 0
    seconds: float = 0
    errors: list = field(default_factory=list)
    halts: list = field(default_factory=list)


def sweep(serve, chains=CHAINS * 3, *, first=64, most=256, timeout=30, max_cost=None, prices=(PRICE,)):
    """Each price is a model, which runs every chain."""
    outcome = Outcome(Budget(max_cost))

    async def counted(request):
        outcome.sent += 1
        return await serve(request)

    async def run_chain(requester, number, steps):
        for step in range(steps):
            try:
                await requester.ask(Request("Be brief.", f"chain {number} step {step} " + "x" * 700), step - steps)
                outcome.labels += 1
            except RequestFailed as failure:
                outcome.errors.append(str(failure))
            except Stopped:
                return

    async def run():
        accounts = [Account(outcome.budget, price) for price in prices]
        requesters = [
            RequestSender(FunctionModel(counted), Limiter(first, most), it, timeout, outcome.halts.append)
            for it in accounts
        ]
        longest_first = list(enumerate(sorted(chains, reverse=True)))
        await asyncio.gather(*(run_chain(it, *chain) for it in requesters for chain in longest_first))
        outcome.seconds = now()

    random.seed(0)
    run_in_virtual_time(run())
    return outcome


def service(failure=lambda request: None):
    """Answers in a second, or raises what `failure` gives after a round trip."""

    async def serve(request):
        error = failure(request)
        await asyncio.sleep(0.05 if error else 1)
        if error:
            raise error
        return ANSWER

    return serve


def test_a_healthy_service_is_asked_as_fast_as_the_longest_chain_allows():
    outcome = sweep(service(), CHAINS * 9)
    assert (outcome.labels, outcome.sent, outcome.seconds) == (252, 252, pytest.approx(9, abs=0.01))


def test_independent_requests_take_two_rounds():
    assert sweep(service(), [1] * 252).seconds < 2.5


@pytest.mark.parametrize(("first", "timeout", "newest_first"), [(16, 120, False), (64, 30, False), (64, 30, True)])
def test_a_server_that_answers_one_request_at_a_time_loses_no_step(first, timeout, newest_first):
    queue = []

    def answer_one():
        if not (turn := queue.pop(-newest_first)).cancelled():
            turn.set_result(ANSWER)
        if queue:
            asyncio.get_running_loop().call_later(5, answer_one)

    async def serve(request):
        queue.append(turn := asyncio.get_running_loop().create_future())
        if len(queue) == 1:
            asyncio.get_running_loop().call_later(5, answer_one)
        return await turn

    outcome = sweep(serve, first=first, timeout=timeout)
    assert (outcome.labels, outcome.sent, outcome.seconds) == (84, 84, pytest.approx(84 * 5))


def test_a_request_that_hangs_among_answers_times_out_and_is_possibly_billed():
    hung = []

    async def serve(request):
        if not hung:
            hung.append(request)
            try:
                await asyncio.sleep(3600)
            finally:
                hung.append(now())
        return await service()(request)

    outcome = sweep(serve, [1] * 200, first=4, most=4)
    assert (outcome.labels, outcome.sent, hung[1]) == (200, 201, pytest.approx(30))
    worst = PRICE.dollars(input_tokens(hung[0]).most, 256)
    assert (outcome.budget.unanswered, outcome.budget.possibly_billed) == (1, worst)
    assert outcome.budget.spent == pytest.approx(200 * PRICE.dollars(100, 10))


@pytest.mark.parametrize(
    ("unit", "limit", "each"),
    [("requests", 50, 1), ("input tokens", 10_000, 400), ("output tokens", 8_000, 256), ("tokens", 30_000, 656)],
)
def test_a_stated_rate_limit_is_kept_to_and_used_in_full(unit, limit, each):
    bucket = Bucket(limit, seconds=60)

    async def serve(request):
        await asyncio.sleep(random.uniform(0, 0.02 if now() < 1 else 0.3))
        wait = bucket.wait_for(each, now())
        bucket.level -= 0 if wait else each
        quotas = (Quota(unit, limit, int(bucket.level), limit / 60),)
        await asyncio.sleep(0.02 if wait else 1)
        if wait:
            raise Throttled("HTTP 429", retry_after=math.ceil(wait), quotas=quotas)
        return Reply("Found it", 400, 10, quotas=quotas)

    outcome = sweep(serve, CHAINS * 9)
    assert outcome.labels == 252
    assert outcome.sent - 252 < 252 / 10
    assert outcome.seconds < 1.05 * (252 * each - limit) / bucket.rate


@pytest.mark.parametrize(("limit", "stated", "most_refused"), [(100, True, 0), (150, True, 0), (100, False, 60)])
def test_a_limit_that_the_second_round_would_pass_refuses_few_requests(limit, stated, most_refused):
    bucket = Bucket(limit, seconds=60)

    async def serve(request):
        await asyncio.sleep(random.uniform(0, 0.02))
        wait = bucket.wait_for(1, now())
        bucket.level -= not wait
        quotas = (Quota("requests", limit, int(bucket.level), limit / 60),) * stated
        await asyncio.sleep(0.03 if wait else 1)
        if wait:
            raise Throttled("HTTP 429", retry_after=math.ceil(wait), quotas=quotas)
        return Reply("Found it", 400, 10, quotas=quotas)

    outcome = sweep(serve, [1] * 252)
    assert (outcome.labels, outcome.sent - 252 <= most_refused) == (252, True)


@pytest.mark.parametrize("starts", [0, 2.5])
@pytest.mark.parametrize("failure", [Throttled("HTTP 503"), TransientFailure("HTTP 502"), Unreachable("refused")])
def test_an_outage_of_ten_seconds_costs_a_few_probes_and_no_label(failure, starts):
    outcome = sweep(service(lambda request: failure if starts <= now() < starts + 10 else None), CHAINS * 30)
    if isinstance(failure, Unreachable) and not starts:
        assert (outcome.halts[0].message, outcome.seconds < 5) == ("refused", True)
    else:
        assert (outcome.labels, outcome.errors, outcome.halts) == (840, [], [])
        assert outcome.sent < 840 * 1.4
        assert outcome.seconds < 30


@pytest.mark.parametrize("chains", [[9], [9, 9], CHAINS])
@pytest.mark.parametrize("starts", [0, 4.5])
def test_an_outage_loses_no_label_when_few_prompts_are_in_play(chains, starts):
    failure = TransientFailure("HTTP 502")
    outcome = sweep(service(lambda request: failure if starts <= now() < starts + 10 else None), chains)
    assert (outcome.labels, outcome.errors, outcome.halts) == (sum(chains), [], [])


def test_a_lone_prompt_that_breaks_the_server_is_given_up_on():
    outcome = sweep(service(lambda request: TransientFailure("HTTP 500")), [1])
    assert (outcome.errors, outcome.halts, outcome.sent <= 10, outcome.seconds < 21) == (["HTTP 500"], [], True, True)


@pytest.mark.parametrize("failure", [Throttled("HTTP 529"), TransientFailure("HTTP 500")])
def test_a_service_that_stays_down_gets_a_few_probes(failure):
    outcome = sweep(service(lambda request: failure), CHAINS * 30)
    assert outcome.halts[0].message.startswith("no request got through in 6")
    assert str(failure) in outcome.halts[0].message
    assert (outcome.errors, outcome.sent < 50) == ([], True)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (ModelUnavailable("a spend limit"), "a spend limit"),
        (Throttled("later", retry_after=3600), "asks to wait 3,600 s (retry-after), past the limit of 120 s"),
    ],
)
def test_what_waiting_cannot_mend_stops_the_run_at_once(failure, message):
    outcome = sweep(service(lambda request: failure), CHAINS * 30)
    assert message in outcome.halts[0].message
    assert (outcome.seconds < 0.2, outcome.sent < 32) == (True, True)


def test_a_server_that_never_answers_stops_the_run():
    outcome = sweep(lambda request: asyncio.sleep(3600), prices=[None])
    assert "no reply to any request in 60 s" in outcome.halts[0].message
    assert (outcome.budget.unanswered, outcome.budget.possibly_billed) == (outcome.sent, 0)


@pytest.mark.parametrize("broken", [1, 2, 20])
def test_prompts_that_break_the_server_do_not_hold_up_the_rest(broken):
    failure = TransientFailure("HTTP 500")
    outcome = sweep(service(lambda it: failure if int(it.prompt.split()[1]) < broken else None), [1] * 300)
    assert (outcome.labels, outcome.errors, outcome.halts) == (300 - broken, ["HTTP 500"] * broken, [])
    assert 300 + 3 * broken <= outcome.sent <= 300 + 4 * broken


def test_occasional_refusals_cost_little_time():
    draw = random.Random(1)
    outcome = sweep(service(lambda request: Throttled("HTTP 529") if draw.random() < 0.01 else None), CHAINS * 9)
    assert (outcome.labels, outcome.seconds < 13) == (252, True)


def test_a_server_with_few_slots_is_found_out():
    busy = 0

    async def serve(request):
        nonlocal busy
        full = busy == 10
        busy += not full
        try:
            return await service(lambda request: Throttled("HTTP 429") if full else None)(request)
        finally:
            busy -= not full

    outcome = sweep(serve, CHAINS * 9)
    assert (outcome.labels, outcome.sent < 350, outcome.seconds < 40) == (252, True, True)


@pytest.mark.parametrize(("share", "stops"), [(1, True), (0.2, False)])
def test_thinking_alone_is_paid_for_and_stops_the_run_if_every_reply_is_so(share, stops):
    draw = random.Random(1)

    async def serve(request):
        await asyncio.sleep(1)
        if draw.random() < share:
            raise OnlyThinking("raise `max_tokens`", billed=Reply("", 100, 256))
        return ANSWER

    outcome = sweep(serve, CHAINS * 9)
    assert (bool(outcome.halts), outcome.sent < 80) == (stops, stops)
    assert all("raise `max_tokens`" in it for it in [*outcome.errors, *(halt.message for halt in outcome.halts)])
    in_vain = (outcome.sent - outcome.labels) * PRICE.dollars(100, 256)
    assert outcome.budget.billed_in_vain == pytest.approx(in_vain)
    assert outcome.budget.spent == pytest.approx(in_vain + outcome.labels * PRICE.dollars(100, 10))


def test_models_share_one_budget_even_behind_a_gateway_that_adds_tokens():
    async def serve(request):
        await asyncio.sleep(1)
        return Reply("Found it", 5000, 256)

    outcome = sweep(serve, max_cost=0.5, prices=[PRICE, Price(input=3, output=15)])
    assert 0.48 < outcome.budget.spent <= 0.5
    assert outcome.halts[0].cause == "budget"


def test_the_budget_counts_all_that_a_variant_sends():
    blocks = ({"role": "user", "content": [{"type": "text", "text": "x" * 1000}]},)
    request = Request("", "", conversation=blocks, extra={"tools": ["y" * 1000]})
    assert input_tokens(request).most > 2000
