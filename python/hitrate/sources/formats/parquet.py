"""Parquet, read a batch of rows at a time."""

import itertools
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hitrate._inputs.lazy import rows_per_block
from hitrate._inputs.spill import map_array
from hitrate._tables.arrow import describe, with_pandas_index
from hitrate._tables.table import Column, Hints
from hitrate.errors import InputValueError
from hitrate.sources.formats.table_file import TableFile

_SAMPLE_ROWS = 64
"""Fewer than other formats take, since one row may hold a long list."""
_BUFFER_BYTES = 2**16
"""With a buffer, Arrow reads a column page by page, and not a whole row group at once."""
_COLUMNS_AT_ONCE = 12
"""Reading a column takes some MB of pages, so more than these are decoded a few at a time."""
_MOST_BATCHES_HELD = 6


class ParquetFile(TableFile):
    def __init__(self, path: Path, hints: Hints) -> None:
        self.path = path
        with self._open() as file:
            schema, self.rows = file.schema_arrow, file.metadata.num_rows
            if len(set(schema.names)) < len(schema.names):
                fact = "{path} has several columns of one name."
                raise InputValueError("columns", fact, path=str(path))
            self._saved, self._pandas = set(schema.names), schema.pandas_metadata
            heads = [
                next(file.iter_batches(_SAMPLE_ROWS, columns=some), None)
                for some in _in_groups(schema.names)
            ]
        head = _side_by_side(heads) if self.rows else schema.empty_table()
        self.columns = describe(with_pandas_index(head, self._pandas, 0), self._pandas)

    def batches(self, values: Sequence[Column], ids: Sequence[Column]) -> Iterator[pa.Table]:
        columns = [column for column in (*values, *ids) if column.key in self._saved]
        needs_index = len(columns) < len(values) + len(ids)
        columns = columns or [self.columns[0]]
        keys = [column.key for column in columns]
        row_bytes = sum(math.prod(c.sample.shape[1:]) * c.sample.itemsize for c in columns)
        step, start = rows_per_block(2 * row_bytes), 0
        read = _streamed if len(keys) <= _COLUMNS_AT_ONCE else _gathered
        with self._open() as file:
            for group in range(file.num_row_groups):
                for batch in read(file, group, keys, step):
                    yield with_pandas_index(batch, self._pandas, start) if needs_index else batch
                    start += batch.num_rows

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        # Given a path, Arrow would take one with a colon for a URL.
        with pa.OSFile(str(self.path)) as source:
            yield pq.ParquetFile(
                source, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )


open_file = ParquetFile


def _streamed(file: pq.ParquetFile, group: int, keys: list[str], step: int) -> Iterator[pa.Table]:
    """A row group, decoded `step` rows at a time."""
    return (pa.Table.from_batches([batch]) for batch in file.iter_batches(step, [group], keys))


def _gathered(file: pq.ParquetFile, group: int, keys: list[str], step: int) -> Iterator[pa.Table]:
    """The same, decoded whole but a few columns at a time."""
    readers = (file.iter_batches(step, [group], some) for some in _in_groups(keys))
    is_large = file.metadata.row_group(group).num_rows > step * _MOST_BATCHES_HELD
    parts = _spilled(readers) if is_large else list(map(list, readers))
    while parts[0]:
        yield _side_by_side([part.pop(0) for part in parts])
    pa.default_memory_pool().release_unused()


def _spilled(readers: Iterable[Iterator[pa.RecordBatch]]) -> list[list[pa.RecordBatch]]:
    """Each reader's batches, which lie in a mapped temporary file."""
    ends = [0]
    with tempfile.TemporaryFile() as file:
        for reader in readers:
            first = next(reader)
            with pa.ipc.new_stream(file, first.schema) as writer:
                for batch in itertools.chain([first], reader):
                    writer.write_batch(batch)
            ends.append(file.tell())
        file.flush()
        saved = pa.py_buffer(map_array(file, 0, (ends[-1],), np.dtype(np.uint8)))
    return [list(pa.ipc.open_stream(saved[start:end])) for start, end in itertools.pairwise(ends)]


def _in_groups(keys: Sequence[str]) -> list[Sequence[str]]:
    return [keys[at : at + _COLUMNS_AT_ONCE] for at in range(0, len(keys), _COLUMNS_AT_ONCE)]


def _side_by_side(batches: Sequence[pa.RecordBatch]) -> pa.Table:
    names = [name for batch in batches for name in batch.schema.names]
    return pa.Table.from_arrays([column for batch in batches for column in batch.columns], names)
