"""The runs that agent benchmarks write are read here: ATIF, SWE-agent, mini-SWE-agent and tau-bench."""

from collections.abc import Iterator
from itertools import pairwise

from ...support.files import unpacked_name
from ...support.text import from_system
from ..entry import Entry, Notes, first, mapping, text, whole_number
from ..messages.dialects import read_command_blocks, read_transcript
from ..trace import Message, ToolCall, Trace, describe_run, run_facts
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
            input_tokens=whole_number(totals.get("total_prompt_tokens")),
            output_tokens=whole_number(totals.get("total_completion_tokens")),
            ended=True if totals else None,
        )
        read_transcript(trace, (message for step in steps for message in _atif_messages(step)), notes)
        numbers = [number for it in entry.members("steps") if (number := whole_number(it.fields().get("step_id")))]
        if any(later > earlier + 1 for earlier, later in pairwise(numbers)):
            trace.gaps.append("its `step_id`s show that a step is missing")
        notes.gap("left out the steps that continue {}", "run", bool(fields.get("continued_trajectory_ref")))
        notes.gap("left out the steps of {}", "subagent", len(list(entry.members("subagent_trajectories"))))
        yield describe_run(trace, run_facts(mapping(totals.get("extra"))) + run_facts(fields))


def _atif_messages(step: Entry) -> Iterator[Entry]:
    fields = step.fields()
    if not fields.get("source"):
        raise step.error("a step needs a `source`")
    yield step._replace(data=fields | {"role": fields["source"], "content": fields.get("message")})
    for result in step.child("observation").members("results") if fields.get("observation") else ():
        found = result.fields()
        # A step with no call may observe an event of the system.
        if fields.get("tool_calls") or found.get("source_call_id"):
            message = {"role": "tool", "tool_call_id": found.get("source_call_id"), "content": found.get("content")}
            failed = first(mapping(found.get("extra")) | found, "is_error", "tool_result_is_error")
            yield result._replace(data=message | {"is_error": failed})


ATIF = Format("ATIF", _is_atif, _read_atif)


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
            # The file is named for the instance that it solves.
            task=from_system(unpacked_name(entry.document.path).stem).removesuffix(".traj"),
            input_tokens=whole_number(totals.get("tokens_sent")),
            output_tokens=whole_number(totals.get("tokens_received")),
        )
        _read_history(trace, entry, notes)
        describe_run(trace, run_facts(entry.data))
        # Both agents write the file again after each step, and give it a status only at the end.
        trace.ended = bool(trace.statuses) or trace.ended or (False if "exit_status" in info else None)
        yield trace


def _read_history(trace: Trace, entry: Entry, notes: Notes) -> None:
    history = [
        it._replace(data={"tool_call_id": next((one.data for one in it.members("tool_call_ids")), None)} | it.data)
        for it in entry.members("history", "messages")
        if not it.fields().get("is_demo")
    ]
    messages = read_transcript(trace, history, notes).messages
    if trace.calls:
        return
    if entry.has("trajectory"):
        opening = next((at for at, it in enumerate(messages) if it.role == "assistant"), len(messages))
        trace.messages = messages[:opening] + list(map(_action, entry.members("trajectory")))
    else:
        read_command_blocks(trace)


def _action(step: Entry) -> Message:
    """An action is named for its first word, but SWE-agent runs it in a shell, so it is also a call of `bash`."""
    fields = step.fields()
    if not isinstance(action := fields.get("action"), str):
        raise step.error("a step needs the text of its `action`")
    message = Message("assistant", text(fields.get("thought")))
    if words := action.split(maxsplit=1):
        call = ToolCall(words[0], "".join(words[1:]).rstrip("\n"), result=fields.get("observation"))
        call.other_records.append(ToolCall("bash", action))
        message.calls.append(call)
    return message


SWE_AGENT = Format("SWE-agent", _is_swe_agent, _read_swe_agent)


def _is_tau_bench(entry: Entry) -> bool:
    return entry.has("task_id") and (entry.has("traj", "reward_info") or "infrastructure_error" in entry.data.values())


def _read_tau_bench(entries: Iterator[Entry], notes: Notes) -> Iterator[Trace]:
    for entry in entries:
        fields = entry.fields()
        if not entry.has("traj", "messages", "termination_reason"):
            raise entry.error("a tau-bench run needs its messages, under `traj`")
        messages = [it for message in entry.members("traj", "messages") if (it := _of_the_agent(message, notes))]
        trace = describe_run(read_transcript(Trace("a tau-bench run", entry.place), messages, notes), run_facts(fields))
        # Every run of these benchmarks gets a reward, so the lack of one must not go unnoticed.
        trace.rewards = trace.rewards or [("reward", None)]
        trace.lost = "infrastructure_error" in trace.statuses
        yield trace


def _of_the_agent(message: Entry, notes: Notes) -> Entry | None:
    """In tau2, the simulated user has tools too. Its calls are not the agent's, so they and their results go."""
    fields = message.fields()
    if fields.get("role") == "tool" and fields.get("requestor") == "user":
        return None
    calls = list(message.members("tool_calls")) if fields.get("role") == "user" else []
    if not calls or any(it.fields().get("requestor") != "user" for it in calls):
        return message
    notes.count("left out {} that the simulated user made", "tool call", len(calls))
    return message._replace(data=fields | {"tool_calls": None})


TAU_BENCH = Format("tau-bench", _is_tau_bench, _read_tau_bench)
