"""Reading the files that reviewers send back, and checking them against the review's key."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from ..support.documents.document import Document, raise_problems
from ..support.documents.json_reader import read_json
from ..support.documents.validation import validate
from ..support.errors import InputError
from .votes import MarkingKey, MarksFile, ReviewKey, VotesFile, key_path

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
