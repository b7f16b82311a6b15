"""`accepted.yaml` lists the regressions and dropped cases that a team has chosen to let through the gate."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from ..support.documents import validate
from ..support.yaml_files import read_yaml_or_json
from .fields import FilledText, Name, Strict

ACCEPTED_FILE = "accepted.yaml"
EVERYTHING = "all"


class Acceptance(Strict):
    """An entry counts only while the old side lacks it, so it covers one pull request and leaves no hole behind."""

    regression: Name | None = Field(None, description="A flag, a budget such as cost, or all.")
    variant: Name | None = Field(None, description="Default: every variant.")
    case: Name | None = Field(None, description="Default: every case.")
    dropped: list[Name] = Field([], description="Cases or variants that were removed on purpose. * matches any text.")
    reason: FilledText

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.regression) == bool(self.dropped) or (self.dropped and (self.variant or self.case)):
            raise ValueError("an entry has either `dropped`, or `regression` with an optional `variant` and `case`")
        return self


def load_accepted(corpus: Path) -> list[Acceptance]:
    if not (path := corpus / ACCEPTED_FILE).exists():
        return []
    document = read_yaml_or_json(path)
    return [] if document.data is None else validate(document, list[Acceptance])
