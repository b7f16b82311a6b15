"""Files and folders in any known format are read as traces."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..corpus.project import call_project
from ..support.csv_files import CSV_SUFFIXES, read_csv
from ..support.documents import Document, raise_problems
from ..support.errors import InputError
from ..support.failures import failure_in
from ..support.files import MEGABYTE, open_text, unpacked_name
from ..support.json_files import is_json_lines, json_value, read_json, read_json_lines
from ..support.text import from_system, listed
from .entry import Entry, Notes, UnknownFormatError, decoded, first, mapping, shape, whole_number
from .formats import FORMATS
from .spans import Span, assemble
from .spool import Spool
from .trace import ToolCall, Trace, describe_run, run_facts

# APIs and exports keep their list of things under these keys.
_LISTS = ("data", "observations", "runs", "spans", "traces", "simulations", "conversations", "results", "items")
_INNER_NAMES = ("recipient_name", "tool_name", "toolName", "tool_slug", "tool")
_INNER_ARGUMENTS = ("parameters", "arguments", "args", "input", "tool_input")

Hook = Callable[[Path], Iterable[Any] | None]
"""A hook is a project's own reader. It returns None for a file that it leaves to ours."""
_MAX_STREAMED_BYTES = 16 * 1024 * MEGABYTE
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", *CSV_SUFFIXES)
_STEP = re.compile(r"""\[["']([^\]]*)["']\]|\[(-?\d{1,9}|\*?)\]|\.?([^.\[\]]+)""")


def read_traces(
    paths: Iterable[Path],
    *,
    select: str | None = None,
    hook: Hook | None = None,
    notes: list[str] | None = None,
    progress: Callable[[], None] | None = None,
    every_run: bool = False,
) -> Iterator[Trace]:
    """Yield each trace in these files and folders. Once all are read, `notes` has gained what the user should be told.

    `progress` is called for each span or trace that is read. With `every_run`, leaving out something that may be a run
    is an error, since a pass rate would rise without it.
    """
    reader = _Reader(select, hook)
    found = (it for path in _distinct(paths) for it in (reader.folder(path) if path.is_dir() else reader.file(path)))
    yield from reader.traces(found, progress)
    if every_run:
        omission = reader.notes.first_omission
        raise_problems([*reader.pages.remarks(), *([f"{omission}, so a run may be missing"] if omission else [])])
    if notes is not None:
        notes += [*reader.pages.remarks(), *reader.notes]


def traces_in(data: Any, name: str) -> list[Trace]:
    """Read data that is already in memory. In any error, `name` stands where a file's name would."""
    reader, path = _Reader(None, None), Path(name)
    return list(reader.traces(reader.entries(iter([_in_memory(path, 1, data, "what it was given")]), path), None))


def _distinct(paths: Iterable[Path]) -> Iterator[Path]:
    """A file that is named twice, or also lies in a named folder, counts once."""
    by_real_path = {path.resolve(): path for path in paths}
    return (path for real, path in by_real_path.items() if by_real_path.keys().isdisjoint(real.parents))


class _UnreadRunError(UnknownFormatError):
    """A file is empty or names a task, as the file of a run that crashed may."""


class _Reader:
    def __init__(self, select: str | None, hook: Hook | None) -> None:
        self._select, self._hook = select, hook
        self.notes, self.pages = Notes(), _Pages()

    def traces(self, found: Iterable[Trace | Span], progress: Callable[[], None] | None) -> Iterator[Trace]:
        """Spans may come in any order and from several files, so they wait until everything else has been read."""
        with Spool[Span]() as spans:
            for item in found:
                if progress:
                    progress()
                if isinstance(item, Span):
                    spans.add(item.trace or f"{item.place} {item.id}", item)
                else:
                    yield _completed(item)
            for recorded in spans:
                trace = assemble(recorded, self.notes)
                trace.gaps += self.notes.take_gaps()
                yield _completed(trace)

    def folder(self, folder: Path) -> Iterator[Trace | Span]:
        is_empty, refusal = True, None
        for path in _files_in(folder):
            try:
                for found in self.file(path, is_named=False):
                    is_empty = False
                    yield found
            except UnknownFormatError as error:
                refusal = refusal or error
                if isinstance(error, _UnreadRunError):
                    self.notes.omit("passed over {} of no known format", "file", str(path))
                else:
                    self.notes.count("passed over {} of no known format", "file", example=str(path))
        if is_empty:
            raise refusal or InputError(f"{folder}: holds nothing to import")

    def file(self, path: Path, *, is_named: bool = True) -> Iterator[Trace | Span]:
        if self._hook and (items := self._hook(path)) is not None:
            entries = _hook_entries(path, items)
        elif is_named or _has_known_suffix(path):
            entries = _selected(_file_entries(path), self._select, self.notes) if self._select else _file_entries(path)
        else:
            raise UnknownFormatError(f"{path}: not named as JSON, JSON Lines or CSV; name the file itself to read it")
        return self.entries(entries, path)

    def entries(self, entries: Iterator[Entry], path: Path) -> Iterator[Trace | Span]:
        entries = (inner for entry in entries for inner in self._unpacked(entry))
        if (opening := next(entries, None)) is None:
            raise _UnreadRunError(f"{path}: holds nothing to import: neither JSON, nor CSV, with an entry in it")
        if not (known := next((it for it in FORMATS if it.recognises(opening)), None)):
            cause = (
                f"not a known export: {shape(opening.data)}. Known: {', '.join(it.name for it in FORMATS)}. For any "
                "other, give --select PATH to the messages, or read it in a pytest_activitylabels_traces hook"
            )
            run = describe_run(Trace("", ""), run_facts(mapping(opening.data)))
            is_run = opening.has("messages") or (run.task and (run.rewards or run.statuses or run.error))
            raise (_UnreadRunError if is_run else UnknownFormatError)(str(opening.error(cause)))
        return _named(map(self._with_gaps, known.read(chain([opening], entries), self.notes)), path)

    def _with_gaps(self, item: Trace | Span) -> Trace | Span:
        item.gaps += self.notes.take_gaps()
        return item

    def _unpacked(self, entry: Entry) -> Iterator[Entry]:
        """Yield the entry or, if it is only a container, its members."""
        key = next((it for it in filter(entry.has, _LISTS) if isinstance(entry.data[it], list)), None)
        if not (key or isinstance(entry.data, list)) or any(it.recognises(entry) for it in FORMATS):
            yield entry
            return
        if key:
            self.pages.notice(entry)
            entry = entry.child(key)
        # A list under `data` may itself be one conversation.
        for member in [entry] if key else entry.members():
            yield from self._unpacked(member)


def _completed(trace: Trace) -> Trace:
    """Work out what no format marks: which calls failed by their results, and which carry calls of other tools."""
    for call in trace.calls:
        others = (it for it in call.other_records if it.result is not None)
        call.failed = _has_failed(call) or any(map(_has_failed, others))
        call.other_records += _calls_inside(call.input)
    return trace


def _has_failed(call: ToolCall) -> bool:
    made = f"{call.name}({call.input if isinstance(call.input, str) else json.dumps(call.input)})"
    return call.failed or bool(failure_in(made, call.result, marked_ok=call.marked_ok))


def _calls_inside(arguments: Any) -> Iterator[ToolCall]:
    """Some tools run others, as OpenAI's `multi_tool_use.parallel` and an MCP gateway's `call_tool` do."""
    if isinstance(arguments, dict):
        name = first(arguments, *_INNER_NAMES) or ("arguments" in arguments and arguments.get("name"))
        if isinstance(name, str) and not arguments.keys().isdisjoint(_INNER_ARGUMENTS):
            yield ToolCall(name, decoded(first(arguments, *_INNER_ARGUMENTS)))
        arguments = list(arguments.values())
    for child in arguments if isinstance(arguments, list) else ():
        yield from _calls_inside(child)


def _named(found: Iterable[Trace | Span], path: Path) -> Iterator[Trace | Span]:
    """A trace without an id is named for its task, else for its file and its position there."""
    stem = from_system(unpacked_name(path).stem)
    for position, (item, following) in enumerate(pairwise(chain(found, [None])), start=1):
        if isinstance(item, Trace) and not item.id:
            if item.task is None:
                item.id = stem if position == 1 and following is None else f"{stem}-{position}"
            else:
                item.id = item.task if item.trial is None else f"task-{item.task}-trial-{item.trial}"
        if item:
            yield item


def _files_in(folder: Path) -> Iterator[Path]:
    """Yield the files at any depth, except hidden ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")


def _has_known_suffix(path: Path) -> bool:
    return unpacked_name(path).suffix.lower() in _SUFFIXES


def _file_entries(path: Path) -> Iterator[Entry]:
    """Yield one entry for a JSON file, or one for each line or row."""
    with open_text(path, max_bytes=_MAX_STREAMED_BYTES) as file:
        if not (start := file.read(4096)):
            return
    problems: list[str] = []
    documents: Iterable[Document]
    # A comment or a Markdown fence above JSON is best explained by the JSON reader.
    if unpacked_name(path).suffix.lower() in CSV_SUFFIXES or start.lstrip()[:1] not in "[{#/`":
        documents = read_csv(path, max_bytes=_MAX_STREAMED_BYTES)
    # A file that opens with a bracket on a line of its own is one JSON value, whatever its suffix says.
    elif not re.match(r"\s*(?:\[\s*\{?|\{)[ \t]*\r?\n|\s*\[.*,[ \t]*\r?\n", start) and is_json_lines(path):
        documents = read_json_lines(path, problems, max_bytes=_MAX_STREAMED_BYTES)
    else:
        documents = [read_json(path)]
    for document in documents:
        raise_problems(problems)
        yield Entry(document.data, document)
    raise_problems(problems)


def _hook_entries(path: Path, items: Iterable[Any]) -> Iterator[Entry]:
    """An item's position stands where a line number would."""
    # A generator runs the project's code only as its items are taken.
    name = f"{path}: pytest_activitylabels_traces"
    remaining = call_project(name, enumerate, [items] if isinstance(items, dict) else items, 1)
    while taken := call_project(name, next, remaining, None):
        position, item = taken
        yield _in_memory(path, position, item, f"item {position} from pytest_activitylabels_traces")


def _in_memory(path: Path, position: int, item: Any, name: str) -> Entry:
    """The messages of an SDK are pydantic models or dataclasses, which are read as the JSON that they stand for."""
    try:
        data = json_value(json.dumps(item, default=to_jsonable_python))
    except (PydanticSerializationError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {name} is not JSON data: {error}") from None
    return Entry(data, Document(path, data, lambda _: position))


def _selected(entries: Iterator[Entry], path: str, notes: Notes) -> Iterator[Entry]:
    """Follow a `--select` path, such as `run.turns` or `runs[*].turns`. A name applies to each member of a list."""
    written = path.removeprefix("$").replace(".[", "[")
    matches = list(_STEP.finditer(written))
    if not matches or "".join(it[0] for it in matches) != written:
        raise InputError(f"--select: write a path as in run.messages or runs[*].log (found {path!r})")
    steps = [it[1] or it[2] or it[3] or "*" for it in matches]
    is_found, missed = False, None
    for entry in entries:
        for reached, is_there in _follow(entry._replace(data=decoded(entry.data)), steps):
            if is_there:
                is_found = True
                yield reached
            else:
                missed = missed or reached
                notes.omit("--select found nothing in {}", "place", reached.place)
    if missed and not is_found:
        cause = f"--select {path} leads nowhere from here: {shape(missed.data)}"
        raise _UnreadRunError(str(missed.error(cause)))


def _follow(entry: Entry, steps: list[str]) -> Iterator[tuple[Entry, bool]]:
    if not steps:
        yield entry, entry.data is not None
        return
    step, rest, data = steps[0], steps[1:], entry.data
    onward: list[str | int] = []
    if isinstance(data, dict):
        # The names of CSV columns are read in lower case.
        onward += data if step == "*" else [it for it in (step, step.lower()) if it in data][:1]
    elif isinstance(data, list) and re.fullmatch(r"-?\d{1,9}", step):
        onward += [int(step) % len(data)] if -len(data) <= int(step) < len(data) else []
    elif isinstance(data, list):
        onward += range(len(data))
        rest = rest if step == "*" else steps
    if not onward:
        yield entry, False
    for key in onward:
        yield from _follow(entry.child(key), rest)


class _Pages:
    """`_Pages` notices when the files hold only some pages of what an API offered."""

    def __init__(self) -> None:
        # The file of each page is kept under the number of pages in all.
        self._numbered: dict[int, dict[int, Path]] = {}
        self._with_more: Path | None = None
        self._has_last = False

    def notice(self, envelope: Entry) -> None:
        fields, path = envelope.fields(), envelope.document.path
        paging = fields | mapping(first(fields, "meta", "cursors"))
        page, total = whole_number(paging.get("page")), whole_number(first(paging, "totalPages", "total_pages"))
        if page and total:
            self._numbered.setdefault(total, {})[page] = path
        elif first(paging, "cursor", "next", "next_cursor", "nextCursor", "has_more"):
            self._with_more = path
        else:
            self._has_last = True

    def remarks(self) -> Iterator[str]:
        for total, pages in self._numbered.items():
            if len(pages) < total:
                numbers, files = listed(map(str, sorted(pages))), listed(map(str, dict.fromkeys(pages.values())))
                yield f"{files}: only page {numbers} of {total:,}; save the other pages too, and name them all"
        if self._with_more and not self._has_last:
            yield f"{self._with_more}: more pages follow this one; save them too, and name them all"
