"""The checks that a corpus has on, each with its settings. A name that would check nothing is an error."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from ..corpus.thresholds import VARIANT_MEASURES
from ..corpus.variants_file import VariantsFile
from ..support.documents.document import Location, raise_problems
from ..support.documents.validation import explain
from ..support.errors import did_you_mean
from .check import Check
from .judge import judge_check
from .own import name_fault
from .registry import BUILT_IN_CHECKS

if TYPE_CHECKING:
    from ..corpus.loading import Corpus

CheckTypes = Mapping[str, type[Check]]


def checks_of(corpus: "Corpus", own: CheckTypes) -> dict[str, Check]:
    """`own` are the project's checks. Raises InputError."""
    config = corpus.config
    raise_problems(
        corpus.config_document.problem(("judges", name), cause)
        for name in config.judges
        if (cause := name_fault(name, taken=_with_built_in(own)))
    )
    types = _all_types(config, own)
    raise_problems(corpus.config_document.problem(*fault) for fault in _settings_faults(config.checks, types))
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
    """Each key that `checks:` takes, and the type of its value."""
    keys: dict[str, Any] = dict.fromkeys([*types, *VARIANT_MEASURES], bool)
    for name, kind in types.items():
        if kind.settings_type is not None:
            keys[kind.settings_key or name] = kind.settings_type if kind.settings_key else kind.settings_type | bool
    return keys


def _all_types(config: VariantsFile, own: CheckTypes) -> dict[str, type[Check]]:
    return _with_built_in(own) | {name: judge_check(name, judge) for name, judge in config.judges.items()}


def _with_built_in(own: CheckTypes) -> dict[str, type[Check]]:
    return {kind.name: kind for kind in BUILT_IN_CHECKS} | dict(own)


def _settings_faults(settings: Mapping[str, Any], types: CheckTypes) -> Iterator[tuple[Location, str]]:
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
