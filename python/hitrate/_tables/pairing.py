"""Rows pair by position. Columns that no argument reads can show that they should not."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hitrate import _core
from hitrate._inputs.dtypes import Array
from hitrate._tables import names
from hitrate._tables.table import Batch, Column, Table
from hitrate.errors import InputValueError

_MOST_IDS = 8
"""How many of a table's columns are followed. Those named as ids come first."""


class Side(NamedTuple):
    table: Table
    column: Column

    def __hash__(self) -> int:
        return hash((self.table, self.column.key))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Side) and (self.table, self.column.key) == (other[0], other[1].key)


@dataclass
class _Pair:
    """A column of each of two tables, and how they have compared so far."""

    a: Side
    b: Side
    difference: tuple[int, object, object] | None = None
    """The first row in which they differ, and their values there."""
    imbalance: int = 0
    """Stays 0 while they hold the same values in any order."""

    @property
    def agrees(self) -> bool:
        return self.difference is None

    @property
    def has_one_name(self) -> bool:
        name = self.a.column.name
        return names.is_id(name) and name.casefold() == self.b.column.name.casefold()


class Pairing:
    """Follows the columns that may be ids while tables are read side by side, in bounded memory."""

    def __init__(self, used: Mapping[Table, Collection[Any]]) -> None:
        ids = {table: _may_be_ids(table, keys) for table, keys in used.items() if len(used) > 1}
        self._pairs = {}
        for first, second in itertools.combinations(ids, 2):
            distinct = itertools.product(*_worth_comparing(first, ids[first], second, ids[second]))
            columns = itertools.chain(distinct, _parts_of_ids(first, second, used, ids))
            self._pairs[first, second] = [
                _Pair(Side(first, a), Side(second, b)) for a, b in columns
            ]

    def columns(self, table: Table) -> list[Column]:
        """The columns of `table` that it needs to see."""
        sides = (side for pair in self._all() for side in (pair.a, pair.b) if side.table is table)
        return [side.column for side in dict.fromkeys(sides)]

    def see(self, batches: Mapping[Table, Batch], start: int) -> None:
        @cache
        def keys(side: Side) -> Array:
            return batches[side.table].keys(side.column)

        digest = cache(lambda side: _core.digest(keys(side)))
        for pair in self._all():
            differs = keys(pair.a) != keys(pair.b)
            if not differs.any():
                continue
            pair.imbalance = (pair.imbalance + digest(pair.a) - digest(pair.b)) % 2**64
            if pair.agrees:
                at = int(differs.argmax())
                a, b = (batches[table].cell(column, at) for table, column in (pair.a, pair.b))
                pair.difference = start + at, a, b

    def check(self) -> list[str]:
        """Once every row is seen: refuse tables in different orders, or name the ids that agree."""
        for pairs in self._pairs.values():
            if suspect := _suspect(pairs):
                raise _out_of_order(suspect, pairs)
        named = (pair.a.column.name for pair in self._all() if pair.agrees and _vouches(pair))
        return list(dict.fromkeys(named))

    def _all(self) -> list[_Pair]:
        return [pair for pairs in self._pairs.values() for pair in pairs]


def check_gaps(tables: Sequence[Table], rows: int) -> None:
    """An empty row may be a missing value. Skipping one in each table would shift the rest."""
    gaps = [set(table.gaps) for table in tables]
    unshared = set.union(*gaps) - set.intersection(*gaps) - {rows}
    if all(gaps) and unshared:
        row = min(unshared)
        table = next(table for table, own in zip(tables, gaps, strict=True) if row in own)
        raise InputValueError(
            "gaps",
            "{place} follows an empty row, and the other table has one elsewhere.",
            "If they are missing values, fill them in; if not, delete them.",
            place=table.place(row),
        )


def _may_be_ids(table: Table, used: Collection[Any]) -> list[Column]:
    def is_marked(column: Column) -> bool:
        return column.is_index or names.is_id(column.name)

    def may_be(column: Column) -> bool:
        if (
            column.key in used
            or column.kind == "lists"
            or column.type.startswith(("struct", "map", "mixed"))
        ):
            return False
        if column.kind == "other":
            return "list" not in column.type.lower() and "tensor" not in column.type
        distinct = len(set(column.sample.tolist()))
        if column.kind == "fractions":
            return column.is_index and distinct == len(column.sample)
        return distinct > 1 and (distinct == len(column.sample) or names.is_id(column.name))

    return sorted(filter(may_be, table.columns), key=is_marked, reverse=True)[:_MOST_IDS]


def _parts_of_ids(
    first: Table,
    second: Table,
    used: Mapping[Table, Collection[Any]],
    ids: Mapping[Table, list[Column]],
) -> list[tuple[Column, Column]]:
    """Columns of one name whose values repeat, as `subject` and `trial` or a MultiIndex's do."""

    def by_name(table: Table) -> dict[tuple[str, int], Column]:
        seen, found = Counter[str](), {}
        for column in table.columns:
            if column.kind in ("whole", "text") and column.key not in used[table]:
                seen[column.name] += 1
                found[column.name, seen[column.name]] = column
        return found

    if not (first.has_header and second.has_header):
        return []
    ours, theirs = by_name(first), by_name(second)
    paired = [{column.key for column in ids[table]} for table in (first, second)]
    return [
        (a, theirs[name])
        for name, a in ours.items()
        if name in theirs and not (a.key in paired[0] and theirs[name].key in paired[1])
        if not (
            names.is_named(names.PREDICTION, a.name) or (a.is_index and first.has_index_of(second))
        )
    ][:_MOST_IDS]


def _worth_comparing(
    first: Table, ours: list[Column], second: Table, theirs: list[Column]
) -> tuple[list[Column], list[Column]]:
    """Two pandas objects usually share one index, which they know without reading it."""
    if not first.has_index_of(second):
        return ours, theirs
    if any(column.is_index and not _is_counter(column) for column in ours):
        return [], []
    return [c for c in ours if not c.is_index], [c for c in theirs if not c.is_index]


def _suspect(pairs: list[_Pair]) -> _Pair | None:
    agreeing = [pair for pair in pairs if pair.agrees]
    if any(map(_vouches, agreeing)):
        return None
    # Row numbers agree in any order. They only show that a column is no more than row numbers.
    counters = {
        side
        for pair in agreeing
        if _is_unnamed(pair.a.column) == _is_unnamed(pair.b.column)
        for side in (pair.a, pair.b)
    }
    for pair in sorted(pairs, key=lambda pair: not pair.has_one_name):
        is_shuffled = pair.imbalance == 0 and counters.isdisjoint((pair.a, pair.b))
        if not pair.agrees and (pair.has_one_name or is_shuffled):
            return pair
    return None


def _vouches(pair: _Pair) -> bool:
    """Whether two columns that agree show that the rows belong together."""
    return _is_distinct(pair.a.column) and (pair.has_one_name or not _is_counter(pair.a.column))


def _is_distinct(column: Column) -> bool:
    return column.kind == "other" or len(set(column.sample.tolist())) == len(column.sample)


def _is_counter(column: Column) -> bool:
    if column.kind != "whole" or column.sample[:1].tolist() not in ([0], [1]):
        return False
    return bool((np.diff(column.sample.astype(np.float64)) == 1).all())


def _is_unnamed(column: Column) -> bool:
    return names.is_named(r"(?i)|unnamed: \d+", column.name)


def _out_of_order(pair: _Pair, pairs: list[_Pair]) -> InputValueError:
    assert pair.difference is not None
    (row, ours, theirs), tables = pair.difference, (pair.a.table, pair.b.table)
    if all(table.in_memory for table in tables):
        fixes = [
            "If these are ids, put one in the order of the other, as with reindex.",
            "If the rows do pair by position, pass arrays, as from .to_numpy().",
        ]
        # A frame that is made from a model's output has a new index, which says nothing.
        is_new = any(side.column.is_index and _is_counter(side.column) for side in (pair.a, pair.b))
        fix = " ".join(reversed(fixes) if is_new else fixes)
    else:
        join = "If these are ids, pass {id:{join}} to join the rows on them. "
        fix = join + "If the rows do pair by position, pass {by_position}."
    sides = [pair.a, pair.b]
    if not _is_distinct(pair.a.column):
        sides = [p.a for p in pairs if not p.imbalance and p.a.column.name == p.b.column.name]
    return InputValueError(
        "row_order",
        "{our_place} has {ours!r} in {our_column}, and {their_place} has {theirs!r} in "
        "{their_column}. "
        + "They hold the same values in different orders."
        * (not pair.imbalance),
        fix,
        row=(row,),
        our_place=tables[0].place(row),
        their_place=tables[1].place(row),
        ours=ours,
        theirs=theirs,
        our_column=_called(pair.a.column),
        their_column=_called(pair.b.column),
        join=",".join(dict.fromkeys(map(_name_to_join_on, sides or [pair.a]))),
    )


def _called(column: Column) -> str:
    if not column.name:
        return "its index"
    return f"the {'index' if column.is_index else 'column'} {column.name!r}"


def _name_to_join_on(side: Side) -> str:
    at = next(at for at, each in enumerate(side.table.columns, 1) if each.key == side.column.key)
    return side.column.name or f"column{at}"
