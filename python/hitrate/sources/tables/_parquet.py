"""Parquet, read a batch of rows at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from hitrate._arrays import Array
from hitrate.sources._source import rows_per_block
from hitrate.sources.tables._file import Column, is_list, to_numpy

_SAMPLE_ROWS = 64
_BUFFER_BYTES = 2**16
"""With a buffer, Arrow reads a column page by page, and not a whole row group at once."""


class ParquetFile:
    has_header = True
    gaps = ()

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            self.rows = file.metadata.num_rows
            self.keys = file.schema_arrow.names
        if len(set(self.keys)) < len(self.keys):
            raise ValueError(f"{path} has several columns of one name.")

    def columns(self) -> list[Column]:
        with self._open() as file:
            schema = file.schema_arrow
            keys = [field.name for field in schema if _plain_type(field.type)]
            first = next(file.iter_batches(_SAMPLE_ROWS, columns=keys), None)
            head = pa.Table.from_batches(
                [first] if first else [], first.schema if first else schema
            )
            samples = {key: self._sample(head, key) for key in keys}
        return [Column(key, key, sample.dtype, sample) for key, sample in samples.items()]

    def batches(self, columns: Sequence[Column]) -> Iterator[pa.Table]:
        keys = [column.key for column in columns]
        # Arrow holds four bytes of levels beside each value of a list.
        row_bytes = sum(math.prod(c.sample.shape[1:]) * (c.dtype.itemsize + 4) for c in columns)
        row = 0
        with self._open() as file:
            # One reader for all row groups would keep the pages of each.
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(rows_per_block(2 * row_bytes), [group], keys):
                    arrays = [self._checked(batch.column(c.key), c, row) for c in columns]
                    yield pa.Table.from_arrays(arrays, keys)
                    row += batch.num_rows

    def place(self, row: int) -> str:
        return f"row {row}"

    @contextmanager
    def _open(self) -> Iterator[pyarrow.parquet.ParquetFile]:
        # Given a path, Arrow would take one with a colon for a URL.
        with pa.OSFile(str(self.path)) as source:
            try:
                yield pyarrow.parquet.ParquetFile(
                    source,
                    buffer_size=_BUFFER_BYTES,
                    pre_buffer=False,
                    page_checksum_verification=True,
                )
            except (pa.ArrowException, OSError) as error:
                raise ValueError(f"{self.path} is damaged or cut short: {error!s:.200}") from None

    def _sample(self, head: pa.Table, key: str) -> Array:
        values, shape = _plain(head.column(key).combine_chunks()), []
        while is_list(values.type):
            values = values.drop_null().slice(0, 1).flatten()
            shape.append(len(values))
        sample = to_numpy(pa.chunked_array([values.drop_null()]))
        return sample[:0].reshape(0, *shape) if shape else sample

    def _checked(self, values: pa.Array, column: Column, first_row: int) -> pa.Array:
        """Without nulls, and with every list as long as the first."""
        inner = values = _plain(values)
        per_row = 1
        for length in (*column.sample.shape[1:], None):
            at, fault = None, "is empty. Save a missing score as NaN, not null"
            if inner.null_count:
                at = int(to_numpy(pa.chunked_array([inner.is_null()])).argmax())
            elif is_list(inner.type) != (length is not None):
                at, fault = 0, "is nested unlike that of the first shard"
            elif length is not None:
                lengths = to_numpy(pa.chunked_array([inner.value_lengths()]))
                if (lengths != length).any():
                    at = int((lengths != length).argmax())
                    fault = f"has a list of {lengths[at]} values, and the first has {length}"
            if at is not None:
                place = self.place(first_row + at // per_row)
                raise ValueError(f"{self.path}, {place}, column {column.key!r} {fault}.")
            if length is not None:
                inner, per_row = inner.flatten(), per_row * length
        return values


def _plain(values: pa.Array) -> pa.Array:
    values = getattr(values, "storage", values)
    kind = _plain_type(values.type)
    return values if kind == values.type else values.cast(kind)


def _plain_type(kind: pa.DataType) -> pa.DataType | None:
    """The numbers, text or lists that a type is read as, if it can be."""
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if is_list(kind):
        return kind if _plain_type(kind.value_type) == kind.value_type else None
    if pa.types.is_decimal(kind):
        return pa.float64()
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return kind
    text = (pa.string(), pa.large_string(), pa.string_view())
    return pa.large_string() if kind in text or pa.types.is_temporal(kind) else None
