"""How English labels speak of what happened."""

from functools import lru_cache

import re
import regex
from .words import word_set

_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_IRREGULAR_PAST = word_set("""
    bought brought built cut found gave got kept made paid put ran rebuilt reset rewrote saw sent set shut sold split
    took undid went wrote written
""")
LOOKING = word_set("""
    analysed analyzed asked attempted began checked examined explored inspected investigated looked probed queried ran
    read reran retried reviewed scanned searched started tested tried viewed
""")
"""Verbs that say what was tried, and nothing of how it went."""
FINDING = word_set("""
    blamed caught concluded confirmed counted detected determined diagnosed discovered encountered established exposed
    flagged found got hit identified isolated learned located measured narrowed noted noticed observed pinpointed
    proved reached received reported reproduced revealed ruled saw showed spotted surfaced traced triggered uncovered
    verified
""")
"""Verbs that report a finding, which may well be a failure."""
ASKING = word_set("how if sure that what what's when where whether which who why")
"""Words that make a request a question, which a failure may answer."""

_TROUBLE = re.compile(
    r"\b(?:no|not|never|none|nothing|cannot|but|except|only|still|already|too|red|down|out of|gone|stuck|instead"
    r"|again|40[0-9]|429|50[0-4]|\d+ of \d+|pass rate"
    r"|\w+n't|un(?:able|a[uv]|succ|re[as]|defined|declared|known|supp|health)\w*|in(?:valid|suff|compat|compl)\w*"
    r"|(?:fail|error|den[iy]|refus|reject|declin|block|miss|lack|need|requir|crash|broke|abort|stopp|halt|stall|kill"
    r"|expir|exceed|exhaust|time[d ]*out|forbid|prevent|conflict|bounc|throttl|corrupt|exception|problem|partial|skipp"
    r"|await|pending|lost|absent|limit|mismatch|interrupt|exit)\w*)\b"
)
_NO_TROUBLE = re.compile(r"\b(?:with no|without(?: any)?|no|zero|0) (?:errors?|failures?|problems?|issues?)\b")


@lru_cache(maxsize=64)
def plain_words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def is_past(word: str) -> bool:
    return word in _IRREGULAR_PAST or (word.endswith("ed") and len(word) > 4 and not word.endswith("eed"))


def tells_of_trouble(label: str) -> bool:
    return _TROUBLE.search(_NO_TROUBLE.sub("", label.lower().replace("’", "'"))) is not None
