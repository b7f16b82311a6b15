"""An instruction is read from where production keeps it, and cut into sentences."""

import difflib
import json
import os
import re
import subprocess
from pathlib import Path

from ..support.errors import InputError
from ..support.files import MAX_CORPUS_FILE_BYTES, read_text
from .project import call_project, python_value
from .variants import Source

_NODE_DEADLINE_SECONDS = 60
# The value comes on the last line, since a module may log as it loads, and may leave timers running.
_NODE_SCRIPT = """
const [path, name] = process.argv.slice(1);
import(require("node:url").pathToFileURL(path)).then(
  (module) => ({value: module[name] ?? module.default?.[name] ?? null}),
  (error) => ({error: String(error)}),
).then((result) => process.stdout.write("\\n" + JSON.stringify(result), () => process.exit(0)));
"""


def read_source(source: Source, corpus: Path) -> str:
    text: object
    if source.file:
        # The line break that ends a file is the editor's, not the instruction's.
        text = read_text(corpus / source.file, max_bytes=MAX_CORPUS_FILE_BYTES).strip()
    elif source.python:
        text = python_value(source.python, corpus)
        text = call_project(source.python, text) if callable(text) else text
    else:
        override = os.environ.get("LABEL_EVAL_DIST")
        text = _node_export(Path(override) if override else corpus / str(source.node), str(source.export))
    if not isinstance(text, str) or not text.strip():
        found = "blank" if isinstance(text, str) else "missing" if text is None else f"a {type(text).__name__}"
        raise InputError(f"{source.file or source.python or source.export} is {found}, not an instruction")
    return text


def _node_export(module: Path, name: str) -> object:
    if not module.is_file():
        raise InputError(f"{module} does not exist: build it, or set LABEL_EVAL_DIST to its path")
    try:
        node = subprocess.run(
            ["node", "-e", _NODE_SCRIPT, "--", str(module.resolve()), name],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_NODE_DEADLINE_SECONDS,
        )
        result = json.loads(node.stdout.rpartition(b"\n")[2])
    except OSError as error:
        raise InputError(f"a `node` source needs Node.js on PATH: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{module} did not load within {_NODE_DEADLINE_SECONDS} s") from None
    except ValueError:
        result = {"error": node.stderr.decode(errors="replace").strip()[-300:] or "it exited while loading"}
    if "error" in result:
        raise InputError(f"Node.js cannot load {module}: {result['error']}")
    return result.get("value")


_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])\s*|\s*\n\s*(?=[-*•\n]|\d+\.)")


def assemble(text: str, table: dict[str, str]) -> dict[str, str] | None:
    """Return the table's sentences that give `text` when joined with one space, or None if none do."""
    padded = text.strip() + " "
    routes: dict[int, tuple[str, ...]] = {0: ()}
    starts = [0]
    for start in starts:
        for name, sentence in table.items():
            end = start + len(sentence) + 1
            if end not in routes and name not in routes[start] and padded.startswith(sentence + " ", start):
                routes[end] = (*routes[start], name)
                starts.append(end)
    return {name: table[name] for name in routes[len(padded)]} if len(padded) in routes else None


def split_sentences(text: str) -> dict[str, str]:
    """Split a text that the table does not cover into sentences, which are named by position."""
    pieces = filter(None, map(str.strip, _SENTENCE_BREAK.split(text)))
    return {f"s{number}": piece for number, piece in enumerate(pieces, start=1)}


def drift(text: str, composed: list[str]) -> list[str]:
    """Show how `text` differs from the nearest composed instruction, as lines of a diff."""
    ours = list(split_sentences(text).values())
    diffs = (list(difflib.unified_diff(list(split_sentences(other).values()), ours, n=0))[2:] for other in composed)
    changed = min(([f"{line[0]} {line[1:]!r}" for line in diff if line[0] != "@"] for diff in diffs), key=len)
    return changed or ["only the white space between sentences differs"]
