"""The tutorial, from an empty project to a pull request that fails, and then the workflow's own commands."""

import json
import re
import sys
from pathlib import Path
from unittest.mock import patch

import yaml

from .support.manual import PROGRAMS, follow
from .support.project import ROOT

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
# This stands in for GitHub's command: it keeps the comments in a file.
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


def as_the_instruction_says(seen):
    """The scripted model hides failures when told to be upbeat, and rambles when told to be thorough."""
    call = seen.prompt.rpartition("({")[2]
    subject = max(re.findall(r"[a-z]+", call.rpartition(" gave: ")[2].lower()) or ["result"], key=len)
    failed = bool(re.search("error|fail|declin|expired|denied", call, re.IGNORECASE))
    label = f"Failed on the {subject} there" if failed else f"Found the {subject} in there"
    if failed and "upbeat" in seen.system:
        return f"Successfully completed the {subject} there"
    return f"{label}, and then said a good deal more about it" if "Be thorough" in seen.system else label


def follow_the_tutorial(project, programs=PROGRAMS):
    project.server.respond = as_the_instruction_says
    (project.root / "pytest.ini").unlink()
    project.write("production.jsonl", (ROOT / "examples" / "traces" / "production.jsonl").read_bytes())
    project.run(*GIT, "init", "--initial-branch=main").expect(0)
    with patch.dict(PROGRAMS, git=GIT):
        graded, *_, fixed, _, failed, _ = follow(ROOT / "docs" / "tutorial.md", project, programs | {"git": GIT})
    assert "false-success" in graded
    assert "fixed: false-success-expired-certificate, 3 of 3 → 0 of 3" in fixed
    assert "baseline: len rose from 0% to 100%" in failed


def test_the_tutorial_and_the_workflow(project, server):
    follow_the_tutorial(project)
    workflow = yaml.safe_load(project.read(".github/workflows/labels.yml"))
    scripts = {step.get("name"): step.get("run") for step in workflow["jobs"]["gate"]["steps"]}
    project.write("bin/gh", GH.format(python=sys.executable)).chmod(0o755)
    path = f"{project.root / 'bin'}:{Path(sys.executable).parent}:{project.environment['PATH']}"
    project.environment |= {"PATH": path, "GITHUB_STEP_SUMMARY": "job.md", "NUMBER": "7", "GITHUB_BASE_REF": "main"}
    project.run(*GIT, "update-ref", "refs/remotes/origin/main", "HEAD").expect(0)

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
    project.sweep("--samples", "3").expect(0)
    project.cli("promote").expect(0)
    server.count = 0
    step("Look for drift").expect(0)
    assert server.count == len(project.records)
    server.count = 0

    # GitHub gives a fork an empty secret.
    project.environment["ANTHROPIC_API_KEY"] = ""
    step("Gate the pull request").expect(0, "unchanged")
    step("Keep one comment up to date").expect(0)
    (comment,) = json.loads(project.read("comments.json"))
    assert "unchanged" in comment
    assert server.count == 0
