"""Each format that can be read needs a `Format` in this folder and a place in the list."""

from .benchmarks import ATIF, SWE_AGENT, TAU_BENCH
from .langfuse import LANGFUSE
from .langsmith import LANGSMITH
from .opentelemetry import OPENTELEMETRY
from .plain import LIBRECHAT, PROMPT_ROWS, TRANSCRIPTS

# The first format that recognises a file reads it, so the loosest come last.
FORMATS = (ATIF, SWE_AGENT, TAU_BENCH, OPENTELEMETRY, LANGSMITH, LANGFUSE, LIBRECHAT, TRANSCRIPTS, PROMPT_ROWS)
