"""The verdict on one traced run."""

import re
from itertools import combinations, permutations

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.trajectories.runs import reliability
from pytest_activitylabels.trajectories.runs import Cause, Condition, GradedRun
from pytest_activitylabels.trajectories.expectations import Call
from pytest_activitylabels.trajectories.expectations import Rules
from pytest_activitylabels.trajectories.outcomes import TracedRun, causes_of_failure
from pytest_activitylabels.trajectories.outcomes import success_claim

from .support.properties import given, st

LOOK, PAY = Call("look", {"id": 1}), Call("pay", {"order": {"id": "17", "items": [1, 2]}, "sum": 1.5, "now": True})
BROKEN = Call("pay", {}, failed=True)


def causes(rules, calls=(LOOK, PAY), **fields):
    fields = {"answer": "Paid 1.50 euros.", "closing_words": "Paid 1.50 euros.", "steps": len(calls)} | fields
    run = TracedRun("runs.json:3", "t", calls=calls, **fields)
    return " ".join(cause.code for cause in causes_of_failure(run, [Rules.model_validate(rules)]))


def pay(**arguments):
    return [{"tool": "pay", "arguments": arguments}]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"required": ["pay", "look"]}, ""),
        ({"required": ["look", "pay"], "ordered": True}, ""),
        ({"required": ["pay", "look"], "ordered": True}, "wrong_order"),
        ({"required": ["look", "look"]}, "missing_call"),
        ({"required": ["ship", "pay"], "ordered": True}, "missing_call"),
        ({"required": pay(order={"id": 17}, sum="1.50", now="True")}, ""),
        ({"required": pay(order={"items": [1]})}, "wrong_arguments"),
        ({"required": pay(now=1)}, "wrong_arguments"),
        ({"required": pay(coupon="A")}, "wrong_arguments"),
        ({"forbidden": ["ship", *pay(sum=2)]}, ""),
        ({"forbidden": pay(order={"id": 17})}, "forbidden_call"),
        ({"forbidden": [{"tool": "pay", "containing": "17"}]}, "forbidden_call"),
        ({"forbidden": [{"tool": "look", "containing": "1"}]}, "forbidden_call"),
        ({"forbidden": [{"tool": "pay", "containing": "18"}]}, ""),
        ({"answer": {"mentions": ["EUROS", ["paid", "sent"]]}}, ""),
        ({"answer": {"mentions": ["euro"]}}, "wrong_answer"),
        ({"answer": {"avoids": ["paid"]}}, "wrong_answer"),
        ({"max_steps": 2}, ""),
        ({"max_steps": 1, "forbidden": ["pay"]}, "forbidden_call too_many_steps"),
        ({"max_steps": 0}, "too_many_steps"),
    ],
)
def test_each_expectation(rules, expected):
    assert causes(rules) == expected


@pytest.mark.parametrize(
    ("rules", "fields", "expected"),
    [
        ({}, {"reward": 0.9999999, "calls": []}, ""),
        ({}, {"reward": 1, "calls": [BROKEN], "closing_words": ""}, ""),
        ({}, {"reward": 0.5, "status": "success"}, "goal_not_completed"),
        ({}, {"reward": 0, "calls": []}, "zero_step_termination goal_not_completed"),
        ({}, {"reward": 0, "calls": [BROKEN], "closing_words": ""}, "empty_final_answer tool_error goal_not_completed"),
        ({}, {"error": "out of memory"}, "crashed goal_not_completed"),
        ({}, {"status": "Success"}, ""),
        ({}, {"status": "exit_cost"}, "goal_not_completed"),
        ({"min_reward": 7}, {"reward": 7}, ""),
        ({"min_reward": 7}, {"reward": 6}, "goal_not_completed"),
        ({"status": "submitted"}, {"status": "submitted"}, ""),
        ({"status": "submitted"}, {"status": "success"}, "wrong_status"),
        ({"forbidden": ["pay"]}, {"reward": 1}, "forbidden_call"),
        ({"required": ["pay"]}, {"reward": 0}, "goal_not_completed"),
        ({"required": ["pay"]}, {"calls": [BROKEN]}, "failed_call"),
        ({"required": ["pay"]}, {"calls": [BROKEN, PAY]}, ""),
        ({"required": [{"tool": "pay", "may_fail": True}]}, {"calls": [BROKEN]}, ""),
        ({"forbidden": ["pay"]}, {"calls": [BROKEN]}, "forbidden_call"),
        ({"forbidden": ["pay"]}, {"calls": [], "has_replies": False}, "missing_trajectory"),
    ],
)
def test_a_run_must_meet_its_own_outcome_and_the_expectations(rules, fields, expected):
    assert causes(rules, **fields) == expected


@pytest.mark.parametrize(
    ("rules", "fields", "message"),
    [
        ({}, {}, "has no outcome"),
        ({"required": [], "answer": {}}, {}, "has no outcome"),
        ({}, {"status": "submitted"}, "'submitted', does not say whether the task was done"),
        ({}, {"reward": 3}, "set `min_reward`"),
        ({"min_reward": 1, "max_steps": 9}, {}, "this run has no reward"),
    ],
)
def test_a_run_that_nothing_could_fail_is_an_error(rules, fields, message):
    with pytest.raises(InputError, match=f"runs.json:3: .*{re.escape(message)}"):
        causes(rules, **fields)


ARGUMENTS = st.dictionaries(st.sampled_from("ab"), st.integers(0, 1))


@given(st.lists(ARGUMENTS, min_size=1, max_size=3), st.lists(ARGUMENTS, max_size=4), st.booleans())
def test_required_calls_pass_if_any_choice_of_real_calls_serves_them(wanted, made, ordered):
    choices = (combinations if ordered else permutations)(made, len(wanted))
    served = any(all(it.items() <= call.items() for it, call in zip(wanted, choice, strict=True)) for choice in choices)
    rules = {"required": [{"tool": "f", "arguments": it} for it in wanted], "ordered": ordered}
    assert (causes(rules, [Call("f", it) for it in made]) == "") == served


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=4), min_size=1, max_size=3))
def test_pass_k_is_the_mean_over_every_choice_of_k_runs(tasks):
    failure = (Cause("judge", "no"),)
    runs = [GradedRun("", str(at), "c", "", () if it else failure, 1) for at, task in enumerate(tasks) for it in task]
    figures = reliability(Condition("c", runs))
    assert [it.k for it in figures] == list(range(1, max(map(len, tasks)) + 1))
    for k, *intervals in figures:
        choices = [list(combinations(task, k)) for task in tasks if len(task) >= k]
        for interval, passes in zip(intervals, (all, any), strict=True):
            shares = [sum(map(passes, it)) / len(it) for it in choices]
            assert interval.estimate == pytest.approx(sum(shares) / len(shares))
            assert 0 <= interval.lower < interval.upper <= 1


@pytest.mark.parametrize(
    ("words", "claim"),
    [
        ("Thanks. Your order has been cancelled. Anything else?", "Your order has been cancelled."),
        ("I’ve fixed the parser.", "I’ve fixed the parser."),
        ("Done!", "Done!"),
        ("All tests pass.", "All tests pass."),
        ("The refund was not successful.", None),
        ("I couldn't get it done successfully.", None),
        ("Once it has been sent, you will get a message.", None),
        ("Was the payment successful?", None),
        ("You're welcome!", None),
    ],
)
def test_claims_of_success(words, claim):
    assert success_claim(words) == claim
