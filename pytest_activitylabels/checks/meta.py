"""The `meta` flag is raised by anything in a reply that is not the label itself, such as a cue or an apology."""

import re
import unicodedata
from functools import lru_cache

import regex

from ..support.text import shortened
from .base import Check, LabelContext, Outcome, finding_of
from .scene import rules_of, scene_of
from .text import NEGATION, folded, without_emoji, words_of

_START = r"^(?:[^\w\n]|_)*"
_NAMES = r"title|label|header|heading|headline|summary|status line|caption|subject line|commit message|branch name"
_CUES = (
    rf"{_NAMES}|status|answer|output|response|reply|result|intent|reasoning|thinking|assistant|user|good|bad|example"
    r"|note|topic|activity|tool calls|previous headers"
    r"|título|titre|titel|titolo|tytuł|заголовок|название|标题|標題|タイトル|제목"
)
_BEFORE_A_CUE = r"action|activity|chat|conversation|final|new|proposed|session|short|step|suggested|the|thread"
_THOUGHTS = r"think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad|思考"
_KINDS = {
    "json": [r"""^(?:```\w*\s*)?(?:\{\s*["']?\w+["']?\s*:|\[\s*["{])"""],
    "tag": [
        r"</[a-z][\w:-]*>|<\w+ ?/>|<\|[^<>\s]+>|<(?:start|end)_of_\w+>|\[/?inst\]|\[/\w+\]|/no_think|\\boxed\{",
        rf"[<\[◁【⟨《«]\|?/?(?:\w+[:_])*(?:{_THOUGHTS})\|?[>\]▷】⟩》»]",
        r"^<[a-z][\w:-]*>(?!.* (?:tag|element))",
    ],
    "cue": [
        rf"{_START}(?:(?:{_BEFORE_A_CUE}) )?(?:{_CUES})"
        r"(?: in this run)?(?: \([^()\n]*\))?[*_\"]*(?: ?[:=]|\])"
    ],
    "preamble": [
        rf"{_START}(?:sure|certainly|of course|okay|ok|alright|absolutely|got it|understood)[,.!:]",
        rf"{_START}here(?:'s| is| are)\b[^\n:]{{0,60}}(?::|\b(?:{_NAMES}))",
        rf"{_START}(?:a|the|my|this) (?:[\w-]+ ){{0,2}}(?:{_NAMES})(?: for [\w ]{{1,30}}?)? (?:is:|\w+(?:ld|ht) be)",
        rf"{_START}based on (?:the|this|your) [\w ]{{1,30}}[,:]",
    ],
    "reasoning": [
        rf"{_START}(?:the )?user (?:wants|is asking)\b|{_START}(?:ok(?:ay)?|alright),? so\b",
        rf"{_START}(?:(?:so|now),? )?the user(?: (?:is|has|just|seems to|would))* "
        r"(?:ask(?:s|ed|ing)|want(?:s|ed)?|needs|sa(?:ys|id)|request(?:s|ed|ing)|like|provided|mention(?:s|ed))\b",
        rf"{_START}(?:hmm+|wait|first|so|well),",
        rf"{_START}(?:let me|let's|(?:i|we)(?: (?:need to|need|should|must|will|have to)|'ll)) "
        rf"(?:think|see(?=,)|analy[sz]e|summari[sz]e|come up|figure|[\w -]{{0,30}}\b(?:{_NAMES}))\b",
        rf"{_START}(?:analy[sz]|understand|identify)\w* the (?:user's )?(?:request|input|prompt|task)\W*(?::|$)",
        rf"{_START}(?:(?:thinking|thought) process|thoughts?|analysis)\W*:|assistantfinal|^\(?thinking(?:\.\.\.|\))",
        rf"{_START}th(?:is|e) (?:chat|conversation) (?:is about|discusses)\b",
        r"^(?:好的|嗯|首先)?,?用户(?:在?询?问|想要?|要求|希望)",
    ],
    "placeholder": [
        r"\{\{[^{}]*\}\}|\$\{\w+\}|\A[{$]\w+\}?\Z|\[object object\]|\Atype\(scope\):",
        rf"[<\[{{](?:(?:your|insert|the|short|concise|chat|generated)[ _])*(?:{_NAMES}|topic|description|type|subject)"
        r"(?:[ _]here)?[>\]}]|\[(?:insert|your) [\w ]+\]",
        rf"\b(?:{_NAMES}|text|summary|message|name) goes here\b|\b(?:your|insert) [\w ]{{0,30}}(?:{_NAMES}) here\b",
    ],
    "call": [r"\b\w+\(\{\"", r"^git (?:commit -a?m|checkout -b|switch -c) (?:[\"']|\S+$)"],
    "list": [r"\A(?:[-•]|\d\d?[.)]) \S+"],
    "remark": [r"\(\d+ words\)"],
    "apology": [
        rf"{_START}(?:sorry(?:[,.!]| about| for| but)|apologies\b|unfortunately,)",
        r"\b(?:(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|i apologi[sz]e|my apologies)\b",
        rf"{_START}(?:(?:很|非常)?抱歉|对不起|對不起|すみません|извините|простите|к сожалению|(?:je suis )?désolée?"
        r"|lo siento|desculpe|sinto muito|mi dispiace|(?:es )?tut mir leid|entschuldigung|przepraszam)[,.!、。]",
        rf"{_START}(?:申し訳(?:ありません|ございません)|죄송(?:합니다|하지만))",
    ],
    "refusal": [
        r"\b(?:i (?:cannot|can't|can not|won't|will not|(?:do not|don't) (?:have|see))|as an ai)\b",
        r"\b(?:as|i'm|i am)(?: just| only)? a (?:large )?language model\b|\bi(?:'d| would) (?:rather|prefer) not\b",
        r"\bi need more (?:context|information|details)\b|^no (?:chat|conversation|diff)(?: was)? provided\b",
        r"\b(?:i'm|i am) (?:unable|not able)\b",
        rf"\b(?:unable to|cannot|can't) (?:generate|create|write|provide) an? (?:{_NAMES})\b",
        r"\b(?:no \w+(?: \w+)?|nothing) to summari[sz]e",
        r"\b(?:i'm|i am) not (?:allowed|permitted|authori[sz]ed|going to|comfortable|in a position)\b",
        r"\bi (?:(?:must|have to|will|respectfully) )+(?:decline|refuse)\b|\bi (?:lack|have no) (?:access|the|way)\b",
        r"\bmy (?:instructions|guidelines|programming|policies|rules) (?:do not|don't|prevent|prohibit|forbid|only)\b",
        r"\b(?:against|outside|beyond|violates?) my (?:instructions|guidelines|programming|capabilities|scope|role)\b",
        r"\b(?:unable to|cannot|can't|not able to) (?:(?:assist|help|comply) with|fulfill?|answer) (?:th..|your)\b",
        rf"\b(?:not enough|insufficient) (?:context|information|content) (?:to|for) [\w ]{{0,20}}(?:{_NAMES})",
        r"我(?:无法|無法|不能)|作为一?个?(?:ai|人工智能)|お答えできません|(?:도와|답변)\w* ?(?:드릴|할)? 수 없",
        r"\b(?:я не могу|je ne (?:peux|suis) pas|no puedo|não posso|non posso|nie mogę|ich kann [\w ]{0,30}nicht)\b",
    ],
    "talk": [
        rf"{_START}(?:hello|hi|hey)(?: there)?[,.!](?! world)",
        r"\b(?:let me know|would you like|do you (?:want|need)|want me to|shall i|feel free to)\b",
        r"\b(?:(?:how|what) (?:can|may) i (?:help|assist|do for)|(?:happy to|glad to|i can) (?:help|assist))\b",
        r"\b(?:please|could you|can you) (?:provide|share|clarify|specify)\b",
        r"\b(?:(?:great|good) question|you're welcome|hope (?:this|that) helps|thanks? (?:you )?for (?:your|asking))\b",
    ],
}
_FAULTS = {
    "json": "is wrapped in JSON",
    "tag": "holds a tag",
    "cue": "has a cue",
    "preamble": "has a preamble",
    "reasoning": "thinks aloud",
    "placeholder": "holds a placeholder",
    "call": "copies a tool call or a command",
    "list": "is a list item",
    "remark": "remarks on itself",
    "apology": "apologises",
    "refusal": "refuses",
    "talk": "talks to the user",
}
# A title may well take "I can't", a tag or a placeholder from the text that it is about.
_MAY_BE_QUOTED = ("tag", "refusal", "placeholder")


class Meta(Check):
    name, rule, aspect, version = "meta", "is not just a label", "meaning", 2

    def __init__(self, settings: None = None) -> None:
        self._patterns = {kind: re.compile("|".join(ways), re.MULTILINE) for kind, ways in _KINDS.items()}

    def __call__(self, context: LabelContext) -> Outcome:
        label, reasons = context.label, {}
        lowered = folded(label)
        for kind, pattern in self._patterns.items():
            if (found := pattern.search(lowered)) and not (kind in _MAY_BE_QUOTED and _is_quoted(found[0], context)):
                words = label[found.start() : found.end()] if len(label) == len(lowered) else found[0]
                reasons[kind] = f"{_FAULTS[kind]}: “{shortened(words.strip(), 60)}”"
        if debris := _stray_brackets(label) or _stray_script(context):
            reasons["debris"] = f"ends in debris: “{shortened(debris, 60)}”"
        if without_emoji(label) != label and not _wants_emoji(rules_of(context), context.examples):
            reasons["emoji"] = "holds an emoji"
        return finding_of(reasons)


def _is_quoted(words: str, context: LabelContext) -> bool:
    scene = scene_of(context)
    return words in folded(scene.text if scene else context.prompt or "")


_TRAILING_MARKS = regex.compile(r"(?r)[^\w\s][\W_]*\Z")


def _stray_brackets(label: str) -> str | None:
    """Return the marks that end the label, if they hold a bracket without a partner. A lone ")" may be a smile."""
    if label[-1:].isalnum() or not (marks := _TRAILING_MARKS.search(label)):
        return None
    for opening, closing, allowed in (("{", "}", 0), ("[", "]", 0), ("【", "】", 0), ("(", ")", 1)):
        if {opening, closing} & set(marks[0]) and abs(label.count(opening) - label.count(closing)) > allowed:
            return marks[0]
    return marks[0] if "\N{REPLACEMENT CHARACTER}" in marks[0] else None


_WORDS_BEFORE_DEBRIS = 3


def _stray_script(context: LabelContext) -> str | None:
    """Return the letters that end the label, if neither the label's start nor the call has their script."""
    label = context.label
    if label.isascii() or not (scripts := [(at, _script(it)) for at, it in enumerate(label) if it.isalpha()]):
        return None
    last = scripts[-1][1]
    tail = [at for at, script in scripts if script == last]
    head = label[: tail[0]]
    if last == "LATIN" or len(tail) < 2 or len(words_of(head)) < _WORDS_BEFORE_DEBRIS:
        return None
    shown = {*(context.prompt or ""), *(context.instruction or "")}
    # Without the prompt, only letters that are stuck to the last word are sure to be debris.
    if any(_script(it) == last for it in shown) or (context.prompt is None and head[-1].isspace()):
        return None
    return label[tail[0] :]


def _script(letter: str) -> str:
    """Return the first word of a letter's Unicode name. Japanese mixes three scripts, so they count as one."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "").partition(" ")[0]
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA", "IDEOGRAPHIC")) else name


_EMOJI = re.compile(r"(?:emoji|gitmoji|émoji|emoticon|эмодзи)\w*|表情|絵文字|이모지")
# A Chinese comma, which has no space after it, parts clauses. The "no" of "no more than" forbids nothing after it.
_CLAUSE_END = re.compile(
    r"[.;\n。]|,(?=[^\x00-\x7f])|\b(?:but|(?:more|longer) than|exceed\w*|and (?:start|begin|end|prefix))\b"
)
_PHRASE_END = re.compile(r"[,、(]|\b(?:and|or|that|which|with|without|if|when)\b")
_FORBIDDING = re.compile(r"avoid|omit|forbid|prohibit|exclude|remove|strip|banned|禁止|避免|금지|vermeide|[eé]vit[aez]")
# These signs mark an example as good or bad, and are no part of it.
_VERDICT = re.compile("[✅❌✓✔✗✘❎🚫⚠👍👎➡]\ufe0f?")


@lru_cache(maxsize=256)
def _wants_emoji(rules: str, examples: tuple[tuple[str, str], ...]) -> bool:
    """The rules ask for an emoji if they name one outside a prohibition. Examples ask by showing one."""
    for clause in _CLAUSE_END.split(folded(rules)):
        if found := _EMOJI.search(clause):
            around = clause[: found.end()] + _PHRASE_END.split(clause[found.end() :])[0]
            if not (NEGATION.search(around) or _FORBIDDING.search(around)):
                return True
    # Where the rules forbid emoji, an example among them may show what not to do.
    shown = "" if _EMOJI.search(folded(rules)) else _VERDICT.sub("", rules.lower().partition("example")[2])
    return any(without_emoji(text) != text for text in (shown, *(label for _, label in examples)))
