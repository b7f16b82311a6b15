"""A check of this project's own, which thresholds, the gate and `rescore` treat like any other."""

import pytest

from pytest_activitylabels import LabelContext

VAGUE_WORDS = ("question", "help", "chat", "conversation", "request")


def vague(context: LabelContext) -> str | None:
    return next((word for word in context.label.lower().split() if word in VAGUE_WORDS), None)


@pytest.hookimpl(optionalhook=True)
def pytest_activitylabels_checks():
    return {"vague": vague}
