"""The parts of a message (words, reasoning, tool calls and their results) are read into a conversation."""

import json
from collections import deque
from itertools import islice
from typing import Any

from ...support.text import shortened
from ..entry import Notes, UnknownShapeError, decoded, first, mapping, shape, text
from ..trace import Message, Role, ToolCall

_ID = ("tool_use_id", "call_id", "tool_call_id", "toolCallId", "toolUseId", "id")
_NAME = ("name", "toolName", "tool_name", "function_name")
_ARGUMENTS = ("arguments", "input", "args", "action", "queries", "code", "operation")
_RESULT = ("errorText", "output", "result", "response", "content", "results", "outputs", "server_tool_call_response")
_CALL_ENDINGS = ("tool_use", "_call", "tool-call", "toolCall", "toolUse", "tool-use", "mcp_approval_request")
_RESULT_ENDINGS = (
    "tool_result",
    "_call_output",
    "_search_output",
    "_call_result",
    "_call_response",
    "tool-result",
    "tool-error",
    "tool-return",
    "retry-prompt",
)
_GEMINI_TEXT = {"text", "thought", "thoughtSignature", "thought_signature"}
_REASONING = ("thinking", "reasoning")
_ITEMS_WITHOUT_WORDS = (
    "item_reference",
    "mcp_list_tools",
    "mcp_approval_response",
    "compaction",
    "additional_tools",
    "configuration_",
)
_WITHOUT_WORDS = ("redacted", "source", "data-", "tool-approval", *_ITEMS_WITHOUT_WORDS)
# Gemini and Bedrock give a part no type: its one filled key says what it is.
_TYPES_BY_KEY = {
    **dict.fromkeys(("functionCall", "function_call", "toolUse", "tool_call", "function", "custom"), "tool_call"),
    **dict.fromkeys(("functionResponse", "function_response", "toolResult"), "tool_result"),
    **dict.fromkeys(("executableCode", "executable_code"), "code_execution_call"),
    **dict.fromkeys(("codeExecutionResult", "code_execution_result"), "tool_result"),
    "toolInvocation": "dynamic-tool",
    "reasoningContent": "reasoning",
}
_TEXT_TYPES = ("text", "input_text", "output_text", "refusal", "user-prompt", "system-prompt")
_MEDIA_TYPES = {"image", "audio", "video", "file", "document", "media", "blob", "uri", "binary", "screenshot"}
_MEDIA_KEYS = {"inlineData", "inline_data", "fileData", "file_data", "image", "document", "video"}
_MEDIA_DATA = ("source", "data", "image_url", "file_id", "file_data", "mimeType", "mediaType")
_AI_SDK_OUTPUTS = ("text", "json", "content", "error-text", "error-json")
_NOT_FAILED = ("", "success", "succeeded", "ok", "completed", "done", "result", "output-available", "outcome_ok")
_NOT_YET_RUN = ("call", "partial-call", "input-streaming", "input-available", "in_progress", "approval-requested")


class Conversation:
    """A conversation gathers words, calls and results into messages, whatever dialect they came in."""

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.messages: list[Message] = []
        self.call_count = 0
        self.stray_results: list[ToolCall] = []
        """`stray_results` holds the results of calls that the conversation does not hold."""
        self.usage: dict[object, tuple[int | None, int | None]] = {}
        """The input and output tokens of each reply are kept by its id, since some logs store a reply in pieces."""
        self.stop_reason = ""
        """`stop_reason` says why the last reply stopped, unless something came after that reply."""
        self.exit_status = ""
        self.unreadable: str | None = None
        # Further words or calls of the same speaker join this message.
        self._open: Message | None = None
        self._has_spoken = False
        # These are by id, which some servers use again and others leave empty.
        self._unanswered: dict[str, deque[ToolCall]] = {}
        self._answered: dict[str, ToolCall] = {}

    def start_message(self) -> None:
        """A new message's words stand apart, but its calls may continue a turn that the dialect stores in pieces."""
        self._has_spoken = False

    def end_batch(self) -> None:
        self._open = None

    def say(self, role: Role, words: str) -> None:
        if words.strip():
            if self._open and self._open.text and not self._has_spoken:
                self.end_batch()
            message, self._has_spoken = self._message(role, after_calls=False), True
            message.text += f"\n{words}" if message.text else words

    def think(self, words: object) -> None:
        if isinstance(words, str) and words.strip():
            self._message("assistant", after_calls=False).reasoning.append(words)

    def call(self, call: ToolCall) -> None:
        self._message("assistant", after_calls=True).calls.append(call)
        self.call_count += 1
        if call.result is None:
            self._unanswered.setdefault(call.id, deque()).append(call)

    def awaits(self, call_id: str) -> bool:
        return bool(call_id and self._unanswered.get(call_id))

    def last_calls(self, count: int) -> list[ToolCall]:
        return list(islice((call for it in reversed(self.messages) for call in reversed(it.calls)), count))

    def answer(self, call_id: str, name: str, result: Any, *, failed: bool, marked_ok: bool = False) -> None:
        """A result goes to the call with its id. Where either has none, the tool's name and then the order decide."""
        self.end_batch()
        self.stop_reason = ""
        result = "" if result is None and (failed or marked_ok) else result
        if self.awaits(call_id):
            call = self._unanswered[call_id].popleft()
        elif found := self._without_id(call_id, name):
            call = found
        else:
            earlier = self._answered.get(call_id) if call_id else None
            # Bedrock's instrumentation logs each result twice. A second result that differs may be the true one.
            if not earlier or earlier.result != result:
                self.stray_results.append(ToolCall(name, None, call_id, result, failed))
                if earlier:
                    earlier.other_records.append(ToolCall(earlier.name, earlier.input, call_id, result, failed))
            return
        call.result, call.failed, call.marked_ok = result, failed, marked_ok
        self._answered[call_id] = call
        if name and name != call.name:
            call.other_records.append(ToolCall(name, call.input))

    def _without_id(self, call_id: str, name: str) -> ToolCall | None:
        batch = next((it.calls for it in reversed(self.messages[-3:]) if it.calls), [])
        for call in batch:
            is_waiting = call.result is None and call in self._unanswered[call.id]
            if is_waiting and name in ("", call.name) and not (call_id and call.id):
                self._unanswered[call.id].remove(call)
                return call
        return None

    def _message(self, role: Role, *, after_calls: bool) -> Message:
        if self._open is None or self._open.role != role or (self._open.calls and not after_calls):
            self._open = Message(role)
            self.messages.append(self._open)
        return self._open


def is_item(data: dict[str, Any]) -> bool:
    """Say whether this is one of the parts that OpenAI's Responses API lists among the messages, with no role."""
    kind = text(data.get("type"))
    if kind.endswith(_CALL_ENDINGS + _RESULT_ENDINGS):
        return not data.keys().isdisjoint((*_ID, *_NAME, *_RESULT))
    return kind.startswith(("reasoning", *_ITEMS_WITHOUT_WORDS))


def is_part(data: Any) -> bool:
    if not isinstance(data, dict):
        return False
    kind, fields = _typed(data)
    if fields is not data or is_item(data) or kind in _REASONING or "toolName" in data:
        return True
    return part_text(data) is not None and (bool(kind) or "text" not in data or data.keys() <= _GEMINI_TEXT)


def is_result(part: Any) -> bool:
    return isinstance(part, dict) and _typed(part)[0].endswith((*_RESULT_ENDINGS, "tool-approval-response"))


def read_part(conversation: Conversation, role: Role, part: Any) -> None:
    if isinstance(part, str):
        conversation.say(role, part)
        return
    if not isinstance(part, dict):
        raise UnknownShapeError(f"a part of a message cannot be {shape(part)}")
    kind, fields = _typed(part)
    if kind == "retry-prompt" and not fields.get("tool_name"):
        conversation.say("user", text(fields.get("content")))  # Pydantic AI refused an answer, and not a call.
    elif kind.endswith(_RESULT_ENDINGS):
        read_result(conversation, fields, failed=kind in ("tool-error", "retry-prompt"))
    elif kind in _REASONING or part.get("thought") is True:
        _read_reasoning(conversation, fields)
    elif kind == "step-start":
        conversation.end_batch()
    elif kind.startswith(_WITHOUT_WORDS):
        return
    elif kind.endswith(_CALL_ENDINGS) or "toolCallId" in fields:
        call = call_from(part)
        # OpenAI records a call that needed approval twice: when the model asks, and when the call is carried out.
        if conversation.awaits(asked := text(fields.get("approval_request_id"))):
            conversation.answer(asked, call.name, call.result, failed=call.failed)
        else:
            conversation.call(call)
    elif (words := part_text(part)) is not None:
        conversation.say("system" if kind == "system-prompt" else role, words)
    elif kind:
        conversation.notes.gap(f"left out {{}} whose type is {shortened(kind, 40)!r}", "message part")
    elif any(value for key, value in part.items() if not key.lower().startswith(("thought", "cache"))):
        raise UnknownShapeError(f"not a known part of a message: {shape(part)}")


def call_from(part: Any) -> ToolCall:
    kind, fields = _typed(mapping(part))
    name = first(fields, *_NAME) or _name_in_type(kind)
    if not isinstance(name, str) or not any(map(str.isalnum, name)):
        raise UnknownShapeError("a tool call needs a `name`")
    # A model may write arguments that are not JSON, and then they stay text.
    call = ToolCall(name.strip(), decoded(first(fields, *_ARGUMENTS, "server_tool_call")), text(first(fields, *_ID)))
    # Tools that the service runs itself, and those in the AI SDK's UI messages, carry their own result.
    if (result := first(fields, "error", *_RESULT)) is not None or is_failure(fields):
        result = "[image]" if kind == "image_generation_call" and not is_failure(fields) else result
        call.result, failed = unwrapped("" if result is None else result)
        call.failed = failed or is_failure(fields)
    elif kind.endswith("_search_call") and fields.get("status") == "completed":
        call.result = ""
    return call


def read_result(conversation: Conversation, fields: dict[str, Any], *, failed: bool = False) -> None:
    value = first(fields, *_RESULT) if fields.get("error") in (True, False) else first(fields, *_RESULT, "error")
    # Anthropic's API lets a result that is empty leave out its content.
    if value is None and ("tool_use_id" in fields or any(fields.get(key) == "" for key in _RESULT)):
        value = ""
    if value is fields.get("response") and isinstance(value, dict) and len(value) == 1:
        # Gemini wants a mapping, and names these keys for it.
        failed, value = failed or bool(value.get("error")), first(value, "output", "result", "error") or value
    result, says_failed = unwrapped(value)
    call_id, name = text(first(fields, *_ID)), text(first(fields, *_NAME))
    marked_ok = any(fields.get(key) is False for key in ("is_error", "isError", "error"))
    conversation.answer(call_id, name, result, failed=failed or says_failed or is_failure(fields), marked_ok=marked_ok)


def _typed(part: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    for key in part:
        if key in _TYPES_BY_KEY and isinstance(part[key], dict):
            return _TYPES_BY_KEY[key], {"id": part.get("id")} | part[key]
    return _type_of(part), part


def _type_of(part: dict[str, Any]) -> str:
    """Pydantic AI calls a part's type its `part_kind`."""
    return text(part.get("type") or part.get("part_kind"))


def _name_in_type(kind: str) -> str:
    """Some parts name their tool in their type, as the AI SDK's `tool-weather` and OpenAI's `web_search_call` do."""
    if kind.endswith(("tool-call", "tool_call", "function_call", "mcp_call", "tool-use")):
        return ""
    return kind.removeprefix("tool-") if kind.startswith("tool-") else kind.rpartition("_call")[0]


def _read_reasoning(conversation: Conversation, fields: dict[str, Any]) -> None:
    for key in ("thinking", "text", "reasoning", "reasoningText", "summary", "content"):
        pieces = fields.get(key)
        for piece in pieces if isinstance(pieces, list) else [pieces]:
            conversation.think(piece.get("text") if isinstance(piece, dict) else piece)


def part_text(part: Any) -> str | None:
    """Return the words of a text part, a placeholder for an image or the like, or None for any other part."""
    if not isinstance(part, dict):
        return None
    kind = _type_of(part)
    if kind in _TEXT_TYPES or (not kind and "text" in part):
        for key in ("text", "content", "refusal"):
            if isinstance(words := part.get(key), str):
                return words
    # Bedrock wraps the words that a guardrail checks, and those that cite a source.
    if guarded := mapping(part.get("guardContent")):
        return part_text(mapping(guarded.get("text")) or guarded)
    if isinstance(cited := mapping(part.get("citationsContent")).get("content"), list):
        return "".join(part_text(it) or "" for it in cited)
    if not _MEDIA_TYPES.isdisjoint(kind.replace("-", "_").split("_")):
        return f"[{kind}]"
    return "[file]" if not kind and any(isinstance(part.get(key), dict) for key in _MEDIA_KEYS) else None


def is_failure(fields: dict[str, Any]) -> bool:
    """Say whether the dialect marks a result as failed. A status that is unknown does not show that a call worked."""
    flags = (fields.get(key) for key in ("is_error", "isError", "error", "errorText"))
    return any(flags) or text(first(fields, "status", "state", "outcome")).lower() not in _NOT_FAILED + _NOT_YET_RUN


def unwrapped(value: Any) -> tuple[Any, bool]:
    """Take a result out of its dialect's wrapping, and say whether the wrapping marks it as failed."""
    data = decoded(value)
    if isinstance(data, list) and data and all(map(_is_text_block, data)):
        return "\n".join(part_text(it) or "" for it in data), False
    if isinstance(data, list) and data and all(isinstance(it, dict) and it.keys() <= {"json", "text"} for it in data):
        blocks = [it["json"] for it in data if "json" in it]
        if len(data) == len(blocks) == 1:
            return blocks[0], False
        if blocks:
            return "\n".join([*map(json.dumps, blocks), *filter(None, map(part_text, data))]), False
    if isinstance(data, dict):
        kind = text(data.get("type"))
        if kind == "computer_screenshot":
            return part_text(data), False
        if "lc" in data and "kwargs" in data:
            return unwrapped(mapping(data["kwargs"]) | {"type": "tool"})
        is_mcp_result = isinstance(data.get("content"), list) and data.keys() & {"isError", "is_error"}
        if "content" in data and (is_mcp_result or "tool" in (kind, data.get("role"))):
            return unwrapped(data["content"])[0], is_failure(data)
        if kind in _AI_SDK_OUTPUTS and ("value" in data or len(data) == 1):
            return unwrapped(data.get("value"))[0], kind.startswith("error")
        if kind == "execution-denied" or kind.endswith("tool_result_error"):
            return first(data, "error_code", "reason") or kind, True
        if kind.endswith("code_execution_result"):
            return _readable(data), bool(data.get("return_code"))
    return _readable(value), False


def _is_text_block(block: Any) -> bool:
    """A tool's own rows may have a `text` or a `type` too, beside their other columns."""
    if part_text(block) is None:
        return False
    return block.keys() == {"text"} or block.get("type") in _TEXT_TYPES or not block.keys().isdisjoint(_MEDIA_DATA)


def _readable(value: Any) -> Any:
    """Drop the encrypted content that only the model's maker can read, since it would crowd out the rest."""
    if isinstance(value, list):
        return list(map(_readable, value))
    if isinstance(value, dict):
        return {key: child for key, child in value.items() if key != "encrypted_content"}
    return value
