"""The `redundant` flag."""

import pytest

from pytest_activitylabels import LabelContext
from pytest_activitylabels.checks.redundant import Redundant
from pytest_activitylabels.checks.redundant.clauses import claims_in


@pytest.mark.parametrize(
    ("label", "claims"),
    [
        ("Compared staging and production", ["Compared staging and production"]),
        ("Counted 1,250 rows and saved them.", ["Counted 1,250 rows", "saved them"]),
        ("Read the logs, found no errors", ["found no errors"]),
        ("Looked at the balance; saw it is low", ["saw the balance is low"]),
        ("Listed the branches, then deleted two", ["Listed the branches", "deleted two"]),
        (", ", [","]),
    ],
)
def test_the_claims_of_a_label(label, claims):
    assert claims_in(label, earlier="Found it") == claims


@pytest.fixture(scope="module")
def redundant():
    check = Redundant()
    check.prepare()
    return check


MARKER = "Saved a marker in /srv/scratch, confirmed durability"
BUCKET = "Created backup bucket, checked write access"


@pytest.mark.models
@pytest.mark.parametrize(
    ("earlier", "repeat", "news"),
    [
        (MARKER, "Confirmed /srv/scratch survives between separate runs", "Found /srv/scratch is wiped between runs"),
        (BUCKET, "Confirmed backup bucket accepts writes from the job", "Confirmed backup bucket is private"),
        (
            "Found the domain has expired",
            "Queried the registrar, confirmed the domain expired",
            "Confirmed the domain expired, renewed it",
        ),
        (
            "Read the gateway logs, found repeated timeouts",
            "Found the gateway keeps timing out",
            "Read the worker logs, found repeated timeouts",
        ),
    ],
)
def test_redundant_reads_each_clause(redundant, earlier, repeat, news):
    previous = (earlier, "Booked the meeting room for Tuesday", ", ")
    assert redundant(LabelContext(repeat, previous=previous)).reason == f"it says nothing that “{earlier}” had not"
    assert redundant(LabelContext(news, previous=previous)) is None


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
def test_redundant_is_off_until_the_corpus_asks(project, server):
    labels = "Found the API key has expired", "Confirmed the API credential is no longer valid"
    server.respond = lambda seen: labels["step 2" in seen.prompt]
    project.corpus(chain=2).sweep().expect(0)
    assert project.records[1]["flags"] == []

    project.corpus("checks: {redundant: true}\nthresholds: {redundant: 0}", chain=2)
    project.cli("rescore").expect(1, "redundant on 1 of 2 labels")
    project.sweep().expect(1, "step 2: redundant")
