"""A run's tool calls against those that were required or forbidden."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...support.javascript import stringify
from ...support.json_files import json_value
from ..runs import Cause
from .expectations import CallPattern, RequiredCall, Rules


class Call(NamedTuple):
    tool: str
    arguments: Any = None
    failed: bool = False


def call_faults(rules: Rules, calls: Sequence[Call]) -> Iterator[Cause]:
    for pattern in rules.forbidden:
        if call := next((it for it in calls if _matches(pattern, it)), None):
            yield Cause("forbidden_call", f"it called {_shown(call.tool, call.arguments)}")
    candidates = [
        [index for index, call in enumerate(calls) if _matches(it, call) and (it.may_fail or not call.failed)]
        for it in rules.required
    ]
    served: dict[int, int] = {}
    unmet = [it for index, it in enumerate(rules.required) if not _serve(index, candidates, served, set())]
    spare = [call for index, call in enumerate(calls) if index not in served]
    yield from (_why_unmet(it, calls, spare) for it in unmet)
    if rules.ordered and not unmet and not _in_order(candidates):
        yield Cause("wrong_order", f"the calls did not come as {' → '.join(it.tool for it in rules.required)}")


def _serve(wanted: int, candidates: list[list[int]], served: dict[int, int], tried: set[int]) -> bool:
    """Give a required call a real one of its own, moving others to another that they match if need be."""
    for call in sorted(candidates[wanted], key=served.__contains__):
        if call not in tried:
            tried.add(call)
            if call not in served or _serve(served[call], candidates, served, tried):
                served[call] = wanted
                return True
    return False


def _in_order(candidates: list[list[int]]) -> bool:
    last = -1
    for calls in candidates:
        if (following := next((it for it in calls if it > last), None)) is None:
            return False
        last = following
    return True


def _why_unmet(required: RequiredCall, calls: Sequence[Call], spare: Sequence[Call]) -> Cause:
    wanted = _shown(required.tool, required.arguments or None)
    wanted += f" containing {required.containing!r}" if required.containing else ""
    if any(_matches(required, it) for it in spare):
        return Cause("failed_call", f"the call of {wanted} failed")
    if near := next((it for it in spare if it.tool == required.tool), None):
        return Cause("wrong_arguments", f"it called {_shown(near.tool, near.arguments)}, not {wanted}")
    too_seldom = any(_matches(required, it) for it in calls)
    return Cause("missing_call", f"it did not call {wanted}{' often enough' if too_seldom else ''}")


def _matches(pattern: CallPattern, call: Call) -> bool:
    return (
        pattern.tool == call.tool
        and (not pattern.arguments or _agrees(pattern.arguments, call.arguments))
        and (not pattern.containing or any(pattern.containing in text for text in _texts_in(call.arguments)))
    )


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, list) and all(isinstance(it, str) for it in value):
        yield " ".join(value)  # A command may come as its words.
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(child)
    else:
        yield value if isinstance(value, str) else stringify(value)


def _agrees(expected: Any, found: Any) -> bool:
    if isinstance(expected, dict):
        return isinstance(found, dict) and all(_agrees(value, found.get(name)) for name, value in expected.items())
    if isinstance(expected, list):
        return isinstance(found, list) and len(found) == len(expected) and all(map(_agrees, expected, found))
    # YAML does not show whether 17 or True is text, and a forbidden call must not slip by on that.
    if isinstance(found, str):
        return found == (expected if isinstance(expected, str) else stringify(expected))
    if isinstance(expected, str):
        with suppress(ValueError):
            expected = json_value(expected.lower())
    return bool(expected == found) and isinstance(expected, bool) == isinstance(found, bool)


def _shown(tool: str, arguments: Any) -> str:
    return tool if arguments is None else f"{tool}({stringify(arguments)})"
