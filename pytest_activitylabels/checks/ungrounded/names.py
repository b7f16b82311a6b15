"""A version, path or identifier is grounded if the prompt holds it, however it was escaped or split there."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from ..text import unescaped
from .claims import Name

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")
_FILE_EXTENSION = re.compile(
    r"\.(?:py|[jt]sx?|json|ya?ml|toml|ini|cfg|conf|md|txt|log|csv|sql|sh|go|rs|rb|java|c|h|cpp|html|css|xml"
    r"|lock|env|pdf|png|zip|gz|tf|xlsx|docx|com|org|net|io)$"
)


def _folded(text: str) -> str:
    return re.sub(r"[\\/]+", "/", text).casefold()


def _as_words(text: str) -> str:
    return f" {_WORD_BREAK.sub(' ', text).casefold().strip()} "


class ShownNames:
    def __init__(self, prompt: str) -> None:
        self._prompt = prompt

    @cached_property
    def _text(self) -> str:
        # Both forms are kept, because the "\n" of C:\new is not an escape.
        return _folded(f"\n{self._prompt}\n{unquote(unescaped(self._prompt))}\n")

    @cached_property
    def _words(self) -> str:
        return _as_words(unescaped(self._prompt))

    def holds(self, name: Name) -> bool:
        text = _folded(name.text)
        if name.kind == "version":
            return self._holds_version(text.lstrip("v").removesuffix(".x").removesuffix("+"))
        if "*" in text:
            return all(part in self._text for part in text.split("*"))
        if self._holds_whole(text):
            return True
        if name.kind == "path":
            return self._holds_path(text)
        # A hash may be shortened, max_retries may stand for maxRetries or "max retries", and a name may be plural.
        if re.fullmatch(r"[0-9a-f]{6,}", text):
            return text in self._text
        words = _as_words(name.text)
        return words in self._words or f"{words.removesuffix('s ')} " in self._words or self._holds_parts(text)

    def _places(self, part: str) -> Iterator[tuple[str, str]]:
        """Yield the character before, and the two after, each occurrence."""
        start = self._text.find(part, 1)
        while part and start >= 0:
            end = start + len(part)
            yield self._text[start - 1], self._text[end : end + 2]
            start = self._text.find(part, end)

    def _holds_whole(self, part: str) -> bool:
        return any(
            not (_joins(before) and _joins(part[0])) and not (_joins(after[:1]) and _joins(part[-1]))
            for before, after in self._places(part)
        )

    def _holds_version(self, version: str) -> bool:
        """Version 1.2 is in 1.2.3, but not in 1.20 or 3.1.2."""
        return any(
            not before.isdigit() and before != "." and not after[:1].isdigit()
            for before, after in self._places(version)
        ) or (version.endswith(".0") and self._holds_whole(version[:-2]) and f"{version[:-1]}" not in self._text)

    def _holds_parts(self, dotted: str) -> bool:
        """A label may write pool.size for a nested key, or Cart.total for a method."""
        parts = [part for part in re.split(r"\.|::", dotted) if part]
        return not _FILE_EXTENSION.search(dotted) and bool(parts) and all(map(self._holds_whole, parts))

    def _holds_path(self, path: str) -> bool:
        segments = [segment for segment in path.split("/") if segment.strip(".~")]
        if self._holds_whole("/".join(segments)):
            return True
        if len(segments) <= 1:
            return self._holds_parts(path.strip("/"))
        # "read/write" is prose, unless the prompt has a folder of that name.
        only_words = path.replace("/", "").replace("-", "").isalpha() and "" not in path.split("/")
        if only_words and not self._holds_whole(f"{segments[0]}/"):
            return True
        # A listing shows the folder once, and its entries without it.
        for cut in range(1, len(segments)):
            entry = "/".join(segments[cut:])
            listed = any(before != "/" and not _joins(before) for before, _ in self._places(entry))
            if (listed or f"./{entry}" in self._text) and all(map(self._holds_whole, [*segments[:cut], entry])):
                return True
        return False


def _joins(character: str) -> bool:
    """Say whether a name would run on through this character. Chinese and the like leave no space around one."""
    return character.isalnum() and character < "\u0590"
