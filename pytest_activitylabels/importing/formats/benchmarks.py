"""The runs that agent benchmarks write are read here: ATIF, SWE-agent, mini-SWE-agent and tau-bench."""

import re
from collections.abc import Iterator

from ...support.files import unpacked_name
from ...support.text import from_system
from ..entry import Entry, Notes, first, mapping, text, whole_number
from ..messages.dialects import read_transcript
from ..trace import Message, ToolCall, Trace, describe_run
from .base import Format


def _is_atif(entry: Entry) -> bool:
    return entry.has("steps") and text(entry.data.get("schema_version")).upper().startswith("ATIF")


def _read_atif(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    for entry in entries:
        fields = entry.fields()
        if not entry.has("steps"):
            raise entry.error("an ATIF trajectory needs `steps`")
        # A continued trajectory starts with copies of steps that another file holds.
        steps = [it for it in entry.members("steps") if not it.fields().get("is_copied_context")]
        totals = mapping(fields.get("final_metrics"))
        trace = Trace(
            "an ATIF trajectory",
            entry.place,
            id=text(first(fields, "trajectory_id", "session_id")),
            messages=read_transcript([message for step in steps for message in _atif_messages(step)], notes),
            input_tokens=whole_number(totals.get("total_prompt_tokens")),
            output_tokens=whole_number(totals.get("total_completion_tokens")),
        )
        notes.count("left out the steps of {}", "subagent", len(list(entry.members("subagent_trajectories"))))
        yield describe_run(trace, mapping(totals.get("extra")) | mapping(fields.get("extra")) | fields)


def _atif_messages(step: Entry) -> Iterator[Entry]:
    fields = step.fields()
    if not fields.get("source"):
        raise step.error("a step needs a `source`")
    yield step._replace(data=fields | {"role": fields["source"], "content": fields.get("message")})
    if fields.get("tool_calls") and fields.get("observation"):
        for result in step.child("observation").members("results"):
            found = result.fields()
            message = {"role": "tool", "tool_call_id": found.get("source_call_id"), "content": found.get("content")}
            failed = first(mapping(found.get("extra")) | found, "is_error", "tool_result_is_error")
            yield result._replace(data=message | {"is_error": failed})


ATIF = Format("ATIF", _is_atif, _read_atif)


_COMMAND_BLOCK = re.compile(r"(?:```\w*bash\w*\n|<\w*bash\w*>)(.*?)(?:\n```|</\w*bash\w*>|$)", re.DOTALL)


def _is_swe_agent(entry: Entry) -> bool:
    if entry.has("trajectory_format"):
        return text(entry.data["trajectory_format"]).startswith("mini-swe-agent")
    steps = entry.data.get("trajectory") if entry.has("trajectory") else None
    return isinstance(steps, list) and ("action" in mapping(steps[0]) if steps else entry.has("environment"))


def _read_swe_agent(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    for entry in entries:
        if not _is_swe_agent(entry):
            raise entry.error("a SWE-agent run needs a `trajectory` of actions")
        info = mapping(entry.data.get("info"))
        totals = mapping(info.get("model_stats"))
        trace = Trace(
            "a SWE-agent trajectory",
            entry.place,
            messages=_swe_agent_messages(entry, notes),
            # The file is named for the instance that it solves.
            task=from_system(unpacked_name(entry.document.path).stem).removesuffix(".traj"),
            status=text(info.get("exit_status")) or None,
            input_tokens=whole_number(totals.get("tokens_sent")),
            output_tokens=whole_number(totals.get("tokens_received")),
        )
        yield describe_run(trace, info | entry.data)


def _swe_agent_messages(entry: Entry, notes: Notes) -> list[Message]:
    history = [
        it._replace(data={"tool_call_id": next((one.data for one in it.members("tool_call_ids")), None)} | it.data)
        for it in entry.members("history", "messages")
        if not it.fields().get("is_demo") and it.data.get("role") != "exit"
    ]
    messages = read_transcript(history, notes)
    if any(it.calls for it in messages):
        return messages
    # Without function calling, the model writes each command into its reply.
    if not entry.has("trajectory"):
        return _with_command_blocks(messages)
    opening = next((at for at, it in enumerate(messages) if it.role == "assistant"), len(messages))
    return messages[:opening] + list(map(_action, entry.members("trajectory")))


def _action(step: Entry) -> Message:
    fields = step.fields()
    words = text(fields.get("action")).split(maxsplit=1)
    calls = [ToolCall(words[0], "".join(words[1:]), result=fields.get("observation") or "")] if words else []
    return Message("assistant", text(fields.get("thought")), calls=calls)


def _with_command_blocks(messages: list[Message]) -> list[Message]:
    read: list[Message] = []
    for message in messages:
        if message.role == "user" and read and read[-1].calls and read[-1].calls[0].result is None:
            read[-1].calls[0].result = message.text
        elif message.role == "assistant" and (block := _COMMAND_BLOCK.search(message.text)):
            thought = message.text[: block.start()].strip()
            read.append(Message("assistant", thought, message.reasoning, [ToolCall("bash", block[1])]))
        else:
            read.append(message)
    return read


SWE_AGENT = Format("SWE-agent", _is_swe_agent, _read_swe_agent)


def _is_tau_bench(entry: Entry) -> bool:
    return entry.has("task_id") and entry.has("traj", "reward_info")


def _read_tau_bench(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    for entry in entries:
        fields = entry.fields()
        if not entry.has("traj", "messages"):
            raise entry.error("a tau-bench run needs its messages, under `traj`")
        trace = Trace(
            "a tau-bench run",
            entry.place,
            messages=read_transcript(list(entry.members("traj", "messages")), notes),
            status=text(fields.get("termination_reason")) or None,
            error=text(mapping(fields.get("info")).get("error")) or None,
        )
        for call in trace.calls:
            # This is how the benchmark's tools report a failure.
            call.failed |= isinstance(call.result, str) and call.result.startswith(("Error:", "Unknown action"))
        yield describe_run(trace, mapping(fields.get("reward_info")) | fields)


TAU_BENCH = Format("tau-bench", _is_tau_bench, _read_tau_bench)
