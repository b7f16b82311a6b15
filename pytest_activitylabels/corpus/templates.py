"""A corpus's own templates are rendered in this process, and a stored record's in another, under hard limits."""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from ..support.errors import InputError
from ..support.files import MAX_CORPUS_FILE_BYTES, MEGABYTE

_SECONDS = 2
_MEMORY = 1024 * MEGABYTE


def render_template(template: str, values: dict[str, Any]) -> str:
    try:
        return _compiled(template)(values)
    except Exception as error:
        line = f" (its line {error.lineno})" if hasattr(error, "lineno") else ""
        raise InputError(f"{str(error) or type(error).__name__}{line}") from None


class GuardedRenderer:
    """This renders a record's templates, which anyone may have written. Jinja's sandbox bounds no time or memory."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def __call__(self, template: str, values: dict[str, Any]) -> str:
        if self._process is None:
            command = [
                sys.executable,
                "-c",
                f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as m; m.serve()",
            ]
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._process = subprocess.Popen(command, text=True, **pipes)
        assert self._process.stdin
        assert self._process.stdout
        try:
            print(json.dumps([template, values]), file=self._process.stdin, flush=True)
            text, error = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            self.close()
            raise InputError(f"it ran past the limit of {_SECONDS} s or {_MEMORY // MEGABYTE:,} MB") from None
        if error:
            raise InputError(error)
        return str(text)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError), process:
                pass


def serve() -> None:
    """Render templates for a GuardedRenderer, in the process that it started."""
    import faulthandler

    _compiled("")
    with suppress(ImportError, ValueError):  # Not every system can bound memory.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    for line in sys.stdin:
        # This timer needs no interpreter lock, so it also ends a single long multiplication.
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        try:
            text = render_template(*json.loads(line))
            too_long = len(text) > MAX_CORPUS_FILE_BYTES
            answer = (None, f"its prompt is over {MAX_CORPUS_FILE_BYTES // MEGABYTE} MB") if too_long else (text, None)
        except InputError as error:
            answer = None, str(error)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(answer), flush=True)


@cache
def _compiled(template: str) -> Callable[[dict[str, Any]], str]:
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["tojson"] = _to_json
    return environment.from_string(template).render


def _to_json(value: Any, indent: int | None = None) -> str:
    """Write plain JSON. Jinja's own filter is for web pages, so it sorts keys, and escapes <, ' and other scripts."""
    return json.dumps(value, indent=indent, ensure_ascii=False, default=str)  # str raises for an undefined name.
