"""`activitylabels calibrate` measures a check against reference verdicts."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.analysis.statistics.agreement import Rating, kappa, precision, recall

from .support.properties import given, st

JUDGE = "judges: {truthful: {question: 'Is it true?', model: judge}}\n"
STORED = "corpus/calibration/truthful.json"
RELEASED = Path(__file__).parent / "released" / "v2" / "calibration.json"
FIGURES = "precision 0.75 [0.13, 0.98], recall 0.60 [0.13, 0.94], kappa 0.40 [-0.32, 0.83] on 10 labels"

# The judge fails what is "doubted". People disagree with it on rows 5, 6 and 7.
_ROWS = [("Doubted", "fail")] * 3 + [("Doubted", "pass")] + [("Believed", "fail")] * 2 + [("Believed", "pass")] * 4
CSV = "label,prompt,verdict\n" + "".join(f"{word} it,Step {at},{mark}\n" for at, (word, mark) in enumerate(_ROWS))


@pytest.fixture
def judged(scripted):
    scripted.responders["judge"] = lambda request: "It is false.\nFAIL" if "Doubted" in request.prompt else "PASS"
    scripted.corpus(JUDGE).write("marks.csv", CSV)
    return scripted


def calibrate(project, flag="truthful"):
    return project.cli("calibrate", "marks.csv", "--flag", flag)


def shown(project, flag="truthful"):
    return project.sweep(cases="one").assessment.checks[flag].calibration


def ratings(both, only_test, only_reference, neither):
    pairs = [(1, 1)] * both + [(1, 0)] * only_test + [(0, 1)] * only_reference + [(0, 0)] * neither
    return [Rating(at, bool(raised), bool(true)) for at, (raised, true) in enumerate(pairs)]


def test_the_figures_of_a_known_table():
    table = ratings(20, 5, 10, 15)
    assert [it(table).estimate for it in (precision, recall, kappa)] == pytest.approx([0.8, 2 / 3, 0.4])


def test_what_cannot_be_known_is_undefined_and_little_evidence_is_no_certainty():
    assert [it(ratings(0, 0, 0, 9)) for it in (precision, recall, kappa)] == [None] * 3
    assert kappa(ratings(3, 0, 0, 3)).lower < 0.5


def test_repeats_of_one_case_add_no_certainty():
    once = ratings(6, 3, 3, 8)
    assert kappa(once * 10).lower == pytest.approx(kappa(once).lower)


@given(st.lists(st.builds(Rating, st.integers(0, 5), st.booleans(), st.booleans())))
def test_an_interval_holds_its_estimate(table):
    for found in filter(None, (it(table) for it in (precision, recall, kappa))):
        assert -1 <= found.lower <= found.estimate <= found.upper <= 1


@pytest.mark.slow
@pytest.mark.parametrize("shares", [(4, 1, 1, 4), (1, 1, 1, 17), (2, 6, 3, 9), (3, 0.2, 0.2, 16), (1, 0.3, 5, 14)])
@pytest.mark.parametrize("labels", [30, 200])
def test_kappas_interval_holds_the_truth_nineteen_times_in_twenty(shares, labels):
    truth, draw, held = kappa(ratings(*(round(10 * it) for it in shares))).estimate, random.Random(1), []
    for _ in range(300):
        if found := kappa(ratings(*map(draw.choices(range(4), shares, k=labels).count, range(4)))):
            held.append(found.lower <= truth <= found.upper)
    assert sum(held) / len(held) >= 0.92


def test_a_judge_is_measured_from_a_csv_and_paid_for_once(judged):
    ran = calibrate(judged).expect(0, FIGURES, "marks.csv:5: Doubted it\n    It is false.", "asked for 10 answers")

    assert "it flags 3 of the 5 that people failed, and 1 of the 5 that people passed" in ran.text
    disagreements = json.loads(judged.read(STORED))["disagreements"]
    assert [(it["place"][-1], it["reference"]) for it in disagreements] == [("5", "pass"), ("6", "fail"), ("7", "fail")]
    calibrate(judged).expect(0, FIGURES, "asked for 0 answers")
    assert shown(judged) == FIGURES


@pytest.mark.parametrize(
    "change",
    [
        ("Is it true", "Is it kind"),
        ("judge}", "judge, temperature: 0}"),
        (": judge}", ": j}"),
        ("judge}", "judge, request: {seed: 1}}"),
        ("judge}", "judge, sees: [prompt, previous]}"),
    ],
)
def test_a_changed_judge_is_not_calibrated(judged, change):
    calibrate(judged).expect(0)
    assert shown(judged.corpus(JUDGE.replace(*change))) == "not calibrated"


def test_reports_show_the_calibration_or_its_lack(judged):
    judged.sweep(cases="one")
    for expected in ("not calibrated", "kappa 0.40"):
        reports = [judged.cli("rescore").text, judged.read("results/latest.md"), judged.read("results/latest.html")]
        assert [expected in it.replace("\\", "") for it in reports] == [True] * 3
        calibrate(judged).expect(0)


def test_a_flags_calibration_is_tied_to_its_settings_and_code(judged):
    hook = "def pytest_activitylabels_checks():\n return {'mine': lambda context: 'Doubted' in context.label}"
    judged.conftest(hook)
    calibrate(judged.corpus(), "len").expect(0)
    calibrate(judged, "mine").expect(0, FIGURES)
    assert (shown(judged, "len")[:14], shown(judged, "mine")) == ("precision 0.50", FIGURES)

    judged.corpus("checks: {len: {min: 1}}").conftest(hook.replace("Doubted", "Believed"))
    assert (shown(judged, "len"), shown(judged, "mine")) == (None, None)


def test_unreadable_replies_are_counted_and_the_next_try_asks_only_for_those(judged):
    readable = judged.responders["judge"]
    judged.responders["judge"] = lambda request: "Perhaps" if "Doubted" in request.prompt else "PASS"

    calibrate(judged).expect(1, "precision undefined", "on 6 labels; no answer on 4 more", "but in 'Perhaps'")

    judged.responders["judge"] = readable
    calibrate(judged).expect(0, FIGURES, "asked for 4 answers")
    calibrate(judged).expect(0, FIGURES, "asked for 0 answers")


@pytest.mark.parametrize("unreadable", ["Step", "Step 4"])
def test_a_failure_to_measure_keeps_the_stored_calibration(judged, unreadable):
    judged.write(STORED, RELEASED.read_bytes())
    judged.responders["judge"] = lambda request: "Perhaps" if unreadable in request.prompt else "PASS"

    calibrate(judged).expect(1, "not stored")
    assert judged.read(STORED) == RELEASED.read_text(encoding="utf-8")


def test_a_csv_is_read_as_spreadsheets_save_it(judged):
    saved = (
        CSV.replace(",", ";").replace("verdict", " Verdict;Notes").replace("pass", "PASS;").replace("fail", "Fail ;x")
    )
    judged.write("marks.csv", f"\ufeff{saved};;;\nNot marked yet;Step;;\n".replace("\n", "\r\n").encode())

    calibrate(judged).expect(0, FIGURES, "left out: 1 row with no verdict")


def test_earlier_labels_come_from_their_own_column(judged):
    label = "Found the stale lock file"
    judged.write("marks.csv", f'label,previous,verdict\n{label},"Read it\r\n{label}",fail\n{label},,pass'.encode())

    calibrate(judged, "restate").expect(0, "precision 1.00", "recall 1.00")


@pytest.mark.parametrize(
    ("content", "flag", "cause"),
    [
        (CSV.replace("4,fail", "4,yes"), "truthful", "marks.csv:6: verdict: must be pass or fail (found 'yes')"),
        (CSV.replace("Step 4", ""), "truthful", "marks.csv:6: prompt: is empty"),
        (CSV.replace("Believed it,Step 4", " ,Step 4"), "truthful", "marks.csv:6: label: is empty"),
        (CSV, "restate", "the columns label, verdict, previous"),
        (CSV, "repeats", "add `judges: {repeats: {model: ID}}`"),
        ("label,human\nx,pass", "truthful", "the columns label, verdict, prompt; it has label, human"),
        ("label,verdict\nx,", "len", "no label has a verdict"),
        ("", "len", "it has no rows"),
        (CSV, "truthfull", "did you mean 'truthful'"),
        (CSV, "truncated", "review --flag"),
    ],
    ids=lambda it: it[:12],
)
def test_bad_input_is_refused_before_any_request(judged, content, flag, cause):
    judged.write("marks.csv", content)
    calibrate(judged, flag).expect(2, cause)
    assert not judged.asked


def test_marks_from_the_review_page_cost_nothing(judged):
    judged.respond = lambda request: "Doubted the second case" if "(two)" in request.prompt else None
    judged.sweep(variants="baseline")
    judged.cli("review", "--flag", "truthful").expect(0)
    key = json.loads(next((judged.root / "results" / "reviews").glob("*.key.json")).read_bytes())
    votes = [
        {"item": at, "choice": "pass" if it["caseId"] == "chain" else "fail"} for at, it in enumerate(key["items"])
    ]
    judged.write(
        "a.json", {"schema": "activitylabels-marks-v1", "review": key["review"], "reviewer": "a", "votes": votes}
    )
    judged.asked.clear()

    judged.cli("calibrate", "a.json").expect(0, "precision 1.00", "recall 0.50", "baseline, one #1")

    assert not judged.asked


def test_only_the_empty_flag_takes_an_empty_label(judged):
    judged.write("marks.csv", "label,verdict\n,fail\nFound it,pass")
    calibrate(judged, "empty").expect(0, "kappa 1.00")


READY_MADE = "judges: {truthful: {model: judge}, informative: {model: judge}, repeats: {model: judge}}"


@pytest.mark.parametrize("flag", ["truthful", "informative", "repeats"])
def test_a_ready_made_judge_is_measured_with_no_file_and_never_as_if_by_people(judged, flag):
    judged.corpus(READY_MADE).responders["judge"] = lambda request: "No.\nFAIL"

    ran = judged.cli("calibrate", "--flag", flag).expect(0, "precision 0.50", "recall 1.00", "asked for 60 answers")

    judged.sweep(cases="one")
    reports = [judged.read(f"results/latest.{kind}").replace("\\", "") for kind in ("md", "html")]
    assert all("on 60 model-labelled examples" in it for it in (ran.text, judged.cli("rescore").text, *reports))
    assert not re.search("people (failed|passed)", ran.text)
    stored = judged.read(f"corpus/calibration/{flag}.json")
    assert json.loads(stored)["labelledBy"] == "model"
    assert "people" not in stored.lower()


def test_peoples_verdicts_replace_the_packaged_sets_and_not_the_reverse(judged):
    judged.corpus(READY_MADE).cli("calibrate", "--flag", "truthful").expect(0, "wrote")
    calibrate(judged).expect(0, "wrote")
    judged.cli("calibrate", "--flag", "truthful").expect(0, "not stored", "holds people's verdicts")
    assert shown(judged) == FIGURES


def test_the_packaged_set_calibrates_no_other_question(judged):
    judged.cli("calibrate", "--flag", "len").expect(2, "only the ready-made judges")
    judged.cli("calibrate").expect(2, "--flag: name")
    judged.cli("calibrate", "--flag", "truthful").expect(0, "not stored", "truthful has its own")
    assert shown(judged) == "not calibrated"


def test_no_secret_is_printed_or_committed(judged):
    judged.write("marks.csv", "label,prompt,verdict\nLogged in with hunter2x9,password=hunter2x9,fail")

    assert "hunter2x9" not in calibrate(judged).expect(0, "Logged in with").text + judged.read(STORED)


def test_a_released_calibration_still_applies_and_a_damaged_one_is_named(judged):
    (judged.root / "corpus" / "calibration").mkdir()
    shutil.copy(RELEASED, judged.root / STORED)
    assert shown(judged) == FIGURES

    judged.write(STORED, judged.read(STORED).replace('"bothFailed": 3', '"bothFailed": "3 or so"'))
    with pytest.raises(InputError, match=r"truthful.json:\d+: bothFailed"):
        shown(judged)


def test_a_released_calibration_of_a_ready_made_judge_still_applies(judged):
    judged.corpus(READY_MADE).write(
        "corpus/calibration/repeats.json", (RELEASED.parents[1] / "v3/calibration.json").read_bytes()
    )
    assert shown(judged, "repeats").endswith("on 60 model-labelled examples")
