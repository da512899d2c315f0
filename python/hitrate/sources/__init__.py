"""Saved arrays and tables, read a slice at a time.

_paths             finds the files that a source names
formats/           one module for each format, with `encoding` for those of text
_shards, _table    several files as one array, or as one table
"""

import os
from typing import Literal

from hitrate._inputs.checks import must
from hitrate._inputs.lazy import Source
from hitrate.errors import InputTypeError, InputValueError
from hitrate.sources import formats
from hitrate.sources._paths import find_files, natural_order
from hitrate.sources._shards import Shards

__all__ = ["Source", "open"]


def open(source: str | os.PathLike[str], *, id: str | Literal[False] | None = None) -> Source:
    """A file, a pattern of shards, or a folder of Parquet parts or PNG masks, as a lazy array.

    Pass it to `evaluate`, `compare`, `rank` or a metric, which read it a block of rows at a time.

    Args:
        source: `PATH` or `PATH:NAME`. `NAME` is an array in an archive or, in a table, a column,
            a pattern such as `p_*`, or a list such as `cat,dog`.
        id: A column by which to join this table to the others in a call. Without it, rows pair
            by position, and tables whose ids show another order are refused. False pairs them by
            position whatever their ids say.
    """
    if not (id is None or id is False or (isinstance(id, str) and id)):
        raise must("id", "be the name of a column, or False", id, InputTypeError)
    text = os.fspath(source)
    paths, name = find_files(text)
    format = formats.format_of(text, paths)
    if format.is_table:
        from hitrate.sources._table_source import TableSource  # Arrays start sooner without it.

        return TableSource(text, paths, name, id, format.load(text).open_file)
    if id:
        fact = "{source} is not a table, so it has no column {name!r} to join on."
        raise InputValueError("columns", fact, source=text, name=id)
    if format is formats.PNG:
        if name is not None:
            raise InputValueError("file", "{source} names a part of PNG masks.", source=text)
        by_stem = sorted(paths, key=lambda path: natural_order(path.stem))
        masks: Source = format.load(text).open_files(text, by_stem)
        return masks
    shards = [format.load(text).open_file(path, name) for path in paths]
    array: Source = shards[0] if len(shards) == 1 else Shards(text, shards)
    array.paths = tuple(paths)
    return array
