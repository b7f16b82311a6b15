"""Reviewers send back files of votes. Each is checked against the review's key, and votes on pairs are tallied."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AwareDatetime, Field

from ..analysis.statistics import Interval, krippendorff_alpha, share_interval
from ..corpus.cases import Expectation
from ..support.documents import CamelCase, Document, raise_problems, validate
from ..support.errors import InputError
from ..support.json_files import read_json

LeftOrRight = Literal["left", "right"]
ReviewId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


def keys_folder(results: Path) -> Path:
    return results / "reviews"


def key_path(results: Path, review: str) -> Path:
    return keys_folder(results) / f"{review}.key.json"


class DrawnStep(CamelCase):
    case_id: str
    step_id: str
    sample: int


class DrawnPair(DrawnStep):
    challenger_side: LeftOrRight


class PairsKey(CamelCase):
    """This key says which label of each pair is whose."""

    format: Literal["activitylabels-review-key-v1"] = Field(alias="schema")
    review: ReviewId
    control: str
    challenger: str
    identical: int = Field(description="The steps left out because both variants wrote the same label.")
    items: list[DrawnPair]


class DrawnRecord(DrawnStep):
    variant: str


class DrawnLabel(DrawnRecord):
    label: str
    repeats: list[DrawnRecord] = Field([], description="Other drawn records that look the same, and share its marks.")
    expect: Expectation | None = Field(None, description="What the reviewers were told that the step expects.")


class MarkingKey(CamelCase):
    """This key says what the reviewers were asked, and which record each label came from."""

    format: Literal["activitylabels-marking-key-v1"] = Field(alias="schema")
    review: ReviewId
    flag: str
    question: str
    run: str = Field(description="The stored run that the labels came from, relative to the key's folder.")
    items: list[DrawnLabel]


class PairVote(CamelCase):
    item: int = Field(ge=0)
    choice: LeftOrRight | Literal["tie"]


class LabelVote(CamelCase):
    item: int = Field(ge=0)
    choice: Literal["pass", "fail"]


class _SavedFile(CamelCase):
    review: ReviewId
    reviewer: str = Field(pattern=r"\S")
    browser: str | None = Field(None, description="A random id, which tells apart two reviewers with one name.")
    saved_at: AwareDatetime | None = None


class VotesFile(_SavedFile):
    format: Literal["activitylabels-votes-v1"] = Field(alias="schema")
    votes: list[PairVote] = Field(min_length=1)


class MarksFile(_SavedFile):
    format: Literal["activitylabels-marks-v1"] = Field(alias="schema")
    votes: list[LabelVote] = Field(min_length=1)


KeyT = TypeVar("KeyT", PairsKey, MarkingKey)
BallotT = TypeVar("BallotT", VotesFile, MarksFile)

_WRONG_COMMAND = {
    (VotesFile, "activitylabels-marks-v1"): "these are pass or fail marks; give them to `activitylabels calibrate`",
    (MarksFile, "activitylabels-votes-v1"): "these are votes between two variants; give them to `activitylabels tally`",
}


@dataclass(frozen=True)
class ReturnedReview(Generic[KeyT, BallotT]):
    """A returned review has its key and each reviewer's newest ballot. The notes say what is left out or unfinished."""

    key_path: Path
    key: KeyT
    ballots: list[BallotT]
    notes: list[str]


def read_review(
    key_kind: type[KeyT], ballot_kind: type[BallotT], paths: Sequence[Path], results: Path, moved_key: Path | None
) -> ReturnedReview[KeyT, BallotT]:
    documents = [read_json(path) for path in dict.fromkeys(paths)]
    for document in documents:
        schema = document.data.get("schema") if isinstance(document.data, dict) else None
        if cause := _WRONG_COMMAND.get((ballot_kind, str(schema))):
            raise document.error(("schema",), cause)
    saves = [(document, validate(document, ballot_kind)) for document in documents]
    path = moved_key or key_path(results, saves[0][1].review)
    if not moved_key and not path.exists():
        raise InputError(f"{path}: this review's key is not here; name it with --key")
    key = validate(read_json(path), key_kind)
    raise_problems(problem for document, ballot in saves for problem in _problems(key, document, ballot))

    by_reviewer: dict[str, list[tuple[Document, BallotT]]] = defaultdict(list)
    for document, ballot in sorted(saves, key=lambda save: _order_of_saving(save[1])):
        by_reviewer[unicodedata.normalize("NFC", ballot.reviewer).strip().casefold()].append((document, ballot))
    ballots: list[BallotT] = []
    notes = []
    for own_saves in by_reviewer.values():
        newest_file, newest = own_saves.pop()
        for document, earlier in own_saves:
            if not _continues(newest, earlier):
                raise document.error(
                    ("reviewer",),
                    f"{earlier.reviewer!r} has also voted in {newest_file.path}, which is not a later save of these "
                    "votes; if they are two people, change `reviewer` in one file, and otherwise leave one out",
                )
            notes.append(f"left out: {document.path}, since {newest_file.path} is {newest.reviewer}'s newest save")
        if len(newest.votes) < len(key.items):
            notes.append(
                f"unfinished: {newest_file.path} has {len(newest.votes):,} of {len(key.items):,} votes; "
                f"{newest.reviewer} may have saved again since"
            )
        ballots.append(newest)
    return ReturnedReview(path, key, ballots, notes)


def _problems(key: PairsKey | MarkingKey, document: Document, ballot: VotesFile | MarksFile) -> Iterator[str]:
    if ballot.review != key.review:
        yield document.problem(("review",), f"these votes are for another review than {key.review}")
        return
    seen: set[int] = set()
    for index, item in enumerate(vote.item for vote in ballot.votes):
        if item >= len(key.items):
            yield document.problem(("votes", index, "item"), f"the review has no item {item}")
        elif item in seen:
            yield document.problem(("votes", index, "item"), f"a second vote on item {item}")
        seen.add(item)


def _order_of_saving(ballot: VotesFile | MarksFile) -> tuple[float, int]:
    """A vote can be changed but not withdrawn, so of two files with no time, the longer is the later."""
    return ballot.saved_at.timestamp() if ballot.saved_at else 0, len(ballot.votes)


def _continues(later: VotesFile | MarksFile, earlier: VotesFile | MarksFile) -> bool:
    """Say whether two saves are one person's, so that the later can stand for both."""
    if _order_of_saving(later) == _order_of_saving(earlier):
        return later == earlier
    keeps_every_item = {vote.item for vote in earlier.votes} <= {vote.item for vote in later.votes}
    return later.browser == earlier.browser and keeps_every_item


_WIN, _TIE, _LOSS = 1.0, 0.5, 0.0


@dataclass(frozen=True)
class VoteTally:
    """Wins, ties and losses are the challenger's. A tie is half a win, and each pair counts once in the rate."""

    wins: int
    ties: int
    losses: int
    pairs: int
    win_rate: Interval
    alpha: float | None


def tally_votes(key: PairsKey, ballots: Sequence[VotesFile]) -> VoteTally:
    scores: dict[int, list[float]] = defaultdict(list)
    for ballot in ballots:
        for vote in ballot.votes:
            won = vote.choice == key.items[vote.item].challenger_side
            scores[vote.item].append(_TIE if vote.choice == "tie" else _WIN if won else _LOSS)
    by_case: dict[str, list[float]] = defaultdict(list)
    for item, given in sorted(scores.items()):
        by_case[key.items[item].case_id].append(sum(given) / len(given))
    counts = Counter(score for given in scores.values() for score in given)
    return VoteTally(
        wins=counts[_WIN],
        ties=counts[_TIE],
        losses=counts[_LOSS],
        pairs=len(scores),
        win_rate=share_interval(list(map(sum, by_case.values())), list(map(len, by_case.values()))),
        alpha=krippendorff_alpha(scores.values()),
    )
