"""Telling a `#` in the middle of a sentence from the start of a YAML comment."""

import re
import regex

_NEVER_ENDS_A_SENTENCE = re.compile(
    r"(?:,|(?<![\w-])(?:an|the|with|without|or|and|nor|of|like|as|than|any|no|not|(?i:use|avoid)|using|include|leading))$"
    r"|[a-z] [a-z]+ a$"
)
_GOES_ON = re.compile(
    r"\S| (?:or|and|nor|for|in|to|at|as|is|if|when|before|after|(?:char|sign|symbol|mark|head)\w*)\b"
)


def is_cut_prose(kept: str, after_the_sign: str) -> bool:
    """Only plain cases count, since a false alarm refuses a file that is right."""
    if not kept[0].isalpha() or kept.endswith((".", "!", "?")):
        return False
    is_prose = kept[0].isupper() or " " in kept
    if is_prose and (after_the_sign[:1].isdigit() or _NEVER_ENDS_A_SENTENCE.search(kept[-40:])):
        return True
    return kept[0].isupper() and after_the_sign.endswith(".") and bool(_GOES_ON.match(after_the_sign))
