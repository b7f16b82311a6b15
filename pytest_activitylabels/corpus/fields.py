"""The building blocks of the corpus's models."""

import hashlib
import json
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from ..support.javascript import stringify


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


def normal_name(name: str) -> str:
    """File systems and keyboards spell accented letters in two ways; a name has one."""
    return unicodedata.normalize("NFC", name)


def empty_list() -> list[Any]:
    """A quick default. pydantic deep-copies `[]` for each use, and takes 10 ms to read the signature of `list`."""
    return []


def content_hash(content: Any) -> str:
    return "sha256:" + hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()


Text = Annotated[str, BeforeValidator(_as_typed, json_schema_input_type=str | float | bool)]
FilledText = Annotated[Text, AfterValidator(_not_blank)]
Name = Annotated[Text, AfterValidator(_usable_as_name)]
