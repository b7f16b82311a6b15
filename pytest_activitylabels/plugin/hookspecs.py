"""The hooks that a project may implement in a conftest."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..checks.context import Check
    from ..models.custom import ModelFunction
    from ..models.protocol import Model


@pytest.hookspec(firstresult=True)
def pytest_activitylabels_model(model_id: str, config: pytest.Config) -> "Model | ModelFunction | None":
    """Supply the model for a `--model` id, or return None to leave it to the built-in ones."""


@pytest.hookspec
def pytest_activitylabels_checks() -> "Mapping[str, Check] | None":
    """Add checks, each under the name of the flag that it raises."""
