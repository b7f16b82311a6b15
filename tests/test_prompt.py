import json
import subprocess

import pytest

from pytest_activitylabels import InputError
from pytest_activitylabels.corpus.cases import Step
from pytest_activitylabels.corpus.prompt import Prompts
from pytest_activitylabels.corpus.variants import Variant
from pytest_activitylabels.support.javascript import clip, length, stringify

from .support.project import needs_program
from .support.properties import given, st
from .support.reference import reference_lines


def prompt(step, previous=(), **variant):
    return Prompts().build(Variant(name="v", instruction="i", **variant), Step(**step), previous)


def output_shown(value):
    return prompt({"calls": [{"tool": "t", "output": value}]}).removeprefix("Tool calls:\n- t() → ")[
        : -len("\n\nLabel:")
    ]


def test_every_reference_prompt_matches():
    lines = reference_lines("prompts.jsonl")
    assert len(lines) == 80
    for line in lines:
        assert prompt(line["step"], line["previous"], history=line["history"]) == line["prompt"]


def test_sections_and_their_limits():
    step = {"intent": "i" * 300, "reasoning": list("abcde"), "calls": [{"tool": "t", "error": "no"}] * 13}
    assert prompt(step, ["old", "mid", " new \n one "], history=2).split("\n\n") == [
        "Previous headers in this run (most recent last):\n- mid\n- new one",
        f"Intent (assistant's last message): {'i' * 199}…",
        "Reasoning excerpts:\n- a\n- b\n- c\n- d",
        "Tool calls:\n" + "- t() → ERROR: no\n" * 12 + "- …and 1 more tool call",
        "Label:",
    ]


def test_framing_and_verbatim():
    framing = {"calls": "Did:", "cue": "Header:"}
    assert prompt({"calls": [{"tool": "t"}]}, framing=framing) == "Did:\n- t() → \n\nHeader:"
    assert prompt({"verbatim": "As {{is}} \r\n"}, ["unseen"], framing=framing) == "As {{is}} \r\n"


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (["a", "b"], '["a","b"]'),
        ({"b": 1.0, "10": 1e-7, "2": "é"}, '{"2":"é","10":1e-7,"b":1}'),
        (list(range(400)), "[Array(400)]"),
        ({str(key): "x" * 700 for key in range(5)}, "[Object]"),
        ("x" * 598 + "😀y", "x" * 598 + "…"),
    ],
)
def test_values_are_shown_as_javascript_would(value, shown):
    assert output_shown(value) == shown


def test_numbers_are_spelled_as_node_spells_them():
    numbers = [
        sign * digits * 10.0**power
        for sign in (1, -1)
        for digits in (1, 1.5, 123456789.125)
        for power in range(-30, 30)
    ]
    script = "console.log(JSON.stringify(JSON.parse(process.argv[1])))"
    node = subprocess.run([needs_program("node"), "-e", script, json.dumps(numbers)], capture_output=True, text=True)
    assert stringify(numbers) == node.stdout.strip()


@given(st.text(st.sampled_from("a é😀字")), st.integers(1, 12))
def test_clipping_keeps_a_whole_prefix_within_the_limit(text, limit):
    clipped = clip(text, limit)
    assert length(clipped) <= limit
    assert clipped == text if length(text) <= limit else text.startswith(clipped.removesuffix("…"))


def test_a_template_treats_corpus_text_as_data():
    assert (
        prompt({"vars": {"topic": "{{ 1 + 1 }}"}}, ["a"], history=1, template="{{ topic }} {{ previous }}")
        == "{{ 1 + 1 }} ['a']"
    )
    with pytest.raises(InputError, match="'tpoic' is undefined"):
        prompt({"vars": {"topic": "x"}}, template="{{ tpoic }}")


def check(step, shape):
    """The shape is a template, or a builder that takes the step."""
    settings = {"template": shape} if isinstance(shape, str) else {"prompt": {"python": "app:build"}}
    prompts = Prompts({"app:build": lambda step, previous: shape(step)})
    step = Step(id="s", **step)
    assert step.tools is not None  # A cached value must not get in the way.
    prompts.check(Variant(name="v", instruction="i", **settings), step, [])


@pytest.mark.parametrize(
    ("step", "shape", "message"),
    [
        ({"verbatim": "Go"}, lambda step: f"Calls: {step.calls}", "step s has only `verbatim`, and this prompt shows"),
        ({"verbatim": "Go"}, "Calls: {{ calls | tojson }}", "has only `verbatim`"),
        ({"vars": {"chat": "Go"}}, "{{ prompt }}", "has only `vars`"),
        ({"vars": {"chat": None}}, "Chat: {{ chat }}", '`chat` is null in step s, and would be sent as "None"'),
        ({"vars": {"chat": None}}, lambda step: f"Chat: {step.vars['chat']}", "`chat` is null"),
        ({"calls": [{"tool": "t"}]}, lambda step: f"Said: {step.intent}", "`intent` is null"),
        ({"calls": [{"tool": "t", "error": "No"}]}, "Got {{ calls[0].output }}", "`output` is null"),
    ],
)
def test_a_prompt_that_loses_its_step_or_shows_a_null_is_refused(step, shape, message):
    with pytest.raises(InputError, match=message):
        check(step, shape)


@pytest.mark.parametrize(
    ("step", "shape", "shown"),
    [
        ({"verbatim": "Go on"}, "{{ verbatim[:2] | upper }}", "GO"),
        ({"vars": {"chat": ""}}, "Chat: {{ chat }}", "Chat: "),
        ({"vars": {"n": 2}}, "{{ n + 1 }}", "3"),
        ({"vars": {"a": "None", "b": None}}, "{{ a }}{{ b or '' }}", "None"),
        ({"vars": {"b": None}}, "{{ b or 'None' }}", "None"),
        ({"vars": {"b": None}}, "None: {{ b | tojson }}", "None: null"),
    ],
)
def test_a_prompt_that_handles_its_step_is_accepted(step, shape, shown):
    check(step, shape)
    assert prompt(step, template=shape) == shown
