"""Whole sweeps against a service that misbehaves. test_requesting.py has the cases that take minutes."""

import socket

import pytest

from pytest_activitylabels import run_sweep

from .support.server import HANG, Answer, RateLimit

FAULTS = {
    "429": Answer("slow down", 429),
    "500": Answer("broken", 500),
    "529": Answer("overloaded", 529),
    "reset": Answer(reset=True),
    "not JSON": Answer(raw=b"<html>gateway</html>"),
    "wrong shape": Answer(raw=b'{"content": 7}'),
}


@pytest.fixture
def sweep(project, monkeypatch):
    """Sweep in this process, so that the SDK is imported once."""
    monkeypatch.chdir(project.root)

    def run(**options):
        for name in project.server.environment:
            monkeypatch.setenv(name, project.environment[name])
        return run_sweep("corpus", **options)

    return run


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(project, server, sweep, fault):
    server.respond = lambda seen: FAULTS[fault] if seen.number == 2 else None
    project.corpus()
    assert sweep().passed
    assert server.count == 11


def test_a_timeout_is_retried_and_shown_as_possibly_billed(project, server):
    server.respond = lambda seen: HANG if seen.number == 2 else None
    project.corpus().sweep("--request-timeout", "3").expect(0, "10 labels", "possibly billed")
    assert server.count == 11
    assert "possibly billed" in project.read("results/latest.md")


def test_an_outage_loses_no_label(project, server, sweep):
    server.respond = lambda seen: Answer("down", 503) if seen.at - server.seen[0].at < 0.6 else None
    project.corpus()
    assert sweep(samples=20).passed
    assert server.count < 200 + 64 + 10


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (Answer("You have reached your specified API usage limits.", 400), "a spend limit has been reached"),
        (Answer("`temperature` is deprecated for this model.", 400), "the variant's `temperature` was refused"),
        (Answer(fields={"content": [{"type": "thinking"}], "stop_reason": "max_tokens"}), "raise `max_tokens`"),
    ],
)
def test_what_every_request_would_meet_is_one_failure(project, server, sweep, refusal, cause):
    server.respond = lambda seen: refusal
    project.corpus().write("corpus/variants.yaml", "variants: {v: {instruction: Be brief., temperature: 0}}")
    result = sweep(samples=100)
    assert not result.passed
    assert cause in result.run.manifest.stopped
    assert server.count <= 64 + 8
    assert result.run.manifest.billed_in_vain == pytest.approx(server.count * 0.00015 * (refusal.status == 200))


def test_one_moderated_input_is_one_failed_step(project, server, sweep):
    server.respond = lambda seen: Answer("Your input was flagged", 403) if "one step" in seen.prompt else None
    project.corpus()
    records = sweep(model="openai:gpt-5-mini", variants="baseline").records
    assert [(it.case_id, it.error) for it in records if it.error] == [("one", "HTTP 403: Your input was flagged")]
    assert len(records) == server.count == 5


def test_a_lasting_fault_is_an_error_and_the_chain_goes_on(project, server):
    server.respond = lambda seen: FAULTS["500"] if "step 2" in seen.prompt else None
    project.corpus("thresholds: {len: 50%}", chain=3)
    ran = project.sweep("--variants", "shipping", "--request-timeout", "3")
    ran.expect(1, "1 of 3 requests failed", "HTTP 500: broken")

    first, failed, last = project.records
    assert failed["error"] == "HTTP 500: broken"
    assert "label" in last
    assert server.seen[-1].prompt.startswith(
        f"Previous headers in this run (most recent last):\n- {first['label']}\n\n"
    )
    assert "1 of 3 requests failed" in project.read("results/latest.md")


def test_an_error_fails_the_run_even_in_a_case_expected_to_fail(project, server):
    server.respond = lambda seen: Answer("too long", 400)
    project.corpus(one=1).case("one", marks=[{"xfail": "known"}])
    project.sweep().expect(1, "2 of 2 requests failed")


@pytest.mark.parametrize(
    ("workers", "status", "message"), [("0", 401, "the key was rejected"), ("2", 404, "is unknown")]
)
def test_a_rejected_key_or_unknown_model_stops_the_run_with_one_failure(project, server, workers, status, message):
    server.respond = lambda seen: Answer("no", status)
    project.corpus().sweep("-n", workers, "--samples", "50", "--junitxml=junit.xml").expect(1, message)

    assert list(project.junit_failures()) == ["error[unfinished]"]
    assert server.count <= 64
    assert not project.records


def test_a_judge_that_cannot_be_asked_says_why(project, server, sweep):
    server.respond = lambda seen: Answer("no", 404) if seen.body["model"] == "gone" else None
    project.corpus("judges: {truthful: {question: 'Is it true?', model: gone}}", one=1)
    assert not sweep(variants="baseline").passed
    assert "is unknown (HTTP 404" in project.read("results/latest.md")


def test_a_server_that_is_not_listening_ends_the_run(project, sweep):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        project.corpus().environment["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "cannot connect to" in sweep().run.manifest.stopped


def test_retry_after_is_honoured_and_is_not_latency(project, server, sweep):
    server.respond = lambda seen: Answer("later", 429, headers={"retry-after": "1.5"}) if seen.number == 1 else None
    project.corpus(one=1)
    (record,) = sweep(variants="baseline").records
    assert server.seen[1].at - server.seen[0].at >= 1.5
    assert record.latency_ms < 1500


@pytest.mark.parametrize(("silent", "most_refusals"), [(False, 19), (True, 200)])
def test_a_low_rate_limit_causes_no_error(project, server, sweep, silent, most_refusals):
    server.respond = limit = RateLimit(64, seconds=1, delay=0.1, silent=silent)
    project.corpus()
    assert sweep(samples=20).passed
    assert limit.refused <= most_refusals


def test_concurrency_recovers_after_a_burst_of_refusals(project, server, sweep):
    server.delay = 0.2
    server.respond = lambda seen: Answer("overloaded", 529) if seen.number <= 16 else None
    project.corpus(one=1)
    assert sweep(samples=300).passed
    assert max(seen.in_flight for seen in server.seen[-200:]) > 16


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_number_caps_the_whole_run(project, server, workers):
    server.delay = 0.1
    project.corpus().sweep("--samples", "3", "--concurrency", "3", "-n", workers).expect(0)
    assert server.most_in_flight == 3


@pytest.mark.parametrize("status", [400, 401, 200])
def test_an_echoed_key_or_password_is_written_nowhere(project, server, status):
    key = project.environment["ANTHROPIC_API_KEY"]
    url = project.environment["ANTHROPIC_BASE_URL"] = server.url.replace("//", "//me:hunter2-is-long-enough@")
    server.respond = lambda seen: Answer(f"bad {key} at {url}", status) if seen.number > 1 else None
    project.corpus("thresholds: {len: 0}")
    ran = project.sweep("--showlocals", "--full-trace", "--log-level=DEBUG", "-rA", "--junitxml=junit.xml")

    written = [path.read_text(errors="replace") for path in project.root.rglob("*") if path.is_file()]
    assert "[redacted]" in "".join(written)
    for text in (ran.text, *written):
        assert key not in text
        assert "hunter2" not in text
