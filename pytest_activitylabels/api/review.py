"""A blind review is written as a page for the reviewers and a key that is kept from them."""

from pathlib import Path
from typing import NamedTuple

from ..checks.base import Check
from ..corpus.judges import READY_MADE
from ..records.run import Run, take_todays_expectations
from ..reports.rendering import html_environment
from ..review.ballot import PageData, draw_labels, draw_pairs
from ..review.votes import MarkingKey, PairsKey, key_path, keys_folder
from ..support.errors import InputError, did_you_mean
from ..support.files import write_atomically
from ..support.json_files import json_text
from ..support.text import counted, listed
from .rescore import CurrentChecks

_TITLE_OF_THE_PAGE = b"<title>Blind review</title>"


class ReviewOptions(NamedTuple):
    """`variants` may be empty for those of the run, and `about` tells the reviewers what the labels are for."""

    results: Path
    page: Path
    variants: list[str]
    most: int
    about: str


class WrittenReview(NamedTuple):
    key_path: Path
    size: str


def write_pairs_review(run: Run, options: ReviewOptions) -> WrittenReview:
    if len(names := _variants(run, options.variants)) != 2:
        raise InputError(f"--variants: name two of {listed(run.chains)}")
    return _write(*draw_pairs(run, names[0], names[1], options.most), options)


def write_marking_review(run: Run, flag: str, today: CurrentChecks, options: ReviewOptions) -> WrittenReview:
    check, names = check_named(flag, today), _variants(run, options.variants)
    take_todays_expectations(run, today.corpus.cases if today.corpus else {})
    return _write(*draw_labels(run, names, check, options.most, keys_folder(options.results)), options)


def check_named(flag: str, today: CurrentChecks) -> Check:
    if flag in today.checks:
        return today.checks[flag]
    if flag in READY_MADE and flag not in today.config.judges:
        raise InputError(f"--flag: {flag} needs a model; add `judges: {{{flag}: {{model: ID}}}}` to variants.yaml")
    raise InputError(f"--flag: {flag!r} is unknown, or is not turned on; {did_you_mean(flag, today.checks)}")


def _variants(run: Run, named: list[str]) -> list[str]:
    """Return the variants that were named, or else the run's with its control first."""
    if unknown := [name for name in named if name not in run.chains]:
        raise InputError(f"--variants: unknown name {unknown[0]!r}; {did_you_mean(unknown[0], run.chains)}")
    control = run.manifest.control if run.manifest else None
    return list(dict.fromkeys(named)) or sorted(run.written_variants, key=lambda name: name != control)


def _write(data: PageData, key: PairsKey | MarkingKey, options: ReviewOptions) -> WrittenReview:
    _refuse_to_replace_another_file(options.page)
    path = key_path(options.results, key.review)
    write_atomically(path, json_text(key.model_dump(exclude_defaults=True)))
    question = key.question if isinstance(key, MarkingKey) else ""
    template = html_environment().get_template("review.html.j2")
    write_atomically(options.page, template.render(data=data, question=question, about=options.about))
    return WrittenReview(path, counted(len(key.items), data["noun"]))


def _refuse_to_replace_another_file(page: Path) -> None:
    """Only an earlier review's page may be replaced. With another suffix, a new file might be read as a case."""
    if page.exists() and not _is_a_review_page(page):
        raise InputError(f"{page}: this would overwrite something that is not a review page; choose another --output")
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: the name of the page must end in .html")


def _is_a_review_page(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _TITLE_OF_THE_PAGE in file.read(4096)
    except OSError:
        return False
