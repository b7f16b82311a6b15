"""Whether today's checks, and today's view of its cases, call for a stored run to be graded again."""

import hashlib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from ..corpus.cases import Case
from ..corpus.variants_file import VariantsFile
from ..records.run import Run
from .check import Check


@cache
def checks_fingerprint() -> str:
    """Changes whenever the built-in checks' code does, released under a new number or not."""
    package = Path(__file__).parents[1]
    sources = sorted(path for folder in ("checks", "support/secrets") for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def is_graded_by(run: Run, checks: Mapping[str, Check], config: VariantsFile, own: Collection[str]) -> bool:
    """Whether grading again would change nothing. Of a project's `own` checks and of judges that cannot be known."""
    manifest = run.manifest
    if manifest is None or manifest.custom_checks or own or config.judges:
        return False
    same_checks = manifest.check_versions.keys() == checks.keys() and manifest.checks == config.checks
    return same_checks and manifest.checks_fingerprint == checks_fingerprint() and run.is_as_graded


def take_todays_expectations(run: Run, today: Mapping[str, Case]) -> bool:
    """From each case that is otherwise unchanged: its marks, thresholds and `expect`. True if an `expect` changed."""
    exemptions = {} if run.manifest else {case_id: case.exemption for case_id, case in today.items()}
    changed = False
    for case_id, stored in run.cases.items():
        if (current := today.get(case_id)) is None or current.hash != stored.hash:
            continue
        # Otherwise a marker that a conftest added would be lost.
        if current.exemption != stored.exemption:
            exemptions[case_id] = current.exemption
        pairs = list(zip(stored.steps, current.steps, strict=True))
        expects_more = any(step.expect != now.expect for step, now in pairs)
        if expects_more or stored.thresholds != current.thresholds:
            changed |= expects_more
            steps = [step.model_copy(update={"expect": now.expect}) for step, now in pairs]
            run.cases[case_id] = Case.model_construct(
                id=case_id, notes=stored.notes, marks=stored.marks, thresholds=current.thresholds, steps=steps
            )
    for record in (*run.records, *run.draws, *run.production) if exemptions else ():
        record.exempt = exemptions.get(record.case_id, record.exempt)
    return changed
