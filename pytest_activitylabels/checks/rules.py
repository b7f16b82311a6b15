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
    r"\b(?:this|these|following|below|above|chat|conversation|thread|diff|words?|characters|concise|short|brief"
    r"|(?:output|return|provide|with) only)\b",
    re.IGNORECASE,
)
_READS_AS_A_RULE = re.compile(
    rf"\b(?:{_PRODUCT}|words|characters|emojis?|language|json|markdown|quot\w+|punctuation|tense)\b"
    r"|^\W*(?:do not|don't|never|always|only|avoid|keep|use|reply|respond|return|you are)\b",
    re.IGNORECASE,
)
_GIVES_EXAMPLES = re.compile(
    r"^\W*(?:(?:\w+ )?examples?\b[^\n:]{0,20}|good|bad):|^\W*[#<][\w ]{0,12}examples?\b", re.IGNORECASE
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•\"“{|]|\d+[.)] )")
_HEADING = re.compile(r"\s*(?:<(?P<tag>[\w-]+)[^<>]*>|#+ |\*\*|(?=(?:\w+ ){0,3}\w+:\s*$))")
_MATERIAL_HEADING = re.compile(
    r"chat|conversation|histor|message|transcript|input|text|diff|changes|calls|query|question|content|user|document"
    r"|description"
)
_MATERIAL_LINE = re.compile(
    r"\W*(?:user|human|customer|assistant|ai|intent|reasoning|goal|action|command|prompt|input|text|query|message"
    r"|description)(?: ?\([^\n:]{0,30}| \w+)?:|diff --|@@ |- [\w.:/-]+\((?![\w-]+\)!?: )",
    re.IGNORECASE,
)
_TRANSCRIPT = re.compile(r"\W*(?:user|human):|.{0,20}(?:chat|conversation|transcript)", re.IGNORECASE)
_RULES_HEADING = re.compile(r"(#+) (?:rules|guidelines|instructions|examples|output)\W*", re.IGNORECASE)
_DIFF_LINE = re.compile(r"[ +\\-]|@@ |diff --")
_FENCE = re.compile(r'---+|===+|```|"""')


def split_by_wording(prompt: str) -> Parts:
    """Take for rules whatever surrounds the material, if the prompt says what to write or wraps a transcript.

    The material opens with a heading such as "### Chat", or with a line such as "User: ...". Where nothing marks it,
    each sentence is judged alone.
    """
    lines = prompt.splitlines(keepends=True)
    material = _material_lines(lines)
    around = [line for at, line in enumerate(lines) if at not in material]
    asks = any(map(_asks_for_text, around))
    if material and (asks or _TRANSCRIPT.match(lines[min(material)])):
        return joined(Piece(line, at not in material) for at, line in enumerate(lines))
    start = min(material, default=len(lines))
    parts = joined([*_loose_pieces(lines[:start], asks), Piece("".join(lines[start:]), False)])
    # A prompt that is all rules is more likely a user's message that reads like one.
    return parts if parts.material else Parts("", prompt)


def _asks_for_text(text: str) -> bool:
    return bool(_ASKS_FOR_TEXT.search(text) and _OF_THIS_CALL.search(text))


def _heads_material(line: str) -> bool:
    if not (heading := _HEADING.match(line)) or _GIVES_EXAMPLES.match(line):
        return False
    name = (heading["tag"] or line).lower()
    return bool(_MATERIAL_HEADING.search(name)) and not _asks_for_text(line) and not _READS_AS_A_RULE.search(name)


def _material_lines(lines: list[str]) -> set[int]:
    openers = [at for at, line in enumerate(lines) if _heads_material(line) or _MATERIAL_LINE.match(line)]
    examples = next((at for at, line in enumerate(lines) if _GIVES_EXAMPLES.match(line)), len(lines))
    if openers and examples < openers[0]:
        # Examples may have turns of their own. The real ones have a heading of their own, or open the last paragraph.
        last_of_each = {lines[at].partition(":")[0]: at for at in openers if _heads_material(lines[at])}
        headed = sorted(last_of_each.values())
        first = max(headed[:1] or [at for at in openers if not lines[at - 1].strip()] or openers[:1])
        openers = [at for at in openers if at >= first]
    material: set[int] = set()
    for start in openers:
        if start not in material:
            material.update(range(start, _end_of_material(lines, start)))
    return material


def _end_of_material(lines: list[str], start: int) -> int:
    """Material runs to its closing tag or fence, whatever it quotes. Without one, it runs until rules begin."""
    closing, is_diff = None, False
    for at in range(start, len(lines)):
        if at <= start + 1 and not closing and (heading := _HEADING.match(lines[at])) and heading["tag"]:
            closing = f"</{heading['tag']}>"
        if closing and closing in lines[at]:
            return at + 1
        is_diff = is_diff or (at <= start + 2 and lines[at].startswith(("diff --", "@@ ")))
        if at == start or closing:
            continue
        if start and _FENCE.fullmatch(lines[at].strip()) and lines[at].strip() == lines[start - 1].strip():
            return at
        if (section := _RULES_HEADING.fullmatch(lines[at])) and lines[start].startswith(f"{section[1]} "):
            return at
        follows_a_break = not lines[at - 1].strip() or lines[at - 1].startswith("#")
        if is_diff and follows_a_break and lines[at].strip() and not _DIFF_LINE.match(lines[at]):
            return at
        if follows_a_break and _asks_for_text(lines[at]) and not _MATERIAL_LINE.match(lines[at]):
            return at
    return len(lines)


def _loose_pieces(lines: list[str], asks: bool) -> Iterator[Piece]:
    """A sentence is a rule if it reads as one, and a list belongs to the rule or the examples that it follows."""
    in_list = is_heading = False
    for line in lines:
        if _GIVES_EXAMPLES.match(line) or (in_list and (_LIST_ITEM.match(line) or not line.strip())):
            pieces = [Piece(line, True)]
        else:
            reads_as_a_rule = (asks and (_asks_for_text(it) or _READS_AS_A_RULE.search(it)) for it in _cut(line))
            pieces = list(map(Piece, _cut(line), map(bool, reads_as_a_rule)))
        # A blank line ends a list, but may stand between a heading and its list.
        in_list = pieces[-1].is_rule and (bool(line.strip()) or is_heading)
        is_heading = bool(_HEADING.match(line))
        yield from pieces
