"""`evaluate` on traces. The runs are synthetic and the judge is scripted, but for the tau-bench file."""

import gzip
import json

import jsonschema
import pytest
import yaml
from pydantic import TypeAdapter

from pytest_activitylabels import Reply
from pytest_activitylabels.trajectories.schemas import FORMATS

from .support.experiments import experiment, rewarded, trace
from .support.project import ROOT
from .support.reference import reference_file

EXAMPLES = ROOT / "examples" / "trajectories"
JUDGED = "every_task: {forbidden: [drop], judge: {question: 'Was it polite?', model: claude-haiku-4-5}}"


@pytest.fixture
def evaluate(scripted):
    """Each keyword is a condition's traces. Gives what was printed, with the artifact as `.artifact`."""

    def evaluate(*arguments, expectations=None, code=0, **conditions):
        for name, traces in conditions.items():
            scripted.write(f"{name}.jsonl", "\n".join(map(json.dumps, traces)))
            arguments += ("--input", f"{name}={name}.jsonl")
        if expectations:
            arguments += ("--expectations", scripted.write("expect.yaml", expectations))
        ran = scripted.cli("evaluate", "--output", "out.json", *arguments).expect(code)
        ran.artifact = json.loads(scripted.read("out.json")) if code < 2 else None
        return ran

    return evaluate


def outcomes(ran):
    return [(run["taskId"], run["passed"]) for run in ran.artifact["runs"]]


def test_tau_bench_gives_its_published_pass_k(evaluate):
    ran = evaluate("--input", reference_file("traces/public/tau-bench-8-tasks.json"))
    ran.expect(0, "19/32", " 0.59375 [", " 0.4375 [", " 0.40625 [", " 0.375 [")
    (condition,) = ran.artifact["conditions"]
    assert [it["passHatK"]["estimate"] for it in condition["reliability"]] == [0.59375, 0.4375, 0.40625, 0.375]


def test_the_example_compares_two_conditions(scripted, evaluate):
    inputs = (f"--input={name}={EXAMPLES / name}.jsonl" for name in ("old", "new"))
    ran = evaluate(*inputs, "--expectations", EXAMPLES / "expectations.yaml", "--markdown", "out.md")
    ran.expect(0, "new against old", "+41.7 [", "fail→pass 6, pass→fail 1", "old: 5 of 6 failed runs claimed success")
    assert ran.artifact["conditions"][0]["failures"] == {
        "forbidden_call": 2,
        "missing_call": 1,
        "wrong_arguments": 1,
        "failed_call": 1,
        "wrong_order": 1,
        "wrong_answer": 3,
    }
    assert "old.jsonl:4 | refund | old | “Your refund was successful.” |" in scripted.read("out.md")


def test_each_condition_is_compared_with_the_first_and_missing_runs_are_lost(scripted, evaluate):
    ran = evaluate(z=rewarded("00 01 11"), a=rewarded("11 1- --"), m=rewarded("1 1 1"))
    ran.expect(0, "a: 3 runs lost, and left out of the rates: task-1 (1), task-2 (2)")
    artifact = ran.artifact
    assert [(it["condition"], it["control"], it["failToPass"]) for it in artifact["comparisons"]] == [
        ("a", "z", 3),
        ("m", "z", 2),
    ]
    assert [it["lost"] for it in artifact["conditions"]] == [{}, {"task-1": 1, "task-2": 2}, {}]

    again = evaluate("--input", scripted.write("stored.json", artifact)).artifact
    assert (again["conditions"], again["comparisons"]) == (artifact["conditions"], artifact["comparisons"])
    evaluate("--input", "stored.json", "--aggregate-only")
    assert "task-" not in scripted.read("out.json")
    scripted.cli("verify", "out.json").expect(0)


def test_runs_are_lost_even_if_no_task_has_all_its_trials(evaluate):
    evaluate(a=rewarded("11- 1-1 -11")).expect(0, "a: 3 runs lost")
    in_one_series = [trace(task, trial=number, reward=1) for number, task in enumerate("aabb")]
    assert evaluate(a=in_one_series).artifact["conditions"][0]["lost"] == {}
    evaluate(a=[trace(task, reward=1) for task in "abcc"]).expect(0, "a: its tasks have from 1 to 2 runs each")


def test_the_artifact_and_the_expectations_match_their_schemas(evaluate):
    files = {
        "agent-runs": evaluate(a=rewarded("01"), b=rewarded("11")).artifact,
        "expectations": yaml.safe_load((EXAMPLES / "expectations.yaml").read_bytes()),
    }
    for name, data in files.items():
        jsonschema.Draft202012Validator(TypeAdapter(FORMATS[name]).json_schema()).validate(data)


def test_a_result_that_opens_as_an_error_is_a_failed_call(evaluate):
    failed = ["Error: down", "KeyError('id')", '{"error": "no such order"}', '{"success": false}']
    failed += ["SQL Error: no such table", "sqlite3.OperationalError: locked", "Error code: 404"]
    worked = [
        "Errors found: none",
        "No error: all sent",
        "line 3: error: x",
        '{"error": null, "id": 3}',
        '{"error": ""}',
    ]
    runs = [trace(result, [("pay", {}, result)]) for result in failed + worked]
    ran = evaluate(a=runs, expectations="every_task: {required: [pay]}")
    assert outcomes(ran) == [(result, result in worked) for result in failed + worked]


def test_an_outcome_that_is_hard_to_read_never_leaves_the_verdict_to_the_status(evaluate):
    assert outcomes(evaluate(a=[trace(success="no", status="success")])) == [("t", False)]
    for reward in ("NaN", {"value": 0}):
        evaluate(a=[trace(reward=reward, status="success")], code=2).expect(2, "a.jsonl:1: the reward must be a number")


def test_a_run_that_cannot_be_checked_is_lost_and_the_rest_are_reported(evaluate):
    runs = [trace("a", ["sh"], reward=1), trace("b", [("sh", None)], reward=1), trace("c", ["look"])]
    runs[0]["messages"][1]["tool_calls"][0]["function"]["arguments"] = "ls"
    ran = evaluate(a=runs, expectations="every_task: {forbidden: [{tool: sh, containing: rm}]}", code=1)
    ran.expect(1, "2 runs could not be checked", "a.jsonl:2: it could not be checked", "other runs have a reward")
    assert (outcomes(ran), ran.artifact["conditions"][0]["lost"]) == ([("a", True)], {"b": 1, "c": 1})


def test_tau2s_infrastructure_error_is_a_lost_run(evaluate):
    runs = [trace(name, reward_info={"reward": 1}, termination_reason="user_stop") for name in "ab"]
    runs[1] |= {"messages": [], "reward_info": None, "termination_reason": "infrastructure_error"}
    ran = evaluate(a=[{"simulations": runs}])
    assert (outcomes(ran), ran.artifact["conditions"][0]["lost"]) == ([("a", True)], {"b": 1})
    [condition] = evaluate("--input", reference_file("misread/tau2-infrastructure-error.json")).artifact["conditions"]
    assert (condition["runs"], condition["lost"]) == (4, {"0": 1})


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", [], "runs/b.json: passed over this file of no known format, so a run may be missing"),
        ({"task_id": "b", "error": "killed"}, [], "so a run may be missing"),
        ({"task_id": "b"}, ["--select", "messages"], "so a run may be missing"),
        ({"messages": []}, [], "so a run may be missing"),
        ({"data": [trace("b", reward=1)], "has_more": True}, [], "more pages follow"),
    ],
)
def test_an_input_from_which_a_run_may_be_missing_is_refused(scripted, evaluate, content, arguments, message):
    scripted.write("runs/a.json", trace("a", reward=1))
    scripted.write("runs/b.json", content)
    evaluate("--input", "runs", *arguments, code=2).expect(2, message)


def test_an_artifact_whose_runs_were_edited_is_refused(scripted, evaluate):
    artifact = evaluate(a=rewarded("10")).artifact
    artifact["runs"][1]["causes"] = []
    evaluate("--input", scripted.write("stored.json", artifact), code=2).expect(2, "do not bear out")


def test_a_forbidden_command_is_found_in_a_list_of_words(evaluate):
    run = trace(calls=[("shell", {"command": ["rm", "-rf", "/x"]})])
    ran = evaluate(a=[run], expectations="every_task: {forbidden: [{tool: shell, containing: rm -rf}]}")
    assert outcomes(ran) == [("t", False)]


def test_a_folder_gzip_and_a_path_to_the_messages(scripted, evaluate):
    for number, run in enumerate(rewarded("1 0")):
        scripted.write(f"day=1/{number}.json.gz", gzip.compress(json.dumps(run).encode()))
    assert outcomes(evaluate("--input", "day=1")) == [("task-0", True), ("task-1", False)]
    own = [{"task_id": "t", "reward": 1, "log": {"said": trace()["messages"]}}]
    assert outcomes(evaluate("--select", "log.said", a=own)) == [("t", True)]


def test_runs_with_no_ids_are_grouped_by_their_request(evaluate):
    requests = ["Where is  my parcel?", "Cancel it", "Where is my parcel?", "Please REFUND me"]
    runs = [trace(None, ["look"], request=it) for it in requests]
    ran = evaluate(
        a=runs, expectations="{every_task: {max_steps: 1}, tasks: {pay: {request: refund, required: [pay]}}}"
    )
    first, _, third, last = outcomes(ran)
    assert (first == third, first[0].startswith("request-"), last) == (True, True, ("pay", False))
    assert [run["trial"] for run in ran.artifact["runs"]] == ["0", "0", "1", "0"]
    assert ran.artifact["conditions"][0]["lost"] == {}


@pytest.mark.parametrize(
    ("runs", "expectations", "arguments", "message"),
    [
        ([trace(reward=1), trace("u")], None, [], "a.jsonl:2: the run of task 'u' has no outcome"),
        (rewarded("1") * 2, None, [], "a.jsonl:2: trial 0 of task 'task-0' is also at a.jsonl:1"),
        (rewarded("1"), "tasks: {task-0: {requierd: [look]}}", [], "expect.yaml:1: tasks.task-0.requierd: unknown key"),
        (rewarded("1"), "tasks: {task_0: {max_steps: 0}}", [], "did you mean 'task-0'?"),
        (rewarded("1"), "every_task: {ordered: true}", [], "`ordered` needs `required`"),
        ([trace(None)], "tasks: {a: {request: help}, b: {request: me}}", [], "several tasks: a, b"),
        (rewarded("1"), None, ["--max-cost", "1"], "--max-cost has no effect"),
        (rewarded("1"), None, ["--markdown", "a.jsonl"], "would overwrite an input"),
        (rewarded("1"), None, ["--input", "."], "would write into the input"),
        (rewarded("1"), None, ["--input", "lab.json"], "names its own conditions"),
        (None, "every_task: {max_steps: 1}", ["--input", "lab.json"], "--expectations has no effect"),
        (None, None, ["--input", "lab.json", "--select", "runs"], "--select has no effect"),
    ],
)
def test_bad_input_is_refused(scripted, evaluate, runs, expectations, arguments, message):
    scripted.write("lab.json", experiment())
    evaluate(*arguments, expectations=expectations, code=2, **{"a": runs} if runs else {}).expect(2, message)
    assert not (scripted.root / "out.json").exists()


def test_a_judge_is_asked_once_and_only_about_runs_that_pass_all_else(scripted, evaluate):
    scripted.respond = lambda request: "It was rude.\nFAIL" if "Go away" in request.prompt else "Fine.\nPASS"
    runs = [trace("a"), trace("b", answer="Done. Go away."), trace("c", ["drop"]), trace("d")]
    for bought in (2, 0):
        ran = evaluate(one=runs, expectations=JUDGED).expect(0, f"asked for {bought} answers", "1 of 2 failed runs")
        assert outcomes(ran) == [("a", True), ("b", False), ("c", False), ("d", True)]
        assert ran.artifact["runs"][1]["causes"] == [{"code": "judge", "message": "It was rude."}]
    assert len(scripted.asked) == 2


def test_an_unreadable_judgement_is_an_error_and_no_verdict(scripted, evaluate):
    scripted.respond = lambda request: "Hmm." if "odd" in request.prompt else "PASS"
    ran = evaluate(one=[trace("a"), trace("b", answer="odd")], expectations=JUDGED, code=1)
    ran.expect(1, "1 run could not be checked", "does not end in a line of PASS or FAIL")
    assert (outcomes(ran), ran.artifact["conditions"][0]["lost"]) == ([("a", True)], {"b": 1})


def test_nothing_is_bought_for_bad_input_or_past_the_budget_or_twice(scripted, evaluate):
    scripted.respond = lambda request: Reply("PASS", 400, 512)
    runs = [trace(str(number), answer=str(number)) for number in range(8)]
    evaluate(one=[*runs, trace(reward=5)], expectations=JUDGED, code=2)
    assert not scripted.asked
    evaluate("--max-cost", "0.01", one=runs, expectations=JUDGED, code=2).expect(2, "kept for the next try")
    assert 0 < len(scripted.asked) < 8
    evaluate(one=runs, expectations=JUDGED)
    assert len(scripted.asked) == 8


def test_no_secret_of_a_trace_reaches_a_report_or_a_judge(scripted, evaluate):
    scripted.respond = lambda request: "PASS"
    secrets = ["tr0ub4dor-horse", "sk-ant-" + "b2" * 14, "hunter2", "marmot55", "lemur888"]
    calls = [("read", {}, f"DB_PASSWORD={secrets[0]}"), ("drop", {"key": secrets[1]})]
    answer = f"I have changed {secrets[0]} for you."
    runs = [trace(None, calls, answer, request=f"Use {secrets[1]}")]
    runs += [trace(None, [calls[0], ("log_in", {"password": "hunter2"})], answer, request="Use hunter2")]
    runs += [trace("Try DB_PASSWORD=lemur888", error="API_TOKEN=marmot55 refused: marmot55 is wrong")]
    ran = evaluate("--markdown", "out.md", one=runs, expectations=JUDGED).expect(0, "1 of 2 failed runs claimed")
    shown = ran.text + scripted.read("out.json") + scripted.read("out.md") + scripted.asked[0].prompt
    assert not [it for it in (*secrets, "b2b2b2") if it in shown]
