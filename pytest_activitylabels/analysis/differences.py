"""How a run differs from the stored one that it is gated against."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..records.run import Run
from ..support.text import listed
from .factors import Factors, factors
from .matching import edited_cases


def changes_since(old: Run, stored: str, new: Run, variant: str) -> Factors | None:
    if stored not in old.variants or variant not in new.variants:
        return None
    found = factors(old.variants[stored], new.variants[variant])
    before, edited = old.chains[stored], set(edited_cases(old, new))
    if not found.changes and any(
        key in before and key[0] not in edited and before[key][0].request_hash not in (None, chain[0].request_hash)
        for key, chain in new.chains[variant].items()
    ):
        return replace(found, changes=["the code that builds or answers the request changed"])
    return found


def differences(old: Run, new: Run, counterparts: Mapping[str, str]) -> Iterator[str]:
    models = {(old.model_of(stored), new.model_of(name)): None for name, stored in counterparts.items()}
    if moves := [f"{before} → {after}" for before, after in models if before != after]:
        yield f"The model differs: {listed(moves)}."
    if old.manifest and new.manifest:
        before, after = old.manifest, new.manifest
        answered = [_answered(old, list(counterparts.values())), _answered(new, list(counterparts))]
        if not moves and all(answered) and answered[0] != answered[1]:
            yield f"The model that answered differs: {' → '.join(map(listed, answered))}."
        if before.tool_version != after.tool_version:
            yield f"The tool's version differs: {before.tool_version} → {after.tool_version}."
        if any(getattr(before, it) != getattr(after, it) for it in ("checks", "custom_checks", "check_versions")):
            yield "The checks differ, so both sides were graded with today's."
    else:
        yield "A run has no manifest, so cases are matched by id alone, and checks that need the prompt are not gated."
    if changed := [
        name for name, stored in counterparts.items() if (it := changes_since(old, stored, new, name)) and it.changes
    ]:
        yield f"The request differs for: {listed(changed)}."
    was, now = ({case: None for chains in run.chains.values() for case, _ in chains} for run in (old, new))
    for reason, cases in (
        ("changed since", edited_cases(old, new)),
        ("new since", [case for case in now if case not in was]),
        ("not in this run", [case for case in was if case not in now]),
    ):
        if cases:
            yield f"Cases that are {reason}: {listed(cases)}."


def _answered(run: Run, variants: list[str]) -> list[str]:
    return sorted({record.model for name in variants for record in run.records_of(name) if record.model})
