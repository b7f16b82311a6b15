"""For agent runs too, exit 0 means that everything asked for was checked, and could have failed."""

import json
from collections import Counter

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.trajectories.runs import Cause, Condition, Evaluation, GradedRun
from pytest_activitylabels.trajectories.verdicts import pass_rate_limits, selected, verdicts_on

from .support.experiments import experiment, rewarded


def condition(name, digits, renamed=0, lost=0):
    """A task for each digit, which says whether it passed."""
    runs = [
        GradedRun("r", f"{'new' if at < renamed else 'task'}-{at}", name, "0", (Cause("judge", "no"),) * (it == "0"), 1)
        for at, it in enumerate(digits)
    ]
    return Condition(name, runs, Counter(f"task-{len(digits) + at}" for at in range(lost)))


ALL, NONE = "1" * 30, "0" * 30


@pytest.mark.parametrize(
    ("conditions", "limits", "stored", "failure"),
    [
        ([("a", ALL), ("b", "0" + ALL[1:])], [], None, None),
        ([("a", ALL), ("b", ALL), ("c", NONE)], [], None, "c against a: the pass rate went from 100% to 0%"),
        ([("a", "111"), ("b", "000")], [], None, "no result could have reached significance"),
        ([("a", "1111"), ("b", "1111")], [], None, "no result could have reached significance"),
        ([("a", "11111"), ("b", "11111")], [], None, None),
        ([("a", NONE), ("b", ALL)], [], None, None),
        ([("a", NONE)], [], [("a", NONE)], "could not have fallen"),
        ([("a", "111" + NONE[3:]), ("b", NONE)], [], None, "no result could have reached significance"),
        ([("a", ALL), ("b", ALL[:10], 0, 20)], [], None, "under half of what ran was compared"),
        ([("a", ALL, 28)], [], [("a", ALL)], "under half of what ran was compared: 2 of 30"),
        ([("a", ALL, 15)], [], [("a", ALL)], "15 lost runs counted as failed"),
        ([("a", ALL)], [], [("a", ALL[:15])], None),
        ([("today", NONE)], [], [("before", ALL)], "today against the stored results: the pass rate went from 100%"),
        ([("a", ALL), ("b", ALL)], [], [("a", ALL)], None),
        ([("a", "111")], [], [("a", "1" * 100)], "from 100% to 3% over 100 pairs"),
        ([("a", "1" * 100), ("b", "1" * 55, 0, 45)], [], None, "45 lost runs counted as failed"),
        ([("a", ALL[1:])], [], [("a", ALL)], None),
        ([("a", ALL[:20], 0, 10), ("b", ALL[:20] + NONE[:10])], [], None, "10 lost runs counted as passed"),
        ([("a", ALL), ("b", "1" + NONE[1:])], [], None, "fell most: task-1 (1/1 → 0/1), task-2"),
        ([("a", ALL), ("c", ALL)], [], [("a", ALL), ("b", ALL)], "c: the stored results hold only a, b"),
        ([("a", "11110")], ["80%"], None, None),
        ([("a", "11110")], ["a=80.1%"], None, "4 of 5 runs passed"),
        ([("a", "11110")], [], None, "the least allowed is 100%, since nothing is compared"),
        ([("a", "00000")], ["a=0%"], None, "the least allowed is 100%"),
        ([("a", "1111", 0, 2), ("b", "111111")], ["a=80%"], None, "4 of 6 runs passed (66.7%), counting 2 lost"),
        ([("a", "1111", 0, 1)], ["50%"], None, "no run was graded for task-4"),
        ([("a", "11"), ("b", "")], ["b=80%"], None, "b: not measured"),
        ([("a", ""), ("b", "")], [], None, "nothing was checked"),
    ],
)
def test_verdicts(conditions, limits, stored, failure):
    today, before = (it and Evaluation([condition(*entry) for entry in it]) for it in (conditions, stored))
    verdicts = verdicts_on(today, pass_rate_limits(limits, [it[0] for it in conditions]), before)
    failures = [it.message for it in verdicts if not it.passed]
    assert verdicts
    assert failure in failures[0] if failure else not failures


@pytest.mark.parametrize(
    ("runs_of_each_task", "passed", "words"),
    [("2" * 8 + "3" * 4, False, "8 lost runs counted as failed"), ("1" * 12, True, "it has 24 runs fewer")],
)
def test_fewer_runs_than_were_stored_never_go_unmentioned(runs_of_each_task, passed, words):
    def evaluation(counts):
        runs = [GradedRun("r", str(at), "a", str(n), (), 1) for at, it in enumerate(counts) for n in range(int(it))]
        return Evaluation([Condition("a", runs)])

    (verdict,) = verdicts_on(evaluation(runs_of_each_task), {}, evaluation("3" * 12))
    assert verdict.passed == passed
    assert words in verdict.message


def test_a_selection_is_compared_on_its_own_tasks_but_a_whole_condition_keeps_its_losses():
    today, stored = (
        Evaluation([condition("a", ALL), condition("b", ALL[:10], lost=20)]),
        Evaluation([condition("a", ALL)]),
    )
    assert all(it.passed for it in verdicts_on(selected(today, today.conditions[0].runs[:10]), {}, stored))
    assert not verdicts_on(selected(today, today.conditions[1].runs), {"b": "90%"}, None)[0].passed


@pytest.mark.parametrize(("typed", "message"), [("0.9", "write new=N%"), ("101%", "up to"), ("nw=9%", "mean 'new'")])
def test_a_limit_must_be_a_share_of_a_known_condition(typed, message):
    with pytest.raises(InputError, match=message):
        pass_rate_limits([typed], ["new"])


@pytest.fixture
def run(project):
    def run(code, *arguments):
        ran = project.sweep(*arguments, "--junitxml=junit.xml").expect(code)
        if code < 2:
            assert f"Verdicts: {'FAILED' if code else 'passed'}" in project.read("results/trajectories/latest.md")
        return ran

    project.write("good.json", experiment("11111110", "11111111"))
    return run


@pytest.mark.parametrize("workers", ["0", "2"])
def test_conditions_from_files_and_folders_are_items_and_are_gated(project, run, workers):
    project.write("old.jsonl", "\n".join(map(json.dumps, rewarded("111 111 110"))))
    for number, trace in enumerate(rewarded("000 000 00")):
        project.write(f"runs/new/{number}.json", trace)
    ran = run(1, "--trajectories", "old=old.jsonl", "--trajectories", "new=runs/new", "-n", workers, "-rx")
    ran.expect(1, "8 passed, 9 xfailed", "runs/new/0.json::", "its reward is 0", "new: 1 run lost")
    assert list(project.junit_failures()) == ["regression[new]"]


def test_stored_results_gate_a_later_run_and_are_never_overwritten(project, run):
    latest = "results/trajectories/latest.json"
    run(0, "--trajectories", "good.json", "--min-pass-rate", "optimized=100%").expect(0, "15 passed, 1 xfailed")
    stored = project.read(latest)
    project.write("bad.json", experiment("00000000", "00000000"))
    run(4, "--trajectories", "bad.json", "--against", latest).expect(4, "would overwrite an input")
    assert project.read(latest) == stored
    project.write("stored.json", stored)
    run(1, "--trajectories", "bad.json", "--against", "stored.json")
    subjects = ("optimized", "baseline-stored", "optimized-stored")  # The first is 0% against 0%, and cannot fall.
    assert list(project.junit_failures()) == [f"regression[{it}]" for it in subjects]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--min-pass-rate", "optimized=80%", "-k", "baseline"], 1, "optimized: not measured"),
        (["test_other.py", "-k", "ordinary"], 1, "nothing was checked"),
        (["test_other.py"], 1, "pytest failed 1 test"),
        (["test_other.py", "-x"], 1, "FAILED error: pytest"),
        (["--model", "claude-haiku-4-5"], 4, "--model is for a sweep"),
    ],
)
def test_what_was_not_checked_fails_and_the_report_agrees(project, run, arguments, code, message):
    project.write("test_other.py", "def test_ordinary(): pass\ndef test_broken(): assert False")
    run(code, "--trajectories", "good.json", *arguments).expect(code, message)


def test_a_judge_is_asked_through_the_real_client_but_not_to_list_the_runs(project, server, run):
    server.respond = lambda seen: "It looked first.\nPASS"
    project.write("runs.json", rewarded("11"))
    project.write("expect.yaml", "every_task: {judge: {question: 'Did it look?', model: claude-haiku-4-5}}")
    arguments = "--trajectories", "runs.json", "--expectations", "expect.yaml"
    project.sweep(*arguments, "--collect-only").expect(0, "2 tests collected")
    assert not server.seen
    run(0, *arguments, "--max-cost", "1").expect(0, "2 passed", "asked for 1 answer")
    assert len(server.seen) == 1
