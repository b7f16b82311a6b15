"""A project's own model, checks and templates."""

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


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_titles_example_uses_its_template_settings_and_check(project, server, workers):
    server.respond = lambda seen: "Kyoto travel question" if "sidebar. Reply" in seen.system else "Kyoto with toddlers"
    project.copy("examples/titles", ".")
    project.sweep("-n", workers).expect(1, "baseline: vague on 4 of 4 labels", "5 of 6 thresholds held")

    assert all(seen.prompt.startswith("User: ") and seen.prompt.endswith("\n\nTitle:") for seen in server.seen)
    assert [it["flags"] for it in project.records if it["caseId"] == "kyoto"] == [["vague:question"], []]
    project.cli("rescore").expect(1, "baseline: vague on 4 of 4 labels")


def test_a_check_that_crashes_is_an_error_and_loses_no_label(project):
    project.write("conftest.py", "def pytest_activitylabels_checks(): return {'mine': lambda context: 1 / 0}")
    project.corpus(one=1).sweep().expect(1, "the mine check crashed: ZeroDivisionError")
    project.cli("rescore").expect(1, "a check crashed on 2 labels")

    project.write("conftest.py", "def pytest_activitylabels_checks(): return {'mine': lambda context: True}")
    project.cli("rescore").expect(0, "mine 1")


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
