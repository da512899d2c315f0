"""What a table's file offers, whatever its format."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from hitrate._arrays import Array


class Column(NamedTuple):
    """A column, and what its first rows hold."""

    key: str
    """Its name, made unique in the file."""
    name: str
    """Its name in the header: empty for pandas's index, and `column1` and so on without one."""
    dtype: np.dtype[Any]
    """As it is read. Text is `object`."""
    sample: Array
    """Its first values. They are integers if they are saved as integers, whatever `dtype` is."""

    @property
    def is_text(self) -> bool:
        return self.dtype.kind == "O"

    @property
    def is_fractional(self) -> bool:
        return self.sample.dtype.kind == "f" and bool((np.abs(np.modf(self.sample)[0]) > 0).any())


class TableFile(Protocol):
    path: Path
    keys: list[str]
    has_header: bool

    @property
    def rows(self) -> int: ...

    @property
    def gaps(self) -> Sequence[int]:
        """The rows that come straight after one or more empty rows, which are not counted."""

    def columns(self) -> list[Column]: ...

    def batches(self, columns: Sequence[Column]) -> Iterator[pa.Table]:
        """All rows of these columns, named by key, with no empty cell."""

    def place(self, row: int) -> str:
        """Where a user finds a row, as in "line 3"."""


def unique_keys(names: Sequence[str]) -> list[str]:
    first = {name: at for at, name in reversed(list(enumerate(names)))}
    return [name if first[name] == at else f"{name}#{at + 1}" for at, name in enumerate(names)]


def in_one_piece(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def to_numpy(values: pa.Array | pa.ChunkedArray) -> Array:
    """Values that hold no nulls and no lists."""
    values = in_one_piece(values)
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        # Arrow's own to_numpy imports pandas, which takes longer than scoring most files.
        return np.from_dlpack(values)
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).view(bool)
    # One Python string for each word, not for each row.
    text = values.cast(pa.large_string()).dictionary_encode()
    return np.array(text.dictionary.to_pylist(), object)[to_numpy(text.indices)]


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
