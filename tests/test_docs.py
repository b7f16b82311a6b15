"""The manual's commands and examples, run as a reader would."""

import re

import pytest

from pytest_activitylabels.cli import COMMANDS, main

from .support.manual import blocks, commands, follow
from .support.project import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def has_examples(page):
    """The tutorial starts from an empty project, so it has a test of its own."""
    runs = any(language == "yaml" or (language == "sh" and list(commands(text))) for language, text in blocks(page))
    return runs and page.name != "tutorial.md"


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_work(project, page):
    project.copy("corpus", "corpus")
    project.copy("examples", "examples")
    follow(page, project)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_is_in_the_manual(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: activitylabels {command}" in capsys.readouterr().out
    assert any(f"activitylabels {command}" in page.read_text(encoding="utf-8") for page in PAGES)


def test_the_architecture_names_only_files_that_exist():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8"))
    places = [ROOT, ROOT / "pytest_activitylabels", ROOT / "pytest_activitylabels" / "trajectories"]
    assert not [name for name in named if not any((place / name).exists() for place in places)]
