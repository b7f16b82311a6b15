"""JSON for people and for `git diff`."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

_ROWS_IN_A_PIECE = 100


def json_text(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def json_with_rows(head: dict[str, Any], **lists: Iterable[str]) -> Iterator[str]:
    """`head` with more members, each a list of one JSON text a line, in pieces so that it is never all in memory."""
    yield json_text(head).removesuffix("\n}\n")
    for name, rows in lists.items():
        yield f',\n  "{name}": ['
        remaining, lead = iter(rows), "\n    "
        while some := list(islice(remaining, _ROWS_IN_A_PIECE)):
            yield lead + ",\n    ".join(some)
            lead = ",\n    "
        yield "\n  ]"
    yield "\n}\n"
