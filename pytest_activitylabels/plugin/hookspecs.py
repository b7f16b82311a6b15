"""A project may implement these hooks in a conftest."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..checks.base import Check, LabelContext
    from ..models.protocol import Model, ModelFunction


@pytest.hookspec(firstresult=True)
def pytest_activitylabels_model(model_id: str, config: pytest.Config | None) -> "Model | ModelFunction | None":
    """Supply the model for a `--model` id, or return None to leave it to the built-in ones.

    `config` is None outside pytest.
    """


@pytest.hookspec
def pytest_activitylabels_checks() -> "Mapping[str, Callable[[LabelContext], object] | type[Check]] | None":
    """Add checks, each under the name of the flag that it raises."""


@pytest.hookspec(firstresult=True)
def pytest_activitylabels_traces(path: Path) -> Iterable[object] | None:
    """Read a file of traces in the project's own format, or return None to leave it to the built-in readers."""
