"""The tutorial, from an empty project to a pull request that fails, and then the workflow's own commands."""

import json
import re
import sys
from pathlib import Path

import yaml

from .support.manual import follow
from .support.project import ROOT

# Stands in for GitHub's command: it keeps the comments in a file.
GH = """\
#!{python}
import json, pathlib, sys
store = pathlib.Path("comments.json")
comments = json.loads(store.read_text()) if store.exists() else []
if "--jq" in sys.argv:
    print(*range(1, len(comments) + 1), sep="\\n")
else:
    body = pathlib.Path(sys.argv[-1].removeprefix("body=@")).read_text()
    edited = "PATCH" in sys.argv and sys.argv[-3].endswith("/issues/comments/1")
    store.write_text(json.dumps([body] if edited else [*comments, body]))
"""


def wordy_once_told_to_be_thorough(seen):
    call = seen.prompt.rpartition("({")[2]
    subject = max(re.findall(r"[A-Za-z]+", call), key=len)
    label = f"Could not use {subject}" if "fail" in call.lower() else f"Looked into {subject} there"
    return f"{label}, and then said a good deal more about it" if "Be thorough" in seen.system else label


def follow_the_tutorial(project, **programs):
    project.server.respond = wordy_once_told_to_be_thorough
    (project.root / "pytest.ini").unlink()
    project.write("agent-runs.jsonl", (ROOT / "examples" / "traces" / "agent-runs.jsonl").read_bytes())
    *_, unchanged, failed = follow(ROOT / "docs" / "tutorial.md", project, **programs)
    assert "unchanged" in unchanged
    assert "baseline: len rose from 0% to 100%" in failed


def test_the_tutorial_and_the_workflow(project, server):
    follow_the_tutorial(project)
    workflow = yaml.safe_load((ROOT / "examples" / "github-actions.yml").read_bytes())
    scripts = {step.get("name"): step.get("run") for step in workflow["jobs"]["gate"]["steps"]}
    project.write("bin/gh", GH.format(python=sys.executable)).chmod(0o755)
    path = f"{project.root / 'bin'}:{Path(sys.executable).parent}:{project.environment['PATH']}"
    project.environment |= {"PATH": path, "GITHUB_STEP_SUMMARY": "job.md", "NUMBER": "7"}

    def step(name):
        return project.run("bash", "-e", "-c", scripts[name])

    step("Gate the pull request").expect(1)
    assert "regression[baseline-len]" in project.junit_failures("results/junit.xml")
    step("Put the report on the job page").expect(0)
    assert "Be thorough." in project.read("job.md")
    step("Keep one comment up to date").expect(0)
    assert "FAILED" in json.loads(project.read("comments.json"))[0]

    project.write(
        "headers.py",
        project.read("headers.py").replace("Be thorough.", "Reply with the header alone, in 4 to 9 words."),
    )
    server.count = 0
    step("Look for drift").expect(0)
    assert server.count == 45

    # GitHub gives a fork an empty secret.
    project.environment["ANTHROPIC_API_KEY"] = ""
    step("Gate the pull request").expect(0, "unchanged")
    step("Keep one comment up to date").expect(0)
    (comment,) = json.loads(project.read("comments.json"))
    assert "unchanged" in comment
    assert server.count == 45
