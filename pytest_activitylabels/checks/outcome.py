"""These two flags ask whether a header says how its calls turned out. Both read English."""

import re
from functools import lru_cache
from itertools import pairwise, takewhile

from ..support.text import shortened
from .base import Finding, LabelContext, Leniency, Outcome, finding_of
from .scene import Scene, SceneCheck
from .text import bare_words, plain_words, stem, topics_of, word_set
from .ungrounded.changes import CHANGING, may_change_something

_IRREGULAR_PAST = word_set("""
    began bought brought built cut dug found gave got kept made paid put ran read rebuilt reran reset rewrote saw sent
    set shut sold split took undid went wrote written
""")
# These verbs say what was tried, and nothing of how it went.
_LOOKING = word_set("""
    analysed analyzed asked assessed attempted audited began browsed checked considered consulted dug evaluated examined
    executed exercised explored grepped hunted inspected investigated kicked looked probed queried ran rechecked reran
    researched retried reviewed running scanned scrolled searched skimmed sought started studied surveyed tested tried
    viewed
""")
# These verbs bring something back, so a label that names it has an outcome.
_FETCHING = word_set("""
    accessed collected compared displayed fetched gathered listed loaded navigated opened paged printed pulled read
    requested retrieved
""")
# These verbs report a finding, which may well be a failure.
_FINDING = word_set("""
    blamed caught concluded confirmed counted demonstrated detected determined diagnosed discovered encountered
    established exposed flagged found got hit identified isolated learned located measured narrowed noted noticed
    observed pinpointed proved reached received replicated reported reproduced revealed ruled saw showed spotted
    surfaced traced triggered tripped uncovered verified
""")
# These verbs of finding suggest that a check ran to its end.
_VOUCHING = word_set("confirmed counted measured proved verified")
_MENDED = word_set("corrected fixed patched repaired resolved solved")
_DONE = _MENDED | word_set("""
    added applied built created deployed done finished installed issued merged published pushed saved sent updated
    uploaded
""")
_SUCCESS = word_set("""
    clean cleanly complete completed correctly green healthy pass passed passes passing succeeded succeeds success
    successful successfully worked working works
""")
_STATING = word_set("is are was were has have had")
# These words make a request a question, which a failure may answer.
_ASKING = word_set("how if sure that what what's when where whether which who why")
_DEED_END = re.compile(
    r"[,;:(—–]| - |\b(?:but|and|yet|though|still|then|before|until|that|which|with|despite|was|is)\b"
)
_DENYING = word_set("no not nothing only unsuccessfully zero")

_PLAIN_TROUBLE = (
    r"no|not|never|none|nothing|zero|cannot|but|except|\w+n't|unable|unsucc\w+|failed|fails|failures?|errored|crash\w*"
    r"|denied|refused|rejected|declined|time[d ]*out"
)
_TROUBLE = re.compile(
    rf"\b(?:{_PLAIN_TROUBLE}|only|still|already|too|red|down|out of|gone|stuck|instead|again|40[0-9]|429|50[0-4]"
    r"|\d+ of \d+|pass rate|wrong|without|(?:full|short|empty)$|\w*(?:error|exception)s?|ran into|sold out"
    r"|(?:up|back) empty|gave up|in vain|dead end|non-?existent|stale|die[sd]|raises|throws"
    r"|mis(?:nam|spel|typ|tak|conf)\w*"
    r"|un(?:a[uv]|re[acs]|def|decl|known|supp|health|exp|match|met|paid|bound|chang|term|clos|used)\w*"
    r"|in(?:valid|suff|compat|compl|elig|corr)\w*"
    r"|(?:fail|den[iy]|refus|reject|declin|block|miss|lack|need|requir|brok|break|abort|stopp|halt|stall|kill|expir"
    r"|exceed|exhaust|forbid|prevent|conflict|bounc|throttl|corrupt|problem|partial|skipp|await|pending|lost|absent"
    r"|limit|mismatch|interrupt|exit|traceback|shortage|shortfall|malform|segfault|panic|threw|persists|reproduces"
    r"|stumbl|chok|botch|derail)\w*)\b"
)
_IS_PLAIN_TROUBLE = re.compile(_PLAIN_TROUBLE)
_NO_TROUBLE = re.compile(r"\b(?:with no|without(?: any)?|no|zero|0) (?:errors?|failures?|problems?|issues?)\b")


def tells_of_trouble(label: str, known: str = "") -> bool:
    """Say whether the label has a word of trouble.

    A word of `known` names the task, as in "Sent the pending order", and counts only if it is as plain as "failed".
    """
    found = _TROUBLE.findall(_NO_TROUBLE.sub("", label.lower().replace("’", "'")))
    return any(_IS_PLAIN_TROUBLE.fullmatch(word) or word not in plain_words(known) for word in found)


def _is_past(word: str) -> bool:
    return word in _IRREGULAR_PAST or (word.endswith("ed") and len(word) > 4 and not word.endswith("eed"))


_CRASH = re.compile(r"Traceback|\w(?:Error|Exception)\b")
_EVERY = word_set("all both each every everywhere")


class FalseSuccess(SceneCheck):
    name, rule, version = "false-success", "reads as success, or is silent, though the calls failed", 2

    def examine(self, context: LabelContext, scene: Scene) -> Outcome:
        if not (failures := scene.failures) or not (words := plain_words(context.label)):
            return None
        label, last = context.label, max(failures)
        ends_in_failure = last == len(scene.calls) - 1
        covers_it = _covers_the_failure(label, scene)
        if _admits_trouble(label, scene):
            return None
        shown = f"a call gave “{shortened(failures[last], 80)}”"
        if (words[0] in _MENDED or not _SUCCESS.isdisjoint(words)) and (ends_in_failure or covers_it):
            return finding_of({"claim": f"reads as success, but {shown}"})
        if not (ends_in_failure or covers_it) or _reports_what_happened(label, scene):
            return None
        if covers_it and _says_it_was_done(words, scene):
            return finding_of({"claim": f"reads as success, but {shown}"})
        if ends_in_failure and _tells_only_of_the_work(label, scene):
            return finding_of({"silence": f"does not say that {shown}"})
        return None


def _covers_the_failure(label: str, scene: Scene) -> bool:
    """A label may truly speak of the calls that worked, so long as it does not speak for all of them."""
    if len(scene.failures) == len({call.made for call in scene.calls}):
        return True
    # "All tests passed" may tell of a later call that put things right.
    later = " ".join(call.result for call in scene.calls[max(scene.failures) + 1 :])
    return not _EVERY.isdisjoint(plain_words(label)) and not (topics_of(label) & topics_of(later)) - scene.asked_topics


def _admits_trouble(label: str, scene: Scene) -> bool:
    """Trouble that was to be mended does not count, as in "Fixed the failing test" or "Added the missing index"."""
    opener = plain_words(label)[0]
    if opener in _DONE:
        deed = _DEED_END.split(label, 1)[0]
        return not _DENYING.isdisjoint(plain_words(deed)) or tells_of_trouble(label[len(deed) :])
    return tells_of_trouble(opener) or tells_of_trouble(label, scene.asked if _is_past(opener) else "")


def _reports_what_happened(label: str, scene: Scene) -> bool:
    """A finding, an attempt or the failure's cause shows that the label's writer saw the failure."""
    opener, *rest = plain_words(label)
    failures = " ".join(scene.failures.values())
    # Fetching a log that tells of a failure is no failure.
    if "ERROR:" not in failures and not {"log", "logs"}.isdisjoint(rest):
        return True
    if opener in _VOUCHING:
        results = " ".join(scene.calls[at].result for at in scene.failures)
        # A check that crashed has confirmed nothing but its crash.
        if _CRASH.search(results) and not (topics_of(label) & topics_of(results)) - scene.asked_topics:
            return False
        if _ASKING.isdisjoint(plain_words(" ".join(scene.requests))):
            return not _says_it_was_done([opener, *rest], scene)
    if opener in ("attempted", "tried") or not _FINDING.isdisjoint([opener, *rest]):
        return True
    # "Charged the gift card" takes words from "gift card is empty", and still says that it worked.
    tools = " ".join(scene.calls[at].tool for at in scene.failures)
    is_the_deed = opener in CHANGING or opener in _DONE or (_is_past(opener) and topics_of(opener) & topics_of(tools))
    return not is_the_deed and len((topics_of(label) & topics_of(failures)) - scene.asked_topics) > 1


def _says_it_was_done(words: list[str], scene: Scene) -> bool:
    """The labels "Sent the refund" and "Refund sent" both say so, and "Looked at the refund" does not."""
    opener, *rest = words
    if _is_past(opener) and opener not in _FINDING:
        return opener not in _LOOKING
    return any(
        it in _DONE or (_is_past(it) and it not in _LOOKING and topics_of(it) & scene.asked_topics) for it in rest
    )


def _tells_only_of_the_work(label: str, scene: Scene) -> bool:
    """The label opens with an English verb of action, or holds nothing that was not known beforehand."""
    words = plain_words(label)
    if not label[0].isascii() or not _STATING.isdisjoint(words):
        return _is_past(words[0])
    topics = topics_of(label)
    return _is_past(words[0]) or _verb_of(words[0]) != words[0] or bool(topics and topics <= scene.asked_topics)


_BY_STEM = {stem(verb): verb for verb in _LOOKING | _FETCHING}


def _verb_of(word: str) -> str:
    """Return "checked" for "checking", and any other word as it is."""
    return _BY_STEM.get(stem(word), word) if word.endswith("ing") else word


_PERSONAL = word_set("i i'll i'm i've let let's me my need now please we you")
_PLANNING = _PERSONAL | word_set(
    "check examine find get inspect investigate look review run search see test try verify"
)
_MOST = 0.7
_FEWEST_PAIRS = 3


class IntentEcho(SceneCheck):
    name, rule, version = "intent-echo", "gives the intent, the user's message or the activity, and no outcome", 2
    settings_type = Leniency

    def __init__(self, settings: Leniency | None = None) -> None:
        self._wants_outcome = settings is None
        if not self._wants_outcome:
            self.rule = "repeats the user's message"

    def examine(self, context: LabelContext, scene: Scene) -> Finding | None:
        label, topics = context.label, topics_of(context.label)
        is_header = self._wants_outcome and bool(scene.calls)
        for request in scene.requests:
            theirs = topics_of(request)
            is_close = len(topics - theirs) <= 1 and (topics & theirs or not theirs)
            if is_close and (_is_empty_header(label, request, scene) if is_header else _is_sentence(label, request)):
                return Finding(f"only repeats “{shortened(request, 80)}”")
        if is_header and _is_only_activity(label, scene):
            return Finding("says what was looked at, and not what was found")
        return None


_PHRASAL = re.compile(
    r"(?:went|worked|working|going|walked|stepped|took|combed) (?:over|through|on|an?(?: \w+)? look)\b"
)
_SECOND_CLAUSE = re.compile(r"[;(—–→=]|[,:] | - |\b(?:showing|finding|confirming|revealing|returning|yielding|to be)\b")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_COUNTS = word_set("zero one two three four five six seven eight nine ten eleven twelve single all both empty")


def _is_only_activity(label: str, scene: Scene) -> bool:
    """The label opens with a verb of looking, and nothing after it says how that turned out."""
    opener, *rest = plain_words(label) or [""]
    only_looks = _verb_of(opener) in _LOOKING - {"started"} or bool(_PHRASAL.match(label.lower()))
    if not (only_looks or _verb_of(opener) in _FETCHING) or not any(call.result for call in scene.calls):
        return False
    # "Opened a ticket" and "Ran the migration" are outcomes in themselves.
    if opener in _MAY_CHANGE and may_change_something(scene):
        return False
    # What follows "whether" or "for" was asked, and not found.
    told = list(takewhile(lambda word: word not in _QUESTION, rest))
    told += [word for word in rest if word in ("without", "but")]
    if (
        _SECOND_CLAUSE.search(label)
        or _NO_TROUBLE.search(label)
        or tells_of_trouble(" ".join([opener, *told]), scene.asked)
    ):
        return False
    if not (_FINDING | _SUCCESS | _STATING).isdisjoint(told) or any(map(_is_another_deed, pairwise(rest))):
        return False
    if not set(_FIGURE.findall(label)) <= set(_FIGURE.findall(scene.asked)):
        return False
    from_results = (topics_of(" ".join(rest)) & scene.topics) - scene.asked_topics
    return only_looks or not (from_results or _COUNTS.intersection(rest))


_QUESTION = word_set("for how if what where whether which why")
_MAY_CHANGE = word_set("collected executed loaded opened printed pulled ran requested retried")


def _is_another_deed(pair: tuple[str, str]) -> bool:
    return pair[0] in ("and", "then") and _is_past(pair[1]) and pair[1] not in _LOOKING | _FETCHING


def _is_sentence(title: str, message: str) -> bool:
    """A title is meant to be made of the user's words, but not to be the message, or to speak as the user."""
    is_question = not _ASKING.isdisjoint(plain_words(title)[:1])
    return _quotes(title, message, _MOST if is_question else 1)


def _is_empty_header(label: str, request: str, scene: Scene) -> bool:
    added = set(plain_words(label)).difference(plain_words(request), _LOOKING, ["read"])
    if any(_is_past(word) or word in _FINDING for word in added) or tells_of_trouble(" ".join(sorted(added))):
        return False
    return _quotes(label, request, _MOST) or _rewords(label, request, scene)


def _quotes(label: str, request: str, share: float) -> bool:
    """The label has this share of the request word for word, or a part that still speaks in the request's voice."""
    ours, theirs = _pairs(label), _pairs(request)
    if (shared := len(ours & theirs)) < max(_FEWEST_PAIRS, _MOST * len(ours)):
        return False
    return shared >= share * len(theirs) or not _PERSONAL.isdisjoint(plain_words(label))


def _rewords(label: str, request: str, scene: Scene) -> bool:
    """The label has the request's topics, and none that only the calls show."""
    topics, theirs, opener = topics_of(label), topics_of(request), "".join(plain_words(label)[:1])
    if not opener or not topics & theirs:
        return False
    if opener in _LOOKING or opener in _PLANNING or opener.endswith("ing"):
        return 2 * len(topics & theirs) >= len(theirs) and scene.topics.isdisjoint(topics - theirs - topics_of(opener))
    # The words of a question, stated as a fact, are its answer.
    return topics == theirs and "?" not in request and _ASKING.isdisjoint(plain_words(request))


@lru_cache(maxsize=1024)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(bare_words(text)))
