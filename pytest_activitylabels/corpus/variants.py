"""A variant is one way of calling the model, and `variants.yaml` declares them."""

import re
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..support.documents import Location, as_boolean
from .fields import FilledText, Name, RequestFields, Strict, Text, content_hash
from .judges import Judges
from .thresholds import DEFAULT_LIMITS, OPENER_COLLAPSE, Budgets, Share, Thresholds


def _check_history(history: Any) -> Any:
    if history != "all" and not (type(history) is int and history >= 0):
        raise ValueError(f"must be 0, a number of labels, or all (found {history!r})")
    return history


History = Annotated[int | Literal["all"], PlainValidator(_check_history, json_schema_input_type=int | Literal["all"])]


class Framing(Strict):
    calls: Text = "Tool calls:"
    cue: Text = "Label:"


class Example(Strict):
    prompt: FilledText
    label: FilledText


PythonName = Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$", description="package.module:NAME")]


class PromptBuilder(Strict):
    python: PythonName


class Parse(Strict):
    json_key: FilledText | None = Field(None, alias="json", description="The label's key in a JSON reply.")
    python: PythonName | None = None
    strip: str | None = Field(None, pattern=r"^\w[\w-]*$", description="A tag to remove first, such as think.")

    model_config = ConfigDict(serialize_by_alias=True)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.json_key and self.python) or not (self.json_key or self.python or self.strip):
            raise ValueError('must be {json: KEY} or {python: "module:function"}, with or without {strip: TAG}')
        return self


class RequestSettings(Strict):
    """These settings are everything besides the instruction that shapes a variant's calls."""

    history: History = Field(0, description="How many previous labels are shown.")
    framing: Framing = Field(default_factory=Framing)
    examples: list[Example] = Field([], description="Example turns, sent before the prompt.")
    prompt: PromptBuilder | None = Field(None, description="Your own function from (step, previous) to the prompt.")
    max_tokens: int = Field(256, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=1)
    request: RequestFields = Field({}, description="More fields of the request's body, sent as given.")
    parse: Parse | None = Field(None, description="How the label is taken from the reply.")
    model: FilledText | None = Field(None, description="Default: --model.")


class Variant(RequestSettings):
    """A variant has its instruction, template and model resolved, as a stored run pins them."""

    name: str
    """The name reads `shipping`, or `shipping@MODEL` when it runs on several models."""
    instruction: str
    """`instruction` is the system prompt, which is empty for a call that has none."""
    template: str | None = None
    sentences: dict[str, str] = {}
    """The named pieces of the instruction, in order."""
    ablation_of: str | None = None
    """A generated neighbour differs from this variant in one factor."""
    declared_as: str | None = None
    renamed_from: str | None = None

    @property
    def declared(self) -> str:
        """`declared` is the variant's name in variants.yaml."""
        return self.declared_as or self.name

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(include=_SETTINGS)

    @cached_property
    def example_turns(self) -> tuple[tuple[str, str], ...]:
        return tuple((example.prompt, example.label) for example in self.examples)

    @cached_property
    def hash(self) -> str:
        return content_hash([self.instruction, self.model_dump(include=_SETTINGS, exclude_defaults=True)])

    def changed(self, **fields: Any) -> "Variant":
        # model_copy would keep the cached values.
        return Variant.model_construct(**{name: getattr(self, name) for name in Variant.model_fields} | fields)


_SETTINGS = {*RequestSettings.model_fields, "template"}


_SNAPSHOT = re.compile(r"(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d)|-latest)?(?:-v\d+(?::\d+)?)?$")
_RESOLD = re.compile(r"(?:bedrock|vertex):(?:.*anthropic\.)?(.+)")
_OTHER_PROVIDERS = ("bedrock:", "vertex:", "openai:", "local:")
_NEARLY_THE_SAME = 0.88


@cache
def names_covering(model: str) -> list[str]:
    """Return the keys of `models:` that apply to a model, the most general first.

    They are its provider, the same model from its maker, its id without a date, and the id itself.
    """
    ids = [resold[1], model] if (resold := _RESOLD.fullmatch(model)) else [model]
    return list(dict.fromkeys([model.partition(":")[0], *(it for name in ids for it in (_undated(name), name))]))


def near_miss(model: str, keys: Collection[str]) -> str | None:
    """Return a key that seems meant for this model, when no key applies to it."""
    covering = names_covering(model)
    if any(name in keys for name in (covering[1:] if ":" in model else covering)):
        return None
    letters, digits = _spelling(model)
    for key in keys:
        key_letters, key_digits = _spelling(key)
        alike = key_digits == digits and SequenceMatcher(None, letters, key_letters).ratio() >= _NEARLY_THE_SAME
        # The same model from another provider may rightly have other limits.
        if alike and key not in covering and (":" in model or not key.startswith(_OTHER_PROVIDERS)):
            return key
    return None


def _undated(model: str) -> str:
    return _SNAPSHOT.sub("", model, count=1)


def _spelling(model: str) -> tuple[str, str]:
    name = _undated(resold[1] if (resold := _RESOLD.fullmatch(model)) else model).lower()
    name = (name.partition(":")[2] or name).removeprefix("anthropic/")
    name = name if name.startswith("claude") or not re.match("haiku|sonnet|opus", name) else f"claude{name}"
    return re.sub(r"[\W\d_]", "", name), re.sub(r"\D", "", name)


class Source(Strict):
    file: FilledText | None = None
    python: PythonName | None = None
    node: FilledText | None = Field(None, description="A built JavaScript module; LABEL_EVAL_DIST overrides it.")
    export: FilledText | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(map(bool, (self.file, self.python, self.node))) != 1 or bool(self.node) != bool(self.export):
            raise ValueError('must be {file: PATH}, {python: "module:NAME"} or {node: PATH, export: NAME}')
        return self


class TemplateFile(Strict):
    file: FilledText


class VariantEntry(RequestSettings):
    notes: Text | None = None
    source: Source | None = Field(None, description="Where production's instruction is read at each run.")
    sentences: list[Name] | None = Field(None, min_length=1, description="Names from the sentence table.")
    instruction: Text | None = Field(None, description='The system prompt. With "" or null, none is sent.')
    template: FilledText | TemplateFile | None = Field(None, description="A Jinja template for the user prompt.")
    renamed_from: Name | None = Field(None, description="Its name in the baseline.")
    thresholds: Thresholds = {}

    @model_validator(mode="after")
    def _has_one_instruction(self) -> Self:
        given = sum(map(bool, (self.source, self.sentences, self.instruction)))
        # A template or a builder may hold the rules itself. Elsewhere, a missing instruction is probably forgotten.
        may_have_none = self.template or self.prompt or "instruction" in self.model_fields_set
        if given > 1 or not (given or may_have_none):
            raise ValueError(
                "a variant needs exactly one of `source`, `sentences` and `instruction`; "
                'for a call with no system prompt, write `instruction: ""`'
            )
        if self.instruction and self.instruction.isspace():
            raise ValueError('`instruction` must not be blank; for no system prompt, write `instruction: ""`')
        if self.prompt and self.template:
            raise ValueError("a variant has a `prompt` or a `template`, not both")
        return self


class Price(Strict):
    """A price is in dollars a million tokens. Cached tokens cost as much as other input unless stated."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)

    def dollars(self, input: int, output: int, cache_read: int = 0, cache_write: int = 0) -> float:
        return (
            input * self.input
            + output * self.output
            + cache_read * (self.input if self.cache_read is None else self.cache_read)
            + cache_write * (self.input if self.cache_write is None else self.cache_write)
        ) / 1e6


class VariantOverride(Strict):
    thresholds: Thresholds = {}


class ModelEntry(Strict):
    thresholds: Thresholds = {}
    variants: dict[Name, VariantOverride] = Field({}, description="Thresholds for one variant on this model.")
    price: Price | None = None


TextKind = Literal["header", "title", "commit", "branch"]

# Only a header reports what some calls did, and only headers should vary their first word.
_NOT_A_HEADER = dict.fromkeys(("opener", OPENER_COLLAPSE, "tool-echo", "count-echo", "false-success"), False)
# A commit subject and a branch name are meant to restate their task, and may be full of code.
_ABOUT_CODE = _NOT_A_HEADER | {"intent-echo": False}
_DEFAULTS: dict[TextKind, dict[str, Any]] = {
    "header": {},
    "title": _NOT_A_HEADER | {"len": {"min": 2, "max": 10}, "intent-echo": "lenient"},
    "commit": _ABOUT_CODE | {"len": {"min": 2, "max": 20, "max_chars": 72}, "md": "lenient", "quote": "lenient"},
    "branch": _ABOUT_CODE
    | {"len": {"min": 2, "max": 8, "max_chars": 60, "separators": "-_/"}, "ungrounded": "lenient"},
}


def with_defaults_of(kind: TextKind, checks: dict[str, Any]) -> dict[str, Any]:
    """Fill in the settings that a kind of text implies. A run stores the result, so it can be graded again alone."""
    settings = _DEFAULTS[kind] | checks
    limits, given = _DEFAULTS[kind].get("len"), checks.get("len")
    if limits and (given is True or isinstance(given, dict)):
        settings["len"] = limits if given is True else limits | given
    return settings


class VariantsFile(Strict):
    kind: TextKind = Field("header", description="The kind of text, which sets the checks' defaults.")
    sentences: dict[Name, FilledText] = Field({}, description="Named pieces, joined with one space.")
    thresholds: Thresholds = Field({}, description="For every variant; a variant's own entries override these.")
    variants: dict[Name, VariantEntry] = Field(min_length=1)
    models: dict[str, ModelEntry] = Field({}, description="Entries that override all others on that model.")
    checks: dict[str, Annotated[Any, BeforeValidator(as_boolean)]] = Field(
        {}, validate_default=True, description="A flag's name, with true, false or its settings."
    )
    judges: Judges = Field({}, description="Flags that a model raises, each by a question.")
    budgets: Budgets = Field(default_factory=Budgets, description="Limits on the cost and latency of each variant.")
    margin: Share = Field("5%", description="How much worse than the control a cheaper choice may be.")
    ungated: list[str] = Field(["template"], description="Flags that are reported but never a regression.")
    report: FilledText | None = Field(None, description="Your own Jinja template for latest.md.")

    @field_validator("checks")
    @classmethod
    def _with_defaults(cls, checks: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return with_defaults_of(info.data.get("kind", "header"), checks)

    def model_entries(self, model: str) -> list[ModelEntry]:
        """Return the entries that apply, the most specific last."""
        return [self.models[name] for name in names_covering(model) if name in self.models]

    def gated(self, flags: Iterable[str]) -> list[str]:
        return [flag for flag in flags if flag not in self.ungated]

    def thresholds_for(self, variant: str, model: str) -> dict[str, str | int]:
        entry = self.variants.get(variant)
        limits: Thresholds = {
            flag: limit
            for flag, limit in DEFAULT_LIMITS.items()
            if self.checks.get(flag) is not False and (flag != "unparsed" or (entry and entry.parse))
        }
        limits |= self.thresholds | (entry.thresholds if entry else {})
        for it in self.model_entries(model):
            limits |= it.thresholds | (it.variants[variant].thresholds if variant in it.variants else {})
        return {flag: limit for flag, limit in limits.items() if limit is not None}

    def threshold_tables(self) -> Iterator[tuple[Location, Thresholds]]:
        yield ("thresholds",), self.thresholds
        for name, entry in self.variants.items():
            yield ("variants", name, "thresholds"), entry.thresholds
        for model, overrides in self.models.items():
            yield ("models", model, "thresholds"), overrides.thresholds
            for name, override in overrides.variants.items():
                yield ("models", model, "variants", name, "thresholds"), override.thresholds
