"""These tests check what the terminal, Markdown and HTML reports say, without a browser."""

import html
import re
from dataclasses import replace

import pytest

from pytest_activitylabels import Reply
from pytest_activitylabels.reports import markdown, tables
from pytest_activitylabels.reports.overview import Overview
from pytest_activitylabels.reports.terminal import summary

from .support.gating import BASELINE, edit, gate, promote, wordy_after_the_edit
from .support.pull_requests import VARIANTS, Repository, word_of
from .support.server import Answer, clean_label
from .support.ten_variants import CASES, ten_variants

FILES = ("latest.md", "summary.md", "latest.html")
LONG = ("latest.md", "latest.html", "terminal")


def views(scripted, result):
    """Return each report as a reader sees it: plain words, with single spaces between them."""
    page = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", scripted.read("results/latest.html"), flags=re.DOTALL)
    texts = {name: re.sub(r"[\\|*]", "", scripted.read(f"results/{name}")) for name in FILES[:2]}
    texts["latest.html"] = html.unescape(page)
    texts["terminal"] = "\n".join(map(str, summary(result.assessment, evidence=True)))
    return {name: " ".join(text.split()) for name, text in texts.items()}


def all_say(shown, *phrases, only=(*FILES, "terminal")):
    __tracebackhide__ = True
    for name in only:
        for phrase in phrases:
            assert phrase in shown[name], f"{name} lacks {phrase!r}:\n{shown[name][:4000]}"


def test_every_report_has_the_clean_share_and_the_same_ranked_table(scripted):
    result = ten_variants(scripted, "thresholds: {punct: 70%}").sweep(samples=3)
    _, *rows = tables.ranked_table(result.assessment)

    assert rows[0][:4] == ["shipping", "better", "passed", "100%"]
    assert rows[1][:4] == ["baseline", "control", "passed", "33.3%"]
    assert rows[-1][:4] == ["wording-h", "worse", "FAILED", "0%"]
    table = " ".join(cell for row in rows for cell in row if cell)
    shown = views(scripted, result)
    all_say(shown, table, "“wording-h” is over its threshold on punct", "0% of the labels of “wording-h” are clean")
    for text in shown.values():
        assert text.index("Ship “shipping”: it is better than “baseline”.") < text.index(table)
    all_say(shown, "opener collapse", "100% 1 Found ×45", "ends in punctuation", only=["latest.md", "latest.html"])
    assert "case00" not in scripted.read("results/summary.md").partition("### Variants")[2]


def test_two_models_show_their_cost_and_the_cheapest_that_is_no_worse(scripted):
    prices = "models: {large: {price: {input: 10, output: 50}}, small: {price: {input: 1, output: 5}}}"
    result = scripted.corpus(prices, **CASES).sweep(variants="shipping", model="large,small", samples=8)
    cheapest = "Ship small: it is cheaper than large, and good enough."
    all_say(views(scripted, result), "large, small ·", "control 100% $1.50", "$0.1500", cheapest)


@pytest.mark.parametrize(
    ("matters", "conclusion"), [(True, "worse by dropping format"), (False, "No sentence of baseline is shown")]
)
def test_an_ablation_opens_with_its_conclusion(scripted, matters, conclusion):
    scripted.respond = lambda request: clean_label(request) + "." * (matters and "Keep" not in request.system)
    result = scripted.corpus(**CASES).sweep(variants="baseline", ablate="baseline")
    shown = views(scripted, result)
    all_say(shown, conclusion, "100% of labels are clean (15 of 15)")
    for text in shown.values():
        assert text.index(conclusion) < text.index("sentence dropped")
        assert not matters or text.index("format +100.0") < text.index("role 0.0")


def test_the_gate_says_unchanged_or_what_it_drew_and_the_files_keep_the_history(scripted):
    scripted.corpus(**CASES)
    for respond in (lambda request: clean_label(request) + ".", lambda request: None):
        scripted.respond = respond
        scripted.sweep(samples=3)
        scripted.cli("promote").expect(0)
    gated = {"samples": 3, "against": "corpus/baseline.json", "reuse": "corpus/baseline.json"}
    shown = views(scripted, scripted.sweep(**gated))
    all_say(shown, "passed, unchanged")
    all_say(shown, "this run", "claude-haiku-4-5 45 0% 100% $0.1500", only=["latest.md", "latest.html"])
    assert not any("4 times in 5" in text for text in shown.values())

    scripted.write("corpus/variants.yaml", scripted.read("corpus/variants.yaml").replace("short", "brief"))
    shown = views(scripted, scripted.sweep(**gated))
    all_say(shown, "4 times in 5", only=LONG)
    assert "4 times in 5" not in shown["summary.md"]
    scripted.respond = lambda request: clean_label(request) + "." * ("brief" in request.system)
    all_say(views(scripted, scripted.sweep(**gated)), "extra requests", "punct rose", only=LONG)


def test_a_failed_gate_names_the_variant_and_flag_then_the_edit_then_the_labels(scripted):
    promote(scripted.corpus(**CASES))
    edit(scripted)
    scripted.respond = wordy_after_the_edit()
    shown = views(scripted, gate(scripted))

    all_say(shown, "“shipping” got worse on len", "Do not ship this", "0% of the labels of “shipping” are clean")
    for name in FILES:
        places = [shown[name].index(it) for it in ("“shipping” got worse", "Say more.", "len rose")]
        assert places == sorted(places)
    assert "| step | old | new | fault |" in scripted.read("results/summary.md")
    assert shown["latest.md"].index("flag shipping baseline") > 0


def test_untouched_variants_are_named_once_and_are_not_gates_passed(scripted):
    promote(ten_variants(scripted), samples=2)
    scripted.write(
        "corpus/variants.yaml", scripted.read("corpus/variants.yaml").replace("as shipping", "as a shipping")
    )
    shown = views(scripted, gate(scripted, samples=2, reuse=BASELINE))

    for name in LONG:
        assert shown[name].lower().count("gate passed") == 1
        assert "nchanged, so not tested: baseline, wording-a" in shown[name]
    assert not any(word in shown["summary.md"] for word in ("nchanged", "wording-a", "4 times in 5"))
    all_say(shown, "You can ship this", "cost $0.1500 → $0.1500")


def test_a_pull_request_that_touches_nothing_reads_as_a_pass(scripted):
    shown = views(scripted, Repository(scripted, [1, 1]).gate())
    all_say(shown, "passed, unchanged", "You can ship this: nothing that affects a label has changed since main.")
    assert not any(word in text for text in shown.values() for word in ("0 labels", "gate passed", "FAILED"))


@pytest.mark.slow
def test_an_edit_in_code_is_shown_by_the_prompt_that_it_changed_and_so_is_its_fix(scripted):
    repository = Repository(scripted, [3, 1, 1])
    repository.edit("helper", word_of(0, 1))
    all_say(views(scripted, repository.gate()), "“live” got worse on len", "prompt of case0/2", "RAMBLE")

    repository.commit()
    repository.replace("src/app/helpers.py", "RAMBLE", "calmly")
    shown = views(scripted, repository.gate())
    all_say(
        shown, "You can ship this: it fixes 1 case", "case0, 3 of 3 → 0 of 3", "In the cases that the change touches"
    )


@pytest.mark.slow
def test_earlier_labels_in_a_prompt_are_not_taken_for_an_edit(scripted):
    repository = Repository(scripted, [3])
    repository.replace("src/app/prompts.py", "{len(previous)}", "{previous}")
    repository.commit()
    repository.edit("instruction", "")
    repository.replace("corpus/variants.yaml", "    source:", "    max_tokens: 99\n    source:")
    assert not any("prompt of" in text for text in views(scripted, repository.gate()).values())


@pytest.mark.slow
def test_drift_a_budget_and_an_accepted_regression_each_say_what_they_are(scripted):
    repository = Repository(scripted, [1] * 6, VARIANTS + "budgets: {cost: +25%}")
    repository.promote()
    repository.commit()
    scripted.respond = lambda request: clean_label(request) + "."
    all_say(views(scripted, repository.sweep(against=BASELINE)), "No edit is to blame")

    repository.edit("instruction", "", "Be kind.")
    scripted.respond = lambda request: Reply(clean_label(request), 1300 if "kind" in request.system else 100, 10)
    all_say(views(scripted, repository.gate()), "“live” is over budget", "Be kind.", "the budget is +25%")

    scripted.respond = lambda request: clean_label(request) + "." * ("kind" in request.system)
    scripted.write("corpus/accepted.yaml", "- {regression: punct, reason: we want sentences}")
    all_say(views(scripted, repository.gate()), "if you agree with the losses", "we want sentences")


@pytest.mark.slow
def test_a_refused_run_gives_the_reason_and_claims_no_count_of_errors(project, server):
    server.respond = lambda seen: Answer("no", 401)
    project.corpus().sweep().expect(1)
    for text in (project.read(f"results/{name}") for name in FILES):
        assert "The run stopped early: claude-haiku-4-5: the key was rejected" in text
        assert "cannot tell you what to ship" in text
        assert "0 errors" not in text


def test_a_run_that_stopped_after_some_labels_does_not_say_0_errors(scripted):
    assessment = scripted.corpus().sweep().assessment
    assert "0 errors" in Overview(assessment).headline
    assessment.run.manifest.stopped = "the quota ran out"
    assert "10 labels · stopped early · cost" in Overview(replace(assessment)).headline


def test_a_judge_shows_its_reasons_and_that_it_is_not_calibrated(scripted):
    scripted.corpus("judges: {truthful: {question: Is it true?, model: wise}}")
    scripted.responders["wise"] = lambda request: "It is.\nPASS"
    all_say(views(scripted, scripted.sweep()), "truthful", "not calibrated")

    scripted.version, scripted.respond = "2", lambda request: clean_label(request) + " too"
    scripted.responders["wise"] = lambda request: "Nothing was found.\nFAIL"
    scripted.sweep()
    assert all("Nothing was found." in scripted.read(f"results/{name}") for name in ("latest.md", "latest.html"))


def test_requests_with_no_reply_are_shown_as_possibly_billed(scripted):
    assessment = scripted.corpus().sweep().assessment
    for dollars, text in ((0, "2 unanswered requests possibly billed"), (0.5, "possibly billed (up to $0.5000)")):
        assessment.run.manifest.unanswered, assessment.run.manifest.possibly_billed = 2, dollars
        assert Overview(assessment).headline.endswith(text)


def test_latency_is_in_milliseconds_or_seconds(scripted):
    assessment = scripted.corpus().sweep().assessment
    for record in assessment.run.records:
        record.latency_ms = 420 if record.variant == "baseline" else 29_051
    assert [row[-2] for row in tables.ranked_table(replace(assessment))[1:]] == ["420 / 420 ms", "29.1 / 29.1 s"]


def test_the_word_diff_does_not_part_a_secret_from_its_name(scripted):
    variants = {name: {"instruction": f"Run it with --password {name}Xk29fq7 and say so"} for name in ("one", "two")}
    scripted.corpus().write("corpus/variants.yaml", {"variants": variants})
    scripted.sweep()
    assert not any("Xk29fq7" in scripted.read(f"results/{name}") for name in FILES)


def test_production_can_be_the_control(scripted):
    scripted.corpus().write("corpus/cases/one.json", {"steps": [{"intent": "Look", "production": "Looked."}]})
    all_say(views(scripted, scripted.sweep(control="production")), "production control 0%")


@pytest.mark.slow
def test_markdown_fits_github_by_bytes_and_keeps_the_ranked_table(scripted):
    ten_variants(scripted, "thresholds: {len: 1%, punct: 1%, multiline: 1%, quote: 1%}")
    scripted.respond = lambda request: Reply("`" + "\x01😀|" * 200 + "\n.", 1, 1)
    scripted.sweep(samples=8)
    report, comment = ((scripted.root / "results" / name).read_bytes() for name in FILES[:2])

    assert len(report) <= markdown.MOST_REPORT_BYTES < 2**20
    assert len(comment) <= markdown.MOST_SUMMARY_BYTES < 65_536
    assert b"of 1,200 labels; the JSON record has them all" in report
    assert b"more failed variants" in comment
    assert all(b"| shipping | not distinguishable |" in text and b"Record " in text for text in (report, comment))


def test_what_cannot_be_thinned_is_cut_at_the_end_of_a_line(scripted):
    assessment = scripted.corpus().sweep().assessment
    own = markdown.project_template(scripted.write("own.j2", "{% for _ in range(9000) %}{{ '確' * 50 }}\n{% endfor %}"))
    text = markdown.render_markdown(assessment, own)
    assert len(text.encode()) <= markdown.MOST_REPORT_BYTES
    assert set(text.splitlines()[:-2]) == {"確" * 50}
    assert "The rest is left out" in text

    noisy = replace(assessment, warnings=["😀\n" * 1000] * 500)
    assert len(markdown.render_summary(noisy).encode()) <= markdown.MOST_SUMMARY_BYTES


def test_a_projects_template_keeps_the_documented_blocks_and_values(scripted):
    blocks = ["verdicts", "variants", "comparisons", "cases", "thresholds"]
    values = (
        "{{ run.model }} {{ run.samples }} {{ run.records | length }} {{ report.passed }} "
        "{{ report.verdicts | length }} {{ report.failures | length }} {{ report.notes | length }} "
        "{{ cases[0].id }} {{ headline }}"
    )
    own = "".join(f"{{% block {name} %}}in {name}: {values}\n{{% endblock %}}" for name in blocks)
    scripted.corpus("report: own.j2\nthresholds: {len: 0}").write("corpus/own.j2", '{% extends "latest.md.j2" %}' + own)
    scripted.sweep(model="mine")
    report = scripted.read("results/latest.md")
    assert all(f"in {name}: mine 1 10 True" in report for name in blocks)
    assert "##" not in report
