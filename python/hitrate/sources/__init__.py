"""Saved arrays and tables, read a slice at a time."""

import glob
import os
import re
from pathlib import Path

from hitrate.sources._source import Source

__all__ = ["Source", "open"]

_ARRAYS = (".npy", ".npz", ".safetensors")
_PARQUET = (".parquet", ".pq")
_TEXT = (".csv", ".tsv", ".txt", ".dat", "")
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".ckpt", ".bin")


def open(source: str | os.PathLike[str], *, id: str | None = None) -> Source:
    """A file, or a pattern of shards, as a lazy array for `evaluate` and `compare`.

    Args:
        source: `PATH` or `PATH:NAME`. `NAME` is an array in an archive or, in a table, a column,
            a pattern such as `p_*`, or a list such as `cat,dog`.
        id: A column by which to join this table to the others in a call. Without it, rows pair
            by position.
    """
    text = os.fspath(source)
    paths, name = _find(text)
    suffixes = {_suffix(path) for path in paths}
    if len(suffixes) > 1:
        raise ValueError(f"{text} matches files of several formats: {sorted(suffixes)}.")
    suffix = suffixes.pop()
    # Each format is imported on first use, to keep `import hitrate` and the command quick.
    if suffix in _ARRAYS:
        from hitrate.sources._saved_arrays import open_array

        if id is not None:
            raise ValueError(f"{text} is not a table, so it has no column {id!r} to join on.")
        return open_array(text, paths, suffix, name)
    from hitrate.sources.tables import TableSource

    return TableSource(text, paths, name, id, parquet=suffix in _PARQUET)


def _find(source: str) -> tuple[list[Path], str | None]:
    """Split off the name. Either part may hold colons, so the longest path that exists wins."""
    for end in [len(source), *(at for at in reversed(range(len(source))) if source[at] == ":")]:
        pattern = os.path.expanduser(source[:end])  # noqa: PTH111
        found = [pattern] if os.path.lexists(pattern) else glob.glob(pattern, recursive=True)  # noqa: PTH207
        if found:
            return [Path(path) for path in sorted(found, key=_natural)], source[end + 1 :] or None
    raise FileNotFoundError(f"No file matches {source}.")


def _natural(path: str) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path


def _suffix(path: Path) -> str:
    suffix = path.suffix.lower()
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name its files with a pattern: {path / '*.npy'}")
    if not path.is_file():
        raise ValueError(f"{path} is a pipe, a device or a broken link. Pass a saved file.")
    if suffix in _PICKLES:
        raise ValueError(
            f"{path} is a pickle, and loading one can run any code. If you trust it, load it in "
            "Python and save its array with numpy.save or safetensors.torch.save_file."
        )
    if suffix not in _ARRAYS + _PARQUET + _TEXT:
        raise ValueError(
            f"{path} is not .npy, .npz, .safetensors, .parquet, .csv, .tsv or .txt. Convert it, "
            "or open it in Python and pass its array to hitrate.evaluate."
        )
    return suffix
