"""`latest.md`, from the built-in template or a project's own."""

from pathlib import Path

import jinja2

from ..errors import InputError
from ..files import MAX_CORPUS_FILE_BYTES, read_text
from ..verdict import Verdict
from ..verdicts.assessment import Assessment
from ..verdicts.comparison import effect_text
from ..verdicts.gate import Gate
from .layout import case_tables, headline, provenance, raised_flags, variant_table
from .rendering import markdown_environment

# GitHub shows a job summary of up to 1 MiB.
MOST_LABELS = 4000


def project_template(path: Path) -> jinja2.Template:
    try:
        return markdown_environment().from_string(read_text(path, max_bytes=MAX_CORPUS_FILE_BYTES))
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: not a valid template: {error.message}") from None


def render_markdown(assessment: Assessment, template: jinja2.Template | None = None) -> str:
    cases, cases_note = case_tables(assessment.run, MOST_LABELS)
    return (template or markdown_environment().get_template("latest.md.j2")).render(
        report=assessment,
        run=assessment.run,
        headline=headline(assessment),
        provenance=provenance(assessment.run),
        variant_table=variant_table(assessment),
        raised_flags=raised_flags(assessment),
        cases=cases,
        cases_note=cases_note,
        effect_text=effect_text,
    )


def render_gate(gate: Gate, verdicts: list[Verdict]) -> str:
    return markdown_environment().get_template("compare.md.j2").render(gate=gate, verdicts=verdicts)
