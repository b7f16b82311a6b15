"""A project's own model and templates."""

import csv
import json
import sys

import pytest


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_hook_supplies_the_model(project, server, kind, workers):
    del project.environment["ANTHROPIC_API_KEY"]
    project.write(
        "conftest.py",
        f"""
        {kind} shout(request):
            if "(two)" in request.prompt:
                raise ValueError("out of tune")
            return request.system.upper()

        def pytest_activitylabels_model(model_id):
            return shout if model_id == "mine" else None
        """,
    )
    project.corpus().sweep("--model", "mine", "-n", workers).expect(1, "ValueError: out of tune", "cost unknown")
    assert project.records[0]["label"] == "YOU WRITE HEADERS. KEEP THEM SHORT."
    assert server.count == 0


def test_the_titles_example_measures_its_application_on_two_models(project, server):
    def respond(seen):
        subject = max(seen.prompt.splitlines()[0].split(), key=len).strip("?.,!")
        return json.dumps({"title": f"{subject} {'question' if 'haiku' in seen.body['model'] else 'advice'}"})

    server.respond = respond
    project.copy("examples/titles", ".")
    project.sweep().expect(1, "baseline: vague on", "larger")
    assert {seen.body["model"] for seen in server.seen} == {"claude-haiku-4-5", "claude-sonnet-4-6"}
    project.cli("rescore").expect(1, "baseline: vague on")

    row = next(csv.DictReader(project.read("corpus/cases/chats.csv").splitlines()))
    measured = next(it for it in server.seen if row["question"] in it.prompt and "haiku" in it.body["model"])
    application = project.run(sys.executable, "-m", "app.titles", row["question"], row["answer"]).expect(0)
    assert server.seen[-1].body == measured.body
    assert application.text.strip() == project.records[0]["label"] == "repainting question"


def test_a_faulty_prompt_template_is_found_before_any_request(project, server):
    project.corpus().write("corpus/variants.yaml", "variants:\n  v: {instruction: Hi., template: '{{ nope }}'}")
    project.sweep().expect(4, "variants.yaml:2: variants.v.template", "'nope' is undefined")
    assert server.count == 0


def test_a_project_supplies_its_own_report(project, server, cli):
    project.corpus("report: ours.md.j2").write("corpus/ours.md.j2", "{% if %}")
    project.sweep().expect(4, "ours.md.j2:1: not a valid template")
    assert server.count == 0

    project.write("corpus/ours.md.j2", "{{ nope }}")
    project.sweep().expect(1, "the built-in one was used")
    project.write("corpus/ours.md.j2", "{{ run.records | length }} labels, passed: {{ report.passed }}")
    cli("rescore").expect(0)
    assert project.read("results/latest.md") == "10 labels, passed: True"
