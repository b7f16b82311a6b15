"""The registry holds the built-in checks, and chooses those that a corpus has on."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from pydantic import TypeAdapter, ValidationError

from ..corpus.project import call_project
from ..corpus.thresholds import VARIANT_MEASURES
from ..corpus.variants import VariantsFile
from ..models.protocol import Request
from ..support.documents import Location, explain, raise_problems
from ..support.errors import InputError, did_you_mean
from . import form, language, meaning, meta, outcome, redundant, ungrounded
from .base import Aspect, Check, LabelContext
from .judge import judge_check

if TYPE_CHECKING:
    from ..corpus.loading import Corpus

BUILT_IN_CHECKS: tuple[type[Check], ...] = (
    form.Length,
    form.Punctuation,
    form.Quote,
    form.Markdown,
    form.Opener,
    form.ToolEcho,
    form.CountEcho,
    form.Restate,
    form.Template,
    form.Multiline,
    form.Truncated,
    form.Refusal,
    form.Empty,
    form.Unparsed,
    redundant.Redundant,
    ungrounded.Ungrounded,
    meaning.Expect,
    meaning.OffTopic,
    outcome.FalseSuccess,
    meaning.ExampleEcho,
    outcome.IntentEcho,
    meta.Meta,
    language.WrongLanguage,
    meaning.Leak,
)


_HOOK = "pytest_activitylabels_checks"
_AT_ONCE = 32


def own_checks(returned: Iterable[object]) -> dict[str, type[Check]]:
    """Return the project's own checks, given what each implementation of the hook returned."""
    checks: dict[str, type[Check]] = {}
    for added in returned:
        if not isinstance(added, Mapping) or not all(map(callable, added.values())):
            raise InputError(f"{_HOOK} must return a mapping of flag names to functions or subclasses of Check")
        for name, given in added.items():
            if cause := name_fault(name, taken=checks):
                raise InputError(f"{_HOOK}: {cause}")
            checks[name] = _own_check(name, given)
    return checks


def name_fault(name: object, taken: Collection[str]) -> str | None:
    """Say why a new flag cannot have this name, or return None if it can."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        return f"{name!r} is not a name of letters, digits, - and _"
    if name in (*taken, *VARIANT_MEASURES, *(kind.settings_key for kind in BUILT_IN_CHECKS)):
        return f"the name {name!r} is taken by a check or its settings; choose another"
    return None


def _own_check(name: str, given: Callable[..., Any]) -> type[Check]:
    base: Any = given if inspect.isclass(given) else type(name, (Check,), {"__call__": staticmethod(given)})
    if isinstance(given, Check) or not issubclass(base, Check):
        raise InputError(f"{_HOOK}: {name}: give a function, or a subclass of Check (the class, not an instance)")
    if base.aspect not in get_args(Aspect):
        raise InputError(f"{_HOOK}: {name}: `aspect` must be 'form' or 'meaning' (found {base.aspect!r})")
    replaced = next((kind for kind in BUILT_IN_CHECKS if kind.name == name), base)
    states_its_aspect = any("aspect" in vars(kind) for kind in base.__mro__ if kind is not Check)
    guarded = partial(call_project, f"the {name} check")

    class OwnCheck(base):  # type: ignore[misc]
        aspect = (base if states_its_aspect else replaced).aspect
        at_once = max(base.at_once or _AT_ONCE, 1)

        def __init__(self, settings: Any = None) -> None:
            guarded(super().__init__, settings)

        def prepare(self) -> None:
            guarded(super().prepare)

        def requests(self, context: LabelContext) -> Iterable[tuple[str, Request]]:
            return list(guarded(lambda: list(base.requests(self, context))))

        def identity(self) -> object:
            """The source counts too, since a function has no version and a class's is easily forgotten."""
            try:
                return [super().identity(), inspect.getsource(base.__call__)]
            except (OSError, TypeError):
                return super().identity()

    OwnCheck.name = name
    return OwnCheck


CheckTypes = Mapping[str, type[Check]]


def checks_of(corpus: "Corpus", own: CheckTypes) -> dict[str, Check]:
    """Return the checks that a corpus has on, the project's `own` included. Bad settings raise InputError."""
    config = corpus.config
    raise_problems(
        corpus.config_document.problem(("judges", name), cause)
        for name in config.judges
        if (cause := name_fault(name, taken=_with_built_in(own)))
    )
    types = _all_types(config, own)
    raise_problems(corpus.config_document.problem(*fault) for fault in settings_faults(config.checks, types))
    checks = checks_on(config, own)
    raise_problems(_unknown_flags(corpus, [*types, *VARIANT_MEASURES], checks))
    if corpus.calibrations.exists():
        from .calibration import calibration_of

        for check in checks.values():
            check.calibration = calibration_of(check, corpus) or check.calibration
    return checks


def checks_on(config: VariantsFile, own: CheckTypes) -> dict[str, Check]:
    settings, checks = config.checks, {}
    for name, kind in _all_types(config, own).items():
        if settings.get(name, kind.on_by_default) is not False:
            given = settings.get(kind.settings_key or name, True)
            takes_it = kind.settings_type is not None and given is not True
            checks[name] = kind(TypeAdapter(kind.settings_type).validate_python(given) if takes_it else None)
    return checks


def settings_types(types: CheckTypes) -> dict[str, Any]:
    """Return each key that `checks:` takes, and the type of its value."""
    keys: dict[str, Any] = dict.fromkeys([*types, *VARIANT_MEASURES], bool)
    for name, kind in types.items():
        if kind.settings_type is not None:
            keys[kind.settings_key or name] = kind.settings_type if kind.settings_key else kind.settings_type | bool
    return keys


def _all_types(config: VariantsFile, own: CheckTypes) -> dict[str, type[Check]]:
    return _with_built_in(own) | {name: judge_check(name, judge) for name, judge in config.judges.items()}


def _with_built_in(own: CheckTypes) -> dict[str, type[Check]]:
    return {kind.name: kind for kind in BUILT_IN_CHECKS} | dict(own)


def settings_faults(settings: Mapping[str, Any], types: CheckTypes) -> Iterator[tuple[Location, str]]:
    keys = settings_types(types)
    for key, value in settings.items():
        if key not in keys:
            yield ("checks", key), f"unknown check {key!r}; {did_you_mean(key, keys)}"
            continue
        adapter = TypeAdapter(keys[key])
        try:
            adapter.validate_python(value, strict=True if keys[key] is bool else None)
        except ValidationError as error:
            yield from ((("checks", key, *place), cause) for place, cause in explain(error, value, adapter))


def _unknown_flags(corpus: "Corpus", known: list[str], checks: Mapping[str, Check]) -> Iterator[str]:
    def fault(flag: str, *, must_be_on: bool) -> str | None:
        if flag not in known:
            return f"unknown flag {flag!r}; {did_you_mean(flag, known)}"
        is_on = flag in checks or (flag in VARIANT_MEASURES and corpus.config.checks.get(flag) is not False)
        return f"this limit would check nothing: set `checks: {{{flag}: true}}`" if must_be_on and not is_on else None

    for location, thresholds in corpus.config.threshold_tables():
        for flag, limit in thresholds.items():
            if cause := fault(flag, must_be_on=limit is not None):
                yield corpus.config_document.problem((*location, flag), cause)
    for case in corpus.cases.values():
        for flag, limit in case.thresholds.items():
            if cause := fault(flag, must_be_on=limit is not None):
                yield f"{corpus.case_files[case.id]}: thresholds.{flag}: {cause}"
    for index, flag in enumerate(corpus.config.ungated):
        if cause := fault(flag, must_be_on=False):
            yield corpus.config_document.problem(("ungated", index), cause)
