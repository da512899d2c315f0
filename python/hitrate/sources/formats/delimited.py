"""CSV, TSV and text with spaces.

Arrow parses each chunk of lines. Where anything in one is unusual, Python's slower reader takes
over, which also finds the line of a fault.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hitrate._tables.arrow import unique_keys
from hitrate._tables.table import MOST_GAPS, SAMPLE_ROWS, WRITTEN_NUMBER, Column, Hints
from hitrate.errors import InputValueError
from hitrate.sources.formats import cells, inner_suffix
from hitrate.sources.formats.heading import find_heading
from hitrate.sources.formats.lines import Chunk, Lines
from hitrate.sources.formats.table_file import TableFile

Types = Mapping[str, pa.DataType]


class DelimitedFile(TableFile):
    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self._lines = path, Lines(path)
        head = self._lines.head(SAMPLE_ROWS)
        if not any(re.search(r'[^\s;,|"]', line) for line in head):
            raise InputValueError("no_rows", "{path} is empty.", path=str(path))
        heading = find_heading(head, hints, is_csv=inner_suffix(path) in (".csv", ".tsv"))
        self._separator, header, self.doubt, self._skip, width, rows = heading
        self.has_header, self._slip = header is not None, None if hints.classes else header
        names = header or [f"column{at + 1}" for at in range(width)]
        self._keys = unique_keys(names)
        # A comma is decimal only where a number rules out thousands: 0,5 does, and 1,234 does not.
        commas = (cell for row in rows for cell in row if "," in cell and cells.is_number(cell))
        self._point = (
            "." if all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", c) for c in commas) else ","
        )
        columns = list(zip(*rows, strict=True)) or [()] * width
        is_closed = rows and not any([*columns[-1], header and header[-1]])  # By a separator.
        self.columns = list(
            map(self._describe, self._keys, names, columns[: -1 if is_closed else None])
        )

    def batches(self, values: Sequence[Column], ids: Sequence[Column]) -> Iterator[pa.Table]:
        types = {c.key: _type_of(c) for c in values} | {column.key: pa.binary() for column in ids}
        start, gaps = 0, list[int]()
        for at, chunk in enumerate(self._lines.chunks(self._skip, quoted=True)):
            table = self._parse_quickly(chunk, types)
            if table is None:
                tidy, empty = chunk.without_empty_lines(self._separator)
                gaps += (start + empty)[: MOST_GAPS - len(gaps)].tolist()
                table = self._parse_quickly(tidy, types) or self._parse_carefully(chunk, types)
            self._lines.note_rows(at, len(table))
            start += len(table)
            yield table
        self.gaps = gaps

    def place(self, row: int) -> str:
        chunk, within = self._lines.chunk_with(row, self._skip, quoted=True)
        return f"line {self._numbered_rows(chunk)[within][0]}"

    def _describe(self, key: str, name: str, texts: Sequence[str]) -> Column:
        filled = set(filter(None, texts))
        if filled and filled <= {*cells.TRUE, *cells.FALSE}:
            return Column.of(key, name, np.array([text in cells.TRUE for text in texts]))
        if not all(map(self._is_number, filled)):
            return Column.of(key, name, np.array(texts, object))
        if texts and all(map(cells.is_integer, texts)):  # Floats would merge ids of many digits.
            return Column(key, name, "whole", np.array(list(map(int, texts))), WRITTEN_NUMBER)
        sample = np.array([text.replace(",", ".") or "nan" for text in texts], np.float64)
        return Column.of(key, name, sample, type=WRITTEN_NUMBER)

    def _is_number(self, text: str) -> bool:
        return cells.is_number(text) and ",.".replace(self._point, "") not in text

    def _parse_quickly(self, chunk: Chunk, types: Types) -> pa.Table | None:
        """None unless each line is a row of plain values."""
        options = {"true_values": cells.TRUE, "false_values": cells.FALSE, "null_values": []}
        convert = csv.ConvertOptions(
            include_columns=list(types), column_types=types, decimal_point=self._point, **options
        )
        read = csv.ReadOptions(
            column_names=self._keys, block_size=chunk.piece_bytes(len(self._keys))
        )
        is_plain = self._separator in cells.MAY_BE_UNQUOTED
        for quote in [False] * is_plain + ['"'] * (not is_plain or b'"' in chunk.text):
            with suppress(pa.ArrowInvalid):
                parse = csv.ParseOptions(delimiter=self._separator, quote_char=quote)
                table = csv.read_csv(chunk.buffer(), read, parse, convert)
                table = pa.table([self._trimmed(table[key], key) for key in types], list(types))
                if len(table) == chunk.lines:
                    return table
        return None

    def _trimmed(self, values: pa.ChunkedArray, key: str) -> pa.ChunkedArray:
        if values.type == pa.string():
            values = pc.utf8_trim_whitespace(values)
            words = pc.unique(values).to_pylist()
            if "" in words or (self._slip and key in words) or any(w[0] == '"' != w for w in words):
                raise pa.ArrowInvalid
        elif values.type == pa.binary() and not pc.min(pc.binary_length(values)).as_py():
            raise pa.ArrowInvalid
        return values

    def _parse_carefully(self, chunk: Chunk, types: Types) -> pa.Table:
        rows, at = self._numbered_rows(chunk), {key: at for at, key in enumerate(self._keys)}
        for line, row in rows:
            if len(row) != len(at):
                raise self._bad(line, f" has the wrong number of cells: {len(row)}, not {len(at)}.")
            if row == self._slip:
                fix = (
                    "If files were joined, delete it. If it is data, list every class in {classes}."
                )
                raise self._bad(line, f" repeats the header. {fix}")
        columns = {
            key: pa.array([self._value(row[at[key]], kind, key, line) for line, row in rows], kind)
            for key, kind in types.items()
        }
        return pa.table(columns)

    def _value(self, text: str, kind: pa.DataType, key: str, line: int) -> object:
        if kind.id == _BINARY or (kind.id == _STRING and text and "\ufffd" not in text):
            return text
        if kind.id == _BOOL and text in cells.TRUE + cells.FALSE:
            return text in cells.TRUE
        if kind.id == _FLOAT and self._is_number(text):
            return float(text.replace(",", "."))
        fault = _FAULTS[kind.id] if text else "is empty."
        holds = self.columns[self._keys.index(key)].kind
        if not text and holds == "fractions":
            fault += " Write a missing score as nan."
        elif text and kind.id != _STRING and holds == "whole":
            fault += " If it is a class, list every class in {classes}."
        fault = ", column {key!r} " + fault
        raise self._bad(line, fault, key=key, text=text[:40], point=self._point)

    def _numbered_rows(self, chunk: Chunk) -> list[tuple[int, cells.Row]]:
        lines = chunk.decoded()
        rows = cells.split(lines, self._separator, len(self._keys))
        if len(rows) < len(lines) and (at := cells.open_quote(lines, self._separator)) is not None:
            fix = "Put the cell in quotes, and double those inside it."
            raise self._bad(
                chunk.first_line + at, f" opens a quote that does not end with its cell. {fix}"
            )
        return [
            (chunk.first_line + end - 1, row)
            for end, row in rows
            if any(row) or '"' in lines[end - 1]
        ]

    def _bad(self, line: int, fault: str, **details: str) -> InputValueError:
        details |= {"path": str(self.path), "line": str(line)}
        return InputValueError(
            "cell", "{path}, line {line}" + fault, argument=None, row=None, **details
        )


open_file = DelimitedFile

_BINARY, _STRING, _BOOL, _FLOAT = (
    t.id for t in (pa.binary(), pa.string(), pa.bool_(), pa.float64())
)
_FAULTS = {
    _STRING: "is in another encoding than the start of the file. Save it as UTF-8.",
    _BOOL: "holds {text!r}, which is neither True nor False.",
    _FLOAT: "holds {text!r}, which is not a number like 1234{point}5.",
}


def _type_of(column: Column) -> pa.DataType:
    is_bool = column.sample.dtype == bool
    return pa.string() if column.kind == "text" else pa.bool_() if is_bool else pa.float64()
