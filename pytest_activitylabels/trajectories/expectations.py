"""Expectations say what a run of each task must do, where its trace alone does not say."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from ..checks.text import folded
from ..corpus.cases import Expectation
from ..corpus.fields import FilledText, Name, Strict
from ..corpus.judges import BaseJudge
from ..importing.entry import decoded
from ..importing.trace import ToolCall, Trace
from ..support.documents import validate
from ..support.files import MAX_CORPUS_FILE_BYTES, read_text
from ..support.javascript import stringify
from ..support.json_files import json_value, read_json
from ..support.yaml_files import parse_yaml
from .runs import Cause

# A dash ends a namespace only where the words of the name after it are joined in some other way.
_NAMESPACE = re.compile(r"__+|[./:]+|-(?=[^-]*(?:_|[a-z][A-Z])[^-]*$)")
# Tracing tools put such marks in place of what they hide or cut. Code such as `rows[masked]` is not one.
_WITHHELD = re.compile(
    r"[\[<(]\.{0,3} ?(?:redacted|truncated|scrubbed|omitted)\b|(?<!\w)[\[<](?:masked|filtered|hidden)[\]>]"
    r"|__redacted__|^\*{3,}$|\ufffd",
    re.I,
)


class CallPattern(Strict):
    tool: FilledText = Field(
        description="A tool's name, in any case and with or without its server. * matches anything."
    )
    arguments: dict[str, Any] = Field({}, description="Values that the call must have. It may have others too.")
    containing: FilledText | None = Field(None, description="Text that occurs anywhere in the call's arguments.")


class RequiredCall(CallPattern):
    may_fail: bool = Field(False, description="Whether a call that failed, or that has no result, will do.")


def _name_alone(value: Any) -> Any:
    return {"tool": value} if isinstance(value, str) else value


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


_Pattern = Annotated[CallPattern, BeforeValidator(_name_alone, CallPattern | str)]


class Rules(Strict):
    required: list[Annotated[RequiredCall, BeforeValidator(_name_alone, RequiredCall | str)]] = []
    ordered: bool = Field(False, description="Whether the required calls must come in the order given.")
    forbidden: list[_Pattern] = []
    only: list[_Pattern] | None = Field(None, description="The calls that a run may make, besides the required ones.")
    answer: Expectation = Field(Expectation(), description="Words that the final answer must hold, or must not.")
    max_steps: int | None = Field(None, ge=0, description="Calls that are made together count as one step.")
    status: Annotated[list[FilledText], BeforeValidator(_one_or_more, list[str] | str)] = Field(
        [], description="The status that the run must end with, or a list of those that will do."
    )
    min_reward: float | None = Field(None, description="The least reward that passes. Default: 1.")
    judge: BaseJudge | None = None

    @model_validator(mode="after")
    def _orders_something(self) -> Self:
        if self.ordered and not self.required:
            raise ValueError("`ordered` needs `required` calls beside it")
        return self

    @property
    def needs_the_whole_run(self) -> bool:
        """These rules could be broken in any part of a run that was not recorded."""
        has_a_limit = self.only is not None or self.max_steps is not None
        return has_a_limit or bool(self.forbidden or self.answer.avoids or self.judge)

    @property
    def can_fail_a_run(self) -> bool:
        return self.needs_the_whole_run or bool(self.required or self.answer.mentions or self.status)


class TaskRules(Rules):
    request: FilledText | None = Field(
        None, description="For traces with no task id: text in the user's first message that marks this task."
    )


class Expectations(Strict):
    every_task: Rules = Rules()
    tasks: dict[Name, TaskRules] = {}

    @property
    def has_a_judge(self) -> bool:
        return any(it.judge for it in (self.every_task, *self.tasks.values()))

    def rules_for(self, task: str) -> list[Rules]:
        """The task's own rules come first."""
        return [self.tasks[task], self.every_task] if task in self.tasks else [self.every_task]

    def tasks_asked_by(self, request: str) -> list[str]:
        asked = _plain(request)
        return [name for name, task in self.tasks.items() if task.request and _plain(task.request) in asked]


def load_expectations(path: Path) -> Expectations:
    if path.suffix.lower() == ".json":
        return validate(read_json(path, max_bytes=MAX_CORPUS_FILE_BYTES), Expectations)
    written = read_text(path, max_bytes=MAX_CORPUS_FILE_BYTES)
    return validate(parse_yaml(written, path, lambda at: ("judge", "request") in pairwise(at)), Expectations)


class Doubt(NamedTuple):
    """A doubt is the reason why a check could neither pass a run nor fail it."""

    message: str
    is_about_a_word: bool = False
    """The trace is whole, but the user must say what a word or number in it means."""


def names_tool(pattern: str, name: str) -> bool:
    """Say whether a name in the expectations means this tool. This is the only way in which tools are matched.

    Case does not matter, `deleteUser` is `delete_user`, and `*` matches anything. Either side may leave out the
    namespace, such as `mcp__crm__` or `crm.`, that a framework puts before a tool's own name.
    """
    return pattern == name or _names_tool(pattern, name)


@lru_cache(maxsize=4096)
def _names_tool(pattern: str, name: str) -> bool:
    for wanted, found in zip(_spellings(pattern), _spellings(name), strict=True):
        # Some clients join an MCP server to its tool by one underscore, so the tool's name may start at any of them.
        starts = "[/_]" if re.match(r"mcp_", found) else "/"
        if fnmatchcase(f"/{found}", f"*{starts}{wanted.replace('[', '[[]')}") or wanted.endswith(f"/{found}"):
            return True
    return False


def _spellings(name: str) -> tuple[str, str]:
    """Return the name as it is written and with its camel case split, both with `/` after each namespace."""
    name = re.sub(r"(.+[^_])_mcp_([^_].*)", r"\2/\1", name.strip())  # LibreChat puts the server last.
    name = re.sub(r"[-\s]", "_", _NAMESPACE.sub("/", name))
    return name.casefold(), re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).casefold()


def call_faults(rules: Rules, trace: Trace) -> Iterator[Cause | Doubt]:
    calls = trace.calls
    for pattern in rules.forbidden:
        yield from _forbidden(pattern, calls, trace.other_spans)
    if rules.only is not None:
        yield from _not_allowed([*rules.only, *rules.required], calls)
    if rules.required:
        yield from _required(rules, [it.calls for it in trace.messages if it.calls])


def _forbidden(pattern: CallPattern, calls: Sequence[ToolCall], other_spans: set[str]) -> Iterator[Cause | Doubt]:
    is_a_known_tool = False
    for call in calls:
        records = [it for it in (call, *call.other_records) if names_tool(pattern.tool, it.name)]
        matches = [_matches(pattern, it, loosely=True) for it in records]
        is_a_known_tool |= bool(records)
        if any(matches):
            record = records[matches.index(True)]
            yield Cause("forbidden_call", f"it called {_shown(record.name, record.input)}")
            return
        if records and False not in matches:
            yield _no_arguments(call)
    if not is_a_known_tool and pattern.tool != "*":
        for name in sorted(it for it in other_spans if names_tool(pattern.tool, it)):
            yield Doubt(f"a span is named {name}, and nothing says whether it is a call of that tool")


def _not_allowed(allowed: Sequence[CallPattern], calls: Sequence[ToolCall]) -> Iterator[Cause | Doubt]:
    for call in calls:
        matches = [_matches(pattern, call) for pattern in allowed]
        if any(matches):
            continue
        if None not in matches:
            yield Cause("forbidden_call", f"it called {_shown(call.name, call.input)}, which `only` does not allow")
            return
        yield _no_arguments(call)


def _required(rules: Rules, batches: list[list[ToolCall]]) -> Iterator[Cause | Doubt]:
    calls = [call for batch in batches for call in batch]
    unmet, spare = _assign(rules.required, calls)
    yield from (_why_unmet(it, calls, spare) for it in unmet)
    if rules.ordered and not unmet:
        # Calls that are made together have no order, so each batch serves as many of the next required as it can.
        done = 0
        for batch in batches:
            start = done
            while done < len(rules.required) and not _assign(rules.required[start : done + 1], batch)[0]:
                done += 1
        if done < len(rules.required):
            yield Cause("wrong_order", f"the calls did not come as {' → '.join(it.tool for it in rules.required)}")


def _assign(required: Sequence[RequiredCall], calls: Sequence[ToolCall]) -> tuple[list[RequiredCall], list[ToolCall]]:
    """Give each required call a real one of its own. Return those that got none, and the real ones left over."""
    candidates = [
        [index for index, call in enumerate(calls) if _matches(it, call) and (it.may_fail or not call.failed)]
        for it in required
    ]
    served: dict[int, int] = {}

    def serve(wanted: int, tried: set[int]) -> bool:
        # A call that is taken is freed if its holder matches another.
        for call in sorted(candidates[wanted], key=served.__contains__):
            if call not in tried:
                tried.add(call)
                if call not in served or serve(served[call], tried):
                    served[call] = wanted
                    return True
        return False

    unmet = [it for index, it in enumerate(required) if not serve(index, set())]
    return unmet, [call for index, call in enumerate(calls) if index not in served]


def _why_unmet(required: RequiredCall, calls: Sequence[ToolCall], spare: Sequence[ToolCall]) -> Cause | Doubt:
    wanted = _shown(required.tool, required.arguments or None)
    wanted += f" containing {required.containing!r}" if required.containing else ""
    if unsure := next((it for it in spare if _matches(required, it) is None and not it.failed), None):
        return _no_arguments(unsure)
    if failed := next((it for it in spare if _matches(required, it) is not False), None):
        return Cause("failed_call", f"the call of {wanted} {'has no result' if failed.result is None else 'failed'}")
    if near := next((it for it in spare if names_tool(required.tool, it.name)), None):
        return Cause("wrong_arguments", f"it called {_shown(near.name, near.input)}, not {wanted}")
    too_seldom = any(_matches(required, it) for it in calls)
    return Cause("missing_call", f"it did not call {wanted}{' often enough' if too_seldom else ''}")


def _no_arguments(call: ToolCall) -> Doubt:
    return Doubt(f"the arguments of a call of {call.name} were not recorded whole")


def _matches(pattern: CallPattern, call: ToolCall, *, loosely: bool = False) -> bool | None:
    """Return None if that depends on arguments which the trace does not hold.

    A forbidden call is matched `loosely`, so that it cannot slip by on its case or its spacing.
    """
    if not names_tool(pattern.tool, call.name):
        return False
    if not (pattern.arguments or pattern.containing):
        return True
    arguments = call.input
    words = " ".join(_texts_in(arguments))
    wanted, found = (_plain(it) if loosely else it for it in (pattern.containing or "", words))
    if arguments is not None and wanted in found and (not pattern.arguments or _agrees(pattern.arguments, arguments)):
        return True
    # An export that hides arguments may write an empty mapping, and a tool that is searched by name has some.
    is_emptied = loosely and pattern.containing and "*" not in pattern.tool and not words
    return None if is_emptied or not _are_whole(arguments, by_name=bool(pattern.arguments)) else False


def _are_whole(arguments: Any, *, by_name: bool) -> bool:
    if isinstance(arguments, str):
        is_readable = not arguments.lstrip().startswith(("{", "[{", '["'))  # It would have been decoded, if whole.
    else:
        is_readable = isinstance(arguments, dict) or (isinstance(arguments, list) and None not in arguments)
    is_withheld = any(map(_WITHHELD.search, _texts_in(arguments)))
    return is_readable and not is_withheld and (isinstance(arguments, dict) or not by_name)


def _texts_in(value: Any) -> Iterator[str]:
    """The caller joins these, since a command may come as its words, or as a program and its arguments."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(child)
    else:
        yield value if isinstance(value, str) else stringify(value)


def _agrees(expected: Any, found: Any) -> bool:
    if isinstance(expected, dict | list):
        found = decoded(found)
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


def _plain(text: str) -> str:
    return " ".join(folded(text).split())
