"""JSON Lines: one object a line. A list of numbers is a row of scores."""

import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from hitrate._tables.arrow import describe
from hitrate._tables.table import WRITTEN_NUMBER, Column, Hints
from hitrate.errors import InputValueError
from hitrate.sources.formats.lines import Chunk, Lines
from hitrate.sources.formats.table_file import TableFile

_UNFIT = (pa.ArrowException, OverflowError, UnicodeError)


class JsonLinesFile(TableFile):
    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self._lines = path, Lines(path)
        rows = dict(self._objects(self._lines.head, 1))
        # Arrow would refuse a whole file for one field of mixed types, which may not be needed.
        self.columns, self._types = [], {}
        for key in dict.fromkeys(key for row in rows.values() for key in row):
            values = {line: row.get(key) for line, row in rows.items()}
            try:
                head = pa.table({key: list(values.values())})
            except _UNFIT:
                self.columns.append(Column(key, key, "other", np.zeros(0, "V1"), _mixed(values)))
                continue
            (column,), self._types[key] = describe(head), head.schema.types[0]
            is_integer = pa.types.is_int64(self._types[key])
            self.columns.append(column._replace(type=WRITTEN_NUMBER) if is_integer else column)

    def batches(self, values: Sequence[Column], ids: Sequence[Column]) -> Iterator[pa.Table]:
        # A field of mixed types here may be needed because it has one type in another shard.
        types = {
            c.key: self._types.get(c.key, pa.string() if c.kind == "text" else pa.float64())
            for c in (*values, *ids)
        }
        schema = pa.schema(
            types | {c.key: _widened(types[c.key]) for c in values if c.kind != "text"}
        )
        options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")

        def parse(chunk: Chunk) -> pa.Table:
            read = pyarrow.json.ReadOptions(block_size=chunk.piece_bytes())
            try:
                return pyarrow.json.read_json(chunk.buffer(), read, options)
            except pa.ArrowInvalid:
                return self._parse_carefully(chunk, schema)

        return self._lines.parsed(parse)

    def place(self, row: int) -> str:
        chunk = self._lines.chunk_with(row)
        filled = [at for at, line in enumerate(chunk.decoded(), chunk.first_line) if line.strip()]
        return f"line {filled[min(row - chunk.first_row, len(filled) - 1)]}"

    def _parse_carefully(self, chunk: Chunk, schema: pa.Schema) -> pa.Table:
        """Python's parser is slower, but takes the NaN that Python writes, and names a bad line."""
        rows = dict(self._objects(chunk.decoded(), chunk.first_line))
        with suppress(*_UNFIT):
            return _as_table(list(rows.values()), schema)
        for (number, row), field in itertools.product(rows.items(), schema):
            try:
                _as_table([row], pa.schema([field]))
            except _UNFIT as error:
                cause = f"{field.name!r}: {error}"
                raise self._bad_line(number, "is unlike the first lines", cause) from None
        return _as_table(list(rows.values()), schema)

    def _objects(self, lines: Sequence[str], first: int) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(lines, first):
            if line.strip():
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", error)
                    raise self._bad_line(number, "is not one whole JSON object", cause) from None
                if not isinstance(row, dict):
                    raise self._bad_line(
                        number, "is not a JSON object", "each line needs named fields"
                    )
                yield number, row

    def _bad_line(self, number: int, fault: str, cause: object) -> InputValueError:
        fact, cause = "{path}, line {number} " + fault + ": {cause:.200}.", str(cause)
        fix = "JSON Lines has one object on each line." * (number == 1)
        return InputValueError("cell", fact, fix, path=str(self.path), number=number, cause=cause)


open_file = JsonLinesFile


def _as_table(rows: list[dict[str, Any]], schema: pa.Schema) -> pa.Table:
    """Integers are cast, since Arrow would otherwise cut off the fraction of an id such as 7.5."""
    columns = [
        pa.array([row.get(f.name) for row in rows], None if pa.types.is_integer(f.type) else f.type)
        for f in schema
    ]
    return pa.table(columns, schema.names).cast(schema)


def _mixed(values: dict[int, Any]) -> str:
    """The type of a field whose values, by line, have no one type."""
    lines = {type(value): line for line, value in reversed(values.items()) if value is not None}
    in_order = sorted(lines.items(), key=lambda each: each[1])
    return f"mixed ({', '.join(f'{kind.__name__} from line {line}' for kind, line in in_order)})"


def _widened(kind: pa.DataType) -> pa.DataType:
    """With floats for integers, since later rows may have fractions."""
    if pa.types.is_list(kind):
        return pa.list_(_widened(kind.value_type))
    return pa.float64() if pa.types.is_integer(kind) or pa.types.is_null(kind) else kind
