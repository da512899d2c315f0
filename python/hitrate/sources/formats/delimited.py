"""CSV, TSV and text with spaces.

Arrow parses each chunk of lines. Where anything in one is unusual, Python's slower reader takes
over, which also finds the line of a fault.
"""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from hitrate._tables.arrow import unique_keys
from hitrate._tables.table import MOST_GAPS, WRITTEN_NUMBER, Column, Hints
from hitrate.errors import InputValueError
from hitrate.sources.formats import cells, inner_suffix
from hitrate.sources.formats.heading import find_heading
from hitrate.sources.formats.lines import Chunk, Lines
from hitrate.sources.formats.table_file import TableFile

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_FAULTS = {
    "string": "is in another encoding than the start of the file. Save it as UTF-8.",
    "bool": "holds {text!r}, which is neither True nor False.",
    "double": "holds {text!r}, which is not a number like 1234{point}5.",
}


class DelimitedFile(TableFile):
    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self._lines = path, Lines(path)
        if not any(re.search(r'[^\s;,|"]', line) for line in self._lines.head):
            raise InputValueError("no_rows", "{path} is empty.", path=str(path))
        found = find_heading(self._lines.head, hints, inner_suffix(path) in (".csv", ".tsv"))
        self._separator, self.doubt, header = found.separator, found.doubt, found.header
        # Many columns want long chunks, unless their cells are short and so swell as numbers.
        cell_bytes = len(self._lines.head[-1]) // found.width if found.width > 255 else 0
        self._lines.skip, self._lines.scale = found.lines, min(max(cell_bytes // 2, 1), 4)
        self.has_header, self._slip = header is not None, None if hints.classes else header
        names = header or [f"column{at + 1}" for at in range(found.width)]
        self._keys = unique_keys(names)
        # A comma is decimal only where a number rules out thousands: 0,5 does, and 1,234 does not.
        commas = (c for row in found.rows for c in row if "," in c and cells.is_number(c))
        self._point = "." if all(map(_THOUSANDS.fullmatch, commas)) else ","
        columns = list(zip(*found.rows, strict=True)) or [()] * found.width
        if found.rows and not any([*columns[-1], header and header[-1]]):
            columns.pop()  # Each line ends in a separator.
        self.columns = list(map(self._describe, self._keys, names, columns))

    def batches(self, values: Sequence[Column], ids: Sequence[Column]) -> Iterator[pa.Table]:
        types = {c.key: "bool" if c.sample.dtype == bool else "double" for c in values}
        types |= {c.key: "string" for c in values if c.kind == "text"}
        types |= {c.key: "binary" for c in ids}
        # Classes and ids that start as integers nearly always go on so, and are quicker to parse.
        marks = [*ids, *(c for c in values if c.is_class and c.is_numeric)]
        likely = types | {c.key: "int64" for c in marks if c.sample.dtype == np.int64}
        gaps = self.gaps = list[int]()

        def parse(chunk: Chunk) -> pa.Table:
            has_x = b"x" in chunk.text or b"X" in chunk.text  # Arrow would take 0x10 for 16.
            if table := self._parse_quickly(chunk, types if has_x else likely):
                return table
            text, empty = cells.without_padding(bytes(chunk.text), self._separator)
            gaps.extend(chunk.first_row + gap for gap in empty[: MOST_GAPS - len(gaps)])
            likely.update(types)
            tidy = chunk._replace(text=text, lines=chunk.lines - len(empty))
            return self._parse_quickly(tidy, types) or self._parse_carefully(chunk, types)

        return self._lines.parsed(parse)

    def place(self, row: int) -> str:
        chunk = self._lines.chunk_with(row)
        return f"line {self._numbered_rows(chunk)[row - chunk.first_row][0]}"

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
        return bool(cells.is_number(text)) and ",.".replace(self._point, "") not in text

    def _parse_quickly(self, chunk: Chunk, types: Mapping[str, str]) -> pa.Table | None:
        """None unless each line is a row of plain values."""
        words = {"true_values": cells.TRUE, "false_values": cells.FALSE, "null_values": [""]}
        convert = csv.ConvertOptions(column_types=types, decimal_point=self._point, **words)
        convert.include_columns, convert.strings_can_be_null = list(types), True
        read = csv.ReadOptions(column_names=self._keys, block_size=chunk.piece_bytes())
        may_be_plain = self._separator in cells.MAY_BE_UNQUOTED
        for quote in [False] * may_be_plain + ['"'] if b'"' in chunk.text else [False]:
            with suppress(pa.ArrowInvalid):
                parse = csv.ParseOptions(delimiter=self._separator, quote_char=quote)
                table = csv.read_csv(chunk.buffer(), read, parse, convert)
                if len(table) == chunk.lines and not any(c.null_count for c in table.columns):
                    texts = (key for key in types if types[key] == "string")
                    return functools.reduce(self._trimmed, texts, table)
        return None

    def _trimmed(self, table: pa.Table, key: str) -> pa.Table:
        from pyarrow import compute  # Tables of numbers start sooner without it.

        values = compute.utf8_trim_whitespace(table[key])
        words = values.unique().to_pylist()
        if "" in words or (self._slip and key in words) or any(w[0] == '"' != w for w in words):
            raise pa.ArrowInvalid
        return table.set_column(table.schema.get_field_index(key), key, values)

    def _parse_carefully(self, chunk: Chunk, types: Mapping[str, str]) -> pa.Table:
        rows, at = self._numbered_rows(chunk), {key: at for at, key in enumerate(self._keys)}
        for line, row in rows:
            if len(row) != len(at):
                raise self._bad(line, f" has the wrong number of cells: {len(row)}, not {len(at)}.")
            if row == self._slip:
                fix = "Delete it if files were joined. If it is data, list every class in {classes}"
                raise self._bad(line, f" repeats the header. {fix}.")
        columns = [[self._value(r[at[k]], types[k], k, line) for line, r in rows] for k in types]
        return pa.table(columns, schema=pa.schema(types))

    def _value(self, text: str, kind: str, key: str, line: int) -> object:
        if kind == "binary" or (kind == "string" and text and "\ufffd" not in text):
            return text
        if kind == "bool" and text in cells.TRUE + cells.FALSE:
            return text in cells.TRUE
        if kind == "double" and self._is_number(text):
            return float(text.replace(",", "."))
        fault = _FAULTS[kind] if text else "is empty."
        sample = map(str, self.columns[self._keys.index(key)].sample)
        if any(number % 1 > 0 for number in cells.numbers_among(sample)):
            fault += " Write a missing score as nan." * (not text)
        elif text and kind != "string":
            fault += " If it is a class, list every class in {classes}."
        raise self._bad(line, ", column {key!r} " + fault, key=key, text=text[:40])

    def _numbered_rows(self, chunk: Chunk) -> list[tuple[int, cells.Row]]:
        lines, above = chunk.decoded(), chunk.first_line - 1
        rows = cells.split(lines, self._separator, len(self._keys))
        if len(rows) < len(lines) and (line := cells.open_quote(lines, self._separator)):
            fix = "Put the cell in quotes, and double those inside it."
            raise self._bad(above + line, f" opens a quote that does not end with its cell. {fix}")
        return [(above + end, row) for end, row in rows if any(row) or '"' in lines[end - 1]]

    def _bad(self, line: int, fault: str, **details: Any) -> InputValueError:
        details |= {"path": str(self.path), "line": line, "point": self._point}
        return InputValueError("cell", "{path}, line {line}" + fault, **details)


open_file = DelimitedFile
