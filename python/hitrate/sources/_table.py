"""The files of one source as one table."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from hitrate._inputs.text import value_of
from hitrate._tables import names
from hitrate._tables.arrow import ArrowBatch, describe
from hitrate._tables.table import Batch, Column, Hints, Table
from hitrate.errors import InputValueError, listed
from hitrate.sources.formats.saved import damaged
from hitrate.sources.formats.table_file import TableFile

OpenFile = Callable[[Path, Hints], TableFile]


class FileTable(Table):
    """Shards with the same columns, one after another."""

    def __init__(self, name: str, paths: Sequence[Path], hints: Hints, open_file: OpenFile) -> None:
        def opened(path: Path, hints: Hints) -> TableFile:
            with _reading(path):
                return open_file(path, hints)

        files = [opened(path, hints) for path in paths]
        files = [file for file in files if file.columns] or files  # JSON Lines without a line.
        if not all(file.has_header or file.doubt for file in files):
            # One shard that surely has no header settles it for the others.
            as_data = hints._replace(names=hints.names | {"column1"})
            files = [opened(file.path, as_data) if file.doubt else file for file in files]
        first = next((file for file in files if any(len(c.sample) for c in file.columns)), files[0])
        for file in files:
            _check_alike(file, first)
        self.name, self._files = name, files
        self._partitions = _partition_keys([file.path for file in files], hints, first.columns)
        self.columns = [*first.columns, *describe(self._partitions)]
        self.has_header = first.has_header
        self.doubt = next(filter(None, (file.doubt for file in files)), None)
        counts = [file.rows for file in files if file.rows is not None]
        self.rows = sum(counts) if len(counts) == len(files) else None
        self._starts = [0]
        if not (self.rows or any(len(c.sample) or c.kind == "lists" for c in first.columns)):
            raise InputValueError("no_rows", "{table} has no rows.", table=name)

    def batches(self, values: Sequence[Column], ids: Sequence[Column] = ()) -> Iterator[Batch]:
        keys = self._partitions.column_names
        saved = [[column for column in each if column.key not in keys] for each in (values, ids)]
        saved[1] = [c for c in saved[1] if c.key not in {column.key for column in values}]
        if not any(saved):
            saved[1] = [self.columns[0]]  # Any column tells how many rows there are.
        start, gaps = 0, []
        for at, file in enumerate(self._files):
            self._starts[at : at + 1] = [start]
            with _reading(file.path):
                for batch in file.batches(*saved):
                    for key in keys:
                        batch = batch.append_column(
                            key, pa.repeat(self._partitions[key][at], len(batch))
                        )
                    yield ArrowBatch(batch, start, self.place)
                    start += len(batch)
            gaps += [self._starts[at] + gap for gap in file.gaps]
        self.gaps = gaps
        self.shard_rows = [
            stop - begin for begin, stop in itertools.pairwise([*self._starts, start])
        ]

    def place(self, row: int) -> str:
        at = bisect.bisect_right(self._starts, row) - 1
        return f"{self._files[at].path}, {self._files[at].place(row - self._starts[at])}"


def _check_alike(file: TableFile, first: TableFile) -> None:
    ours, theirs = ({c.key for c in each.columns} for each in (file, first))
    if ours != theirs:
        raise InputValueError(
            "shards",
            "{one} and {other} must have the same columns, and only one has {differing}.",
            one=str(file.path),
            other=str(first.path),
            differing=listed(sorted(ours ^ theirs)),
        )


def _partition_keys(paths: Sequence[Path], hints: Hints, saved: Sequence[Column]) -> pa.Table:
    """A row for each file, with the columns that folders such as `label=cat` stand for."""
    folders = [
        dict(part.split("=", 1) for part in path.parent.parts if "=" in part) for path in paths
    ]
    columns = {}
    for key in folders[0].keys() - {column.name for column in saved}:
        texts = [unquote(each.get(key, "")) for each in folders]
        is_usual = names.is_named(names.LABEL, key) or names.is_named(names.PREDICTION, key)
        if all(texts) and (key in hints.names or (is_usual and len(set(texts)) > 1)):
            numbers = list(map(value_of, texts))
            columns[key] = texts if None in numbers else numbers
    return pa.table(columns) if columns else pa.Table.from_batches([], pa.schema([]))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, MemoryError | PermissionError | FileNotFoundError):
            raise
        raise damaged(path, error) from None
