"""What a trace does not show is never a pass, in any format. These tests also cover `grade_trace`."""

import json
import subprocess
import sys

import pytest
from pydantic import BaseModel

from pytest_activitylabels import InputError, grade_trace

from .support import traces
from .support.experiments import trace
from .support.traces import CHAT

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
