"""This module writes a run's three reports into the results folder."""

from pathlib import Path

from ..analysis.assessment import Assessment
from ..support.errors import InputError
from ..support.files import write_atomically
from .html import render_html
from .markdown import project_template, render_markdown, render_summary
from .rendering import html_environment, markdown_environment


def prepare_templates() -> None:
    """Compile the templates ahead of time, which a sweep does while it waits for the model."""
    for name in ("latest", "summary", "parts", "table", "verdicts"):
        markdown_environment().get_template(f"{name}.md.j2")
    for name in ("latest", "parts", "page"):
        html_environment().get_template(f"{name}.html.j2")


def write_reports(assessment: Assessment, results: Path, corpus: Path) -> list[Path]:
    """Write the reports. If the project's template fails, the built-in one is used and then the error is raised."""
    markdown, html, summary = results / "latest.md", results / "latest.html", results / "summary.md"
    write_atomically(html, render_html(assessment))
    write_atomically(summary, render_summary(assessment))
    own = corpus / assessment.config.report if assessment.config.report else None
    try:
        write_atomically(markdown, render_markdown(assessment, project_template(own) if own else None))
    except Exception as error:
        if own is None:
            raise
        write_atomically(markdown, render_markdown(assessment))
        raise InputError(f"{own}: the template failed, so the built-in one was used: {error}") from None
    return [markdown, html, summary]
