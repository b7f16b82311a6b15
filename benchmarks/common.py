"""What the benchmarks share: timing a command, and printing a table."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PYTEST = [sys.executable, "-m", "pytest", "-q"]
SWEEP = [*PYTEST, "-p", "activitylabels"]
CLI = [sys.executable, "-m", "pytest_activitylabels"]

# What a plain install loads, and none of the test extra's plugins. Bytecode is cached, as it is for users.
PLAIN_PYTEST = {"PYTHONDONTWRITEBYTECODE": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "xdist.plugin"}


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command, folder, environment=None, exit_codes=(0,)) -> Usage:
    """CPU counts the children that the command waited for; memory is that of the largest process."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | PLAIN_PYTEST | (environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exit_codes:
            output.seek(0)
            sys.exit(f"{command} exited {process.returncode}:\n{output.read()[-3000:].decode(errors='replace')}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median_of(runs, *arguments, **settings) -> Usage:
    return sorted(measure(*arguments, **settings) for _ in range(runs))[runs // 2]


def table(*headings):
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_machine():
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
