"""The shards of a table as one run of rows, and some of its columns as an array."""

import bisect
import itertools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from hitrate._arrays import Array
from hitrate._errors import Shape
from hitrate.sources._source import Block, Source, listed, shape_of
from hitrate.sources.tables._file import Column, TableFile, is_list, to_numpy

View = Callable[[pa.Table], Any]
"""Makes an array of a batch's rows."""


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
        self._views: list[View] = []
        self._lock = threading.Lock()
        self._rewind()

    @property
    def gaps(self) -> list[int]:
        starts = zip(self._starts, self._files, strict=False)
        return [start + gap for start, file in starts for gap in file.gaps]

    def want(self, columns: Sequence[Column], view: View) -> None:
        """Have each batch include `columns`, and keep what `view` makes of it."""
        self._wanted |= {column.key: column for column in columns}
        self._views.append(view)
        self._rewind()

    def read(self, view: View, rows: slice) -> list[Any]:
        """The pieces of a view that make up some rows."""
        with self._lock:
            try:
                self._advance(rows.start, rows.stop)
            except BaseException:
                self._rewind()  # The batches end at an error.
                raise
            return [
                views[view][max(rows.start - held.start, 0) : rows.stop - held.start]
                for held, views in self._held
                if held.start < rows.stop
            ]

    def batches(self, columns: Sequence[Column]) -> Iterator[pa.Table]:
        return (batch for file in self._files for batch in file.batches(columns))

    def place(self, row: int) -> str:
        at = bisect.bisect_right(self._starts, row) - 1
        return f"{self._files[at].path}, {self._files[at].place(row - self._starts[at])}"

    def _rewind(self) -> None:
        self._batches = self.batches(list(self._wanted.values()))
        self._held: list[tuple[range, dict[View, Any]]] = []

    def _advance(self, start: int, stop: int) -> None:
        if self._held and start < self._held[0][0].start:
            self._rewind()
        end = self._held[-1][0].stop if self._held else 0
        self._held = [each for each in self._held if each[0].stop > start]
        while end < stop:
            batch = next(self._batches, None)
            if batch is None:
                raise ValueError(f"{self.name} ends after {end:,} of its {self.rows:,} rows.")
            rows = range(end, end := end + batch.num_rows)
            if end > start:
                self._held.append((rows, {view: view(batch) for view in self._views}))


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
        pieces = self.table.read(self.view, rows)
        values: Array = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        for check in self.checks:
            check(rows, values)
        return values[(slice(None), *others)]

    def locate(self, row: Shape) -> tuple[str, Shape]:
        column = f", column {self.columns[0].key!r}" if len(self.columns) == 1 else ""
        position = f", position {row[1:]}" if row[1:] else ""
        return self.table.place(row[0]) + column + position, ()

    def view(self, batch: pa.Table) -> Array:
        batch = batch.select([column.key for column in self.columns])
        if batch.num_columns == 1:
            values = batch.column(0)
            while is_list(values.type):
                values = pa.chunked_array([chunk.flatten() for chunk in values.chunks])
            if self.columns[0].is_text:
                values = values.cast(pa.large_string())
            return to_numpy(values).reshape(batch.num_rows, *self.shape[1:])
        # Column after column is the quickest copy, and the core reads either order.
        kinds = set(batch.schema.types)
        if len(kinds) == 1 and pa.types.is_floating(kinds.pop()):
            parts = [np.asarray(each.to_tensor(row_major=False)) for each in batch.to_batches()]
            return parts[0] if len(parts) == 1 else np.concatenate(parts)
        return np.stack([to_numpy(values) for values in batch.columns]).T
