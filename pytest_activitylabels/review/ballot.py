"""A review's cards are drawn from a run. Only the key says whose a label is, and nothing says how it was flagged."""

import os
import re
import secrets
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..checks.base import Check, LabelContext, no_model
from ..checks.grading import labels_in
from ..checks.judge import JudgeCheck
from ..corpus.cases import Expectation, Step
from ..corpus.prompt import HISTORY_HEADING, Prompt, Prompts, example_turns_in, prompt_text
from ..corpus.variants import Framing, Variant
from ..records.record import Record, history_of
from ..records.run import Run
from ..support.errors import InputError
from ..support.secrets import strings_in
from .votes import DrawnLabel, DrawnPair, DrawnRecord, MarkingKey, PairsKey

T = TypeVar("T")
PageData = dict[str, Any]

_REMOVED = "[an earlier label]"
_LINE_OF_REMOVED = re.compile(rf"^[-*•.\d\"' ]{{0,8}}{re.escape(_REMOVED)}[\"',]{{0,2}}$\n?", re.MULTILINE)


def draw_pairs(run: Run, control: str, challenger: str, most: int) -> tuple[PageData, PairsKey]:
    controls, challengers = (_labelled(run, name) for name in (control, challenger))
    shared = [(record, challengers[place]) for place, record in controls.items() if place in challengers]
    differing = [pair for pair in shared if pair[0].label != pair[1].label]
    if not differing:
        raise InputError(f"{run.path}: {control} and {challenger} have no step with two different labels")
    cards, items = [], []
    for ours, theirs in _shuffled(differing)[:most]:
        left, right = _shuffled([ours, theirs])
        cards.append({"batch": _behind_both(ours, theirs, run), "left": left.label, "right": right.label})
        side = "left" if left is theirs else "right"
        items.append(DrawnPair(case_id=ours.case_id, step_id=ours.step_id, sample=ours.sample, challenger_side=side))
    key = PairsKey(
        format="activitylabels-review-key-v1",
        review=secrets.token_hex(8),
        control=control,
        challenger=challenger,
        identical=len(shared) - len(differing),
        items=items,
    )
    return {"schema": "activitylabels-votes-v1", "review": key.review, "noun": "pair", "cards": cards}, key


def draw_labels(
    run: Run, variants: Collection[str], check: Check, most: int, keys_folder: Path
) -> tuple[PageData, MarkingKey]:
    """Draw records at random until they fill `most` cards.

    Records that look the same share a card, and its marks count for each of them. A label that the model often
    repeats then weighs as much in a calibration as it does in the run.
    """
    shows_expectations = check.name == "expect"
    candidates = [
        (record, context)
        for record, context in labels_in(run, no_model)
        if record.variant in variants and not record.side and (not shows_expectations or _step_of(record, run).expect)
    ]
    items: dict[tuple[str, str], DrawnLabel] = {}
    for record, context in _shuffled(candidates):
        expect = _step_of(record, run).expect if shows_expectations else None
        card = _behind_a_label(record, context, check, expect, run), context.label
        drawn = DrawnRecord(
            variant=record.variant, case_id=record.case_id, step_id=record.step_id, sample=record.sample
        )
        if card in items:
            items[card].repeats.append(drawn)
        elif len(items) < most:
            items[card] = DrawnLabel(**dict(drawn), label=context.label, expect=expect)
        else:
            break
    if not items:
        raise InputError(f"{run.path}: it has no label to mark{' whose step has an `expect`' * shows_expectations}")
    key = MarkingKey(
        format="activitylabels-marking-key-v1",
        review=secrets.token_hex(8),
        flag=check.name,
        question=check.question,
        run=Path(os.path.relpath(Path(str(run.path)).resolve(), keys_folder.resolve())).as_posix(),
        items=list(items.values()),
    )
    cards = [{"batch": batch, "label": label} for batch, label in items]
    return {"schema": "activitylabels-marks-v1", "review": key.review, "noun": "label", "cards": cards}, key


def _shuffled(items: list[T]) -> list[T]:
    # A known seed would reveal the sides.
    return secrets.SystemRandom().sample(items, len(items))


def _labelled(run: Run, variant: str) -> dict[tuple[str, str, int], Record]:
    return {
        (record.case_id, record.step_id, record.sample): record
        for record in run.records_of(variant)
        if record.label is not None
    }


def _step_of(record: Record, run: Run) -> Step:
    if not run.manifest:
        raise InputError(f"{run.path}: it has no manifest, so the batches behind its labels cannot be shown")
    if not (step := run.step_of(record)):
        raise InputError(f"{run.path}: its manifest lacks the step of {record.place}, so that cannot be shown")
    return step


def _behind_a_label(record: Record, context: LabelContext, check: Check, expect: Expectation | None, run: Run) -> str:
    """Return what the check has to go on. Some rules are about the earlier labels, the instruction or its examples."""
    parts = {
        "WHAT THE STEP EXPECTS": _bullets(_demands_of(expect)) if expect else "",
        "THE PROMPT": _as_text(record.prompt or _standard_prompt(_step_of(record, run))),
        "EARLIER LABELS OF THIS CASE": _bullets(context.previous),
        "THE INSTRUCTION": context.instruction or "",
        "EXAMPLE LABELS": _bullets(label for _, label in context.examples),
    }
    if isinstance(check, JudgeCheck):
        headings = {"prompt": "THE PROMPT", "previous": "EARLIER LABELS OF THIS CASE"}
        parts = {headings[it]: parts[headings[it]] or "(none)" for it in check.judge.sees}
    return "\n\n".join(f"{heading}\n{text.strip()}" for heading, text in parts.items() if text)


def _demands_of(expect: Expectation) -> list[str]:
    def any_of(phrases: str | list[str]) -> str:
        choices = [phrases] if isinstance(phrases, str) else phrases
        return " or ".join(f"“{it}”" for it in choices) + " (* is any ending)" * any("*" in it for it in choices)

    mentions = [f"It must say {any_of(it)}." for it in expect.mentions]
    return mentions + [f"It must not say {any_of(it)}." for it in expect.avoids]


def _bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {text}" for text in texts)


class _SentPrompt(NamedTuple):
    """A prompt is split into lines, and `wording` has those that its variant wrote whatever the step."""

    lines: list[str]
    wording: set[str]

    def holds_the_data_of(self, other: "_SentPrompt") -> bool:
        text, lines = "\n".join(self.lines), set(self.lines)
        return all(it in lines or it.strip() in other.wording or it.strip() in text for it in other.lines)

    def beside(self, other: "_SentPrompt") -> str:
        """Return the text, less the wording that only this variant has. Headings stay, to say what the data is."""
        own = {it for it in self.wording.difference(map(str.strip, other.lines)) if not it.endswith(":")}
        return "\n".join(it for it in self.lines if it.strip() not in own).strip()


def _behind_both(ours: Record, theirs: Record, run: Run) -> str:
    """Return what the two models were sent. Prompts that differ come in an order that is not that of their labels."""
    shorter, longer = sorted((_sent_for(it, run) for it in (ours, theirs)), key=lambda it: len("".join(it.lines)))
    if longer.holds_the_data_of(shorter):
        return longer.beside(shorter)
    if shorter.holds_the_data_of(longer):
        return shorter.beside(longer)
    return f"ONE OF THE LABELS WAS WRITTEN FROM\n{longer.beside(shorter)}\n\nTHE OTHER FROM\n{shorter.beside(longer)}"


def _sent_for(record: Record, run: Run) -> _SentPrompt:
    """Return the record's prompt without its example turns and history, whose style would give its variant away."""
    step, variant, prompt = _step_of(record, run), run.variant_of(record), record.prompt
    if not (prompt and variant and (variant.template or variant.prompt)):
        return _SentPrompt(_as_text(_standard_prompt(step)).split("\n"), set())
    chain = run.chains[record.variant][record.case_id, record.sample]
    previous = history_of(chain[: chain.index(record)])
    text = _as_text(prompt[2 * len(example_turns_in(prompt, step, previous)) :])
    before, heading, history = text.partition(HISTORY_HEADING)
    if heading:
        text = before + history.partition("\n\n")[2]
    elif variant.history:
        text = _without_labels(text, previous, step)
    wording = f"{variant.template or ''}\n{variant.framing.cue}".splitlines()
    return _SentPrompt(text.split("\n"), set(filter(None, map(str.strip, wording))))


def _without_labels(text: str, labels: list[str], step: Step) -> str:
    """A template or builder may put the earlier labels anywhere. One that the step holds is data, and stays."""
    data = "\n".join(value for _, value in strings_in(step.model_dump(exclude={"production", "expect"})))
    for label in sorted(set(labels), key=len, reverse=True):
        if label not in data:
            text = text.replace(label, _REMOVED)
    return _LINE_OF_REMOVED.sub("", text)


def _standard_prompt(step: Step) -> Prompt:
    return Prompts().build(Variant(name="", instruction="", framing=Framing(cue="")), step, [])


def _as_text(prompt: Prompt) -> str:
    if isinstance(prompt, str) or len(prompt) == 1:
        return prompt_text(prompt)
    return "\n\n".join(f"{message['role'].capitalize()}: {prompt_text([message])}" for message in prompt)
