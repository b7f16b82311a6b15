"""The `redundant` flag: a label that says nothing new, in whatever words."""

from ...support.errors import missing_extra
from ..base import Check, Finding, LabelContext


class Redundant(Check):
    name, rule = "redundant", "says nothing that an earlier label had not"
    aspect, on_by_default, at_once, version = "meaning", False, 1, 2

    def prepare(self) -> None:
        """Load the models, downloading them on first use."""
        try:
            from .rule import Repeats
        except ImportError:
            raise missing_extra("the `redundant` check", "local") from None
        self._repeats = Repeats()

    def __call__(self, context: LabelContext) -> Finding | None:
        earlier = self._repeats.source_of(context.label, context.previous)
        return None if earlier is None else Finding(f"it says nothing that “{earlier}” had not")
