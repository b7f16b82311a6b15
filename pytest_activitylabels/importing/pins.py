"""The worst of production's labels are kept, to be shown and to be pinned as cases that hold their fault to 0."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..analysis.production import day_of
from ..checks.base import Check, flag_name
from ..corpus.cases import Expectation
from ..records.record import Record
from ..support.text import shortened
from .case_files import ExistingCases
from .drafts import CaseDraft
from .labels import ProductionLabel
from .steps import StepData

# A fault gets places among the worst in proportion to its weight.
_GRAVEST = ("leak", "false-success")
_WEIGHT_OF_THE_GRAVEST, _WEIGHT_OF_MEANING, _WEIGHT_OF_FORM = 9, 3, 1
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_ID_IN_A_NAME = 36
# Past this many prompts and wordings, new ones are not remembered, so that memory stays bounded.
_MOST_SEEN = 300_000


class GradedLabel(NamedTuple):
    label: ProductionLabel
    record: Record
    earlier: Sequence["GradedLabel"] = ()
    """`earlier` holds the labels before it in its session."""

    @property
    def reasons(self) -> dict[str, str]:
        return self.record.reasons or {}

    def repeated(self) -> list["GradedLabel"]:
        """Return the earlier labels that its flags quote, without which those flags could not be raised again."""
        quoted = {
            it.record.label: it for it in self.earlier if f"“{it.record.label}”" in " ".join(self.reasons.values())
        }
        return list(quoted.values())


class WorstLabels:
    """`WorstLabels` keeps a bounded number of labels for each fault, and prefers those unlike the ones before."""

    def __init__(self, checks: Mapping[str, Check], room: int) -> None:
        self._checks, self._room = checks, room
        self._kept: defaultdict[str, list[tuple[tuple[int, ...], GradedLabel]]] = defaultdict(list)
        self._seen: Counter[int] = Counter()
        self._count = 0

    def add(self, graded: GradedLabel) -> None:
        """File a label under the gravest of its flags."""
        if not (flags := list(map(flag_name, graded.record.flags or ()))):
            return
        flag, label = min(flags, key=self._gravity), graded.label
        tools = frozenset(call["tool"] for call in label.step.get("calls", ()))
        wording, kind = hash((flag, label.text.translate(_WITHOUT_DIGITS))), hash((flag, tools, graded.record.kinds))
        prompt = hash((flag, label.captured["verbatim"]))
        self._count += 1
        rank = self._seen[prompt], self._seen[wording], self._seen[kind], -sum(map(self._weight, flags)), self._count
        self._seen.update(it for it in (prompt, wording, kind) if it in self._seen or len(self._seen) < _MOST_SEEN)
        kept = self._kept[flag]
        kept.append((rank, graded._replace(earlier=graded.repeated())))
        if len(kept) >= 2 * self._room:
            kept[:] = sorted(kept)[: self._room]

    def by_flag(self) -> dict[str, list[GradedLabel]]:
        """Return the labels of each fault, with the gravest fault first and its most telling label first."""
        return {flag: [it for _, it in sorted(self._kept[flag])] for flag in sorted(self._kept, key=self._gravity)}

    def pins(self, existing: ExistingCases, flags: Collection[str]) -> Iterator[CaseDraft]:
        """Yield a case for each label with one of these flags, worst first, unless the corpus has its step."""
        queue = [
            (turn / self._weight(flag), flag, graded)
            for flag, labels in self.by_flag().items()
            if flag in flags
            for turn, graded in enumerate((it for it in labels if not _is_in(existing, it.label)), start=1)
        ]
        prompts: set[str] = set()
        for _, flag, graded in sorted(queue, key=lambda it: it[0]):
            if (prompt := graded.label.captured["verbatim"]) not in prompts:
                prompts.add(prompt)
                yield pinned(graded, flag)

    def _weight(self, flag: str) -> int:
        if flag in _GRAVEST:
            return _WEIGHT_OF_THE_GRAVEST
        return _WEIGHT_OF_MEANING if self._checks[flag].aspect == "meaning" else _WEIGHT_OF_FORM

    def _gravity(self, flag: str) -> tuple[int, int]:
        return -self._weight(flag), list(self._checks).index(flag)


def _is_in(existing: ExistingCases, label: ProductionLabel) -> bool:
    return existing.has(label.step) or existing.has(label.captured)


def pinned(graded: GradedLabel, flag: str) -> CaseDraft:
    """Return a case that fails whenever its label has this flag again."""
    label = graded.label
    wrong = "; ".join(f"{name}: {shortened(reason)}" for name, reason in graded.reasons.items())
    details = ", ".join(filter(None, [f"trace {label.trace}", day_of(label.started), label.model]))
    notes = f"Pinned from {label.source} ({details}). Production's label was flagged {wrong}"
    chain = [*graded.repeated(), graded]
    name, steps = f"{flag}-{label.trace[:_ID_IN_A_NAME]}", list(map(_with_label, chain))
    return CaseDraft(name, notes, label.place, steps, thresholds={flag: 0}, unwritten=[it.label.sent for it in chain])


def incident_case(step: StepData, expectation: Expectation, trace: str, source: str, wrong: str | None) -> CaseDraft:
    """Return a case that fails until the step's label meets the expectation. `wrong` is how production's broke it."""
    notes = f"Pinned from an incident in {source} (trace {trace})." + (f" Production's label {wrong}." if wrong else "")
    expect: dict[str, Any] = expectation.model_dump(exclude_defaults=True)
    return CaseDraft(
        f"incident-{trace[:_ID_IN_A_NAME]}", notes, trace, [step | {"expect": expect}], False, {"expect": 0}
    )


def _with_label(graded: GradedLabel) -> StepData:
    return graded.label.step | {"production": graded.record.label}
