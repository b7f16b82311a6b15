"""The shape of a record file."""

from dataclasses import MISSING, fields
from typing import Annotated, Any, NotRequired

from pydantic import ValidateAs, with_config
from typing_extensions import TypedDict

from ..corpus.prompt import Prompt
from ..support.documents.validation import CamelCase
from .answers import Answer
from .history import HistoryEntry
from .manifest import Manifest
from .record import JSON_NAMES, Record

# pydantic would take a third longer over each record if it filled in the defaults itself.
_FIELDS = {it.name: it.type if it.default is MISSING else NotRequired[it.type] for it in fields(Record)}
del _FIELDS["prompt"]
_Line: Any = with_config(JSON_NAMES)(TypedDict("Record", _FIELDS))  # type: ignore[operator]
StoredRecord = Annotated[Record, ValidateAs(_Line, lambda line: Record(**line))]


class Arguments(CamelCase):
    model: str = "unknown"
    samples: int | None = None


class RecordFile(CamelCase):
    schema_version: int | None = None
    manifest: Manifest | None = None
    args: Arguments
    history: list[HistoryEntry] = []
    records: list[StoredRecord]
    draws: list[StoredRecord] = []
    answers: list[Answer] = []
    prompts: list[tuple[str, Prompt]] = []
    """Each distinct prompt, after its id."""
