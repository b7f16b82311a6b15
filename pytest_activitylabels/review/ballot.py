"""Drawing what a review shows. Whatever says whose a label is, or how it was flagged, goes in the key alone."""

import os
import secrets
from pathlib import Path
from typing import Any, TypeVar

from ..corpus.cases import Step
from ..corpus.prompt import Prompts, prompt_text
from ..corpus.variants import Framing, Variant
from ..records.record import Record
from ..records.run import Run
from ..support.errors import InputError
from ..support.yaml_files import yaml_text
from .votes import DrawnLabel, DrawnPair, MarkingKey, ReviewKey

T = TypeVar("T")
PageData = dict[str, Any]

# A variant's own framing, template or history would give it away.
_NEUTRAL = Variant(name="", instruction="", framing=Framing(cue=""))


def draw_pairs(run: Run, control: str, challenger: str, most: int) -> tuple[PageData, ReviewKey]:
    controls, challengers = (_labelled(run, name) for name in (control, challenger))
    shared = [(record, challengers[place]) for place, record in controls.items() if place in challengers]
    differing = [pair for pair in shared if pair[0].label != pair[1].label]
    if not differing:
        raise InputError(f"{run.path}: {control} and {challenger} have no step with two different labels")
    cards, items = [], []
    for ours, theirs in _shuffled(differing)[:most]:
        left, right = _shuffled([ours, theirs])
        cards.append({"batch": _batch(_step_of(ours, run)), "left": left.label, "right": right.label})
        side = "left" if left is theirs else "right"
        items.append(DrawnPair(case_id=ours.case_id, step_id=ours.step_id, sample=ours.sample, challenger_side=side))
    key = ReviewKey(
        format="activitylabels-review-key-v1",
        review=secrets.token_hex(8),
        control=control,
        challenger=challenger,
        identical=len(shared) - len(differing),
        items=items,
    )
    return {"schema": "activitylabels-votes-v1", "review": key.review, "noun": "pair", "cards": cards}, key


def draw_labels(
    run: Run, variants: list[str], flag: str, question: str, most: int, keys: Path
) -> tuple[PageData, MarkingKey]:
    """Flagged or not, each label is as likely to be drawn as any other. `keys` is the folder that the key goes in."""
    records = (record for name in variants for record in _labelled(run, name).values())
    distinct = {(it.case_id, it.step_id, it.label): it for it in records}
    if not (drawn := _shuffled(list(distinct.values()))[:most]):
        raise InputError(f"{run.path}: it has no label to mark")
    key = MarkingKey(
        format="activitylabels-marking-key-v1",
        review=secrets.token_hex(8),
        flag=flag,
        question=question,
        run=Path(os.path.relpath(Path(str(run.path)).resolve(), keys.resolve())).as_posix(),
        items=[
            DrawnLabel(variant=it.variant, case_id=it.case_id, step_id=it.step_id, sample=it.sample, label=it.label)
            for it in drawn
        ],
    )
    cards = [{"batch": _all_that_a_check_sees(it, run), "label": it.label} for it in drawn]
    return {"schema": "activitylabels-marks-v1", "review": key.review, "noun": "label", "cards": cards}, key


def _shuffled(items: list[T]) -> list[T]:
    # Unseeded, since a known seed would reveal the sides.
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


def _batch(step: Step) -> str:
    turns = [f"{turn.role.capitalize()}: {turn.content}" for turn in step.turns]
    return "\n\n".join(filter(None, [*turns, Prompts().body(_NEUTRAL, step), yaml_text(step.vars)]))


def _all_that_a_check_sees(record: Record, run: Run) -> str:
    """Some rules are about the earlier labels, or about the instruction and its examples."""
    chain = run.chains[record.variant][record.case_id, record.sample]
    earlier = [f"- {it.label}" for it in chain[: chain.index(record)] if it.enters_history]
    variant = run.variant_of(record)
    parts = {
        "THE PROMPT": prompt_text(record.prompt) if record.prompt else _batch(_step_of(record, run)),
        "EARLIER LABELS OF THIS CASE": "\n".join(earlier),
        "THE INSTRUCTION": variant.instruction if variant else "",
        "EXAMPLE LABELS": "\n".join(f"- {it.label}" for it in variant.examples) if variant else "",
    }
    return "\n\n".join(f"{heading}\n{text.strip()}" for heading, text in parts.items() if text)
