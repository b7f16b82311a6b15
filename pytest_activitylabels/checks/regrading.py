"""Grading a stored run again, with today's checks and today's view of its cases."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ..corpus.cases import Case
from ..records.run import Run
from .grading import Grader

NEED_A_MANIFEST = ("ungrounded", "expect", "truncated", "refusal")
"""The flags that cannot be raised on results stored without their cases and stop reasons."""


@cache
def checks_fingerprint() -> str:
    """Changes whenever the built-in checks' code does, released under a new number or not."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def regrade(run: Run, grader: Grader, today: Mapping[str, Case]) -> None:
    """Labels are judged against the prompts that were sent. Only an unchanged case lends its marks and `expect`."""
    exemptions = {}
    for case_id, stored in run.cases.items():
        if (current := today.get(case_id)) and current.hash == stored.hash:
            if current.exemption != stored.exemption:
                exemptions[case_id] = current.exemption
            steps = [
                step.model_copy(update={"expect": now.expect})
                for step, now in zip(stored.steps, current.steps, strict=True)
            ]
            run.cases[case_id] = Case.model_construct(id=case_id, notes=current.notes, marks=current.marks, steps=steps)
    if run.manifest is None:
        exemptions = {case_id: case.exemption for case_id, case in today.items()}
    for name, chains in run.chains.items():
        variant = run.variants.get(name)
        for (case_id, _), chain in chains.items():
            grader.grade(chain, variant, run.cases.get(case_id))
            if case_id in exemptions:
                for record in chain:
                    record.exempt = exemptions[case_id]


def graded_alike(old: Run, new: Run) -> bool:
    """Whether the stored flags of two runs can be compared as they are. A project's checks may have changed."""
    if not old.manifest or not new.manifest or old.manifest.custom_checks or new.manifest.custom_checks:
        return False
    return (
        old.manifest.checks_fingerprint == new.manifest.checks_fingerprint
        and old.manifest.checks == new.manifest.checks
        and all(
            [step.expect for step in case.steps] == [step.expect for step in new.cases[case_id].steps]
            for case_id, case in old.cases.items()
            if case_id in new.cases and case.hash == new.cases[case_id].hash
        )
    )
