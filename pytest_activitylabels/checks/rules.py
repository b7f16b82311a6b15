"""Many products put their rules in the user's message. This module tells those rules from the material.

Where the step holds the material, the rules are whatever else a template or a builder wrote. A captured prompt has only
its headings and its wording to go by.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from .text import bare_words, unescaped


class Piece(NamedTuple):
    text: str
    is_rule: bool


class Parts(NamedTuple):
    rules: str
    material: str


def joined(pieces: Iterable[Piece]) -> Parts:
    runs: dict[bool, list[str]] = {True: [], False: []}
    for is_rule, run in groupby(pieces, key=lambda piece: piece.is_rule):
        runs[is_rule].append("".join(piece.text for piece in run))
    return Parts("\n".join(runs[True]).strip(), "\n".join(runs[False]).strip())


_PIECE_END = re.compile(r"\n+|[.!?:] +|[。！？：]")
_INTRODUCES = re.compile(r"[^\w\n]*(?:\w+ )?\w+[:：>]\W*|#+ .*\s*")
_SHORTEST_VALUE = 12


def _cut(text: str, more_cuts: Iterable[int] = ()) -> list[str]:
    """Cut a text after each line, sentence and colon. The pieces add up to the text."""
    cuts = {0, len(text), *more_cuts, *(end.end() for end in _PIECE_END.finditer(text))}
    return [text[start:end] for start, end in pairwise(sorted(cuts))]


def split_by_values(prompt: str, values: Sequence[str], whole_step: str) -> Parts:
    """Take each piece that the step does not hold for a rule.

    Pieces are compared by pairs of words, since a builder may clip, escape or rearrange what it shows. The prompt is
    also cut around each of `values`, which may stand in the middle of a rule.
    """
    words = bare_words(whole_step)
    known = {*pairwise(words), *((word,) for word in words)}
    places = ((prompt.find(value), len(value)) for value in values if len(value) >= _SHORTEST_VALUE)
    texts = _cut(prompt, (cut for start, size in places if start >= 0 for cut in (start, start + size)))
    pieces, is_rule = [], True
    for text in reversed(texts):
        words = bare_words(unescaped(text))
        grams = list(pairwise(words)) if len(words) > 1 else [tuple(words)]
        is_known = 2 * sum(gram in known for gram in grams) >= len(grams)
        # A heading, like a piece with no words, goes with whatever follows it.
        if words and not _INTRODUCES.fullmatch(text):
            is_rule = not is_known
        pieces.append(Piece(text, is_rule and not is_known))
    return joined(reversed(pieces))


_PRODUCT = r"titles?|labels?|head(?:er|ing|line)s?|summary|subject|commit messages?|branch names?|status line"
_ASKS_FOR_TEXT = re.compile(
    rf"\b(?:generat|creat|writ|giv|provid|produc|suggest|craft|mak|com|repl|respond|return|output|need)\w*\b"
    rf"[^.\n]{{0,80}}\b(?:{_PRODUCT})\b|\b(?:summari[sz]e|sum up|name|title|label|describe) (?:this|these|the)\b",
    re.IGNORECASE,
)
# A user may ask for a title too, but seldom speaks of the prompt's own material or of a length.
_OF_THIS_CALL = re.compile(
    r"\b(?:this|these|following|below|above|chat|conversation|thread|diff|words?|characters|concise|short|brief)\b",
    re.IGNORECASE,
)
_READS_AS_A_RULE = re.compile(
    rf"\b(?:{_PRODUCT}|words|characters|emojis?|language|json|markdown|quot\w+|punctuation|tense)\b"
    r"|^\W*(?:do not|don't|never|always|only|avoid|keep|use|reply|respond|return|you are)\b",
    re.IGNORECASE,
)
_GIVES_EXAMPLES = re.compile(r"(?:^|(?<=\. ))\W*(?:(?:\w+ )?examples?\b[^\n:]{0,20}|good|bad):", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\s*(?:[-*•\"“{]|\d+[.)] )")
_HEADING = re.compile(r"\s*(?:<(?P<tag>[\w-]+)[^<>]*>|(?P<marked>#+ |\*\*)|(?=(?:\w+ ){0,3}\w+:\s*$))")
_RULES_HEADING = re.compile(r"task|job|guideline|rule|instruction|requirement|constraint|format|style|output|reply")
_MATERIAL_HEADING = re.compile(
    r"chat|conversation|histor|message|transcript|input|text|diff|changes|calls|query|question|content|user|document"
)
_MATERIAL_LINE = re.compile(
    r"\W*(?:user|human|customer|assistant|ai|intent|goal|action|command)\b[^\n:]{0,30}:|diff --|@@ |- [\w.:/-]+\(",
    re.IGNORECASE,
)


def split_by_wording(prompt: str) -> Parts:
    """Take for rules the sections with a heading such as "Guidelines", and the sentences that say what to write."""
    parts = joined(_pieces_by_wording(prompt.splitlines(keepends=True)))
    # A prompt that is all rules is more likely a user's message that reads like one.
    return parts if parts.material else Parts("", prompt)


def _asks_for_text(text: str) -> bool:
    return bool(_ASKS_FOR_TEXT.search(text) and _OF_THIS_CALL.search(text))


def _section_under(line: str, has_rules: bool) -> str | None:
    if not (heading := _HEADING.match(line)):
        return None
    name = (heading["tag"] or line).lower()
    if "example" in name or (has_rules and _RULES_HEADING.search(name)):
        return "rules"
    return "material" if _MATERIAL_HEADING.search(name) and not _asks_for_text(line) else None


def _pieces_by_wording(lines: list[str]) -> Iterator[Piece]:
    has_rules = any(_asks_for_text(line) and not _MATERIAL_LINE.match(line) for line in lines)
    headings = [_section_under(line, has_rules) for line in lines]
    last_material_heading = max((at for at, it in enumerate(headings) if it == "material"), default=-1)
    section, closing_tag, seen_rules = None, "", False
    for at, (line, heading) in enumerate(zip(lines, headings, strict=True)):
        starts_paragraph = at > 0 and not lines[at - 1].strip()
        if closing_tag:
            pass  # Only its closing tag ends a section, whatever headings a chat may quote.
        elif heading and not (section == "material" and (seen_rules or line.lstrip()[0] not in "#*<")):
            section = heading
            closing_tag = _closing_tag(line)
        elif _MATERIAL_LINE.match(line) and not (section == "rules" and at < last_material_heading):
            section = "material"
        elif section == "material":
            section = None if starts_paragraph and _asks_for_text(line) else section
            closing_tag = _closing_tag(line) if heading == "material" else ""
        elif _GIVES_EXAMPLES.search(line):
            section, heading = "rules", "rules"
        elif section == "rules" and not _LIST_ITEM.match(line) and line.strip() and not headings[at - 1]:
            section = None if starts_paragraph or at > last_material_heading else section
        pieces = [Piece(line, section == "rules")] if section else list(_loose_pieces(line, has_rules))
        seen_rules = seen_rules or any(piece.is_rule for piece in pieces)
        yield from pieces
        if closing_tag and closing_tag in line:
            section, closing_tag = None, ""


def _closing_tag(line: str) -> str:
    heading = _HEADING.match(line)
    return f"</{heading['tag']}>" if heading and heading["tag"] else ""


def _loose_pieces(line: str, has_rules: bool) -> Iterator[Piece]:
    """Judge each sentence of a line that stands under no heading."""
    for text in _cut(line):
        yield Piece(text, has_rules and bool(_asks_for_text(text) or _READS_AS_A_RULE.search(text)))
