"""A manifest holds all that a run's labels depend on, so that they can be graded again without the corpus."""

import subprocess
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PlainSerializer, model_validator

from ..corpus.accepted import Acceptance
from ..corpus.cases import MAX_STEPS, Case
from ..corpus.judges import Judge
from ..corpus.variants import Price, Variant
from ..support.documents import CamelCase
from .record import ChainKey


def _with_hash(pinned: Case | Variant) -> dict[str, Any]:
    return {"hash": pinned.hash, **pinned.model_dump(exclude_defaults=True)}


def _without_hash(stored: Any) -> Any:
    # It is stored for readers, and computed afresh here, so that it can never disagree with the content.
    return {key: stored[key] for key in stored if key != "hash"} if isinstance(stored, dict) else stored


class StoredCase(Case):
    stored_hash: str = Field(alias="hash")


class StoredVariant(Variant):
    stored_hash: str = Field(alias="hash")


_STORED = PlainSerializer(_with_hash)
_READ_CASE = BeforeValidator(_without_hash, json_schema_input_type=StoredCase)
_READ_VARIANT = BeforeValidator(_without_hash, json_schema_input_type=StoredVariant)


class Git(CamelCase):
    commit: str | None = None
    dirty: bool | None = None


class Models(CamelCase):
    requested: str
    answered: list[str] = []


class Seeds(CamelCase):
    samples: list[int] | None = None
    """Only the local model takes a seed."""


class Investigation(CamelCase):
    """An investigation is what a gated sweep learnt from the old code, by the names of today's variants."""

    baseline: str
    """`baseline` is the digest of the stored run that the sweep was gated against, or the revision's commit."""
    askable: dict[str, Annotated[Variant, _READ_VARIANT, _STORED]] = {}
    """`askable` holds the old variants that could be asked again."""
    touched: dict[str, list[str]] = {}
    """The requests of these cases differ between the two sides. Version 2 did not keep this."""
    unbuildable: dict[str, list[str]] = {}
    """The old code can make no request for these cases."""
    untouched_cost: dict[str, float] = {}
    """`untouched_cost` estimates the cost of the other cases, as a multiple of the touched ones' old cost."""


class Manifest(CamelCase):
    tool_version: str
    created_at: str | None = None
    model: Models
    prices: dict[str, Price] = {}
    """`prices` has an entry for each model whose price is known."""
    git: Git
    samples: int
    seeds: Seeds = Field(default_factory=Seeds)
    control: str | None = None
    checks: dict[str, Any]
    """`checks` holds the corpus's settings for the checks."""
    judges: dict[str, Judge] = {}
    check_versions: dict[str, int] = {}
    """`check_versions` has an entry for each check that was on."""
    custom_checks: list[str] = []
    variants: dict[str, Annotated[Variant, _READ_VARIANT, _STORED]]
    cases: dict[str, Annotated[Case, _READ_CASE, _STORED]]
    variants_left_out: list[str] = []
    """`variants_left_out` names the corpus's variants that were not selected."""
    cases_left_out: list[str] = []
    """`cases_left_out` names the corpus's cases that were not selected for every variant and sample."""
    cases_skipped: list[str] = []
    """`cases_skipped` names the cases that were left out because the corpus marks them `skip`."""
    unsent: dict[str, list[str]] = {}
    """These cases of each variant were not run, since they are untouched since the revision under `--against`."""
    accepted: list[Acceptance] = []
    missing_chains: list[ChainKey] = []
    """`missing_chains` lists the chains that were planned but not finished."""
    stopped: str | None = None
    """`stopped` says why the run ended early."""
    billed_in_vain: float = 0
    """`billed_in_vain` is the dollars paid for replies that gave no label."""
    unanswered: int = 0
    """`unanswered` counts the requests that got no reply, but may have been billed."""
    possibly_billed: float = 0
    """`possibly_billed` is the most that those may have cost, in dollars."""
    investigation: Investigation | None = None
    search: bool = False
    """`search` is true for a run of `optimize`, whose variants ran on different cases, and which is no sweep."""
    gate_passed: bool | None = None
    """`gate_passed` is None if there was no gate."""


def git_state(folder: Path) -> Git:
    """Untracked files count as dirt only inside `folder`: a new case changes a run, and a new report does not."""

    def git(*arguments: str) -> bytes:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=20
        ).stdout

    try:
        changed = git("status", "--porcelain", "--untracked-files=no") or git("status", "--porcelain", "--", ".")
        return Git(commit=git("rev-parse", "HEAD").decode().strip(), dirty=bool(changed))
    except (OSError, subprocess.SubprocessError):
        return Git()


_MOST_CHAINS = 1_000_000


class CaseCounts(CamelCase):
    steps: int = Field(ge=1, le=MAX_STEPS)
    chains: int = Field(ge=1, le=_MOST_CHAINS)
    flags: dict[str, list[NonNegativeInt]]
    """`flags` gives each flag that was raised, with its count in each chain."""

    @model_validator(mode="after")
    def _fits_its_chains(self) -> Self:
        if any(len(counts) != self.chains or max(counts) > self.steps for counts in self.flags.values()):
            raise ValueError("a flag needs one count for each chain, and none above `steps`")
        return self


class HistoryEntry(CamelCase):
    """A history entry is one variant's tally in one promoted run."""

    variant: str
    created_at: str | None = None
    commit: str | None = None
    model: str
    labels: int = Field(ge=1)
    clean: NonNegativeInt
    flags: dict[str, NonNegativeInt]
    dollars_per_thousand: NonNegativeFloat | None = None
    p50_ms: NonNegativeFloat | None = None
    p95_ms: NonNegativeFloat | None = None
    checks: dict[str, str]
    """`checks` has a digest of each check's rule and version. Counts are compared only where it is the same."""
    cases: dict[str, CaseCounts] = {}
    """`cases` is keyed by a digest of each case's content."""
