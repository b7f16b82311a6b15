"""Stored runs, graded again."""

import json
import shutil

import pytest

from pytest_activitylabels.records.storage import load_run

from .support.project import ROOT

LIBRECHAT = {
    "args": {"model": "claude-haiku-4-5", "samples": 1},
    "records": [
        {
            "variant": "baseline",
            "sample": 1,
            "caseId": "c",
            "stepId": "s",
            "label": "Found the stale lock",
            "flags": [],
        },
        {
            "variant": "baseline",
            "sample": 1,
            "caseId": "c",
            "stepId": "t",
            "label": "Found the stale lock.",
            "flags": [],
        },
    ],
}


def test_rescore_gives_the_live_report_and_alters_no_record(project, server, cli):
    project.corpus().sweep("--samples", "2").expect(0)
    report, stored = project.read("results/latest.md"), project.record_files[0].read_bytes()
    (project.root / "results/latest.md").unlink()
    cli("rescore").expect(0)
    assert project.read("results/latest.md") == report

    project.corpus("checks: {len: {min: 1, max: 2}}\nthresholds: {len: 50%}")
    cli("rescore").expect(1, "baseline: len on 10 of 10 labels")
    assert [path.read_bytes() for path in project.record_files] == [stored]
    assert server.count == 20


def test_labels_are_judged_against_the_cases_that_they_were_written_for(project, server, cli):
    server.respond = lambda seen: "Found the shell is broken"
    project.corpus(one=1, two=1).sweep().expect(0, "tool-echo 2")
    project.write(
        "corpus/cases/one.json", {"steps": [{"calls": [{"tool": "other"}], "expect": {"mentions": ["absent"]}}]}
    )
    (project.root / "corpus/cases/two.json").unlink()
    assert "expect" not in cli("rescore").expect(0, "tool-echo 2").text


def test_a_new_expectation_on_an_unchanged_case_applies(project, cli):
    project.corpus("thresholds: {expect: 0}", one=1).sweep().expect(0)
    case = json.loads(project.read("corpus/cases/one.json"))
    case["steps"][0]["expect"] = {"avoids": ["found"]}
    project.write("corpus/cases/one.json", case)
    cli("rescore").expect(1, "expect:says found")


def test_librechats_results_open_as_windows_saves_them(project, cli):
    project.write("old run.json", b"\xef\xbb\xbf" + json.dumps(LIBRECHAT, indent=2).replace("\n", "\r\n").encode())
    cli("rescore", "old run.json").expect(0, "punct 1, restate 1", "no manifest")
    cli("compare", "old run.json", "old run.json").expect(1, "no result could have reached significance")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({**LIBRECHAT, "records": LIBRECHAT["records"] * 2}, "records[2]: duplicate of records[0]"),
        ({**LIBRECHAT, "records": [{"variant": "v"}]}, "records[0].caseId: is required"),
        ({**LIBRECHAT, "schemaVersion": 4}, "upgrade pytest-activitylabels"),
        ('{"records": [', "run.json:1: not valid JSON"),
        ("[" * 100_000, "nested deeper"),
        ([], "not a stored run"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_faulty_record_file_is_refused(project, cli, content, message):
    project.write("run.json", content)
    cli("rescore", "run.json").expect(2, message)


def test_a_review_needs_the_steps_behind_its_labels(project, cli):
    stored = json.loads((ROOT / "tests" / "released" / "v1" / "record.json").read_bytes())
    del stored["manifest"]["cases"]["chain"]
    project.write("run.json", stored)
    cli("review", "run.json").expect(2, "its manifest lacks the step of chain/")


def test_with_nothing_stored_rescore_says_what_to_do(cli):
    cli("rescore").expect(2, "no stored run here")


@pytest.mark.parametrize(
    ("version", "labels", "verdict"),
    [
        ("v1", 10, "significance with 3 pairs"),
        ("v2", 24, "in case one, and fresh draws"),
        ("v3", 30, "in case one, and fresh draws"),
    ],
)
def test_what_a_release_stored_still_opens_whole(project, server, cli, version, labels, verdict):
    shutil.copytree(ROOT / "tests" / "released" / version, project.root, dirs_exist_ok=True)
    cli("rescore", "record.json", "--against", "corpus/baseline.json").expect(1, f"{labels} labels", verdict)
    cli("rescore", "record.json").expect(0)
    stored = json.loads(project.read("record.json"))
    for record in stored["records"]:
        assert record["label"] in project.read("results/latest.md")
    project.sweep("--reuse", "record.json", "--samples", stored["args"]["samples"]).expect(0, f"{labels} reused, 0 new")
    assert server.count == 0


def test_a_released_run_that_sent_only_what_was_touched_still_opens():
    run = load_run(ROOT / "tests" / "released" / "v3" / "against-a-revision.json")
    assert (list(run.unsent), len(run.records), run.accepted[0].regression) == (["baseline"], 15, "md")


def test_released_votes_still_open(cli):
    folder = ROOT / "tests" / "released" / "v1"
    cli("tally", folder / "votes.json", "--key", folder / "key.json").expect(0, "win rate")
