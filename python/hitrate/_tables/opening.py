"""Which arguments of a call are tables, and one open `Table` for each file or frame."""

import importlib
from collections.abc import Mapping
from typing import Any

from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.frameworks import is_instance
from hitrate._inputs.options import Options
from hitrate._tables.frames import DaskTable, PandasTable, PolarsTable, has_named_columns
from hitrate._tables.table import Hints, Table, TableArgument


def has_columns(value: ArrayLike) -> bool:
    """Whether `value` has named columns, from which the argument is to be chosen."""
    if is_instance(value, "pandas", "DataFrame") or _is_dask_frame(value):
        return has_named_columns(value)
    if is_instance(value, "polars", "DataFrame"):
        return bool(value.columns)
    is_arrow = is_instance(value, "pyarrow", "Table") or is_instance(
        value, "pyarrow", "RecordBatch"
    )
    return (is_arrow and value.num_columns > 0) or isinstance(value, TableArgument)


def has_index(value: ArrayLike) -> bool:
    return is_instance(value, "pandas", "Series") or is_instance(value, "pandas", "DataFrame")


def needs_binding(arguments: Mapping[str, ArrayLike], options: Options) -> bool:
    """False where the arguments mean what their arrays do."""
    if options.axis in (0, -2):  # The classes run down a table's lines, and not across its columns.
        return False
    indexes = [value.index for value in arguments.values() if has_index(value)]
    return any(map(has_columns, arguments.values())) or not all(
        map(indexes[0].equals, indexes[1:]) if indexes else ()
    )


def open_tables(arguments: Mapping[str, ArrayLike], options: Options) -> dict[str, Table]:
    """Arguments that share a file or a frame share its table, so that it is read once."""
    files = [value for value in arguments.values() if isinstance(value, TableArgument)]
    ids = {name for file in files if file.id for name in file.id.split(",")}
    classes = frozenset(map(str, options.classes.names if options.classes else ()))
    opened: dict[Any, Table] = {}
    tables = {}
    for name, value in arguments.items():
        identity = value.paths if isinstance(value, TableArgument) else id(value)
        if identity in opened:
            pass
        elif isinstance(value, TableArgument):
            wanted = [file.wanted for file in files if file.paths == identity and file.wanted]
            listed = {part.strip() for each in wanted for part in (each, *each.split(","))}
            opened[identity] = value.open_table(Hints(frozenset(ids | listed), classes))
        elif has_index(value):
            opened[identity] = PandasTable(name, value)
        elif _is_dask_frame(value) and has_columns(value):
            opened[identity] = DaskTable(name, value)
        elif is_instance(value, "polars", "DataFrame") and has_columns(value):
            opened[identity] = PolarsTable(name, value)
        elif has_columns(value):
            opened[identity] = importlib.import_module("hitrate._tables.arrow").ArrowTable(
                name, value
            )
        else:
            continue
        tables[name] = opened[identity]
    return tables


def _is_dask_frame(value: ArrayLike) -> bool:
    return is_instance(value, "dask.dataframe", "DataFrame")
