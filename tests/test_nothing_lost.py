"""Interruptions, resuming, reuse and money."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from .support.project import finish
from .support.server import HANG, Answer


def killed_at_the_second_steps(project, server):
    """Six first steps are answered, and two second steps are in flight."""
    server.respond = lambda seen: HANG if "step 2" in seen.prompt else None
    process = project.corpus().start_sweep("--concurrency", "3")
    server.wait_for(8)
    while sum(len(it.read_bytes().splitlines()) for it in project.root.glob("results/.journal/*.jsonl")) < 7:
        assert process.poll() is None
    process.kill()
    finish(process)
    server.respond, server.count = lambda seen: None, 0


@pytest.mark.parametrize("workers", ["0", "2"])
def test_after_a_kill_resume_pays_only_for_what_is_missing(project, server, workers):
    killed_at_the_second_steps(project, server)
    project.sweep("--resume", "-n", workers).expect(0, "6 reused, 4 new")
    assert server.count == 4
    project.sweep("--resume").expect(4, "no interrupted run")


def test_resume_never_mixes_in_answers_to_changed_requests(project, server):
    killed_at_the_second_steps(project, server)
    project.write("corpus/variants.yaml", project.read("corpus/variants.yaml").replace("[format, role]", "[role]"))
    project.sweep("--resume").expect(0, "3 reused, 7 new")
    assert {it["variant"] for it in project.records if it.get("reused")} == {"baseline"}


def test_a_torn_last_line_of_the_journal_is_dropped(project, server):
    killed_at_the_second_steps(project, server)
    with next(project.root.glob("results/.journal/*.jsonl")).open("ab") as journal:
        journal.write(b'{"variant": "basel')
    project.sweep("--resume").expect(0, "6 reused, 4 new")


def test_resume_after_errors_asks_for_them_and_what_depends_on_them(project, server):
    server.respond = lambda seen: Answer("no", 400) if "step 2" in seen.prompt else None
    project.corpus().sweep().expect(1, "--resume")
    server.respond = lambda seen: None
    # Only shipping's third step was shown the second's label.
    project.sweep("--resume").expect(0, "7 reused, 3 new")


@pytest.mark.parametrize(
    ("workers", "sent"), [("0", signal.SIGINT), ("2", signal.SIGINT), ("0", signal.SIGTERM), ("2", signal.SIGTERM)]
)
def test_an_interrupt_keeps_the_answers_in_flight_and_starts_no_more(project, server, workers, sent):
    server.delay = 2
    process = project.corpus().start_sweep("--concurrency", "2", "-n", workers)
    server.wait_for(2)
    process.send_signal(sent)
    finish(process).expect(2, "--resume")

    assert server.count == len(project.records) == 2
    assert "chains missing" in project.read("results/latest.md")


def test_a_cancelled_job_gets_its_report_though_the_service_hangs(project, server):
    server.respond = lambda seen: HANG if "step 2" in seen.prompt else None
    process = project.corpus().start_sweep()
    server.wait_for(8)
    process.terminate()
    finish(process).expect(2, "--resume")
    assert len(project.records) == 6
    assert "terminated" in project.read("results/latest.md")


@pytest.mark.parametrize("workers", ["0", "2"])
def test_exitfirst_stops_spending_and_still_reports(project, server, workers):
    server.delay = 0.1
    server.respond = lambda seen: "Found the **stale** lock"
    project.corpus("thresholds: {md: 0}", one=1)
    ran = project.sweep("-x", "--samples", "100", "--concurrency", "2", "-n", workers)

    assert ran.code in (1, 2), ran.text
    assert server.count == len(project.records) < 10
    assert "FAILED" in project.read("results/latest.md")


@pytest.mark.parametrize("restarts", ["0", "4"])
def test_a_dead_workers_chains_are_neither_dropped_nor_paid_twice(project, server, restarts):
    project.write(
        "conftest.py",
        """
        import os, signal

        def pytest_runtest_call(item):
            if item.name == "one[baseline-1]":
                os.kill(os.getpid(), signal.SIGKILL)
        """,
    )
    project.corpus().sweep("-n", "2", "--max-worker-restart", restarts).expect(1, "crashed")

    recorded = {(it["variant"], it["caseId"], it["sample"]) for it in project.records}
    assert len(recorded | set(map(tuple, project.stored["manifest"]["missingChains"]))) == 6
    assert server.count == len(project.records)


def test_two_runs_share_a_results_folder(project, server):
    server.delay = 0.3
    project.corpus()
    for process in [project.start_sweep("--variants", name) for name in ("baseline", "shipping")]:
        finish(process).expect(0, "5 labels")
    assert len(project.record_files) == 2
    assert not list(project.root.glob("results/.journal/*"))


def test_reuse_pays_only_for_the_edited_variant_and_new_samples(project, server):
    project.corpus().sweep("--samples", "2").expect(0)
    stored = project.record_files[0]
    project.write("corpus/variants.yaml", project.read("corpus/variants.yaml").replace("[format, role]", "[format]"))

    project.sweep("--samples", "3", "--reuse", stored).expect(0, "10 reused, 20 new")
    assert {(it["variant"], it["sample"]) for it in project.records if it.get("reused")} == {
        ("baseline", 1),
        ("baseline", 2),
    }
    assert "(reused)" in project.read("results/latest.md")
    assert server.count == 40

    assert "reused" not in project.sweep().expect(0).text
    assert "reused" not in project.sweep("--reuse", stored, "--model", "claude-sonnet-4-5").expect(0).text


@pytest.mark.parametrize("workers", ["0", "2"])
def test_max_cost_is_never_passed(project, server, workers):
    server.respond = lambda seen: Answer(
        "Found it", delay=0.05, fields={"usage": {"input_tokens": 120, "output_tokens": 256}}
    )
    project.corpus().sweep("--samples", "10", "--max-cost", "0.02", "-n", workers).expect(2, "--max-cost 0.02")

    assert 0.015 < server.count * (120 * 1 + 256 * 5) / 1e6 <= 0.02
    assert len(project.records) == server.count


def test_each_token_is_priced_once(project, server):
    kinds = ("input", "output", "cache_read_input", "cache_creation_input")
    server.respond = lambda seen: Answer("Found it", fields={"usage": {f"{kind}_tokens": 10**6 for kind in kinds}})
    project.corpus(one=1).sweep("--variants", "baseline").expect(0, f"cost ${1 + 5 + 0.1 + 1.25:.2f}")


def test_a_remote_worker_needs_no_corpus_key_or_results_folder(project, server, tmp_path):
    import execnet.script.socketserver

    (elsewhere := tmp_path / "elsewhere").mkdir()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    keyless = {name: it for name, it in project.environment.items() if "API_KEY" not in name}
    command = [sys.executable, "-u", execnet.script.socketserver.__file__, address]
    with subprocess.Popen(command, cwd=elsewhere, env=keyless, stdout=subprocess.PIPE, text=True) as gateway:
        try:
            assert any("Entering Accept loop" in line for line in gateway.stdout)
            project.corpus().sweep("--dist", "load", "--tx", f"socket={address}").expect(0, "6 passed")
        finally:
            gateway.kill()

    assert len(project.records) == server.count == 10
    assert not list(elsewhere.rglob("*.json"))


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_terminal_shows_labels_done_rate_and_spend(project, server):
    server.delay = 0.6
    project.corpus().environment["TERM"] = "xterm"
    spawn = "import pty, sys; pty.spawn([sys.executable, '-m', 'pytest', '-p', 'activitylabels'])"
    project.run(sys.executable, "-c", spawn).expect(0, "6/10 labels in", "/s, spent $0.0009")
