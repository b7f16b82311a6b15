"""A review's votes are checked against its key, and tallied."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from ..analysis.statistics import Interval, krippendorff_alpha, share_interval
from ..support.documents import CamelCase, Document, raise_problems, validate
from ..support.errors import InputError
from ..support.json_files import read_json

Side = Literal["left", "right"]
ReviewId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


def keys_folder(results: Path) -> Path:
    return results / "reviews"


def key_path(results: Path, review: str) -> Path:
    return keys_folder(results) / f"{review}.key.json"


class Place(CamelCase):
    case_id: str
    step_id: str
    sample: int


class DrawnPair(Place):
    challenger_side: Side


class ReviewKey(CamelCase):
    format: Literal["activitylabels-review-key-v1"] = Field(alias="schema")
    review: ReviewId
    control: str
    challenger: str
    identical: int
    """Steps left out because both variants wrote the same label."""
    items: list[DrawnPair]


class Vote(CamelCase):
    item: int = Field(ge=0)
    choice: Side | Literal["tie"]


class VotesFile(CamelCase):
    format: Literal["activitylabels-votes-v1"] = Field(alias="schema")
    review: ReviewId
    reviewer: str = Field(pattern=r"\S")
    votes: list[Vote] = Field(min_length=1)


class DrawnLabel(Place):
    variant: str
    label: str


class MarkingKey(CamelCase):
    format: Literal["activitylabels-marking-key-v1"] = Field(alias="schema")
    review: ReviewId
    flag: str
    question: str
    run: str
    """The stored run that the labels came from, relative to the key's folder."""
    items: list[DrawnLabel]


class Mark(CamelCase):
    item: int = Field(ge=0)
    choice: Literal["pass", "fail"]


class MarksFile(CamelCase):
    format: Literal["activitylabels-marks-v1"] = Field(alias="schema")
    review: ReviewId
    reviewer: str = Field(pattern=r"\S")
    votes: list[Mark] = Field(min_length=1)


Key = TypeVar("Key", ReviewKey, MarkingKey)
Ballot = TypeVar("Ballot", VotesFile, MarksFile)

_WRONG_COMMAND = {
    (VotesFile, "activitylabels-marks-v1"): "these are pass or fail marks; give them to `activitylabels calibrate`",
    (MarksFile, "activitylabels-votes-v1"): "these are votes between two variants; give them to `activitylabels tally`",
}


def read_review(
    key_kind: type[Key], ballot_kind: type[Ballot], paths: Sequence[Path], results: Path, moved_key: Path | None
) -> tuple[Path, Key, list[Ballot]]:
    """Where the key is, the key, and a ballot for each path."""
    documents = [read_json(path) for path in paths]
    for document in documents:
        schema = document.data.get("schema") if isinstance(document.data, dict) else None
        if cause := _WRONG_COMMAND.get((ballot_kind, str(schema))):
            raise document.error(("schema",), cause)
    ballots = [validate(document, ballot_kind) for document in documents]
    path = moved_key or key_path(results, ballots[0].review)
    if not moved_key and not path.exists():
        raise InputError(f"{path}: this review's key is not here; name it with --key")
    key = validate(read_json(path), key_kind)
    raise_problems(_problems(key, documents, ballots))
    return path, key, ballots


def _problems(key: Key, documents: list[Document], ballots: list[Ballot]) -> Iterator[str]:
    reviewers: dict[str, Document] = {}
    for document, ballot in zip(documents, ballots, strict=True):
        if ballot.review != key.review:
            yield document.problem(("review",), f"these votes are for another review than {key.review}")
            continue
        if (first := reviewers.setdefault(ballot.reviewer.strip().casefold(), document)) is not document:
            yield document.problem(("reviewer",), f"{ballot.reviewer!r} has also voted in {first.path}")
        seen: dict[int, int] = {}
        for index, vote in enumerate(ballot.votes):
            if vote.item >= len(key.items):
                yield document.problem(("votes", index, "item"), f"the review has no item {vote.item}")
            elif seen.setdefault(vote.item, index) != index:
                yield document.problem(("votes", index, "item"), f"a second vote on item {vote.item}")


WIN, TIE, LOSS = 1.0, 0.5, 0.0


@dataclass(frozen=True)
class ReviewOutcome:
    votes: Counter[float]
    """The challenger's wins, ties and losses."""
    pairs: int
    win_rate: Interval
    alpha: float | None


def review_outcome(key: ReviewKey, ballots: Sequence[VotesFile]) -> ReviewOutcome:
    """A tie is half a win, and a pair counts once however many reviewers saw it."""
    scores: dict[int, list[float]] = defaultdict(list)
    for ballot in ballots:
        for vote in ballot.votes:
            won = vote.choice == key.items[vote.item].challenger_side
            scores[vote.item].append(TIE if vote.choice == "tie" else WIN if won else LOSS)
    by_case: dict[str, list[float]] = defaultdict(list)
    for item, given in sorted(scores.items()):
        by_case[key.items[item].case_id].append(sum(given) / len(given))
    return ReviewOutcome(
        votes=Counter(score for given in scores.values() for score in given),
        pairs=len(scores),
        win_rate=share_interval(list(map(sum, by_case.values())), list(map(len, by_case.values()))),
        alpha=krippendorff_alpha(scores.values()),
    )
