"""The flags, and how a corpus tunes them under `checks:`."""

from collections.abc import Iterable
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from .fields import FilledText, Strict

BUILT_IN_FLAGS = (
    "len",
    "punct",
    "quote",
    "md",
    "opener",
    "tool-echo",
    "count-echo",
    "restate",
    "template",
    "multiline",
    "truncated",
    "refusal",
    "empty",
    "redundant",
    "ungrounded",
    "expect",
)
DEFAULT_OPENERS = ("ran", "used", "executed", "called", "invoked", "performed")


class WordRange(Strict):
    min: int = Field(4, ge=0)
    max: int = Field(9, ge=1)

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class CheckSettings(Strict):
    """Any other key is a flag's name, with `false` to turn its check off."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, bool] = Field(init=False)

    len: WordRange | bool = True
    opener: list[FilledText] | bool = Field(True, description="The words that a label must not start with.")
    overlap: float = Field(0.5, ge=0, lt=1, description="Above this, a label is a `restate` or a `template`.")
    redundant: bool = Field(False, description="Needs the `local` extra.")

    def is_on(self, flag: str) -> bool:
        return dict(self).get(flag) is not False

    def flags_on(self, custom: Iterable[str] = ()) -> list[str]:
        return [flag for flag in (*BUILT_IN_FLAGS, *custom) if self.is_on(flag)]

    @property
    def word_range(self) -> WordRange:
        return self.len if isinstance(self.len, WordRange) else WordRange()

    @property
    def openers(self) -> frozenset[str]:
        return frozenset(map(str.lower, self.opener if isinstance(self.opener, list) else DEFAULT_OPENERS))
