"""What `promote` refuses, and the history that a baseline keeps."""

import json
import shutil

from .support.gating import BASELINE, WORDY, gate, promote
from .support.project import ROOT, VARIANTS


def test_a_partial_run_needs_force(scripted):
    promote(scripted.corpus()).expect(0, "--against corpus/baseline.json")
    before = scripted.read(BASELINE)
    promote(scripted, cases="one").expect(2, "leaves out these cases", "chain, two", "--force")
    promote(scripted, variants="shipping").expect(2, "leaves out these variants of the baseline: baseline")
    assert scripted.read(BASELINE) == before
    scripted.cli("promote", "--force").expect(0, "note: it leaves out")

    scripted.case("two", marks=["skip"])
    promote(scripted, variants="shipping").expect(0)


def test_a_run_that_failed_the_gate_needs_force_and_one_with_errors_is_never_taken(scripted):
    promote(scripted.corpus())
    scripted.respond = lambda request: WORDY
    gate(scripted)
    scripted.cli("promote").expect(2, "it failed the gate")
    scripted.cli("promote", "--force").expect(0)
    assert gate(scripted).passed

    scripted.respond = lambda request: 1 / 0 if "(one)" in request.prompt else None
    promote(scripted, "--force").expect(2, "a baseline must be whole")


def test_the_same_labels_leave_the_baseline_as_it_is(scripted):
    promote(scripted.corpus())
    before = scripted.read(BASELINE)
    promote(scripted).expect(0)
    assert scripted.read(BASELINE) == before


def test_small_steps_that_each_pass_the_gate_are_refused_in_the_end(scripted):
    def step(bad):
        scripted.respond = lambda request: WORDY if any(f"(case{at})" in request.prompt for at in range(bad)) else None
        assert gate(scripted, variants="shipping", samples=2).passed
        return scripted.cli("promote")

    scripted.corpus("models: {claude-haiku-4-5: {price: {input: 1, output: 5}}}", **{f"case{at}": 1 for at in range(6)})
    promote(scripted, variants="shipping", samples=2)
    step(1).expect(0)
    step(2).expect(0)
    step(3).expect(2, "is worse than at promotion 1", "len rose from 0% to 50%")

    scripted.cli("history").expect(0, "shipping", "16.7%", "$0.1500", " ms")


def test_stricter_checks_and_other_cases_are_no_decline(scripted):
    promote(scripted.corpus())
    promote(scripted.corpus("checks: {len: {min: 1, max: 2}}")).expect(0)
    scripted.respond = lambda request: WORDY
    promote(scripted.corpus(chain=4, one=2, two=2)).expect(0)


def test_a_baseline_pins_the_parser_that_made_its_labels(scripted):
    scripted.corpus().sweep(samples=3)
    scripted.write("corpus/variants.yaml", VARIANTS.replace("history: 3", "history: 3, parse: {strip: think}"))
    scripted.cli("promote").expect(0, f"--against {BASELINE}")
    assert not gate(scripted).assessment.gate.notes


def test_a_history_follows_a_renamed_variant(scripted):
    promote(scripted.corpus())
    scripted.write("corpus/variants.yaml", VARIANTS.replace("shipping: {", "live: {renamed_from: shipping, "))
    scripted.respond = lambda request: WORDY if request.system.startswith("Keep") else None
    promote(scripted).expect(2, "live is worse than at promotion 1")
    scripted.cli("promote", "--force")
    assert [it["variant"] for it in json.loads(scripted.read(BASELINE))["history"]] == ["baseline", "live", "live"]


def test_a_baseline_from_before_histories_starts_one(scripted):
    shutil.copy(ROOT / "tests/released/v1/record.json", scripted.corpus().root / BASELINE)
    scripted.cli("history").expect(2, "no history here")
    promote(scripted).expect(0)
    scripted.cli("history").expect(0, "2. ")


def test_a_damaged_baseline_is_replaced_only_by_force(scripted):
    promote(scripted.corpus())
    stored = json.loads(scripted.read(BASELINE))
    next(iter(stored["history"][0]["cases"].values()))["flags"] = {"len": [99]}
    scripted.write(BASELINE, stored)
    promote(scripted).expect(2, "history[0]", "one count for each chain", "--force")
    scripted.cli("promote", "--force").expect(0)
