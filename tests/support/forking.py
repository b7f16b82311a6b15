"""Tests run `python -m MODULE` in a fork of one waiting process, which has already imported the SDK.

That import is most of what a small sweep costs. The fork is a real process with its own exit code, and it imports
this package afresh. Run as a script, this file is the waiting process.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from functools import cache

PRELOADED = ("anthropic", "genai_prices.data", "pytest")
LONGEST_SECONDS = 900
_in_use = threading.Lock()


def run_forked(command, folder, environment):
    """Return the command's exit code and output, or None if it needs a process that starts from nothing."""
    is_a_module = command[:2] == [sys.executable, "-m"] and command[2] in ("pytest", "pytest_activitylabels")
    # A test with no key may be checking that the SDK is never imported.
    if not (is_a_module and hasattr(os, "fork") and environment.get("ANTHROPIC_API_KEY")):
        return None
    if _read_at_start(environment) != _read_at_start(os.environ) or not _in_use.acquire(blocking=False):
        return None
    try:
        parent = _parent(frozenset(_read_at_start(environment).items()))
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", errors="replace") as output:
            print(json.dumps([command[2:], str(folder), environment, output.name]), file=parent.stdin, flush=True)
            child = int(parent.stdout.readline())
            try:
                return int(parent.stdout.readline()), output.read()
            except BaseException:
                os.kill(child, signal.SIGKILL)
                parent.stdout.readline()
                raise
    finally:
        _in_use.release()


def _read_at_start(environment):
    """Python reads these variables as it starts, so a fork cannot be given others."""
    names = (name for name in environment if name.startswith(("PYTHON", "LC_", "LANG", "COVERAGE_")))
    return {name: environment[name] for name in names if name != "PYTHONDONTWRITEBYTECODE"}


@cache
def _parent(_settings):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    parent = subprocess.Popen([sys.executable, "-P", __file__], env=environment, text=True, **pipes)
    atexit.register(parent.communicate)
    return parent


def _serve():
    for name in PRELOADED:
        importlib.import_module(name)
    gc.collect()
    for line in sys.stdin:
        if not (child := os.fork()):
            return _become(*json.loads(line))
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    return None


def _become(arguments, folder, environment, output):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    signal.alarm(LONGEST_SECONDS)
    sys.path.insert(0, folder)
    sys.argv = arguments
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
