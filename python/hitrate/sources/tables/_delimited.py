"""CSV, TSV and `np.savetxt` text, parsed by Arrow a block of lines at a time."""

import bisect
import csv
import itertools
import mmap
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from hitrate._arrays import Array
from hitrate.sources._source import listed
from hitrate.sources.tables._file import Column, unique_keys
from hitrate.sources.tables._heading import (
    Heading,
    Row,
    UnclearHeaderError,
    find_heading,
    is_integer,
    is_number,
    split,
)

MAX_LINE_BYTES = 16 * 2**20
_TEXT_BYTES, _TEXT_CELLS = 8 * 2**20, 2**20
"""How much is parsed at a time. Short cells take more memory as numbers than as text."""
_HEAD_LINES = 500
_ENOUGH_HEAD = [(32, 2**16), (4, 2**20)]
"""Long lines end the look at the head sooner: after this many lines and bytes."""
_MOST_CELL_BYTES = 2**17
_BARE_CR = re.compile(rb"\r[^\n]")
_TRUE, _FALSE = ["True", "TRUE", "true"], ["False", "FALSE", "false"]


class Span(NamedTuple):
    """A block of whole lines, as the pass that counts the rows found it."""

    start: int
    stop: int
    first_line: int
    rows: int
    quoted: bool
    tidy: bool
    """Whether Arrow can take it as it is."""


class DelimitedFile:
    def __init__(self, path: Path, wanted: Collection[str]) -> None:
        self.path = path
        self._wanted = wanted
        self._heading, rows, self._offset = self._read_head()
        separator, _, names, width, _ = self._heading
        self.has_header = names is not None
        self._names = names or [f"column{at + 1}" for at in range(width)]
        if not (names or any(row[-1] for row in rows)):
            self._names[-1] = ""  # Each line ends in a separator.
        self.keys = unique_keys(self._names)
        cell_bytes = sum(len(cell) + 1 for row in rows for cell in row) // (len(rows) * width or 1)
        self._span_bytes = min(_TEXT_BYTES, _TEXT_CELLS * max(cell_bytes, 2))
        self._padding = f" \t\r\n{separator}".encode()
        self._empty_row = re.compile(rf"\n[ \t\r{separator}]*(?=\n)".encode())

    @property
    def rows(self) -> int:
        return sum(span.rows for span in self._spans)

    @property
    def gaps(self) -> list[int]:
        gaps, data = [], self._map()
        for span, row in zip(self._spans, self._first_rows(), strict=False):
            text = b"" if span.tidy else data[span.start : span.stop]
            for kept in self._empty_row.split(b"\n" + text)[:-1]:
                row += kept.count(b"\n")
                gaps.append(row)
        return gaps

    def columns(self) -> list[Column]:
        heading, rows, _ = self._read_head()
        cells = zip(*rows, strict=True) if rows else [()] * heading.width
        return [
            _describe(key, name, list(each), heading.decimal)
            for key, name, each in zip(self.keys, self._names, cells, strict=True)
        ]

    def batches(self, columns: Sequence[Column]) -> Iterator[pa.Table]:
        return (self._parse(span, columns) for span in self._spans if span.rows)

    def place(self, row: int) -> str:
        starts = self._first_rows()
        at = bisect.bisect_right(starts, row) - 1
        return f"line {self._numbered_rows(self._spans[at])[row - starts[at]][0]}"

    def _first_rows(self) -> list[int]:
        return [0, *itertools.accumulate(span.rows for span in self._spans)]

    def _map(self) -> mmap.mmap:
        with self.path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _line_end(self, data: mmap.mmap, at: int) -> int:
        end = data.find(b"\n", at, at + MAX_LINE_BYTES) + 1
        if not end and len(data) > at + MAX_LINE_BYTES:
            raise ValueError(f"{self.path} has a line of more than {MAX_LINE_BYTES >> 20} MiB.")
        return end or len(data)

    def _read_head(self) -> tuple[Heading, list[Row], int]:
        """The heading, the first rows, and the offset of the data."""
        lines = []
        if self.path.stat().st_size:
            data, end = self._map(), 0
            for count in range(_HEAD_LINES):
                if not any(count >= most and end >= size for most, size in _ENOUGH_HEAD):
                    end = self._line_end(data, end)
            lines = data[:end].splitlines(keepends=True)
        with self._decoding():
            head = [line.decode("utf-8-sig") for line in lines[:_HEAD_LINES]]
            if not any(re.search(r'[^\s;,|"]', line) for line in head):
                raise ValueError(f"{self.path} is empty.")
            try:
                heading, rows = find_heading(head, self._wanted)
            except UnclearHeaderError as error:
                raise ValueError(
                    f"{self.path} starts with {listed(error.args)}, which may be a header or data. "
                    f"If it is a header, name a column, as in {self.path}:NAME; "
                    f"if it is data, use {self.path}:column1."
                ) from None
        return heading, rows, sum(map(len, lines[: heading.lines]))

    @cached_property
    def _spans(self) -> list[Span]:
        """Count the rows, which is many times quicker than parsing them."""
        spans, data = [], self._map()
        start, line = self._offset, self._heading.lines + 1
        while start < len(data):
            stop = self._line_end(data, start + self._span_bytes)
            quoted = data.find(b'"', start, stop) >= 0
            if quoted and data[start:stop].count(b'"') % 2:
                stop = self._end_of_quotes(data, stop)
            lines, tidy = self._survey(np.frombuffer(data, np.uint8, stop - start, start))
            tidy &= data.find(b"\r", start, stop) < 0 or not _BARE_CR.search(data, start, stop)
            span = Span(start, stop, line, lines, quoted, tidy)
            if not tidy:
                text = data[start:stop]
                lines = text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
                span = span._replace(rows=self._tidy(text).count(b"\n"))
            if quoted and (rows := self._parse(span, []).num_rows) != span.rows:
                self._check_quotes(span)
                span = span._replace(rows=rows)
            spans.append(span)
            start, line = stop, line + lines
        return spans

    def _end_of_quotes(self, data: mmap.mmap, start: int) -> int:
        """A line break between quotes ends no row. If none closes, the quote was only a sign."""
        stop, quotes = start, 1
        while quotes % 2 and stop < min(len(data), start + _MOST_CELL_BYTES):
            at, stop = stop, self._line_end(data, stop)
            quotes += data[at:stop].count(b'"')
        return stop

    def _check_quotes(self, span: Span) -> None:
        """Arrow lets a quote that is never closed swallow the rows after it."""
        lines = self._map()[span.start : span.stop].splitlines(keepends=True)
        text = (line.decode(errors="replace") for line in lines)
        reader, done = csv.reader(text, delimiter=self._heading.separator, strict=True), 0
        try:
            for _ in reader:
                done = reader.line_num
        except csv.Error:
            raise ValueError(
                f"{self.path}, line {span.first_line + done} opens a quote that does not end with "
                "its cell. Put the cell in quotes, and double those inside it."
            ) from None

    def _survey(self, text: Array) -> tuple[int, bool]:
        """The number of lines, and whether they surely hold no empty row and no aligned columns."""
        firsts = text[:1].tobytes() + text[1:][text[:-1] == ord("\n")].tobytes()
        tidy = len(firsts.translate(None, self._padding)) == len(firsts)
        if self._heading.separator == " ":
            spaces = text == ord(" ")
            tidy &= not (spaces[-1] or (spaces[:-1] & (text[1:] <= ord(" "))).any())
        return len(firsts), tidy

    def _tidy(self, text: bytes) -> bytes:
        """Without empty rows, or the spaces that align columns."""
        text = b"\n" + text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
        if self._heading.separator == " ":
            while b"  " in text:
                text = text.replace(b"  ", b" ")
            text = text.replace(b"\n ", b"\n").replace(b" \n", b"\n")
        return self._empty_row.sub(b"", text.replace(b"\n\n", b"\n"))[1:]

    def _parse(self, span: Span, columns: Sequence[Column]) -> pa.Table:
        with pa.memory_map(str(self.path)) as file:
            file.seek(span.start)
            text = file.read_buffer(span.stop - span.start)
        if not span.tidy:
            # Arrow's threads may free a buffer late, which aborts an exiting Python if it owns it.
            copy = pa.BufferOutputStream()
            copy.write(self._tidy(text.to_pybytes()))
            text = copy.getvalue()
        # Arrow has a cost for each column of each piece, and a piece must hold a row.
        piece = min(max(2**20, 2**12 * len(self.keys)), len(text) + 1)
        types = {
            column.key: pa.string() if column.is_text else pa.from_numpy_dtype(column.dtype)
            for column in columns
        } or {self.keys[0]: pa.binary()}
        try:
            table = pyarrow.csv.read_csv(
                text,
                pyarrow.csv.ReadOptions(column_names=self.keys, block_size=piece),
                pyarrow.csv.ParseOptions(
                    delimiter=self._heading.separator, newlines_in_values=span.quoted
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=list(types),
                    column_types=types,
                    null_values=[],
                    true_values=_TRUE,
                    false_values=_FALSE,
                    decimal_point=self._heading.decimal,
                ),
            )
            return _trimmed(table, columns)
        except pa.ArrowInvalid as error:
            raise self._diagnosis(span, columns, error) from None

    def _diagnosis(self, span: Span, columns: Sequence[Column], error: Exception) -> ValueError:
        """Arrow does not say where a block is bad, so look for the place."""
        positions = {key: at for at, key in enumerate(self.keys)}
        for line, row in self._numbered_rows(span):
            if len(row) != len(self.keys):
                return ValueError(
                    f"{self.path}, line {line} has the wrong number of cells: "
                    f"{len(row)}, not {len(self.keys)}."
                )
            for column in columns:
                cell = row[positions[column.key]]
                if fault := _fault(cell, column, self._heading.decimal):
                    return ValueError(f"{self.path}, line {line}, column {column.key!r} {fault}")
        return ValueError(
            f"{self.path} cannot be read from line {span.first_line} on: {error!s:.200}"
        )

    def _numbered_rows(self, span: Span) -> list[tuple[int, Row]]:
        text = self._map()[span.start : span.stop]
        with self._decoding():
            lines = [line.decode() for line in text.splitlines(keepends=True)]
            return [
                (span.first_line + end - 1, row)
                for end, row in split(lines, self._heading.separator)
                if any(row) or '"' in lines[end - 1]
            ]

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise ValueError(f"{self.path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
        except csv.Error as error:
            raise ValueError(f"{self.path} is not a table: {error}.") from None


def _trimmed(table: pa.Table, columns: Sequence[Column]) -> pa.Table:
    """With text as `split` gives it: no spaces around it, and no empty cell."""
    for at, column in enumerate(columns):
        if column.is_text:
            import pyarrow.compute as pc

            text = table.column(at)
            if pc.any(pc.starts_with(text, ' "')).as_py():
                text = pc.replace_substring_regex(text, '^ "(.*)"$', r"\1")
            text = pc.utf8_trim_whitespace(text)
            if pc.min(pc.binary_length(text)).as_py() == 0:
                raise pa.ArrowInvalid("a cell is empty")
            table = table.set_column(at, column.key, text)
    return table


def _describe(key: str, name: str, cells: list[str], decimal: str) -> Column:
    filled = list(filter(None, cells))
    if filled and all(cell in _TRUE + _FALSE for cell in filled):
        return Column(key, name, np.dtype(bool), np.array([cell in _TRUE for cell in cells]))
    if not all(_reads_as_number(cell, decimal) for cell in filled):
        return Column(key, name, np.dtype(object), np.array(cells, object))
    # Later rows may have fractions, so all numbers are read as floats.
    sample = [cell.replace(",", ".") or "nan" for cell in cells]
    as_saved = np.int64 if cells and all(map(is_integer, cells)) else np.float64
    return Column(key, name, np.dtype(np.float64), np.array(sample, as_saved))


def _reads_as_number(cell: str, decimal: str) -> bool:
    return is_number(cell) and ",.".replace(decimal, "") not in cell


def _fault(cell: str, column: Column, decimal: str) -> str | None:
    if not cell:
        return "is empty." + ("" if column.is_text else " Write a missing score as nan.")
    if column.dtype.kind == "b" and cell not in _TRUE + _FALSE:
        return f"holds {cell[:40]!r}, which is neither True nor False."
    if column.dtype.kind == "f" and not _reads_as_number(cell, decimal):
        return f"holds {cell[:40]!r}, which is not a number like 1234{decimal}5."
    return None
