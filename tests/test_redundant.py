"""The `redundant` flag is tested here. The tests that run its model need the `redundant` extra."""

import sys

import pytest

from pytest_activitylabels import InputError, LabelContext
from pytest_activitylabels.checks.redundant import Redundant, _load_model


@pytest.fixture(scope="module")
def redundant():
    pytest.importorskip("transformers", reason="the `redundant` extra is not installed")
    check = Redundant()
    check.prepare()
    return check


def test_without_its_extra_the_flag_is_refused_before_any_request(scripted, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    _load_model.cache_clear()
    with pytest.raises(InputError, match="needs the `redundant` extra"):
        scripted.corpus("checks: {redundant: true}").sweep()
    assert not scripted.asked


def test_the_model_reads_at_most_three_earlier_labels_of_a_long_chain(monkeypatch):
    read = []

    def nothing_is_implied(candidates, label):
        read.extend(candidates)
        return [0] * len(candidates)

    monkeypatch.setattr(f"{Redundant.__module__}._load_model", lambda: nothing_is_implied)
    check = Redundant()
    check.prepare()
    previous = ("Found the domain has expired", *(f"Confirmed booking {at}" for at in range(100)), "Удалил файл")

    assert check(LabelContext("Confirmed the domain lapsed", previous=previous)) is None
    assert read == ["Found the domain has expired", "Confirmed booking 99"]
    assert check(LabelContext("удалил файл", previous=previous))
    assert check(LabelContext("", previous=previous)) is None
    assert len(read) == 2


@pytest.mark.models
@pytest.mark.parametrize(
    ("earlier", "label", "expected"),
    [
        (
            "Checked that workspace files persist between calls",
            "Confirmed saved data survives across separate calls",
            True,
        ),
        ("Found 3 failing tests in the auth suite", "Confirmed three auth tests fail", True),
        ("Found 3 failing tests in the auth suite", "Found 5 failing tests in the auth suite", False),
        ("Updated the timeout in config/app.yaml", "Updated the timeout in config/worker.yaml", False),
        ("Confirmed the integration tests passed", "Confirmed the integration tests failed", False),
        ("Found the migration was applied", "Found the migration was not applied", False),
        ("Found numpy is installed", "Found pandas is installed", False),
        ("Found a memory leak in the parser", "Fixed the memory leak in the parser", False),
        ("Нашёл старый файл блокировки", "Удалил старый файл блокировки", False),
        ("Нашёл старый файл блокировки", "Нашёл старый файл блокировки", True),
        ("word " * 2000, "other " * 2000 + "7", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_redundant(redundant, earlier, label, expected):
    assert bool(redundant(LabelContext(label, previous=(earlier, "Booked the room for Tuesday")))) is expected


@pytest.mark.models
@pytest.mark.usefixtures("redundant")
def test_redundant_is_off_until_the_corpus_asks(scripted):
    labels = "Found the API key has expired", "Confirmed the API credential is no longer valid"
    scripted.respond = lambda request: labels["step 2" in request.prompt]
    assert "redundant" not in scripted.corpus(chain=2).sweep().records[1].flags

    scripted.corpus("checks: {redundant: true}\nthresholds: {redundant: 0}", chain=2)
    scripted.cli("rescore").expect(1, "redundant on 1 of 2 labels")
    assert scripted.sweep().records[1].reasons["redundant"] == f"it says nothing that “{labels[0]}” had not"
