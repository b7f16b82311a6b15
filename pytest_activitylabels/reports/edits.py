"""An edit is what changed in a variant. This module describes it in words, and as the rows of a diff."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ..analysis.compare import Comparison
from ..analysis.factors import QUOTED_LENGTH, DiffLine, Factors, diff_lines, from_the_difference, words_to_diff
from ..analysis.verdicts import Shown
from ..corpus.prompt import HISTORY_HEADING, Prompt, prompt_text
from ..records.record import Record
from ..support.secrets import redact
from ..support.text import counted, shortened

_MOST_DIFF_ROWS = 40
_LONGEST_DIFF_LINE = 1000
_LONGEST_KEPT_LINE = 200
_MOST_PROMPT_CHANGES = 3
_SHORTEST_LABEL_MASKED = 4


class DiffRow(NamedTuple):
    """A row's `kind` is kept, dropped, added or gap. Each piece of its text is paired with whether it changed."""

    kind: str
    pieces: list[tuple[str, bool]]


@dataclass
class Edit:
    factors: Factors
    comparison: Comparison | None = None
    """Its chains supply a prompt from each side, which is the only way to show an edit that was made in code."""
    at_fault: Sequence[Shown] = ()
    """The prompt is taken from the case of one of these labels, if possible."""

    @property
    def changes(self) -> list[str]:
        """Describe the edit with a line for each change."""
        place, lines = self.prompt_diff
        changed = [line for line in lines if line.old != line.new][:_MOST_PROMPT_CHANGES]
        return [*self.factors.changes, *(f"in the prompt of {place}, {_described(line)}" for line in changed)]

    @property
    def wording_rows(self) -> list[DiffRow]:
        return _diff_rows(self.factors.diff())

    @property
    def prompt_rows(self) -> list[DiffRow]:
        return _diff_rows(self.prompt_diff[1])

    @cached_property
    def prompt_diff(self) -> tuple[str, list[DiffLine]]:
        """Return the name of one step whose prompt changed, and its lines."""
        if not (self.comparison and self.factors.beyond_wording):
            return "", []
        cases = {shown.new.case_id for shown in self.at_fault}
        blocks = self.comparison.pairs.blocks
        for case in sorted(blocks, key=lambda case: case not in cases):
            old, new = (rows[0].source for rows in blocks[case])
            for at in range(min(len(old), len(new))):
                before, after = _prompt_without_history(old, at), _prompt_without_history(new, at)
                if before and after and before != after:
                    place = new[at].place.rpartition(" #")[0]
                    return place, diff_lines(redact(before).splitlines(), redact(after).splitlines())
        return "", []


def prompt_pieces(prompt: Prompt | None) -> list[str]:
    """Cut a prompt into the history's heading, each earlier label and the body, so that the page stores each once.

    No other cut is made, since one might fall inside a secret and hide it from redaction.
    """
    if isinstance(prompt, list):
        return ["\n\n".join(f"{message['role']}: {prompt_text([message])}" for message in prompt)]
    if prompt and prompt.startswith(HISTORY_HEADING) and "\n\n" in prompt:
        history, _, body = prompt.partition("\n\n")
        return [*history.split("\n- "), body]
    return [prompt] if prompt else []


def _prompt_without_history(chain: Sequence[Record], at: int) -> str:
    """Earlier labels differ between two draws without any edit, so they are left out or masked."""
    text = "".join(prompt_pieces(chain[at].prompt)[-1:])
    for label in sorted((it.label or "" for it in chain[:at]), key=len, reverse=True):
        if len(label) >= _SHORTEST_LABEL_MASKED:
            text = text.replace(label, "[an earlier label]")
    return text


def _described(line: DiffLine) -> str:
    old, new = (f"“{text}”" for text in from_the_difference(line.old or "", line.new or "", QUOTED_LENGTH))
    return f"added {new}" if line.old is None else f"dropped {old}" if line.new is None else f"{old} became {new}"


def _diff_rows(lines: Sequence[DiffLine]) -> list[DiffRow]:
    """Return each changed line with one kept line on either side, or nothing if no line changed."""
    changed = {at for at, line in enumerate(lines) if line.old != line.new}
    rows: list[DiffRow] = []
    for is_near, group in groupby(range(len(lines)), lambda at: bool(changed & {at - 1, at, at + 1})):
        nearby = [lines[at] for at in group]
        if is_near or len(nearby) == 1:
            rows += [row for line in nearby[:_MOST_DIFF_ROWS] for row in _rows_of(line)]
        else:
            rows.append(_gap(counted(len(nearby), "unchanged line")))
    if len(rows) >= _MOST_DIFF_ROWS:
        rows[_MOST_DIFF_ROWS:] = [_gap("The diff is cut here. Choose a label to read its whole prompt.")]
    return rows if changed else []


def _gap(text: str) -> DiffRow:
    return DiffRow("gap", [(text, False)])


def _rows_of(line: DiffLine) -> Iterator[DiffRow]:
    if line.old == line.new or line.old is None or line.new is None:
        kind = "added" if line.old is None else "dropped" if line.new is None else "kept"
        most = _LONGEST_KEPT_LINE if kind == "kept" else _LONGEST_DIFF_LINE
        yield DiffRow(kind, [(shortened(line.old or line.new or "", most), False)])
        return
    before, after = map(words_to_diff, from_the_difference(line.old, line.new, _LONGEST_DIFF_LINE))
    steps = SequenceMatcher(None, before, after).get_opcodes()
    yield DiffRow("dropped", [("".join(before[start:end]), tag != "equal") for tag, start, end, _, _ in steps])
    yield DiffRow("added", [("".join(after[start:end]), tag != "equal") for tag, _, _, start, end in steps])
