"""From a corpus folder to checked cases and variants, with every fault reported at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..support.documents import Document, Location, raise_problems, validate
from ..support.errors import InputError, did_you_mean
from ..support.files import MAX_CORPUS_FILE_BYTES, read_text
from ..support.yaml_files import parse_yaml
from .case_files import load_cases
from .cases import Case
from .instructions import assemble, drift, read_source, split_sentences
from .project import python_value
from .variants import RequestSettings, TemplateFile, Variant, VariantsFile, near_miss


class Corpus(NamedTuple):
    folder: Path
    config: VariantsFile
    cases: dict[str, Case]
    case_files: dict[str, Path]
    config_document: Document

    @property
    def calibrations(self) -> Path:
        return self.folder / "calibration"

    def variant(self, name: str) -> Variant:
        """Resolve a variant. Only now is its source read, so an unbuilt one stops no run that leaves it out."""
        entry = self.config.variants[name]
        if entry.sentences:
            sentences = {piece: self._table[piece] for piece in entry.sentences}
            text = " ".join(sentences.values())
        else:
            with self.blaming("variants", name, "source"):
                text = read_source(entry.source, self.folder) if entry.source else str(entry.instruction)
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
        """A variant's own builder and parser, by the names that it gives them."""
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
        """A key that nearly names the model would leave its limits unapplied."""
        if key := near_miss(model, self.config.models):
            cause = f"this does not apply to {model}; spell it so, or add `{model}: {{}}` if that is another model"
            raise self.config_document.error(("models", key), cause)

    @contextmanager
    def blaming(self, *location: str) -> Iterator[None]:
        """An InputError in this block is put down to a place in variants.yaml."""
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


def load_corpus(folder: Path, *, with_cases: bool = True) -> Corpus:
    if not (path := folder / "variants.yaml").exists():
        raise InputError(f"{path}: no such file; create a corpus with `activitylabels init`, or name one with --corpus")
    problems: list[str] = []
    try:
        document = parse_yaml(read_text(path, max_bytes=MAX_CORPUS_FILE_BYTES), path, _is_in_a_request)
        config = validate(document, VariantsFile)
        problems += (document.problem(*fault) for fault in _reference_faults(config))
    except InputError as error:
        problems += str(error).splitlines()
    cases, files = load_cases(folder, problems) if with_cases else ({}, {})
    raise_problems(problems)
    return Corpus(folder, config, cases, files, document)


def _is_in_a_request(location: Location) -> bool:
    return location[:1] == ("variants",) and location[2:3] == ("request",)


def _reference_faults(config: VariantsFile) -> Iterator[tuple[Location, str]]:
    """Names that refer to nothing."""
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
