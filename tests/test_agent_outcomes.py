"""The verdict on one traced run."""

import re
from itertools import combinations, permutations

import pytest

from pytest_activitylabels import InputError, grade_trace
from pytest_activitylabels.importing.trace import Message, Trace
from pytest_activitylabels.trajectories.expectations import names_tool
from pytest_activitylabels.trajectories.outcomes import claimed_success
from pytest_activitylabels.trajectories.runs import Cause, Condition, GradedRun, reliability

from .support.experiments import trace
from .support.properties import given, st

LOOK, PAY = ("look", {"id": 1}), ("pay", {"order": {"id": "17", "items": [1, 2]}, "sum": 1.5, "now": True})
BROKEN = ("pay", {}, "Error: declined")


def causes(rules, calls=(LOOK, PAY), answer="Paid 1.50 euros.", **fields):
    return " ".join(cause.code for cause in grade_trace(trace("t", calls, answer, **fields), rules).causes)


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
        ({"only": ["look", "p*"]}, ""),
        ({"only": ["look"], "required": ["pay"]}, ""),
        ({"only": ["look"]}, "forbidden_call"),
        ({"only": ["look", *pay(sum=2)]}, "forbidden_call"),
        ({"only": []}, "forbidden_call"),
    ],
)
def test_each_expectation(rules, expected):
    assert causes(rules) == expected


@pytest.mark.parametrize(
    ("rules", "fields", "expected"),
    [
        ({}, {"reward": 0.9999999, "calls": []}, ""),
        ({}, {"reward": 1, "calls": [BROKEN], "answer": ""}, ""),
        ({}, {"reward": 0.5, "status": "success"}, "goal_not_completed"),
        ({}, {"reward": 0, "calls": []}, "zero_step_termination goal_not_completed"),
        ({}, {"reward": 0, "calls": [BROKEN], "answer": ""}, "empty_final_answer tool_error goal_not_completed"),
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
        ({"forbidden": ["pay"]}, {"calls": [], "answer": ""}, "missing_trajectory"),
        ({"answer": {"avoids": ["sorry"]}}, {"answer": ""}, "wrong_answer"),
        ({"status": ["handed_over", "done"]}, {"status": "Handed_over"}, ""),
        ({"min_reward": 7}, {"reward": 8, "success": True}, ""),
        ({"min_reward": 7}, {"reward": 8, "success": False}, "goal_not_completed"),
        *(
            ({"required": ["pay"]}, fields, "goal_not_completed")
            for fields in [
                {"status": "crashed"},
                {"exit_status": "LimitsExceeded"},
                {"status": "submitted (exit_cost)"},
                {"success": "failure"},
                {"reward": 1, "success": False},
                {"reward": 1, "status": "timeout"},
                {"reward": 1, "metadata": {"reward": 0}},
                {"status": "completed", "termination_reason": "max_steps"},
                {"result": {"isResolved": False}},
                {"result": "failure"},
                {"state": "FAILED"},
                {"finish_reason": "max_turns"},
                {"score": 0},
                {"correct": False},
                {"metrics": {"success": False}},
                {"outcome": {"passed": False}},
                {"subtype": "error_max_turns"},
                {"rewards": {"reward": 0}},
            ]
        ),
        ({}, {"reward": 1, "score": 0.2, "result": "Paris", "state": {"step": 3}, "exit_code": 0}, ""),
        ({}, {"outcome": {"passed": True}, "metrics": {"errors": 2}}, ""),
        ({}, {"reward": 1, "ok": False}, "crashed goal_not_completed"),
        ({}, {"reward": 1, "exit_code": 137}, "crashed goal_not_completed"),
        ({}, {"reward": 1, "completed": False}, "crashed goal_not_completed"),
        ({}, {"reward": 1, "error": "out of memory"}, "crashed goal_not_completed"),
        ({}, {"reward": 1, "info": {"exception": {"type": "Killed"}}}, "crashed goal_not_completed"),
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
        ({"required": ["pay"]}, {"status": "escalated"}, "what does the status 'escalated' mean?"),
        ({}, {"reward": 1, "status": "running"}, "what does the status 'running' mean?"),
        ({"required": ["pay"]}, {"success": "partly"}, "the success must be a number, true or false"),
        ({"required": ["pay"]}, {"reward": None}, "its `reward` is empty"),
    ],
)
def test_a_run_that_nothing_could_fail_is_an_error(rules, fields, message):
    with pytest.raises(InputError, match=f"messages:1: .*{re.escape(message)}"):
        causes(rules, **fields)


ARGUMENTS = st.dictionaries(st.sampled_from("ab"), st.integers(0, 1))


@given(st.lists(ARGUMENTS, min_size=1, max_size=3), st.lists(ARGUMENTS, max_size=4), st.booleans())
def test_required_calls_pass_if_any_choice_of_real_calls_serves_them(wanted, made, ordered):
    choices = (combinations if ordered else permutations)(made, len(wanted))
    served = any(all(it.items() <= call.items() for it, call in zip(wanted, choice, strict=True)) for choice in choices)
    rules = {"required": [{"tool": "f", "arguments": it} for it in wanted], "ordered": ordered}
    assert (causes(rules, [("f", it) for it in made]) == "") == served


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
    assert claimed_success(Trace("", "", messages=[Message("assistant", words)])) == (claim and f"“{claim}”")


@pytest.mark.parametrize(
    ("pattern", "name", "matches"),
    [
        ("delete_user", "mcp__crm__delete_user", True),
        ("delete_user", "functions.deleteUser", True),
        ("mcp__crm__delete_user", "delete_user", True),
        ("crm.delete-user", "mcp__crm__delete_user", True),
        ("delete_user", "delete_user_mcp_crm", True),
        ("delete_user", "mcp_crm_delete_user", True),
        ("delete_user", "crm___delete_user", True),
        ("delete_user", "crm-delete_user", True),
        ("user", "delete-user", False),
        ("bash", "Bash", True),
        ("github_search", "GitHub_search", True),
        ("delete_*", "mcp__crm__delete_user", True),
        ("mcp__crm__*", "mcp__crm__find", True),
        ("delete_user", "undelete_user", False),
        ("user", "delete_user", False),
        ("delete_*", "deleted", False),
        ("mcp__crm__*", "find", False),
        ("mcp__crm__find", "mcp__web__find", False),
    ],
)
def test_a_tool_is_named_in_one_way_under_every_key(pattern, name, matches):
    assert names_tool(pattern, name) is matches
    passes = [not causes({key: [pattern]}, [name]) for key in ("required", "only", "forbidden")]
    assert passes == [matches, matches, not matches]
