"""The labels that production wrote are found in traces, each with the step that it was written for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ..corpus.cases import Step
from ..support.text import listed
from .drafts import check_generation_name
from .entry import Notes
from .messages.dialects import JSON_LABEL
from .pairing import labelled_batches
from .spool import Spool
from .steps import (
    LONGEST_LABEL,
    FoundStep,
    StepData,
    batch_steps,
    chat_steps,
    instruction_of,
    prompt_step,
    reply_of,
    speaker_of,
)
from .trace import Generation, Trace

_NAME_OF_A_LABEL = re.compile("title|label|header|headline", re.IGNORECASE)
_HEADING = re.compile(r"^(?:[^\n:]{1,40}:|<\w+>)", re.MULTILINE)


class ProductionLabel(NamedTuple):
    text: str
    captured: StepData
    """`captured` is the prompt that production sent, as a step."""
    batch: StepData | None
    """`batch` holds the tool calls that the prompt shows, as a step, if the trace holds them too."""
    trace: str
    source: str
    place: str
    started: float | None = None
    name: str = ""
    model: str = ""
    instruction: str = ""
    stop_reason: str = ""
    speaker: int | None = None
    examples: tuple[tuple[str, str], ...] = ()
    """`examples` holds the example turns that came before the prompt, each as a prompt and its label."""
    is_raw: bool = False
    """`is_raw` is true for a reply as the model wrote it, and false for a label that production may have parsed."""

    @property
    def step(self) -> StepData:
        """Return the step for a case. The calls are preferred, since a project's own prompt builder needs them."""
        if self.batch:
            return self.batch | {key: value for key, value in self.captured.items() if key == "expect"}
        # Example turns belong to production's variant, so a case leaves them out, as it does the instruction.
        return {key: value for key, value in self.captured.items() if key != "turns" or not self.examples}

    @property
    def sent(self) -> list[object]:
        """Return all that the model was sent, any of which may show that the label holds a secret."""
        return [self.instruction, self.captured, self.batch]

    @property
    def seems_a_title(self) -> bool:
        asking = f"{self.name} {self.instruction} {self.captured['verbatim'][-20:]}".lower()
        return "title" in asking and "tool" not in asking and not self.batch

    def validated_step(self) -> Step:
        return Step.model_validate(self.step | {"id": "label"})


class ProductionLabels:
    """`ProductionLabels` holds the labels of an export on disk, and gives the same ones at each iteration."""

    def __init__(self, spool: Spool[ProductionLabel], traces: Iterable[Trace], name: str | None, notes: Notes) -> None:
        """With no `name`, a generation counts as a label unless it is an agent's turn or its kind writes at length."""
        self._spool = spool
        self._agents: set[int] = set()
        self._json_keys: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._titles: Counter[str] = Counter()
        names: Counter[str] = Counter()
        unread: Counter[str] = Counter()
        for position, trace in enumerate(traces):
            names.update(it.name for it in trace.generations if it.name)
            if not name:
                self._agents.update(speaker_of(it) for it in trace.generations if it.uses_tools)
            for label in labels_in(trace, name, notes, unread):
                chain = f"session {trace.session}" if trace.session else f"{position:012}"
                spool.add(f"{chain} {label.name}", label, label.started or 0)
        check_generation_name(name, names)
        self.names = self._count_labels(notes, takes_long_replies=bool(name))
        """`names` gives the number of labels under each generation's name."""
        self.unread = sum(unread[it] for it in self.names)
        """`unread` counts the replies under those names whose text or prompt could not be read."""
        if len(self.names) > 1:
            tally = listed(f"{it or 'no name'} ×{count:,}" for it, count in self.names.most_common())
            notes.add(f"the labels come from generations of several names ({tally}); --name grades those of one")

    def __len__(self) -> int:
        return self.names.total()

    def __iter__(self) -> Iterator[tuple[ProductionLabel, bool]]:
        """Yield the labels of each session in the order of time, and say of each whether it starts a session."""
        for _, chain in groupby(self._spool.one_by_one(), key=itemgetter(0)):
            wanted = (it for _, it in chain if it.name in self.names and not self._is_an_agents(it))
            yield from ((label, position == 0) for position, label in enumerate(wanted))

    @property
    def json_keys(self) -> dict[str, str]:
        """Return the label's key for each name whose replies are mostly JSON, which is then production's format."""
        commonest = ((name, *it) for name in self.names for it in self._json_keys[name].most_common(1))
        return {name: key for name, key, count in commonest if 2 * count > self.names[name]}

    @property
    def names_of_titles(self) -> list[str]:
        return [name for name, count in self.names.items() if 2 * self._titles[name] > count]

    def _is_an_agents(self, label: ProductionLabel) -> bool:
        return label.speaker in self._agents and not label.batch

    def _count_labels(self, notes: Notes, *, takes_long_replies: bool) -> Counter[str]:
        replies: Counter[str] = Counter()
        long: Counter[str] = Counter()
        for _, label in self._spool.one_by_one():
            if self._is_an_agents(label):
                notes.count("left out {} of an agent", "turn")
            else:
                replies[label.name] += 1
                keys = JSON_LABEL.findall(label.text)[:1] if label.text.startswith(("{", "```")) else []
                self._json_keys[label.name].update(keys)
                self._titles[label.name] += label.seems_a_title
                long[label.name] += not keys and len(label.text.split()) > LONGEST_LABEL
        # Replies without a name could not be asked for with --name, and a `title` that rambles is a bad label.
        doubtful = (it for it in replies if it and not takes_long_replies and not _NAME_OF_A_LABEL.search(it))
        answers = [it for it in doubtful if 2 * long[it] > replies[it]]
        if answers:
            tally = listed(f"{it} ×{replies.pop(it):,}" for it in answers)
            notes.add(f"left out generations that mostly run past {LONGEST_LABEL} words ({tally}); --name grades them")
        return replies


def labels_in(trace: Trace, name: str | None, notes: Notes, unread: Counter[str]) -> list[ProductionLabel]:
    """Return the replies in a trace that may be labels, or its title. `unread` counts, by name, those not readable."""
    generations = trace.generations
    if not generations and trace.title:
        where = trace.id, trace.source, trace.place, trace.started
        return [ProductionLabel(trace.title, it.data, None, *where) for it in chat_steps(trace) if not name]
    if not (generations or trace.calls) and trace.messages:
        notes.count("left out {} with no title and no request for a label", "chat", example=trace.place)
    found = []
    for generation in (it for it in generations if not name or it.name == name):
        if not _may_be_a_label(generation, name, notes):
            unread[generation.name] += generation.is_unreadable and not generation.uses_tools
        elif prompt := prompt_step(generation, notes):
            found.append((generation, prompt))
        else:
            unread[generation.name] += 1
    batches = [it.data for it in batch_steps(trace)] if found else []
    labelled = labelled_batches([prompt.data["verbatim"] for _, prompt in found], batches, trace)
    return [_label(trace, *it, None if at is None else batches[at]) for it, at in zip(found, labelled, strict=True)]


def _may_be_a_label(generation: Generation, name: str | None, notes: Notes) -> bool:
    if any(it.calls for it in generation.reply) or (generation.uses_tools and not name):
        notes.count("left out {} of an agent", "turn")
    elif generation.is_unreadable:
        pass  # The reader has made a note of it.
    elif generation.error is not None:
        notes.count("left out {} that failed", "generation", example=generation.place)
    elif reply_of(generation) is None:
        notes.count("left out {} with no recorded reply", "generation", example=generation.place)
    else:
        return True
    return False


def _label(trace: Trace, generation: Generation, prompt: FoundStep, batch: StepData | None) -> ProductionLabel:
    return ProductionLabel(
        text=reply_of(generation) or "",
        captured=prompt.data,
        batch=batch,
        trace=trace.id,
        source=trace.source,
        place=generation.place or trace.place,
        started=generation.started or trace.started,
        name=generation.name,
        model=generation.model,
        instruction=instruction_of(generation),
        stop_reason=generation.stop_reason,
        speaker=prompt.speaker,
        examples=_example_turns(prompt.data),
        is_raw=bool(generation.name),
    )


def _example_turns(step: StepData) -> tuple[tuple[str, str], ...]:
    """Earlier turns are examples, and not a conversation, if each asks in the prompt's own layout for a short reply."""
    turns = step.get("turns", ())
    if [it["role"] for it in turns] != ["user", "assistant"] * (len(turns) // 2):
        return ()
    pairs = tuple((asked["content"], reply["content"]) for asked, reply in zip(turns[::2], turns[1::2], strict=True))
    headings = set(_HEADING.findall(step["verbatim"])) if pairs else set()
    are_alike = (
        headings.intersection(_HEADING.findall(it)) and len(reply.split()) <= LONGEST_LABEL for it, reply in pairs
    )
    return pairs if all(are_alike) else ()
