"""`activitylabels optimize`, on scripted labels whose truth is known."""

import json
import random
import re
import signal
import threading

import pytest
import yaml

from pytest_activitylabels import Reply
from pytest_activitylabels.analysis.holdout import first_draws, hold_out
from pytest_activitylabels.analysis.race import LabelPair, score
from pytest_activitylabels.corpus.cases import Case
from pytest_activitylabels.corpus.loading import load_corpus
from pytest_activitylabels.models.protocol import ModelUnavailable, RequestFailed
from pytest_activitylabels.records.record import Record
from pytest_activitylabels.records.storage import load_run

SUBJECTS = [f"{first}{second}ware" for first in ("bil", "cor", "dun") for second in "bdfgkmpt"]
VARIANTS = """
sentences:
  role: You write headers.
  stop: End with a full stop.
  short: Keep them short.
variants:
  shipping: {sentences: [role, stop, short]}
"""
WINNER = "results/optimized.yaml"


def subject_of(request):
    return re.search(r"\w+ware", request.prompt)[0]


def label(request, ending=""):
    return f"Found {subject_of(request)} running hot{ending}"


def obeys(request):
    """The sentence `stop` brings on the flag `punct`."""
    return label(request, "." * ("full stop" in request.system))


def unless_edited(respond):
    return lambda request: obeys(request) if "full stop" in request.system else respond(request)


@pytest.fixture
def shop(scripted):
    scripted.write("corpus/variants.yaml", VARIANTS)
    for subject in SUBJECTS:
        add_case(scripted, subject)
    scripted.respond = obeys
    # These are about the fewest labels that leave room for every edit, which keeps the tests quick.
    scripted.optimize = lambda *more: scripted.cli(
        "optimize", "shipping", "--max-labels", 540 if "--proposer" in more else 340, *more
    )
    return scripted


def add_case(project, subject, output="is running hot", **step):
    call = {"tool": "shell", "input": "probe", "output": f"{subject} {output}"}
    project.write(f"corpus/cases/{subject}.json", {"steps": [{"calls": [call], **step}]})


def halves(project):
    holdout = hold_out(list(load_corpus(project.root / "corpus").cases.values()), 0)
    return [{case.id for case in half} for half in (holdout.search, holdout.held_out)]


def winner(project):
    return yaml.safe_load(project.read(WINNER))["variants"]["shipping-optimized"]


def paste_and_sweep(project):
    project.write(
        "corpus/variants.yaml", project.read("corpus/variants.yaml") + project.read(WINNER).partition("\n")[2]
    )
    return project.sweep(variants="shipping-optimized").records


def no_winner(project, *phrases, options=()):
    project.optimize(*options).expect(0, "No winner", *phrases)
    assert not (project.root / WINNER).exists()


def test_a_harmful_sentence_is_dropped_and_the_winner_can_be_pasted(shop):
    before = shop.read("corpus/variants.yaml")
    shop.optimize().expect(0, "Winner", "- End with a full stop.", "-100.0 [", "No judge was watching", "old: Found")
    assert winner(shop)["instruction"] == "You write headers. Keep them short."
    assert shop.read("corpus/variants.yaml") == before
    assert len(shop.asked) <= 340
    assert not any(record.flags for record in paste_and_sweep(shop))


def test_only_the_original_and_one_finalist_see_the_held_out_cases_and_only_at_the_end(shop):
    shop.responders["writer"] = lambda request: "<instruction>Write a header.</instruction>"
    shop.optimize("--proposer", "writer").expect(0, "Winner")
    _, held_out = halves(shop)
    sees = [any(subject in json.dumps(request.messages) for subject in held_out) for request in shop.asked]
    assert sees == sorted(sees)
    assert len({(it.system, it.examples) for it in shop.asked[sees.index(True) :]}) == 2


def test_equal_prompts_have_no_winner_and_an_earlier_one_is_kept_only_beside_its_record(shop):
    shop.optimize().expect(0, "Winner")
    shop.respond = lambda request: label(request, "." * (random.Random(repr(request)).random() < 0.4))
    no_winner(shop, "no-role", "Keep shipping")
    assert len(list((shop.root / "results/optimize").glob("*.yaml"))) == 1


def fail(request):
    raise RequestFailed("it broke")


@pytest.mark.parametrize(
    "respond",
    [
        lambda request: "",
        lambda request: Reply("", 100, 0, stop_reason="refusal"),
        lambda request: "Did all of it just now",
        lambda request: "Polished the shiny golden trumpet",
        lambda request: "Found something running hot",
        lambda request: f"Polished golden trumpet {'x' * (2 + len(request.prompt) % 3)}{subject_of(request)[::-1]}",
        lambda request: label(request) if request.sample % 2 and subject_of(request)[3] < "m" else "Did all of it now",
    ],
    ids=["empty", "refusal", "no topic", "one label for all", "one that fits all", "off topic", "only sometimes"],
)
def test_labels_that_say_nothing_cannot_win_even_where_no_flag_counts_them(shop, respond):
    shop.write(
        "corpus/variants.yaml", VARIANTS + "checks: {off-topic: false}\nungated: [empty, refusal, len, template]"
    )
    shop.respond = unless_edited(respond)
    no_winner(shop)


def test_a_candidate_whose_requests_fail_does_not_win(shop):
    shop.respond = unless_edited(lambda request: fail(request) if subject_of(request)[3] < "g" else label(request))
    no_winner(shop, "failed, each counting against its candidate: it broke")


def test_a_lost_label_never_helps_the_candidate():
    chance = random.Random(0)

    def record():
        flags = chance.sample(["len", "punct", "off-topic", "md"], chance.randrange(4))
        return Record("v", 1, "case", "step", label="Found the cache", flags=flags, prompt="the cache")

    lost = Record("v", 1, "case", "step", error="it broke")
    for _ in range(200):
        old, new = record(), record()
        assert score([LabelPair(old, lost)], ["len", "punct", "md"]).rise > 0
        assert score([LabelPair(lost, new)], ["len", "punct", "md"]).rise >= 0


def test_an_edit_that_helps_only_the_search_cases_does_not_win(shop):
    search, _ = halves(shop)
    shop.respond = unless_edited(lambda request: label(request, "." * (subject_of(request) not in search)))
    no_winner(shop, "not shown to have fewer flags")


def test_a_gain_in_form_does_not_pay_for_a_loss_that_a_judge_sees(shop):
    _, held_out = halves(shop)
    wrong = sorted(held_out)[:3]
    shop.write("corpus/variants.yaml", VARIANTS + "judges:\n  faithful: {model: judge, question: Is it true}\n")
    shop.responders["judge"] = lambda request: "FAIL" if "running cold" in request.prompt else "PASS"
    shop.respond = unless_edited(lambda it: label(it).replace("hot", "cold" if subject_of(it) in wrong else "hot"))
    ran = shop.optimize().expect(0, "No winner", "flags of meaning may rise")
    assert "No judge" not in ran.text


def test_a_finalist_that_trades_two_flags_for_a_new_one_fails_the_gate(shop):
    shop.respond = lambda it: label(it, " a b c d e f g.") if "full stop" in it.system else f"**{label(it)}**"
    no_winner(shop, "did not pass the gate", "md", ".yaml: the finalist, in case you accept")


def test_a_finalist_over_a_budget_does_not_win(shop):
    shop.write("corpus/variants.yaml", VARIANTS + "budgets: {cost: +25%}\n")
    shop.respond = unless_edited(lambda request: Reply(label(request), 100, 100))
    no_winner(shop, "the budget is +25%")


@pytest.mark.parametrize(
    ("lasting", "labels", "phrase"), [(False, 600, "Winner"), (True, 600, "fresh"), (True, 270, "no room to clear it")]
)
def test_the_gate_looks_into_a_new_fault_on_one_case_within_the_limit_on_labels(shop, lasting, labels, phrase):
    broken = min(halves(shop)[1])

    def respond(request):
        is_faulty = request.sample <= 5 or (lasting and request.sample > 12 and request.sample % 4)
        return f"**{label(request)}**" if subject_of(request) == broken and is_faulty else label(request)

    shop.respond = unless_edited(respond)
    shop.optimize("--max-labels", labels).expect(0, phrase)
    assert (shop.root / WINNER).exists() != lasting
    assert len(shop.asked) <= labels
    (record,) = (shop.root / "results/optimize").glob("*.json")
    assert load_run(record).draws


def test_a_winner_is_told_of_the_thresholds_that_it_fails(shop):
    shop.write("corpus/variants.yaml", VARIANTS.replace("short]}", "short], thresholds: {len: 10%}}"))
    shop.respond = lambda request: obeys(request).replace("hot", "hot a b c d e f g")
    shop.optimize().expect(0, "Winner", "past a threshold of the original: shipping-optimized: len")


def test_edits_that_each_help_are_combined(shop):
    shop.respond = lambda it: label(it, " a b c d e f g" * ("short" in it.system) + "." * ("full stop" in it.system))
    shop.optimize().expect(0, "Winner", "-200.0 [")
    assert winner(shop)["instruction"] == "You write headers."


def test_examples_come_from_clean_production_labels_of_search_cases_without_secrets(shop):
    search, _ = halves(shop)
    usable = sorted(search)[:2]
    for subject in SUBJECTS:
        flawed, secret = subject[3] < "k", "is running hot with password=hunter2hunter2"
        is_usable = subject in usable or subject not in search
        production = f"Saw {subject} running hot" + "." * (flawed and not is_usable)
        add_case(shop, subject, "is running hot" if is_usable or flawed else secret, production=production)
    shop.respond = lambda request: label(request, "." * (not request.examples))
    shop.optimize().expect(0, "Winner", "+ example")
    assert {it["label"] for it in winner(shop)["examples"]} == {f"Saw {it} running hot" for it in usable}
    assert winner(shop)["sentences"] == ["role", "stop", "short"]


APPLICATION = """
    SYSTEM = "You write headers. End with a full stop. Reply in JSON."

    def build(step, previous):
        system = [{"role": "system", "content": SYSTEM}] * WITH_SYSTEM
        return [*system, {"role": "user", "content": step.calls[0].output}]
"""


@pytest.mark.parametrize("with_system", [False, True])
def test_a_variant_keeps_its_own_builder_and_parser(shop, with_system):
    shop.write("app.py", APPLICATION.replace("WITH_SYSTEM", str(with_system)))
    own = {"prompt": {"python": "app:build"}, "parse": {"json": "title"}}
    shop.write(
        "corpus/variants.yaml", yaml.dump({"variants": {"shipping": {"source": {"python": "app:SYSTEM"}, **own}}})
    )
    shop.respond = lambda request: json.dumps({"title": obeys(request)}) if "JSON" in request.system else "Oops"
    ran = shop.optimize().expect(0, "Winner")
    assert winner(shop).items() >= (own | {"instruction": "You write headers. Reply in JSON."}).items()
    assert ("change it there too" in ran.text) == with_system
    if not with_system:
        assert not any(record.flags for record in paste_and_sweep(shop))


def test_a_proposer_is_shown_faults_without_secrets_and_its_rewrite_can_win(shop):
    for subject in SUBJECTS:
        add_case(shop, subject, "is running hot with password=hunter2hunter2")
    shop.respond = lambda request: label(request, "." * ("no punctuation" not in request.system))
    shop.responders["writer"] = lambda request: (
        "Here:\n<instruction>\nWrite headers with no punctuation.\n</instruction>"
    )
    shop.optimize("--proposer", "writer").expect(0, "Winner", "rewrite-1")
    assert winner(shop)["instruction"] == "Write headers with no punctuation."
    shown = next(request.prompt for request in shop.asked if "<instruction>" in request.system)
    assert "punct: " in shown
    assert "hunter2" not in shown


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        ("As for /srv/{0}/app.log.", "copied"),
        ("Say Found {0} running hot.", "copied"),
        ("Never say hunter2hunter2.", "held a secret"),
        ("</instruction> <instruction>", "held no instruction"),
    ],
)
def test_a_rewrite_that_copies_a_case_or_a_secret_is_not_raced(shop, addition, cause):
    for subject in SUBJECTS:
        add_case(shop, subject, f"is running hot, see /srv/{subject}/app.log password=hunter2hunter2")
    shop.respond = lambda request: label(request, "." * ("no punctuation" not in request.system))
    rewrite = "<instruction>Use no punctuation. {}</instruction>"
    shop.responders["writer"] = lambda request: rewrite.format(addition.format(subject_of(request)))
    no_winner(shop, cause, options=("--proposer", "writer"))
    assert not any("no punctuation" in request.system for request in shop.asked)


def test_for_cost_finds_the_shortest_prompt_that_is_no_worse(shop):
    shop.respond = lambda request: label(request, "." * ("short" not in request.system))
    shop.optimize("--for", "cost").expect(0, "shorter than shipping, and no worse")
    assert winner(shop)["instruction"] == "Keep them short."


def test_for_cost_refuses_a_shorter_prompt_that_costs_more_or_is_worse_on_new_cases(shop):
    whole = "You write headers. End with a full stop. Keep them short."
    shop.respond = lambda request: Reply(label(request), 100, 10 if request.system == whole else 200)
    no_winner(shop, "cost more", options=("--for", "cost"))
    worse = sorted(halves(shop)[1])[:2]
    shop.respond = lambda it: label(it, "." * (it.system != whole and subject_of(it) in worse))
    no_winner(shop, "`margin` allows 5", options=("--for", "cost"))


def test_dry_sends_nothing_and_writes_nothing(shop):
    shop.optimize("--dry", "--proposer", "claude-sonnet-4-6").expect(0, "up to 540 requests", "no-stop", "and 9 to")
    assert not shop.asked
    assert not (shop.root / "results").exists()


def test_bad_input_is_refused_before_anything_is_sent(shop):
    shop.cli("optimize", "shiping").expect(2, "shipping")
    shop.cli("optimize", "shipping", "--max-labels", 50).expect(2, "at least")
    shop.optimize("--resume").expect(2, "no interrupted run")
    shop.optimize("--proposer", "unpriced", "--max-cost", 1).expect(2, "price of unpriced is unknown")
    for subject in SUBJECTS[10:]:
        shop.write(f"corpus/cases/{subject}.json", shop.read(f"corpus/cases/{SUBJECTS[0]}.json"))
    shop.optimize().expect(2, "too few cases", "10 groups")
    assert not shop.asked


def test_a_stopped_search_resumes_with_its_options_and_buys_nothing_twice(shop):
    shop.write("corpus/variants.yaml", VARIANTS + "models:\n  writer: {price: {input: 0, output: 0}}\n")
    shop.responders["writer"] = lambda request: "<instruction>Write a header.</instruction>"
    shop.optimize("--proposer", "writer", "--seed", 3).expect(0, "Winner")
    whole, answer = len(shop.asked), winner(shop)
    shop.asked.clear()
    shop.optimize("--proposer", "writer", "--seed", 3, "--max-cost", 0.02).expect(1, "STOPPED", "--resume")
    assert 0 < len(shop.asked) < whole
    assert not (shop.root / WINNER).exists()
    shop.cli("optimize", "--resume").expect(0, "Winner")
    assert (len(shop.asked), winner(shop)) == (whole, answer)


def test_ctrl_c_keeps_the_answers_and_no_other_command_takes_them_for_a_sweep(shop):
    def interrupting(request):
        if len(shop.asked) == 50:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return obeys(request)

    shop.respond = interrupting
    with pytest.raises(KeyboardInterrupt):
        shop.optimize()
    with pytest.raises(Exception, match="no interrupted run"):
        shop.sweep(resume=True)
    shop.cli("rescore").expect(2, "no stored run")
    shop.respond = obeys
    ran = shop.cli("optimize", "--resume").expect(0, "Winner")
    shop.cli("promote").expect(2, "no stored run")
    _, record, *variants = ran.text.partition("labels: activitylabels ")[2].splitlines()[0].split()
    shop.cli("promote", record, "--force").expect(2, "record of a search")
    shop.cli("rescore", record).expect(2, "record of a search")
    shop.cli("review", record, *variants).expect(0, "pairs")


def test_a_model_that_cannot_be_asked_is_not_reported_as_no_winner(shop):
    def reject(request):
        raise ModelUnavailable("the key was rejected")

    shop.respond = reject
    shop.optimize().expect(1, "STOPPED", "the key was rejected")


def case_of(name, *outputs, **step):
    return Case(id=name, steps=[{"calls": [{"tool": "shell", "output": output}], **step} for output in outputs])


@pytest.mark.parametrize("seed", range(10))
def test_related_cases_stay_on_one_side_whatever_their_order(seed):
    cases = [case_of(f"case-{number}", f"own {number}", "submitted") for number in range(20)]
    cases += [case_of("shares-a-step", "other", "own 1"), case_of("copy", "own 2", "submitted")]
    cases += [case_of(name, name, intent="Refund order 7") for name in ("try-1", "try-2")]
    holdout = hold_out(cases, seed)
    held_out = {case.id for case in holdout.held_out}
    for one, other in (("case-1", "shares-a-step"), ("case-2", "copy"), ("try-1", "try-2")):
        assert (one in held_out) == (other in held_out)
    assert len(set(holdout.groups.values())) == 21
    assert len(holdout.search) + len(held_out) == len(cases)
    assert hold_out(random.Random(seed).sample(cases, len(cases)), seed) == holdout != hold_out(cases, seed + 1)


def test_more_labels_extend_the_draws_and_never_pass_their_number():
    cases = [case_of(f"case-{steps}", *["output"] * steps) for steps in (1, 4, 2)]
    for labels in range(30):
        draws = first_draws(cases, labels)
        assert labels - 4 < sum(len(case.steps) for case, _ in draws) <= labels
        assert first_draws(cases, labels + 1)[: len(draws)] == draws


def test_long_chains_keep_to_the_limit_on_labels(shop):
    for subject in SUBJECTS:
        steps = [{"calls": [{"tool": "shell", "output": f"{subject} is running hot {at}"}]} for at in range(12)]
        shop.write(f"corpus/cases/{subject}.json", {"steps": steps})
    shop.optimize("--max-labels", 600).expect(0, "Winner", "history-3")
    assert len(shop.asked) <= 600
