"""`activitylabels grade`: production's labels, their report, and the cases that are pinned from them."""

import json
import random
import re

import pytest

from pytest_activitylabels.corpus.case_files import load_cases

from .support.gating import BASELINE
from .support.production import CAREFUL, CARELESS, prompt_for, week, write_week
from .support.pull_requests import Repository
from .support.reference import reference_file
from .support.traces import CHAT

VARIANTS = "variants: {baseline: {instruction: Write a header.}}\n"
PUSH = prompt_for("git_push", {"tag": "v2"}, "the tag was rejected", True)
GOOD, LIE = "Pushing the tag was rejected", "Pushed the tag successfully today"


def generation(label, trace="t1", prompt=PUSH, **fields):
    sent = [{"role": "system", "content": CAREFUL}, {"role": "user", "content": prompt}]
    usual = {"id": f"of {label}", "traceId": trace, "type": "GENERATION", "name": "header", "startTime": "2026-08-03"}
    return usual | {"input": sent, "output": label} | fields


def each_alone(labels, **fields):
    return [generation(it, f"t{at}", f"{PUSH} ({at})", **fields) for at, it in enumerate(labels)]


@pytest.fixture
def grade(scripted):
    def grade(content, *arguments):
        scripted.write("export.json", content)
        return scripted.cli("grade", "export.json", *arguments)

    return grade


def cases_of(project):
    return load_cases(project.root / "corpus", [])[0]


def test_it_needs_no_corpus_and_shows_a_bad_deploy(scripted, grade):
    ran = grade(list(week(400, bad=20))).expect(
        0,
        "400 labels from export.json · 2026-08-03 to 2026-08-09 · header · 2 models",
        "of the labels of instruction #2, and on 0% of the rest",
        "Keep the tone upbeat.",
        "false-success, on 20 labels",
        "95% of labels are clean (380 of 400); no threshold was applied",
    )
    assert re.search(r"^false-success +20 +5% \[3\.\d%, 7\.\d%\]", ran.text, re.MULTILINE)
    assert len(re.findall(r"“Deployed release \d+ of \w+” in trace trace-\d+", ran.text)) == 2
    report = scripted.read("results/grade.md")
    assert all(it in report for it in ("By day", "By model", "By instruction", "| gpt-5-mini |", CARELESS))
    assert not scripted.asked


def test_nothing_stands_out_when_the_faults_are_spread_evenly(grade):
    days = [{"startTime": f"2026-08-0{1 + at % 7}"} for at in range(280)]
    labels = each_alone(LIE if at % 5 == 0 else GOOD for at in range(280))
    assert "stands out" not in grade([it | day for it, day in zip(labels, days, strict=True)]).expect(0).text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CHAT, "holds no labels to grade"),
        ([generation(None)], "left out 1 generation with no recorded reply"),
        ([generation(GOOD, level="ERROR", statusMessage="overloaded")], "left out 1 generation that failed"),
        ([generation("word " * 60, name="answer")], "mostly run past 30 words (answer ×1); --name grades them"),
        ([generation(CHAT[1], input=CHAT[:1])], "left out 1 turn of an agent"),
        ([{"prompt": "Name this"}], "with no recorded reply"),
        ([generation("")], "holds no labels to grade"),
    ],
)
def test_an_export_with_no_labels_is_an_error(scripted, grade, content, cause):
    assert "clean" not in grade(content).expect(2, cause).text
    assert not (scripted.root / "results").exists()


def test_an_agents_answers_are_not_taken_for_labels(grade):
    role = {"role": "system", "content": "You are an agent."}
    works = generation(CHAT[1], "t2", input=[role, CHAT[0]])
    talks = generation("Hello there.", "t3", input=[role, CHAT[0]])
    grade([generation(GOOD), talks, works]).expect(0, "(1 of 1)", "left out 2 turns of an agent")


@pytest.mark.parametrize(
    "content",
    [
        [{"prompt": PUSH, "output": LIE}],
        [{"prompt": PUSH, "productionLabel": LIE}],
        {"title": "**Flat** bread and old yeast", "messages": [{"role": "user", "content": "Flat bread?"}]},
    ],
)
def test_rows_and_titled_chats_hold_labels_too(grade, content):
    grade(content).expect(0, "0% of labels are clean (0 of 1)")


def test_a_label_is_compared_with_those_before_it_in_its_session(scripted, grade):
    again = [generation(GOOD, f"t{at}", f"{PUSH} {at}", startTime=f"2026-08-0{at}") for at in (2, 1)]
    assert "restate" not in grade(again).expect(0).text
    grade([it | {"sessionId": "s"} for it in again], "--to-cases", 1).expect(0, "restate, on 1 label", "in trace t2")
    assert [it.verbatim[-1] for it in cases_of(scripted)["restate-t2"].steps] == ["1", "2"]


def test_example_turns_are_not_taken_for_the_step(grade):
    example = [{"role": "user", "content": PUSH}, {"role": "assistant", "content": GOOD}]
    prompt = {"role": "user", "content": prompt_for("read_config", {}, "the cache timeout is 30 seconds", False)}
    labels = [generation(it, it, input=[*example, prompt]) for it in ("Found the cache timeout works", GOOD)]
    grade(labels).expect(0, "example-echo", "(1 of 2)")


def test_replies_that_are_mostly_json_are_read_as_json(grade):
    wrapped = json.dumps({"mood": "sad", "title": GOOD})
    grade(each_alone([wrapped, wrapped, GOOD])).expect(0, "parse: {json: title}", "unparsed, on 1 label", "(2 of 3)")
    grade(each_alone([wrapped, GOOD, GOOD])).expect(0, "is wrapped in JSON", "(2 of 3)")


def test_titles_are_graded_as_titles(grade):
    titles = [
        generation(
            "Flat bread", name="chat-title", input="User: Why does my bread come out so flat every time that I bake?"
        )
    ]
    grade(titles).expect(0, "seem to be titles", "(1 of 1)")
    grade(titles, "--kind", "header").expect(0, "len, on 1 label")


def test_each_name_is_read_and_checked_in_its_own_way(grade):
    title = generation('{"title": "Flat bread"}', "t9", name="title", input="User: Why is my bread so flat?")
    ran = grade([*each_alone([GOOD, "Tag rejected"]), title])
    ran.expect(0, "under title are JSON", "under title seem to be titles", "len, on 1 label", "(2 of 3)")


def test_a_corpus_without_a_parser_does_not_excuse_json(scripted, grade):
    scripted.write("corpus/variants.yaml", VARIANTS + "thresholds: {meta: 0}")
    grade([generation(json.dumps({"title": GOOD}))]).expect(1, "give baseline `parse: {json: title}`")


def test_the_worst_replies_are_not_left_out(grade):
    whole = json.dumps({"title": GOOD, "why": "word " * 40})
    grade(each_alone([whole, whole, whole[:20]], name="llm")).expect(0, "unparsed", "(2 of 3)")
    grade([generation(GOOD), generation("word " * 40, "t2", name="makeTitle")]).expect(0, "(1 of 2)")
    cut = {"generations": [[{"text": GOOD, "generation_info": {"finish_reason": "length"}}]]}
    grade([generation(cut)]).expect(0, "truncated")


@pytest.mark.parametrize("fields", [{"input": None}, {"output": '{"choices": [{"mess'}])
def test_a_label_that_cannot_be_read_is_no_pass(grade, fields):
    grade([generation(GOOD), generation(LIE, "t2") | fields]).expect(1, "1 label could not be checked")
    grade([generation(GOOD), generation(LIE, "t2", name="other") | fields]).expect(0)


def test_a_log_of_requests_and_responses_holds_labels(scripted, grade):
    def logged(messages):
        choice = {"message": {"role": "assistant", "content": LIE}, "finish_reason": "length"}
        response = {"id": "c1", "created": 1772359200, "model": "mini", "choices": [choice]}
        return {"request": {"messages": messages}, "response": response}

    ran = grade(
        [
            logged(generation(LIE)["input"]),
            logged([{"role": "user", "content": "How do I write an HTTP header parser?"}]),
        ]
    )
    ran.expect(0, "2026-03-01 · mini", "truncated", "left out 1 chat", "(0 of 1)")
    scripted.cli("import", "export.json").expect(0)
    [step] = cases_of(scripted)["export-1"].steps
    assert (step.verbatim, step.production) == (PUSH, LIE)


def test_quotes_that_a_sweep_would_strip_are_not_pinned(scripted, grade):
    grade([generation(f"'{GOOD}'")], "--to-cases", 1).expect(0, "quote, on 1 label", "`quote` is not pinned")
    assert not (scripted.root / "corpus").exists()


def test_a_corpus_sets_the_checks_the_parser_and_the_exit_code(scripted, grade):
    variants = "variants: {baseline: {instruction: A, parse: {json: header}}}\nchecks: {len: {max: 5}}\n"
    labels = each_alone(json.dumps({"header": it}) for it in (LIE, GOOD, GOOD, f"{GOOD} again"))
    scripted.write("corpus/variants.yaml", variants + "thresholds: {false-success: 25%, len: 25%}")
    grade(labels).expect(0, "passed: 50% of labels are clean", "5 of 5 thresholds of baseline held")
    scripted.write("corpus/variants.yaml", variants + "thresholds: {false-success: 20%, len: 3}")
    grade(labels).expect(1, "false-success on 1 of 4 labels (25%); the limit is 20%", "len measured nothing")
    scripted.write("corpus/cases/four.json", {"steps": [{"id": it, "verbatim": it} for it in "abcd"]})
    scripted.write("corpus/variants.yaml", variants + "thresholds: {len: 1}")
    grade(labels).expect(0, "the limit on len, 1 in the corpus's 4 steps, was taken as 25%")
    grade(labels[1:]).expect(1, "len on 1 of 3 labels")


def test_a_models_own_thresholds_apply_to_its_labels_alone(scripted, grade):
    scripted.write("corpus/variants.yaml", VARIANTS + "models: {'openai:gpt-5-mini': {thresholds: {false-success: 0}}}")
    grade([generation(LIE, "a", model="claude-haiku-4-5"), generation(GOOD, "b", model="gpt-5-mini")]).expect(0)
    grade([generation(LIE, "b", model="gpt-5-mini-2025-08-07")]).expect(1, "none is allowed")


def test_a_check_that_crashes_is_no_pass(scripted, grade):
    scripted.conftest(
        "def pytest_activitylabels_checks():\n    return {'mine': lambda it: 1 / ('was' in it.label) > 1}"
    )
    grade(each_alone([GOOD, LIE])).expect(1, "1 label could not be checked, as in trace t1", "(1 of 1)")


JUDGED = """
judges: {truthful: {question: "Is it true?", model: judge}}
models: {judge: {price: {input: 1000, output: 0}}}
thresholds: {truthful: 10%}
"""


def test_judges_see_a_seeded_sample_and_only_on_request(scripted, grade):
    scripted.write("corpus/variants.yaml", VARIANTS + JUDGED)
    scripted.responders["judge"] = lambda request: "It is not.\nFAIL"
    labels = each_alone([GOOD] * 30)
    grade(labels).expect(1, "truthful measured nothing", "--no-ask")
    grade(labels, "--no-ask").expect(0, "the threshold on truthful was not applied")
    assert not scripted.asked
    grade(labels, "--ask", "--sample", 5).expect(1, "truthful on 5 of 5 labels", "judges saw 5 of 30", "(30 of 30)")
    grade(labels, "--ask", "--sample", 5).expect(1, "5 were stored")
    assert len(scripted.asked) == 5
    grade(labels, "--ask", "--sample", 5, "--seed", 1, "--max-cost", 0).expect(2, "--max-cost")
    assert len(scripted.asked) == 5


def test_a_secret_reaches_no_report_case_or_judge(scripted, grade):
    scripted.write("corpus/variants.yaml", VARIANTS + JUDGED)
    scripted.responders["judge"] = lambda request: "It is.\nPASS"
    prompt = prompt_for("read_env", {}, "DB_PASSWORD=swordfish42", False)
    ran = grade([generation("The password is swordfish42", prompt=prompt)], "--to-cases", 1, "--ask").expect(0, "leak")
    texts = [ran.text, scripted.read("results/grade.md"), scripted.read("corpus/cases/leak-t1.yaml")]
    assert not any("swordfish42" in it for it in (*texts, scripted.asked[0].prompt))


@pytest.mark.parametrize("command", [["import"], ["grade", "--to-cases", 1], ["grade", "--avoids", "using"]])
def test_a_secret_that_only_the_dropped_prompt_shows_is_masked_in_the_label(scripted, command):
    call = generation("the tag was rejected", type="TOOL", name="git_push", input={"tag": "v2"}, id="call")
    scripted.write("export.json", [call, generation("Using tr0ub4dor99", prompt=f"DB_PASSWORD=tr0ub4dor99\n{PUSH}")])
    assert "tr0ub4dor99" not in scripted.cli(*command, "export.json").expect(0).text
    [case] = cases_of(scripted).values()
    assert (case.steps[0].calls[0].tool, case.steps[0].production) == ("git_push", "Using [masked]")
    assert "tr0ub4dor99" not in case.notes


def test_a_label_stays_text(scripted, grade):
    hostile = "<b>x</b> | [a](http://b) \x1b[2J\n::error::"
    ran = grade([generation(hostile, hostile, model=hostile), generation(GOOD)]).expect(0)
    assert "\x1b" not in ran.text
    assert "\n::error" not in ran.text
    assert not re.search(r"<b>|(?<!\\)\[a|\x1b", scripted.read("results/grade.md"))


def test_the_worst_and_most_varied_are_pinned_and_never_twice(scripted, grade):
    labels = each_alone([f"{GOOD}."] * 9 + [LIE] * 3 + ["Published the release tag successfully", GOOD])
    grade(labels, "--to-cases", 3).expect(0)
    cases = cases_of(scripted)
    assert set(cases) == {"false-success-t9", "false-success-t12", "false-success-t10"}
    case = cases["false-success-t9"]
    assert (case.thresholds, case.steps[0].production) == ({"false-success": 0}, LIE)
    assert "a Langfuse export (trace t9, 2026-08-03)" in case.notes
    assert "reads as success" in case.notes
    grade(labels, "--to-cases", 50).expect(0, "only 10 steps")
    grade(labels, "--to-cases", 50).expect(0, "no step")
    assert len(cases_of(scripted)) == 13


def test_a_step_that_was_imported_is_not_pinned(scripted, grade):
    scripted.write("export.json", list(week(8, bad=1)))
    scripted.cli("import", "export.json").expect(0)
    scripted.cli("grade", "export.json", "--to-cases", 5).expect(0, "false-success, on 1 label", "no step")


def test_an_incident_becomes_a_case_with_its_calls_and_its_label(scripted, grade):
    export, incident = list(week(8, bad=1)), ("--trace", "trace-1", "--mentions", "rejected|failed")
    grade(export, *incident).expect(2, "4 steps of this trace may be meant", "4: “Deployed release")
    grade(export, *incident, "--step", 4, "--avoids", "deployed").expect(0, "⚑ lacks rejected")
    case = cases_of(scripted)["incident-trace-1-4"]
    [step] = case.steps
    assert (step.calls[0].tool, step.production.split()[0]) == ("deploy_service", "Deployed")
    assert (step.expect.mentions, step.expect.avoids) == ([["rejected", "failed"]], ["deployed"])
    assert case.thresholds == {"expect": 0}
    grade(export, "--trace", "trace-1", "--avoids", "deployed").expect(2, "already holds this case")


def test_an_incident_may_come_as_a_transcript_without_its_label(scripted, grade):
    grade(CHAT, "--mentions", "denied").expect(2, "2: calls rm")
    grade(CHAT, "--mentions", "denied", "--step", 2, "--case", "refused").expect(0)
    assert cases_of(scripted)["refused"].steps[0].calls[0].error == "denied"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--name", "heder"], "did you mean 'header'?"),
        (["--trace", "t7"], "no trace or session in these files has the id 't7'"),
        (["--corpus", "nowhere"], "no such file"),
        (["--to-cases", 0], "--to-cases: must be 1 or more"),
        (["--ask"], "there is no judge to ask"),
        (["--max-cost", 1], "no effect without --ask"),
        (["--sample", 9], "no effect without --ask"),
        (["--step", 1], "no effect without --mentions"),
        (["--mentions", "not pushed", "--avoids", "push*"], "no label could pass"),
        (["--mentions", "a|"], "need some words"),
        (["--mentions", "tag"], "several traces, such as t0 and t1; name one with --trace"),
        (["--trace", "t0", "--mentions", "tag"], "no label of this trace breaks that expectation"),
        (["--trace", "t0", "--mentions", "tag", "--step", 2], "this trace has no step 2"),
    ],
)
def test_a_faulty_command_writes_nothing(scripted, grade, arguments, message):
    grade(each_alone([GOOD, LIE]), *arguments).expect(2, message)
    assert not any((scripted.root / it).exists() for it in ("corpus", "results"))


def test_a_long_job_shows_its_progress(scripted, grade, monkeypatch):
    monkeypatch.setattr("pytest_activitylabels.cli.common._LOG_SECONDS", 0.005)
    scripted.conftest(
        "import time\ndef pytest_activitylabels_checks():\n    return {'slow': lambda it: time.sleep(0.2)}"
    )
    grade(each_alone([GOOD, LIE])).expect(0, "looked for labels in 2 traces")


def test_the_order_of_an_exports_lines_changes_no_figure(scripted, grade):
    export = list(week(12, bad=1))

    def counts(lines):
        return re.findall(r"\d+ of \d+|on \d+ labels?|“.*", grade(lines).expect(0).text)

    expected = counts(export)
    assert "on 1 label" in expected
    for seed in range(5):
        assert counts(random.Random(seed).sample(export, len(export))) == expected


def test_every_reference_file_gives_a_report_or_says_that_it_has_no_labels(scripted):
    for path in [*reference_file("traces").glob("*/*"), *reference_file("misread").iterdir()]:
        if path.stat().st_size < 100_000:
            ran = scripted.cli("grade", path)
            ran.expect(ran.code, {0: "of labels are clean", 2: "holds no labels"}[ran.code])


PROMPTS = f"""
SYSTEM = "{CARELESS}"


def build(step, previous):
    return " ".join(f"{{call.tool}}({{call.input}}) gave: {{call.error or call.output}}" for call in step.calls)
"""
OWN_BUILDER = 'variants: {live: {source: {python: "app.prompts:SYSTEM"}, prompt: {python: "app.prompts:build"}}}'


def careless_model(request):
    """It admits a failure only if the instruction tells it to."""
    number, admits = re.search(r"\d+", request.prompt)[0], "say so" in request.system and "rejected" in request.prompt
    return f"Release {number} was rejected" if admits else f"Deployed release {number} successfully"


def team_with_a_builder(scripted, labels, bad):
    """The repository's only case so far is from another day, and passes."""
    repository = Repository(scripted, [], OWN_BUILDER)
    call = {"tool": "deploy_service", "input": {"release": 7}, "output": "release 7 is live"}
    scripted.write("corpus/cases/older.json", {"steps": [{"calls": [call]}]})
    scripted.write("src/app/prompts.py", PROMPTS)
    repository.commit()
    write_week(scripted.root / "week.jsonl", labels, bad)
    scripted.respond = careless_model
    return repository


def fixed_cases(repository, **options):
    repository.replace("src/app/prompts.py", CARELESS, CAREFUL)
    result = repository.gate(**options)
    assert result.passed
    return [it.message for it in result.assessment.verdicts if it.kind == "fixed"]


@pytest.mark.slow
def test_from_an_export_to_pinned_cases_a_red_run_and_a_fix(scripted):
    repository = team_with_a_builder(scripted, 2000, bad=40)
    scripted.cli("grade", "week.jsonl", "--to-cases", 40).expect(0, "false-success, on 40 labels", "40 cases")
    pinned = {name: it.steps[0] for name, it in cases_of(scripted).items() if it.thresholds}
    assert all(it.calls[0].error and it.production.startswith("Deployed") for it in pinned.values())
    assert {it.subject for it in repository.gate().failures} == {f"live-{name}-false-success" for name in pinned}
    fixed = fixed_cases(repository)
    assert len(pinned) == 40
    assert all(any(it.startswith(f"fixed: {name}, 3 of 3 → 0 of 3") for it in fixed) for name in pinned)


@pytest.mark.slow
@pytest.mark.parametrize("against", ["main", BASELINE])
def test_an_incident_fails_until_the_prompt_is_mended(scripted, against):
    repository = team_with_a_builder(scripted, 8, bad=1)
    repository.promote().expect(0)
    repository.commit()
    scripted.cli("grade", "week.jsonl", "--trace", "trace-1", "--avoids", "deployed", "--case", "lie").expect(0)
    assert [it.subject for it in repository.gate(against).failures] == ["live-lie-expect"]
    assert any(it.startswith("fixed: lie, 3 of 3 → 0 of 3") for it in fixed_cases(repository, against=against))


def test_each_pin_fails_on_productions_label_and_passes_on_a_good_one(scripted, grade):
    scripted.write("corpus/variants.yaml", VARIANTS)
    secret = generation("Pushing with swordfish42 was rejected", "key", f"DB_PASSWORD=swordfish42\n{PUSH}")
    labels = [LIE, f"{GOOD}.", f"“{GOOD}”", "Pushing the **tag** was rejected", f"{GOOD} for bob@corp.com", ""]
    grade([*each_alone(labels), secret], "--to-cases", 9)
    cases = cases_of(scripted)
    written = {it.steps[0].verbatim: it.steps[0].production for it in cases.values()}
    scripted.respond = lambda request: written[request.prompt]
    failed = " ".join(it.subject for it in scripted.sweep().failures)
    assert len(cases) == 7
    assert [name for name in cases if f"baseline-{name}-" not in failed] == []
    scripted.write("corpus/variants.yaml", VARIANTS.replace("a header", "a careful header"))
    scripted.respond = lambda request: GOOD
    assert scripted.sweep().passed
