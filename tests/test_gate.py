"""The gate against a baseline: its suspects, drift, and the rule that unknown is never a pass."""

import time
from itertools import count

import pytest

from pytest_activitylabels import InputError, ModelUnavailable, RequestFailed
from pytest_activitylabels.analysis.measures import Measuring
from pytest_activitylabels.analysis.statistics.betting import anytime_p
from pytest_activitylabels.analysis.suspects import Slot, Suspect, inquire, most_pairs
from pytest_activitylabels.records.record import Record

from .support.gating import BASELINE, WORDY, edit, failures, gate, promote, wordy_after_the_edit
from .support.project import VARIANTS
from .support.server import clean_label

TEN_CASES = {f"case{number}": 1 for number in range(10)}
CHECK = """
def pytest_activitylabels_checks():
    return {{"own": lambda context: {}}}
"""


@pytest.fixture
def promoted(scripted):
    promote(scripted.corpus()).expect(0)
    return scripted


def test_a_harmless_edit_costs_nothing_more_and_says_what_it_could_have_caught(promoted):
    edit(promoted)
    result = gate(promoted)

    assert result.passed
    assert len(promoted.asked) == 30
    assert "4 times in 5" in result.assessment.gate.power


def test_reused_replies_that_no_longer_parse_are_not_unchanged(scripted):
    promote(scripted.corpus("thresholds: {unparsed: 100%}", one=1))
    scripted.write(
        "corpus/variants.yaml",
        scripted.read("corpus/variants.yaml").replace("history: 3", "history: 3, parse: {json: a}"),
    )
    assert list(failures(gate(scripted, reuse=BASELINE))) == ["regression[shipping-unparsed]"]


def test_labels_that_a_new_parser_changes_are_not_singled_out(scripted):
    scripted.respond = lambda request: f"<a></a>{WORDY}" if request.sample == 1 else None
    promote(scripted.corpus(**TEN_CASES))
    scripted.write(
        "corpus/variants.yaml",
        VARIANTS.replace("history: 3", "history: 3, parse: {strip: a}") + "ungated: [opener-collapse]",
    )
    assert not failures(gate(scripted, reuse=BASELINE, confirm=False))


def test_one_broken_case_is_found_by_drawing_that_case_alone(scripted):
    promote(scripted.corpus(one=1, **TEN_CASES))
    edit(scripted, "thresholds: {len: 10%}")
    scripted.respond = wordy_after_the_edit("(one)")
    result = gate(scripted)

    (failure,) = result.failures
    assert "shipping: len rose from 0% to 100% of 3 labels in case one, and fresh draws" in failure.message
    assert {(it.new.label, it.old.flags == []) for it in failure.labels} == {(WORDY, True)}
    assert {(it.variant, it.case_id) for it in result.run.draws} == {("shipping", "one")}
    assert result.assessment.tallies["shipping"].flags["len"] == 3
    scripted.cli("rescore", "--against", BASELINE).expect(1, failure.message)
    scripted.cli("compare", BASELINE, scripted.record_files[-1]).expect(1, failure.message)
    assert "no fresh pairs could be drawn" in failures(gate(scripted, confirm=False))["regression[shipping-len]"]
    assert len(scripted.asked) == 66


def test_a_fluke_is_cleared_by_asking_the_new_prompt_alone(promoted):
    edit(promoted)
    bad = wordy_after_the_edit("(one)")
    promoted.respond = lambda request: bad(request) if request.sample <= 3 else None
    result = gate(promoted)

    assert result.passed
    assert {it.side for it in result.run.draws} == {"new"}
    assert "len in case one: cleared" in result.assessment.gate.second_stage[-1]


def test_new_and_edited_cases_are_gated_by_asking_the_old_prompt(promoted):
    edit(promoted)
    promoted.case("one", 2)
    promoted.case("two", 2)
    promoted.case("added")
    assert gate(promoted, variants="shipping").passed
    promoted.respond = wordy_after_the_edit("(added)")
    assert "in case added" in failures(gate(promoted, variants="shipping"))["regression[shipping-len]"]


def test_flags_that_all_go_bad_together_cannot_hide_one_another(scripted):
    promote(scripted.corpus(**dict(list(TEN_CASES.items())[:5])), samples=1, variants="shipping")
    assert gate(scripted, samples=1, variants="shipping").passed
    scripted.respond = lambda request: f'"{WORDY}."'
    assert not gate(scripted, samples=1, variants="shipping").passed


def test_the_same_request_is_tested_on_all_the_stored_samples(scripted):
    def broken_case_is_caught(stored_samples):
        scripted.respond = lambda request: None
        promote(scripted, "--force", samples=stored_samples, variants="shipping")
        scripted.respond = lambda request: WORDY if "(one)" in request.prompt else None
        result = gate(scripted, variants="shipping")
        assert not result.run.draws
        return not result.passed

    scripted.corpus()
    assert not broken_case_is_caught(3)
    assert broken_case_is_caught(20)


def test_reusing_the_baseline_is_unchanged_and_claims_no_power(promoted):
    reused = gate(promoted, reuse=BASELINE).assessment.gate
    assert (reused.unchanged, reused.power, promoted.asked) == (True, "", [])
    assert "shipping: unchanged" in reused.verdicts[1].message
    assert not gate(promoted).assessment.gate.unchanged

    edit(promoted)
    promoted.respond = wordy_after_the_edit()
    result = gate(promoted, reuse=BASELINE)
    assert all("Say more." in it.system for it in promoted.asked if it.sample <= 3)
    assert "regression[shipping-len]" in failures(result)
    assert not result.assessment.gate.unchanged


def test_reusing_a_bad_run_is_not_unchanged(promoted):
    promoted.respond = lambda request: WORDY
    promoted.sweep(samples=3)
    assert not gate(promoted, reuse=promoted.record_files[-1]).passed
    assert not promoted.asked


def test_a_draw_that_fails_neither_loops_nor_passes(promoted):
    def respond(request):
        if request.sample > 3:
            raise RequestFailed("no")
        return wordy_after_the_edit("(one)")(request)

    edit(promoted)
    promoted.respond = respond
    found = failures(gate(promoted))
    assert "unresolved suspects: len in case one" in found["regression[shipping]"]
    assert "error[draws]" in found
    promoted.cli("rescore", "--against", BASELINE).expect(1, "unresolved")


def test_suspects_that_only_newer_checks_raise_get_the_one_stage_test(promoted):
    edit(promoted)
    promoted.respond = lambda request: f"{clean_label(request)} again" if "Say more." in request.system else None
    assert gate(promoted).passed
    edit(promoted, "checks: {len: {max: 5}}")
    promoted.cli("rescore", "--against", BASELINE).expect(1, "the labels at hand decide", "shipping: len rose")


def test_a_renamed_variant_fails_until_it_says_so(promoted):
    promoted.write("corpus/variants.yaml", VARIANTS.replace("shipping", "live"))
    assert "renamed_from: shipping" in failures(gate(promoted))["regression[renamed]"]
    promoted.cli("compare", BASELINE, promoted.record_files[-1]).expect(1, "left the corpus")

    promoted.write("corpus/variants.yaml", VARIANTS.replace("shipping: {", "live: {renamed_from: shipping, "))
    assert gate(promoted).passed
    promoted.respond = lambda request: WORDY
    assert "regression[live-len]" in failures(gate(promoted))


def test_a_check_that_crashes_on_the_baselines_labels_fails_the_run(scripted):
    scripted.respond = lambda request: "Found an old kind of label" if request.sample == 1 else None
    promote(scripted.corpus())
    scripted.respond = lambda request: None
    scripted.conftest(CHECK.format("1 / 0 if 'old kind' in context.label else False"))
    (failure,) = gate(scripted).failures
    assert "10 baseline labels could not be checked" in failure.message
    assert "ZeroDivisionError" in failure.describe()
    scripted.cli("rescore", "--against", BASELINE).expect(1, failure.message)
    scripted.cli("compare", BASELINE, scripted.record_files[-1]).expect(1, failure.message)


def test_exempt_cases_stay_out_but_a_run_of_nothing_else_fails(promoted):
    promoted.respond = lambda request: None if "(two)" in request.prompt else WORDY
    promoted.case("chain", 3, marks=["flaky"])
    promoted.case("one", marks=["xfail"])
    assert gate(promoted, samples=8).passed
    found = failures(gate(promoted, cases="chain,one"))
    assert "nothing is comparable" in found["regression[shipping]"]
    assert "no threshold measured anything" in found["threshold[shipping]"]


def test_a_gate_with_every_flag_ungated_fails(promoted):
    promoted.corpus(f"ungated: {promoted.sweep().assessment.flags}")
    assert "no flag is gated" in failures(gate(promoted))["regression[shipping]"]


def test_both_sides_are_graded_with_todays_checks(promoted):
    promoted.corpus("checks: {len: {min: 1, max: 2}}")
    result = gate(promoted)
    assert result.passed
    assert result.assessment.tallies["shipping"].flags["len"] == 15


def test_each_model_is_gated_against_the_stored_variant(promoted):
    promoted.responders["cheap"] = lambda request: WORDY
    result = gate(promoted, variants="shipping", model="claude-haiku-4-5,cheap")
    assert "regression[shipping@cheap-len]" in failures(result)
    assert {it.variant for it in result.failures} == {"shipping@cheap"}


@pytest.mark.parametrize("confirm", [True, False])
def test_opener_collapse_is_gated_but_a_new_favourite_is_not(scripted, confirm):
    def opening_with(old, new):
        turn = count()

        def respond(request):
            words = (new if "Say more." in request.system else old).split()
            return clean_label(request).replace("Found", words[next(turn) % len(words)])

        scripted.respond = respond

    varied = "Found Traced Found Fixed Raised Found Added"
    opening_with(varied, "")
    promote(scripted.corpus(**TEN_CASES), variants="shipping")
    edit(scripted)
    opening_with(varied, varied.replace("Found", "Confirmed"))
    assert gate(scripted, variants="shipping", confirm=confirm).passed
    opening_with(varied, "Traced")
    (failure,) = gate(scripted, variants="shipping", confirm=confirm).failures
    assert "opener-collapse (opens with “Traced”) rose" in failure.message
    assert failure.labels
    edit(scripted, "ungated: [opener-collapse]")
    assert gate(scripted, variants="shipping", confirm=confirm).passed


def test_a_suspect_that_still_stands_at_the_cap_fails(scripted):
    promote(scripted.corpus(only=1), variants="shipping")
    edit(scripted)
    fresh = {"old": count(), "new": count()}

    def respond(request):
        """After the screen, the new prompt loses 11 pairs in 16, and the old one the other 5."""
        side = "new" if "Say more." in request.system else "old"
        loser = "new" if request.sample <= 6 or next(fresh[side]) % 16 not in (3, 6, 9, 12, 15) else "old"
        return WORDY if side == loser else None

    scripted.respond = respond
    result = gate(scripted, variants="shipping")
    assert "did not clear it before their cap" in failures(result)["regression[shipping-len]"]
    assert len(result.run.draws) == 2 * most_pairs(3)


@pytest.mark.parametrize(("suspects", "pairs_needed"), [(1, 8), (2, 12), (10**4, 32)])
def test_the_more_suspects_a_run_has_the_more_proof_each_needs(suspects, pairs_needed):
    measuring, flags = Measuring(["len"]), {"old": [], "new": ["len"]}
    drawn = {
        Slot("a", sample, side): measuring.row([Record("v", sample, "a", "1", side, "x", flags=flags[side])])
        for sample in range(1, most_pairs(3) + 1)
        for side in flags
    }
    inquiry = inquire(Suspect("len", {"a": [0]}, 0, 1), drawn, measuring, 0, 3, suspects)
    assert (inquiry.outcome, len(inquiry.new)) == ("confirmed", pairs_needed)


def test_suspects_of_every_variant_count_toward_the_correction(scripted):
    def p_of_shipping(*openings):
        def respond(request):
            breaks = request.system.startswith(openings) and "brief" in request.system and "(one)" in request.prompt
            return WORDY if breaks else None

        scripted.respond = respond
        inquiry = gate(scripted).assessment.gate.inquiries["shipping"][0]
        return inquiry.p / anytime_p([1] * len(inquiry.new))

    promote(scripted.corpus(one=1, **TEN_CASES))
    scripted.write("corpus/variants.yaml", VARIANTS.replace("short", "brief"))
    assert p_of_shipping("Keep", "You") == pytest.approx(2 * p_of_shipping("Keep"))


def test_ten_chains_of_ten_fail_when_one_step_of_each_goes_bad(scripted):
    promote(scripted.corpus(**dict.fromkeys(TEN_CASES, 10)), variants="shipping")
    edit(scripted)
    scripted.respond = wordy_after_the_edit("step 7")
    result = gate(scripted, variants="shipping")
    assert "It is worst in case0/7, case1/7" in failures(result)["regression[shipping-len]"]
    assert len(result.run.draws) == 300


@pytest.mark.parametrize("bad_step", [lambda sample: 5, lambda sample: sample % 18 + 1])
def test_a_long_chain_whose_every_fresh_pair_is_worse_fails_early(scripted, bad_step):
    promote(scripted.corpus(long=18), variants="shipping")
    edit(scripted)
    scripted.respond = lambda it: wordy_after_the_edit(f"step {bad_step(it.sample)}\n")(it)
    result = gate(scripted, variants="shipping")
    assert "confirmed it" in failures(result)["regression[shipping-len]"]
    assert len(result.run.draws) <= (160 if bad_step(1) == 5 else 600)


def test_a_model_that_is_a_little_worse_on_several_flags_fails(scripted):
    faults = [lambda label: f"{label}.", lambda label: f"**{label}**", lambda label: f"{label} and so on at length"]
    faults += [lambda label: f"{label} 🎉", lambda label: label.replace("Found", "Ran")]

    def flawed_in(share):
        """The flaws are spread evenly, so that each side shows its true rate."""
        turns = count()

        def respond(request):
            turn = next(turns)
            return faults[turn % 5](clean_label(request)) if turn * 0.618034 % 1 < share else None

        return respond

    scripted.respond, scripted.responders["cheap"] = flawed_in(0.16), flawed_in(0.3)
    promote(scripted.corpus(**{f"case{number}": 1 for number in range(40)}), variants="shipping")
    result = gate(scripted, variants="shipping", model="cheap")
    assert [it.kind for it in result.failures] == ["regression"]


def test_drift_fails_whether_or_not_the_prompt_was_edited_since(promoted):
    promoted.respond = lambda request: WORDY
    assert "the model has drifted" in failures(gate(promoted))["regression[shipping-len]"]
    edit(promoted)
    assert "the model has drifted" in failures(gate(promoted))["regression[shipping-len]"]


def test_a_flag_that_every_label_has_hides_no_other_kind_of_it(scripted):
    scripted.respond = lambda it: "Title: " * ("Say more." in it.system) + clean_label(it) + " 🎉"
    promote(scripted.corpus())
    edit(scripted)
    assert "meta:cue rose from 0% to 100%" in failures(gate(scripted))["regression[shipping-meta]"]


@pytest.mark.parametrize("reuse", [None, BASELINE])
def test_many_added_or_edited_cases_pass(scripted, reuse):
    promote(scripted.corpus(**TEN_CASES), variants="shipping")
    scripted.corpus(**dict.fromkeys(list(TEN_CASES)[1:], 2), **{f"added{number}": 1 for number in range(20)})
    assert gate(scripted, variants="shipping", reuse=reuse).passed


def test_a_csv_column_may_be_added_or_renamed(scripted):
    def write(column, more=""):
        scripted.write(
            "corpus/variants.yaml", f"variants: {{live: {{instruction: Hi., template: '{{{{ {column} }}}}'}}}}"
        )
        rows = [f"{column}{more}", *(f"Looking into {word}{more}" for word in ("timeouts", "backups", "quotas"))]
        scripted.write("corpus/cases/chats.csv", "\n".join(rows))

    write("text")
    promote(scripted)
    for columns in (("text", ",owner"), ("message",)):
        write(*columns)
        assert gate(scripted, reuse=BASELINE).assessment.gate.unchanged
        assert not scripted.asked


def test_too_few_labels_cannot_show_drift_but_an_edit_still_gets_its_draws(scripted):
    promote(scripted.corpus(), samples=1, variants="shipping").expect(0, "warning: shipping is too small")
    options = {"samples": 1, "variants": "shipping"}
    assert "no result could have reached significance" in failures(gate(scripted, **options))["regression[shipping]"]
    edit(scripted)
    assert gate(scripted, **options).passed
    scripted.respond = wordy_after_the_edit()
    assert "regression[shipping-len]" in failures(gate(scripted, **options))


def test_new_variants_pass_but_most_that_the_baseline_left_out_do_not(promoted):
    promoted.write("corpus/variants.yaml", VARIANTS + "  second: {instruction: Two.}\n  third: {instruction: Three.}")
    assert gate(promoted, variants="baseline,second,third").passed
    assert list(failures(gate(promoted, variants="second"))) == ["regression[nothing-comparable]"]
    promote(promoted, "--force", variants="baseline")
    assert list(failures(gate(promoted, variants="baseline,second,third"))) == ["regression[under-half]"]


def test_an_old_model_that_is_gone_leaves_the_stored_labels_to_decide(promoted):
    def gone(request):
        raise ModelUnavailable("no such model")

    promoted.responders = {"claude-haiku-4-5": gone, "next": lambda request: WORDY}
    result = gate(promoted, model="next")
    assert set(failures(result)) >= {"regression[shipping-len]"}
    assert not result.assessment.errors


def test_a_baseline_with_merge_markers_is_named_as_such(promoted):
    promoted.write(BASELINE, promoted.read(BASELINE).replace('"records": [', '"records": [\n<<<<<<< HEAD', 1))
    with pytest.raises(InputError, match=r"baseline.json:\d+: it holds git's merge conflict markers"):
        gate(promoted)


def test_a_token_that_a_source_adds_stays_out_of_the_baseline(scripted):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" * 2
    scripted.corpus().write("source.py", f"def system():\n    return 'Write headers. Use the token {token}'")
    scripted.write("corpus/variants.yaml", "variants: {live: {source: {python: 'source:system'}}}")
    promote(scripted).expect(0)
    assert token not in scripted.read(BASELINE)
    scripted.case("added")
    assert gate(scripted, reuse=BASELINE).assessment.gate.unchanged


def test_cases_with_equal_prompts_are_reused_on_each_of_several_models(scripted):
    numbers = count()
    scripted.respond = lambda request: f"{clean_label(request)} {'x' * next(numbers)}"
    scripted.corpus(chain=3).write("corpus/cases/twin.json", scripted.read("corpus/cases/chain.json"))
    stored = scripted.sweep(variants="shipping").run.path
    scripted.sweep(variants="shipping", model="claude-haiku-4-5,other", reuse=stored)
    assert len(scripted.asked) == 6


def test_advice_prices_the_whole_run_with_its_judges(scripted):
    prices = "models: {claude-haiku-4-5: {price: {input: 1, output: 5}}, judge: {price: {input: 10, output: 50}}}"
    scripted.corpus(prices + "\njudges: {truthful: {model: judge}}")
    scripted.responders["judge"] = lambda request: '{"reason": "It is true.", "pass": true}'
    run = scripted.sweep().run
    assert run.dollars_a_sample == pytest.approx(10 * (0.00015 + 0.0015))


@pytest.mark.parametrize(("budget", "fault"), [("cost: $0.10", "the budget is $0.1000"), ("p95: 5ms", "is 5 ms")])
def test_an_absolute_budget_needs_no_old_side(scripted, budget, fault):
    scripted.respond = lambda request: time.sleep(0.01)
    scripted.corpus(f"budgets: {{{budget}}}", one=1)
    assert fault in scripted.sweep(variants="shipping").failures[0].message


def test_a_cost_budget_with_no_price_is_refused_before_any_request(scripted):
    with pytest.raises(InputError, match=r"budgets\.cost: the price of unpriced is unknown"):
        scripted.corpus("budgets: {cost: +25%}").sweep(model="unpriced")
    assert not scripted.asked


def test_a_case_that_trades_one_flag_for_another_is_not_called_fixed(scripted):
    scripted.respond = lambda it: f"**{clean_label(it)}**" if "Say more." in it.system else clean_label(it) + "."
    promote(scripted.corpus())
    edit(scripted, "ungated: [opener-collapse]")
    assert {it.kind for it in gate(scripted).assessment.gate.verdicts} == {"regression"}


@pytest.mark.parametrize(
    ("file", "rows", "dropped"),
    [
        ("chats", ["text", "new", "timeouts", "backups again", "quotas"], False),
        ("chats", ["id,text", "a,timeouts", "b,backups", "c,quotas"], False),
        ("events", ["text,owner", "timeouts,ops", "backups,ops", "quotas,ops"], False),
        ("chats", ["text", "timeouts", "quotas"], True),
    ],
)
def test_rows_without_ids_are_followed_by_what_they_hold(scripted, file, rows, dropped):
    scripted.write("corpus/variants.yaml", "variants: {live: {instruction: Hi., template: 'About {{ text }}'}}")
    table = scripted.write("corpus/cases/chats.csv", "text\ntimeouts\nbackups\nquotas")
    promote(scripted)
    table.unlink()
    scripted.write(f"corpus/cases/{file}.csv", "\n".join(rows))
    assert list(failures(gate(scripted, reuse=BASELINE))) == ["regression[dropped]"] * dropped
