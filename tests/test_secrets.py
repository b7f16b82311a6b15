import json
import re

import pytest

from pytest_activitylabels.corpus.cases import Case
from pytest_activitylabels.importing.masking import mask_secrets
from pytest_activitylabels.records.run import protect_what_was_shown
from pytest_activitylabels.reports.lines import Line
from pytest_activitylabels.reports.rendering import html_environment, markdown_environment
from pytest_activitylabels.support import secrets
from pytest_activitylabels.support.secrets import masked, protect, protect_shown, redact, redact_known, secrets_in
from pytest_activitylabels.support.text import printable_lines, shortened

from .support.properties import given, st

# Assembled, so that no scanner takes this file for a leak.
KEY = "PRIVATE " + "KEY"
BEGIN, END = f"-----BEGIN RSA {KEY}-----", f"-----END RSA {KEY}-----"
BODY = "MIIE" + "ab3+Zq/9" * 7 + "wxyz"
TOKEN = "ghp_" + "a1B2" * 9
OPAQUE = "f3a9" * 8


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(secrets, "KNOWN", type(secrets.KNOWN)())


# What stands between « and » is the secret.
PLACES = [
    "DB_PASSWORD=«a$b&c»",
    "DB_PASSWORD=«a;b=c(d)e» ./start",
    "DB_PASSWORD=«$ecret!9»",
    "DB_PASSWORD=«it's-mine»\nDB_PORT=5432",
    'password = "«correct horse battery»"',
    "PASSWORD='«this is my pass word»' make",
    "  POSTGRES_PASSWORD: «plainwords»\n  POSTGRES_DB: shop",
    "  POSTGRES_PASSWORD: «plain words» # local",
    "POSTGRES_PASSWORD=«mysecretpassword»",
    "db:\n  password: «swordfish»\n  port: 5432",
    "password: «Xy(12!z»",
    "password: «123456»",
    "password: '«)a,b c»'",
    "user = ana\npassword = «swordfish»",
    f"api_key    = '«{OPAQUE}»'",
    "api_key\t= '«onlyletters»'",
    f"SECRET_KEY_BASE=«{OPAQUE * 9}» rails s",
    f"STRIPE_KEY=«{OPAQUE}»",
    f"My API key: «{OPAQUE}»",
    "mysql --password «swordfish» shop",
    "tool --db-password=«sword$fish» --verbose",
    'tool --password "«two words»"',
    '["tool", "--password", "«swordfish»"]',
    f"tool --token «{OPAQUE}»",
    "mysql -u root -p«swordfish» shop",
    "curl -s -u ana:«swordfish» localhost",
    f"Cookie: lang=en; session=«{OPAQUE}»; csrf=«{OPAQUE}»",
    f"Set-Cookie: id=«{OPAQUE}»; Domain=shop.example.com; HttpOnly",
    "curl -b 'sid=«abc123»' localhost",
    "/login?password=«swordfish»&user=ana",
    "Uid=sa;Pwd=«hunter2»;Database=shop",
    "postgres://app:«p@ss$1»@db/shop",
    "<password>«swordfish»</password>",
    "- name: DB_PASSWORD\n  value: «swordfish»",
    'getenv("DB_PASSWORD", "«swordfish»")',
    "Logged in with password «hunter2».",
    "İİ password=«hunter2»",
    f"Cloned with «{TOKEN}», twice",
    f"a.pem:1:«{BEGIN}\na.pem:2:{BODY}\na.pem:3:QQ==\na.pem:4:{END}»\nb.txt:1:kept",
    f"  1\t«{BEGIN}\n  2\tQUJD\n  3\t{END}»",
    f'key = "«{BEGIN}\\n" +\n  "{BODY}\\n" +\n  "{END}»"',
    f"«-----BEGIN PGP {KEY} BLOCK-----\nComment: mine (old)\n\n{BODY}\n=ab3Z\n-----END PGP {KEY} BLOCK-----»",
    f"«{BEGIN}\n{BODY}\nMIIE»…",
    f"7: «{BODY}\n8: {END}»",
]


@pytest.mark.parametrize("place", PLACES)
def test_the_whole_secret_is_masked_and_nothing_else(place):
    text, expected = re.sub("[«»]", "", place), re.sub("(?s)«.*?»", "[masked]", place)
    assert masked(text)[0] == expected
    assert masked(expected) == (expected, [])


@pytest.mark.parametrize("place", PLACES)
def test_so_it_is_inside_a_json_string(place):
    quoted = json.dumps({"output": place}, ensure_ascii=False)
    assert masked(re.sub("[«»]", "", quoted))[0] == re.sub("«.*?»", "[masked]", quoted)


ORDINARY = """\
max_tokens: 256, input_tokens=12345678
Enter your password: now
Reset password: email sent
password = input("Password: ") + "x"
connect(password=password, api_key=api_key, token=self.token)
    password = args.password
    password: Optional[str] = None
    password: str
token = get_token2()
DB_PASSWORD=$DB_PASSWORD API_TOKEN=${{ secrets.API_TOKEN }} PASSWORD=<password>
DB_PASSWORD: must be set
OPENAI_API_KEY=your-key-here
ANTHROPIC_API_KEY=sk-ant-...
PASSWORD_FILE=/run/secrets/db PWD=/home/ana OLDPWD=/tmp
--password PASSWORD  the password to use
docker login --password-stdin registry
"next_page_token": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"
{"token": "identifier", "key": "2f1c9a7e5b3d4f6a8c0e"}
pass: 118, passed=1234, bypass=always
Cookie: theme=dark
Moved the password sha256 hashes to argon2
Rotated the API key and reset 3 passwords
leak:password, leak:API key
postgres://app:${PASSWORD}@db and http://localhost:8080/@me
"""


@pytest.mark.parametrize("text", [*ORDINARY.splitlines(), f'if line == "{BEGIN}":'])
def test_ordinary_text_is_left(text):
    assert secrets_in(text) == []


def test_a_field_is_masked_by_its_name():
    findings = []
    data = {"password": "two words", "apiKey": "short", "token": "word", "env": {"Cookie": "a=b", "SECRET": "$SECRET"}}
    assert mask_secrets(data, findings) == data | {
        "password": "[masked]",
        "apiKey": "[masked]",
        "env": {"Cookie": "[masked]", "SECRET": "$SECRET"},
    }
    assert [place for place, _ in findings] == [("password",), ("apiKey",), ("env", "Cookie")]


PIECES = [*"=:\"'\\ \n$&;<>,-(İ", "password", "API_KEY", "token", "cookie", "--", "://", "@", "a1", BEGIN, END, BODY]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_secrets_are_pieces_of_the_text_that_lie_apart(text):
    end = 0
    for secret in secrets_in(text):
        assert secret.start >= end
        assert text[slice(*secret.span)] == secret.value != ""
        end = secret.span[1]


def test_a_credential_goes_in_each_of_its_forms():
    protect('made/up"credential')
    protect("https://ana:sword%21fish@proxy.example.com/v1")
    for form in ('made/up"credential', "made%2Fup%22credential", 'made/up\\"credential', "YW5hOnN3b3JkIWZpc2g="):
        assert redact(f"x{form}, y") == redact_known(f"x{form}, y") == "x[redacted], y"
    assert redact("sword!fish at proxy.example.com") == "[redacted] at proxy.example.com"


def test_credentials_in_the_environment_need_no_call(monkeypatch):
    assert redact("made-up-credential") == "made-up-credential"
    monkeypatch.setenv("JUDGE_API_KEY", "made-up-credential")
    monkeypatch.setenv("LOCAL_API_KEY", "ollama")
    assert redact_known("made-up-credential for ollama") == redact("made-up-credential for ollama")
    assert redact("made-up-credential for ollama") == "[redacted] for ollama"


def test_what_a_prompt_shows_as_secret_is_redacted_but_stored():
    steps = ["DB_PASSWORD=hunter2\nPOSTGRES_PASSWORD=postgres", {"input": {"api_key": f"live-{OPAQUE}"}}]
    protect_shown(steps)
    assert (
        redact("Hunter2 opened postgres ⚑ ungrounded:hunter2") == "[redacted] opened postgres ⚑ ungrounded:[redacted]"
    )
    assert redact(f"Cut off at live-{OPAQUE[:14]}") == "Cut off at [redacted]"
    assert redact(f"Quoted {OPAQUE} alone") == "Quoted [redacted] alone"
    assert redact("Met hunter23") == "Met hunter23"
    assert redact_known(f"hunter2 {TOKEN}") == f"hunter2 {TOKEN}"


@pytest.mark.parametrize(
    "step",
    [
        {"intent": "Try DB_PASSWORD=hunter2"},
        {"reasoning": ["It has DB_PASSWORD=hunter2"]},
        {"calls": [{"tool": "login", "input": {"login": {"password": "hunter2"}}}]},
        {"calls": [{"tool": "env", "output": ["DB_PASSWORD=hunter2"]}]},
        {"calls": [{"tool": "env", "error": "DB_PASSWORD=hunter2"}]},
        {"verbatim": "İ DB_PASSWORD=hunter2"},
        {"intent": "Log in", "turns": [{"role": "user", "content": "DB_PASSWORD=hunter2"}]},
        {"intent": "Log in", "production": "Set DB_PASSWORD=hunter2"},
        {"vars": {"dbPassword": "hunter2"}},
    ],
    ids=lambda step: json.dumps(step)[-50:],
)
def test_any_part_of_a_step_can_show_a_secret(step):
    protect_what_was_shown([Case.model_validate({"steps": [step]})])
    assert redact("Logged in with hunter2") == "Logged in with [redacted]"


def test_a_password_that_is_a_word_does_not_break_a_page():
    protect_shown(["DB_PASSWORD=label"])
    assert secrets.redact_data({"label": ["label", 1]}) == {"label": ["[redacted]", 1]}


def test_shortening_leaves_no_start_of_a_key():
    assert shortened(f"Cloned with {TOKEN} and went on", 24) == "Cloned with [redacted] …"


@pytest.mark.parametrize(
    "show",
    [
        lambda text: str(Line(text)),
        printable_lines,
        lambda text: markdown_environment().from_string("{{ it }}").render(it=text),
        lambda text: html_environment().from_string("{{ it }}{{ [it] }}").render(it=text),
        lambda text: html_environment().from_string("{{ it | tojson }}").render(it={text: [(1, text)]}),
    ],
)
def test_every_way_out_redacts(show):
    protect_shown(["DB_PASSWORD=hunter2"])
    shown = show(f"Used {TOKEN} and hunter2 on {BEGIN}\n{BODY}\n{END}")
    assert "redacted" in shown
    assert not any(secret in shown for secret in ("a1B2", "hunter2", "ab3"))


CRASHING_CHECK = """
import os

def mine(context):
    if "two" in context.prompt:
        raise RuntimeError(f"the judge refused {os.environ['JUDGE_API_KEY']}")

def pytest_activitylabels_checks():
    return {"mine": mine}
"""


def test_no_secret_gets_out_of_any_command(project, server):
    credential = "made-up-" + "credential"
    project.environment["JUDGE_API_KEY"] = credential
    project.write("conftest.py", CRASHING_CHECK)
    project.corpus("thresholds: {punct: 0}", two=1)
    project.write("corpus/cases/one.json", {"steps": [{"calls": [{"tool": "env", "output": "DB_PASSWORD=hunter2"}]}]})
    server.respond = lambda seen: f"Hunter2 and {TOKEN} opened ##[error] for @ana, number {server.count}."

    shown = {"sweep": project.sweep("--junitxml=junit.xml").expect(1, "the judge refused [redacted]").text}
    record = project.record_files[-1]
    shown |= {name: project.read(name) for name in ("junit.xml", "results/latest.md", "results/latest.html")}
    shown["rescore"] = project.cli("rescore").expect(1, "the judge refused [redacted]").text
    shown |= {f"rescored {name}": project.read(f"results/{name}") for name in ("latest.md", "latest.html")}
    shown["compare"] = project.cli("compare", record, record, "--markdown", "compare.md").text + project.read(
        "compare.md"
    )
    project.cli("review").expect(0)
    shown["review"] = project.read("results/review.html")

    for name, text in shown.items():
        assert "redacted" in text, name
        assert not re.search(f"(?i)hunter2|a1B2|{credential}", text), name
    assert "##[" not in shown["sweep"] + shown["rescore"] + shown["results/latest.md"]
    assert "@ana" not in shown["results/latest.md"]
    assert credential not in record.read_text(encoding="utf-8")
    assert project.records[0]["label"].startswith(f"Hunter2 and {TOKEN}")
