"""Everyday pull requests get their right verdicts, against a git revision and against a baseline alike."""

import random
import shutil
from itertools import product

import pytest

from pytest_activitylabels import InputError, ModelUnavailable, Reply

from .support.gating import BASELINE, WORDY, failures
from .support.pull_requests import VARIANTS, Repository, respond, word_of
from .support.server import clean_label

# The old code runs in a process of its own.
pytestmark = pytest.mark.slow

SHAPES = {"mixed": [4, 2, 1, 1, 1], "chains": [3] * 4, "single steps": [1] * 8}
ACCEPTED = "corpus/accepted.yaml"


@pytest.fixture
def repository(scripted):
    return Repository(scripted, SHAPES["mixed"])


@pytest.fixture(params=["main", BASELINE])
def against(request):
    return request.param


def started(scripted, against, lengths=SHAPES["mixed"], **settings):
    repository = Repository(scripted, lengths, **settings)
    if against == BASELINE:
        repository.promote().expect(0)
        repository.commit()
    return repository


def messages(result, kind):
    return [verdict.message for verdict in result.assessment.verdicts if verdict.kind == kind]


def add_cases(repository):
    for number in range(20, 32):
        repository.case(number)


def edit_cases(repository):
    for number, length in list(enumerate(repository.lengths))[1:]:
        repository.case(number, length, more=" again")


def add_a_column(repository):
    repository.change_steps(lambda columns: columns | {"owner": "search"})


def rename_a_column(repository):
    repository.change_steps(lambda columns: {"message": columns["text"]})
    repository.replace("src/app/prompts.py", '"text"', '"message"')


def rename_a_case(repository):
    repository.git("mv", "corpus/cases/case0.json", "corpus/cases/first.json")


def promote_it(repository):
    repository.promote()


def commit_it(repository):
    repository.git("switch", "--create", "feature")
    repository.commit()


def reword_a_comment(repository):
    repository.replace("src/app/prompts.py", "def parse", "# The reply is the label.\ndef parse")


WHERE = ["builder", "helper", "data file", "parser", "instruction"]
WHAT = {
    "one step": word_of(0, 0),
    "one case": word_of(0),
    "everything": "subject",
    "nothing": "subject",
    "no edit": None,
}
ELSE = [add_cases, edit_cases, add_a_column, rename_a_column, rename_a_case, promote_it, commit_it, reword_a_comment]


def some_changes(count):
    """Return a seeded sample of the product, in which each pair of edit and other change is as likely as any."""
    every = list(product(WHERE, WHAT, SHAPES, ELSE, ["main", BASELINE]))
    return random.Random(2027).sample(every, count)


@pytest.mark.parametrize(("where", "what", "shape", "also", "against"), some_changes(32))
def test_the_verdict_depends_only_on_what_the_model_is_sent_and_answers(scripted, where, what, shape, also, against):
    repository = started(scripted, against, SHAPES[shape])
    if WHAT[what]:
        repository.edit(where, WHAT[what], says="Please." if what == "nothing" else "RAMBLE")
    also(repository)
    result = repository.gate(against)

    is_bad = what not in ("nothing", "no edit")
    assert any(it.kind == "regression" for it in result.failures) == is_bad, failures(result)
    assert result.passed != is_bad
    if what == "no edit" and against == "main":
        assert not scripted.asked


@pytest.mark.parametrize(("against", "where"), [("main", "builder"), ("main", "data file"), (BASELINE, "helper")])
def test_one_broken_step_is_named_and_only_its_case_is_paid_for(scripted, against, where):
    repository = started(scripted, against)
    repository.edit(where, word_of(0, 1))
    result = repository.gate(against)

    assert "len rose from 0% to 100% of 3 labels in case case0, step 2" in failures(result)["regression[live-len]"]
    assert all(word_of(0) in request.prompt for request in scripted.asked)
    # A suspect's chain is drawn only as far as that step.
    assert {it.step_id for it in result.run.draws if it.sample > 6} == {"1", "2"}
    scripted.cli("rescore", "--against", against).expect(1, "in case case0, step 2")


def test_a_parser_that_blanks_one_case_fails_with_no_further_draw(scripted, against):
    repository = started(scripted, against, [1] * 12)
    repository.edit("parser", word_of(5))
    result = repository.gate(against)

    assert "today's parser adds empty to 3 labels" in failures(result)["regression[live-empty]"]
    assert "case5" in failures(result)["regression[live-empty]"]
    assert len(scripted.asked) == (36 if against == "main" else 0)


def test_a_parser_that_mends_labels_passes(scripted, against):
    repository = Repository(scripted, [1] * 4)
    scripted.respond = lambda request: clean_label(request) + "." * (word_of(2) in request.prompt)
    repository.promote().expect(0)
    repository.commit()
    repository.replace("src/app/helpers.py", "label.strip()", 'label.strip(". ")')
    result = repository.gate(against)

    assert result.passed
    assert messages(result, "fixed") == ["fixed: case2, 3 of 3 → 0 of 3 (punct, in live)"]


def test_a_prompt_and_its_parser_may_change_together(scripted, against):
    repository = started(scripted, against)
    scripted.respond = lambda it: f"<h>{respond(it)}</h>" if "<h>" in it.system else respond(it)
    repository.edit("instruction", "", says="Put it in <h>.")
    repository.replace("src/app/helpers.py", "label.strip()", 'label.split("<h>")[1].removesuffix("</h>")')
    assert repository.gate(against).passed

    repository.edit("builder", word_of(3))
    assert list(failures(repository.gate(against))) == ["regression[live-len]"]


def test_a_fix_to_one_case_passes_and_says_so(scripted, against):
    repository = Repository(scripted, SHAPES["mixed"])
    repository.edit("data file", word_of(3))
    repository.promote().expect(0)
    repository.commit()
    scripted.write("src/app/hints.json", {})
    result = repository.gate(against)

    assert result.passed
    assert messages(result, "fixed")[0].startswith("fixed: case3, 3 of 3 → 0 of 3")


def test_a_bad_edit_cannot_be_promoted_past_the_gate(scripted):
    repository = started(scripted, BASELINE)
    repository.edit("helper", word_of(3))
    repository.promote().expect(2, "the requests of live have changed", "len")
    scripted.cli("promote", "--force").expect(0)
    assert "regression[live-len]" in failures(repository.gate("main", reuse=BASELINE))


def test_vanished_cases_fail_until_they_are_accepted(scripted, against):
    repository = started(scripted, against, [1] * 40)
    for number in range(1, 40):
        (scripted.root / f"corpus/cases/case{number}.json").unlink()
    assert "39 of the 40 cases" in failures(repository.gate(against))["regression[dropped]"]
    if against == BASELINE:
        repository.promote().expect(2, "39 of the 40 cases")

    scripted.write(ACCEPTED, "- {dropped: [case*], reason: They were duplicates}")
    result = repository.gate(against)
    assert result.passed
    assert messages(result, "accepted") == ["accepted: dropping case* (They were duplicates)"]


def test_an_acceptance_covers_only_what_it_names_and_only_its_own_pull_request(repository, scripted):
    scripted.respond = lambda it: clean_label(it) + "." * ("RAMBLE" in it.prompt)
    repository.edit("builder", word_of(3))
    scripted.write(ACCEPTED, "- {regression: punct, case: case4, reason: Legal asks for it}")
    assert not repository.gate().passed
    scripted.write(ACCEPTED, "- {regression: punct, reason: Legal asks for it}")
    assert repository.gate().passed

    repository.commit()
    repository.edit("helper", word_of(4))
    assert list(failures(repository.gate())) == ["regression[live-punct]"]


def test_a_threshold_is_a_share_of_all_cases_and_not_of_the_touched_one(scripted):
    repository = Repository(scripted, [1] * 10, VARIANTS + "thresholds: {len: 15%}")
    scripted.respond = lambda request: WORDY if word_of(0) in request.prompt else None
    repository.edit("builder", word_of(0), says="Please.")
    assert repository.gate().passed

    # A tighter limit is not known to hold, so every case runs.
    repository.replace("corpus/variants.yaml", "15%", "5%")
    assert list(failures(repository.gate())) == ["threshold[live-len]"]
    assert {word_of(9) in request.prompt for request in scripted.asked} == {True, False}


def test_a_newly_pinned_case_runs_though_nothing_is_touched(repository, scripted):
    repository.case(20, more=" RAMBLE", thresholds={"len": 0})
    assert list(failures(repository.gate())) == ["threshold[live-case20-len]"]
    assert len(scripted.asked) == 3


def test_what_was_merged_into_the_base_branch_since_is_not_blamed_on_the_pull_request(repository, scripted):
    repository.git("branch", "feature")
    repository.case(20)
    repository.edit("instruction", "", says="Please.")
    repository.commit()
    repository.git("switch", "feature")
    assert repository.gate().assessment.gate.unchanged
    assert not scripted.asked


def test_a_dearer_prompt_is_always_shown_and_fails_its_budget(scripted, against):
    repository = started(scripted, against)
    scripted.respond = lambda it: Reply(clean_label(it), 1900 if "Please" in it.system else 100, 10)
    repository.edit("instruction", "", says="Please.")
    result = repository.gate(against)
    assert result.passed
    assert "cost $0.1500 → $1.95 for 1,000 labels (+1,200%)" in messages(result, "budget")[0]

    scripted.write("corpus/variants.yaml", VARIANTS + "budgets: {cost: +25%}")
    assert "the budget is +25%" in failures(repository.gate(against))["budget[live-cost]"]
    scripted.write(ACCEPTED, "- {regression: cost, reason: The examples are worth it}")
    assert repository.gate(against).passed


def test_stored_prompts_are_sent_again_when_the_old_code_is_gone(scripted):
    repository = started(scripted, BASELINE)
    shutil.rmtree(scripted.root / ".git")
    repository.edit("helper", word_of(1, 1))
    assert "confirmed it" in failures(repository.gate(BASELINE))["regression[live-len]"]


def test_a_missing_revision_or_corpus_is_an_error_that_says_what_to_do(repository, scripted, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no such file or git revision"):
        repository.gate("origin/main")
    repository.git("switch", "--create", "feature")
    repository.commit()
    repository.commit()
    repository.git("clone", "--depth=1", scripted.root.as_uri(), str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    (tmp_path / "clone/conftest.py").unlink()
    with pytest.raises(InputError, match="shallow: run `git fetch --unshallow origin main:refs/remotes/origin/main`"):
        repository.gate("origin/main")
    repository.git("-C", str(tmp_path / "clone"), "fetch", "--depth=1", "origin", "main:refs/remotes/origin/main")
    with pytest.raises(InputError, match="the commit at which HEAD left it is missing"):
        repository.gate("origin/main")


def test_an_old_side_that_cannot_be_loaded_is_no_pass(repository, scripted):
    scripted.write(".gitignore", "built.py")
    scripted.write("src/app/built.py", "SYSTEM = 'You write headers.'")
    repository.replace("src/app/prompts.py", 'SYSTEM = "You write headers."', "from .built import SYSTEM")
    repository.commit()
    with pytest.raises(InputError, match=r"the old side cannot be loaded: .*No module named 'app\.built'"):
        repository.gate()
    assert not scripted.asked


def test_old_code_may_not_read_todays_files(repository, scripted):
    path = str(scripted.root / "src/app/hints.json")
    repository.replace("src/app/prompts.py", 'Path(__file__).with_name("hints.json")', f"Path({path!r})")
    repository.commit()
    repository.edit("data file", word_of(3))
    assert not repository.gate().passed


EDITABLE_FINDER = """
import importlib.util, sys

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {init!r}) if name == "app" else None

sys.meta_path.insert(0, Finder)
"""


@pytest.mark.parametrize("install", ["PYTHONPATH", "an editable finder", "a copy"])
def test_todays_modules_never_stand_in_for_the_old_ones(project, server, tmp_path, install):
    repository = Repository(project, [1, 1])
    project.write("pytest.ini", "[pytest]\n")
    server.respond = respond
    site = tmp_path / "site-packages"
    site.mkdir()
    project.environment["PYTHONPATH"] = str(project.root / "src" if install == "PYTHONPATH" else site)
    if install == "an editable finder":
        (site / "sitecustomize.py").write_text(EDITABLE_FINDER.format(init=str(project.root / "src/app/__init__.py")))
    repository.edit("helper", word_of(1))
    if install == "a copy":
        shutil.copytree(project.root / "src/app", site / "app")
    workers = ["-n", "2"] * (install == "PYTHONPATH")
    project.sweep("--samples", "3", "--against", "main", *workers).expect(1, "len rose from 0% to 100%", "case1")


def test_an_untouched_pull_request_needs_no_key(project, server):
    repository = Repository(project, [2, 1])
    reword_a_comment(repository)
    project.environment = {name: it for name, it in project.environment.items() if not name.endswith("_API_KEY")}
    project.sweep("--samples", "3", "--against", "main").expect(0, "6 passed", "unchanged")
    project.sweep("--against", "main", "--dry").expect(0, "0 requests")
    assert server.count == 0
    assert "unchanged" in project.read("results/summary.md")
    assert not repository.git("status", "--porcelain", "results/*.json", "results/*.md").stdout


def test_a_retired_old_model_is_no_pass_until_that_is_accepted(scripted):
    def gone(request):
        raise ModelUnavailable("no such model")

    repository = Repository(scripted, [1, 1])
    repository.replace("corpus/variants.yaml", "  live:\n", "  live:\n    model: next\n")
    scripted.responders["claude-haiku-4-5"] = gone
    result = repository.gate()
    assert "nothing is comparable" in failures(result)["regression[live]"]
    assert "The old side's model, claude-haiku-4-5, can no longer be asked." in result.assessment.notes
    scripted.write(ACCEPTED, "- {regression: all, reason: The old model is retired}")
    assert repository.gate().passed


def test_an_acceptance_never_covers_drift(scripted):
    repository = started(scripted, BASELINE)
    repository.edit("instruction", "", says="Please.")
    scripted.write(ACCEPTED, "- {regression: all, reason: It is meant}")
    scripted.respond = lambda request: WORDY
    assert "the model has drifted" in failures(repository.sweep(against=BASELINE))["regression[live-len]"]


def test_an_acceptance_of_an_unknown_flag_is_refused(repository, scripted):
    scripted.write(ACCEPTED, "- {regression: length, reason: It is meant}")
    with pytest.raises(InputError, match=r"accepted\.yaml: regression: unknown flag 'length'"):
        repository.gate()


def test_the_pull_request_that_mends_a_broken_base_branch_can_be_accepted(repository, scripted):
    repository.replace("src/app/helpers.py", "def shown", "1 / 0\ndef shown")
    repository.commit()
    repository.replace("src/app/helpers.py", "1 / 0\n", "")
    with pytest.raises(InputError, match="regression: all"):
        repository.gate()
    scripted.write(ACCEPTED, "- {regression: all, reason: The base branch cannot be imported}")
    assert repository.gate().passed


@pytest.mark.parametrize("how", ["skipped", "cut short"])
def test_most_steps_cannot_leave_the_gate_unaccepted(scripted, how):
    repository = Repository(scripted, [8, 1])
    repository.case(0, 8, marks=["skip"]) if how == "skipped" else repository.case(0, 1)
    assert "case0" in failures(repository.gate())["regression[dropped]"]


def test_a_budget_counts_the_untouched_cases_by_their_size(scripted):
    repository = Repository(scripted, [1] * 8, VARIANTS + "budgets: {cost: +25%}")
    repository.case(0, more=" and on" * 2000)
    repository.commit()
    scripted.respond = lambda it: Reply(clean_label(it), len(it.prompt) // 4, 10)
    repository.replace("src/app/helpers.py", "return text", "return text * (1 + (len(text) > 500))")
    assert "the budget is +25%" in failures(repository.gate())["budget[live-cost]"]


def test_a_few_touched_cases_that_open_alike_are_no_collapse(scripted):
    repository = Repository(scripted, [1] * 8)
    words = ["Found", "Traced", "Measured", "Located", "Spotted", "Isolated", "Verified", "Narrowed"]

    def respond(request):
        opener = "Confirmed" if "Please" in request.prompt else words[ord(request.prompt.split("subject")[1][0]) - 97]
        return clean_label(request).replace("Found", opener)

    scripted.respond = respond
    repository.edit("builder", word_of(0), says="Please.")
    repository.edit("helper", word_of(1), says="Please.")
    assert repository.gate().passed


def test_resume_keeps_to_the_commit_that_the_run_began_with(repository, scripted):
    repository.edit("instruction", "")
    assert repository.gate("HEAD", max_cost=0.003).resumable
    repository.commit()
    assert "regression[live-len]" in failures(repository.sweep(resume=True, samples=None))


def test_a_prompt_that_the_project_puts_in_the_environment_is_not_shared_with_the_old_side(project, server):
    repository = Repository(project, [1, 1])
    server.respond = respond
    repository.replace("src/app/prompts.py", '"You write headers."', '__import__("os").environ["HEADER_PROMPT"]')
    project.write("conftest.py", "import os\nos.environ.setdefault('HEADER_PROMPT', 'You write headers.')")
    repository.commit()
    project.may_fork = False
    repository.replace("conftest.py", "headers.", "headers. RAMBLE")
    project.sweep("--samples", "3", "--against", "main").expect(1, "len rose from 0% to 100%")


def test_a_model_that_is_swapped_in_addopts_is_gated(project, server):
    Repository(project, [1, 1])
    server.respond = lambda seen: WORDY if "sonnet" in seen.body["model"] else None
    project.write("pytest.ini", "[pytest]\npythonpath = src\naddopts = --model claude-sonnet-4-6")
    project.sweep("--samples", "3", "--against", "main").expect(1, "len rose from 0% to 100%")


def test_an_edit_that_is_not_the_imported_code_is_refused(project, tmp_path):
    repository = Repository(project, [1])
    project.write("pytest.ini", "[pytest]\n")
    project.environment["PYTHONPATH"] = str(shutil.copytree(project.root / "src", tmp_path / "another checkout"))
    repository.edit("helper", word_of(0))
    project.sweep("--against", "main").expect(4, "was imported in its place")
