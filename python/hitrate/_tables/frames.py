"""pandas and Polars objects as tables. Neither library is imported, and pyarrow is not needed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.planes import Planes
from hitrate._inputs.text import Text, as_labels
from hitrate._tables.table import SAMPLE_ROWS, Batch, Column, Table, has_fractions
from hitrate.errors import InputError


class PandasTable(Table):
    """A DataFrame's named columns and its index, or only the index of anything else."""

    in_memory = True

    def __init__(self, name: str, frame: Any) -> None:
        self.name, self.rows, self._frame = name, len(frame), frame
        index = frame.index[:SAMPLE_ROWS]
        levels = [
            _column(-1 - at, "" if level is None else str(level), index.get_level_values(at))
            for at, level in enumerate(index.names)
        ]
        named = _pandas_columns(frame.iloc[:SAMPLE_ROWS]) if has_named_columns(frame) else []
        self.columns = [*named, *(level._replace(is_index=True) for level in levels)]

    def batches(self, values: Sequence[Column], ids: Sequence[Column] = ()) -> Iterator[Batch]:
        yield _PandasBatch(self._frame)

    def has_index_of(self, other: Table) -> bool:
        return type(other) is PandasTable and self._frame.index.equals(other._frame.index)


class DaskTable(PandasTable):
    """A Dask DataFrame, whose partitions are computed one after another."""

    def __init__(self, name: str, frame: Any) -> None:
        parts = (part.compute() for part in frame.partitions)
        head = next(filter(len, parts), None)
        super().__init__(name, frame.compute() if head is None else head)
        self.rows, self._lazy = None, frame

    def batches(self, values: Sequence[Column], ids: Sequence[Column] = ()) -> Iterator[Batch]:
        return (_PandasBatch(part.compute()) for part in self._lazy.partitions)

    def has_index_of(self, other: Table) -> bool:
        return False


class PolarsTable(Table):
    in_memory = True

    def __init__(self, name: str, frame: Any) -> None:
        self.name, self.rows, self._frame = name, len(frame), frame
        head, dtypes = frame.head(SAMPLE_ROWS), set(frame.dtypes)
        if len(dtypes) == 1 and dtypes.pop().is_float():
            # The frame's own `to_numpy` would wake Polars's threads.
            floats = np.array([each.to_numpy() for each in head]).T
            self.columns = _float_columns(frame.columns, frame.columns, floats)
        else:
            self.columns = [_column(each.name, each.name, each) for each in head]

    def batches(self, values: Sequence[Column], ids: Sequence[Column] = ()) -> Iterator[Batch]:
        # A column is one array only within a chunk.
        lengths = self._frame[values[-1].key].chunk_lengths() if values else [len(self._frame)]
        for start, stop in itertools.pairwise([0, *itertools.accumulate(lengths or [0])]):
            yield _PolarsBatch(self._frame).slice(start, stop)


def has_named_columns(frame: Any) -> bool:
    """False for a Series, and for a DataFrame with the default columns, which are positions."""
    columns = frame.columns if frame.ndim == 2 else ()
    return len(columns) > 0 and (getattr(columns, "start", None), getattr(columns, "step", 0)) != (
        0,
        1,
    )


class _FrameBatch:
    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __len__(self) -> int:
        return len(self._frame)

    def _series(self, column: Column) -> Any:
        raise NotImplementedError

    def values(self, column: Column) -> ArrayLike:
        series = self._series(column)
        if column.kind == "fractions" and (floats := series.to_numpy()).dtype.kind == "f":
            return floats
        return _stacked(series) if column.kind == "lists" else as_labels(series, column.name)

    def matrix(self, columns: Sequence[Column]) -> ArrayLike:
        values = [self.values(column) for column in columns]
        if any(isinstance(each, Text) for each in values):
            return np.stack([np.asarray(each, object) for each in values], axis=1)
        return Planes(values)

    def keys(self, column: Column) -> Array:
        values = np.asarray(self._series(column))
        if values.dtype.kind in "mM":
            return values.astype(f"{values.dtype.kind}8[ns]").view(np.int64)
        if values.dtype.kind in "biu":
            return np.require(values, np.int64, ["C", "A"])
        encoded = list(map(_id_bytes, values.tolist()))
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return _core.id_keys(offsets, np.frombuffer(b"".join(encoded), np.uint8))

    def cell(self, column: Column, row: int) -> object:
        return np.asarray(self._series(column)[row : row + 1]).tolist()[0]


class _PandasBatch(_FrameBatch):
    def slice(self, start: int, stop: int) -> Batch:
        return _PandasBatch(self._frame.iloc[start:stop])

    def matrix(self, columns: Sequence[Column]) -> ArrayLike:
        keys, row = [column.key for column in columns], self._frame.iloc[:1]
        # A frame that was made from one array gives it back, and any other gives a copy.
        if not np.may_share_memory(row.to_numpy(), row.to_numpy()) or columns[0].kind == "text":
            return super().matrix(columns)
        matrix = self._frame.to_numpy()
        if matrix.dtype == object:
            return super().matrix(columns)
        if keys == list(range(keys[0], keys[-1] + 1)):
            return matrix[:, keys[0] : keys[-1] + 1]
        return Planes([matrix[:, key] for key in keys])

    def _series(self, column: Column) -> Any:
        if column.is_index:
            return self._frame.index.get_level_values(-1 - column.key)
        return self._all_series[column.key]

    @cached_property
    def _all_series(self) -> list[Any]:
        return [series for _, series in self._frame.items()]  # Several times quicker than `iloc`.


class _PolarsBatch(_FrameBatch):
    def slice(self, start: int, stop: int) -> Batch:
        return _PolarsBatch(self._frame.slice(start, stop - start))

    def _series(self, column: Column) -> Any:
        return self._frame.get_column(column.key)


def _pandas_columns(head: Any) -> list[Column]:
    names, dtypes = list(map(str, head.columns)), set(head.dtypes)
    if len(dtypes) > 1 or not isinstance(dtype := dtypes.pop(), np.dtype) or dtype.kind != "f":
        return [_column(at, names[at], series) for at, (_, series) in enumerate(head.items())]
    return _float_columns(range(len(names)), names, head.to_numpy())


def _float_columns(keys: Sequence[Any], names: Sequence[str], head: Array) -> list[Column]:
    """Looking at the columns one by one would cost more than scoring them."""
    return [
        Column(keys[at], names[at], "fractions" if fractional else "whole", head[:, at])
        for at, fractional in enumerate(has_fractions(head, axis=0).tolist())
    ]


def _column(key: Any, name: str, head: Any) -> Column:
    """`head` is the first rows of a Series or an Index."""
    sample: Any = np.zeros(0, "V1")
    try:
        sample = as_labels(head, name)
    except InputError:
        with suppress(InputError, ValueError):
            sample = _stacked(head)
    if isinstance(sample, Text):
        words = [
            word if isinstance(word, str) else str(word) * (word is not None)
            for word in sample.words
        ]
        sample = np.asarray(Text(sample.codes, words))
    return Column.of(key, name, sample, type=str(head.dtype))


def _id_bytes(value: object) -> bytes:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return b""
    return value if isinstance(value, bytes) else str(value).encode()


def _stacked(series: Any) -> ArrayLike:
    """A column of lists, with the lists as further axes."""
    values = np.asarray(series)
    return values if values.dtype != object else as_labels(values.tolist(), "A column of lists")
