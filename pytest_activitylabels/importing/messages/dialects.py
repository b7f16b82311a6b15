"""Messages are found in a transcript, a request or a reply, and read whatever their dialect."""

import re
from typing import Any

from ...support.text import shortened
from ..entry import Entry, Notes, UnknownShapeError, decoded, first, mapping, shape, text
from ..trace import Message, Role
from .parts import Conversation, is_item, is_part, is_result, read_call, read_part, read_result

_HOLDERS = {
    "user": ("messages", "contents", "input", "prompt", "prompts", "request", "body", "kwargs", "args"),
    "assistant": (
        *("choices", "candidates", "generations", "message", "messages", "output", "response", "body"),
        *("content", "completion", "output_text", "text"),
    ),
}
_ALTERNATIVES = ("choices", "candidates", "generations")
_JSON_OBJECT = re.compile(r"""\s*"?[\[\s]*\{\s*\\*["'][\w.-]+\\*["']\s*:""")
_WORDS_AFTER_JSON = re.compile(r"[\]}][ \t\r]*\n\s*[^\W\d]")


def read_envelope(conversation: Conversation, value: Any, role: Role) -> None:
    """`role` is "user" for a request and "assistant" for a reply. Bare text is that speaker's words."""
    value = decoded(value)
    if isinstance(value, str):
        if _JSON_OBJECT.match(value) and not _WORDS_AFTER_JSON.search(value):
            raise UnknownShapeError("JSON that is cut short or broken")
        read_message(conversation, {"content": value}, role)
    elif isinstance(value, list):
        _read_list(conversation, value, role)
    elif isinstance(value, dict):
        _read_mapping(conversation, value, role)
    elif value is not None:
        raise UnknownShapeError(shape(value))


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
            read_message(conversation, member if is_message(member) else {"content": [member]}, role)
    elif members:
        raise UnknownShapeError(shape(members))


def _is_pair(member: Any) -> bool:
    """LangChain's short form of a message."""
    return isinstance(member, list) and len(member) == 2 and member[0] in ("system", "user", "human", "assistant", "ai")


def _read_mapping(conversation: Conversation, fields: dict[str, Any], role: Role) -> None:
    if is_message(fields) or any(fields.get(key) for key in CALL_KEYS):
        read_message(conversation, fields, role)
    elif key := next((it for it in _HOLDERS[role] if fields.get(it)), None):
        inner = fields[key]
        read_envelope(conversation, inner[0] if key in _ALTERNATIVES and isinstance(inner, list) else inner, role)
    elif "content" in fields:
        read_message(conversation, fields, role)
    elif fields and fields.keys().isdisjoint(_HOLDERS[role]):
        raise UnknownShapeError(shape(fields))


def _read_listed_message(conversation: Conversation, data: Any, role: Role = "user") -> None:
    if is_message(data):
        read_message(conversation, data, role)
    elif isinstance(data, dict) and (data.get("object") == "response" or not data.keys().isdisjoint(_ALTERNATIVES)):
        read_envelope(conversation, data, "assistant")
    else:
        raise UnknownShapeError(f"a message must be a mapping with a `role` (found {shape(data)})")


def holds_messages(value: Any) -> bool:
    value = decoded(value)
    return isinstance(value, list) and any(is_message(decoded(it)) for it in value[:5])


def read_transcript(messages: list[Entry], notes: Notes, reply: Entry | None = None) -> list[Message]:
    """`reply` is read unless the messages already end in an answer. Raises InputError."""
    conversation = Conversation(notes)
    try:
        for entry in messages:
            _read_listed_message(conversation, entry.data)
        last = conversation.messages[-1] if conversation.messages else None
        if reply and (last is None or last.role != "assistant" or last.calls):
            read_envelope(conversation, (entry := reply).data, "assistant")
    except UnknownShapeError as error:
        raise entry.error(str(error)) from None
    stray = len(conversation.stray_results)
    notes.count("left out the results of {} that the transcript does not hold", "tool call", stray)
    return conversation.messages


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
CALL_KEYS = ("tool_calls", "toolCalls", "toolInvocations")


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


def read_message(conversation: Conversation, data: Any, usual_role: Role = "user") -> None:
    """`usual_role` is for a message that names none."""
    if not isinstance(data, dict):
        raise UnknownShapeError(f"a message must be a mapping with a `role` (found {shape(data)})")
    conversation.start_message()
    if not data.get("role") and is_item(data):
        read_part(conversation, "assistant", data)
        return
    fields = _unpacked(data)
    speaker = _speaker(first(fields, "role", "type")) or usual_role
    if speaker in _ROLES:
        _read_turn(conversation, _ROLES[speaker], fields)
    elif speaker in _TOOL_ROLES or fields.get("tool_call_id"):
        _read_results(conversation, fields)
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
    parts = _parts(fields)
    if role != "assistant":
        conversation.end_batch()
    elif not fields.get("parts"):
        conversation.think(first(fields, "reasoning_content", "reasoning", "thinking"))
    earlier = conversation.call_count
    for part in parts:
        read_part(conversation, role, part)
    # LangChain and the AI SDK list again the calls that are among the parts.
    if role == "assistant" and conversation.call_count == earlier:
        calls = decoded(first(fields, *CALL_KEYS)) or fields.get("function_call") or []
        for call in calls if isinstance(calls, list) else [calls]:
            read_call(conversation, call)


def _read_results(conversation: Conversation, fields: dict[str, Any]) -> None:
    parts = _parts(fields)
    if parts and all(map(is_result, parts)):
        for part in parts:
            read_part(conversation, "user", part)
    elif parts and not fields.get("tool_call_id") and all(map(_is_openai_call, parts)):
        _read_turn(conversation, "assistant", fields)  # Some frameworks give the call the tool's role too.
    elif fields.get("tool_call_id") or not _is_tool_definition(fields.get("content")):
        read_result(conversation, fields | {"content": first(fields, "content", "parts")})


def _is_openai_call(part: Any) -> bool:
    return isinstance(part, dict) and "arguments" in mapping(part.get("function"))


def _is_tool_definition(content: Any) -> bool:
    """Langfuse lists the tools on offer as messages."""
    return isinstance(content, dict) and not content.keys().isdisjoint(("function", "input_schema", "parameters"))
