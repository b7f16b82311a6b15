"""One label through the built-in checks, with no run around it."""

from pytest_activitylabels import Finding, LabelContext
from pytest_activitylabels.checks.registry import checks_on
from pytest_activitylabels.corpus.cases import Step
from pytest_activitylabels.corpus.prompt import Prompts, prompt_text
from pytest_activitylabels.corpus.variants import Variant, VariantsFile, with_defaults_of

MEANING = ("off-topic", "false-success", "example-echo", "intent-echo", "meta", "language", "leak")


def built_in(only=None, kind="header", **settings):
    config = VariantsFile.model_construct(checks=with_defaults_of(kind, settings))
    return [check for name, check in checks_on(config, {}).items() if only is None or name in only]


def context_of(label, step, previous=(), instruction="You write headers.", prompt=None, **variant):
    """`step` and `variant` are as a corpus gives them. `prompt` stands for what a project's own builder gave."""
    step, variant = Step(**step), Variant(name="v", instruction=instruction, **variant)
    prompt = prompt or prompt_text(Prompts().build(variant, step, previous))
    return LabelContext(label, tuple(previous), step.tools, prompt, step, instruction, variant.example_turns)


def findings(checks, context):
    outcomes = ((check, check(context)) for check in checks)
    return {check.name: it if isinstance(it, Finding) else Finding(check.rule) for check, it in outcomes if it}
