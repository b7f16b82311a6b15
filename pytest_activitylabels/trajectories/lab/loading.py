"""An experiment is read a run at a time, and every fault in it is reported by its path."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...support.documents import Document, Location, adapter_of, explain, field_path, raise_problems
from ...support.json_files import is_json_lines, read_json, read_json_lines
from ...support.text import counted, listed
from .formats import AgentRun, Checked, ExperimentManifest, Faults, Result, Task
from .grading import Examination, conclude, examine

TRAJECTORIES_SCHEMA = "agent-eval-lab-trajectories-v1"
RESULTS_SCHEMA = "agent-eval-lab-results-v1"
ARTIFACT_SCHEMA = "agent-eval-lab-artifact-v1"

_MODELS: dict[str, type[Checked]] = {
    "manifest": ExperimentManifest,
    "tasks": Task,
    "runs": AgentRun,
    "results": Result,
}
_RECORD_TYPES = {"manifest": "manifest", "task": "tasks", "run": "runs", "result": "results"}
_SECTIONS = {
    TRAJECTORIES_SCHEMA: ("tasks", "runs"),
    RESULTS_SCHEMA: ("results",),
    ARTIFACT_SCHEMA: ("results",),
}


@dataclass(frozen=True)
class Experiment:
    manifest: ExperimentManifest
    results: list[Result]
    """The results are sorted by pair and condition, whatever the file's order."""
    tasks: dict[str, Task] | None
    """The tasks are None when the file held results."""
    runs: list[AgentRun]


def load_experiment(path: str | os.PathLike[str], *, keep_runs: bool = True) -> Experiment:
    """Read, check and grade a JSON or JSON Lines file. Without `keep_runs`, events are not held in memory."""
    return read_experiment(Path(path), None if is_json_lines(Path(path)) else read_json(Path(path)), keep_runs)


def is_an_experiment(opening: dict[str, Any]) -> bool:
    """Recognise a file by its top, or by its first line."""
    has_its_parts = opening.keys() >= {"recordType", "data"} or (
        "manifest" in opening and opening.keys() & {"runs", "results"}
    )
    return bool(has_its_parts) or str(opening.get("schema")).startswith("agent-eval-lab")


def read_experiment(path: Path, document: Document | None, keep_runs: bool = False) -> Experiment:
    """`document` is None for JSON Lines."""
    reader = _ExperimentReader(path, keep_runs)
    for section, data in reader.from_document(document) if document else reader.from_lines():
        reader.add(section, data)
    return reader.experiment()


class _ExperimentReader:
    def __init__(self, path: Path, keep_runs: bool) -> None:
        self._path, self._keep_runs = path, keep_runs
        self._problems: list[str] = []
        # None stands in for a faulty item, so that the indices stay right.
        self._items: dict[str, list[Any]] = {section: [] for section in _MODELS}
        self._runs: list[AgentRun] = []
        self._has_results = False
        self._line_of: Callable[[Location], int | None] = lambda _: None

    def from_document(self, document: Document) -> Iterator[tuple[str, Any]]:
        data, self._line_of = document.data, document.line_of
        schema = data.get("schema") if isinstance(data, dict) else None
        if not isinstance(schema, str) or schema not in _SECTIONS:
            self._fault(("schema",), f"must be {TRAJECTORIES_SCHEMA} or {RESULTS_SCHEMA}")
            raise_problems(self._problems)
        sections = _SECTIONS[str(schema)]
        self._has_results = "results" in sections
        if "manifest" in data:
            yield "manifest", data["manifest"]
        for section in sections:
            if isinstance(data.get(section), list):
                yield from ((section, item) for item in data[section])
            else:
                self._fault((section,), "must be a list")

    def from_lines(self) -> Iterator[tuple[str, Any]]:
        lines: dict[object, list[int]] = {section: [] for section in _MODELS}

        def line_of(location: Location) -> int | None:
            index = location[1] if len(location) > 1 and isinstance(location[1], int) else 0
            return lines[location[0]][index] if lines[location[0]] else None

        self._line_of = line_of
        for line in read_json_lines(self._path, self._problems):
            kind = line.data.get("recordType") if isinstance(line.data, dict) else None
            if not isinstance(kind, str) or kind not in _RECORD_TYPES:
                self._problems.append(line.problem((), f"$.recordType: must be one of {', '.join(_RECORD_TYPES)}"))
            elif kind == "manifest" and lines["manifest"]:
                self._problems.append(
                    line.problem((), f"$.manifest: a second manifest; the first is on line {lines['manifest'][0]}")
                )
            else:
                lines[_RECORD_TYPES[kind]].append(line.line_of(()))
                yield _RECORD_TYPES[kind], line.data.get("data")
        self._has_results = bool(lines["results"])
        for section in ("tasks", "runs"):
            if self._has_results and lines[section]:
                self._fault((section, 0), f"a file of results cannot also hold {section}")

    def add(self, section: str, data: Any) -> None:
        items, adapter = self._items[section], adapter_of(_MODELS[section])
        place: Location = (section,) if section == "manifest" else (section, len(items))
        item: Checked | Examination | None = None
        try:
            item = adapter.validate_python(data, by_name=False, by_alias=True)
            faults = item.faults()
        except ValidationError as error:
            faults = explain(error, data, adapter)
        for location, cause in faults:
            self._fault((*place, *location), cause)
        if isinstance(item, AgentRun):
            if self._keep_runs:
                self._runs.append(item)
            item = examine(item)
        items.append(item.completed() if isinstance(item, Result) else item)

    def experiment(self) -> Experiment:
        if not self._items["manifest"]:
            self._fault(("manifest",), "is required")
        # What is missing because it is faulty would be reported a second time below.
        if not self._items["manifest"] or any(item is None for items in self._items.values() for item in items):
            raise_problems(self._problems)
        manifest = self._items["manifest"][0]
        tasks = None if self._has_results else self._tasks(manifest)
        results = self._items["results"] if tasks is None else self._graded(tasks)
        section = "results" if tasks is None else "runs"
        for fault in (*pairing_faults(results, section), *coverage_faults(manifest, results, section)):
            self._fault(*fault)
        raise_problems(self._problems)
        results.sort(key=lambda result: (result.pair, result.condition))
        return Experiment(manifest, results, tasks, self._runs)

    def _tasks(self, manifest: ExperimentManifest) -> dict[str, Task]:
        tasks: dict[str, Task] = {}
        declared = set(manifest.task_ids)
        for index, task in enumerate(self._items["tasks"]):
            if tasks.setdefault(task.task_id, task) is not task:
                self._fault(("tasks", index, "taskId"), f"duplicate id {task.task_id!r}")
            elif task.task_id not in declared:
                self._fault(("tasks", index, "taskId"), f"{task.task_id!r} is not in manifest.taskIds")
        for index, task_id in enumerate(manifest.task_ids):
            if task_id not in tasks:
                self._fault(("manifest", "taskIds", index), f"task {task_id!r} is not defined")
        return tasks

    def _graded(self, tasks: dict[str, Task]) -> list[Any]:
        # A run of an unknown task is refused by the coverage check, which needs it in its place.
        unknown = Task.model_construct(task_id="", difficulty="easy", objective="", required_evidence=[])
        runs = self._items["runs"]
        for index, examined in enumerate(runs):
            runs[index] = conclude(tasks.get(examined.task_id, unknown), examined)
        return runs

    def _fault(self, location: Location, cause: str) -> None:
        line = self._line_of(location)
        self._problems.append(f"{self._path}{f':{line}' if line else ''}: $.{field_path(location)}: {cause}")


def pairing_faults(results: Sequence[Result], section: str) -> Faults:
    """`section` names the list that the results came from, which is "runs" or "results"."""
    ids: dict[str, int] = {}
    sides: dict[tuple[str, str], int] = {}
    for index, result in enumerate(results):
        if (earlier := ids.setdefault(result.run_id, index)) != index:
            yield (section, index, "runId"), f"duplicate id {result.run_id!r}, also at {section}[{earlier}]"
        if (earlier := sides.setdefault((result.pair_key, result.condition), index)) != index:
            yield (
                (section, index),
                f"duplicate {result.condition} run of pair {result.pair_key}, also at {section}[{earlier}]",
            )
    for (key, condition), index in sides.items():
        other = "optimized" if condition == "baseline" else "baseline"
        if (key, other) not in sides or results[sides[key, other]].pair != results[index].pair:
            yield (section, index), f"orphan: pair {key} has no {other} run"


def coverage_faults(manifest: ExperimentManifest, results: Sequence[Result], section: str) -> Faults:
    schedules: dict[str, set[tuple[str, int]]] = {task: set() for task in manifest.task_ids}
    seeds = set(manifest.seeds)
    for index, result in enumerate(results):
        if result.seed not in seeds:
            yield (section, index, "seed"), f"{result.seed} is not in manifest.seeds"
        if result.task_id in schedules:
            schedules[result.task_id].add((result.repeat_id, result.seed))
        else:
            yield (section, index, "taskId"), f"{result.task_id!r} is not in manifest.taskIds"
    usual = Counter(frozenset(schedule) for schedule in schedules.values() if schedule).most_common(1)
    for index, (task, schedule) in enumerate(schedules.items()):
        if not schedule:
            yield ("manifest", "taskIds", index), f"task {task!r} has no {section}"
        else:
            yield from _schedule_faults(manifest, task, schedule, usual[0][0], section)


def _schedule_faults(
    manifest: ExperimentManifest,
    task: str,
    schedule: set[tuple[str, int]],
    usual: frozenset[tuple[str, int]],
    section: str,
) -> Iterator[tuple[tuple[str, ...], str]]:
    if len(schedule) != manifest.repeat_count:
        yield (
            ("manifest", "repeatCount"),
            f"is {manifest.repeat_count}, but task {task!r} has {counted(len(schedule), 'pair')}",
        )
    if unused := set(manifest.seeds) - {seed for _, seed in schedule}:
        yield ("manifest", "seeds"), f"task {task!r} has no pair with seed {listed(map(str, sorted(unused)))}"
    if len(schedule) == len(usual) and schedule != usual:
        odd = listed(f"{repeat}::{seed}" for repeat, seed in sorted(schedule - usual))
        yield (section,), f"task {task!r} follows another repeatId and seed schedule than the rest: {odd}"
