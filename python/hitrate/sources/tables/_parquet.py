"""Parquet, read a batch of rows at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hitrate._arrays import Array
from hitrate.sources._source import rows_per_block
from hitrate.sources.tables._file import Column, in_one_piece, is_list, to_numpy

_SAMPLE_ROWS = 64
_BUFFER_BYTES = 2**16
"""With a buffer, Arrow reads a column page by page, and not a whole row group at once."""
_COLUMNS_AT_ONCE = 12
"""Reading a column takes some MB of pages, so more than these are decoded a few at a time."""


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
            keys = [field.name for field in file.schema_arrow if _plain_type(field.type)]
            samples: dict[str, Array] = {}
            for at in range(0, len(keys), _COLUMNS_AT_ONCE):
                some = keys[at : at + _COLUMNS_AT_ONCE]
                head = next(file.iter_batches(_SAMPLE_ROWS, columns=some), None)
                samples |= {key: _sample(head.column(key)) for key in some if head}
        return [Column(key, key, sample.dtype, sample) for key, sample in samples.items()]

    def batches(self, columns: Sequence[Column]) -> Iterator[pa.Table]:
        keys = [column.key for column in columns]
        row_bytes = sum(math.prod(c.sample.shape[1:]) * c.dtype.itemsize for c in columns)
        read = self._stream if len(columns) <= _COLUMNS_AT_ONCE else self._gather
        row = 0
        with self._open() as file:
            for group in range(file.num_row_groups):
                for arrays in read(file, group, columns, row, rows_per_block(2 * row_bytes)):
                    yield pa.Table.from_arrays(arrays, keys)
                    row += len(arrays[0])

    def place(self, row: int) -> str:
        return f"row {row}"

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        # Given a path, Arrow would take one with a colon for a URL.
        with pa.OSFile(str(self.path)) as source:
            try:
                yield pq.ParquetFile(
                    source,
                    buffer_size=_BUFFER_BYTES,
                    pre_buffer=False,
                    page_checksum_verification=True,
                )
            except (pa.ArrowException, OSError) as error:
                raise ValueError(f"{self.path} is damaged or cut short: {error!s:.200}") from None

    def _stream(
        self, file: pq.ParquetFile, group: int, columns: Sequence[Column], row: int, step: int
    ) -> Iterator[list[pa.Array]]:
        """A row group that starts at `row`, decoded `step` rows at a time."""
        for batch in file.iter_batches(step, [group], [column.key for column in columns]):
            yield [self._checked(batch.column(column.key), column, row) for column in columns]
            row += batch.num_rows

    def _gather(
        self, file: pq.ParquetFile, group: int, columns: Sequence[Column], row: int, step: int
    ) -> Iterator[list[pa.Array]]:
        """The same, decoded whole but a few columns at a time."""
        starts = range(0, file.metadata.row_group(group).num_rows, step)
        batches: list[list[pa.Array]] = [[] for _ in starts]
        for at in range(0, len(columns), _COLUMNS_AT_ONCE):
            some = columns[at : at + _COLUMNS_AT_ONCE]
            table = file.read_row_group(group, [column.key for column in some])
            for column in some:
                values = self._checked(in_one_piece(table.column(column.key)), column, row)
                # Copies hold no spare room, and each is freed as soon as it has been counted.
                for batch, start in zip(batches, starts, strict=True):
                    batch.append(pa.concat_arrays([values.slice(start, step)]))
        while batches:
            yield batches.pop(0)
        pa.default_memory_pool().release_unused()

    def _checked(self, values: pa.Array, column: Column, first_row: int) -> pa.Array:
        """Without nulls, and with every list as long as the first."""
        inner = values = _plain(values)
        per_row = 1
        for length in (*column.sample.shape[1:], None):
            at, fault = None, "is empty. Save a missing score as NaN, not null"
            if inner.null_count:
                at = int(to_numpy(inner.is_null()).argmax())
            elif is_list(inner.type) != (length is not None):
                at, fault = 0, "is nested unlike that of the first shard"
            elif length is not None:
                lengths = to_numpy(inner.value_lengths())
                if (lengths != length).any():
                    at = int((lengths != length).argmax())
                    fault = f"has a list of {lengths[at]} values, and the first has {length}"
            if at is not None:
                place = self.place(first_row + at // per_row)
                raise ValueError(f"{self.path}, {place}, column {column.key!r} {fault}.")
            if length is not None:
                inner, per_row = inner.flatten(), per_row * length
        return values


def _sample(values: pa.Array) -> Array:
    """The values, or for lists an array with no rows and the shape of the first list."""
    values, shape = _plain(values), []
    while is_list(values.type):
        values = values.drop_null().slice(0, 1).flatten()
        shape.append(len(values))
    sample = to_numpy(values.drop_null() if values.null_count else values)
    return sample[:0].reshape(0, *shape) if shape else sample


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
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return pa.float64()
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return kind
    text = (pa.string(), pa.large_string(), pa.string_view())
    return pa.large_string() if kind in text or pa.types.is_temporal(kind) else None
