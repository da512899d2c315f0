"""The files that `PATH` or `PATH:NAME` stands for."""

import glob
import os
import re
from pathlib import Path

from hitrate.errors import InputValueError
from hitrate.sources.formats import PARQUET, PNG


def find_files(source: str) -> tuple[list[Path], str | None]:
    """Split off the name. Either part may hold colons, so the longest path that exists wins."""
    for end in [len(source), *(at for at in reversed(range(len(source))) if source[at] == ":")]:
        if found := _matching(os.path.expanduser(source[:end])):  # noqa: PTH111
            paths = [
                file for path in sorted(found, key=natural_order) for file in _files_in(Path(path))
            ]
            return paths, source[end + 1 :] or None
    raise FileNotFoundError(f"No file matches {source}.")


def _matching(path: str) -> list[str]:
    if os.path.lexists(path):
        return [path]
    # Brackets alone, as in run[1].csv, are part of a name. A missing file must not match another.
    if not re.search(r"[*?]|\[\w-\w\]", path):
        return []
    as_typed = glob.glob(path.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    return as_typed or glob.glob(path, recursive=True)  # noqa: PTH207


def _files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        fact = "{path} is a pipe, a device or a broken link."
        raise InputValueError("file", fact, "Pass a saved file.", path=str(path))
    # Spark and Hive keep their own bookkeeping under names that start with _ or a dot.
    files = [
        file
        for file in path.rglob("*")
        if not any(part.startswith(("_", ".")) for part in file.relative_to(path).parts)
    ]
    for format in (PARQUET, PNG):
        if parts := [str(f) for f in files if f.suffix.lower() in format.suffixes and f.is_file()]:
            break
    else:
        fact = "{path} is a folder without Parquet files or PNG masks."
        fix = "Name its files with a pattern, as in {pattern}."
        raise InputValueError("file", fact, fix, path=str(path), pattern=str(path / "*.npy"))
    return list(map(Path, sorted(parts, key=natural_order)))


def natural_order(path: str) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path
