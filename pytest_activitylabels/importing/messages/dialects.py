"""Messages are found in a transcript, a request or a reply, and read whatever their dialect."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ...support.text import shortened
from ..entry import Entry, Notes, UnknownShapeError, decoded, first, mapping, shape, text
from ..trace import Message, Role, ToolCall, Trace, token_counts
from .parts import Conversation, call_from, is_item, is_part, is_result, part_text, read_part, read_result

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "agent": "assistant",
}
_TOOL_ROLES = ("tool", "function", "ipython")
_CONTENT_KEYS = ("content", "parts", "text", "message", "refusal")
_EVENT_BODY = "gen_ai.event.content"
_CALL_KEYS = ("tool_calls", "toolCalls", "toolInvocations")
_LISTS_OF_CALLS = (*_CALL_KEYS, "function_call", "invalid_tool_calls")
_USUAL_KEYS = {"role", "content", "tool_calls"}
_HOLDERS = {
    "user": ("messages", "contents", "input", "prompt", "prompts", "request", "body", "kwargs", "args"),
    "assistant": (
        *("choices", "candidates", "generations", "message", "messages", "output", "response", "body"),
        *("content", "completion", "output_text", "text"),
    ),
}
_ALTERNATIVES = ("choices", "candidates", "generations")
_JSON_OBJECT = re.compile(r"""\s*"?[\[\s]*\{\s*\\*["'][\w.-]+\\*["']\s*:""")
JSON_LABEL = re.compile(r'"(\w*(?:title|label|header|headline|summary))"\s*:\s*"', re.IGNORECASE)
_WORDS_AFTER_JSON = re.compile(r"[\]}][ \t\r]*\n\s*[^\W\d]")
# A reply that stopped for any other reason, such as a limit or a filter, is not whole.
_NATURAL_STOP = re.compile(r"$|stop|end|eos|complete|finish|refusal|tool.?(?:call|use)|function.?call", re.I)
_UNFINISHED = ("incomplete", "in_progress", "failed", "error", "cancelled")

_SIGN_OF_CALLS = re.compile(r'tool.?(?:call|use)|function.?call|"arguments\\*"|"(?:role|choices|candidates)\\*"', re.I)
_KEY_OF_CALLS = re.compile(
    r"(?:tool.?(?:call|use)|tools.?(?:called|used)|function.?call)(?!.?id$)|^(?:calls|actions)$", re.I
)
_CALL_IN_TEXT = re.compile(
    r"(?<!`)(?:<tool_(?:call|use)>|<function(?:_calls>|=)|<invoke |\[TOOL_CALLS\]|<\|python_tag\|>)|^Action Input:"
    r'|\A(?:```json)?[\s\[]*\{\s*"name": ?"[\w.-]+",\s*"(?:arguments|parameters)":',
    re.M,
)
_COMMAND_BLOCK = re.compile(r"(?:```\w*bash\w*\n|<\w*bash\w*>)(.*?)(?:\n```|</\w*bash\w*>|$)", re.DOTALL)
_SUBMITS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")


def read_transcript(trace: Trace, messages: Iterable[Entry], notes: Notes, reply: Entry | None = None) -> Trace:
    """Put these messages into the trace, and then `reply` unless they already end in an answer."""
    conversation = Conversation(notes)
    try:
        for entry in messages:
            _read_listed_message(conversation, entry.data)
        last = conversation.messages[-1] if conversation.messages else None
        if reply and (last is None or last.role != "assistant" or last.calls):
            read_envelope(conversation, (entry := reply).data, "assistant")
        elif reply:
            _leave_out(conversation, reply.data)
    except UnknownShapeError as error:
        raise entry.error(str(error)) from None
    stray = len(conversation.stray_results)
    notes.gap("left out the results of {} that the transcript does not hold", "tool call", stray)
    trace.messages, trace.stop_reason = conversation.messages, conversation.stop_reason
    if is_cut_off(conversation.messages, conversation.stop_reason):
        trace.ended = False
    elif conversation.stop_reason == "end_turn":
        trace.ended = True  # Claude may end its turn with no words.
    trace.statuses += filter(None, [conversation.exit_status])
    if not conversation.call_count and any(map(_is_from_mini_swe_agent, trace.messages)):
        read_command_blocks(trace)
    if conversation.usage and trace.input_tokens is None and trace.output_tokens is None:
        sent, written = zip(*conversation.usage.values(), strict=True)
        trace.input_tokens, trace.output_tokens = sum(filter(None, sent)), sum(filter(None, written))
    return trace


def is_cut_off(messages: list[Message], stop_reason: str) -> bool:
    """Say whether the last reply ended before the model meant it to, or stopped for a call that it does not hold."""
    lacks_its_call = stop_reason.lower().startswith("tool") and not (messages and messages[-1].calls)
    return lacks_its_call or not _NATURAL_STOP.match(stop_reason)


def _leave_out(conversation: Conversation, reply: Any) -> None:
    """Leave out a reply such as a second choice. That is a gap if it makes a call which the conversation lacks."""
    other = Conversation(Notes())
    try:
        read_envelope(other, reply, "assistant")
    except UnknownShapeError:
        hides_a_call = isinstance(reply, dict | list) and bool(_SIGN_OF_CALLS.search(json.dumps(reply)))
    else:
        known = (
            [(it.name, it.input) for it in conversation.last_calls(conversation.call_count)] if other.call_count else []
        )
        hides_a_call = any((it.name, it.input) not in known for it in other.last_calls(other.call_count))
    if hides_a_call or other.notes.take_gaps():
        conversation.notes.gap("left out the tool calls of {} beside the one that was read", "answer")


def _is_from_mini_swe_agent(message: Message) -> bool:
    if message.role == "user":
        return message.text.lstrip().startswith("<returncode>")
    return message.role == "assistant" and "mswea_bash_command" in message.text


def read_command_blocks(trace: Trace) -> None:
    """Without function calling, a model writes each command into its reply, and the next message is the result."""
    read: list[Message] = []
    for message in trace.messages:
        if message.role == "user" and read and read[-1].calls and read[-1].calls[0].result is None:
            for call in read[-1].calls:
                call.result = message.text
        elif message.role == "assistant" and (blocks := list(_COMMAND_BLOCK.finditer(message.text))):
            calls = [ToolCall("bash", block[1]) for block in blocks]
            read.append(Message("assistant", message.text[: blocks[0].start()].strip(), message.reasoning, calls))
        else:
            read.append(message)
            if message.role == "user" and _is_from_mini_swe_agent(message):
                trace.gaps.append("a result follows no command that could be read")
    trace.messages = read
    if read and any(word in call.input for call in read[-1].calls for word in _SUBMITS):
        trace.ended = True


def could_hold_calls(value: Any) -> bool:
    """Data of an unknown shape might hold a call, unless it is a plain JSON object such as a structured reply."""
    value = decoded(value)
    return not isinstance(value, dict) or bool(_SIGN_OF_CALLS.search(json.dumps(value)))


def reply_messages(conversation: Conversation, recorded: Any) -> list[Message]:
    """An empty reply is a message with no text, so that it can be told from a reply that was not recorded."""
    return conversation.messages or ([] if decoded(recorded) is None else [Message("assistant")])


def read_envelope(conversation: Conversation, value: Any, role: Role) -> None:
    """Read a request, whose `role` is "user", or a reply. Bare text is that speaker's words."""
    value = decoded(value)
    if isinstance(value, str):
        if _JSON_OBJECT.match(value) and not (_WORDS_AFTER_JSON.search(value) or _is_broken_label(value, role)):
            raise UnknownShapeError("JSON that is cut short or broken")
        _read_message(conversation, {"content": value}, role)
    elif isinstance(value, list):
        _read_list(conversation, value, role)
    elif isinstance(value, dict):
        _read_mapping(conversation, value, role)
    elif value is not None:
        raise UnknownShapeError(shape(value))


def _is_broken_label(reply: str, role: Role) -> bool:
    """JSON that opens with a label is the model's own writing, so its being broken is a fault of the label."""
    return role == "assistant" and bool(JSON_LABEL.match(reply.lstrip("{ \t\r\n"))) and not _SIGN_OF_CALLS.search(reply)


def _read_list(conversation: Conversation, members: list[Any], role: Role) -> None:
    members = list(map(decoded, members))
    if members and all(_is_pair(it) for it in members):
        members = [{"role": speaker, "content": content} for speaker, content in members]
    if any(is_message(it) and ("role" in it or not is_part(it)) for it in members):
        for member in members:
            _read_listed_message(conversation, member, role)
    elif len(members) == 1 and not is_part(members[0]):
        read_envelope(conversation, members[0], role)
    elif any(map(is_part, members)):
        for member in members:
            _read_message(conversation, member if is_message(member) else {"content": [member]}, role)
    elif members:
        raise UnknownShapeError(shape(members))


def _is_pair(member: Any) -> bool:
    """LangChain can write a message as a pair of its role and its content."""
    return isinstance(member, list) and len(member) == 2 and member[0] in ("system", "user", "human", "assistant", "ai")


def _read_mapping(conversation: Conversation, fields: dict[str, Any], role: Role) -> None:
    if is_message(fields) or any(fields.get(key) for key in _CALL_KEYS):
        _read_message(conversation, fields, role)
    elif key := next((it for it in _HOLDERS[role] if fields.get(it)), None):
        chosen, *others = fields[key] if key in _ALTERNATIVES and isinstance(fields[key], list) else [fields[key]]
        read_envelope(conversation, chosen, role)
        for other in others:
            _leave_out(conversation, other)
        _read_tokens_and_stop(conversation, fields)
    elif "content" in fields:
        _read_message(conversation, fields, role)
    elif fields and (fields.keys().isdisjoint(_HOLDERS[role]) or (role == "assistant" and could_hold_calls(fields))):
        raise UnknownShapeError(shape(fields))
    else:
        _read_tokens_and_stop(conversation, fields)


def _read_listed_message(conversation: Conversation, data: Any, role: Role = "user") -> None:
    if is_message(data):
        _read_message(conversation, data, role)
    elif isinstance(data, dict) and (data.get("object") == "response" or not data.keys().isdisjoint(_ALTERNATIVES)):
        read_envelope(conversation, data, "assistant")
    else:
        raise UnknownShapeError(f"a message must be a mapping with a `role` (found {shape(data)})")


def holds_messages(value: Any) -> bool:
    value = decoded(value)
    return isinstance(value, list) and any(is_message(decoded(it)) for it in value[:5])


def is_message(data: Any) -> bool:
    if not isinstance(data, dict):
        return False
    if (
        not data.keys().isdisjoint(("role", "parts", _EVENT_BODY))
        or ("lc" in data and "kwargs" in data)
        or is_item(data)
    ):
        return True
    return _speaker(data.get("type")) in (*_ROLES, *_TOOL_ROLES) and ("content" in data or "data" in data)


def _read_message(conversation: Conversation, data: Any, usual_role: Role = "user") -> None:
    """A message that names no role is taken to have `usual_role`."""
    if not isinstance(data, dict):
        raise UnknownShapeError(f"a message must be a mapping with a `role` (found {shape(data)})")
    conversation.start_message()
    if not data.get("role") and is_item(data):
        read_part(conversation, "assistant", data)
        return
    fields = _unpacked(data)
    # Pydantic AI's messages have no role, and are of the kind "request" or "response".
    usual_role = "assistant" if fields.get("kind") == "response" else usual_role
    speaker = _speaker(first(fields, "role", "type")) or usual_role
    if speaker in _ROLES:
        _read_turn(conversation, _ROLES[speaker], fields)
    elif speaker in _TOOL_ROLES or fields.get("tool_call_id"):
        _read_results(conversation, fields)
    elif speaker in ("tool-call", "tool-response"):
        _read_smolagents(conversation, speaker, fields)
    elif speaker == "exit":
        conversation.exit_status = text(mapping(fields.get("extra")).get("exit_status"))
    else:
        raise UnknownShapeError(f"the role {shortened(speaker, 40)!r} is none of system, user, assistant and tool")


def _speaker(role: Any) -> str:
    """Names from code count too, as in LangChain's AIMessageChunk and LlamaIndex's MessageRole.USER."""
    return text(role).lower().removesuffix("chunk").removesuffix("message").removeprefix("messagerole.")


def _unpacked(data: dict[str, Any]) -> dict[str, Any]:
    """A span's event may wrap its message. LangChain has two wrappings, and keeps a provider's own fields apart."""
    if body := mapping(data.get(_EVENT_BODY)):
        data = data | (mapping(body.get("message")) or body)
    elif "lc" in data and isinstance(data.get("id"), list) and data["id"]:
        data = {"type": data["id"][-1]} | mapping(data.get("kwargs"))
    elif "role" not in data and isinstance(data.get("data"), dict):
        data = {"type": data.get("type")} | data["data"]
    if extra := mapping(data.get("additional_kwargs")):
        return extra | {key: value for key, value in data.items() if value}
    return data


def _parts(fields: dict[str, Any]) -> list[Any]:
    content = decoded(fields.get("parts")) or fields.get("content")
    if isinstance(content, str):
        # Words may be JSON too, so only known parts are taken out of a string.
        inner = decoded(content) if content.startswith("[") else None
        return inner if isinstance(inner, list) and inner and all(map(is_part, inner)) else [content]
    if content is None:
        return [it for it in [first(fields, *_CONTENT_KEYS)] if it]
    return content if isinstance(content, list) else [content]


def _read_turn(conversation: Conversation, role: Role, fields: dict[str, Any]) -> None:
    if role == "user" and fields.keys().isdisjoint(_CONTENT_KEYS):
        raise UnknownShapeError(f"a user's message needs `content` or `parts` (found {shape(fields)})")
    parts, conversation.stop_reason = _parts(fields), ""
    if role != "assistant":
        conversation.end_batch()
    elif not fields.get("parts"):
        conversation.think(first(fields, "reasoning_content", "reasoning", "thinking"))
    earlier = conversation.call_count
    for part in parts:
        read_part(conversation, role, part)
    listed = [call for key in _LISTS_OF_CALLS if key in fields for call in _as_list(fields[key])]
    if role != "assistant":
        conversation.notes.gap("left out {} in messages that are not the assistant's", "tool call", len(listed))
        return
    if not fields.keys() <= _USUAL_KEYS:
        _read_tokens_and_stop(conversation, fields)
    among_parts = conversation.call_count - earlier
    if listed and not among_parts and conversation.messages and conversation.messages[-1].calls:
        conversation.end_batch()  # A list of calls is a whole turn, even if the turn before it has no results.
    # LangChain and the AI SDK list again the calls that are among the parts.
    known = [it.name for it in conversation.last_calls(among_parts)] if among_parts else []
    for call in map(call_from, listed):
        if call.name in known:
            known.remove(call.name)
        else:
            conversation.call(call)
    if conversation.call_count == earlier and _shows_unread_calls(fields, parts):
        conversation.notes.gap("left out the tool calls of {}, whose form is unknown", "message")


def _shows_unread_calls(fields: dict[str, Any], parts: list[Any]) -> bool:
    """Calls may stand under a key of the application's own, or be written into the reply's text."""
    held = (decoded(value) for key, value in fields.items() if value and _KEY_OF_CALLS.search(key))
    if any(it and isinstance(it, list | dict | str) for it in held):
        return True
    return any(_CALL_IN_TEXT.search(it if isinstance(it, str) else part_text(it) or "") for it in parts)


def _as_list(value: Any) -> list[Any]:
    value = decoded(value) or []
    return value if isinstance(value, list) else [value]


def _read_tokens_and_stop(conversation: Conversation, fields: dict[str, Any]) -> None:
    """Note a reply's tokens and why it stopped. mini-SWE-agent and LangChain keep the provider's response apart."""
    apart = mapping(fields.get("extra")).get("response") or fields.get("response_metadata")
    response = mapping(apart or fields.get("generation_info")) | fields
    usage = first(response, "usage", "usage_metadata", "usageMetadata", "token_usage", "metrics")
    if usage and (counts := token_counts(usage)) != (None, None):
        conversation.usage[text(response.get("id")) or len(conversation.usage)] = counts
    stopped = first(response, "finish_reason", "stop_reason", "stopReason", "finishReason")
    if first(response, "error", "isApiErrorMessage"):
        stopped = "error"
    elif response.get("status") in _UNFINISHED:
        stopped = mapping(response.get("incomplete_details")).get("reason") or response["status"]
    conversation.stop_reason = text(stopped) or conversation.stop_reason


def _read_smolagents(conversation: Conversation, speaker: str, fields: dict[str, Any]) -> None:
    """smolagents writes its calls and their results into the history as text."""
    words = "\n".join(it if isinstance(it, str) else part_text(it) or "" for it in _parts(fields))
    if speaker == "tool-response":
        result = re.sub(r"\A(?:Call id: .*\n)?(?:Observation:\n)?", "", words)
        conversation.answer("", "", result, failed=result.startswith("Error:"))
    elif isinstance(calls := decoded(words.removeprefix("Calling tools:\n")), list):
        for call in calls:
            conversation.call(call_from(call))
    else:
        raise UnknownShapeError("a `tool-call` message whose calls cannot be read")


def _read_results(conversation: Conversation, fields: dict[str, Any]) -> None:
    parts = _parts(fields)
    if parts and all(map(is_result, parts)):
        for part in parts:
            read_part(conversation, "user", part)
    elif parts and not fields.get("tool_call_id") and all(map(_is_openai_call, parts)):
        _read_turn(conversation, "assistant", fields)  # Some frameworks give the call the tool's role too.
    elif not fields.get("tool_call_id") and _is_tool_definition(fields.get("content")):
        return
    elif _answers_no_known_call(conversation, fields, parts):
        conversation.notes.gap("left out {} whose result has an unknown form", "tool message")
    else:
        read_result(conversation, fields | {"content": first(fields, "content", "parts") or fields.get("content")})


def _answers_no_known_call(conversation: Conversation, fields: dict[str, Any], parts: list[Any]) -> bool:
    """Where calls have ids, a tool message with no id, name or text holds parts of some unknown dialect."""
    if first(fields, "tool_call_id", "toolCallId", "call_id", "id", "name", "tool_name"):
        return False
    is_text = isinstance(fields.get("content"), str) or (parts and all(part_text(it) is not None for it in parts))
    return not is_text and any(it.id for it in conversation.last_calls(1))


def _is_openai_call(part: Any) -> bool:
    return isinstance(part, dict) and "arguments" in mapping(part.get("function"))


def _is_tool_definition(content: Any) -> bool:
    """Langfuse lists the tools on offer as messages."""
    return isinstance(content, dict) and not content.keys().isdisjoint(("function", "input_schema", "parameters"))
