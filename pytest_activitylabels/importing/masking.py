"""Secrets are masked in captured steps, since a corpus gets committed."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..support.documents import Location
from ..support.secret_patterns import is_secret_field
from ..support.secrets import KnownSecrets, masked, secrets_in, strings_in

MaskedPlace = tuple[Location, str]
"""`MaskedPlace` says where a secret was masked, and its kind."""

_SHORTEST_REPEAT = 6
_NAMES = {("id",), ("tool",), ("role",)}
_masked_key = lru_cache(maxsize=1024)(masked)


class _ShownSecrets(KnownSecrets):
    """`_ShownSecrets` holds the values that JSON data shows to be secret, and may repeat with nothing to mark them."""

    def __init__(self, data: object) -> None:
        super().__init__()
        for place, text in strings_in(data):
            whole = place and is_secret_field(str(place[-1]), text)
            for value in [text] if whole else (it.value for it in secrets_in(text)):
                if len(value) >= _SHORTEST_REPEAT:
                    self.add_shown(value)

    def _read_environment(self) -> None:
        """The environment is left unread, so that the same trace gives the same text on any machine."""

    def masked(self, text: str) -> str:
        ends = [0, *(end for span in self.spans_in(text) for end in span), len(text)]
        return "[masked]".join(text[start:stop] for start, stop in zip(ends[::2], ends[1::2], strict=True))


def mask_together(items: Sequence[Any]) -> list[tuple[Any, list[MaskedPlace]]]:
    """Return a masked copy of each item, and where it was masked. A secret that one item shows is masked in all."""

    def each(shown: _ShownSecrets | None) -> list[tuple[Any, list[MaskedPlace]]]:
        places: list[list[MaskedPlace]] = [[] for _ in items]
        return [(mask_secrets(it, found, shown), found) for it, found in zip(items, places, strict=True)]

    copies = each(None)
    with_secrets = [item for item, (_, places) in zip(items, copies, strict=True) if places]
    return each(_ShownSecrets(with_secrets)) if with_secrets else copies


def mask_secrets(
    value: Any, places: list[MaskedPlace], shown: _ShownSecrets | None = None, location: Location = ()
) -> Any:
    """Return a masked copy of JSON data, and add each masked place to `places`."""
    if isinstance(value, str):
        text, kinds = masked(value, str(location[-1]) if location else "")
        # A step's id, a tool's name and a turn's role are not content, and must stay valid.
        if shown and location[-1:] not in _NAMES and (bare := shown.masked(text)) != text:
            text, kinds = bare, [*kinds, "a secret that is shown elsewhere"]
        places += ((location, kind) for kind in dict.fromkeys(kinds))
        return text
    if isinstance(value, list):
        return [mask_secrets(item, places, shown, (*location, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    copy: dict[str, Any] = {}
    for key, child in value.items():
        name, kinds = _masked_key(key)
        places += ((location, kind) for kind in kinds)
        name = f"{name} {len(copy) + 1}" if name in copy else name
        copy[name] = mask_secrets(child, places, shown, (*location, name))
    return copy
