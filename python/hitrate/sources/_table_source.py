"""A table file as `hitrate.open` returns it."""

import importlib
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hitrate._inputs.dtypes import Array, Shape
from hitrate._inputs.lazy import Block, shape_of
from hitrate._inputs.options import Options
from hitrate._tables.binding import Binding
from hitrate._tables.selection import Selection
from hitrate._tables.table import Hints, Table, TableArgument


class TableSource(TableArgument):
    """A call reads it once, beside its other tables. Sliced by itself, it is a lazy array."""

    def __init__(
        self,
        source: str,
        paths: Sequence[Path],
        wanted: str | None,
        id: str | Literal[False] | None,
        open_file: Any,
    ) -> None:
        self.name, self.paths, self.wanted, self.id = source, tuple(paths), wanted, id
        self._open_file = open_file
        self._lock = threading.Lock()
        self._held: list[tuple[slice, Array]] = []
        self._batches: Iterator[tuple[slice, dict[str, Any]]] | None = None

    def open_table(self, hints: Hints) -> Table:
        module = importlib.import_module("hitrate.sources._table")  # It needs pyarrow.
        table: Table = module.FileTable(self._table_name, self.paths, hints, self._open_file)
        return table

    def column(self, name: str) -> "TableSource":
        return TableSource(f"{self._table_name}:{name}", self.paths, name, self.id, self._open_file)

    @property
    def _table_name(self) -> str:
        return self.name.removesuffix(f":{self.wanted or ''}")

    @cached_property
    def shape(self) -> Shape:
        table = self._selection.table
        rows = sum(map(len, table.batches([]))) if table.rows is None else table.rows
        return rows, *self._selection.row_shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._selection.dtype

    def read(self, block: Block) -> Array:
        """Reading forward parses each row once. Going back starts again from the first row."""
        rows, *others = block
        if 0 in shape_of(block):
            return np.empty(shape_of(block), self.dtype)
        with self._lock:
            batches, self._batches = self._batches, None  # They end at an error.
            if batches is None or rows.start < self._held[0][0].start:
                batches, self._held = self._alone.batches(), []
            while not self._held or self._held[-1][0].stop < rows.stop:
                span, values = next(batches)
                self._held = [each for each in self._held if each[0].stop > rows.start]
                self._held.append((span, np.asarray(values["y_pred"])))
            self._batches, held = batches, list(self._held)
        pieces = [
            values[max(rows.start - span.start, 0) : max(rows.stop - span.start, 0)]
            for span, values in held
        ]
        return np.concatenate(pieces)[(slice(None), *others)]

    def locate(self, row: Shape) -> tuple[str, Shape]:
        return self._selection.locate(row)

    def __reduce__(self) -> tuple[Any, ...]:
        return TableSource, (self.name, self.paths, self.wanted, self.id, self._open_file)

    @cached_property
    def _alone(self) -> Binding:
        return Binding({"y_pred": self}, {}, Options())

    @property
    def _selection(self) -> Selection:
        return self._alone.selections["y_pred"]
