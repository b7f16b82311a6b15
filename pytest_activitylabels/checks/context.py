"""What a check is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..corpus.cases import Step


@dataclass(slots=True)
class LabelContext:
    label: str
    previous: tuple[str, ...] = ()
    """Every earlier label of the chain, oldest first, whether or not the model was shown it."""
    tools: tuple[str, ...] = ()
    prompt: str | None = None
    """The user prompt as sent. None, like `step`, for results that were stored without their cases."""
    step: "Step | None" = None


Check = Callable[[LabelContext], bool | str | None]
"""Returns True to raise its flag, a string to raise `flag:string`, and False or None to pass."""
