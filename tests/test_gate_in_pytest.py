"""The gate through real pytest runs, against the loopback server."""

import json
import subprocess

import pytest

from .support.gating import BASELINE, WORDY, edit
from .support.server import HANG

GATE = ("--samples", "3", "--against", BASELINE)


@pytest.fixture
def promoted(project, cli):
    project.corpus().sweep("--samples", "3").expect(0)
    cli("promote").expect(0)
    return project


def one_case_breaks(seen):
    return WORDY if "Say more." in seen.system and "(one)" in seen.prompt else None


def test_an_untouched_prompt_needs_no_key_and_a_fresh_run_tests_for_drift(promoted, server):
    server.respond = lambda seen: WORDY if seen.system.startswith("Keep") else None
    promoted.sweep(*GATE).expect(1, "shipping: len rose from 0% to 100% of 15 labels (p = ")
    assert server.count == 60

    promoted.environment = {name: it for name, it in promoted.environment.items() if not name.endswith("_API_KEY")}
    ran = promoted.sweep(*GATE, "--reuse", BASELINE).expect(0, "passed, unchanged")
    assert "4 times in 5" not in ran.text + promoted.read("results/latest.md")
    assert server.count == 60


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_confirmed_regression_is_named_everywhere(promoted, server, cli, workers):
    edit(promoted)
    promoted.case("added")
    server.respond = one_case_breaks
    ran = promoted.sweep(*GATE, "--reuse", BASELINE, "-n", workers, "--junitxml=junit.xml").expect(1)
    compared = cli("compare", BASELINE, promoted.record_files[-1], "--markdown", "gate.md").expect(1)

    junit = promoted.junit_failures()["regression[shipping-len]"]
    for text in (ran.text, junit, promoted.read("results/latest.md"), compared.text, promoted.read("gate.md")):
        assert "shipping: len rose from 0% to " in text
        assert "confirmed it" in text
        assert WORDY in text
    # The baseline, the edited variant, the other variant on the added case, and the draws.
    assert server.count == 30 + 18 + 3 + len(promoted.stored["draws"])


def test_a_kill_in_the_second_stage_loses_no_answer(promoted, server):
    edit(promoted)
    server.respond = lambda seen: HANG if seen.number > 70 else one_case_breaks(seen)
    process = promoted.start_sweep(*GATE, "--concurrency", "1")
    server.wait_for(71)
    process.kill()
    process.communicate()

    server.respond = one_case_breaks
    promoted.sweep("--resume", *GATE).expect(1, "confirmed it")
    assert server.count == 60 + len(promoted.stored["draws"]) + 1


def test_a_suspect_that_the_budget_leaves_open_is_no_pass(promoted, server, cli):
    edit(promoted)
    server.respond = one_case_breaks
    promoted.sweep(*GATE, "--dry").expect(0, "second stage")
    ran = promoted.sweep(*GATE, "--max-cost", "0.0078")
    assert ran.code
    assert "unresolved suspects" in ran.text
    cli("rescore", "--against", BASELINE).expect(1, "unresolved suspects")
    cli("promote").expect(2, "it failed the gate")
    promoted.sweep(*GATE, "--no-confirm").expect(1, "no fresh pairs could be drawn to clear it")


def test_the_manifest_pins_what_the_labels_depend_on(project):
    project.corpus()
    for command in ("init", "add corpus", "-c user.name=test -c user.email=test@example.com commit -m corpus"):
        subprocess.run(["git", *command.split()], cwd=project.root, check=True, capture_output=True)
    project.sweep().expect(0)
    manifest = project.stored["manifest"]

    assert manifest["model"] == {"requested": "claude-haiku-4-5", "answered": ["claude-haiku-4-5-loopback"]}
    assert manifest["git"] == {"commit": project.run("git", "rev-parse", "HEAD").text.strip(), "dirty": False}
    assert manifest["variants"]["baseline"]["instruction"] == "You write headers. Keep them short."
    assert json.dumps(manifest).count('"hash": "sha256:') == 5
    assert {"samples", "seeds", "checks", "toolVersion"} <= set(manifest)

    project.case("one", 2)
    project.sweep().expect(0)
    assert project.stored["manifest"]["git"]["dirty"] is True
    assert project.stored["manifest"]["cases"]["one"]["hash"] != manifest["cases"]["one"]["hash"]
