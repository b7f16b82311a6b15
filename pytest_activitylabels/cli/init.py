"""`activitylabels init` writes a corpus to start from."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..corpus.case_files import case_paths
from ..corpus.project import find_project
from ..records.storage import IGNORE_RESULTS
from ..reports.lines import Line, print_lines
from ..support.files import read_text, write_atomically
from .common import add_corpus, corpus_folder
from .schemas import corpus_schemas

_STARTER = Path(__file__).with_name("starter")
_SAMPLE_VARIANT = "  # A second variant"


def add_arguments(parser: ArgumentParser) -> None:
    add_corpus(parser)
    parser.add_argument("--workflow", action="store_true", help="also write a GitHub workflow that gates pull requests")


def run(arguments: Namespace) -> int:
    corpus, project = corpus_folder(arguments), find_project()
    variants = read_text(_STARTER / "variants.yaml")
    # A team that has cases of its own wants neither the sample cases nor the sample variant.
    if case_paths(corpus):
        files = {corpus / "variants.yaml": variants.partition(_SAMPLE_VARIANT)[0]}
    else:
        files = {corpus / "variants.yaml": variants}
        files |= {corpus / path.relative_to(_STARTER): read_text(path) for path in case_paths(_STARTER)}
    if arguments.workflow:
        files[project.root / ".github" / "workflows" / "labels.yml"] = read_text(_STARTER / "labels.yml")
    files |= {corpus / "schemas" / name: text for name, text in corpus_schemas().items()}
    if not project.results.exists():
        files[project.results / ".gitignore"] = IGNORE_RESULTS
    for path, text in files.items():
        if not (kept := path.exists() or path.is_symlink()):
            write_atomically(path, text, replace=False)
        print_lines([Line(f"{'kept' if kept else 'wrote'} {path}")])
    elsewhere = "" if corpus.resolve() == project.corpus.resolve() else f" --corpus {shlex.quote(str(corpus))}"
    print_lines([Line(f"Next, see the prompts and the cost with: pytest -p activitylabels{elsewhere} --dry")])
    return 0
