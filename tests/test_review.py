"""A blind review is drawn from a run, and the files that come back are read. No browser is needed here."""

import json
import re

import pytest

from pytest_activitylabels.review.marks import read_marks

from .support.project import ROOT

OUTPUT = " ".join(f"row{at}" for at in range(300))
RELEASED = ROOT / "tests" / "released"


def draw(project, *arguments):
    """Return the cards of a new review, and its key."""
    project.cli("review", *arguments).expect(0)
    data = json.loads(re.search(r'id="data">(.*?)</script>', project.read("results/review.html"))[1])
    return data["cards"], json.loads(project.read(f"results/reviews/{data['review']}.key.json"))


def send_back(project, name, key, choices, **fields):
    kind = "marks" if "flag" in key else "votes"
    votes = [{"item": item, "choice": choice} for item, choice in enumerate(choices)]
    ballot = {"schema": f"activitylabels-{kind}-v1", "review": key["review"], "reviewer": "Ann", "votes": votes}
    return project.write(name, ballot | fields)


def two_variants(project, first, second, steps=1, **step):
    variants = {"first": {"instruction": "Alpha"} | first, "second": {"instruction": "Beta"} | second}
    project.write("corpus/variants.yaml", {"variants": variants})
    project.write("corpus/cases/one.json", {"steps": [step | {"intent": f"Step {at}"} for at in range(steps)]})
    project.respond = lambda request: f"{request.system} label {len(project.asked)} of ours"
    project.sweep()
    return sorted(card["batch"] for card in draw(project)[0])


@pytest.fixture
def swept(scripted):
    scripted.respond = lambda request: f"{request.system} {request.sample}"
    scripted.corpus().sweep(samples=3)
    return scripted


def test_each_review_draws_its_sides_afresh(swept):
    sides = {item["challengerSide"] for _ in range(3) for item in draw(swept)[1]["items"]}
    assert sides == {"left", "right"}


@pytest.mark.parametrize("other", [{}, {"template": "Be a pirate.\n{{ calls[0].output[:50] }}"}])
def test_reviewers_see_all_that_a_model_saw_and_no_more(scripted, other):
    whole = {"template": "Be brief.\nOutput:\n{{ calls[0].output[:1100] }}"}
    step = {"calls": [{"tool": "query", "output": OUTPUT}], "vars": {"expected": "The answer key"}}

    (batch,) = two_variants(scripted, whole, other, **step)

    assert f"Output:\n{OUTPUT[:1100]}" in batch
    assert not any(clue in batch for clue in (OUTPUT[:1110], "answer key", "brief", "pirate"))
    assert ("THE OTHER FROM" in batch) == (not other)


def test_a_value_that_no_prompt_shows_is_not_shown(scripted):
    assert two_variants(scripted, {}, {"framing": {"cue": "Title:"}}, vars={"expected": "The answer key"}) == [
        "Intent (assistant's last message): Step 0"
    ]


@pytest.mark.parametrize(
    "variant",
    [
        {"history": 3},
        {"history": 3, "template": "{{ prompt }}"},
        {"history": 3, "template": "{% for it in previous %}- {{ it }}\n{% endfor %}{{ intent }}"},
        {"history": 3, "template": "So far: {{ previous | join('; ') }}. {{ intent }}"},
        {"prompt": {"python": "builder:build"}},
    ],
)
def test_no_history_or_example_gives_a_variant_away(scripted, variant):
    scripted.write(
        "builder.py",
        """
        def build(step, previous):
            texts = ["An example", "Its label", "\\n".join([*previous, step.intent])]
            return [{"role": role, "content": it} for role, it in zip(["user", "assistant", "user"], texts)]
        """,
    )
    batches = two_variants(scripted, variant, {}, steps=3)

    assert sorted(re.search(r"Step (\d)", it)[1] for it in batches) == ["0", "1", "2"]
    assert not re.search("Alpha|Previous headers|example|Its label", " ".join(batches))


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("corpus/variants.yaml", "would overwrite"),
        ("corpus/cases/one.json", "would overwrite"),
        ("results/latest.html", "would overwrite"),
        ("corpus", "would overwrite"),
        ("corpus/cases/new.yaml", "must end in .html"),
    ],
)
def test_the_page_replaces_nothing_but_an_earlier_page(swept, output, cause):
    def files():
        return {path: path.read_bytes() for path in swept.root.rglob("*") if path.is_file()}

    before = files()
    swept.cli("review", "--output", output).expect(2, cause)
    assert files() == before
    for _ in range(2):
        swept.cli("review", "--output", "page.html").expect(0)


def test_of_a_reviewers_saves_the_newest_counts(swept):
    _, key = draw(swept)
    wins = [item["challengerSide"] for item in key["items"]]
    early = send_back(swept, "early.json", key, wins[:5], savedAt="2027-01-01T10:00:00Z", browser="a")
    late = send_back(swept, "late.json", key, wins, savedAt="2027-01-01T10:05:00Z", browser="a")
    revised = send_back(swept, "a.json", key, ["tie"] * 15, savedAt="2027-01-01T10:06:00Z", browser="a")

    swept.cli("tally", late, revised, early, late).expect(0, "0 won, 15 tied", f"left out: {early}")
    swept.cli("tally", early).expect(0, "has 5 of 15 votes; Ann may have saved again since")
    untimed = [send_back(swept, f"{count}.json", key, wins[:count]) for count in (15, 5)]
    swept.cli("tally", *untimed).expect(0, "15 won")


@pytest.mark.parametrize(
    ("count", "fields"),
    [
        (15, {"savedAt": "2027-01-01T11:00:00Z", "browser": "b"}),
        (15, {"savedAt": "2027-01-01T10:00:00Z", "browser": "a"}),
        (5, {"savedAt": "2027-01-01T11:00:00Z", "browser": "a"}),
    ],
)
def test_two_people_with_one_name_are_not_taken_for_one(swept, count, fields):
    _, key = draw(swept)
    first = send_back(swept, "a.json", key, ["left"] * 15, savedAt="2027-01-01T10:00:00Z", browser="a")
    second = send_back(swept, "b.json", key, ["right"] * count, reviewer="ann ", **fields)
    swept.cli("tally", first, second).expect(2, "has also voted", "if they are two people")


def test_votes_that_do_not_fit_the_key_are_refused(swept):
    _, key = draw(swept)
    good, vote = send_back(swept, "good.json", key, ["tie"]), {"item": 0, "choice": "tie"}

    odd = send_back(swept, "odd.json", key, [], votes=[vote | {"item": 99}, vote, vote])
    swept.cli("tally", odd).expect(2, "no item 99", "a second vote")
    swept.cli("tally", good, send_back(swept, "odd.json", key, ["tie"], review="0" * 16)).expect(2, "another review")
    swept.cli("calibrate", good).expect(2, "give them to `activitylabels tally`")
    marks = send_back(swept, "marks.json", draw(swept, "--flag", "len")[1], ["pass"])
    swept.cli("tally", marks).expect(2, "give them to `activitylabels calibrate`")


def test_marks_need_the_run_that_was_reviewed(swept):
    marks = send_back(swept, "marks.json", draw(swept, "--flag", "len")[1], ["pass"])
    moved = swept.record_files[-1].rename(swept.root / "moved.json")

    swept.cli("calibrate", marks).expect(2, "name it with --run")
    swept.cli("calibrate", marks, "--run", moved).expect(0)
    swept.write(moved, swept.read(moved).replace('"label":"', '"label":"New '))
    swept.cli("calibrate", marks, "--run", moved).expect(2, "lacks the label that was marked")


def test_a_repeated_label_is_marked_once_and_counts_each_time(scripted):
    """`len` flags all ten labels. People fail the one that the run has eight times, and pass the two others."""
    scripted.respond = lambda request: f"Label {max(request.sample, 8)}"
    scripted.corpus(one=1).sweep(samples=10, variants="baseline")
    cards, key = draw(scripted, "--flag", "len")
    marks = send_back(scripted, "marks.json", key, ["fail" if it["label"] == "Label 8" else "pass" for it in cards])

    assert len(cards) == 3
    scripted.cli("calibrate", marks).expect(0, "precision 0.80", "on 10 labels", "3 marked labels stand for 10")
    assert len(draw(scripted, "--flag", "len", "--labels", "2")[0]) == 2


def test_the_same_label_after_another_history_is_marked_apart(scripted):
    labels = {(1, 1): "Found the stale lock file", (2, 1): "Read the whole error log"}
    scripted.respond = lambda request: labels.get(
        (request.sample, int(request.prompt.split("step ")[-1][0])), labels[1, 1]
    )
    scripted.corpus(chain=2).sweep(samples=2, variants="baseline")
    cards, key = draw(scripted, "--flag", "restate")
    choices = ["fail" if f"- {it['label']}" in it["batch"] else "pass" for it in cards]

    scripted.cli("calibrate", send_back(scripted, "marks.json", key, choices)).expect(0, "kappa 1.00", "on 4 labels")


def test_marks_for_another_flag_or_question_are_refused(swept):
    judge = "judges: {truthful: {question: Is the header true, model: wise}}"
    swept.corpus(judge).responders["wise"] = lambda request: "PASS"
    marks = {flag: send_back(swept, flag, draw(swept, "--flag", flag)[1], ["pass"]) for flag in ("len", "truthful")}
    assert "Is the header true Pass the label if" in swept.read("results/review.html")
    for path in marks.values():
        swept.cli("calibrate", path).expect(0, "wrote")
    stored = {flag: swept.read(f"corpus/calibration/{flag}.json") for flag in marks}

    swept.cli("calibrate", marks["len"], "--flag", "truthful").expect(2, "another question", "for len: Fail the")
    swept.corpus(judge.replace("true", "kind") + "\nchecks: {len: {max: 6}}")
    for path in marks.values():
        swept.cli("calibrate", path).expect(2, "another question")
    assert stored == {flag: swept.read(f"corpus/calibration/{flag}.json") for flag in marks}
    swept.corpus(judge.replace("wise", "wise, temperature: 0")).cli("calibrate", marks["truthful"]).expect(0, "wrote")


def test_marking_expect_shows_what_was_expected(scripted):
    def expecting(**expect):
        scripted.write("corpus/cases/one.json", {"steps": [{"intent": "Look", "expect": expect or None}]})

    scripted.corpus()
    expecting()
    scripted.sweep(variants="baseline")
    scripted.cli("review", "--flag", "expect").expect(2, "no label to mark whose step has an `expect`")
    expecting(mentions=[["expired", "lapse*"]], avoids=["renewed"])
    (card,), key = draw(scripted, "--flag", "expect")

    assert "must say “expired” or “lapse*”" in card["batch"]
    assert "must not say “renewed”" in card["batch"]
    assert "expired" not in str(draw(scripted, "--flag", "len")[0])
    marks = send_back(scripted, "marks.json", key, ["fail"])
    scripted.cli("calibrate", marks).expect(0, "recall 1.00")
    expecting(mentions=["found"])
    scripted.cli("calibrate", marks).expect(2, "not shown today's `expect`")


def test_people_see_what_the_judge_sees(swept):
    swept.corpus("judges: {truthful: {model: wise}, repeats: {model: wise}}")
    truthful, repeats = (str(draw(swept, "--flag", flag)[0]) for flag in ("truthful", "repeats"))

    assert ["THE PROMPT" in truthful, "EARLIER LABELS" in truthful, "INSTRUCTION" in truthful] == [True, False, False]
    assert ["THE PROMPT" in repeats, "EARLIER LABELS" in repeats] == [False, True]


def test_released_marks_and_votes_still_open(scripted):
    v1, v2 = RELEASED / "v1", RELEASED / "v2"
    (ballot,) = read_marks([v2 / "marks.json"], v2, key=v2 / "marking-key.json").review.ballots
    assert [vote.choice for vote in ballot.votes] == ["pass", "fail", "pass"]
    scripted.cli("calibrate", v2 / "marks.json", "--key", v2 / "marking-key.json").expect(0, "on 3 labels")
    scripted.cli("tally", v1 / "votes.json", "--key", v1 / "key.json").expect(0, "win rate")


def test_the_marks_and_votes_of_the_third_release_still_open(scripted):
    v3 = RELEASED / "v3"
    scripted.cli("tally", v3 / "votes.json", "--key", v3 / "review-key.json").expect(0, "1 reviewer on 3 of 3 pairs")
    scripted.cli("calibrate", v3 / "marks.json", "--key", v3 / "marking-key.json").expect(
        0, "kappa 1.00", "on 6 labels"
    )
