"""A parser's fingerprint changes with all that it can reach, and with nothing else."""

import sys
from pathlib import Path
from types import ModuleType

import pytest

from pytest_activitylabels.sweep.old_side.fingerprint import fingerprint

HELPERS = """
import functools, re, textwrap

WRAPPER = textwrap.TextWrapper(width=70)

class Cutter:
    pattern = ' '

    def cut(self, text):
        return WRAPPER.wrap(text)[0]

CUTTER = Cutter()

PREFIX = re.compile("^Title: ")
BANNED = {"a", "b"}

@functools.lru_cache
def clean(text, limit=50):
    return PREFIX.sub("", text)[:limit]

def later(text):
    return CUTTER.cut(text.strip())

def unrelated():
    return 1
"""
APP = """
import logging
from pydantic import BaseModel, Field
import team_helpers

log = logging.getLogger("app")

class Title(BaseModel):
    text: str = Field(max_length=80)

    def shown(self):
        return self.text.title()

def parse(reply):
    from team_helpers import later
    log.debug("parsing")
    words = [it for it in team_helpers.clean(later(reply)).split() if it not in team_helpers.BANNED]
    return Title(text=" ".join(words)).shown()
"""


def fingerprint_after(monkeypatch, old="", new=""):
    for name, source in (("team_helpers", HELPERS), ("team_app", APP)):
        monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
        exec(source.replace(old, new), vars(module))
    assert old in HELPERS + APP
    return fingerprint(module.parse, lambda package: package.startswith("team_"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("^Title: ", "^Name: "),
        ('"b"', '"c"'),
        ("limit=50", "limit=5"),
        ("text.strip()", "text.lower()"),
        ("max_length=80", "max_length=8"),
        ("text.title()", "text.upper()"),
        ("width=70", "width=7"),
        ("(text)[0]", "(text)[1]"),
        ("it not in", "it in"),
    ],
)
def test_an_edit_that_the_parser_reaches_changes_it(monkeypatch, old, new):
    assert None is not fingerprint_after(monkeypatch).digest != fingerprint_after(monkeypatch, old, new).digest


@pytest.mark.parametrize(
    ("old", "new"),
    [("return 1", "return 2"), ("def parse(reply):", '# A comment.\n\ndef parse(reply):\n    """A docstring."""')],
)
def test_any_other_edit_leaves_it(monkeypatch, old, new):
    assert None is not fingerprint_after(monkeypatch).digest == fingerprint_after(monkeypatch, old, new).digest


def test_it_says_which_files_may_be_read(monkeypatch):
    reading = fingerprint_after(monkeypatch, "text.strip()", "open('words.txt').read()")
    assert reading.may_read(Path("app/words.txt"))
    assert not reading.may_read(Path("project/README.md"))
    assert not fingerprint_after(monkeypatch, "text.strip()", "'words.txt'").may_read(Path("app/words.txt"))
