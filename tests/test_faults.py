"""A service that misbehaves."""

import socket

import pytest

from .support.server import HANG, Answer, RateLimit

FAULTS = {
    "429": Answer("slow down", 429),
    "500": Answer("broken", 500),
    "529": Answer("overloaded", 529),
    "reset": Answer(reset=True),
    "hang": HANG,
    "not JSON": Answer(raw=b"<html>gateway</html>"),
    "wrong shape": Answer(raw=b'{"content": 7}'),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(project, server, fault):
    server.respond = lambda seen: FAULTS[fault] if seen.number == 2 else None
    project.corpus().sweep("--request-timeout", "3").expect(0, "10 labels · 0 errors")
    assert server.count == 11


@pytest.mark.parametrize(
    ("fault", "error"),
    [("500", "HTTP 500: broken"), ("reset", "the connection failed"), ("not JSON", "malformed reply")],
)
def test_a_lasting_fault_is_an_error_and_the_chain_goes_on(project, server, fault, error):
    server.respond = lambda seen: FAULTS[fault] if "step 2" in seen.prompt else None
    project.corpus("thresholds: {len: 50%}", chain=3)
    project.sweep("--variants", "shipping").expect(1, "1 of 3 requests failed", error, "1 of 1 threshold held")

    first, failed, last = project.records
    assert error in failed["error"]
    assert "label" in last
    assert server.seen[-1].prompt.startswith(
        f"Previous headers in this run (most recent last):\n- {first['label']}\n\n"
    )
    assert "1 error besides" in project.read("results/latest.md")


def test_an_error_fails_the_run_even_in_a_case_expected_to_fail(project, server):
    server.respond = lambda seen: Answer("too long", 400)
    project.corpus(one=1).case("one", marks=[{"xfail": "known"}])
    project.sweep().expect(1, "2 of 2 requests failed")


@pytest.mark.parametrize("workers", ["0", "2"])
@pytest.mark.parametrize(("status", "message"), [(401, "the key was rejected"), (404, "is unknown")])
def test_a_rejected_key_or_unknown_model_stops_the_run_with_one_failure(project, server, workers, status, message):
    server.respond = lambda seen: Answer("no", status)
    project.corpus().sweep("-n", workers, "--samples", "50", "--junitxml=junit.xml").expect(1, message)

    assert list(project.junit_failures()) == ["error[unfinished]"]
    assert server.count <= 64
    assert not project.record_files


def test_a_server_that_is_not_listening_ends_the_run(project):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        project.environment["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        project.corpus().sweep().expect(1, "cannot connect to", "1 failed")


def test_a_server_that_never_answers_ends_the_run(project, server):
    server.respond = lambda seen: HANG
    project.corpus().sweep("--request-timeout", "0.5").expect(1, "no reply to any request in 1 s")


def test_an_hour_long_retry_after_ends_the_run(project, server):
    server.respond = lambda seen: Answer("later", 429, headers={"retry-after": "3600"})
    project.corpus().sweep().expect(1, "asks to wait 3,600 s", "past the limit of 120 s")


def test_retry_after_is_honoured_and_is_not_latency(project, server):
    server.respond = lambda seen: Answer("later", 429, headers={"retry-after": "3"}) if seen.number == 1 else None
    project.corpus(one=1).sweep("--variants", "baseline").expect(0)
    assert server.seen[1].at - server.seen[0].at >= 3
    assert project.stored["records"][0]["latencyMs"] < 3000


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_low_rate_limit_causes_no_error(project, server, workers):
    server.respond = limit = RateLimit(25, seconds=1)
    project.corpus().sweep("--samples", "14", "-n", workers).expect(0, "140 labels · 0 errors")
    assert 0 < limit.refused < 400


def test_concurrency_recovers_after_a_burst_of_refusals(project, server):
    server.delay = 0.2
    server.respond = lambda seen: Answer("overloaded", 529) if seen.number <= 100 else None
    project.corpus(one=1).sweep("--samples", "300").expect(0)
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
