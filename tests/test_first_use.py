"""From an empty project to a pull request that fails, with the workflow's own command."""

import shlex
import sys

import yaml

from .support.project import ROOT

VARIANTS = """
sentences:
  role: You write the header above a batch of tool calls.
  format: Use 4 to 9 words.
variants:
  baseline: {source: {file: ../prompt.txt}}
  with-history: {sentences: [role, format], history: 3}
"""


def test_from_a_transcript_to_a_failing_gate(project, server):
    def git(command):
        project.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *command.split()).expect(0)

    workflow = yaml.safe_load((ROOT / "examples" / "github-actions.yml").read_bytes())
    scripts = [step["run"] for step in workflow["jobs"]["gate"]["steps"] if "run" in step]
    gate = [sys.executable, "-m", *shlex.split(scripts[1])]
    server.respond = lambda seen: (
        None if "4 to 9" in seen.system else "Found a good deal more than it needed to say here"
    )

    project.cli("init").expect(0)
    project.cli("import", ROOT / "examples" / "traces" / "transcript.json").expect(0, "3 steps", "masked")
    project.write("prompt.txt", "You write the header above a batch of tool calls. Use 4 to 9 words.\n")
    project.write("corpus/variants.yaml", VARIANTS)
    project.sweep("--samples", "3").expect(0, "with-history against baseline")
    assert "### transcript" in project.read("results/latest.md")
    assert not any("not-a-real-1" in seen.prompt for seen in server.seen)

    project.cli("promote").expect(0)
    for command in ("init", "add corpus prompt.txt", "commit -m baseline"):
        git(command)
    project.run(*gate).expect(0, "no flag rose significantly")

    project.write("prompt.txt", "You write the header above a batch of tool calls. Be thorough.\n")
    project.run(*gate).expect(1, "baseline: len rose from 0% to 100%", "have drifted")
    assert set(project.junit_failures("results/junit.xml")) == {
        "regression[baseline-len]",
        "regression[baseline-restate]",
    }

    project.environment["GITHUB_STEP_SUMMARY"] = "summary.md"
    project.run("bash", "-c", scripts[2]).expect(0)
    assert "**FAILED regression**" in project.read("summary.md")
    assert "“Use 4 to 9 words.” became “Be thorough.”" in project.read("summary.md")
