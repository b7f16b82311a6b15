"""Asking a stored variant again, which is sound only while today's code still makes the very same calls."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..corpus.templates import GuardedRenderer, render_template
from ..corpus.variants import Variant
from ..records.record import ChainKey, Draw
from ..records.run import Run
from ..support.errors import InputError
from .chain import Chain, RequestBuilder
from .plan import SweepPlan


class StoredVariants:
    def __init__(self, prepared: SweepPlan, counterparts: Mapping[str, str]) -> None:
        """`counterparts` gives the name in the baseline of each of today's variants."""
        selection, stored = prepared.selection, prepared.against
        assert stored
        self._prepared = prepared
        self._guarded = GuardedRenderer()
        self._todays_templates = {variant.template for variant in selection.variants.values()}
        # A record is only data: it may name no function but those that today's corpus names.
        self._calls = RequestBuilder(selection.functions, prepared.project, self._render)
        pinned = {name: old for name, old in counterparts.items() if old in stored.variants}
        repeatable = {old for old in set(pinned.values()) if self._repeats(stored, old)}
        self.askable: dict[str, Variant] = {
            name: stored.variants[old] for name, old in pinned.items() if old in repeatable
        }

    def chain(self, draw: Draw) -> Chain:
        """On today's case, whichever side it is from."""
        chain = self._prepared.chain(ChainKey(draw.variant, draw.case_id, draw.sample))
        if draw.side == "old":
            chain.variant, chain.builder = self.askable[draw.variant], self._calls
        chain.side = draw.side
        return chain

    def close(self) -> None:
        self._guarded.close()

    def _render(self, template: str, values: dict[str, Any]) -> str:
        return (render_template if template in self._todays_templates else self._guarded)(template, values)

    def _repeats(self, stored: Run, name: str) -> bool:
        variant = stored.variants[name]
        named = {part.python for part in (variant.prompt, variant.parse) if part and part.python}
        if not named.issubset(self._prepared.selection.functions) or not self._calls.is_repeatable(str(variant.model)):
            return False
        # Only the project's own code can differ from one chain to the next.
        chains = list(stored.chains[name].values())[: None if named or variant.template else 1]
        for chain in chains:
            previous: list[str] = []
            for record in chain:
                if record.label is None:
                    continue
                if (step := stored.step_of(record)) is None:
                    return False
                asked, again = None, replace(record)
                # A builder that no longer takes the stored step has changed. A stored template was never sound.
                with suppress(InputError) if variant.prompt else stored.blaming(name):
                    asked = self._calls.make(variant, step, previous, record.sample).hash
                self._calls.read_reply(again, variant)
                if (asked, again.label) != (record.request_hash, record.label):
                    return False
                previous += [record.label] * record.enters_history
        return True
