"""Each provider's real SDK client, against the loopback server and with made-up credentials."""

import asyncio
import base64
import json
import logging
import os
import subprocess
import sys

import pytest

from pytest_activitylabels import Request
from pytest_activitylabels.corpus.variants import Price, VariantsFile
from pytest_activitylabels.models.choice import choose_model, project_model
from pytest_activitylabels.models.credentials import Credentials
from pytest_activitylabels.models.prices import price_of
from pytest_activitylabels.models.protocol import (
    ModelUnavailable,
    OnlyThinking,
    Quota,
    RequestFailed,
    Throttled,
    TransientFailure,
)
from pytest_activitylabels.support.errors import InputError
from pytest_activitylabels.support.secrets import redact
from pytest_activitylabels.sweep.budget import Account, Budget

from .support.server import Answer

CLAUDE, GPT = "claude-haiku-4-5", "openai:gpt-5.6"
BEDROCK, VERTEX = "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0", "vertex:claude-haiku-4-5@20251001"
PLAIN = Request("Be brief.", "What happened?")
MADE_UP = {
    "AWS_ACCESS_KEY_ID": "made-up-key-id",
    "AWS_SECRET_ACCESS_KEY": "made-up-aws-secret",
    "AWS_SESSION_TOKEN": "made-up-aws-session",
    "CLOUDSDK_AUTH_ACCESS_TOKEN": "made-up-google-access",
}


@pytest.fixture
def ask(server, tmp_path, monkeypatch):
    """Nothing here can find real credentials, or reach a host other than the server."""
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "AWS_", "GOOGLE_", "CLOUD", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    settings = {
        "ANTHROPIC_BEDROCK_BASE_URL": server.url,
        "AWS_REGION": "eu-west-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "aws-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "aws-credentials"),
        "BOTO_CONFIG": str(tmp_path / "boto"),
        "ANTHROPIC_VERTEX_BASE_URL": f"{server.url}/v1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "my-project",
        "CLOUD_ML_REGION": "global",
        # The server speaks plain HTTP, and loading the usual certificates would take most of each test's time.
        "SSL_CERT_DIR": str(tmp_path),
    }
    for name, value in (server.environment | MADE_UP | settings).items():
        monkeypatch.setenv(name, value)

    async def send(model, requests):
        try:
            return [await model.complete(request) for request in requests][-1]
        finally:
            await model.aclose()

    return lambda name, *requests: asyncio.run(
        send(choose_model(name, Credentials(tmp_path)).open(), requests or [PLAIN])
    )


def choice(finish_reason="stop", **message):
    return {"choices": [{"message": message, "finish_reason": finish_reason}]}


def test_bedrock_gets_a_signed_request_in_a_version_that_older_models_have(ask, server):
    server.respond = lambda seen: "Found it"
    assert ask(BEDROCK).text == "Found it"
    (seen,) = server.seen
    assert seen.path == "/model/us.anthropic.claude-haiku-4-5-20251001-v1:0/invoke"
    assert seen.headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=made-up-key-id/")
    assert "/eu-west-1/bedrock/" in seen.headers["authorization"]
    assert seen.body["anthropic_version"] == "bedrock-2023-05-31"


def test_bedrock_takes_a_token_or_a_profile_and_names_what_is_missing(ask, server, tmp_path, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name)
    with pytest.raises(InputError, match="needs an AWS profile, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK"):
        ask(BEDROCK)

    (tmp_path / ".env").write_text("AWS_PROFILE=work")
    with pytest.raises(InputError, match=r"cannot sign in to AWS: .*\(work\)"):
        ask(BEDROCK)
    (tmp_path / "aws-credentials").write_text("[work]\naws_access_key_id=profile-id\naws_secret_access_key=hushhush")
    ask(BEDROCK)
    assert "Credential=profile-id/" in server.seen[-1].headers["authorization"]
    assert redact("saw hushhush") == "saw [redacted]"

    (tmp_path / ".env").write_text("AWS_BEARER_TOKEN_BEDROCK=made-up-bearer")
    ask(BEDROCK)
    assert server.seen[-1].headers["authorization"] == "Bearer made-up-bearer"
    monkeypatch.delenv("AWS_REGION")
    with pytest.raises(InputError, match="needs AWS_REGION"):
        ask(BEDROCK)


def test_vertex_gets_its_own_path(ask, server):
    ask(VERTEX)
    (seen,) = server.seen
    assert seen.path == (
        "/v1/projects/my-project/locations/global/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict"
    )
    assert seen.headers["authorization"] == "Bearer made-up-google-access"


def test_vertex_signs_in_once_with_the_default_account(ask, server, monkeypatch):
    from google.auth.exceptions import RefreshError

    class Account:
        token, expired, revoked, sign_ins = None, False, False, 0

        def refresh(self, request):
            if self.revoked:
                raise RefreshError("revoked")
            self.token, self.sign_ins = "minted-for-the-test", self.sign_ins + 1

    account = Account()
    monkeypatch.setattr("google.auth.default", lambda scopes: (account, "its-project"))
    monkeypatch.delenv("CLOUDSDK_AUTH_ACCESS_TOKEN")
    monkeypatch.delenv("ANTHROPIC_VERTEX_PROJECT_ID")
    ask(VERTEX, PLAIN, PLAIN)
    assert server.seen[0].path.startswith("/v1/projects/its-project/")
    assert (account.sign_ins, redact(account.token)) == (1, "[redacted]")

    server.respond = lambda seen: vars(account).update(expired=True, revoked=True)
    with pytest.raises(ModelUnavailable, match="could not be renewed"):
        ask(VERTEX, PLAIN, PLAIN)
    with pytest.raises(InputError, match="gcloud auth application-default login"):
        ask(VERTEX)


def test_an_auth_token_alone_is_enough(ask, server, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    (tmp_path / ".env").write_text("ANTHROPIC_AUTH_TOKEN=from-the-gateway")
    ask(CLAUDE)
    assert server.seen[0].headers["authorization"] == "Bearer from-the-gateway"
    assert redact("from-the-gateway") == "[redacted]"


@pytest.mark.parametrize("model", [CLAUDE, GPT, BEDROCK, VERTEX])
def test_a_conversation_and_the_variants_own_fields_are_sent_as_given(ask, server, model):
    turns = ({"role": "user", "content": [{"type": "text", "text": "Привет"}]}, {"role": "assistant", "content": "{"})
    extra = {"stop_sequences": ["END"], "thinking": {"type": "disabled"}, "metadata": None}
    ask(model, Request("Be brief.", "Привет {", conversation=turns, extra=extra))
    body = server.seen[0].body
    assert body["messages"][-2:] == list(turns)
    assert {name: body[name] for name in extra} == extra


@pytest.mark.parametrize("field", ["sampling", "extra"])
@pytest.mark.parametrize(
    ("model", "version"), [(CLAUDE, "2023-06-01"), (BEDROCK, "bedrock-2023-05-31"), (VERTEX, "vertex-2023-10-16")]
)
def test_sampling_goes_out_in_the_version_that_has_it(ask, server, model, version, field):
    ask(model, PLAIN, Request("Be brief.", "Hi", **{field: {"temperature": 0}}))
    plain, sampled = (it.body.get("anthropic_version") or it.headers["anthropic-version"] for it in server.seen)
    assert (sampled, server.seen[1].body["temperature"]) == (version, 0)
    assert (plain == version) is (model == BEDROCK)


@pytest.mark.parametrize(
    ("settings", "refusal", "expected"),
    [
        ({"sampling": {"top_k": 5}}, "`top_k` is deprecated for this model.", ModelUnavailable),
        ({"extra": {"thinking": {"type": "disabled"}}}, '"thinking.type.disabled" is not supported', ModelUnavailable),
        ({"extra": {"user": "me"}}, "the last user message is empty", RequestFailed),
        ({"sampling": {"top_k": 5}}, "prompt is too long", RequestFailed),
    ],
)
def test_a_setting_that_the_model_refuses_stops_the_run(ask, server, settings, refusal, expected):
    server.respond = lambda seen: Answer(refusal, 400)
    with pytest.raises(RequestFailed) as caught:
        ask(CLAUDE, Request("Be brief.", "Hi", **settings))
    assert caught.type is expected


def error(code=None, message="no", **more):
    return {"error": {"code": code, "message": message, **more}}


@pytest.mark.parametrize(
    ("answer", "expected", "phrase"),
    [
        (Answer(fields=choice("error", content="Found ha")), RequestFailed, "finish_reason: error"),
        (Answer(fields={"choices": [error(502, "provider left")]}), TransientFailure, "provider left"),
        (Answer(raw=json.dumps(error(429)).encode()), Throttled, "HTTP 200: no"),
        (Answer(fields=error(type="overloaded_error")), Throttled, "HTTP 200: no"),
        (Answer(status=403, fields=error(403, metadata={"flagged_input": "…"})), RequestFailed, "HTTP 403"),
        (Answer("not for this key", 403), ModelUnavailable, "may not use this model"),
        (Answer("You have reached your specified API usage limits.", 400), ModelUnavailable, "a spend limit"),
        (Answer("no more", 429, headers={"x-should-retry": "false"}), ModelUnavailable, "waiting will not lift"),
        (Answer(status=429, fields=error("insufficient_quota")), ModelUnavailable, "out of credit"),
        (Answer("down", 503), Throttled, "HTTP 503: down"),
        (Answer("broken", 500), TransientFailure, "HTTP 500: broken"),
        (Answer("broken", 500, headers={"x-should-retry": "false"}), RequestFailed, "HTTP 500: broken"),
        (Answer(reset=True), TransientFailure, "the connection failed"),
        (Answer(raw=b"<html>gateway</html>"), TransientFailure, "malformed reply (not JSON)"),
        (Answer(raw=b'{"choices": 7}'), TransientFailure, "malformed reply (choices"),
    ],
)
def test_what_a_failure_means(ask, server, answer, expected, phrase):
    server.respond = lambda seen: answer
    with pytest.raises(RequestFailed) as caught:
        ask(GPT)
    assert caught.type is expected
    assert phrase in str(caught.value)


THOUGHT = {"type": "thinking", "thinking": "Hmm"}
HIDDEN = {
    "usage": {"prompt_tokens": 100, "completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 9}}
}


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (CLAUDE, {"content": [THOUGHT], "stop_reason": "max_tokens"}),
        (CLAUDE, {"content": [THOUGHT, {"type": "text", "text": "\n"}]}),
        (GPT, choice("length", content="") | HIDDEN),
        (GPT, choice("length", content=None, reasoning_content="Hmm")),
        (GPT, choice("length", content=[THOUGHT])),
        (GPT, choice("length", content="<think>Hmm, so")),
    ],
)
def test_thinking_with_no_text_is_a_billed_error_that_names_the_setting(ask, server, model, fields):
    server.respond = lambda seen: Answer(fields=fields)
    with pytest.raises(OnlyThinking, match=r"`max_tokens`, or have it think less, as with .*effort") as caught:
        ask(model)
    assert "disabled" not in str(caught.value)
    assert caught.value.billed.output_tokens == 10


@pytest.mark.parametrize(
    ("model", "fields", "text"),
    [
        (CLAUDE, {"content": [THOUGHT, {"type": "text", "text": "Found it"}]}, "Found it"),
        (CLAUDE, {"content": [{"type": "tool_use", "input": {"title": "Тема"}}]}, '{"title": "Тема"}'),
        (CLAUDE, {"content": []}, ""),
        (GPT, choice(content=[THOUGHT, *({"type": "text", "text": it} for it in ("Found", " it"))]), "Found it"),
        (GPT, choice(content="<think>Hmm</think>Found it"), "<think>Hmm</think>Found it"),
        (GPT, choice(tool_calls=[{"function": {"arguments": '{"title": "T"}'}}]), '{"title": "T"}'),
    ],
)
def test_the_text_of_a_reply(ask, server, model, fields, text):
    server.respond = lambda seen: Answer(fields=fields)
    assert ask(model).text == text


@pytest.mark.parametrize("reason", ["schema_enforcement_failed", "pause_turn"])
def test_a_reply_that_the_service_disowns_is_a_billed_error(ask, server, reason):
    server.respond = lambda seen: Answer("Found the lock file", fields={"stop_reason": reason})
    with pytest.raises(RequestFailed, match=reason) as caught:
        ask(CLAUDE)
    assert (caught.type, caught.value.billed.output_tokens) == (RequestFailed, 10)


@pytest.mark.parametrize(
    ("name", "expected"), [("ServiceQuotaExceededException", Throttled), ("ValidationException", RequestFailed)]
)
def test_an_exceeded_quota_on_bedrock_is_waited_out(ask, server, name, expected):
    headers = {"x-amzn-ErrorType": f"{name}:http://internal.amazon.com/coral/com.amazon.bedrock/"}
    server.respond = lambda seen: Answer(status=400, headers=headers, raw=b'{"message": "No."}')
    with pytest.raises(RequestFailed) as caught:
        ask(BEDROCK)
    assert caught.type is expected


@pytest.mark.parametrize("model", [CLAUDE, GPT, BEDROCK, VERTEX])
def test_a_call_may_have_no_system_prompt(ask, server, model):
    ask(model, Request("", "Name this chat."))
    assert "system" not in server.seen[0].body
    assert server.seen[0].body["messages"] == [{"role": "user", "content": "Name this chat."}]


FOR_AN_HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}


def usage(**more):
    return {"usage": {"input_tokens": 100, "output_tokens": 10, **more}}


@pytest.mark.parametrize(
    ("model", "extra", "fields", "millionths"),
    [
        ("claude-opus-5", {}, {}, 150),
        ("claude-opus-5", {"speed": "fast"}, usage(speed="fast"), 300),
        ("claude-opus-5", {"speed": "fast"}, usage(speed="standard"), 150),
        ("claude-opus-5", {"speed": "fast", "inference_geo": "us"}, {}, 330),
        ("unlisted", {"speed": "fast"}, {}, 900),
        (CLAUDE, {}, usage(cache_creation_input_tokens=40), 200),
        (CLAUDE, FOR_AN_HOUR, usage(cache_creation_input_tokens=40), 230),
        (CLAUDE, {}, usage(cache_creation_input_tokens=40, cache_creation={"ephemeral_1h_input_tokens": 20}), 215),
        ("openai:gpt-5.5", {"service_tier": "priority"}, {}, 375),
        ("openai:gpt-5.5", {}, {"service_tier": "priority"}, 375),
        ("openai:gpt-5.5", {"service_tier": "flex"}, {"service_tier": "flex"}, 75),
    ],
)
def test_a_dearer_tier_is_charged_and_reserved_for(ask, server, model, extra, fields, millionths):
    server.respond = lambda seen: Answer("Found it", fields=fields)
    request, budget = Request("Be brief.", "word " * 20, max_tokens=10, extra=extra), Budget(1)
    account = Account(budget, Price(input=1, output=5, cache_write=1.25), model)
    account.settle_reply(request, asyncio.run(account.reserve(request)), ask(model, request))
    assert budget.spent == pytest.approx(millionths / 1e6)
    assert asyncio.run(account.reserve(request)) >= budget.spent


def test_a_gateway_that_wants_max_completion_tokens_gets_it_from_then_on(ask, server):
    refusal = Answer("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", 400)
    server.respond = lambda seen: refusal if "max_tokens" in seen.body else None
    assert ask(GPT, PLAIN, PLAIN).text
    assert [seen.body.get("max_completion_tokens") for seen in server.seen] == [None, 256, 256]


def test_tokens_written_to_openais_cache_are_counted_apart(ask, server):
    details = {"cached_tokens": 100, "cache_write_tokens": 800}
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "prompt_tokens_details": details}
    server.respond = lambda seen: Answer(fields={"usage": usage})
    reply = ask(GPT)
    assert (reply.input_tokens, reply.cache_read_tokens, reply.cache_write_tokens) == (100, 100, 800)


@pytest.mark.parametrize(
    ("pattern", "unit", "reset", "refill"),
    [
        ("anthropic-ratelimit-input-tokens-{}", "input tokens", "2027-01-01T12:00:20Z", 2),
        ("x-ratelimit-{}-tokens", "tokens", "1m20s", 0.5),
        ("x-ratelimit-{}-requests", "requests", "500ms", 80),
        ("x-ratelimit-{}-requests", "requests", "soon", 1),
    ],
)
def test_rate_limit_headers_are_read(ask, server, pattern, unit, reset, refill):
    headers = {pattern.format(part): it for part, it in {"limit": 60, "remaining": 20, "reset": reset}.items()}
    server.respond = lambda seen: Answer(headers=headers | {"date": "Fri, 01 Jan 2027 12:00:00 GMT"})
    assert ask(CLAUDE).quotas == (Quota(unit, 60, 20, refill),)


def test_no_key_or_password_reaches_a_debug_log(ask, server, monkeypatch, caplog):
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, os.environ[name].replace("//", "//me:hunter%402@"))
    caplog.set_level(logging.DEBUG)
    for model in (CLAUDE, GPT, BEDROCK, VERTEX):
        ask(model)

    login, key = base64.b64encode(b"me:hunter@2").decode(), server.environment["ANTHROPIC_API_KEY"]
    assert [seen.headers["authorization"] for seen in server.seen[:2]] == [f"Basic {login}"] * 2
    assert server.seen[0].headers["x-api-key"] == key
    assert server.url in caplog.text
    for secret in ("hunter", login, key, server.environment["OPENAI_API_KEY"], *MADE_UP.values()):
        assert secret not in caplog.text


def test_choosing_imports_no_sdk(ask):
    script = f"""
import pathlib, sys
from pytest_activitylabels.models.choice import Credentials, choose_model
for name in {[CLAUDE, GPT, BEDROCK, VERTEX]}:
    choose_model(name, Credentials(pathlib.Path("nowhere")))
print(sorted(sys.modules.keys() & {{"anthropic", "openai", "boto3", "google.auth", "httpx2", "aiohttp"}}))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize(("model", "written"), [(CLAUDE, 1.25), (BEDROCK, 1.375), (VERTEX, 1.25), (GPT, 6.25)])
def test_each_provider_has_its_own_list_prices(model, written):
    config = VariantsFile.model_validate({"variants": {"v": {"instruction": "Hi."}}})
    assert price_of(model, config).cache_write == written


def test_a_version_that_would_differ_at_each_run_is_refused():
    def model(request):
        return "Found it"

    model.version = object()
    with pytest.raises(InputError, match="must be text or a number"):
        project_model(model)
