import gc
import os
import signal
import sys

import pytest

pytest.register_assert_rewrite("tests.support")

from .support.browser import chromium, visit  # noqa: E402, F401
from .support.project import Project, cli_in_process  # noqa: E402
from .support.scripted import ScriptedProject  # noqa: E402
from .support.server import Server  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def _fewer_collections():
    """At the usual pace, the collector walks the SDKs and every collected test many times over."""
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_interrupts():
    """A suite that runs as a background job inherits SIGINT as ignored, and would pass that on to its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def project(tmp_path, server):
    return Project(tmp_path / "my project", server)


@pytest.fixture
def cli(project, monkeypatch):
    """Run the console script in this process, which is quicker than `project.cli`."""
    monkeypatch.chdir(project.root)
    return cli_in_process


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Give a project whose sweeps and commands run in this process, in milliseconds."""
    made = ScriptedProject(tmp_path / "my project")
    monkeypatch.chdir(made.root)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    modules = set(sys.modules)
    yield made
    # A module's spec names its file or folder.
    specs = {name: repr(getattr(sys.modules[name], "__spec__", "")) for name in sys.modules.keys() - modules}
    for name in [name for name, spec in specs.items() if str(tmp_path) in spec]:
        del sys.modules[name]
