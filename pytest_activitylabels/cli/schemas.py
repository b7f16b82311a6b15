"""`activitylabels schemas` writes a JSON Schema for each file format, from the model that reads it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter, create_model

from ..checks.calibration import Calibration
from ..checks.registry import BUILT_IN_CHECKS, settings_types
from ..corpus.cases import Case
from ..corpus.variants import VariantsFile
from ..records.storage import RecordFile
from ..reports.lines import Line, print_lines
from ..review.votes import MarksFile, VotesFile
from ..support.files import write_atomically
from ..support.json_files import json_text
from ..trajectories.schemas import FORMATS

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def corpus_schemas() -> dict[str, str]:
    keys = settings_types({kind.name: kind for kind in BUILT_IN_CHECKS})
    fields: dict[str, Any] = {key: (kind, Field(None)) for key, kind in keys.items()}
    checks = create_model("Checks", __doc__="Any other key names a check of the project's own.", **fields)
    variants = create_model("VariantsFile", __base__=VariantsFile, checks=(checks, Field(None)))
    return _files({"case": Case, "variants": variants})


def all_schemas() -> dict[str, str]:

    formats = {"record": RecordFile, "votes": VotesFile, "marks": MarksFile, "calibration": Calibration}
    return corpus_schemas() | _files(formats | FORMATS)


def _files(formats: dict[str, Any]) -> dict[str, str]:
    return {
        f"{name}.schema.json": json_text({"$schema": _DIALECT, **TypeAdapter(model).json_schema()})
        for name, model in formats.items()
    }


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("schemas"),
        metavar="DIR",
        help="the folder to write (default: schemas)",
    )


def run(arguments: Namespace) -> int:
    for name, text in all_schemas().items():
        write_atomically(arguments.output / name, text)
        print_lines([Line(f"wrote {arguments.output / name}")])
    return 0
