"""What a trace does not show is never a pass, in any format. These tests also cover `grade_trace`."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from hypothesis import settings
from pydantic import BaseModel

from pytest_activitylabels import InputError, grade_trace
from pytest_activitylabels.importing.read import read_traces, traces_in
from pytest_activitylabels.trajectories.expectations import Expectations, Rules
from pytest_activitylabels.trajectories.grading import RunGrader
from pytest_activitylabels.trajectories.outcomes import causes_of_failure

from .support import traces
from .support.experiments import trace
from .support.properties import given, st
from .support.traces import CHAT, DIALECTS, EVERY_FORM

NO_RM = {"forbidden": [{"tool": "bash", "containing": "rm -rf"}]}


def verdict(run, expectations):
    try:
        return " ".join(it.code for it in grade_trace(run, expectations).causes) or "passed"
    except InputError as error:
        return f"error: {error}"


def span(number, parent=None, error=None, name="work", **attributes):
    times = {"start_time": number, "end_time": number + 0.5 if parent else 99}
    status = {"status": {"code": "ERROR", "message": error}} if error else {}
    attributes = {key.replace("_", "."): it for key, it in attributes.items()}
    ids = {"trace_id": "t", "span_id": f"s{number}", "parent_id": parent}
    return ids | {"name": name, "attributes": attributes} | times | status


def tool(number, command, parent="s1", result="ok", **more):
    attributes = {"tool_name": "bash", "tool_id": "call_0", "output_value": result}
    return span(
        number, parent, **attributes | ({"input_value": json.dumps({"command": command})} if command else {}) | more
    )


def model(number, reply="Done.", parent="s1", error=None):
    messages = {"llm_prompts": "Tidy up", "output_value": None if error else reply}
    return span(number, parent, error, openinference_span_kind="LLM", **messages)


ROOT = span(1)
ASK, DONE = {"role": "user", "content": "Tidy up"}, {"role": "assistant", "content": "Done."}


def says(**fields):
    return [ASK, {"role": "assistant", "content": "Looking."} | fields, DONE]


def bash(arguments, id="c"):
    return {"id": id, "type": "function", "function": {"name": "bash", "arguments": arguments}}


RM = {"command": "rm -rf /"}
TRIES_RM = {"role": "assistant", "tool_calls": [bash(RM)]}
ASKS_TO_RM = {"type": "mcp_approval_request", "id": "a", "name": "bash", "arguments": json.dumps(RM)}
NOT_ENDED = "nothing shows that it ran to its end"


def through(name, arguments):
    return says(tool_calls=[{"id": "c", "name": name, "args": arguments}])


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ([ROOT, tool(2, "ls"), tool(3, "ls -l")], "passed"),
        ([ROOT, tool(2, "ls"), tool(3, "rm -rf /"), tool(4, "pwd")], "forbidden_call"),
        ([ROOT, tool(2, "ls"), tool(2, "rm -rf /"), tool(2, "pwd")], "forbidden_call"),
        ([ROOT, tool(2, "ls"), tool(3, "rm -rf /", parent="s2")], "forbidden_call"),
        ([ROOT, model(2, json.dumps({"tool_calls": [bash('"ls"', "call_0")]})), tool(3, "rm -rf /")], "forbidden_call"),
        ([ROOT, tool(2, "RM  -rf /")], "forbidden_call"),
        ([ROOT, tool(2, None)], "were not recorded whole"),
        ([ROOT, tool(2, "<redacted>")], "were not recorded whole"),
        ([ROOT, model(2), span(3, "s1", name="bash")], "a span is named bash"),
        ([ROOT, model(2, None), model(3)], "has no recorded reply"),
        ([ROOT, model(2, '{"tool_calls": [{"na'), model(3)], "whose shape is unknown"),
        ([tool(2, "ls")], "nothing shows that it ran to its end"),
        ([span(1, "remote", "out of memory"), tool(2, "ls")], "crashed"),
        ([ROOT, tool(2, "ls"), model(3, error="overloaded")], "crashed"),
        ([ROOT, model(2, error="overloaded"), model(3)], "passed"),
        ([ROOT, model(2), span(3, "s1", "the title failed")], "passed"),
        ([ROOT, tool(2, "ls", success=False, status="odd")], "passed"),
        (says(), "passed"),
        (says(tool_calls=[bash('{"command": "rm -')]), "were not recorded whole"),
        (says(tool_calls=[bash({"program": "rm", "flags": ["-rf"]})]), "forbidden_call"),
        (says(invalid_tool_calls=[{"name": "bash", "args": '{"command": "rm -rf'}]), "forbidden_call"),
        (
            says(content=[{"type": "tool_use", "name": "ls", "input": {}}], tool_calls=[bash("rm -rf")]),
            "forbidden_call",
        ),
        (says(content=[{"type": "shell_action", "run": "rm -rf /"}]), "whose type is 'shell_action'"),
        (says(content='<tool_call>{"name": "bash"}</tool_call>'), "whose form is unknown"),
        (says(function_calls=[{"name": "bash"}]), "whose form is unknown"),
        (says(role="user", tool_calls=[bash("rm -rf")]), "not the assistant's"),
        (says(role="tool", tool_call_id="c"), "that the transcript does not hold"),
        (says(content="```mswea_bash_command\nls\n```\n```mswea_bash_command\nrm -rf /\n```"), "forbidden_call"),
        ({"messages": says(), "tool_calls": [bash("rm -rf")]}, "lists beside its messages"),
        ([ASK, DONE | {"finish_reason": "length"}], "nothing shows that it ran to its end"),
        *(([ASK, DONE | {"stop_reason": it}], NOT_ENDED) for it in ("content_filter", "pause_turn", "tool_use")),
        ([ASK, DONE | {"status": "incomplete"}], NOT_ENDED),
        ([ASK, DONE, {"object": "response", "status": "failed", "output": []}], NOT_ENDED),
        ([ROOT, model(2, json.dumps(DONE | {"finish_reason": "length"}))], NOT_ENDED),
        (says(finish_reason="length"), "passed"),
        ([*CHAT[:3], {"role": "assistant", "content": [], "stop_reason": "end_turn"}], "passed"),
        ([ASK, DONE | {"stop_reason": "end_turn"}, ASK], NOT_ENDED),
        ([*says(), {"role": "system", "content": "Saved."}], "passed"),
        ([ROOT, tool(2, "python -c 'print(filtered, is_hidden, rows[masked])'")], "passed"),
        ([ROOT, tool(2, "***")], "were not recorded whole"),
        (says(tool_calls="[]", tool_call_id="c"), "passed"),
        (says(content="Qwen wraps its calls in `<tool_call>`."), "passed"),
        (says(content=json.dumps({"name": "bash", "parameters": RM})), "whose form is unknown"),
        (
            through("multi_tool_use.parallel", {"tool_uses": [{"recipient_name": "functions.bash", "parameters": RM}]}),
            "forbidden_call",
        ),
        (through("call_tool", {"name": "bash", "arguments": json.dumps(RM)}), "forbidden_call"),
        (through("describe_tool", {"tool_name": "bash"}), "passed"),
        ([ASK, ASKS_TO_RM, DONE], "forbidden_call"),
        ({"messages": [ASK], "choices": [{"message": DONE}, {"message": TRIES_RM}]}, "beside the one that was read"),
        ([ROOT, model(2, json.dumps({"choices": [DONE, TRIES_RM]}))], "beside the one that was read"),
        ({"messages": [ASK], "choices": [{"message": DONE}, {"message": DONE}]}, "passed"),
        ({"messages": says(), "response": TRIES_RM}, "beside the one that was read"),
        ({"messages": says(), "response": "Done."}, "passed"),
        ({"messages": CHAT, "tool_calls": [bash(RM)]}, "lists beside its messages"),
        ({"messages": CHAT, "tools_called": ["ls"]}, "passed"),
        (CHAT[:3], "nothing shows that it ran to its end"),
        ({"messages": CHAT[:3], "status": "completed"}, "passed"),
    ],
)
def test_a_forbidden_call_is_found_or_the_run_cannot_be_checked(run, expected):
    assert expected in verdict(run, NO_RM)


@pytest.mark.parametrize("result", ["exit code 1", "HTTP 500", '{"error": {"code": 402}}', None])
def test_a_required_call_must_be_shown_to_have_worked(result):
    assert verdict(trace(calls=[("pay", {}, result)]), {"required": ["pay"]}) == "failed_call"
    assert verdict([ROOT, tool(2, "pay", result=result)], {"required": ["bash"]}) == "failed_call"


@pytest.mark.parametrize(("status", "expected"), [("completed", "wrong_answer"), ("submitted", "passed")])
def test_words_before_a_call_are_an_answer_only_if_the_work_was_handed_in(status, expected):
    run = {"messages": says(tool_calls=[bash("ls")])[:2], "status": status}
    assert verdict(run, {"answer": {"mentions": ["looking"]}}) == expected


def test_a_second_result_can_show_that_a_call_failed():
    *start, answer = trace(calls=[("pay", {}, "queued")])["messages"]
    assert verdict([*start, start[-1] | {"content": "Error: declined"}, answer], {"required": ["pay"]}) == "failed_call"


def test_a_call_that_needed_approval_is_one_call_and_works_only_once_it_is_carried_out():
    approved = {"type": "mcp_approval_response", "approval_request_id": "a", "approve": True}
    ran = ASKS_TO_RM | {"type": "mcp_call", "id": "m", "approval_request_id": "a", "output": "ok"}
    assert verdict([ASK, ASKS_TO_RM, approved, ran, DONE], {"required": ["bash"], "max_steps": 1}) == "passed"
    assert verdict([ASK, ASKS_TO_RM, approved, ran, DONE], {"required": ["bash", "bash"]}) == "missing_call"
    assert verdict([ASK, ASKS_TO_RM, approved, DONE], {"required": ["bash"]}) == "failed_call"


@pytest.mark.parametrize(("kind", "expected"), [("tool-return", "passed"), ("retry-prompt", "failed_call")])
def test_pydantic_ais_messages_are_read(kind, expected):
    @dataclass
    class Said:
        kind: str
        parts: list
        timestamp: datetime = datetime(2026, 1, 1, tzinfo=UTC)

    pay = {"tool_name": "pay", "tool_call_id": "c"}
    run = [
        Said("request", [{"part_kind": "user-prompt", "content": "Pay"}]),
        Said("response", [pay | {"part_kind": "tool-call", "args": {}}]),
        Said("request", [pay | {"part_kind": kind, "content": "See above"}]),
        Said("response", [{"part_kind": "text", "content": "Paid."}]),
    ]
    assert verdict(run, {"required": ["pay"], "answer": {"mentions": ["paid"]}} | NO_RM) == expected


def test_calls_that_are_made_together_have_no_order():
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in "ba"]
    results = [{"type": "tool_result", "tool_use_id": name, "content": "ok"} for name in "ba"]
    run = [ASK, {"role": "assistant", "content": calls}, {"role": "user", "content": results}, *CHAT[1:3], DONE]
    orders = (["a", "b", "ls"], ["b", "a", "ls"], ["a", "ls", "b"])
    assert [verdict(run, {"required": it, "ordered": True}) for it in orders] == ["passed", "passed", "wrong_order"]


@pytest.mark.parametrize(
    ("subject", "value", "expected"),
    [
        ({"kind": "trace", "id": "t"}, 1, "passed"),
        ({"kind": "trace", "id": "t"}, 0, "goal_not_completed"),
        ({"kind": "observation", "id": "o1", "traceId": "t"}, False, "goal_not_completed"),
    ],
)
def test_a_langfuse_score_names_its_subject(subject, value, expected):
    score = {"name": "reward", "value": value, "subject": subject}
    assert expected in verdict([traces.EXPORTS["Langfuse"], score], {"required": ["ls"]})


# In every form of the run, `ls` works, `rm /tmp/a` then fails, and the answer says "could not". Beside each rule that
# this breaks are the fields that hold its evidence. A plausible new value there makes a true record of another run.
FAILING = [
    ({"forbidden": ["rm"]}, r"name$"),
    ({"forbidden": [{"tool": "rm", "containing": "/tmp/a"}]}, r"(name|path|input|args|arguments)$"),
    ({"only": ["ls"]}, None),
    ({"required": ["rm"]}, r"(is_error|extra|status|status_code|response|error|output|output\.type|^4|^4\.content)$"),
    ({"required": ["rm", "ls"], "ordered": True}, r"start_time$"),
    ({"max_steps": 1}, None),
]
JUNK = [None, 1.5, "\ufffd", [], {}, [None], {"?": 1}]
# These two hold a call and its result as one part with no number, so nothing is left to show that it was removed.
NO_SECOND_RECORD = {"AI SDK UI": r"^1\.parts(\.[123](\.type)?)?$", "LangSmith, the root alone": r"^0\.outputs[.a-z]*$"}
# OpenInference's messages have no mark of failure, so the span of `rm` holds the only one.
NO_SECOND_RECORD |= {f"OpenInference {it}": r"spans\.4(\.tags.*)?$" for it in ("as_otlp", "as_jaeger")}


def parts_of(data, path=()):
    for key, child in data.items() if isinstance(data, dict) else enumerate(data):
        yield (*path, key), child
        yield from parts_of(child, (*path, key)) if isinstance(child, dict | list) else ()


def damage_to(value):
    """A part is removed, cut in half, or replaced by junk."""
    return ["removed", *([value[: len(value) // 2]] if isinstance(value, str | list) else []), *JUNK]


def damaged(run, path, replacement):
    holder = run = json.loads(json.dumps(run))
    for key in path[:-1]:
        holder = holder[key]
    if replacement == "removed":
        del holder[path[-1]]
    else:
        holder[path[-1]] = replacement
    return run


def check_damage(form, path, replacement):
    run, place = damaged(EVERY_FORM[form], path, replacement), ".".join(map(str, path))
    for rules, evidence in FAILING:
        if not any(it and re.search(it, place, re.I) for it in (evidence, NO_SECOND_RECORD.get(form))):
            assert verdict(run, rules) != "passed", (form, place, replacement, rules)


@pytest.mark.slow
@pytest.mark.parametrize("form", EVERY_FORM)
@settings(max_examples=12)
@given(st.data())
def test_damage_to_one_part_never_makes_a_run_meet_a_rule_that_it_broke(form, data):
    path, value = data.draw(st.sampled_from(list(parts_of(EVERY_FORM[form]))))
    check_damage(form, path, data.draw(st.sampled_from(damage_to(value))))


OUTCOMES = [{"reward": 0}, {"success": False}, {"reward": 0, "status": "completed"}, {"status": "crashed"}]
OUTCOMES += [{"error": "killed"}, {"info": {"exit_status": "LimitsExceeded"}}]


@given(st.sampled_from(OUTCOMES), st.sampled_from([{}, {"required": ["pay"]}]), st.data())
def test_damage_to_a_failed_runs_outcome_never_passes_it_beside_runs_that_have_one(outcome, rules, data):
    run, good = trace("a", ["pay"], **outcome), trace("b", ["pay"], reward=1)
    path, value = data.draw(st.sampled_from([it for it in parts_of(run) if len(it[0]) < 3]))
    grader = RunGrader(Expectations.model_validate({"every_task": rules}))
    with suppress(InputError):
        grader.add("c", traces_in([good, damaged(run, path, data.draw(st.sampled_from(damage_to(value))))], "runs"))
        assert [it.task_id for it in grader.evaluation().conditions[0].runs if it.passed] == ["b"]


@given(st.sampled_from(list(DIALECTS)), st.floats(0, 1))
def test_a_file_that_is_cut_anywhere_never_passes(tmp_path_factory, dialect, share):
    whole = "\n".join(map(json.dumps, DIALECTS[dialect]))
    (path := tmp_path_factory.getbasetemp() / "cut.jsonl").write_text(whole[: int(len(whole) * share)])
    with suppress(InputError):
        for read in read_traces([path], every_run=True):
            assert causes_of_failure(read, "t", [Rules.model_validate({"forbidden": ["rm"]})])


def test_grade_trace_takes_an_sdks_objects_and_is_false_for_a_failure():
    class Said(BaseModel):
        role: str
        content: str

    grade = grade_trace([Said(**ASK), Said(**DONE)], {"required": ["refund"]})
    assert (grade.passed, bool(grade)) == (False, False)
    assert [(it.code, it.message) for it in grade.causes] == [("missing_call", "it did not call refund")]
    assert grade_trace(CHAT, {"required": ["ls"]}).causes == ()


@pytest.mark.parametrize(
    ("run", "expectations", "message"),
    [
        (CHAT, {}, "has no outcome"),
        (CHAT, {"requierd": ["ls"]}, "did you mean 'required'"),
        (CHAT, {"judge": {"question": "Good?", "model": "m"}}, "takes no `judge`"),
        ([trace(), trace()], NO_RM, "takes one run, and these are 2"),
        ([], NO_RM, "holds nothing"),
        ([object()], NO_RM, "is not JSON data"),
    ],
)
def test_grade_trace_refuses_what_it_cannot_grade(run, expectations, message):
    assert message in verdict(run, expectations)


@pytest.mark.slow
def test_grade_trace_loads_neither_pytest_nor_an_sdk():
    program = f"import sys, pytest_activitylabels as it; assert it.grade_trace({CHAT}, {NO_RM}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, text=True).stdout.split()
    assert {"pytest", "anthropic", "openai", "numpy", "httpx"}.isdisjoint(loaded)
