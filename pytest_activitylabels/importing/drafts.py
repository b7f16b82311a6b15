"""The steps of each session are gathered into drafts of cases, from which `--sample` picks a varied few."""

import json
import random
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

from ..support.errors import InputError, did_you_mean
from ..support.text import listed
from .entry import Notes
from .spool import Spool
from .steps import FoundStep, StepData, chat_steps, speaker_of, trace_steps
from .trace import Trace

# Some servers number the calls of every reply from `call_0`, so a short id does not identify a call.
_SHORTEST_UNIQUE_ID = 16
_CALLS_IN_A_LONG_BATCH = 3


class CaseDraft(NamedTuple):
    """A draft is a case before its secrets are masked and its name is made safe."""

    name: str
    notes: str
    place: str
    steps: list[StepData]
    failed: bool = False
    """`failed` is true if a call or the whole run failed."""
    thresholds: Mapping[str, int] = {}
    unwritten: object = None
    """`unwritten` is JSON data that does not enter the case, but whose secrets are masked in the case."""


class TraceSteps(NamedTuple):
    """`TraceSteps` holds the steps that one trace adds to its session."""

    name: str
    source: str
    place: str
    steps: list[FoundStep]
    failed: bool


class Drafts:
    """`Drafts` holds the steps of an export on disk, and gives the same drafts each time that it is iterated."""

    def __init__(self, spool: Spool[TraceSteps], notes: Notes) -> None:
        self._spool, self._notes = spool, notes
        self._takes_titles = True
        self._agents: set[int] = set()

    def add_titles(self, traces: Iterable[Trace]) -> None:
        """Take every conversation as a chat to be given a title, whether or not it called tools."""
        for position, trace in enumerate(traces):
            self._add(position, trace, list(chat_steps(trace)))

    def add(self, traces: Iterable[Trace], generation_name: str | None, *, corpus_is_of_headers: bool) -> None:
        """Take each trace for what it holds. An agent's run that made no call has nothing to label, and is left out."""
        names: Counter[str] = Counter()
        speakers: Counter[int | None] = Counter()
        chats, is_agents_work = 0, corpus_is_of_headers
        for position, trace in enumerate(traces):
            names.update(it.name for it in trace.generations if it.name)
            steps = trace_steps(trace, generation_name, self._notes)
            self._add(position, trace, steps)
            chats += sum(it.kind == "title" for it in steps)
            speakers.update(it.speaker for it in steps)
            is_agents_work = is_agents_work or bool(trace.calls) or trace.task is not None or trace.reward is not None
            if trace.calls and not generation_name:
                self._agents.update(speaker_of(it) for it in trace.generations if it.uses_tools)
        check_generation_name(generation_name, names)
        if not generation_name and len(names) > 1:
            tally = listed(f"{name} ×{count:,}" for name, count in names.most_common())
            self._notes.add(f"the generations have several names ({tally}); --name takes the prompts of one")
        self._takes_titles = not is_agents_work
        if is_agents_work:
            remark = "left out {} with no tool call, which no header could describe; --titles imports chats for titles"
        else:
            remark = "read {} without tools as asking for a title"
        self._notes.count(remark, "chat", chats)
        answers = sum(speakers[it] for it in self._agents)
        self._notes.count("left out {} in which the agent answered without a tool call", "generation", answers)

    def __iter__(self) -> Iterator[CaseDraft]:
        """Each kind of step gets a case of its own, since one kind's labels are no history for another's."""
        for session in self._spool:
            first = session[0]
            found = sorted(filter(self._is_wanted, _without_repeats(session)), key=lambda it: it.started)
            kinds = sorted({it.kind for it in found})
            for kind in kinds:
                name = first.name if kind == kinds[0] else f"{first.name}-{kind}"
                steps = [it.data for it in found if it.kind == kind]
                failed = any(it.failed for it in session) or any("error" in call for call in _calls_in(steps))
                dropped = [it.dropped_prompt for it in found if it.dropped_prompt]
                yield CaseDraft(name, f"Imported from {first.source}.", first.place, steps, failed, unwritten=dropped)

    def _add(self, position: int, trace: Trace, steps: list[FoundStep]) -> None:
        if steps:
            failed = bool(trace.error) or trace.reward == 0
            added = TraceSteps(trace.session or trace.id, trace.source, trace.place, steps, failed)
            self._spool.add(f"session {trace.session}" if trace.session else str(position), added)

    def _is_wanted(self, step: FoundStep) -> bool:
        return self._takes_titles if step.kind == "title" else step.speaker not in self._agents


def check_generation_name(name: str | None, found: Mapping[str, int]) -> None:
    if name and not found:
        raise InputError("--name picks generations from Langfuse, LangSmith or spans, and these files hold none")
    if name and name not in found:
        raise InputError(f"--name: no generation is named {name!r}; {did_you_mean(name, found)}")


def _without_repeats(session: list[TraceSteps]) -> list[FoundStep]:
    """A session's later traces repeat its earlier calls as their history, and may be the first to hold the results."""
    if len(session) == 1:
        return session[0].steps
    kept: list[FoundStep] = []
    positions: dict[Hashable, int] = {}
    for trace in sorted(session, key=lambda it: it.steps[0].started):
        met: Counter[Hashable] = Counter()
        for step in trace.steps:
            calls = step.data.get("calls", [])
            asked = step.call_ids, json.dumps([(it["tool"], it.get("input") or None) for it in calls], sort_keys=True)
            met[asked] += 1
            key = asked, met[asked]
            earlier = positions.get(key) if calls else None
            if earlier is None or _is_made_again(step, kept[earlier]):
                positions[key] = len(kept)
                kept.append(step)
            elif not _is_answered(kept[earlier]):
                prompt = step.dropped_prompt or kept[earlier].dropped_prompt
                kept[earlier] = step._replace(data=kept[earlier].data | step.data, dropped_prompt=prompt)
            elif step.dropped_prompt and not kept[earlier].dropped_prompt:
                kept[earlier].data["production"] = step.data["production"]
                kept[earlier] = kept[earlier]._replace(dropped_prompt=step.dropped_prompt)
    return kept


def _is_made_again(step: FoundStep, earlier: FoundStep) -> bool:
    has_unique_id = any(len(it) >= _SHORTEST_UNIQUE_ID for it in step.call_ids)
    return _is_answered(earlier) and not has_unique_id and earlier.data["calls"] != step.data["calls"]


def _is_answered(step: FoundStep) -> bool:
    return all("output" in call or "error" in call for call in step.data["calls"])


def _calls_in(steps: list[StepData]) -> Iterator[StepData]:
    return (call for step in steps for call in step.get("calls", ()))


class _SampleEntry(NamedTuple):
    luck: float
    position: int
    likeness: int
    """`likeness` is the same for drafts that use the same tools and are about as long."""
    failed: bool
    longest_batch: int

    @classmethod
    def of(cls, draft: CaseDraft, position: int, luck: float) -> "_SampleEntry":
        tools = frozenset(call["tool"] for call in _calls_in(draft.steps))
        length = len(draft.steps) if tools else sum(len(it["verbatim"]) for it in draft.steps)
        longest_batch = max(len(it.get("calls", ())) for it in draft.steps)
        return cls(luck, position, hash((tools, length.bit_length())), draft.failed, longest_batch)


def sample_of(drafts: Drafts, size: int, seed: int, notes: Notes) -> Iterator[CaseDraft]:
    """Up to half of the sample are failures and a quarter have the longest batches, which are the hardest to label."""
    draw = random.Random(seed)
    entries = sorted(_SampleEntry.of(draft, position, draw.random()) for position, draft in enumerate(drafts))
    failed = [it for it in entries if it.failed]
    long = [it for it in entries if it.longest_batch >= _CALLS_IN_A_LONG_BATCH]
    failures = iter(_varied(failed))
    longest = iter(sorted(long, key=lambda it: -it.longest_batch))
    ordinary = iter(_varied([it for it in entries if not it.failed and it.longest_batch < _CALLS_IN_A_LONG_BATCH]))
    chosen: set[int] = set()
    queues = cycle((failures, longest, ordinary, failures))
    while len(chosen) < min(size, len(entries)):
        if pick := next((it for it in next(queues) if it.position not in chosen), None):
            chosen.add(pick.position)
    notes.add(
        f"sampled {len(chosen):,} of {len(entries):,} cases with seed {seed}: "
        f"{sum(it.position in chosen for it in failed):,} of the {len(failed):,} with a failure, and "
        f"{sum(it.position in chosen for it in long):,} of the {len(long):,} with a long batch"
    )
    return (draft for position, draft in enumerate(drafts) if position in chosen)


def _varied(entries: list[_SampleEntry]) -> list[_SampleEntry]:
    """Order the entries so that one of each likeness comes before a second of any."""
    seen: Counter[int] = Counter()

    def turn(entry: _SampleEntry) -> int:
        seen[entry.likeness] += 1
        return seen[entry.likeness]

    return sorted(entries, key=turn)
