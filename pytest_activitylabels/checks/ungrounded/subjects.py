"""What a number counts, so that `passed: 2, failed: 9` does not support "2 failed"."""

import re
from collections import defaultdict
from collections.abc import Iterable

from .units import DIGITS, UNITS, readings

# Only words that plainly exclude each other: `total: 116, results: 20` does support "116 results".
_STATES = {
    "passed": r"pass(?:e[sd]|ing)?|succe(?:ss(?:es|ful)?|ed(?:ed|s)?)|healthy",
    "failed": r"fail(?:s|ed|ing|ures?)?|error(?:s|ed)?|unhealthy",
    "skipped": r"skip(?:s|ped)?|ignored",
    "warnings": r"warn(?:ings?)?",
    "pending": r"pending|queued|waiting",
    "open": r"open|unresolved",
    "closed": r"closed|resolved",
    "added": r"added|additions?|inserted|insertions?|created",
    "removed": r"removed|deleted|deletions?",
    "changed": r"changed|updated|modified",
    "used": r"used",
    "free": r"free|available",
    "active": r"active|enabled",
    "inactive": r"inactive|disabled",
    "accepted": r"accepted|approved|valid",
    "rejected": r"rejected|denied|declined|invalid",
}
_STATE = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _STATES.items()))
_PLURAL = re.compile(r"[a-z]{2,}[^isu]s")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNT = re.compile(
    rf"""(?:(?<!\w)([A-Za-z]\w{{0,39}})["']?( ?[:=] {{0,20}}| ))?(?<![\w.])({DIGITS})(?!\w)"""
    r"""(?=((?: [A-Za-z]{2,20}\b(?!["']? ?[:=])){0,2}))"""
)
_ENDS_PHRASE = re.compile(r"in|of|on|at|to|for|from|with|and|or|but|after|before|across|among|than|not|no|that|out")
_PHRASE_WORDS = 3


def subjects_after(words: list[str]) -> tuple[str, ...]:
    """What the words after a number say that it counts, a state first: "failed" and "tests" for "tests failing"."""
    phrase: list[str] = []
    for word in words[:_PHRASE_WORDS]:
        bare = word.rstrip(".,;:)").lower()
        if not bare.isalpha() or _ENDS_PHRASE.fullmatch(bare):
            break
        phrase.append(bare)
        if not word[-1].isalpha():
            break
    subjects = _subjects(phrase)
    # "3 large files" may be any part of the files.
    return subjects if subjects and (subjects[0] in _STATES or subjects[0] == phrase[0]) else ()


def _subjects(words: Iterable[str]) -> tuple[str, ...]:
    found = [state.lastgroup if (state := _STATE.fullmatch(word)) else word for word in words if word not in UNITS]
    subjects = [it for it in found if it and (it in _STATES or _PLURAL.fullmatch(it))]
    return tuple(sorted(subjects, key=lambda it: it not in _STATES))


class ShownSubjects:
    def __init__(self, text: str) -> None:
        self._values: defaultdict[str, list[float]] = defaultdict(list)
        self._counted: defaultdict[float, list[str]] = defaultdict(list)
        self._beside: set[tuple[str, float]] = set()
        for key, separator, digits, following in _COUNT.findall(text):
            before, after = _subjects(map(str.lower, _WORD.findall(key))), subjects_after(following.split())
            # In "Tests: 9 failed" the number belongs to the word after it.
            subjects = after or (before if separator != " " or not following else ())
            for value, _ in readings(digits)[:1]:
                self._beside.update((subject, value) for subject in before + after)
                if subjects:
                    self._values[subjects[0]].append(value)
                    self._counted[value].append(subjects[0])

    def mix_up(self, value: float, subjects: tuple[str, ...]) -> str | None:
        """A reason, if the prompt has this value for one thing and another value for the label's subject."""
        subject = subjects[0]
        values = self._values.get(subject)
        if not values or (subject, value) in self._beside or value == sum(values):
            return None
        counted = self._counted.get(value, [])
        # "9 tests" may well be the 9 that failed, and "2 failed jobs" both of the jobs.
        rivals = [it for it in counted if it not in subjects and (subject in _STATES or it not in _STATES)]
        return (
            f"the prompt gives {value:,.10g} for “{rivals[0]}” and {values[0]:,.10g} for “{subject}”"
            if rivals
            else None
        )
