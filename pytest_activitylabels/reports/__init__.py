"""This package turns an assessment into what people read: the terminal's summary, Markdown and an HTML page."""
