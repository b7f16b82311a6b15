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
    adopt(run, today)
    grade_again(run, grader)


def adopt(run: Run, today: Mapping[str, Case]) -> bool:
    """Take today's marks and `expect` from each case that is otherwise unchanged. True if an `expect` changed."""
    exemptions = {} if run.manifest else {case_id: case.exemption for case_id, case in today.items()}
    changed = False
    for case_id, stored in run.cases.items():
        if (current := today.get(case_id)) is None or current.hash != stored.hash:
            continue
        # Otherwise a marker that a conftest added would be lost.
        if current.exemption != stored.exemption:
            exemptions[case_id] = current.exemption
        pairs = list(zip(stored.steps, current.steps, strict=True))
        if any(step.expect != now.expect for step, now in pairs):
            changed = True
            steps = [step.model_copy(update={"expect": now.expect}) for step, now in pairs]
            run.cases[case_id] = Case.model_construct(id=case_id, notes=stored.notes, marks=stored.marks, steps=steps)
    for record in run.records if exemptions else ():
        record.exempt = exemptions.get(record.case_id, record.exempt)
    return changed


def grade_again(run: Run, grader: Grader) -> None:
    """Labels are judged against the prompts that were sent, which the manifest pins."""
    for name, chains in run.chains.items():
        for (case_id, _), chain in chains.items():
            grader.grade(chain, run.variants.get(name), run.cases.get(case_id))


def is_graded_by(run: Run, grader: Grader) -> bool:
    """Whether grading again would change nothing. Of a project's own checks that cannot be known."""
    manifest = run.manifest
    if manifest is None or manifest.custom_checks or grader.custom_flags:
        return False
    return manifest.checks_fingerprint == checks_fingerprint() and manifest.checks == grader.settings
