"""An edit changes one factor of a variant. `--ablate` measures each edit, and `optimize` races them first."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .variants import Variant


class PromptEdit(NamedTuple):
    name: str
    """A short name for tables, as in `no-format`."""
    subject: str
    """`subject` is the part that changes, such as `history`. Two edits of one part cannot be combined."""
    apply: Callable[[Variant], Variant]


def neighbours(variant: Variant) -> list[Variant]:
    """Return the variants that are one edit away from this one."""
    return [edited(variant, [edit]) for edit in single_edits(variant)]


def edited(variant: Variant, edits: list[PromptEdit]) -> Variant:
    """Apply the edits in order. The result is named after them, as in `shipping~no-bad+history-0`."""
    name = f"{variant.name}~{'+'.join(edit.name for edit in edits)}"
    result = variant.changed(name=name, ablation_of=variant.name, renamed_from=None)
    for edit in edits:
        result = edit.apply(result)
    return result


def single_edits(variant: Variant) -> list[PromptEdit]:
    """Return the edits that drop a sentence, move one to the end, or change how many earlier labels are shown."""
    names = list(variant.sentences)
    edits = []
    for name in names if len(names) > 1 else ():
        edits.append(PromptEdit(f"no-{name}", f"sentence {name}", partial(_dropped, name)))
        if name != names[-1]:
            edits.append(PromptEdit(f"{name}-last", f"sentence {name}", partial(_moved_last, name)))
    for history in (0, 3, "all"):
        if history != variant.history:
            edits.append(PromptEdit(f"history-{history}", "history", partial(Variant.changed, history=history)))
    return edits


def _dropped(dropped: str, variant: Variant) -> Variant:
    """Cut the sentence out of the text, since joining the others anew would change the line breaks between them."""
    text, end = variant.instruction, 0
    others = {name: sentence for name, sentence in variant.sentences.items() if name != dropped}
    for name, sentence in variant.sentences.items():
        start = text.index(sentence, end)
        end = start + len(sentence)
        if name == dropped:
            return variant.changed(instruction=(text[:start] + text[end:].lstrip()).rstrip(), sentences=others)
    raise KeyError(dropped)


def _moved_last(name: str, variant: Variant) -> Variant:
    rest, sentence = _dropped(name, variant), variant.sentences[name]
    return rest.changed(
        instruction=f"{rest.instruction} {sentence}".lstrip(), sentences=rest.sentences | {name: sentence}
    )
