"""A check is one object that says all there is to know about one flag."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from ..models.protocol import Request, RequestFailed, StopReason
from .text import words_of

if TYPE_CHECKING:
    from ..corpus.cases import Step
    from .scene import Scene

Usable = Callable[[str], object]


class Ask(Protocol):
    def __call__(self, model: str, request: Request, /, usable: Usable | None = None) -> Awaitable[str]:
        """Return the reply's text, or raise RequestFailed. An identical request is paid for once.

        An earlier run's answer that is not `usable` is bought again, or `--resume` could never mend it.
        """


async def no_model(model: str, request: Request, usable: Usable | None = None) -> str:
    raise RequestFailed(f"{model} cannot be asked outside a run")


@dataclass(slots=True)
class LabelContext:
    """A check is given one label, with all that is known of the call that wrote it."""

    label: str
    previous: tuple[str, ...] = ()
    """Every earlier label of the chain, oldest first, whether or not the model was shown it."""
    tools: tuple[str, ...] = ()
    prompt: str | None = None
    """`prompt` is the text as it was sent. Like `step`, it is None where only the label is known."""
    step: "Step | None" = None
    instruction: str | None = None
    examples: tuple[tuple[str, str], ...] = ()
    """The variant's example turns, as (prompt, label)."""
    stop_reason: StopReason = "end"
    parse_error: str | None = None
    """`parse_error` says why the variant's `parse` could not read the reply, which then stands as the label."""
    ask: Ask = no_model
    scene: "Scene | None" = field(default=None, init=False, repr=False, compare=False)
    """The built-in checks keep their reading of the prompt here. They get it through `scene_of`."""
    _words: list[str] | None = field(default=None, init=False, repr=False)

    @property
    def words(self) -> list[str]:
        if self._words is None:
            self._words = words_of(self.label)
        return self._words


Aspect = Literal["form", "meaning"]
Need = Literal["step", "reply", "model"]
"""Besides the label, a check may need the step and its prompt, how the reply ended, or a model to ask."""
Leniency = Literal["lenient"]
"""Some checks take this setting, which leaves out the rules that suit only headers."""


class Finding(NamedTuple):
    reason: str
    """Why this label is flagged, for a person to read."""
    detail: str = ""
    """A word or figure to show after the flag's name, as in `len:11`."""
    kinds: tuple[str, ...] = ()
    """Every kind of this fault that the label has. The gate counts each, so that an old fault cannot hide a new one."""


def finding_of(reasons: Mapping[str, str], detail: str = "") -> Finding | None:
    """Join the faults that one check found, given as a reason for each kind."""
    return Finding("; ".join(reasons.values()), detail, tuple(reasons)) if reasons else None


Outcome = Finding | bool | str | None
"""True raises the flag, text raises `flag:text`, and False or None passes. The rule is then the reason."""


class Check:
    name: str
    rule: str = "fails the project's own check"
    """`rule` says what a flagged label does, as in "ends in punctuation"."""
    aspect: Aspect = "form"
    needs: tuple[Need, ...] = ()
    version: int = 1
    """Raise the version when the check flags other labels than before."""
    on_by_default = True
    settings_type: Any = None
    """`settings_type` is what the check takes under `checks:`, besides true and false."""
    settings_key: str | None = None
    """Checks that share their settings name one key under `checks:`. The default is the check's name."""
    at_once: int | None = None
    """The check is given this many labels at a time, in threads. It is None if the check never blocks."""
    deadline: float | None = 60
    """A check in a thread may take this many seconds over one label, not counting its waits for `ask`."""
    calibration: str | None = None
    """Reports show this text beside the flag, to say how well the check agrees with people."""

    def __init__(self, settings: Any = None) -> None:
        """`settings` is None unless the corpus gives some."""

    @property
    def question(self) -> str:
        """What people are asked, when they mark labels pass or fail."""
        return f"Fail the label if this is true of it: {self.rule}."

    def identity(self) -> object:
        """Return whatever else decides the flag besides version and settings, as JSON data, to tie calibrations to."""
        return None

    def prepare(self) -> None:
        """Load what is slow to load. It is called before any request is sent, and not by `--dry`."""

    def requests(self, context: LabelContext) -> Iterable[tuple[str, Request]]:
        """List what the check will ask a model about a label, so that `--dry` can count it."""
        return ()

    def __call__(self, context: LabelContext) -> Outcome | Awaitable[Outcome]:
        raise NotImplementedError


@lru_cache(maxsize=4096)
def flag_name(flag: str) -> str:
    """Return the flag without its detail, such as `len` for `len:11`."""
    return flag.partition(":")[0]
