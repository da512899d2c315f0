"""A first line that may be a header or data is settled by the other arguments' number of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from hitrate._tables.table import Table
from hitrate.errors import InputValueError, listed

SEVERAL_MODELS = (
    "{pattern} joins {files} files as the shards of one model's predictions. If each is a model of "
    "its own, pass one of them, or rank them all with the pattern out of its quotes."
)


def check_headers(tables: Sequence[Table]) -> None:
    """Refuse tables that are all in doubt, since a wrong guess would then go unnoticed."""
    if tables and all(table.doubt for table in tables):
        fact = "{table} starts with {cells}, which may be a header or data."
        raise _with_ways_to_say(tables[0], "header", fact, " Do the same for any other such file.")


def check_lengths(rows: Mapping[Table, int], array: tuple[str, int] | None) -> None:
    """The usual cause is a first line that only one of them counts, so say how each was read."""
    (first, length), *_ = rows.items()
    other = next((table for table in rows if rows[table] != length), None)
    if other is None and (array is None or array[1] == length):
        return
    sides = [first] if other is None else [first, other]
    lengths = [*map(rows.__getitem__, sides), *([array[1]] if array and other is None else [])]
    fact = "{ours}; " + ("{theirs}" if other else "{argument} has {count:,} rows")
    fact += ". They must have the same rows."
    details: dict[str, Any] = {
        "ours": _length(first, length),
        "theirs": other and _length(other, rows[other]),
    }
    details |= {"argument": array[0], "count": array[1], "table_rows": length} if array else {}
    for table in sides:
        if table.shard_rows[1:] and set(table.shard_rows) == {min(lengths)}:
            shards: dict[str, Any] = {"pattern": table.name, "files": len(table.shard_rows)}
            raise InputValueError("shapes", fact, SEVERAL_MODELS, **details, **shards)
        step = 1 if table.has_header else -1  # What the other reading would add.
        if table.doubt and rows[table] + step in lengths:
            raise _with_ways_to_say(table, "shapes", fact, "", **details)
    raise InputValueError("shapes", fact, **details)


def _with_ways_to_say(
    table: Table, kind: str, fact: str, also: str, **details: Any
) -> InputValueError:
    assert table.doubt is not None
    cells, above_numbers = table.doubt
    fix = (
        "If the first line of {table} is a header, name a column, as in {table}:{first}"
        + ", or list the numbers in {classes}" * above_numbers
        + "; if it is data, use {table}:column1"
        + " and list every class in {classes}" * above_numbers
    )
    details |= {"table": table.name, "cells": listed(cells), "first": cells[-1]}
    return InputValueError(kind, fact, f"{fix}.{also}", **details)


def _length(table: Table, rows: int) -> str:
    length = f"{table.name} has {rows:,} rows"
    if table.in_memory:
        return length
    names = listed((column.name for column in table.columns), 3)
    return f"{length} and " + (f"the header {names}" if table.has_header else "no header")
