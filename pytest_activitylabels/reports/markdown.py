"""This module renders `latest.md` and `summary.md`, and keeps each small enough for GitHub to show."""

from collections.abc import Callable
from pathlib import Path

import jinja2

from ..analysis.assessment import Assessment
from ..analysis.gate import Gate
from ..analysis.verdicts import Verdict
from ..support.errors import InputError
from ..support.files import MAX_CORPUS_FILE_BYTES, read_text
from . import tables
from .overview import Overview, unchanged_variants
from .rendering import markdown_environment

# A job summary may have 1 MiB and a comment 65,536 characters. The rest is room for what a workflow adds.
MOST_REPORT_BYTES = 1_000_000
MOST_SUMMARY_BYTES = 60_000
MOST_LABELS = 4000

_MOST_FAILURES = 100
_MOST_SUMMARY_FAILURES = 20
_CUT = "\n\nThe rest is left out, to fit GitHub's limit. `latest.html` has it.\n"


def project_template(path: Path) -> jinja2.Template:
    try:
        return markdown_environment().from_string(read_text(path, max_bytes=MAX_CORPUS_FILE_BYTES))
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: not a valid template: {error.message}") from None


def render_markdown(assessment: Assessment, template: jinja2.Template | None = None) -> str:
    chosen = template or markdown_environment().get_template("latest.md.j2")
    values = Overview(assessment).template_values()

    def render(share: float) -> str:
        cases, note = tables.case_tables(assessment.run, int(min(len(assessment.run.records), MOST_LABELS) * share))
        most = {"most_failures": int(_MOST_FAILURES * share), "most_evidence": int(20 * share)}
        return chosen.render(values, cases=cases, cases_note=note, **most)

    return _fitted(render, MOST_REPORT_BYTES)


def render_summary(assessment: Assessment) -> str:
    template, values = markdown_environment().get_template("summary.md.j2"), Overview(assessment).template_values()

    def render(share: float) -> str:
        return template.render(values, most_failures=int(_MOST_SUMMARY_FAILURES * share), most_evidence=int(3 * share))

    return _fitted(render, MOST_SUMMARY_BYTES)


def render_gate(gate: Gate, verdicts: list[Verdict]) -> str:
    template = markdown_environment().get_template("compare.md.j2")
    tested = [verdict for verdict in verdicts if verdict.kind != "unchanged"]
    return template.render(gate=gate, verdicts=tested, unchanged=unchanged_variants(verdicts), tables=tables)


def _fitted(render: Callable[[float], str], most_bytes: int) -> str:
    """Render ever fewer labels and failures until the text fits. Its end is cut off only as a last resort."""
    for share in (1, 1 / 2, 1 / 4, 1 / 16):
        # The text is measured as it will be written, with each lone surrogate replaced by its escape.
        encoded = render(share).encode(errors="backslashreplace")
        if len(encoded) <= most_bytes:
            return encoded.decode()
    # The cut falls between lines, since half of an escape could turn text into markup.
    return encoded[: most_bytes - len(_CUT)].rpartition(b"\n")[0].decode() + _CUT
