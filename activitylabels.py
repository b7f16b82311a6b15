"""What `pytest -p activitylabels` loads. There is no entry point, so that otherwise nothing is loaded.

PYTEST_DONT_REWRITE
"""

from pytest_activitylabels.plugin import (
    pytest_addhooks,
    pytest_addoption,
    pytest_cmdline_main,
    pytest_configure,
    pytest_load_initial_conftests,
    pytest_sessionstart,
)

__all__ = [
    "pytest_addhooks",
    "pytest_addoption",
    "pytest_cmdline_main",
    "pytest_configure",
    "pytest_load_initial_conftests",
    "pytest_sessionstart",
]
