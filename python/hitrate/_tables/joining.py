"""Join tables on an id. Scores are copied to a temporary file, and read from it in any order."""

import functools
from collections.abc import Mapping, Sequence
from threading import Event
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._inputs.dtypes import Array, Shape
from hitrate._inputs.lazy import Block, Source
from hitrate._inputs.spill import Spill
from hitrate._inputs.text import Text
from hitrate._tables.selection import Selection, renumbered
from hitrate._tables.table import Batch, Column, Table
from hitrate.errors import InputValueError

_MIXER = np.int64(-7046029254386353131)
"""Odd, and with bits that look random, so that several ids combine into one key."""
_NO_ID = _core.id_keys(np.zeros(2, np.int64), np.zeros(0, np.uint8))[0]
"""The key of an empty or missing id."""


class Joined(Source):
    """An argument's values, with their rows in the order of the first table's."""

    mapped = True

    def __init__(self, selection: Selection) -> None:
        self.name, self._selection = selection.table.name, selection
        self._words: dict[Any, int] = {}
        self._is_text = selection.dtype == object
        self._stored = np.dtype(np.int32) if self._is_text else selection.dtype
        # Classes take less memory than their ids do, and are quicker to reorder there.
        self._spill = None if selection.columns[0].is_class else Spill()
        self._pieces: list[Array] = []

    def take_in(self, values: Any) -> None:
        values = renumbered(values, self._words) if self._is_text else np.asarray(values)
        if not np.can_cast(values.dtype, self._stored):
            raise InputValueError(
                "shards", "The shards of {table} differ in type.", table=self.name
            )
        if self._spill:
            self._spill.write(np.ascontiguousarray(values, self._stored))
        else:
            self._pieces.append(_narrowed(values))

    def finish(self, rows: int, order: Array | None) -> None:
        shape, pieces, self._pieces = (rows, *self._selection.row_shape), self._pieces, []
        self._values = (
            self._spill.mapped(shape, self._stored) if self._spill else np.concatenate(pieces)
        )
        self._order, self._word_list, self.mapped = order, list(self._words), order is None

    @property
    def shape(self) -> Shape:
        return self._values.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._selection.dtype if self._is_text else self._values.dtype

    def read(self, block: Block) -> Any:
        rows, *others = block
        values = (
            self._values[rows] if self._order is None else self._values.take(self._order[rows], 0)
        )
        values = values[(slice(None), *others)]
        return Text(values.astype(np.int32), self._word_list) if self._is_text else values

    def locate(self, row: Shape) -> tuple[str, Shape]:
        first = row[0] if self._order is None else int(self._order[row[0]])
        return self._selection.locate((first, *row[1:]))


def join(
    selections: Mapping[str, Selection], ids: Mapping[Table, Sequence[Column]]
) -> dict[str, Source]:
    """Each argument as a lazy array, in the order of the first of the tables in `ids`."""
    from concurrent.futures import ThreadPoolExecutor  # It would slow the start of other calls.

    joined = {name: Joined(selection) for name, selection in selections.items()}
    stop = Event()

    def read(table: Table) -> Array:
        own = {name: each for name, each in selections.items() if each.table is table}
        pieces, start = [], 0
        for batch in table.batches([c for each in own.values() for c in each.columns], ids[table]):
            keys, *more = (_keys(batch, column, table, start) for column in ids[table])
            for each in more:
                keys = keys * _MIXER + each
            pieces.append(keys)
            start += len(keys)
            for name, selection in own.items():
                joined[name].take_in(selection.values(batch))
            if stop.is_set():
                break
        return np.concatenate(pieces)

    # The threads end within the call, so a later fork inherits none.
    readers = min(len(ids), threads := _core.get_num_threads())
    share = functools.partial(_core.limit_this_thread, threads // readers)
    with ThreadPoolExecutor(readers, initializer=share) as pool:
        try:
            keys = dict(zip(ids, pool.map(read, ids), strict=True))
        finally:
            stop.set()  # After an error or Ctrl-C, the other tables need not be read to their end.
    first, *others = keys
    orders = {table: _core.match_keys(keys[first], keys[table]) for table in others}
    for table in (each for each in others if orders[each] is None):
        raise _mismatch({first: keys[first], table: keys[table]}, ids)
    for name, selection in selections.items():
        joined[name].finish(len(keys[first]), orders.get(selection.table))
    return dict(joined)


def _narrowed(values: Array) -> Array:
    """Integers in the smallest signed type that holds them."""
    if values.dtype.kind != "i":
        return values
    lowest = min(int(values.min(initial=0)), -1 - int(values.max(initial=0)))
    return values.astype(np.min_scalar_type(lowest))


def _keys(batch: Batch, column: Column, table: Table, start: int) -> Array:
    keys = batch.keys(column)
    if (missing := np.flatnonzero(keys == _NO_ID)).size:
        fact, place = "{place}, column {column!r} is empty.", table.place(start + int(missing[0]))
        raise InputValueError(
            "cell", fact, "Each row needs an id.", place=place, column=column.name
        )
    return keys


def _mismatch(
    keys: Mapping[Table, Array], ids: Mapping[Table, Sequence[Column]]
) -> InputValueError:
    """Why the ids of two tables are not the same distinct ones."""
    for table, own in keys.items():
        order = np.argsort(own, kind="stable")
        if (repeats := np.flatnonzero(own[order[1:]] == own[order[:-1]])).size:
            at = repeats[order[repeats + 1].argmin()]
            earlier, row = map(int, order[at : at + 2])
            return InputValueError(
                "repeated_id",
                "{place} repeats the id {value!r} of {earlier}.",
                "If two columns tell the rows apart, pass both, as in {id:doc_id,task}.",
                value=_id_at(table, ids[table], row),
                place=table.place(row),
                earlier=table.place(earlier),
            )
    one, other = keys
    if np.isin(keys[one], keys[other]).all():
        one, other = other, one
    unmatched = np.flatnonzero(~np.isin(keys[one], keys[other]))
    return InputValueError(
        "unmatched_id",
        "{place} has the id {value!r}, which {other} lacks ({count:,} unmatched in all).",
        value=_id_at(one, ids[one], int(unmatched[0])),
        place=one.place(int(unmatched[0])),
        other=other.name,
        count=len(unmatched),
    )


def _id_at(table: Table, columns: Sequence[Column], row: int) -> object:
    for batch in table.batches([], columns):
        if row < len(batch):
            cells = tuple(batch.cell(column, row) for column in columns)
            return cells if cells[1:] else cells[0]
        row -= len(batch)
    return None
