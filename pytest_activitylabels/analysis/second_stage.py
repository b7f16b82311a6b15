"""All of a run's investigations together, since their suspects share one error rate."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from ..records.record import Draw, Record
from ..records.run import Run
from .confirmation import Inquiry, Slot
from .investigation import Investigation
from .matching import Match
from .measures import Measuring


class SecondStage:
    def __init__(self, old: Run, new: Run, matches: Mapping[str, Match], measuring: Measuring) -> None:
        """`matches` are of the variants that have changed, and whose stored selves can be asked again."""
        chains: dict[str, dict[Slot, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for it in new.draws:
            chains[it.variant][Slot(it.case_id, it.sample, it.side or "new")].append(it)
        self.investigations = {
            name: Investigation(
                match,
                {slot: measuring.row(chain) for slot, chain in chains[name].items()},
                new.samples,
                max(old.samples, new.samples),
            )
            for name, match in matches.items()
        }

    @cached_property
    def inquiries(self) -> dict[str, list[Inquiry]]:
        suspects = sum(len(it.suspects) for it in self.investigations.values())
        return {name: it.inquiries(suspects) for name, it in self.investigations.items()}

    @cached_property
    def wanted(self) -> list[Draw]:
        """Every screen is completed first, which fixes the number of suspects."""
        sound = {name: it for name, it in self.investigations.items() if not it.failed_draws}
        if screening := [Draw(name, *slot) for name, it in sound.items() for slot in it.wanted_for_screen]:
            return screening
        inquiries = ((name, it) for name in sound if self.is_open(name) for it in self.inquiries[name])
        return list(dict.fromkeys(Draw(name, *slot) for name, it in inquiries for slot in it.wanted))

    def is_open(self, variant: str) -> bool:
        """One confirmed suspect settles a variant."""
        outcomes = {it.outcome for it in self.inquiries[variant]}
        unscreened = bool(self.investigations[variant].wanted_for_screen)
        return "confirmed" not in outcomes and (unscreened or "open" in outcomes)
