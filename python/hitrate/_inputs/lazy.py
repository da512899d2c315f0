"""Arrays that are read by slicing, and need not fit in memory."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from hitrate._inputs.dtypes import Array, ArrayLike, Shape
from hitrate._inputs.frameworks import framework_of

Block: TypeAlias = tuple[slice, ...]
"""A start and a stop on each axis."""

BLOCK_BYTES = 32 * 2**20
"""How much to read at a time: enough to keep many cores busy, and little beside their memory."""
BLOCK_ROWS = 2**20
"""Bounds what is held for each row, such as text, which the dtype's size does not show."""

_IN_MEMORY = ("pandas", "polars", "pyarrow", "scipy", "sparse", "cupy", "keras")
"""Libraries whose objects only look lazy."""

_plain_types: set[type] = {np.ndarray, list, tuple, int, float, str, type(None)}


class Source(ABC):
    """What `hitrate.open` returns: a lazy array. Slicing it reads that part as a NumPy array."""

    name: str
    """What messages call it."""
    paths: tuple[Any, ...] = ()
    """The files behind it."""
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

    @property
    def ndim(self) -> int:
        return len(self.shape)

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


def is_plain(value: ArrayLike) -> bool:
    """Whether `value` is in memory, and has no column names or index that could matter."""
    if type(value) in _plain_types:
        return True
    if framework_of(value):
        _plain_types.add(type(value))
        return True
    return False


def is_lazy(value: object) -> bool:
    """True for a `Source`, and for the arrays of h5py, Zarr, Dask and their like."""
    if value is None or isinstance(value, np.ndarray | np.generic | list):
        return False
    if isinstance(value, Source):
        return True
    kind = type(value)
    if framework_of(value) or any(
        base.__module__.split(".")[0] in (*_IN_MEMORY, "hitrate") for base in kind.__mro__
    ):
        return False
    # The class is asked first, since an array may read its file to find its shape.
    return hasattr(kind, "__getitem__") and all(
        hasattr(kind, name) or hasattr(value, name) for name in ("shape", "dtype")
    )


def shape_of(block: Block) -> Shape:
    return tuple(each.stop - each.start for each in block)


def rows_per_block(row_bytes: float) -> int:
    return max(1, min(BLOCK_ROWS, int(BLOCK_BYTES // max(row_bytes, 1))))
