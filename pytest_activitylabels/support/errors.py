"""An InputError tells users to fix their input. Any other exception is a fault in this package."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """The usage or a file is wrong. Each line of the message names one problem's file, place and cause."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Finish a message about an unknown name with the nearest known one, or else with a list of them."""
    choices = list(known)
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"known: {', '.join(choices[:20]) or 'none'}{', …' if len(choices) > 20 else ''}"


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f'{feature} needs the `{extra}` extra: run pip install ".[{extra}]" in a clone of pytest-activitylabels'
    )
