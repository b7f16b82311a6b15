"""A calibration says how well a check agreed with reference verdicts. It is stored in the corpus."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from ..corpus.fields import content_hash
from ..corpus.loading import Corpus
from ..corpus.variants import VariantsFile
from ..records.record import Count
from ..support.documents import CamelCase, validate
from ..support.json_files import read_json
from ..support.text import counted
from .base import Check

Labeller = Literal["people", "model"]
Coefficient = Annotated[float, Field(ge=-1, le=1)]


class CalibrationFigure(CamelCase):
    """A precision, recall or kappa comes with its 95% interval."""

    estimate: Coefficient
    lower: Coefficient
    upper: Coefficient

    def __str__(self) -> str:
        return f"{self.estimate:z.2f} [{self.lower:z.2f}, {self.upper:z.2f}]"


class Disagreement(CamelCase):
    place: str
    label: str
    reference: Literal["pass", "fail"]
    reason: str | None = Field(None, description="The check's reason, where it flagged the label.")

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        return _renamed(stored, "people", "reference")


class Calibration(CamelCase):
    format: Literal["activitylabels-calibration-v1", "activitylabels-calibration-v2"] = Field(alias="schema")
    flag: str
    rule: str
    fingerprint: str = Field(description="It identifies the check that was measured. Any other is not calibrated.")
    labelled_by: Labeller = Field("people", description="Who gave the reference verdicts.")
    both_failed: Count
    only_check_failed: Count
    only_reference_failed: Count
    both_passed: Count
    unanswered: Count = Field(description="Labels on which the check gave an error. No figure counts them.")
    precision: CalibrationFigure | None
    recall: CalibrationFigure | None
    kappa: CalibrationFigure | None
    disagreements: list[Disagreement]

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        return _renamed(stored, "onlyPeopleFailed", "onlyReferenceFailed")

    @property
    def answered(self) -> int:
        return self.both_failed + self.only_check_failed + self.only_reference_failed + self.both_passed

    def __str__(self) -> str:
        figures = {"precision": self.precision, "recall": self.recall, "kappa": self.kappa}
        shown = ", ".join(f"{name} {figure or 'undefined'}" for name, figure in figures.items())
        labels = counted(self.answered, "label" if self.labelled_by == "people" else "model-labelled example")
        unanswered = f"; no answer on {self.unanswered:,} more" if self.unanswered else ""
        return f"{shown} on {labels}{unanswered}"


def _renamed(stored: Any, old: str, new: str) -> Any:
    return {new if key == old else key: value for key, value in stored.items()} if isinstance(stored, dict) else stored


def calibration_path(corpus: Corpus, flag: str) -> Path:
    return corpus.calibrations / f"{flag}.json"


def fingerprint_of(check: Check, config: VariantsFile) -> str:
    settings = config.checks.get(check.settings_key or check.name, True)
    return content_hash([check.name, check.version, settings, check.identity()])


def stored_calibration(check: Check, corpus: Corpus) -> Calibration | None:
    """Return the check's calibration, unless it has none or has changed since. Raises InputError."""
    if not (path := calibration_path(corpus, check.name)).exists():
        return None
    stored = validate(read_json(path), Calibration)
    return stored if stored.fingerprint == fingerprint_of(check, corpus.config) else None


def calibration_of(check: Check, corpus: Corpus) -> str | None:
    """Return the figures that reports show beside the check's flag, if it has any."""
    stored = stored_calibration(check, corpus)
    return str(stored) if stored else None
