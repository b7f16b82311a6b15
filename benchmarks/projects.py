"""Timing today's code in a scratch project. With `--since COMMIT`, that commit takes turns with it in another."""

import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .common import ROOT, Usage, measure
from .workload import scratch_project


class Timing(NamedTuple):
    today: Usage
    earlier: Usage | None = None

    @property
    def seconds(self):
        return f"{self.today.seconds:.{2 if self.today.seconds < 10 else 1}f} s{self._ratio('seconds')}"

    @property
    def memory(self):
        return f"{self.today.megabytes:.0f} MB{self._ratio('megabytes')}"

    def _ratio(self, figure):
        return f" ({getattr(self.today, figure) / getattr(self.earlier, figure):.2f})" if self.earlier else ""


class Projects:
    def __init__(self, sources):
        """`sources` has the code for each project's folder, today's first."""
        self.folders, self._sources = list(sources), sources

    def time(self, runs, command, environment=None, exit_codes=(0,), before=lambda folder: None):
        """The medians. `command` may be a function of the project's folder."""
        usages = {folder: [] for folder in self.folders}
        for _ in range(runs):
            for folder, source in self._sources.items():
                before(folder)
                words = command(folder) if callable(command) else command
                variables = {"PYTHONPATH": str(source), **(environment or {})}
                usages[folder].append(measure(words, folder, variables, exit_codes))
        return Timing(*(Usage(*map(median, zip(*it, strict=True))) for it in usages.values()))


@contextmanager
def scratch_projects():
    with ExitStack() as stack:
        sources = [ROOT]
        if "--since" in sys.argv:
            sources.append(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            commit = sys.argv[sys.argv.index("--since") + 1]
            archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
            subprocess.run(["tar", "x"], input=archive.stdout, cwd=sources[1], check=True)
            subprocess.run([sys.executable, "-m", "compileall", "-q", sources[1]], check=True)
        yield Projects({stack.enter_context(scratch_project(source)): source for source in sources})
