import csv
import gzip
import io
import json
from pathlib import Path

import pytest
import yaml

from pytest_activitylabels.corpus.case_files import case_paths, load_cases
from pytest_activitylabels.support.secrets import masked
from pytest_activitylabels.support.yaml_files import parse_yaml, yaml_text

from .support.properties import given, st
from .support.reference import reference_file
from .support.traces import CHAT

HISTORY = "Previous headers in this run (most recent last):\n- Found it\n- Fixed it\n\n"
AWKWARD = "Tool calls: \r\n- shell(ls) → 😀\x1b[0m\x00\t\n  indented # not: a comment\u2028\n\nLabel:"


@pytest.fixture
def imported(scripted):
    def imported(content, *arguments, name="export.json"):
        scripted.write(name, content)
        scripted.cli("import", name, *arguments).expect(0)
        return steps_by_case(scripted)

    return imported


def steps_by_case(project, corpus="corpus"):
    cases = load_cases(project.root / corpus, [])[0].values()
    return {case.id: [step.model_dump(exclude_defaults=True) for step in case.steps] for case in cases}


def observation(number, session, **fields):
    return {
        "id": f"o{number}",
        "traceId": f"t{number}",
        "sessionId": session,
        "type": "GENERATION",
        "name": "label",
        "startTime": f"2026-08-01T09:00:0{number}.000Z",
        "input": [
            {"role": "system", "content": "Instruction"},
            {"role": "user", "content": f"{HISTORY}{AWKWARD}{number}"},
        ],
        "output": {"role": "assistant", "content": f"Label {number}"},
    } | fields


OBSERVATIONS = [
    observation(2, "s1"),
    observation(3, None, input=f"{AWKWARD}3", output="Label 3"),
    observation(1, "s1"),
    observation(4, "s1", type="SPAN"),
    observation(5, "s1", name="agent"),
]
FROM_OBSERVATIONS = {
    case: [{"id": f"o{it}", "verbatim": f"{AWKWARD}{it}", "production": f"Label {it}"} for it in numbers]
    for case, numbers in (("s1", (1, 2)), ("t3", (3,)))
}
ROWS = [
    {"id": it["id"], "trace_id": it["traceId"], "session_id": it["sessionId"], "type": it["type"], "name": it["name"]}
    | {
        "start_time": it["startTime"].replace("T", " ")[:-1],
        "input": json.dumps(it["input"]),
        "output": json.dumps(it["output"]),
    }
    for it in OBSERVATIONS
]


def as_csv(delimiter):
    writer = csv.DictWriter(text := io.StringIO(), list(ROWS[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(ROWS)
    return f"\ufeff{text.getvalue()}\r\n".encode()


@pytest.mark.parametrize(
    "content",
    [
        OBSERVATIONS,
        {"data": OBSERVATIONS, "meta": {}},
        "\r\n\r\n".join(map(json.dumps, ROWS)).encode(),
        as_csv(","),
        as_csv(";"),
    ],
    ids=["bare", "under data", "JSON Lines", "CSV", "CSV with semicolons"],
)
def test_every_langfuse_form_gives_the_same_cases(imported, content):
    assert imported(content, "--name", "label", name="my export.txt") == FROM_OBSERVATIONS


@pytest.mark.slow
def test_the_langfuse_fixture_uses_that_packages_field_names():
    from langfuse.api import ObservationV2
    from langfuse.api.core.pydantic_utilities import parse_obj_as

    known = parse_obj_as(ObservationV2, OBSERVATIONS[0] | {"projectId": "p"})
    assert not known.model_extra
    assert (known.trace_id, known.session_id, known.start_time.second) == ("t2", "s1", 2)


def test_captured_prompts_reach_the_model_byte_for_byte(scripted, imported):
    captured = [{"id": "a", "traceId": "t", "prompt": HISTORY + AWKWARD, "productionLabel": "no"}]
    assert imported(captured, "--case", "прогон") == {"прогон": [{"id": "a", "verbatim": AWKWARD, "production": "no"}]}
    scripted.cli("init").expect(0)
    scripted.sweep(variants="baseline", samples=1)
    assert [it.prompt for it in scripted.asked] == [AWKWARD]


STEPS = [
    {
        "id": "1",
        "intent": "Looking.",
        "reasoning": ["Hmm."],
        "calls": [{"tool": "ls", "input": {"path": "/"}, "output": "a\nb"}, {"tool": "cat", "input": {}, "output": ""}],
    },
    {"id": "2", "intent": "Looking.", "calls": [{"tool": "rm", "input": {}, "output": "denied"}]},
]


@pytest.mark.slow
def test_an_anthropic_transcript(imported):
    from anthropic import types

    def use(name, **input):
        return types.ToolUseBlock(type="tool_use", id=name, name=name, input=input).to_dict()

    def result(name, **fields):
        assert {"tool_use_id", *fields} <= set(types.ToolResultBlockParam.__annotations__)
        return {"type": "tool_result", "tool_use_id": name, **fields}

    thinking = types.ThinkingBlock(type="thinking", thinking="Hmm.", signature="s").to_dict()
    blocks = [types.TextBlock(type="text", text=text).to_dict() for text in ("Looking.", "a", "b", "Private words")]
    messages = [
        {"role": "user", "content": "Private words"},
        {"role": "assistant", "content": [thinking, blocks[0], use("ls", path="/"), use("cat")]},
        {"role": "user", "content": [result("cat"), result("ls", content=blocks[1:3]), blocks[3]]},
        {"role": "assistant", "content": [use("rm")]},
        {"role": "user", "content": [result("rm", content="denied", is_error=True)]},
        {"role": "assistant", "content": "Done."},
    ]
    failed = STEPS[1] | {"calls": [{"tool": "rm", "input": {}, "error": "denied"}]}
    assert imported({"system": "x", "messages": messages}) == {"export": [STEPS[0], failed]}


@pytest.mark.slow
def test_an_openai_transcript(imported):
    from openai.types import chat

    def turn(content, **calls):
        made = [
            {"id": f"call_{at}", "type": "function", "function": {"name": name, "arguments": text}}
            for at, (name, text) in enumerate(calls.items())
        ]
        return chat.ChatCompletionMessage(role="assistant", content=content, tool_calls=made).to_dict()

    def result(at, content):
        assert "tool_call_id" in chat.ChatCompletionToolMessageParam.__annotations__
        return {"role": "tool", "tool_call_id": f"call_{at}", "content": content}

    messages = [
        {"role": "user", "content": "Private words"},
        turn("Looking.", ls='{"path": "/"}', cat="{}") | {"reasoning_content": "Hmm."},
        result(0, "a\nb"),
        result(1, ""),
        turn(None, rm="{}"),
        result(0, "denied"),
    ]
    assert imported(messages) == {"export": STEPS}


def test_rows_and_conversations_are_a_case_each(imported):
    imported([{"prompt": "Name A", "expected": "Kettle"}, {"prompt": "Name B"}], name="rows.json")
    silent = [CHAT[0], *CHAT[3:]]
    cases = imported("\n".join(json.dumps({"messages": it}) for it in (CHAT, silent)), name="chats.jsonl")
    assert cases["rows-1"] == [{"id": "1", "verbatim": "Name A", "expect": {"mentions": ["Kettle"]}}]
    assert {name: [it.get("intent") for it in steps] for name, steps in cases.items()} == {
        "chats-1": ["Looking.", "Looking."],
        "chats-2": [None],
        "rows-1": [None],
        "rows-2": [None],
    }


TALK = [{"role": "user", "content": "Flat bread?"}, {"role": "assistant", "content": "Old yeast."}]


def test_every_turn_of_a_generation_is_sent(scripted, imported):
    sent = [*TALK, {"role": "user", "content": "Name the chat."}]
    imported([observation(1, "s", input=[{"role": "system", "content": "Production's own"}, *sent])])
    scripted.write("corpus/variants.yaml", "variants: {baseline: {instruction: Name it.}}")
    assert [it.prompt for it in scripted.sweep(samples=1).records] == [sent]


def test_a_chat_is_a_case_for_titles_with_or_without_a_prompt_of_your_own(scripted, imported):
    scripted.write("title_builder.py", "def build(step, previous):\n    return step.vars['turns'][1]['text']\n")
    own = {"templated": {"template": "{{ turns[0].text }}"}, "built": {"prompt": {"python": "title_builder:build"}}}
    variants = {name: {"instruction": "Name it."} | it for name, it in ({"baseline": {}} | own).items()}
    scripted.write("corpus/variants.yaml", json.dumps({"variants": variants}))
    assert imported({"title": "Bread", "messages": TALK})["export"][0]["production"] == "Bread"
    assert {it.variant: it.prompt for it in scripted.sweep(samples=1).records} == {
        "baseline": "User: Flat bread?\nAssistant: Old yeast.\n\nTitle:",
        "templated": "Flat bread?",
        "built": "Old yeast.",
    }


def test_a_sessions_later_traces_do_not_repeat_its_calls(imported):
    turns = [observation(at, "s", input=CHAT[:at], output=CHAT[at]) for at in (1, 3, 5)]
    cases = imported([*turns, observation(6, "s")])
    assert [[call["output"] if "output" in call else call["error"] for call in it["calls"]] for it in cases["s"]] == [
        ["a"],
        ["denied"],
    ]
    assert [it["production"] for it in cases["s-prompts"]] == ["Label 6"]


def test_an_agents_run_that_made_no_call_asks_for_no_title(scripted, imported):
    assert set(imported([{"id": "works", "messages": CHAT}, {"id": "talks", "messages": TALK}])) == {"works"}
    scripted.write("later.json", TALK)
    scripted.cli("import", "later.json").expect(2, "left out 1 chat with no tool call", "--titles")
    scripted.write("scored.json", {"task_id": "refund", "reward": 0, "messages": TALK})
    scripted.cli("import", "scored.json", "--corpus", "empty").expect(2, "left out 1 chat with no tool call")


def test_an_agents_generation_that_made_no_call_is_no_prompt(imported):
    role = {"role": "system", "content": "You are an agent."}
    works = observation(1, "works", input=[role, *CHAT[:3]], output=CHAT[3])
    talks = observation(2, "talks", input=[role, TALK[0]], output=TALK[1])
    assert set(imported([talks, works, observation(3, "labels")])) == {"works", "labels"}


def test_any_conversation_can_be_taken_for_a_title(imported):
    cases = imported([{"id": "works", "messages": CHAT}, {"id": "talks", "messages": TALK}], "--titles")
    assert {name: steps[0]["verbatim"][-6:] for name, steps in cases.items()} == {"works": "Title:", "talks": "Title:"}


@pytest.mark.parametrize(
    "show",
    [
        lambda path, text: f"read_file({json.dumps({'path': path})}) → {json.dumps(text)}",
        lambda path, text: f"Looked at {path} and saw: {text[:150]}",
    ],
    ids=["as JSON", "clipped and without the tool's name"],
)
def test_a_batch_keeps_the_label_whose_prompt_shows_it(imported, show):
    files = {"a.py": "первый\nфайл " + "x y z " * 90, "b.py": "def second(): return some_other(value)", "c.py": "pass"}
    tools = [
        observation(at, "s", type="TOOL", name="read_file", input={"path": path}, output=text)
        for at, (path, text) in enumerate(files.items(), start=1)
    ]
    # The labels arrive late and out of order, and the last batch gets none.
    labels = [
        observation(at, "s", input=show(path, files[path]), output=f"Read {path}")
        for at, path in ((4, "b.py"), (5, "a.py"))
    ]
    title = observation(6, "s", input="User: What is in c.py?\nTitle:", output="A file")
    cases = imported([it | {"traceId": "t"} for it in (*tools, *labels, title)])
    assert [it.get("production") for it in cases["s"]] == ["Read a.py", "Read b.py", None]
    assert [it["production"] for it in cases["s-prompts"]] == ["A file"]


def test_a_call_made_again_later_in_a_session_is_kept(imported):
    runs = [observation(at, "s", input=[*CHAT[:2], CHAT[2] | {"content": f"run {at}"}]) for at in (1, 2)]
    assert [it["calls"][0]["output"] for it in imported(runs)["s"]] == ["run 1", "run 2"]


def test_several_files_a_folder_gzip_and_a_hook(scripted):
    scripted.conftest("""
        def pytest_activitylabels_traces(path):
            if path.suffix == ".chat":
                return ([{"role": "user", "content": line}] for line in path.read_text().splitlines())
    """)
    scripted.write("logs/deep/a.jsonl.gz", gzip.compress(json.dumps(observation(2, "s")).encode()))
    scripted.write("logs/settings.json", {"model": "x"})
    scripted.write("logs/empty.json", b"")
    scripted.write("logs/own.chat", "Hello")
    scripted.write("b.json", [observation(1, "s")])
    scripted.cli("import", "logs", "b.json", "logs/own.chat").expect(
        0, "passed over 2 files of no known format, as at logs/empty.json"
    )
    assert {name: [it["id"] for it in steps] for name, steps in steps_by_case(scripted).items()} == {
        "own": ["1"],
        "s": ["o1", "o2"],
    }


def test_a_hook_that_fails_is_blamed(scripted):
    scripted.conftest("def pytest_activitylabels_traces(path):\n    yield 1 / 0")
    scripted.cli("import", "x.chat").expect(2, "x.chat: pytest_activitylabels_traces failed: ZeroDivisionError")


def test_a_sample_is_seeded_and_varied_and_keeps_failures_and_long_batches(scripted):
    def run(name, tool="ls", calls=1, failed=False):
        made = [{"type": "tool-" + tool, "toolCallId": "c", "errorText": "no" if failed else None}] * calls
        return {"id": name, "messages": [{"role": "assistant", "parts": made}]}

    rare = [run("failed", failed=True), run("long", calls=9), run("other", tool="rm")]
    scripted.write("runs.json", [*(run(f"plain-{at}") for at in range(100)), *rare])

    def sample(corpus, *arguments):
        scripted.cli("import", "runs.json", "--sample", 6, "--corpus", corpus, *arguments).expect(0, "sampled 6 of 103")
        return set(steps_by_case(scripted, corpus))

    chosen, reseeded = sample("a"), sample("b", "--seed", 1)
    assert chosen == sample("c") != reseeded
    assert (len(chosen), chosen & reseeded >= {"failed", "long", "other"}) == (6, True)


def test_an_import_says_what_a_sweep_would_cost(scripted):
    scripted.write("corpus/variants.yaml", "variants: {baseline: {instruction: A}, other: {instruction: B}}")
    scripted.write("export.json", CHAT)
    scripted.cli("import", "export.json").expect(0, "4 requests to", "estimated cost $")


def test_the_cost_of_a_large_import_is_scaled_up(scripted, monkeypatch):
    monkeypatch.setattr("pytest_activitylabels.api.import_traces._STEPS_TO_COST", 4)
    scripted.write("corpus/variants.yaml", "variants: {baseline: {instruction: A}}")
    scripted.write("export.json", [CHAT] * 6)
    scripted.cli("import", "export.json").expect(0, "(scaled up from 2 of the cases): 12 requests to")


def test_every_reference_file_goes_in_as_it_is(scripted):
    for path in reference_file("traces").glob("*/*"):
        scripted.cli("import", path, "--corpus", path.name).expect(0)
        steps = [step for steps in steps_by_case(scripted, path.name).values() for step in steps]
        assert steps
        assert not any(it.get(key, "").startswith(("{", "[")) for it in steps for key in ("verbatim", "production"))


def test_a_case_is_never_overwritten(scripted, imported):
    imported(OBSERVATIONS[:1])
    before = scripted.read("corpus/cases/s1.yaml")
    scripted.cli("import", "export.json").expect(2, "already holds this case")
    scripted.write("export.json", OBSERVATIONS)
    scripted.cli("import", "export.json").expect(2, "s1.yaml: already exists")
    assert [path.read_text(encoding="utf-8") for path in case_paths(scripted.root / "corpus")] == [before]
    assert set(imported([OBSERVATIONS[0], observation(7, "../../s2")])) == {"s1", "s2"}


@pytest.mark.slow
def test_a_very_long_chain_goes_on_in_a_second_case(imported):
    cases = imported([{"id": "same", "prompt": f"Prompt {number}"} for number in range(2003)])
    assert {name: len(steps) for name, steps in cases.items()} == {"export": 2000, "export-2": 3}


SECRETS = [
    ("key={}", "sk-ant-api03-" + "aB3" * 10),
    ('{{"note":"a\\n{}"}}', "ghp_" + "a1" * 18),
    ("id {}", "AKIA" + "A1" * 8),
    ("post to hooks.slack.com/services/{}", "T000/B000/" + "x" * 20),
    ("client_secret: {}", "abcd1234efgh"),
    ("Authorization: Bearer {}", "abc123def456"),
    ("postgres://app:{}@db/shop", "hunter2"),
    ("DB_PASSWORD={}", "swordfish"),
    ("{}", "-----BEGIN RSA PRIVATE KEY-----\nQUJD\n-----END RSA PRIVATE KEY-----"),
]


@pytest.mark.parametrize(("setting", "secret"), SECRETS)
def test_secrets_are_masked_and_located_unless_kept(scripted, imported, setting, secret):
    scripted.write("export.json", [{"prompt": setting.format(secret)}])
    assert (
        secret
        not in scripted.cli("import", "export.json")
        .expect(0, "masked corpus/cases/export.yaml:5: steps[0].verbatim")
        .text
    )
    cases = imported([{"prompt": setting.format(secret)}], "--case", "kept", "--keep-secrets")
    assert [cases[name][0]["verbatim"] for name in ("export", "kept")] == [
        setting.format("[masked]"),
        setting.format(secret),
    ]


def test_a_secret_that_one_step_shows_is_masked_in_the_whole_case(imported):
    prompts = ["Log in to postgres with hunter2.", "DB_PASSWORD=hunter2 POSTGRES_PASSWORD=postgres"]
    steps = imported([{"prompt": it, "productionLabel": "Tried hunter2"} for it in prompts])["export"]
    assert (steps[0]["verbatim"], steps[0]["production"]) == ("Log in to postgres with [masked].", "Tried [masked]")


@pytest.mark.parametrize(
    "text", ["max_tokens: 256", "task-runner-with-a-long-name", "Enter your password: now", "TOKEN=$TOKEN"]
)
def test_ordinary_text_is_not_masked(text):
    assert masked(text) == (text, [])


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ([], [], "holds nothing to import"),
        ({"a": 1}, [], "not a known export"),
        ("just words", [], "neither JSON, nor CSV"),
        ('input,start_time\n"cut', [], "export.json:2: not valid CSV"),
        ([{"prompt": "x"}, {"prompt": 1}], [], "export.json:6: [1].prompt: must be the prompt's text"),
        ([{"role": "system", "content": "Hi"}], [], "no tool calls"),
        ([observation(1, "s", startTime="01/02/2026")], [], "the start time must be"),
        (OBSERVATIONS, ["--name", "lable"], "did you mean 'label'?"),
        ([CHAT, {"steps": 1}], [], "[1]: must be a message with a `role`, or hold `messages`"),
        ({"log": CHAT}, ["--select", "logs"], "--select logs leads nowhere from here: a mapping with `log`"),
        (
            [observation(1, "s", input={"q": "?"})],
            [],
            "whose shape is unknown, as at export.json:2: a mapping with `q`",
        ),
        ([{"input": {"q": "?"}}], [], "[0].input: must be the prompt's text, or messages"),
        (CHAT, ["--sample", "0"], "--sample: must be 1 or more"),
        (OBSERVATIONS, ["--case", "../out"], "--case: use up to"),
    ],
)
def test_a_faulty_export_writes_nothing(scripted, content, arguments, message):
    scripted.write("export.json", content)
    scripted.cli("import", "export.json", *arguments).expect(2, message)
    assert not (scripted.root / "corpus").exists()


TEXT = st.text() | st.lists(st.sampled_from([*"ab:#-'\"\\ \n\t\r|>é\x85\ufeff\u200d", "no", "<<", "1.0", "---"])).map(
    "".join
)
VALUES = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers(-(2**53), 2**53),
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=10,
)


@given(st.dictionaries(TEXT | st.just("k" * 2000), VALUES, min_size=1, max_size=4))
def test_written_yaml_reads_back_the_same_here_and_elsewhere(data):
    text = yaml_text(data)
    assert parse_yaml(text, Path("x")).data == yaml.safe_load(text) == data
    assert not any(line.endswith((" ", "\t")) for line in text.split("\n"))
