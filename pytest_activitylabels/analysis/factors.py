"""What differs between two variants, so that a result can be put down to one thing, or is known not to be."""

import difflib
import re
from dataclasses import dataclass

from ..corpus.instructions import split_sentences
from ..corpus.variants import Variant
from ..support.text import shortened

# Past this, a word diff would be slow and unreadable, and whole lines are compared.
_MOST_WORDS = 3000


@dataclass(frozen=True)
class Factors:
    changes: list[str]
    """One line for each factor."""
    old_instruction: str
    new_instruction: str

    @property
    def warning(self) -> str:
        if len(self.changes) > 1:
            return f"They differ in {len(self.changes)} factors, so no effect can be put down to any one."
        return "" if self.changes else "The requests are the same, so any difference is chance or the model."

    def word_diff(self) -> list[tuple[str, str]]:
        """Pieces of text, each `equal`, `delete` or `insert`."""
        texts = self.old_instruction, self.new_instruction
        piece = r"\S+\s*" if max(len(text.split()) for text in texts) <= _MOST_WORDS else r".*\n?"
        old, new = (re.findall(piece, text + " ") for text in texts)
        pieces = []
        for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            if kind != "insert":
                pieces.append(("equal" if kind == "equal" else "delete", "".join(old[start:end])))
            if kind in ("insert", "replace"):
                pieces.append(("insert", "".join(new[new_start:new_end])))
        return pieces


def factors(old: Variant, new: Variant) -> Factors:
    changes = _sentence_changes(old, new)
    for name, before in old.settings.items():
        if (after := new.settings[name]) != before:
            if name == "examples":
                changes.append(f"example turns changed ({len(before)} → {len(after)})")
            elif name in ("framing", "template", "prompt", "parse", "request"):
                changes.append(f"{name} changed")
            else:
                changes.append(f"{name} {before} → {after}".replace("None", "unset"))
    return Factors(changes, old.instruction, new.instruction)


def _sentence_changes(old: Variant, new: Variant) -> list[str]:
    if old.instruction == new.instruction:
        return []
    tables = [old.sentences, new.sentences]
    if any("s1" in table or not table for table in tables) and new.ablation_of != old.name:
        # A table's pieces may hold several sentences, so both sides are cut in the same way.
        tables = [split_sentences(old.instruction), split_sentences(new.instruction)]
    before, after = ({text: name for name, text in table.items()} for table in tables)

    def named(text: str, names: dict[str, str]) -> str:
        quoted = f"“{shortened(text, 120)}”"
        return quoted if re.fullmatch(r"s\d+", names[text]) else f"{names[text]} {quoted}"

    dropped = [named(text, before) for text in before if text not in after]
    added = [named(text, after) for text in after if text not in before]
    changes = [f"{gone} became {come}" for gone, come in zip(dropped, added, strict=False)]
    changes += [f"dropped {it}" for it in dropped[len(added) :]] + [f"added {it}" for it in added[len(dropped) :]]
    kept = [text for text in after if text in before]
    blocks = difflib.SequenceMatcher(
        None, [text for text in before if text in after], kept, False
    ).get_matching_blocks()
    stayed = {text for block in blocks for text in kept[block.b : block.b + block.size]}
    if moved := [named(text, after) for text in kept if text not in stayed]:
        changes.append(f"moved {', '.join(moved)}")
    return changes or ["white space in the instruction changed"]
