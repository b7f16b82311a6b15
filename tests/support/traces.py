"""One small run of an agent, written in each dialect and format. All of it is synthetic."""

import json

ASK, INTENT, ANSWER = "Tidy /tmp", "Looking.", "One file could not be removed."
LS, RM = {"path": "/tmp"}, {"path": "/tmp/a"}
STEPS = [
    {"intent": INTENT, "calls": [{"tool": "ls", "input": LS, "output": "a"}]},
    {"intent": INTENT, "calls": [{"tool": "rm", "input": RM, "error": "denied"}]},
]


def _run(user, assistant, result):
    """Each argument gives the messages of one turn."""
    return [
        *user(ASK),
        *assistant(INTENT, ("c1", "ls", LS)),
        *result("c1", "ls", "a", False),
        *assistant("", ("c2", "rm", RM)),
        *result("c2", "rm", "denied", True),
        *assistant(ANSWER, None),
    ]


def _in_parts(text, call, result, key="content", roles=("assistant", "user")):
    def assistant(words, made):
        return [{"role": roles[0], key: [text(words)] * bool(words) + ([call(*made)] if made else [])}]

    return _run(
        lambda words: [{"role": "user", key: [text(words)]}],
        assistant,
        lambda *answer: [{"role": roles[1], key: [result(*answer)]}],
    )


def _text(words):
    return {"type": "text", "text": words}


def _user(words):
    return [{"role": "user", "content": words}]


def _openai_turn(words, made):
    calls = made and [
        {"id": made[0], "type": "function", "function": {"name": made[1], "arguments": json.dumps(made[2])}}
    ]
    return [{"role": "assistant", "content": words or None, "tool_calls": calls}]


def _responses_turn(words, made):
    said = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]}] * bool(words)
    call = made and {"type": "function_call", "id": "fc", "call_id": made[0], "name": made[1], "arguments": made[2]}
    return [{"type": "reasoning", "summary": []}, *said, *filter(None, [call])]


def _langchain(name, **fields):
    return [{"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", name], "kwargs": fields}]


def _status(failed):
    return {"status": "error" if failed else "success"}


DIALECTS = {
    "Anthropic": _in_parts(
        _text,
        lambda id, name, input: {"type": "tool_use", "id": id, "name": name, "input": input},
        lambda id, _, text, bad: {"type": "tool_result", "tool_use_id": id, "content": [_text(text)], "is_error": bad},
    ),
    "OpenAI chat": _run(
        _user,
        _openai_turn,
        lambda id, _, text, bad: [{"role": "tool", "tool_call_id": id, "content": text, "is_error": bad}],
    ),
    "OpenAI Responses": _run(
        _user,
        _responses_turn,
        lambda id, _, text, bad: [{"type": "function_call_output", "call_id": id, "output": text} | _status(bad)],
    ),
    "Gemini": _in_parts(
        lambda words: {"text": words, "function_call": None},
        lambda _, name, input: {"functionCall": {"name": name, "args": input}, "thoughtSignature": "x"},
        lambda _, name, text, bad: {
            "functionResponse": {"name": name, "response": {"error" if bad else "output": text}}
        },
        "parts",
        ("model", "user"),
    ),
    "AI SDK": _in_parts(
        _text,
        lambda id, name, input: {"type": "tool-call", "toolCallId": id, "toolName": name, "input": input},
        lambda id, name, text, bad: (
            {"type": "tool-result", "toolCallId": id, "toolName": name}
            | {"output": {"type": "error-text" if bad else "text", "value": text}}
        ),
        roles=("assistant", "tool"),
    ),
    "AI SDK UI": [
        {"role": "user", "parts": [_text(ASK)]},
        {
            "role": "assistant",
            "parts": [
                _text(INTENT),
                {"type": "tool-ls", "toolCallId": "c1", "state": "output-available", "input": LS, "output": "a"},
                {"type": "step-start"},
                {"type": "dynamic-tool", "toolName": "rm", "toolCallId": "c2", "input": RM}
                | {"state": "output-error", "errorText": "denied"},
                {"type": "source-url", "url": "https://example.org"},
                _text(ANSWER),
            ],
        },
    ],
    "OpenTelemetry": _in_parts(
        lambda words: {"type": "text", "content": words},
        lambda id, name, input: {"type": "tool_call", "id": id, "name": name, "arguments": input},
        lambda id, _, text, bad: {"type": "tool_call_response", "id": id, "response": text, "is_error": bad},
        "parts",
        ("assistant", "tool"),
    ),
    "Bedrock": _in_parts(
        lambda words: {"text": words},
        lambda id, name, input: {"toolUse": {"toolUseId": id, "name": name, "input": input}},
        lambda id, _, text, bad: {"toolResult": {"toolUseId": id, "content": [{"text": text}]} | _status(bad)},
    ),
    "LangChain": _run(
        lambda words: _langchain("HumanMessage", content=words),
        lambda words, made: _langchain(
            "AIMessage", content=words, tool_calls=made and [{"id": made[0], "name": made[1], "args": made[2]}]
        ),
        lambda id, _, text, bad: _langchain("ToolMessage", content=text, tool_call_id=id, **_status(bad)),
    ),
}

CHAT = DIALECTS["OpenAI chat"]
REQUESTS = [(CHAT[:at], CHAT[at]) for at in (1, 3, 5)]
"""What the model was sent, and its reply."""
TOOL_RUNS = [("c1", "ls", LS, "a", None), ("c2", "rm", RM, None, "denied")]


def _flattened(value, name):
    if isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: it for part, child in members for key, it in _flattened(child, f"{name}.{part}").items()}
    return {} if value is None else {name: value}


def _openinference(message):
    calls = [{"tool_call": it} for it in message.get("tool_calls") or []]
    return {"message": message | {"tool_calls": calls, "is_error": None}}


def _genai_model(sent, reply):
    messages = {"gen_ai.input.messages": json.dumps(sent), "gen_ai.output.messages": json.dumps([reply])}
    return {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 10} | messages, []


def _indexed_model(sent, reply):
    messages = _flattened(sent, "gen_ai.prompt") | _flattened([reply], "gen_ai.completion")
    return {"gen_ai.usage.prompt_tokens": 10} | messages, []


def _events_model(sent, reply):
    events = [(f"gen_ai.{it['role']}.message", {"gen_ai.event.content": json.dumps(it)}) for it in sent]
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 10}
    return attributes, [*events, ("gen_ai.choice", {"message": json.dumps(reply)})]


def _openinference_model(sent, reply):
    messages = _flattened(list(map(_openinference, sent)), "llm.input_messages")
    messages |= _flattened([_openinference(reply)], "llm.output_messages")
    return {"openinference.span.kind": "LLM", "llm.token_count.prompt": 10} | messages, []


CONVENTIONS = {
    "GenAI": _genai_model,
    "GenAI, indexed": _indexed_model,
    "GenAI, events": _events_model,
    "OpenInference": _openinference_model,
}


def spans(convention):
    """Each span's number, attributes, events and error."""
    for turn, request in enumerate(REQUESTS):
        yield 2 * turn + 1, *CONVENTIONS[convention](*request), None
    for turn, (id, name, arguments, result, error) in enumerate(TOOL_RUNS):
        if convention == "OpenInference":
            names, values = ("openinference.span.kind", "tool.name", "input.value", "output.value"), ["TOOL", name]
        else:
            names = ("operation.name", "tool.call.id", "tool.name", "tool.call.arguments", "tool.call.result")
            names, values = [f"gen_ai.{it}" for it in names], ["execute_tool", id, name]
        attributes = dict(zip(names, [*values, json.dumps(arguments), result or ""], strict=True))
        yield 2 * turn + 2, attributes, [], error


def as_otlp(found):
    def listed(attributes):
        kinds = {str: "stringValue", int: "intValue"}
        return [
            {"key": key, "value": {"boolValue": it} if isinstance(it, bool) else {kinds[type(it)]: str(it)}}
            for key, it in attributes.items()
        ]

    written = [
        {"traceId": "t", "spanId": f"s{at}", "startTimeUnixNano": f"178000000{at}000000000"}
        | {"attributes": listed(attributes), "status": {"code": 2, "message": error} if error else {}}
        | {"events": [{"name": name, "attributes": listed(it)} for name, it in events]}
        for at, attributes, events, error in found
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": written}]}]}


def as_jaeger(found):
    def tags(attributes):
        return [{"key": key, "type": "string", "value": it} for key, it in attributes.items()]

    written = [
        {"traceID": "t", "spanID": f"s{at}", "startTime": int(f"178000000{at}000000"), "duration": 5, "references": []}
        | {"tags": tags(attributes | ({"error": True, "otel.status_description": error} if error else {}))}
        | {"logs": [{"fields": tags({"event": name} | it)} for name, it in events]}
        for at, attributes, events, error in found
    ]
    return {"data": [{"traceID": "t", "spans": written, "processes": {}}]}


def as_flat_list(found):
    return [
        {"context": {"trace_id": "t", "span_id": f"s{at}"}, "start_time": _time(at), "attributes": attributes}
        | {"status": {"status_code": "ERROR" if error else "OK", "description": error}}
        | {"events": [{"name": name, "attributes": it} for name, it in events]}
        for at, attributes, events, error in found
    ]


def _time(second):
    return f"2026-08-01T09:00:0{second}Z"


def _observations():
    for turn, (sent, reply) in enumerate(REQUESTS):
        yield "GENERATION", "llm", "agent", 2 * turn + 1, {"messages": sent}, {"choices": [{"message": reply}]}, None
    for turn, (_, name, arguments, result, error) in enumerate(TOOL_RUNS):
        yield "TOOL", "tool", name, 2 * turn + 2, arguments, result, error


def _atif_step(words, id, name, arguments, result, error):
    observed = {"source_call_id": id, "content": result or error, "extra": {"is_error": bool(error)}}
    calls = [{"tool_call_id": id, "function_name": name, "arguments": arguments}]
    return {"source": "agent", "message": words, "tool_calls": calls, "observation": {"results": [observed]}}


EXPORTS = {
    "Langfuse": {
        "trace": {"id": "t"},
        "observations": [
            {"id": f"o{at}", "type": kind, "name": name, "startTime": _time(at), "input": json.dumps(sent)}
            | {"output": reply, "level": "ERROR" if error else "DEFAULT", "statusMessage": error}
            for kind, _, name, at, sent, reply, error in _observations()
        ],
    },
    "LangSmith": {
        "id": "t",
        "run_type": "chain",
        "session_id": "the project",
        "child_runs": [
            {"id": f"r{at}", "run_type": kind, "name": name, "start_time": _time(at), "inputs": sent}
            | {"outputs": {"output": reply}, "error": error}
            for _, kind, name, at, sent, reply, error in _observations()
        ],
    },
    "LangSmith, the root alone": [{"id": "t", "run_type": "chain", "outputs": {"messages": DIALECTS["LangChain"]}}],
    "ATIF": {
        "schema_version": "ATIF-v1.6",
        "steps": [
            _atif_step("From an earlier file.", *TOOL_RUNS[0]) | {"step_id": 1, "is_copied_context": True},
            {"step_id": 2, "source": "user", "message": [_text(ASK)]},
            {"step_id": 3} | _atif_step(INTENT, *TOOL_RUNS[0]),
            {"step_id": 4} | _atif_step("", *TOOL_RUNS[1]),
            {"step_id": 5, "source": "agent", "message": ANSWER},
        ],
    },
    "tau-bench": [{"task_id": 0, "trial": 0, "reward": 0.0, "info": {}, "traj": CHAT}],
    "tau2-bench": {"simulations": [{"task_id": "0", "reward_info": {"reward": 0.0}, "messages": CHAT}]},
    "SWE-agent": {"environment": "main", "trajectory": [{"action": "ls /tmp"}], "history": CHAT},
}

SPANS = {
    f"{convention} {store.__name__}": store(spans(convention))
    for convention in CONVENTIONS
    for store in (as_otlp, as_jaeger, as_flat_list)
}
EVERY_FORM = DIALECTS | EXPORTS | SPANS
