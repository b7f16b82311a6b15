"""`activitylabels review`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..records.run import Run
from ..records.storage import load_run, newest_run
from ..reports.lines import Line, print_lines
from ..reports.rendering import html_environment
from ..review.ballot import draw_labels, draw_pairs
from ..review.votes import MarkingKey, ReviewKey, key_path, keys_folder
from ..support.errors import InputError, did_you_mean
from ..support.files import refuse_to_overwrite, write_atomically
from ..support.json_files import json_text
from ..support.text import counted, listed
from .common import add_corpus, add_stored_run, corpus_folder, results_folder

_ABOUT = (
    "A label is a short text that a model wrote for people to read in a product, "
    "such as the header over an agent's tool calls, or the title of a chat."
)


def add_arguments(parser: ArgumentParser) -> None:
    add_stored_run(parser)
    add_corpus(parser)
    parser.add_argument(
        "--variants", metavar="A,B", help="the control and its challenger; with --flag, any number (default: the run's)"
    )
    parser.add_argument("--flag", metavar="NAME", help="mark single labels pass or fail on this flag or judge")
    parser.add_argument(
        "--pairs", "--labels", type=int, default=200, metavar="N", help="the most to draw at random (default: 200)"
    )
    parser.add_argument("--about", default=_ABOUT, metavar="TEXT", help="tell the reviewers what the labels are for")
    parser.add_argument("--output", type=Path, metavar="FILE", help="the page (default: results/review.html)")


def run(arguments: Namespace) -> int:
    if arguments.pairs < 1:
        raise InputError(f"{'--labels' if arguments.flag else '--pairs'}: must be 1 or more")
    results = results_folder(arguments)
    stored = load_run(arguments.file or newest_run(results))
    page = arguments.output or results / "review.html"
    refuse_to_overwrite([page], [stored.path])
    names = _variants(stored, arguments.variants)
    key: MarkingKey | ReviewKey
    if arguments.flag:
        question, command = _question(arguments, stored), "calibrate"
        data, key = draw_labels(stored, names, arguments.flag, question, arguments.pairs, keys_folder(results))
    else:
        question, command = "", "tally"
        if len(names) != 2:
            raise InputError(f"--variants: name two of {listed(stored.chains)}")
        data, key = draw_pairs(stored, names[0], names[1], arguments.pairs)
    write_atomically(key_path(results, key.review), json_text(key.model_dump()))
    template = html_environment().get_template("review.html.j2")
    write_atomically(page, template.render(data=data, question=question, about=arguments.about))
    print_lines(
        [
            Line(f"wrote {page}: {counted(len(key.items), data['noun'])}; send this to the reviewers"),
            Line(f"wrote {key_path(results, key.review)}: it says which label is whose, so keep it from them"),
            Line(f"When they have saved their votes: activitylabels {command} VOTES..."),
        ]
    )
    return 0


def _variants(stored: Run, typed: str | None) -> list[str]:
    """As typed, or else the run's, with its control first."""
    if not typed:
        control = stored.manifest.control if stored.manifest else None
        return sorted(stored.written_variants, key=lambda name: name != control)
    names = list(dict.fromkeys(name.strip() for name in typed.split(",")))
    if unknown := [name for name in names if name not in stored.chains]:
        raise InputError(f"--variants: unknown name {unknown[0]!r}; {did_you_mean(unknown[0], stored.chains)}")
    return names


def _question(arguments: Namespace, stored: Run) -> str:
    from ..api.rescore import CurrentChecks

    today = CurrentChecks(corpus_folder(arguments), [stored], must_exist=bool(arguments.corpus))
    if arguments.flag not in today.checks:
        raise InputError(f"--flag: unknown flag {arguments.flag!r}; {did_you_mean(arguments.flag, today.checks)}")
    return today.checks[arguments.flag].question
