import copy
import json

import jsonschema
import pytest

from pytest_activitylabels.trajectories import AgentRun, Task, compare_conditions, grade_run, load_experiment
from pytest_activitylabels.trajectories.lab.formats import CODES

from .support import experiments
from .support.experiments import as_lines, experiment
from .support.project import ROOT
from .support.properties import given, st

EXAMPLE = ROOT / "examples" / "trajectories" / "runs.jsonl"
GONE = object()


def edited(data, path, value):
    data = target = copy.deepcopy(data)
    *parents, last = (int(part) if part.isdigit() else part for part in path.split("."))
    for part in parents:
        target = target[part]
    if value is GONE:
        del target[last]
    else:
        target[last] = value
    return data


def codes(run):
    result = grade_run(Task.model_validate(experiments.task("t")), AgentRun.model_validate(run))
    assert result.passed == (not result.violations)
    return [violation.code for violation in result.violations]


@pytest.fixture
def evaluate(project, cli):
    def evaluate(content, name="in.json"):
        project.write(name, content)
        cli("evaluate", "--input", name, "--output", "out.json").expect(0)
        artifact = json.loads(project.read("out.json"))
        del artifact["generatedAt"], artifact["report"]["generatedAt"]
        return artifact

    return evaluate


def as_results(artifact):
    return {"schema": "agent-eval-lab-results-v1", "manifest": artifact["manifest"], "results": artifact["results"]}


def test_three_tasks_give_the_known_figures(evaluate):
    artifact = evaluate(experiment())
    report = artifact["report"]
    paired, interval = report["paired"], report["paired"]["taskBootstrapCI"]

    assert (report["baseline"]["successRate"], report["optimized"]["successRate"]) == (pytest.approx(1 / 3), 1)
    assert (paired["failToPass"], paired["passToFail"], paired["mcnemarExactP"]) == (2, 0, 0.5)
    assert (interval["lower"], interval["upper"], interval["tasks"], interval["iterations"]) == (0, 1, 3, 2000)
    assert (report["baseline"]["failures"], report["baseline"]["inputTokens"]) == ({"missing_evidence": 2}, 45)
    assert artifact["inputCounts"] == {"tasks": 3, "runs": 6}

    again = evaluate(as_results(artifact))
    assert (again["report"]["paired"], again["results"], again["inputCounts"]["tasks"]) == (
        paired,
        artifact["results"],
        None,
    )


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, []),
        ({"events": []}, ["missing_trajectory", "zero_step_termination", "empty_final_answer", "missing_evidence"]),
        ({"events.1": GONE}, ["zero_step_termination"]),
        ({"events.4.text": " "}, ["empty_final_answer"]),
        ({"events.3.evidence.0.value": "43"}, ["invalid_evidence_source", "missing_evidence"]),
        ({"events.3.success": False}, ["missing_evidence"]),
        ({"events.4.citations": []}, ["missing_evidence"]),
        ({"status": "blocked"}, ["blocked"]),
        ({"status": "failed"}, ["goal_not_completed"]),
        ({"events.0": experiments.event("e", "tool_result", 0, success=False)}, []),
        (
            {"events.0": experiments.event("e", "tool_result", 0, success=False), "status": "failed"},
            ["tool_error", "goal_not_completed"],
        ),
    ],
)
def test_each_violation(edits, expected):
    run = experiments.run("t", "baseline")
    for path, value in edits.items():
        run = edited(run, path, value)
    assert codes(run) == expected


@given(
    st.sampled_from("23"),
    st.sampled_from(["claimId", "value", "sourceEventId", "contentHash"]),
    st.text("abc42 ").filter(str.strip),
)
def test_tampered_evidence_never_passes(event, field, suffix):
    run = experiments.run("t", "baseline")
    run["events"][int(event)]["evidence"][0][field] += suffix
    assert "invalid_evidence_source" in codes(run)


def test_order_and_the_way_a_file_is_saved_change_nothing(evaluate):
    document = experiment("1001", "1100", repeats=2)
    expected = evaluate(document)

    @given(
        st.permutations([*as_lines(document), "", "# a note"]),
        st.sampled_from(["\n", "\r\n"]),
        st.sampled_from(["", "\ufeff"]),
    )
    def check(lines, ending, start):
        assert evaluate((start + ending.join(lines)).encode(), "in.jsonl") == expected

    check()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("schema", "other", "$.schema"),
        ("manifest", GONE, "$.manifest: is required"),
        ("manifest.promptHash", "abc", "$.manifest.promptHash"),
        ("manifest.codeCommit", "xyz", "$.manifest.codeCommit"),
        ("manifest.createdAt", "yesterday", "$.manifest.createdAt"),
        ("manifest.evaluatorVersion", "1", "$.manifest.evaluatorVersion"),
        ("manifest.experimentId", " ", "$.manifest.experimentId: must not be blank"),
        ("manifest.seeds", [1, 1], "$.manifest.seeds: 1 is listed twice"),
        ("manifest.seeds", [1, 2], "must be at least the number of seeds"),
        ("manifest.repeatCount", 2, "$.manifest.repeatCount: is 2, but task"),
        ("manifest.taskIds.2", GONE, "$.tasks[2].taskId: 'task-2' is not in manifest.taskIds"),
        (
            "manifest.data",
            {"classification": "public", "containsPrivateData": True, "redacted": True},
            "$.manifest.data.containsPrivateData",
        ),
        ("tasks.2", GONE, "task 'task-2' is not defined"),
        ("tasks.1.taskId", "task-0", "$.tasks[1].taskId: duplicate id"),
        ("tasks.0.requiredEvidence", [], "$.tasks[0].requiredEvidence"),
        ("runs.5", GONE, "$.runs[2]: orphan"),
        ("runs.3.condition", "baseline", "$.runs[3]: duplicate baseline run"),
        ("runs.1.runId", "task-0-baseline-1", "$.runs[1].runId: duplicate id"),
        ("runs.0.seed", 9, "$.runs[0].seed: 9 is not in manifest.seeds"),
        ("runs.0.seed", "1", "$.runs[0].seed: must be a whole number"),
        ("runs.0.events.1.eventId", "plan", "$.runs[0].events[1].eventId: duplicate id"),
        ("runs.0.events.2.success", GONE, "$.runs[0].events[2].success: is required"),
        ("runs.0.events.0.step", -1, "$.runs[0].events[0].step"),
    ],
)
def test_each_refusal_names_its_path_and_leaves_the_output(project, cli, path, value, message):
    project.write("in.json", edited(experiment(), path, value))
    project.write("out.json", "precious")
    cli("evaluate", "--input", "in.json", "--output", "out.json").expect(2, message)
    assert project.read("out.json") == "precious"


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("results.0.pairKey", "x", "$.results[0].pairKey"),
        ("results.0.reasons", ["why"], "$.results[0].reasons: must be empty"),
        ("results.2.passed", True, "$.results[2].failureType"),
        ("results.2.primaryFailure", "blocked", "$.results[2].primaryFailure"),
        ("results.2.violations.0.code", "blocked", "$.results[2].violations[0].code"),
        ("results.2.reasons", ["other"], "$.results[2].reasons"),
    ],
)
def test_results_must_agree_with_themselves(project, cli, evaluate, path, value, message):
    project.write("in.json", edited(as_results(evaluate(experiment())), path, value))
    cli("evaluate", "--input", "in.json", "--output", "out.json").expect(2, message)


def test_a_failed_result_without_violations_has_one(evaluate):
    results = edited(as_results(evaluate(experiment())), "results.2.violations", GONE)
    assert evaluate(results)["report"]["baseline"]["failures"] == {"missing_evidence": 2}


def test_every_task_follows_one_schedule(project, cli):
    project.write("in.json", edited(edited(experiment(), "runs.0.repeatId", "odd"), "runs.3.repeatId", "odd"))
    cli("evaluate", "--input", "in.json", "--output", "out.json").expect(2, "another repeatId and seed schedule")


def test_json_lines_report_every_error_with_its_line(project, cli):
    lines = as_lines(edited(experiment(), "runs.1.status", "fine"))
    project.write(
        "in.jsonl", "\n".join([*lines, "{", lines[0], '{"recordType": "x"}', '{"recordType": "result", "data": {}}'])
    )
    cli("evaluate", "--input", "in.jsonl", "--output", "out.json").expect(
        2,
        "in.jsonl:6: $.runs[1].status",
        ":11: not valid JSON",
        ":12: $.manifest: a second",
        ":13: $.recordType",
        "cannot also hold runs",
    )


def test_the_example_shows_every_violation(project, cli):
    example = load_experiment(EXAMPLE)
    assert tuple(compare_conditions(example.results).baseline.failures) == CODES
    cli("evaluate", "--input", EXAMPLE, "--output", "out.json", "--markdown", "out.md").expect(0, "synthetic")
    assert "| missing_evidence | 5 (2) | 1 (1) |" in project.read("out.md")


def test_the_schemas_are_valid_and_describe_real_files(project, cli, evaluate):
    cli("schemas").expect(0)
    project.corpus().sweep().expect(0)
    artifact = evaluate(experiment())

    def validator(name):
        schema = json.loads(project.read(f"schemas/{name}.schema.json"))
        jsonschema.Draft202012Validator.check_schema(schema)
        assert schema["$schema"] == "https://json-schema.org/draft/2020-12/schema"
        return jsonschema.Draft202012Validator(schema)

    validator("trajectories").validate(experiment())
    validator("results").validate(as_results(artifact))
    validator("artifact").validate(json.loads(project.read("out.json")))
    validator("record").validate(project.stored)
    for line in as_lines(experiment()):
        validator("json-line").validate(json.loads(line))
    assert not validator("trajectories").is_valid(edited(experiment(), "manifest.promptHash", "x"))
