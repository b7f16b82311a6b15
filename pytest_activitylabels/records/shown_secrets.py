"""Telling the redactor what a run's models were shown as secret, since a label may repeat it bare."""

from collections.abc import Iterable

from ..corpus.cases import Case
from ..support.secrets import protect_shown


def protect_what_was_shown(cases: Iterable[Case]) -> None:
    steps = (step for case in cases for step in case.steps)
    parts = (part for step in steps for part in (step, *step.calls, *step.turns, step.expect) if part is not None)
    protect_shown(value for part in parts for value in vars(part).values() if value)
