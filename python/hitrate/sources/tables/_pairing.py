"""Make sure that the rows of tables belong together: by position, or joined on an id."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from hitrate._arrays import Array
from hitrate._errors import Shape
from hitrate.sources._source import Block, Source, rows_per_block, spill
from hitrate.sources.tables._file import Column, to_numpy
from hitrate.sources.tables._names import is_id
from hitrate.sources.tables._table import Columns, Table


class Reordered(Source):
    """A table's columns in another table's order of rows."""

    def __init__(self, source: Columns, order: Array) -> None:
        self.name, self._source, self._order = source.name, source, order

    @property
    def shape(self) -> Shape:
        return self._source.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._source.dtype

    def read(self, block: Block) -> Array:
        return self._values[self._order[block[0]]][(slice(None), *block[1:])]

    def locate(self, row: Shape) -> tuple[str, Shape]:
        return self._source.locate((int(self._order[row[0]]), *row[1:]))

    @cached_property
    def _values(self) -> Array:
        if self.dtype == object:
            return np.concatenate(list(self._pieces()))
        return spill((piece.data for piece in self._pieces()), self.shape, self.dtype)

    def _pieces(self) -> Iterator[Array]:
        step = rows_per_block(math.prod(self.shape[1:]) * self.dtype.itemsize)
        for start in range(0, max(self.shape[0], 1), step):
            piece = self._source[start : start + step]
            if not np.can_cast(piece.dtype, self.dtype):
                raise ValueError(f"The shards of {self.name} differ in type.")
            yield np.ascontiguousarray(piece, self.dtype)


def join(labels: Table, label_id: Column, other: Columns, other_id: Column) -> Source:
    """`other` with its rows in the order of the ids in `labels`."""
    import pyarrow.compute as pc

    wanted, found = _all_ids(labels, label_id), _all_ids(other.table, other_id)
    for table, ids in ((labels, wanted), (other.table, found)):
        firsts = to_numpy(pc.index_in(ids, ids))
        if (repeats := firsts != np.arange(len(firsts), dtype=firsts.dtype)).any():
            row = int(repeats.argmax())
            raise ValueError(
                f"{table.place(row)} repeats the id {ids[row].as_py()!r} of "
                f"{table.place(int(firsts[row]))}."
            )
    order = _positions(labels, wanted, other.table, found)
    if len(found) > len(wanted):
        _positions(other.table, found, labels, wanted)
    return Reordered(other, order) if (order[1:] < order[:-1]).any() else other


def check_ids(labels: Columns, other: Columns) -> bool:
    """Have reads of `other` compare ids with `labels`, and say whether they have any in common."""
    ours, theirs = _id_columns(labels), _id_columns(other)
    shared = sorted(ours.keys() & theirs.keys(), key=lambda name: (name != "id", name))
    if not shared:
        return False
    pair = [(labels.table, _as_text(ours[shared[0]])), (other.table, _as_text(theirs[shared[0]]))]
    for table, column in pair:
        table.want([column])
    other.checks.append(partial(_compare_ids, pair))
    return True


def check_gaps(tables: Sequence[Table]) -> None:
    """An empty row may be a missing value. Skipping one in each table would shift the rest."""
    gaps = [set(table.gaps) for table in tables]
    unshared = set.union(*gaps) - set.intersection(*gaps) - {tables[0].rows}
    if all(gaps) and unshared:
        row = min(unshared)
        table = next(table for table, own in zip(tables, gaps, strict=True) if row in own)
        raise ValueError(
            f"{table.place(row)} follows an empty row, and the other table has one elsewhere. "
            "If they are missing values, fill them in; if not, delete them."
        )


def _id_columns(source: Columns) -> dict[str, Column]:
    used = {column.key for column in source.columns}
    return {
        column.name.casefold(): column
        for column in source.table.columns
        if is_id(column.name)
        and column.key not in used
        and column.sample.ndim == 1
        and not column.is_fractional
    }


def _compare_ids(pair: list[tuple[Table, Column]], rows: slice, _: Array) -> None:
    import pyarrow.compute as pc

    (labels, label_id), (other, _other_id) = pair
    ours, theirs = (_ids(table.read(rows), column) for table, column in pair)
    same = pc.equal(ours, theirs)
    if not pc.all(same).as_py():
        at = int(to_numpy(same).argmin())
        raise ValueError(
            f"{labels.place(rows.start + at)} has the id {ours[at].as_py()!r}, and "
            f"{other.place(rows.start + at)} has {theirs[at].as_py()!r}. "
            f"To join the rows by id, pass id={label_id.name!r} to hitrate.open."
        )


def _as_text(column: Column) -> Column:
    """Long ids would lose digits as floats."""
    return column._replace(dtype=np.dtype(object))


def _ids(batch: pa.Table, column: Column) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    ids = batch.column(column.key).cast(pa.large_string())
    # Whole numbers that passed through floats are written as 7.0.
    return pc.replace_substring_regex(ids, r"\.0$", "") if column.sample.dtype.kind == "f" else ids


def _all_ids(table: Table, column: Column) -> pa.ChunkedArray:
    batches = table.batches([_as_text(column)])
    chunks = [chunk for batch in batches for chunk in _ids(batch, column).chunks]
    return pa.chunked_array(chunks, pa.large_string())


def _positions(table: Table, ids: pa.ChunkedArray, other: Table, among: pa.ChunkedArray) -> Array:
    import pyarrow.compute as pc

    positions = pc.index_in(ids, among)
    if positions.null_count:
        row = int(to_numpy(positions.is_null()).argmax())
        raise ValueError(
            f"{table.place(row)} has the id {ids[row].as_py()!r}, which {other.name} lacks "
            f"({positions.null_count:,} unmatched in all)."
        )
    return to_numpy(positions)
