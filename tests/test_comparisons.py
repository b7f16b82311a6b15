"""These tests cover pairing, what differs between variants, and which variant to ship."""

import json
from dataclasses import replace

import pytest

from pytest_activitylabels import Reply
from pytest_activitylabels.analysis.assessment import Assessment
from pytest_activitylabels.analysis.choice import choose_variant
from pytest_activitylabels.analysis.factors import diff_lines, factors
from pytest_activitylabels.analysis.pairs import Row, pair
from pytest_activitylabels.analysis.regression import find_regressions
from pytest_activitylabels.corpus.variants import Variant
from pytest_activitylabels.records.record import ChainKey

from .support.gating import BASELINE, WORDY, gate, promote
from .support.properties import given, st
from .support.server import clean_label

TWENTY_CASES = {f"case{number}": 1 for number in range(20)}
INVENTED = "Found 4711 stale lock files"


def rows(counts, size=1, sample=1):
    return [Row("arm", f"{size}-{case}", sample, {"bad": count}, size) for case, count in enumerate(counts)]


def test_a_long_chain_cannot_outvote_many_single_steps():
    old, new = rows([0] * 10) + rows([9], size=9), rows([1] * 10) + rows([0], size=9)
    # Unweighted, the chain's fall of 9 would leave p above a half.
    assert find_regressions({"arm": pair(old, new)}, ["bad"])["arm"].tests["bad"].p == pytest.approx(
        176 / 2048 + 1 / 2048
    )


def test_repeats_of_a_case_do_not_narrow_the_interval_as_new_cases_would():
    def width(samples):
        old, new = (
            [row for at in range(samples) for row in rows(counts, sample=at)] for counts in ([0] * 10, [0, 1] * 5)
        )
        interval = pair(old, new).interval("bad")
        assert interval.clusters == 10
        return interval.upper - interval.lower

    assert width(50) > 0.75 * width(1)


ROWS = st.lists(
    st.builds(Row, st.just("arm"), st.sampled_from("abc"), st.integers(1, 3), st.just({}), st.integers(1, 2),
              st.sampled_from([None, "unfinished"]), st.sampled_from([None, None, "flaky"]), st.none()),
    unique_by=lambda row: row[:3],
)  # fmt: skip


@given(ROWS, ROWS, st.booleans())
def test_every_new_row_is_compared_or_accounted_for(old, new, by_sample):
    pairs = pair(old, new, by_sample=by_sample)
    assert pairs.compared + pairs.lost.total() == len(new)
    for before, after in pairs.rows:
        assert (before.case, before.size) == (after.case, after.size)
        assert {before.lost, before.exempt, after.lost, after.exempt} == {None}


@pytest.mark.parametrize("fault", ["unfinished", "with an error"])
def test_chains_that_are_unfinished_or_crashed_a_check_are_not_paired(scripted, fault):
    assessment = scripted.corpus().sweep().assessment
    run = replace(assessment.run)
    if fault == "unfinished":
        run.manifest.missing_chains = [ChainKey("shipping", "one", 1)]
    else:
        run.chains["shipping"]["one", 1][0].check_error = "crashed"
    pairs = Assessment(run, assessment.config, assessment.checks).comparisons[0].pairs
    assert (pairs.compared, pairs.lost) == (2, {fault: 1})


def test_flags_that_need_a_manifest_are_neither_gated_nor_limited_without_one(scripted):
    promote(scripted.corpus("thresholds: {ungrounded: 100%}"))
    stored = json.loads(scripted.read(BASELINE))
    scripted.write(BASELINE, {"args": stored["args"], "records": [it | {"promptId": None} for it in stored["records"]]})
    scripted.respond = lambda request: INVENTED if "(chain)" not in request.prompt else None
    result = gate(scripted)

    assert result.assessment.tallies["shipping"].flags["ungrounded"] == 6
    assert result.passed
    scripted.cli("rescore", BASELINE).expect(0, "cannot be checked")
    assert "ungrounded on" not in scripted.read("results/latest.md")


def test_variants_are_ranked_against_the_control(scripted):
    scripted.respond = lambda request: WORDY if request.system.startswith("You") else None
    unsure = scripted.corpus().sweep().assessment
    assert unsure.comparisons[0].verdict == "not distinguishable with 1 sample"
    assert choose_variant(unsure).sentence == "Keep “baseline”: “shipping” is not shown to be better."
    assert "--samples" in choose_variant(unsure).detail

    sure = scripted.sweep(samples=3).assessment
    assert choose_variant(sure).sentence == "Ship “shipping”: it is better than “baseline”."
    assert [(it.name, it.tally.clean) for it in sure.ranking] == [("shipping", 15), ("baseline", 0)]
    assert "history 0 → 3" in sure.comparisons[0].factors.changes
    assert scripted.sweep(samples=3, control="shipping").assessment.comparisons[0].verdict == "worse"


def test_a_variant_that_failed_is_never_the_choice(scripted):
    scripted.respond = lambda it: (
        WORDY if it.system.startswith("You") else f"**{clean_label(it)}**" if "(one)" in it.prompt else None
    )
    assessment = scripted.corpus("thresholds: {md: 0}").sweep(samples=4).assessment
    assert assessment.comparisons[0].verdict == "better"
    assert choose_variant(assessment).sentence == "Keep “baseline”: “shipping” failed."


@pytest.mark.parametrize(
    ("baseline", "shipping", "options", "answer"),
    [
        (".", "", {"variants": "shipping"}, "Only “shipping” ran, and it passed: ship it if its labels read well."),
        (".", "", {"variants": "baseline"}, "Do not ship “baseline”: it failed, and no other variant ran."),
        (".", ".", {}, "Ship none of these: every variant failed."),
        (".", " and on and on and on", {}, "Ship “shipping”: it passed, and “baseline” failed."),
        (".", " **and on** and on and on", {}, "Ship none of these: “baseline” failed, and “shipping” is worse."),
        ("", " and on and on and on", {}, "Keep “baseline”: “shipping” is worse."),
        ("", None, {}, "This run cannot tell you what to ship, because some labels are missing"),
    ],
)
def test_every_run_says_what_to_ship(scripted, baseline, shipping, options, answer):
    scripted.respond = lambda it: clean_label(it) + (baseline if it.system.startswith("You") else shipping)
    assessment = scripted.corpus("thresholds: {punct: 0}").sweep(samples=3, **options).assessment
    assert choose_variant(assessment).sentence.startswith(answer)


def test_more_samples_are_not_advised_for_a_variant_with_more_flags(scripted):
    scripted.respond = lambda it: WORDY if it.system.startswith("Keep") and "(one)" in it.prompt else None
    assessment = scripted.corpus().sweep().assessment
    assert (assessment.comparisons[0].standing, choose_variant(assessment).detail) == (0, "")


def test_two_cases_give_no_interval(scripted):
    scripted.respond = lambda it: f"**{WORDY}**." if it.system.startswith("Keep") and "(one)" in it.prompt else None
    (comparison,) = scripted.corpus(one=1, two=1).sweep().assessment.comparisons
    assert comparison.total.interval.in_points.endswith(" [too few cases]")
    assert f"{comparison.total.interval.upper * 100:.1f}" not in scripted.read("results/latest.md")


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        ("Be brief. Answer in French. Use 4 to 9 words.", ["dropped “Name no tool.”", "added “Answer in French.”"]),
        ("Be brief. Use 4 to 9 words. Name no file.", ["dropped “Name no tool.”", "added “Name no file.”"]),
        ("Be brief. Use 4 to 7 words.", ["dropped “Name no tool.”", "“Use 4 to 9 words.” became “Use 4 to 7 words.”"]),
        ("Name no tool. Use 4 to 9 words. Be brief.", ["moved “Be brief.”"]),
    ],
)
def test_a_sentence_became_another_only_if_it_was_reworded_in_place(new, changes):
    old = Variant(name="old", instruction="Be brief. Name no tool. Use 4 to 9 words.")
    assert factors(old, Variant(name="new", instruction=new)).changes == changes


def test_a_change_at_the_end_of_a_long_sentence_is_quoted():
    old, new = (Variant(name="it", instruction=f"Write {'very ' * 60}{word} headers.") for word in ("short", "long"))
    (change,) = factors(old, new).changes
    assert "very short headers.” became “…" in change
    assert change.endswith("very long headers.”")


LINES = st.lists(st.sampled_from(["Be brief.", "Be very brief.", "Name no tool.", "Name no file.", "短く書く。"]))


@given(LINES, LINES)
def test_a_diff_holds_both_texts_whole_and_in_order(old, new):
    lines = diff_lines(old, new)
    assert ([it.old for it in lines if it.old], [it.new for it in lines if it.new]) == (old, new)


def test_no_gain_in_form_makes_up_for_a_loss_in_meaning(scripted):
    scripted.respond = lambda request: f'"**{clean_label(request)}**".' if "short" in request.system else INVENTED
    scripted.corpus(**TWENTY_CASES)
    (ablation,) = scripted.sweep(ablate="baseline").assessment.ablations

    dropped = ablation.sentences[0].dropped
    assert dropped.test.significant
    assert dropped.total.interval.estimate < 0
    assert dropped.verdict == "worse in meaning"
    assert "ungrounded rose" in dropped.summary
    assert ablation.conclusion.startswith("baseline is made worse in meaning by dropping format.")


def test_an_ablation_that_shows_nothing_says_what_it_would_take(scripted):
    scripted.respond = lambda request: None if "short" in request.system else WORDY
    (ablation,) = scripted.corpus().sweep(ablate="baseline").assessment.ablations
    assert ablation.conclusion.startswith("No sentence of baseline is shown to matter. The nearest is format.")
    assert "--samples" in ablation.conclusion


def test_the_cheapest_model_is_named_only_once_it_is_shown_to_be_no_worse(scripted):
    prices = {
        name: {"price": {"input": price, "output": price}} for name, price in [("big", 9), ("mid", 2), ("tiny", 1)]
    }
    scripted.corpus(f"margin: 10%\nmodels: {json.dumps(prices)}", **TWENTY_CASES)
    scripted.responders["tiny"] = lambda request: Reply(WORDY, 100, 10)
    options = {"variants": "shipping", "model": "big,mid,tiny"}

    unsure = choose_variant(scripted.sweep(**options).assessment)
    assert unsure.variant == "shipping@big"
    assert unsure.detail == "mid is cheaper, but may be worse: this run cannot tell."
    assessment = scripted.sweep(samples=2, **options).assessment
    assert choose_variant(assessment) == (
        "Ship mid: it is cheaper than big, and good enough.",
        "shipping@mid",
        "mid costs $0.2200 for 1,000 labels instead of $0.9900, and has at most 10 more flags per 100 labels than big.",
    )
    worse = choose_variant(scripted.sweep(variants="shipping", model="big,tiny").assessment)
    assert (worse.sentence, worse.detail) == ("Keep big: tiny is worse.", "Cheaper, but worse: tiny.")
    tally = assessment.tallies["shipping@mid"]
    assert tally.p50_ms <= tally.p95_ms


def test_production_can_be_the_control(scripted):
    scripted.corpus(without=1)
    for number in range(6):
        step = {"calls": [{"tool": "shell", "input": str(number)}], "production": WORDY}
        scripted.write(f"corpus/cases/case{number}.json", {"steps": [step]})
    assessment = scripted.sweep(samples=2, control="production").assessment

    assert [it.name for it in assessment.ranking] == ["baseline", "shipping", "production"]
    comparison = assessment.comparisons[0]
    # One label of three in each case is the bad one, however often it is compared with.
    assert (comparison.verdict, comparison.test.p) == ("better", pytest.approx(2 / 3**6))
    assert comparison.outcomes.pairs == 6
    scripted.cli("rescore").expect(0, "better")
