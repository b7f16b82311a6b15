"""Users' files are read as UTF-8 within a limit of size, and ours are written whole or not at all."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from .errors import InputError

MEGABYTE = 2**20
MAX_CORPUS_FILE_BYTES = 16 * MEGABYTE
MAX_DATA_FILE_BYTES = 1024 * MEGABYTE


@contextmanager
def open_text(path: Path, *, max_bytes: int = MAX_DATA_FILE_BYTES) -> Iterator[TextIO]:
    """Open UTF-8 text, with or without a BOM, unpacking a `.gz` file. A fault while reading becomes an InputError."""
    try:
        if path.stat().st_size > max_bytes:
            raise _too_large(path, max_bytes)
        binary = io.BufferedReader(_Unpacked(path, max_bytes)) if path.suffix.lower() == ".gz" else path.open("rb")
        with io.TextIOWrapper(binary, encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: not UTF-8 text (it holds byte 0x{error.object[error.start]:02x}); save it as UTF-8"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


class _Unpacked(io.RawIOBase):
    """This reads a gzip file and counts its bytes, since its unpacked size is known only by reading it."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path, self._max_bytes, self._file = path, max_bytes, gzip.GzipFile(path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._file.tell() > self._max_bytes:
            raise _too_large(self._path, self._max_bytes)
        return self._file.readinto(buffer)

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()


def _too_large(path: Path, max_bytes: int) -> InputError:
    return InputError(f"{path}: larger than the limit of {max_bytes // MEGABYTE:,} MB")


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_text(path: Path, *, max_bytes: int = MAX_DATA_FILE_BYTES) -> str:
    with open_text(path, max_bytes=max_bytes) as file:
        return file.read()


def refuse_to_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is an input, or is in an input folder, where it would be read the next time."""
    read = [path for path in inputs if path and path.exists()]
    written: set[Path] = set()
    for output in filter(None, outputs):
        if output.resolve() in written:
            raise InputError(f"{output}: this would overwrite another file of the same command; choose another name")
        written.add(output.resolve())
        places = [it for it in (output, *output.resolve().parents) if it.exists()]
        if clash := next((path for path in read if any(map(path.samefile, places))), None):
            fault = f"write into the input {clash}" if clash.is_dir() else "overwrite an input"
            raise InputError(f"{output}: this would {fault}; keep the input elsewhere, or write elsewhere")


def write_atomically(path: Path, content: str | Iterable[str], *, replace: bool = True) -> None:
    """Write a file so that readers see the old one or the new one, and never a part. `content` may come in pieces."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # A lone surrogate is written as its escape, which JSON reads back as the same text.
            with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                file.writelines([content] if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if not replace:
                path.touch(exist_ok=False)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
