"""A variant describes the whole call: the project's builder and parser, request fields and models."""

import json

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.corpus.parsing import parsed
from pytest_activitylabels.corpus.variants import Parse

from .support.project import ROOT
from .support.properties import given, st

APP = """
SYSTEM = "You write titles."

def system():
    return SYSTEM + " Briefly."

def build(step, previous):
    return f"{step.calls[0].output} after {len(previous)}"

def messages(step, previous):
    return [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": [{"type": "text", "text": step.calls[0].output}]},
        {"role": "assistant", "content": "Title:"},
    ]

def listing(step, previous):
    return "Calls:" + "".join(call.tool for call in step.calls)

def nothing(step, previous):
    return None

def parse(reply):
    return reply.split("TITLE=")[1]
"""


def with_variant(scripted, settings, **cases):
    scripted.corpus(**cases).write("app.py", APP)
    scripted.write("corpus/variants.yaml", f"variants:\n  v: {{{settings}}}")
    return scripted


def test_the_projects_functions_give_the_instruction_and_the_prompt(scripted):
    settings = 'source: {python: "app:system"}, prompt: {python: "app:build"}, request: {stop_sequences: [END]}'
    with_variant(scripted, settings, chain=3).sweep()

    assert [it.prompt for it in scripted.asked] == [f"chain step {at + 1} after {at}" for at in range(3)]
    assert (scripted.asked[0].system, scripted.asked[0].extra) == (
        "You write titles. Briefly.",
        {"stop_sequences": ["END"]},
    )


def test_numbers_and_booleans_are_sent_as_people_type_them(scripted):
    request = "{store: False, presence_penalty: 1.0, stop: [no, '1.0', 'False'], user: 007}"
    with_variant(scripted, f"instruction: 1.10, temperature: 0.0, top_p: .90, request: {request}", one=1).sweep()
    (sent,) = scripted.asked
    assert (sent.system, sent.sampling) == ("1.10", {"temperature": 0, "top_p": 0.9})
    assert sent.extra == {"store": False, "presence_penalty": 1, "stop": ["no", "1.0", "False"], "user": "007"}


def test_a_builder_may_give_messages(scripted):
    with_variant(scripted, 'source: {python: "app:SYSTEM"}, prompt: {python: "app:messages"}', one=1).sweep()

    sent = [
        {"role": "user", "content": [{"type": "text", "text": "one step 1"}]},
        {"role": "assistant", "content": "Title:"},
    ]
    assert scripted.asked[0].messages == scripted.stored["prompts"][0][1] == sent
    scripted.cli("rescore").expect(0)


def test_a_steps_earlier_turns_are_sent(scripted):
    turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    scripted.corpus(one=1).write("corpus/cases/one.json", {"steps": [{"turns": turns, "verbatim": "Name this chat"}]})
    scripted.sweep(variants="baseline")
    assert scripted.asked[0].messages == [*turns, {"role": "user", "content": "Name this chat"}]


def test_a_template_may_be_a_file_and_write_json(scripted):
    with_variant(scripted, "instruction: Hi., template: {file: prompt.j2}", é=1)
    scripted.write("corpus/prompt.j2", b"\xef\xbb\xbf{{ calls | tojson }}\r\n{{ calls[0].tool }}\r\n")
    scripted.sweep()
    assert scripted.asked[0].prompt == '[{"tool": "shell", "input": "é", "output": "é step 1", "error": null}]\nshell'


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('prompt: {python: "app:absent"}', "variants.v.prompt: cannot import app:absent"),
        ('prompt: {python: "app:SYSTEM"}', "app:SYSTEM is a str, not a function"),
        ('prompt: {python: "app:nothing"}', "must give text, or a list of messages"),
        ('prompt: {python: "app:parse"}', "app:parse failed: TypeError"),
        ('prompt: {python: "app:messages"}', "a system message other than the instruction"),
        ('prompt: {python: "app:build"}, template: x', "a `prompt` or a `template`, not both"),
        ("template: {file: absent.j2}", "variants.v.template: .*absent.j2: cannot be read"),
        ('parse: {python: "app:absent"}', "variants.v.parse: cannot import"),
        ("parse: {}", "must be {json: KEY}"),
        ("request: {model: other}", "`model` cannot be set here"),
    ],
)
def test_a_faulty_variant_is_refused_before_any_request(scripted, settings, message):
    with pytest.raises(InputError, match=message):
        with_variant(scripted, f"instruction: Hi., {settings}").sweep()
    assert not scripted.asked


@pytest.mark.parametrize(
    ("parse", "reply", "label"),
    [
        ({"json": "title"}, '{"title": "A \\"b\\""}', 'A "b"'),
        ({"json": "title"}, '```json\n{"title": "A"}\n```', "A"),
        ({"json": "title"}, 'Here it is:\n```\n{"title": "A"}\n```\nEnjoy', "A"),
        ({"json": "title"}, '{"title": "Use ``` and ``` for code"}', "Use ``` and ``` for code"),
        ({"json": "chat.title"}, '{"chat": {"title": "A"}}', "A"),
        ({"json": "title", "strip": "think"}, '<think>{}</think>\n{"title": "A"}', "A"),
        ({"strip": "think"}, "<think>\nHm.\n</think>\n\nA", "A"),
        ({"strip": "think"}, "Hm.</think>A", "A"),
        ({"strip": "think"}, "A", "A"),
        ({"strip": "think"}, "<think>Hm, and", None),
        ({"json": "title"}, "A", None),
        ({"json": "title"}, '{"name": "A"}', None),
        ({"json": "title"}, '{"title": null}', None),
        ({"json": "title"}, "[" * 100_000, None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_parse(parse, reply, label):
    found, error = parsed(reply, Parse.model_validate(parse), {})
    assert (found, bool(error)) == ((reply, True) if label is None else (label, False))


@given(st.text(), st.booleans())
def test_any_text_survives_json_and_a_fence(title, fenced):
    reply = json.dumps({"title": title})
    assert parsed(f"```json\n{reply}\n```" if fenced else reply, Parse(json="title"), {}) == (title, None)


def test_an_unparsed_reply_is_flagged_and_rescore_parses_again(scripted):
    scripted.respond = lambda request: "TITLE=Found the first chain step"
    result = with_variant(scripted, "instruction: Hi., history: 3, parse: {json: title}", chain=2).sweep()

    assert [it.name for it in result.failures] == ["threshold[v-unparsed]"]
    assert "the reply is not JSON" in result.records[0].reasons["unparsed"]
    assert "Previous headers" not in scripted.asked[1].prompt

    with_variant(scripted, 'instruction: Hi., history: 3, parse: {python: "app:parse"}', chain=2)
    scripted.cli("rescore").expect(0)
    assert "TITLE" not in scripted.read("results/latest.md")


def test_rescore_does_not_put_a_new_parser_on_replies_to_an_older_request(scripted):
    with_variant(scripted, "instruction: Hi.", one=1).sweep()
    with_variant(scripted, "instruction: Reply in JSON., parse: {json: title}", one=1)
    scripted.cli("rescore").expect(0)


def test_each_variant_runs_on_each_model_under_that_models_limits(scripted):
    scripted.corpus("  pinned: {instruction: Hi., model: c}\nmodels: {b: {thresholds: {len: 0}}}", one=1)
    scripted.write("corpus/variants.yaml", scripted.read("corpus/variants.yaml").replace("\npinned", "\n  pinned"))
    scripted.responders = {name: lambda request, name=name: name for name in "abc"}
    result = scripted.sweep(model="a,b")

    assert [(it.variant, it.label) for it in result.records] == [
        ("baseline@a", "a"),
        ("baseline@b", "b"),
        ("shipping@a", "a"),
        ("shipping@b", "b"),
        ("pinned", "c"),
    ]
    assert [it.name for it in result.failures] == ["threshold[baseline@b-len]", "threshold[shipping@b-len]"]
    assert result.run.manifest.control == "baseline@a"
    with pytest.raises(InputError, match="--model has no effect"):
        scripted.sweep(model="a", variants="pinned")


def test_models_are_priced_apart_under_one_budget(scripted):
    scripted.corpus("models: {a: {price: {input: 1000, output: 0}}, b: {price: {input: 3000, output: 0}}}", one=1)
    run = scripted.sweep(model="a,b", variants="baseline").run
    assert [run.dollars([record]) for record in run.records] == pytest.approx([0.1, 0.3])

    run = scripted.sweep(model="a,b", samples=20, max_cost=2).run
    assert 1.4 < run.dollars(run.records) <= 2
    assert "--max-cost" in run.manifest.stopped


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{{ 'a' * 10 ** 11 }}", "MemoryError"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "past the limit of"),
    ],
)
def test_a_stored_template_cannot_crash_hang_or_fill_memory(scripted, template, message):
    stored = json.loads((ROOT / "tests/released/v1/record.json").read_bytes())
    stored["manifest"]["variants"]["shipping"]["template"] = template
    scripted.write("old.json", stored)
    scripted.cli("rescore", "old.json").expect(2, "old.json: manifest.variants.shipping", message)

    scripted.corpus().sweep()
    stored = scripted.stored
    stored["manifest"]["variants"]["shipping"]["template"] = template
    scripted.write("corpus/variants.yaml", scripted.read("corpus/variants.yaml").replace("history: 3", "history: 0"))
    old = scripted.sweep(against=scripted.write("new.json", stored)).run.manifest.investigation.askable["shipping"]
    assert old.template is None, "the gate sends the stored prompts again in its place"


def test_a_stored_record_cannot_name_code_to_run(scripted):
    scripted.corpus().sweep()
    scripted.write("trap.py", "open('sprung', 'w').close()\ndef build(step, previous): return 'x'")
    stored = scripted.stored
    stored["manifest"]["variants"]["shipping"] |= {key: {"python": "trap:build"} for key in ("prompt", "parse")}
    stored["manifest"]["variants"]["shipping"]["instruction"] = "An older instruction."
    scripted.sweep(against=scripted.write("run.json", stored))
    scripted.cli("rescore", "run.json")

    assert not (scripted.root / "sprung").exists()


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "from helpers import *", "helpers.py": "HOOK"},
        {"conftest.py": "pytest_plugins = ['helpers']", "helpers.py": "HOOK"},
        {"corpus/conftest.py": "HOOK"},
        {"tests_own/__init__.py": "", "tests_own/conftest.py": "from .more import *", "tests_own/more.py": "HOOK"},
    ],
)
def test_rescore_finds_a_new_check_however_it_reaches_a_conftest(scripted, files):
    scripted.corpus().sweep()
    for name, text in files.items():
        scripted.write(
            name, text.replace("HOOK", "def pytest_activitylabels_checks(): return {'mine': lambda it: True}")
        )
    scripted.corpus("thresholds: {mine: 0}").cli("rescore").expect(1, "mine on 5 of 5 labels")


def test_a_conftest_that_cannot_be_imported_is_named(scripted):
    scripted.corpus().sweep()
    scripted.write("conftest.py", "import absent_module")
    scripted.cli("rescore").expect(2, "conftest.py: ModuleNotFoundError")


@pytest.mark.parametrize("settings", ["instruction: ''", "template: 'Name it: {{ calls[0].output }}'"])
def test_a_call_may_have_no_system_prompt(scripted, settings):
    with_variant(scripted, settings, one=1).sweep()
    assert scripted.asked[0].system == ""
    scripted.cli("rescore").expect(0)


@pytest.mark.parametrize(
    ("settings", "step", "message"),
    [
        (
            'prompt: {python: "app:listing"}',
            {"verbatim": "Captured"},
            "variants.v.prompt: step odd has only `verbatim`",
        ),
        ("template: 'Of {{ vars.chat }}'", {"vars": {"chat": None}}, "variants.v.template: `chat` is null in step odd"),
    ],
)
def test_a_prompt_that_would_lose_its_step_is_refused_before_any_request(scripted, settings, step, message):
    with_variant(scripted, f"instruction: Hi., {settings}", odd=1).write("corpus/cases/odd.json", {"steps": [step]})
    with pytest.raises(InputError, match=message):
        scripted.sweep()
    assert not scripted.asked


def test_fast_mode_doubles_the_reported_cost_and_cannot_overrun_the_limit(scripted):
    with_variant(scripted, "instruction: Hi., model: claude-opus-5, max_tokens: 10, request: {speed: fast}", one=1)
    run = scripted.sweep(samples=100, max_cost=0.02).run
    billed = len(scripted.asked) * (100 * 10 + 10 * 50) / 1e6
    assert 0.015 < billed <= 0.02
    assert run.dollars(run.records) == pytest.approx(billed)
