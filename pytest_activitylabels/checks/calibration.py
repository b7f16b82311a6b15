"""How well a check agreed with people, as stored in the corpus."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ..corpus.fields import content_hash
from ..corpus.loading import Corpus
from ..corpus.variants import VariantsFile
from ..records.record import Count
from ..support.documents import CamelCase, validate
from ..support.json_files import read_json
from ..support.text import counted
from .base import Check

Verdict = Literal["pass", "fail"]
Coefficient = Annotated[float, Field(ge=-1, le=1)]


class Estimate(CamelCase):
    """With its 95% interval."""

    estimate: Coefficient
    lower: Coefficient
    upper: Coefficient


class Disagreement(CamelCase):
    place: str
    label: str
    people: Verdict
    reason: str | None = None
    """The check's, where it flagged the label."""


class Calibration(CamelCase):
    format: Literal["activitylabels-calibration-v1"] = Field(alias="schema")
    flag: str
    rule: str
    fingerprint: str
    """Of the check that was measured. Any other is not calibrated."""
    both_failed: Count
    only_check_failed: Count
    only_people_failed: Count
    both_passed: Count
    unanswered: Count
    """Labels on which the check gave an error. They count toward nothing else."""
    precision: Estimate | None
    recall: Estimate | None
    kappa: Estimate | None
    disagreements: list[Disagreement]

    def __str__(self) -> str:
        figures = {"precision": self.precision, "recall": self.recall, "kappa": self.kappa}
        shown = (
            f"{name} {f'{it.estimate:z.2f} [{it.lower:z.2f}, {it.upper:z.2f}]' if it else 'undefined'}"
            for name, it in figures.items()
        )
        labels = self.both_failed + self.only_check_failed + self.only_people_failed + self.both_passed
        unanswered = f"; no answer on {self.unanswered:,} more" if self.unanswered else ""
        return f"{', '.join(shown)} on {counted(labels, 'label')}{unanswered}"


def calibration_path(corpus: Corpus, flag: str) -> Path:
    return corpus.calibrations / f"{flag}.json"


def fingerprint_of(check: Check, config: VariantsFile) -> str:
    settings = config.checks.get(check.settings_key or check.name, True)
    return content_hash([check.name, check.version, settings, check.identity()])


def calibration_of(check: Check, corpus: Corpus) -> str | None:
    """None if there is none, or if the check has changed since. Raises InputError."""
    if not (path := calibration_path(corpus, check.name)).exists():
        return None
    stored = validate(read_json(path), Calibration)
    return str(stored) if stored.fingerprint == fingerprint_of(check, corpus.config) else None
