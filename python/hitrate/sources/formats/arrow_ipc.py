"""Arrow IPC files (Feather) and streams, which are mapped and read a record batch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from hitrate._tables.arrow import describe, unique_keys, with_pandas_index
from hitrate._tables.table import SAMPLE_ROWS, Column, Hints
from hitrate.sources.formats.table_file import TableFile

_FILE_MAGIC = b"ARROW1"


class IpcFile(TableFile):
    def __init__(self, path: Path, hints: Hints) -> None:
        self.path = path
        schema, batches = self._open()
        self._pandas = schema.pandas_metadata
        head, rows = [], 0
        for batch in batches:
            head.append(batch.slice(0, SAMPLE_ROWS - rows))
            if (rows := rows + batch.num_rows) >= SAMPLE_ROWS:
                break
        first_rows = with_pandas_index(pa.Table.from_batches(head, schema), self._pandas, 0)
        self.columns = describe(first_rows, self._pandas)

    def batches(self, values: Sequence[Column], ids: Sequence[Column]) -> Iterator[pa.Table]:
        start = 0
        for batch in self._open()[1]:
            table = with_pandas_index(pa.Table.from_batches([batch]), self._pandas, start)
            yield table.rename_columns(unique_keys(table.column_names))
            start += batch.num_rows

    def _open(self) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        source = pa.memory_map(str(self.path))
        if source.read_at(len(_FILE_MAGIC), 0) == _FILE_MAGIC:
            reader = pa.ipc.open_file(source)
            return reader.schema, map(
                _valid, map(reader.get_batch, range(reader.num_record_batches))
            )
        stream = pa.ipc.open_stream(source)
        return stream.schema, map(_valid, stream)


open_file = IpcFile


def _valid(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Arrow trusts a file's offsets, and would read out of bounds where one is damaged."""
    batch.validate(full=True)
    return batch
