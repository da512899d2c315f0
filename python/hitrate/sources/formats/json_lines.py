"""JSON Lines: one object a line. A list of numbers is a row of scores."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.json

from hitrate._tables.arrow import describe
from hitrate._tables.table import SAMPLE_ROWS, WRITTEN_NUMBER, Column, Hints
from hitrate.errors import InputValueError
from hitrate.sources.formats.lines import Chunk, Lines
from hitrate.sources.formats.table_file import TableFile


class JsonLinesFile(TableFile):
    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self._lines = path, Lines(path)
        rows = [row for _, row in self._objects(self._lines.head(SAMPLE_ROWS), 1)]
        # Arrow would refuse a whole file for one field of mixed types, which may not be needed.
        keys = dict.fromkeys(key for row in rows for key in row)
        fields = {key: _typed([row.get(key) for row in rows]) for key in keys}
        head = pa.table(fields)
        self._types = dict(zip(head.column_names, head.schema.types, strict=True))
        self.columns = [
            column._replace(type=WRITTEN_NUMBER)
            if pa.types.is_int64(self._types[column.key])
            else column
            for column in describe(head)
        ]

    def batches(self, values: Sequence[Column], ids: Sequence[Column]) -> Iterator[pa.Table]:
        types = {column.key: _widened(self._types[column.key]) for column in values}
        schema = pa.schema(types | {column.key: self._types[column.key] for column in ids})
        options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
        for at, chunk in enumerate(self._lines.chunks()):
            if chunk.text.isspace():
                self._lines.note_rows(at, 0)
                continue
            try:
                table = _read(chunk, chunk.piece_bytes(len(schema)), options)
            except pa.ArrowInvalid:
                table = self._read_or_explain(chunk, options)
            self._lines.note_rows(at, table.num_rows)
            yield table

    def place(self, row: int) -> str:
        chunk, within = self._lines.chunk_with(row)
        filled = [at for at, line in enumerate(chunk.decoded(), chunk.first_line) if line.strip()]
        return f"line {filled[min(within, len(filled) - 1)]}"

    def _read_or_explain(self, chunk: Chunk, options: Any) -> pa.Table:
        """Arrow does not say where a chunk is bad, so give it the lines one by one."""
        with suppress(pa.ArrowInvalid):
            return _read(chunk, len(chunk.text) + 1, options)
        lines = chunk.decoded()
        for number, _ in self._objects(lines, chunk.first_line):
            line = lines[number - chunk.first_line].encode()
            try:
                _read(Chunk(number, line, 1), len(line) + 1, options)
            except pa.ArrowInvalid as error:
                cause = str(error).removeprefix("JSON parse error: ").removesuffix(" in row 0")
                raise self._bad_line(number, "is unlike the first lines", cause) from None
        return _read(chunk, len(chunk.text) + 1, options)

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
        return InputValueError("cell", fact, path=str(self.path), number=number, cause=cause)


open_file = JsonLinesFile


def _read(chunk: Chunk, piece: int, options: Any) -> pa.Table:
    return pyarrow.json.read_json(
        chunk.buffer(), pyarrow.json.ReadOptions(block_size=piece), options
    )


def _typed(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([{"mixed": True}] * len(values))


def _widened(kind: pa.DataType) -> pa.DataType:
    """With floats for integers, since later rows may have fractions."""
    if pa.types.is_list(kind):
        return pa.list_(_widened(kind.value_type))
    return pa.float64() if pa.types.is_integer(kind) or pa.types.is_null(kind) else kind
