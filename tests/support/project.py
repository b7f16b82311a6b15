"""A test's project lives in a temporary folder, and is driven through real processes."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pytest_activitylabels.cli import main

from .forking import run_forked

ROOT = Path(__file__).parents[2]
SWEEP = [sys.executable, "-m", "pytest", "-p", "xdist.plugin", "-p", "activitylabels"]

VARIANTS = """
sentences:
  role: You write headers.
  format: Keep them short.
variants:
  baseline: {sentences: [role, format]}
  shipping: {sentences: [format, role], history: 3}
"""


def needs_program(name):
    """Return a program's path. Only outside CI may a test be skipped for the lack of it."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path


@dataclass
class Ran:
    code: int
    text: str

    def expect(self, code, *phrases):
        __tracebackhide__ = True
        assert self.code == code, self.text
        assert "Traceback" not in self.text, self.text
        for phrase in phrases:
            assert phrase in self.text, self.text
        return self


def cli_in_process(*arguments):
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        code = main(list(map(str, arguments)))
    return Ran(code, output.getvalue())


class Project:
    def __init__(self, root, server=None):
        self.root, self.server = root, server
        self.may_fork = True
        """A test that looks at what a command imports sets this to False. See forking.py."""
        inherited = {name: it for name, it in os.environ.items() if not name.startswith(("PYTEST_", "ANTHROPIC_"))}
        self.environment = inherited | (server.environment if server else {})
        self.environment |= {
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "COLUMNS": "200",
            "CI": "",
            "PYTHONDONTWRITEBYTECODE": "",
        }
        self.write("pytest.ini", "[pytest]\n")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, bytes):
            content = (textwrap.dedent(content) if isinstance(content, str) else json.dumps(content, indent=1)).encode()
        path.write_bytes(content)
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def corpus(self, extra="", **cases):
        """Write a corpus whose cases have these numbers of steps. The default makes 10 requests, in 2 variants."""
        self.write("corpus/variants.yaml", VARIANTS + textwrap.dedent(extra))
        for name, steps in (cases or {"chain": 3, "one": 1, "two": 1}).items():
            self.case(name, steps)
        return self

    def case(self, name, steps=1, **fields):
        calls = ([{"tool": "shell", "input": name, "output": f"{name} step {at + 1}"}] for at in range(steps))
        self.write(f"corpus/cases/{name}.json", {"steps": [{"calls": it} for it in calls], **fields})

    def copy(self, source, target):
        shutil.copytree(ROOT / source, self.root / target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results"))

    def start(self, *command):
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, *command):
        forked = self.may_fork and run_forked(list(map(str, command)), self.root, self.environment)
        return Ran(*forked) if forked else finish(self.start(*command))

    def start_sweep(self, *arguments):
        return self.start(*SWEEP, *arguments)

    def sweep(self, *arguments):
        return self.run(*SWEEP, *arguments)

    def cli(self, *arguments):
        return self.run(sys.executable, "-m", "pytest_activitylabels", *arguments)

    @property
    def record_files(self):
        return sorted((self.root / "results").glob("*.json"))

    @property
    def stored(self):
        return json.loads(self.record_files[-1].read_bytes())

    @property
    def records(self):
        """Return the newest run's records without their latencies, which differ between any two runs."""
        return [{name: it for name, it in record.items() if name != "latencyMs"} for record in self.stored["records"]]

    def junit_failures(self, name="junit.xml"):
        cases = ElementTree.parse(self.root / name).iter("testcase")
        return {case.get("name"): failure.text for case in cases for failure in case.iter("failure")}


def finish(process):
    try:
        text = process.communicate(timeout=900)[0]
    finally:
        process.kill()
    return Ran(process.returncode, text)
