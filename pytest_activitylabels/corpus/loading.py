"""A corpus is loaded from a folder or from Python data, and all of its faults are reported at once."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..support.documents import Document, Location, python_document, raise_problems, validate
from ..support.errors import InputError, did_you_mean
from ..support.files import MAX_CORPUS_FILE_BYTES, read_text
from ..support.yaml_files import parse_yaml
from .case_files import ROW_SUFFIXES, cases_from_data, load_cases
from .cases import Case
from .instructions import assemble, drift, read_source, split_sentences
from .project import python_value
from .variants import RequestSettings, TemplateFile, Variant, VariantsFile, near_miss


class Corpus(NamedTuple):
    folder: Path
    config: VariantsFile
    cases: dict[str, Case]
    case_files: dict[str, Path]
    """Each case's file is kept for error messages. A case given in Python has a name here, such as `cases['one']`."""
    config_document: Document

    @property
    def calibrations(self) -> Path:
        return self.folder / "calibration"

    def variant(self, name: str) -> Variant:
        """Resolve a variant. Its source is read only now, so a missing source cannot stop a run of other variants."""
        entry = self.config.variants[name]
        if entry.sentences:
            sentences = {piece: self._table[piece] for piece in entry.sentences}
            text = " ".join(sentences.values())
        else:
            with self.blaming("variants", name, "source"):
                text = read_source(entry.source, self.folder) if entry.source else entry.instruction or ""
            sentences = assemble(text, self._table) or split_sentences(text)
        template = entry.template
        if isinstance(template, TemplateFile):
            with self.blaming("variants", name, "template"):
                template = read_text(self.folder / template.file, max_bytes=MAX_CORPUS_FILE_BYTES)
        settings = {key: getattr(entry, key) for key in (*RequestSettings.model_fields, "renamed_from")}
        if entry.prompt and "history" not in entry.model_fields_set:
            settings["history"] = "all"  # Production's builder decides how many it shows.
        return Variant.model_construct(name=name, instruction=text, sentences=sentences, template=template, **settings)

    def functions_of(self, name: str) -> dict[str, Callable[..., Any]]:
        """Import a variant's own builder and parser, and return them by the names that it gives them."""
        entry = self.config.variants[name]
        functions: dict[str, Callable[..., Any]] = {}
        for key, part in (("prompt", entry.prompt), ("parse", entry.parse)):
            if part and part.python:
                with self.blaming("variants", name, key):
                    if not callable(function := python_value(part.python, self.folder)):
                        raise InputError(f"{part.python} is a {type(function).__name__}, not a function")
                functions[part.python] = function
        return functions

    def check_model_entries(self, model: str) -> None:
        """Refuse a key under `models` that nearly names this model, since its limits would not be applied."""
        if key := near_miss(model, self.config.models):
            cause = f"this does not apply to {model}; spell it so, or add `{model}: {{}}` if that is another model"
            raise self.config_document.error(("models", key), cause)

    @contextmanager
    def blaming(self, *location: str) -> Iterator[None]:
        """Add a place in variants.yaml to any InputError that the block raises."""
        try:
            yield
        except InputError as error:
            raise self.config_document.error(location, str(error)) from None

    def drift_warning(self, variant: Variant) -> str | None:
        entries = self.config.variants
        composed = [self.variant(name).instruction for name, entry in entries.items() if entry.sentences]
        if not composed or not entries[variant.name].source or assemble(variant.instruction, self._table):
            return None
        heading = (
            f"The source of {variant.name} can no longer be assembled from the sentence table, so the composed "
            "variants have drifted from it (- table, + source):"
        )
        return "\n  ".join([heading, *drift(variant.instruction, composed)])

    @property
    def _table(self) -> dict[str, str]:
        return {name: text.strip() for name, text in self.config.sentences.items()}


def load_corpus(
    folder: Path,
    *,
    with_cases: bool = True,
    config: Mapping[str, Any] | None = None,
    cases: Mapping[str, Mapping[str, Any]] | None = None,
) -> Corpus:
    """Load a corpus. `config` takes the place of variants.yaml, and `cases`, by id, that of the case files.

    With both, no file is read and the folder need not exist. It is still where a `source` is looked for.
    """
    if config is None and not (path := folder / "variants.yaml").exists():
        raise InputError(f"{path}: no such file; create a corpus with `activitylabels init`, or name one with --corpus")
    problems: list[str] = []
    try:
        if config is None:
            document = parse_yaml(read_text(path, max_bytes=MAX_CORPUS_FILE_BYTES), path, _is_in_a_request)
        else:
            document = python_document("the corpus given in Python", config)
        declared = validate(document, VariantsFile)
        problems += (document.problem(*fault) for fault in _reference_faults(declared))
    except InputError as error:
        problems += str(error).splitlines()
    if cases is None:
        loaded, files = load_cases(folder, problems) if with_cases else ({}, {})
    else:
        loaded, files = cases_from_data(cases, problems)
    raise_problems(problems)
    raise_problems(document.problem(*fault) for fault in _unread_expectations(declared, loaded, files))
    return Corpus(folder, declared, loaded, files, document)


def _is_in_a_request(location: Location) -> bool:
    return location[:1] in (("variants",), ("judges",)) and location[2:3] == ("request",)


def _reference_faults(config: VariantsFile) -> Iterator[tuple[Location, str]]:
    """Yield each use of a sentence or a variant that is not declared."""
    for name, entry in config.variants.items():
        for index, piece in enumerate(entry.sentences or ()):
            place = ("variants", name, "sentences", index)
            if piece not in config.sentences:
                yield place, f"unknown sentence {piece!r}; {did_you_mean(piece, config.sentences)}"
            elif piece in (entry.sentences or ())[:index]:
                yield place, f"{piece!r} is listed twice; to repeat a sentence, give the copy its own name"
    for model, overrides in config.models.items():
        for name in overrides.variants:
            if name not in config.variants:
                yield ("models", model, "variants", name), f"unknown variant; {did_you_mean(name, config.variants)}"


def _unread_expectations(
    config: VariantsFile, cases: dict[str, Case], files: dict[str, Path]
) -> Iterator[tuple[Location, str]]:
    """Yield each limit on `expect` that would hold only because a table's expectations are under another name."""
    table = next((path for path in files.values() if path.suffix.lower() in ROW_SUFFIXES), None)
    if table and not any(step.expect for case in cases.values() for step in case.steps):
        cause = f"this limit would check nothing, since no case expects anything; give {table} a column `expected`"
        for location, limits in config.threshold_tables():
            if limits.get("expect") is not None:
                yield (*location, "expect"), cause
