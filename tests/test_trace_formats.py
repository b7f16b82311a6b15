"""Other tools' files, as traces and as steps."""

import copy
import gzip
import json
from contextlib import suppress

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.importing.entry import Notes
from pytest_activitylabels.importing.read import read_traces
from pytest_activitylabels.importing.steps import trace_steps
from pytest_activitylabels.support.files import read_text

from .support import traces
from .support.properties import given, st
from .support.reference import reference_file
from .support.traces import ANSWER, ASK, CHAT, DIALECTS, EVERY_FORM, EXPORTS, SPANS, STEPS


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("traces") / "export.json"

    def read(*lines, **options):
        path.write_text("\n".join(map(json.dumps, lines)))
        return list(read_traces([path], **options))

    return read


def steps_of(trace):
    return [step.data for step in trace_steps(trace, None, Notes())]


def generation(sent, reply="A title", **fields):
    return {"traceId": "t", "type": "GENERATION", "startTime": "2026-08-01", "input": sent, "output": reply} | fields


@pytest.mark.parametrize("form", EVERY_FORM)
def test_every_dialect_and_format_gives_the_same_run(read, form):
    [trace] = read(EVERY_FORM[form])
    assert (trace.request, steps_of(trace), trace.final_answer, trace.session) == (ASK, STEPS, ANSWER, "")
    assert trace.input_tokens == (30 if form in SPANS else None)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_messages_are_found_wherever_they_are_stored(read, dialect):
    messages = DIALECTS[dialect]
    for lines in (
        messages,
        [{"messages": json.dumps(messages)}],
        [{"request": {"contents": messages}}],
        [generation(json.dumps(json.dumps({"input": messages})), None)],
        [generation(str(messages), None)],
    ):
        assert [steps_of(it) for it in read(*lines)] == [STEPS]


def test_a_table_of_messages_is_split_by_conversation(read):
    rows = [message | {"conversation_id": name} for message in CHAT for name in "ab"]
    for lines in (rows, [rows]):
        assert {it.id: steps_of(it) for it in read(*lines)} == {"a": STEPS, "b": STEPS}


def test_the_tools_that_a_service_runs_itself(read):
    def search(id, content):
        use = {"type": "server_tool_use", "id": id, "name": "search", "input": {}}
        return [use, {"type": "web_search_tool_result", "tool_use_id": id, "content": content}]

    found, failure = {"title": "Kettles"}, {"type": "web_search_tool_result_error", "error_code": "busy"}
    blocks = [*search("1", [found | {"encrypted_content": "x"}]), *search("2", failure), {"type": "text", "text": "So"}]
    items = [
        {"type": "mcp_call", "id": "3", "name": "wiki", "arguments": "{}", "output": None, "error": "down"},
        {"type": "web_search_call", "id": "4", "status": "completed", "action": {"query": "q"}},
    ]
    anthropic, openai = read([{"role": "assistant", "content": blocks}], items)
    assert steps_of(anthropic) == [
        {"calls": [{"tool": "search", "input": {}, "output": [found]}]},
        {"calls": [{"tool": "search", "input": {}, "error": "busy"}]},
    ]
    assert steps_of(openai) == [
        {
            "calls": [
                {"tool": "wiki", "input": {}, "error": "down"},
                {"tool": "web_search", "input": {"query": "q"}, "output": ""},
            ]
        }
    ]


@pytest.mark.parametrize("data", ['[{"type": "phone_call", "id": 1}]', '[{"text": "a", "likes": 1}]', '{"error": "x"}'])
def test_a_tools_own_json_is_not_taken_for_a_dialect(read, data):
    [trace] = read([CHAT[1], CHAT[2] | {"content": data}])
    assert [(it.result, it.failed) for it in trace.calls] == [(data, "error" in data)]


@pytest.mark.parametrize(
    ("sent", "named"),
    [
        ({"question": "Why?"}, "a mapping with `question`"),
        ('{"question": "Why?"}', "a mapping with `question`"),
        ('[{"role": "user", "content": "Wh', "cut short"),
        ([{"role": "critic", "content": "No"}], "the role 'critic'"),
        ([{"role": "assistant.", "content": "No"}], "the role 'assistant.'"),
        ([{"role": "user", "body": "Hi"}], "needs `content`"),
        ({"args": ["one", "two"]}, "a list that starts with text"),
    ],
)
def test_an_unknown_shape_is_named_and_never_becomes_a_prompt(read, sent, named):
    [trace] = read(generation(sent), notes=(notes := []))
    assert steps_of(trace) == []
    assert named in notes[0]


@pytest.mark.parametrize("prompt", ["[1] Name this", '{"a": 1}\n\nName this', '"Quoted" words'])
def test_a_prompt_may_start_like_json(read, prompt):
    assert steps_of(*read(generation(prompt, None))) == [{"id": "1", "verbatim": prompt}]


def test_a_generation_tells_an_empty_reply_from_a_missing_or_unreadable_one(read):
    replies = ["", None, {"title": "Hi"}, '{"choices": [{"mess']
    [trace] = read(*(generation("Name this", it, id=str(at), model="m") for at, it in enumerate(replies)))
    assert [([said.text for said in it.reply], bool(it.error), it.model) for it in trace.generations] == [
        ([""], False, "m"),
        ([], False, "m"),
        (['{"title": "Hi"}'], False, "m"),
        ([], True, "m"),
    ]


def test_tokens_that_are_given_on_each_message_are_added_up(read):
    for usage in ({"usage": {"prompt_tokens": 5, "completion_tokens": 2}}, {"usage_metadata": {"input_tokens": 5}}):
        [trace] = read([it | usage if it["role"] == "assistant" else it for it in CHAT])
        assert (trace.input_tokens, trace.output_tokens) == (15, 6 if "usage" in usage else 0)


def test_bedrocks_guarded_and_cited_words(read):
    guarded = {"role": "user", "content": [{"guardContent": {"text": {"text": ASK}}}]}
    cited = {"role": "assistant", "content": [{"citationsContent": {"content": [{"text": ANSWER}], "citations": []}}]}
    [trace] = read([guarded, cited])
    assert (trace.request, trace.final_answer) == (ASK, ANSWER)


def test_a_json_array_is_read_though_it_is_named_as_json_lines(tmp_path):
    (path := tmp_path / "runs.jsonl").write_text(json.dumps([{"messages": CHAT}] * 2, indent=2))
    assert [steps_of(it) for it in read_traces([path])] == [STEPS, STEPS]


@pytest.mark.parametrize(
    ("name", "calls", "failed", "answer"),
    [
        ("bedrock-guard.json", 0, 0, "ok"),
        ("bedrock-json-result.json", 2, 1, "The refund failed."),
        ("langfuse-v3", 0, 0, "Refunded."),
        ("mini-swe-agent-messages.json", 10, 2, "Now let's verify"),
        ("mini-swe-agent.traj.json", 64, 24, "The patch looks correct"),
        ("otel-crash-remote-parent.json", 1, 0, ""),
        ("otel-log-records.jsonl", 2, 1, "The refund failed."),
        ("smolagents-spans.json", 3, 0, "The population of Tokyo"),
        ("tau2-telecom.json", 4, 0, ""),
    ],
)
def test_files_that_were_once_misread(name, calls, failed, answer):
    [trace] = read_traces([reference_file(f"misread/{name}")], notes=(notes := []))
    assert (len(trace.calls), sum(it.failed for it in trace.calls), trace.gaps) == (calls, failed, [])
    assert trace.request
    assert trace.final_answer.startswith(answer)
    assert notes == (["left out 5 tool calls that the simulated user made"] if "tau2" in name else [])
    assert trace.error == ("context window exceeded" if "crash" in name else None)
    assert trace.rewards == {"langfuse-v3": [("reward", 0)], "tau2-telecom.json": [("reward", 1)]}.get(name, [])


def test_a_request_recorded_twice_counts_once(read):
    inner = traces.as_flat_list(traces.spans("GenAI"))
    outer = [it | {"context": {"trace_id": "t", "span_id": f"outer{at}"}} for at, it in enumerate(inner[:3])]
    inner = [it | {"parent_id": f"outer{min(at, 2)}"} for at, it in enumerate(inner)]
    [trace] = read(outer + inner + inner)
    assert (steps_of(trace), trace.input_tokens) == (STEPS, 30)


def test_habits_of_particular_frameworks(read):
    wrapped = [{"role": it["role"], "gen_ai.event.content": json.dumps(it)} for it in CHAT]
    as_tool = [*CHAT[:3], {"role": "tool", "content": CHAT[3]["tool_calls"]}, *CHAT[4:]]
    for messages in (wrapped, as_tool):
        assert steps_of(*read(generation(messages, None))) == STEPS
    events = [it | {"event.name": f"gen_ai.{it['role']}.message"} for it in CHAT]
    assert steps_of(*read({"trace_id": "t", "span_id": "s", "attributes": {"events": json.dumps(events)}})) == STEPS
    renamed = [it | {"name": "run_" + it["name"]} for it in EXPORTS["Langfuse"]["observations"]]
    assert steps_of(*read({"id": "t", "observations": renamed})) == STEPS


def test_a_call_made_twice_stays_two_calls(read):
    messages = [CHAT[0], CHAT[1], CHAT[2], CHAT[1], CHAT[2] | {"content": "b"}, CHAT[5]]
    [trace] = read(*(generation(messages[:at], messages[at]) for at in (1, 3, 5)))
    assert [it.result for it in trace.calls] == ["a", "b"]


def test_tool_spans_alone_make_a_batch_where_they_overlap(read):
    times = {"a": (1, 3), "b": (2, 4), "c": (5, 6)}
    tools = [generation({}, type="TOOL", name=name, startTime=it[0], endTime=it[1]) for name, it in times.items()]
    assert [[it.name for it in message.calls] for message in read(tools)[0].messages] == [["a", "b"], ["c"]]


def test_a_side_job_is_not_the_agents_answer(read):
    observations = [*EXPORTS["Langfuse"]["observations"], generation("Name this", startTime="2026-08-02", id="g")]
    [trace] = read({"id": "t", "observations": observations, "scores": [{"name": "success", "value": 1}]})
    assert (trace.final_answer, trace.rewards) == (ANSWER, [("success", 1)])
    assert steps_of(trace) == [*STEPS, {"id": "g", "verbatim": "Name this", "production": "A title"}]


def test_commands_written_as_text(read):
    said = [{"role": "assistant", "content": "Look.\n```bash\nls -a\n```"}, {"role": "user", "content": "a"}]
    classic = {"trajectory": [{"thought": "Look.", "action": "ls -a\n", "observation": "a"}], "history": said}
    mini = {"trajectory_format": "mini-swe-agent-1", "instance_id": "x-1", "messages": [*said, {"role": "exit"}]}
    assert [(it.task, steps_of(it)) for it in read(classic, mini)] == [
        ("export", [{"intent": "Look.", "calls": [{"tool": "ls", "input": "-a", "output": "a"}]}]),
        ("x-1", [{"intent": "Look.", "calls": [{"tool": "bash", "input": "ls -a", "output": "a"}]}]),
    ]


def test_a_runs_own_outcome(read):
    [crashed] = read([{"task_id": 0, "trial": 2, "reward": 0.0, "traj": [], "info": {"error": "timeout"}}])
    assert (crashed.task, crashed.trial, crashed.rewards, crashed.error) == ("0", 2, [("reward", 0)], "timeout")
    [refused] = read([{"task_id": 0, "traj": [CHAT[1], CHAT[2] | {"content": "Error: no such user"}]}])
    assert refused.calls[0].failed
    rows = [{"task_id": "a", "success": it, "log": {"turns": json.dumps(CHAT)}} for it in (True, False)]
    for path in ("runs[*].log.turns", "$.runs.log['turns']"):
        found = read({"runs": rows}, select=path)
        assert [(it.task, it.rewards[0][1], steps_of(it)) for it in found] == [("a", 1, STEPS), ("a", 0, STEPS)]


def test_missing_pages_are_named_until_all_are_there(read):
    pages = [{"data": [generation("Hi", id=at)], "meta": {"page": at, "totalPages": 2}} for at in (1, 2)]
    read(pages[0], notes=(partial := []))
    read({"data": [generation("Hi")], "meta": {"cursor": "x"}}, notes=partial)
    [trace] = read(*pages, notes=(whole := []))
    assert ("page 1 of 2" in partial[0], "more pages" in partial[1]) == (True, True)
    assert (whole, len(trace.generations)) == ([], 2)


def test_gzip_is_held_to_the_limit_and_must_be_whole(tmp_path):
    packed, path = gzip.compress(b" " * 100_000), tmp_path / "x.json.gz"
    for content, limit, cause in ((packed, 1000, "larger than"), (packed[:-9], 10**6, "ended"), (b"{}", 9, "Not a gz")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            read_text(path, max_bytes=limit)


def places_in(data):
    for key, child in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        yield from places_in(child) if isinstance(child, dict | list) else ()


ODD_VALUES = [None, True, -1, 1.5, "", "x", "{", "[]", '"', [], [[]], [None], ["x"], {}, {"x": 1}, [{}], {"type": []}]


@given(st.sampled_from(list(EVERY_FORM)), st.integers(0, 10**6), st.sampled_from(ODD_VALUES))
def test_a_damaged_export_is_read_or_refused_but_never_crashes(read, form, place, value):
    places = list(places_in(data := copy.deepcopy(EVERY_FORM[form])))
    holder, key = places[place % len(places)]
    holder[key] = value
    with suppress(InputError):
        for trace in read(data):
            json.dumps(steps_of(trace))


@pytest.mark.parametrize(
    ("name", "batches", "answer"),
    [
        ("atif.json", [1, 1], "All done!"),
        ("langfuse-gemini.json", [], "**Langfuse** is"),
        ("langfuse-langgraph.json", [1], "The search for"),
        ("langfuse-llamaindex.json", [], "Langfuse is"),
        ("langfuse-openai-agents.json", [1], "The weather in Tokyo is currently"),
        ("langfuse-pydantic-ai.json", [3, 1], "Why do programmers"),
        ("langsmith-operations.jsonl", [2, 1, 1], "The top 5"),
        ("openai-responses.json", [1], "42"),
        ("openinference-spans.json", [1, 2, 1], "The result of"),
        ("otel-genai-spans.json", [1] * 5, "The current stock price"),
        ("otel-otlp.json", [1], "There are two"),
        ("swe-agent.traj", [1] * 12, "The `reproduce_bug.py`"),
    ],
)
def test_other_projects_files(name, batches, answer):
    [trace] = read_traces([reference_file(f"traces/public/{name}")], notes=(notes := []))
    assert ([len(it.calls) for it in trace.messages if it.calls], notes) == (batches, [])
    assert trace.final_answer.startswith(answer)
    assert {it.name for it in trace.calls if it.result is None} <= {"finish", "final_result"}
