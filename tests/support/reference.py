"""Reference data that lies beside the checkout, if it does."""

import json

import pytest

from .project import ROOT


def reference_file(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the reference file {name} is absent")
    return path


def reference_lines(name):
    return [json.loads(line) for line in reference_file(name).read_bytes().splitlines()]
