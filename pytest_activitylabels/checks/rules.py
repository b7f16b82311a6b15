"""Each flag's rule, in the words that a failure shows."""

from functools import lru_cache

from ..corpus.check_settings import CheckSettings


@lru_cache(maxsize=4096)
def flag_name(flag: str) -> str:
    """`len` for `len:11`."""
    return flag.partition(":")[0]


def rule_of(flag: str, settings: CheckSettings) -> str:
    rules = {
        "len": f"fewer than {settings.word_range.min} or more than {settings.word_range.max} words",
        "punct": "ends in punctuation",
        "quote": "starts or ends with a quote or a backtick",
        "md": "holds Markdown",
        "opener": f"opens with one of {', '.join(sorted(settings.openers))}",
        "tool-echo": "names a tool of its step",
        "count-echo": "counts tools, commands or calls",
        "restate": f"overlaps an earlier label by more than {settings.overlap:g}, with no new number or path",
        "template": "repeats an earlier label's wording around a new number or path",
        "multiline": "has more than one line",
        "truncated": "the reply was cut off at max_tokens",
        "refusal": "the model refused",
        "empty": "the reply was empty",
        "redundant": "says nothing that an earlier label had not",
        "ungrounded": "holds a number, version, path or identifier that the model was not shown",
        "expect": "breaks its step's `mentions` or `avoids`",
    }
    return rules.get(flag_name(flag), "the project's own check")
