"""Which keys under `models:` speak of a model."""

import re
from collections.abc import Collection
from functools import cache

import re
import regex

_SNAPSHOT = re.compile(r"(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d)|-latest)?(?:-v\d+(?::\d+)?)?$")
_RESOLD = re.compile(r"(?:bedrock|vertex):(?:.*anthropic\.)?(.+)")
_OTHER_PROVIDERS = ("bedrock:", "vertex:", "openai:", "local:")
_NEARLY_THE_SAME = 0.88


@cache
def names_covering(model: str) -> list[str]:
    """The most general first: its provider, the same model from its maker, its id without a date, and itself."""
    ids = [resold[1], model] if (resold := _RESOLD.fullmatch(model)) else [model]
    return list(dict.fromkeys([model.partition(":")[0], *(it for name in ids for it in (_undated(name), name))]))


def near_miss(model: str, keys: Collection[str]) -> str | None:
    """A key that seems meant for this model, when none is."""
    from difflib import SequenceMatcher

    covering = names_covering(model)
    if any(name in keys for name in (covering[1:] if ":" in model else covering)):
        return None
    letters, digits = _spelling(model)
    for key in keys:
        key_letters, key_digits = _spelling(key)
        alike = key_digits == digits and SequenceMatcher(None, letters, key_letters).ratio() >= _NEARLY_THE_SAME
        # The same model from another provider may rightly have other limits.
        if alike and key not in covering and (":" in model or not key.startswith(_OTHER_PROVIDERS)):
            return key
    return None


def _undated(model: str) -> str:
    return _SNAPSHOT.sub("", model, count=1)


def _spelling(model: str) -> tuple[str, str]:
    name = _undated(resold[1] if (resold := _RESOLD.fullmatch(model)) else model).lower()
    name = (name.partition(":")[2] or name).removeprefix("anthropic/")
    name = name if name.startswith("claude") or not re.match("haiku|sonnet|opus", name) else f"claude{name}"
    return re.sub(r"[\W\d_]", "", name), re.sub(r"\D", "", name)
