"""What every source offers, and helpers for writing one."""

import importlib
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from hitrate._arrays import Array
from hitrate._errors import Shape

Block = tuple[slice, ...]
"""A start and a stop on each axis."""

BLOCK_BYTES = 32 * 2**20
"""How much to read at a time: enough to keep many cores busy, and little beside their memory."""
BLOCK_ROWS = 2**20
"""Bounds what is held for each row, such as text, which the dtype's size does not show."""


class Source(ABC):
    """A lazy array. Slicing it reads that part as a NumPy array."""

    name: str
    """What messages call it."""
    paths: Sequence[Path] = ()
    """The files behind what `open` returns."""
    mapped = False
    """Whether a slice is a view of the file, and takes no memory."""
    borders: Sequence[int] = ()
    """Where on the first axis each shard starts. A slice across one is copied."""

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]: ...

    @abstractmethod
    def read(self, block: Block) -> Array: ...

    def locate(self, row: Shape) -> tuple[str, Shape]:
        """Where a user finds `row`: a place, and the row within it if it holds several."""
        return self.name, row

    def __getitem__(self, index: slice | Block) -> Array:
        given, shape = index if isinstance(index, tuple) else (index,), self.shape
        if len(given) > len(shape) or not all(
            isinstance(each, slice) and each.step in (None, 1) for each in given
        ):
            raise IndexError(f"{self.name} takes up to {len(shape)} slices, without steps.")
        given += (slice(None),) * (len(shape) - len(given))
        spans = [range(length)[each] for each, length in zip(given, shape, strict=True)]
        return self.read(tuple(slice(span.start, span.start + len(span)) for span in spans))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self[()], dtype) if copy else np.asarray(self[()], dtype)

    def __repr__(self) -> str:
        return f"hitrate.open({self.name!r})"


def shape_of(block: Block) -> Shape:
    return tuple(each.stop - each.start for each in block)


def rows_per_block(row_bytes: float) -> int:
    return max(1, min(BLOCK_ROWS, int(BLOCK_BYTES // max(row_bytes, 1))))


def map_array(
    file: IO[bytes], offset: int, shape: Shape, dtype: np.dtype[Any], fortran: bool = False
) -> Array:
    if math.prod(shape) * dtype.itemsize == 0:
        return np.empty(shape, dtype)
    return np.asarray(np.memmap(file, dtype, "r", offset, shape, "F" if fortran else "C"))


def spill(
    pieces: Iterable[Any], shape: Shape, dtype: np.dtype[Any], fortran: bool = False
) -> Array:
    """An array of these bytes in a temporary file, for data that is not read in its saved order."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.writelines(pieces)
        file.flush()
        return map_array(file, 0, shape, dtype, fortran)


def require(module: str, extra: str, needed_by: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Reading {needed_by} needs {module}. Run: pip install 'hitrate[{extra}]'"
        ) from error


def listed(names: Iterable[str], most: int = 8) -> str:
    """Names for a message, which stays short however many there are."""
    shown = [repr(name[:40]) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more if shown else "none"
