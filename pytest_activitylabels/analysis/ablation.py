"""An ablation ranks a variant's sentences by what dropping each one does to the flags."""

from dataclasses import dataclass

from ..corpus.variants import Variant
from ..support.text import listed
from .compare import Comparison


@dataclass(frozen=True)
class SentenceEffect:
    name: str
    text: str
    dropped: Comparison | None
    moved_last: Comparison | None

    @property
    def matters(self) -> bool:
        return any(it and it.standing for it in (self.dropped, self.moved_last))


@dataclass(frozen=True)
class Ablation:
    variant: str
    sentences: list[SentenceEffect]
    """The sentences that are shown to matter come first. Ties go to the one whose loss adds the most flags."""
    history: list[Comparison]
    comparisons: list[Comparison]

    @property
    def conclusion(self) -> str:
        changes = [(f"dropping {it.name}", it.dropped) for it in self.sentences]
        changes += [(f"moving {it.name} last", it.moved_last) for it in self.sentences]
        changes += [(f"the change to {it.name.removeprefix(self.variant)[1:]}", it) for it in self.history]
        by_verdict: dict[str, list[str]] = {}
        for change, comparison in changes:
            if comparison and comparison.standing:
                by_verdict.setdefault(comparison.verdict, []).append(change)
        found = [f"{self.variant} is made {verdict} by {listed(names)}." for verdict, names in by_verdict.items()]
        if any(it.matters for it in self.sentences):
            return " ".join([*found, "No other change is shown to matter."])
        dropped = [it for it in self.sentences if it.dropped]
        nearest = min(dropped, key=lambda it: it.dropped.test.p if it.dropped else 1, default=None)
        advice = [f"The nearest is {nearest.name}. {nearest.dropped.advice}"] if nearest and nearest.dropped else []
        return " ".join([f"No sentence of {self.variant} is shown to matter.", *advice, *found])


def rank_sentences(base: Variant, comparisons: list[Comparison]) -> Ablation:
    """Rank the sentences from the comparisons of `base` with its neighbours, which were tested as one family."""
    by_change = {comparison.name.removeprefix(f"{base.name}~"): comparison for comparison in comparisons}
    effects = [
        SentenceEffect(name, text, by_change.pop(f"no-{name}", None), by_change.pop(f"{name}-last", None))
        for name, text in base.sentences.items()
    ]
    effects.sort(key=lambda it: (not it.matters, -it.dropped.total.interval.estimate if it.dropped else float("inf")))
    return Ablation(base.name, effects, list(by_change.values()), comparisons)
