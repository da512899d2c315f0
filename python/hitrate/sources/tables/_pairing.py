"""Make sure that the rows of tables belong together: by position, or joined on an id."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hitrate._arrays import Array
from hitrate._errors import Shape
from hitrate.sources._source import Block, Source, rows_per_block, spill
from hitrate.sources.tables._file import Column, to_numpy
from hitrate.sources.tables._names import is_id
from hitrate.sources.tables._table import Columns, Table, View


class SortedIds(NamedTuple):
    table: Table
    ids: pa.Array
    rows: Array
    """Where each id stands in the table."""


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
    ids = [_all_ids(labels, label_id), _all_ids(other.table, other_id)]
    with suppress(pa.ArrowInvalid):
        ids = [each.cast(pa.int64()) for each in ids]  # They sort many times quicker than text.
    ours, theirs = _sort(labels, ids.pop(0)), _sort(other.table, ids.pop())
    if not ours.ids.equals(theirs.ids):
        for one, another in ((ours, theirs), (theirs, ours)):
            _check_matched(one, another)
    order = np.empty(labels.rows, np.intp)
    order[ours.rows] = theirs.rows
    return Reordered(other, order) if (order[1:] < order[:-1]).any() else other


def check_ids(labels: Columns, other: Columns) -> bool:
    """Have reads of `other` compare ids with `labels`, and say whether they have any in common."""
    ours, theirs = _id_columns(labels), _id_columns(other)
    shared = sorted(ours.keys() & theirs.keys(), key=lambda name: (name != "id", name))
    if not shared:
        return False
    sides = []
    for table, column in ((labels.table, ours[shared[0]]), (other.table, theirs[shared[0]])):
        sides.append((table, partial(_ids, column)))
        table.want([_as_text(column)], sides[-1][1])
    other.checks.append(partial(_compare_ids, ours[shared[0]].name, sides))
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


def _compare_ids(name: str, sides: Sequence[tuple[Table, View]], rows: slice, _: Array) -> None:
    import pyarrow.compute as pc

    labels, other = (table for table, _ in sides)
    ours, theirs = (pa.chunked_array(table.read(view, rows)) for table, view in sides)
    same = pc.equal(ours, theirs)
    if not pc.all(same).as_py():
        at = int(to_numpy(same).argmin())
        raise ValueError(
            f"{labels.place(rows.start + at)} has the id {ours[at].as_py()!r}, and "
            f"{other.place(rows.start + at)} has {theirs[at].as_py()!r}. "
            f"To join the rows by id, pass id={name!r} to hitrate.open."
        )


def _as_text(column: Column) -> Column:
    """Long ids would lose digits as floats."""
    return column._replace(dtype=np.dtype(object))


def _ids(column: Column, batch: pa.Table) -> pa.Array:
    import pyarrow.compute as pc

    ids = batch.column(column.key).cast(pa.large_string()).combine_chunks()
    # Whole numbers that passed through floats are written as 7.0.
    return pc.replace_substring_regex(ids, r"\.0$", "") if column.sample.dtype.kind == "f" else ids


def _all_ids(table: Table, column: Column) -> pa.Array:
    return pa.concat_arrays([_ids(column, batch) for batch in table.batches([_as_text(column)])])


def _sort(table: Table, ids: pa.Array) -> SortedIds:
    import pyarrow.compute as pc

    order = pc.sort_indices(ids)
    ids, rows = ids.take(order), to_numpy(order)
    repeats = to_numpy(pc.equal(ids[1:], ids[:-1]))
    if repeats.any():
        at = int(repeats.argmax())
        raise ValueError(
            f"{table.place(int(rows[at + 1]))} repeats the id {ids[at].as_py()!r} of "
            f"{table.place(int(rows[at]))}."
        )
    return SortedIds(table, ids, rows)


def _check_matched(one: SortedIds, other: SortedIds) -> None:
    import pyarrow.compute as pc

    unmatched = np.flatnonzero(~to_numpy(pc.is_in(one.ids, other.ids)))
    if len(unmatched):
        at = int(unmatched[one.rows[unmatched].argmin()])
        raise ValueError(
            f"{one.table.place(int(one.rows[at]))} has the id {one.ids[at].as_py()!r}, which "
            f"{other.table.name} lacks ({len(unmatched):,} unmatched in all)."
        )
