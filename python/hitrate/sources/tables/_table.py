"""The shards of a table as one run of rows, and some of its columns as an array."""

import bisect
import itertools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from hitrate._arrays import Array
from hitrate._errors import Shape
from hitrate.sources._source import Block, Source, listed, shape_of
from hitrate.sources.tables._file import Column, TableFile, is_list, to_numpy


class Table:
    """Reads forward, and keeps the rows last asked for, so that its users share one parse."""

    def __init__(self, name: str, files: Sequence[TableFile]) -> None:
        first = files[0]
        for file in files:
            if differing := sorted(set(file.keys) ^ set(first.keys)):
                raise ValueError(
                    f"{file.path} and {first.path} must have the same columns, and only one has "
                    f"{listed(differing)}."
                )
        self.name = name
        self.has_header = first.has_header
        self._files = files
        self._starts = [0, *itertools.accumulate(file.rows for file in files)]
        self.rows = self._starts[-1]
        self.columns = next((file for file in files if file.rows), first).columns()
        self._wanted: dict[str, Column] = {}
        self._lock = threading.Lock()
        self._rewind()

    @property
    def gaps(self) -> list[int]:
        starts = zip(self._starts, self._files, strict=False)
        return [start + gap for start, file in starts for gap in file.gaps]

    def want(self, columns: Sequence[Column]) -> None:
        """Have `read` give these columns too."""
        self._wanted |= {column.key: column for column in columns}
        self._rewind()

    def read(self, rows: slice) -> pa.Table:
        with self._lock:
            if rows.start < self._first_row:
                self._rewind()
            try:
                return self._advance(rows.start, rows.stop)
            except BaseException:
                self._rewind()  # The batches end at an error.
                raise

    def batches(self, columns: Sequence[Column]) -> Iterator[pa.Table]:
        return (batch for file in self._files for batch in file.batches(columns))

    def place(self, row: int) -> str:
        at = bisect.bisect_right(self._starts, row) - 1
        return f"{self._files[at].path}, {self._files[at].place(row - self._starts[at])}"

    def _rewind(self) -> None:
        self._batches = self.batches(list(self._wanted.values()))
        self._held: list[pa.Table] = []
        self._first_row = self._end_row = 0

    def _advance(self, start: int, stop: int) -> pa.Table:
        while True:
            while self._held and self._first_row + self._held[0].num_rows <= start:
                self._first_row += self._held.pop(0).num_rows
            if self._end_row >= stop:
                break
            batch = next(self._batches, None)
            if batch is None:
                raise ValueError(f"{self.name} ends after {self._end_row} of its {self.rows} rows.")
            self._held.append(batch)
            self._end_row += batch.num_rows
        try:
            held = pa.concat_tables(self._held, promote_options="permissive")
        except pa.ArrowException as error:
            raise ValueError(f"The shards of {self.name} differ in type: {error}") from None
        return held.slice(start - self._first_row, stop - start)


class Columns(Source):
    """One column as an array of its values, or several as a matrix."""

    def __init__(self, name: str, table: Table, columns: Sequence[Column]) -> None:
        self.name, self.table, self.columns = name, table, list(columns)
        self.checks: list[Callable[[slice, Array], None]] = []
        """Called with each slice of rows and its values."""

    @property
    def shape(self) -> Shape:
        each = self.columns[0].sample.shape[1:] if len(self.columns) == 1 else (len(self.columns),)
        return (self.table.rows, *each)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.result_type(*{column.dtype for column in self.columns})

    def read(self, block: Block) -> Array:
        rows, *others = block
        if math.prod(shape_of(block)) == 0:
            return np.empty(shape_of(block), self.dtype)
        table = self.table.read(rows).select(self._keys)
        values = self._matrix(table) if len(self.columns) > 1 else self._values(table.column(0))
        for check in self.checks:
            check(rows, values)
        return values[(slice(None), *others)]

    def locate(self, row: Shape) -> tuple[str, Shape]:
        column = f", column {self.columns[0].key!r}" if len(self.columns) == 1 else ""
        position = f", position {row[1:]}" if row[1:] else ""
        return self.table.place(row[0]) + column + position, ()

    @cached_property
    def _keys(self) -> list[str]:
        return [column.key for column in self.columns]

    def _values(self, values: pa.ChunkedArray) -> Array:
        while is_list(values.type):
            values = pa.chunked_array([chunk.flatten() for chunk in values.chunks])
        return to_numpy(values).reshape(-1, *self.shape[1:])

    def _matrix(self, table: pa.Table) -> Array:
        kinds = set(table.schema.types)
        if len(kinds) == 1 and pa.types.is_floating(kinds.pop()):
            # Column after column is one copy, and the core reads either order.
            tensors = [batch.to_tensor(row_major=False) for batch in table.to_batches()]
            planes = [np.asarray(tensor).T for tensor in tensors]
            return (planes[0] if len(planes) == 1 else np.concatenate(planes, axis=1)).T
        return np.stack([to_numpy(values) for values in table.columns]).T
