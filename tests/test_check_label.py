import asyncio
import subprocess
import sys

import pytest

from pytest_activitylabels import InputError, check_label
from pytest_activitylabels.checks.form import Punctuation

REJECTED = [{"tool": "git", "error": "rejected"}]


def test_a_label_gets_a_reason_for_each_flag_and_a_clean_one_gets_none():
    reason = "reads as success, but a call gave “ERROR: rejected”"
    assert check_label("Pushed the release tag", calls=REJECTED) == {"false-success": reason}
    assert check_label("Failed to push the tag\n", calls=REJECTED) == {}


@pytest.mark.parametrize(
    ("label", "arguments", "flags"),
    [
        ("", {}, {"len", "empty"}),
        ("Found the stale lock", {"previous": ("Found a stale lock",)}, {"restate"}),
        ("Found 99 stale locks", {"prompt": "Output: 12 stale locks"}, {"ungrounded"}),
        ("Checking the stale locks", {"intent": "Checking the stale locks"}, {"intent-echo"}),
        ("🔒 Found the stale lock", {}, {"meta"}),
        ("🔒 Found the stale lock", {"instruction": "Start with an emoji."}, set()),
        ("Found that the nginx is down", {"intent": "Ich prüfe, ob der nginx noch läuft"}, set()),
        ("Stale lock.", {"checks": {"len": {"min": 2}, "punct": False}}, set()),
        ("Used car options", {"kind": "title", "prompt": "Which used car should I buy?"}, set()),
        ("Found the port is 8443", {"calls": [{"tool": "cat", "output": "x " * 900 + "port 8443"}]}, set()),
        ("Pushed the release tag", {"calls": REJECTED, "prompt": "Name the release step."}, {"false-success"}),
    ],
)
def test_each_argument_reaches_the_checks(label, arguments, flags):
    assert set(check_label(label, **arguments)) == flags


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"label": None}, "label: "),
        ({"calls": REJECTED[0]}, "calls: .*list"),
        ({"calls": [{"tool": "git", "eror": "rejected"}]}, r"calls\[0\]\.eror: .*error"),
        ({"previous": "Found the lock"}, "previous: .*list"),
        ({"prompt": " "}, "prompt: must not be blank"),
        ({"kind": "poem"}, "kind: "),
        ({"checks": {"lenght": False}}, "unknown check 'lenght'.*len"),
        ({"checks": {"len": {"min": 12}}}, r"checks\.len: min \(12\) is above max"),
        ({"checks": {"opener": {"ran"}}}, "JSON data"),
    ],
)
def test_a_bad_argument_is_an_error(arguments, message):
    with pytest.raises(InputError, match=message):
        check_label(**{"label": "Found the stale lock"} | arguments)


def test_a_crashed_check_never_reads_as_clean(monkeypatch):
    monkeypatch.setattr(Punctuation, "__call__", lambda self, context: 1 / 0)
    with pytest.raises(RuntimeError, match="the punct check crashed: ZeroDivisionError"):
        check_label("Found the stale lock")


def test_a_reason_does_not_repeat_a_key():
    key = "AKIAQ4TZ7MXW2BLR9KDC"
    assert key not in check_label("Pushed the tag", calls=[{"tool": "git", "error": f"bad {key}"}])["false-success"]


def test_it_can_be_called_inside_an_event_loop():
    async def handler():
        return check_label("Found the stale lock")

    assert asyncio.run(handler()) == {}


def test_it_loads_neither_pytest_nor_an_sdk():
    heavy = {"pytest", "_pytest", "anthropic", "openai", "boto3", "numpy", "httpx"}
    program = (
        f"import sys, pytest_activitylabels as it; it.check_label('x', intent='y'); print({heavy} & {{*sys.modules}})"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
