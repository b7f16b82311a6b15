"""Finding the case files of a corpus."""

import os
from pathlib import Path

from .case_rows import ROW_SUFFIXES

CASE_SUFFIXES = (".yaml", ".yml", ".json", *ROW_SUFFIXES)


def case_paths(folder: Path) -> list[Path]:
    """The case files, less hidden ones such as an editor's drafts."""
    paths: list[Path] = []
    seen: set[str] = set()
    for parent, folders, names in os.walk(folder / "cases", followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != ".")
        paths += (Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(CASE_SUFFIXES))
    return sorted(paths, key=lambda path: path.parts)
