"""Arrow data as a table: the user's own, or what a file format yields."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from hitrate import _core
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.planes import Planes
from hitrate._inputs.text import Text
from hitrate._tables.table import FLOAT_IDS_END, SAMPLE_ROWS, WRITTEN_NUMBER, Batch, Column, Table
from hitrate.errors import InputValueError

_MOST_PLANES = 256
"""With more columns, a batch has so few rows that one copy is quicker than an array for each."""


class ArrowTable(Table):
    """A `pyarrow.Table` or `RecordBatch`."""

    in_memory = True

    def __init__(self, name: str, data: Any) -> None:
        self.name, self.rows = name, data.num_rows
        self._data = with_pandas_index(pa.table(data), data.schema.pandas_metadata, 0)
        self.columns = describe(self._data.slice(0, SAMPLE_ROWS), data.schema.pandas_metadata)

    def batches(self, values: Sequence[Column], ids: Sequence[Column] = ()) -> Iterator[Batch]:
        data, start = self._data.rename_columns(unique_keys(self._data.column_names)), 0
        for piece in data.to_batches() or [data]:
            yield ArrowBatch(pa.table(piece), start, self.place, allows_nulls=True)
            start += piece.num_rows


class ArrowBatch:
    """A `Batch` that starts at row `start` of a table, in which `place` finds a row."""

    def __init__(
        self, data: pa.Table, start: int, place: Callable[[int], str], allows_nulls: bool = False
    ) -> None:
        self._data, self._start, self._place, self._allows_nulls = data, start, place, allows_nulls

    def __len__(self) -> int:
        return int(self._data.num_rows)

    def slice(self, start: int, stop: int) -> Batch:
        data = self._data.slice(start, stop - start)
        return ArrowBatch(data, self._start + start, self._place, self._allows_nulls)

    def values(self, column: Column) -> ArrayLike:
        values, lengths = self._flat(column), column.sample.shape[1:]
        is_text = column.kind == "text" or (bool(lengths) and column.sample.dtype == object)
        try:
            flat = as_text(values) if is_text else as_numbers(values)
        except (pa.ArrowException, UnicodeDecodeError) as error:
            raise self._fault(
                column, 0, "cannot be read from there on: {cause!s:.200}", error
            ) from None
        if column.is_class and column.type == WRITTEN_NUMBER and not is_text:
            self._check_exact(column, flat)
        return flat.reshape(len(self), *lengths)

    def matrix(self, columns: Sequence[Column]) -> ArrayLike:
        if columns[0].kind == "text":
            chunks = [self._flat(column).cast(pa.large_string()) for column in columns]
            text = as_text(pa.concat_arrays(chunks))
            return Text(text.codes.reshape(len(columns), -1).T, text.words)
        data = self._data.select([column.key for column in columns])
        types = set(data.schema.types)
        if len(columns) > _MOST_PLANES and len(types) == 1 and pa.types.is_floating(types.pop()):
            try:
                parts = [np.asarray(each.to_tensor(row_major=False)) for each in data.to_batches()]
                return parts[0] if len(parts) == 1 else np.concatenate(parts)
            except (pa.ArrowException, ValueError):
                pass  # There are nulls, or no rows. Going column by column deals with either.
        return Planes([self.values(column) for column in columns])

    def keys(self, column: Column) -> Array:
        values = _plain(_in_one_piece(self._data.column(column.key)))
        if pa.types.is_integer(values.type) and not values.null_count:
            return np.require(as_numbers(values), np.int64, ["C", "A"])
        if pa.types.is_fixed_size_binary(values.type):
            values = values.cast(pa.large_binary())
        if not (pa.types.is_binary(values.type) or pa.types.is_large_binary(values.type)):
            values = values.cast(pa.large_string())
        _, offsets, data = values.buffers()
        dtype: Any = np.int32 if pa.types.is_binary(values.type) else np.int64
        bounds = np.frombuffer(offsets, dtype)[values.offset : values.offset + len(values) + 1]
        return _core.id_keys(bounds, np.frombuffer(data or b"", np.uint8))

    def cell(self, column: Column, row: int) -> object:
        value = self._data.column(column.key)[row].as_py()
        is_text = isinstance(value, bytes) and column.kind != "other"
        return value.decode(errors="replace").strip() if is_text else value

    def _check_exact(self, column: Column, ids: Any) -> None:
        """The core would refuse these too, but would quote them as a float has rounded them."""
        if max(-float(ids.min(initial=0)), ids.max(initial=0)) >= FLOAT_IDS_END:
            row = int(((ids <= -FLOAT_IDS_END) | (ids >= FLOAT_IDS_END)).argmax())
            fix = "If it is a class, list every class in {classes}."
            raise self._fault(column, row, f"holds a number too large for a class id. {fix}")

    def _flat(self, column: Column) -> pa.Array:
        """The innermost values, once every list is known to be as long as the first."""
        values, per_row = _plain(_in_one_piece(self._data.column(column.key))), 1
        for length in (*_list_lengths(column), None):
            if values.null_count and (length is not None or not self._allows_nulls):
                at = int(as_numbers(values.is_null()).argmax()) // per_row
                fix = " Save a missing score as NaN, not null." * (
                    column.kind in ("fractions", "lists")
                )
                raise self._fault(column, at, f"is empty.{fix}")
            if _is_list(values.type) != (length is not None):
                raise self._fault(column, 0, "is nested unlike the first rows.")
            if length is not None:
                if (
                    not isinstance(values.type, pa.FixedSizeListType)
                    or values.type.list_size != length
                ):
                    lengths = as_numbers(values.value_lengths())
                    if (unlike := np.flatnonzero(lengths != length)).size:
                        found = lengths[unlike[0]]
                        fault = f"has a list of {found} values, and the first has {length}."
                        fault += " Pad such sequences, or pass them as lists in Python."
                        raise self._fault(column, int(unlike[0]) // per_row, fault)
                values, per_row = _plain(values.flatten()), per_row * length
        return values

    def _fault(self, column: Column, row: int, fault: str, cause: object = "") -> InputValueError:
        place, fact = self._place(self._start + row), "{place}, column {column!r} " + fault
        return InputValueError("cell", fact, place=place, column=column.name, cause=str(cause))


def describe(head: pa.Table, pandas_metadata: Any = None) -> list[Column]:
    """The columns of a table that starts with the rows of `head`."""
    indexes = set(map(_index_name, (pandas_metadata or {}).get("index_columns", ())))
    columns = []
    for key, field, values in zip(
        unique_keys(head.column_names), head.schema, head.columns, strict=True
    ):
        is_index = field.name in indexes
        name = "" if is_index and field.name.startswith("__index_level_") else field.name
        sample = _sample(_in_one_piece(values))
        columns.append(Column.of(key, name, sample, type=str(field.type), is_index=is_index))
    return columns


def with_pandas_index(data: pa.Table, pandas_metadata: Any, start: int) -> pa.Table:
    """Rows from `start` on, with a range index as a column. pandas saves only its bounds."""
    for index in (pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and _index_name(index) not in data.column_names:
            values = index["start"] + index["step"] * np.arange(start, start + data.num_rows)
            buffers = [None, pa.py_buffer(values.astype(np.int64))]
            column = pa.Array.from_buffers(pa.int64(), len(values), buffers)
            data = data.append_column(_index_name(index), column)
    return data


def unique_keys(names: Sequence[str]) -> list[str]:
    first = {name: at for at, name in reversed(list(enumerate(names)))}
    return [name if first[name] == at else f"{name}#{at + 1}" for at, name in enumerate(names)]


def as_numbers(values: pa.Array) -> Array:
    """Values that are no lists. A null becomes NaN."""
    if values.null_count or not (
        pa.types.is_primitive(values.type) and not pa.types.is_temporal(values.type)
    ):
        values = values.cast(pa.float64()).fill_null(math.nan)
    if pa.types.is_boolean(values.type):
        return as_numbers(values.cast(pa.uint8())).view(bool)
    # Arrow's own to_numpy imports pandas, which takes longer than scoring most files.
    return np.from_dlpack(values)


def as_text(values: pa.Array) -> Text:
    """One Python string for each word, and not for each row."""
    if not (pa.types.is_string(values.type) or pa.types.is_large_string(values.type)):
        values = values.cast(pa.large_string())
    encoded = values.dictionary_encode(null_encoding="encode")
    return Text(as_numbers(encoded.indices), encoded.dictionary.to_pylist())


def _index_name(index: Any) -> str:
    if isinstance(index, dict):
        return "__index_level_0__" if index["name"] is None else str(index["name"])
    return str(index)


def _list_lengths(column: Column) -> tuple[int, ...]:
    """The length of the lists at each depth. A tensor column is one flat list for each row."""
    shape = column.sample.shape[1:]
    return (math.prod(shape),) if "fixed_shape_tensor" in column.type else shape


def _sample(values: pa.Array) -> Array:
    """The values, or for lists an array with no rows and the shape of the first list."""
    unreadable, tensor, shape = np.zeros(len(values), "V1"), values.type, []
    values = _plain(values)
    while _is_list(values.type):
        values = _plain(values.drop_null().slice(0, 1).flatten())
        shape.append(len(values))
    if isinstance(tensor, pa.FixedShapeTensorType):
        if tensor.permutation and tensor.permutation != sorted(tensor.permutation):
            return unreadable
        shape = tensor.shape
    if pa.types.is_nested(values.type) or pa.types.is_fixed_size_binary(values.type):
        return unreadable
    kind = values.type
    is_number = pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind)
    try:
        if is_number and not pa.types.is_temporal(kind):
            sample = as_numbers(values)
        else:
            text = as_text(values)
            sample = np.asarray(Text(text.codes, [word or "" for word in text.words]))
    except (pa.ArrowException, UnicodeDecodeError):
        return unreadable
    return sample[:0].reshape(0, *shape) if shape else sample


def _in_one_piece(values: pa.ChunkedArray) -> pa.Array:
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def _plain(values: pa.Array) -> pa.Array:
    """Without an extension type or a dictionary around it."""
    values = getattr(values, "storage", values)
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
