import pytest

from pytest_activitylabels import LabelContext
from pytest_activitylabels.checks.ungrounded import Ungrounded

from .support.properties import given, st

TESTS = "passed: 2, failed: 9"


def invented(shown, label):
    return Ungrounded()(LabelContext(label, prompt=f"Tool calls:\n- t({{}}) → {shown}\n\nLabel:"))


@pytest.mark.parametrize(
    ("shown", "right", "wrong"),
    [
        ("2021,62.3051", "Found 62.3 years in 2021", "Found 63.2 years in 2021"),
        ("year,share\n2020,41.26\n2021,62.3051", "Found the share rose by 21.05", "Found a share of 57.1"),
        ('"id,ms\\n17,250\\n18,1840"', "Timed the slowest at 1.8 s", "Timed the slowest at 7.7 s"),
        ("2027-03-04,7,1234.56,0.5", "Found $1,235 due", "Found $1,325 due"),
        ("size,name\n1,250 rows, all read", "Read 1,250 rows", "Read 1,520 rows"),
        ("closes 18:00", "Found it closes at 6:00 PM", "Found it closes at 7:00 PM"),
        ("2027-03-04T18:45:00Z", "Booked it for 6:45pm", "Booked it for 6:55pm"),
        ("closes 18:00", "Found it closes at 6 p.m.", "Found it closes at 6 a.m."),
        ("runs at 00:15", "Found it runs at 12:15 AM", "Found it runs at 12:25 AM"),
        ("closes 6:30 PM", "Found it closes at 18:30", "Found it closes at 19:30"),
        ("hits: 116", "Found more than 100 hits", "Found more than 120 hits"),
        ("hits: 116", "Found 100+ hits", "Found 200+ hits"),
        ("hits: 116", "Found at least 90 hits", "Found at most 90 hits"),
        ("hits: 116", "Found fewer than 150 hits", "Found fewer than 110 hits"),
        ("hits: 116", "Found no more than 150 hits", "Found >150 hits"),
        ("took 240 ms", "Answered in under 1 second", "Answered in over 1.5 seconds"),
        ("total $1,380", "Spent over $1,000", "Spent under $1,000"),
        (TESTS, "Found 9 failed tests", "Found 2 failed tests"),
        (TESTS, "Saw 2 of 11 tests pass", "Saw 9 tests passing"),
        (TESTS, "Counted 2 passes, 9 failures", "Counted 9 passes, 2 failures"),
        ("Tests: 9 failed, 2 passed, 11 total", "Finished 11 tests with 9 failures", "Saw nine tests pass"),
        ('{"failedTests": 9, "passedTests": 2}', "Found 9 failing tests", "Found 2 failing tests"),
        ("passed,failed\n2,9", "Found 9 failed tests", "Found 2 failed tests"),
        ("2 passed, 0 failed", "Fixed 2 failing tests", "Found 2 failing tests"),
        ("errors=3 warnings=12", "Found 12 lint warnings", "Found 12 lint errors"),
        ("a: 4 failed, 7 passed\nb: 3 failed, 5 passed", "Found 7 failures", "Found 5 failures"),
        ('{"users": 40, "orders": 75}', "Found 75 orders", "Found 40 orders"),
        ('{"total": 116, "results": 20}', "Found 116 results", "Found 161 results"),
    ],
)
def test_ungrounded_tells_what_follows_from_what_does_not(shown, right, wrong):
    assert not invented(shown, right)
    assert invented(shown, wrong)


@pytest.mark.parametrize(
    ("label", "reason"),
    [
        ("Found 2 failed tests", "the prompt gives 2 for “passed” and 9 for “failed”"),
        ("Found 40 failed tests", "the prompt neither states nor implies 40"),
        ("Found over 40 failed tests", "the prompt neither states nor implies a number just over 40"),
        ("Found failures in src/app.py", "the path src/app.py is not in the prompt"),
    ],
)
def test_ungrounded_says_why(label, reason):
    assert invented(TESTS, label).reason == reason


def test_ungrounded_quotes_no_piece_of_a_secret():
    assert invented(TESTS, "Set password=sword-f1sh-7 for 40 users").detail == "40"


PIECES = [*'0129,.:" \n$>+', "pm", "failed", "over ", "rows", "→ "]
TEXT = st.lists(st.sampled_from(PIECES)).map("".join)


@given(TEXT, TEXT)
def test_ungrounded_quotes_the_label(shown, label):
    finding = invented(shown, label)
    assert finding is None or finding.detail in label
