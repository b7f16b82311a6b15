"""These are the types of field that cases, variants and judges share."""

import hashlib
import json
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from ..support.javascript import stringify

_SET_ELSEWHERE = {
    "model": "put `model` beside `request`",
    "system": "that is the variant's instruction, or the judge's question",
    "messages": "use a variant's `prompt`, `template` or `examples`",
    "max_tokens": "put `max_tokens` beside `request`",
    "max_completion_tokens": "put `max_tokens` beside `request`",
    "stream": "a reply is read whole",
    "n": "use --samples",
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


def _as_typed(value: Any) -> Any:
    # The YAML reader gives a number or a boolean only where this prints it back as it was typed.
    return stringify(value) if isinstance(value, (int, float)) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _usable_as_name(name: str) -> str:
    if not name or name != name.strip() or not name.isprintable() or "," in name or "::" in name:
        raise ValueError(f"{name!r} cannot be a name: use printable text with no comma, :: or outer space")
    return normal_name(name)


def _leaves_the_call_whole(request: dict[str, Any]) -> dict[str, Any]:
    for key, instead in _SET_ELSEWHERE.items():
        if key in request:
            raise ValueError(f"`{key}` cannot be set here: {instead}")
    return request


def normal_name(name: str) -> str:
    """Give a name one spelling, since file systems and keyboards encode accented letters in two ways."""
    return unicodedata.normalize("NFC", name)


def empty_list() -> list[Any]:
    """Make a default list. pydantic would deep-copy `[]` each time, and takes 10 ms to inspect `list` itself."""
    return []


def content_hash(content: Any) -> str:
    return "sha256:" + hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()


Text = Annotated[str, BeforeValidator(_as_typed, json_schema_input_type=str | float | bool)]
FilledText = Annotated[Text, AfterValidator(_not_blank)]
Name = Annotated[Text, AfterValidator(_usable_as_name)]
RequestFields = Annotated[dict[str, Any], AfterValidator(_leaves_the_call_whole)]
