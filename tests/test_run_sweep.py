"""Sweeps from Python, in rounds, and what they store."""

import asyncio
import gc
import json
import signal
import subprocess
from dataclasses import replace

import pytest

from pytest_activitylabels import InputError, ModelUnavailable, Reply, Request, RequestFailed, run_sweep
from pytest_activitylabels.records.record import request_hash
from pytest_activitylabels.records.storage import load_run
from pytest_activitylabels.sweep import runner


def fail_with(error):
    def respond(request):
        raise error

    return respond


def test_a_sweep_returns_its_records_and_writes_its_reports(scripted):
    pace = gc.get_threshold()
    result = scripted.corpus().sweep(variants="shipping", samples=2)

    assert result.passed
    assert [(it.variant, it.case_id, it.sample) for it in result.records if it.step_id != "2"][:3] == [
        ("shipping", "chain", 1),
        ("shipping", "chain", 1),
        ("shipping", "chain", 2),
    ]
    assert len(result.records) == len(scripted.asked) == 10
    assert result.records[0].label in scripted.read("results/latest.md")
    assert gc.isenabled()
    assert not gc.get_freeze_count()
    assert gc.get_threshold() == pace


def test_it_runs_inside_a_running_event_loop(scripted):
    async def notebook_cell():
        return scripted.corpus().sweep()

    assert len(asyncio.run(notebook_cell()).records) == 10


def test_a_caller_adds_chains_after_seeing_results(scripted):
    scripted.respond = lambda request: "Short" if "(two)" in request.prompt and request.sample < 3 else None

    def until_clean(run):
        return [(it.variant, it.case_id, it.sample + 1) for it in run.records if "len:1" in it.flags]

    result = scripted.corpus().sweep(variants="baseline", more=until_clean)

    assert [it.sample for it in result.records if it.case_id == "two"] == [1, 2, 3]
    assert len(scripted.asked) == len(load_run(result.run.path).records) == 7


def test_a_fault_in_the_callers_code_loses_no_answer(scripted):
    with pytest.raises(InputError, match="did you mean 'two'"):
        scripted.corpus().sweep(more=lambda run: [("baseline", "twoo", 2)])
    assert len(scripted.records) == 10


@pytest.mark.parametrize("options", [{"samples": 0}, {"variants": []}, {"max_cost": -1}, {"confirm": False}])
def test_bad_arguments_are_refused_before_any_request(scripted, options):
    with pytest.raises(InputError):
        scripted.corpus().sweep(**options)
    assert not scripted.asked


def test_a_record_holds_each_prompt_once_with_the_raw_reply_and_the_reasons(scripted):
    scripted.respond = lambda request: ' "Short" \n'
    result = scripted.corpus().sweep(samples=2)

    prompts = dict(scripted.stored["prompts"])
    assert sorted(prompts.values()) == sorted({request.prompt for request in scripted.asked})
    first = scripted.stored["records"][0]
    assert (first["label"], first["reply"]) == ("Short", ' "Short" \n')
    assert prompts[first["promptId"]] == "Tool calls:\n- shell(chain) → chain step 1\n\nLabel:"
    assert first["reasons"]["len"] == "its word count is 1, outside 4 to 9"
    assert load_run(result.run.path).records == result.records


def test_labels_are_graded_against_the_stored_prompt_and_not_a_rebuilt_one(scripted):
    scripted.respond = lambda request: "Found 7431 stale rows in one"
    scripted.corpus(one=1).sweep(variants="baseline")
    scripted.cli("rescore").expect(0, "ungrounded")
    stored = scripted.stored
    stored["prompts"][0][1] += " 7431"
    scripted.write("edited.json", stored)
    assert "ungrounded 1" not in scripted.cli("rescore", "edited.json").expect(0).text


def test_a_label_edited_by_hand_is_graded_again(scripted):
    path = scripted.corpus("thresholds: {len: 0}").sweep().run.path
    stored = scripted.stored
    stored["records"][0] |= {"label": "Short"}
    scripted.write("edited.json", stored)
    scripted.cli("rescore", "edited.json").expect(1, "len on 1 of 5 labels")
    assert scripted.sweep(against="edited.json", reuse=path).assessment.against.records[0].flags == ["len:1"]


def test_one_changed_label_is_one_changed_line_of_the_baseline(scripted):
    def promoted():
        scripted.sweep(variants="baseline,shipping")
        scripted.cli("promote", "--output", "out.json").expect(0)
        lines = scripted.read("out.json").splitlines()
        (scripted.root / "out.json").unlink()
        return lines[lines.index('  "records": [') :]

    scripted.corpus()
    before = promoted()
    scripted.respond = lambda request: "Found two" if "(two)" in request.prompt and request.system[0] == "K" else None
    assert sum(old != new for old, new in zip(before, promoted(), strict=True)) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"system": "other"},
        {"prompt": "other"},
        {"examples": (("Q", "A"),)},
        {"max_tokens": 9},
        {"sampling": {"temperature": 0}},
        {"sample": 2},
        {"extra": {"stop_sequences": ["END"]}},
        {"conversation": ({"role": "assistant", "content": "prompt"},)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_every_part_of_a_request_is_in_its_hash(change):
    request = Request("system", "prompt")
    assert request_hash("model", request) != request_hash("model", replace(request, **change))
    assert request_hash("model", request) != request_hash("other", request)


@pytest.mark.parametrize("edit", ["examples: [{prompt: Q, label: A}]", "temperature: 0.5", "max_tokens: 9"])
def test_an_edited_setting_is_never_reused(scripted, edit):
    stored = scripted.corpus(one=1).sweep().run.path
    scripted.write("corpus/variants.yaml", scripted.read("corpus/variants.yaml").replace("history: 3", edit))
    assert [it.reused for it in scripted.sweep(reuse=stored).records] == [True, False]


def test_an_answer_is_reused_though_the_projects_model_altered_its_request(scripted):
    scripted.respond = lambda request: request.sampling.update(temperature=0)
    stored = scripted.corpus().sweep().run.path
    scripted.sweep(reuse=stored)
    assert scripted.asked == []


@pytest.mark.parametrize(("before", "after", "asked"), [("1", "1", 0), ("1", "2", 10), (None, None, 10)])
def test_a_hooks_answers_are_reused_only_under_the_same_stated_version(scripted, before, after, asked):
    scripted.version = before
    stored = scripted.corpus().sweep().run.path
    scripted.version = after
    scripted.sweep(reuse=stored)
    assert len(scripted.asked) == asked
    assert ("states no" in scripted.read("results/latest.md")) == (after is None)


@pytest.mark.parametrize(("version", "asked"), [("1", 2), (None, 3)])
def test_so_are_its_answers_as_a_judge(scripted, version, asked):
    scripted.version, scripted.responders["judge"] = version, lambda request: "PASS"
    stored = scripted.corpus("judges: {right: {question: 'Is it right?', model: judge}}", one=1).sweep().run.path
    scripted.sweep(against=stored)
    assert len(scripted.asked) == asked


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_the_run_is_stored_costs_neither_record_nor_report(scripted, monkeypatch, sent):
    save_run = runner.save_run
    monkeypatch.setattr(runner, "save_run", lambda *it: signal.raise_signal(sent) or save_run(*it))
    with pytest.raises(KeyboardInterrupt):
        scripted.corpus(one=1).sweep()
    assert scripted.records[0]["label"] in scripted.read("results/latest.md")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_rescore_refuses_a_near_miss_as_a_sweep_does(scripted):
    scripted.corpus(one=1).sweep()
    scripted.corpus("models: {claude-haiku-4.5: {thresholds: {len: 0}}}", one=1)
    scripted.cli("rescore").expect(2, "does not apply to claude-haiku-4-5")


def test_resume_still_reuses_as_the_first_run_would_have(scripted):
    stored = scripted.corpus().sweep(variants="baseline", samples=40).run.path
    scripted.respond = fail_with(ModelUnavailable("gone"))
    scripted.respond = lambda request, refuse=scripted.respond: None if len(scripted.asked) < 5 else refuse(request)
    first = scripted.sweep(variants="shipping,baseline", samples=40, reuse=stored, concurrency=1)
    assert first.resumable
    assert sum(it.reused for it in first.records) < 200

    scripted.respond = lambda request: None
    assert len(scripted.sweep(resume=True).records) == 400
    assert len(scripted.asked) == 200 - 4


def test_rescore_after_a_refused_run_says_that_it_has_no_labels(scripted):
    scripted.corpus().sweep()
    scripted.respond = fail_with(ModelUnavailable("the key was rejected"))
    assert not scripted.sweep().passed
    report = scripted.read("results/latest.md")

    scripted.cli("rescore").expect(2, "the newest run has no labels", "the key was rejected")
    assert scripted.read("results/latest.md") == report
    assert "FAILED" in report


def test_rescore_after_a_run_of_errors_says_so_too(scripted):
    scripted.respond = fail_with(RequestFailed("HTTP 400"))
    scripted.corpus().sweep()
    scripted.cli("rescore").expect(2, "the newest run has no labels: HTTP 400")


def test_a_killed_run_is_not_passed_over_for_the_one_before(scripted):
    scripted.corpus().sweep()
    scripted.write("results/.journal/2999-01-01T00-00-00-000000Z-1.jsonl", "")
    for command in ("rescore", "promote"):
        scripted.cli(command).expect(2, "the newest run has not ended")


@pytest.mark.parametrize(
    ("reply", "flag"), [(Reply("I cannot help with that", stop_reason="refusal"), "refusal"), (Reply(" "), "empty")]
)
def test_replies_without_a_label_fail_where_the_corpus_sets_no_limit(scripted, reply, flag):
    scripted.respond = lambda request: reply if "(two)" in request.prompt else None
    assert f"threshold[baseline-{flag}]" in [it.name for it in scripted.corpus().sweep().failures]
    assert scripted.corpus(f"thresholds: {{{flag}: 20%}}").sweep().passed


@pytest.mark.parametrize(
    ("key", "model", "applies"),
    [
        ("claude-haiku-4-5", "claude-haiku-4-5-20251001", True),
        ("claude-haiku-4-5", "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("claude-haiku-4-5", "vertex:claude-haiku-4-5@20251001", True),
        ("openai:gpt-4o", "openai:gpt-4o-2024-08-06", True),
        ("local", "local:some/model", True),
        ("claude-haiku-4-5", "claude-haiku-5-5", False),
        ("claude-haiku-4-5", "claude-sonnet-4-5", False),
        ("openai:gpt-4o", "openai:gpt-4o-mini", False),
        ("openai:gpt-4", "openai:gpt-4o", False),
        ("claude-haiku-4.5", "claude-haiku-4-5", None),
        ("Claude-Haiku-4-5", "claude-haiku-4-5-20251001", None),
        ("claude-hiaku-4-5", "claude-haiku-4-5", None),
        ("haiku-4-5", "claude-haiku-4-5", None),
        ("anthropic/claude-haiku-4-5", "claude-haiku-4-5", None),
        ("anthropic:claude-haiku-4-5", "claude-haiku-4-5", None),
        ("claude-haiku-4-5-20251001", "claude-haiku-4-5", None),
        ("gpt-5-mini", "openai:gpt-5-mini", None),
    ],
)
def test_a_models_entry_covers_its_dated_ids_and_a_near_miss_is_an_error(scripted, key, model, applies):
    scripted.respond = lambda request: "Short"
    scripted.corpus(f"models: {{{json.dumps(key)}: {{thresholds: {{len: 0}}}}}}", one=1)
    if applies is None:
        with pytest.raises(InputError, match=r"variants\.yaml:\d+: models\..* does not apply to"):
            scripted.sweep(model=model)
    else:
        assert scripted.sweep(model=model).passed != applies


def test_a_run_that_ends_before_its_second_stage_is_not_a_pass(scripted):
    stored = scripted.corpus().sweep(samples=3).run.path
    scripted.write("corpus/variants.yaml", scripted.read("corpus/variants.yaml").replace("[format, role]", "[format]"))
    scripted.respond = lambda request: (
        "Short" if "headers" not in request.system and "(one)" in request.prompt else None
    )
    with pytest.raises(KeyboardInterrupt):
        scripted.sweep(samples=3, against=stored, more=fail_with(KeyboardInterrupt()))

    scripted.cli("rescore", "--against", stored).expect(1, "stopped in the second stage: interrupted")
    assert [it.name for it in scripted.sweep(resume=True).failures] == ["regression[shipping-len]"]


@pytest.mark.parametrize("change", ["settings", "expect", "own check"])
def test_reused_labels_get_todays_checks(scripted, change):
    stored = scripted.corpus(one=1).sweep().run.path
    if change == "settings":
        scripted.corpus("checks: {len: {min: 1, max: 2}}", one=1)
    elif change == "expect":
        case = json.loads(scripted.read("corpus/cases/one.json"))
        scripted.write("corpus/cases/one.json", {"steps": [case["steps"][0] | {"expect": {"avoids": ["found"]}}]})
    else:
        scripted.conftest("def pytest_activitylabels_checks(): return {'len': lambda context: True}")
    result = scripted.sweep(reuse=stored, against=stored)
    assert not scripted.asked
    assert all(record.flags for record in (*result.records, *result.assessment.against.records))


ONE = {"one": {"steps": [{"calls": [{"tool": "shell", "output": "The backups volume is full"}]}]}}


def test_a_sweep_of_data_needs_and_leaves_no_file(scripted):
    before = set(scripted.root.rglob("*"))
    scripted.respond = lambda request: "Found the backups volume full."
    result = run_sweep(variants={"short": {"instruction": "Hi."}}, cases=ONE, settings={"thresholds": {"punct": 0}})

    assert [record.flags for record in result.records] == [["punct"]]
    assert [failure.name for failure in result.failures] == ["threshold[short-punct]"]
    assert {it for it in scripted.root.rglob("*") if "__pycache__" not in it.parts} == before
    with pytest.raises(InputError, match=r"variants\.short\.histroy"):
        run_sweep(variants={"short": {"instruction": "Hi.", "histroy": 1}}, cases=ONE)


def test_a_variant_given_as_data_runs_on_the_corpus_under_its_thresholds(scripted):
    scripted.corpus("thresholds: {punct: 0}").respond = lambda request: "Found the backups volume full."
    result = scripted.sweep(variants={"idea": {"sentences": ["role"]}})
    assert ({it.system for it in scripted.asked}, result.passed) == ({"You write headers."}, False)


def test_resume_finishes_the_last_run_or_refuses(scripted):
    def refuse(request):
        raise ModelUnavailable("the key was rejected")

    scripted.corpus().respond = lambda request: 1 / 0 if "(two)" in request.prompt else None
    scripted.sweep(variants="baseline")
    scripted.respond = refuse
    scripted.sweep(variants="shipping")
    scripted.respond = lambda request: None
    resumed = scripted.sweep(resume=True)
    assert {record.variant for record in resumed.records} == {"shipping"}
    assert "(3 chains of shipping)" in resumed.assessment.notes[0]

    with pytest.raises(InputError, match="has nothing to finish") as refusal:
        scripted.sweep(resume=True)
    assert scripted.sweep(variants="baseline", reuse=str(refusal.value).rpartition("--reuse ")[2]).passed
    assert len(scripted.asked) == 1


def test_a_new_results_folder_keeps_its_records_out_of_git_in_every_clone(scripted):
    scripted.corpus(one=1).sweep()
    subprocess.run(["git", "init"], check=True, capture_output=True)
    added = subprocess.run(["git", "add", "--all", "--dry-run", "results"], check=True, capture_output=True, text=True)
    assert added.stdout == "add 'results/.gitignore'\n"
