import json
import re

import pytest

from .support.experiments import experiment
from .support.reference import reference_file


@pytest.fixture
def summary(project, cli):
    project.write("in.json", experiment())
    cli("evaluate", "--input", "in.json", "--output", "summary.json", "--aggregate-only").expect(0)
    return project.read("summary.json")


def assert_each_derived_figure_is_checked(project, cli, text):
    figures = list(re.finditer(r'"(\w*(?:[pP]ercent|ExactP))": ?(-?[\d.e-]+)', text))
    assert len(figures) >= 5
    for figure in figures:
        project.write("altered.json", f"{text[: figure.start(2)]}{float(figure[2]) + 0.02}{text[figure.end(2) :]}")
        cli("verify", "altered.json").expect(1, "FAILED $.experiments.", f".{figure[1]}: is ")


def test_our_own_summary_holds_no_text_of_the_input_and_verifies(project, cli, summary):
    cli("verify", "summary.json").expect(0, "were not reproduced")
    assert not re.search("task-|Look up|lookups|It is 42", summary)
    assert_each_derived_figure_is_checked(project, cli, summary)


def test_the_public_summary_verifies_until_it_is_altered(project, cli):
    path = reference_file("agent-eval-lab-aggregate.json")
    cli("verify", path).expect(0)
    assert_each_derived_figure_is_checked(project, cli, path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("leak", "kind"),
    [
        ("sk-ant-" + "a1" * 12, "a credential"),
        ("see /home/someone/runs", "an absolute path"),
        ("C:\\runs", "an absolute path"),
    ],
)
def test_a_leak_fails_without_being_shown(project, cli, summary, leak, kind):
    project.write("leaky.json", json.loads(summary) | {"note": leak})
    assert leak not in cli("verify", "leaky.json").expect(1, f"$.note: holds {kind}").text
