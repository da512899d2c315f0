"""CSV, TSV and `np.savetxt` text, parsed by Arrow a block of lines at a time."""

import bisect
import csv
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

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
_TEXT_BYTES = 8 * 2**20
"""How much text is parsed at a time."""
_HEAD_BYTES, _FEWEST_HEAD_LINES, _MOST_HEAD_LINES = 2**16, 32, 500
_TRUE, _FALSE = ["True", "TRUE", "true"], ["False", "FALSE", "false"]


class Span(NamedTuple):
    """A block of whole lines, as the pass that counts the rows found it."""

    size: int
    lines: int
    rows: int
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
        self._padding = f" \t\r\n{separator}".encode()
        self._empty_row = re.compile(rf"\n[ \t\r{separator}]*(?=\n)".encode())

    @property
    def rows(self) -> int:
        return sum(span.rows for span in self._spans)

    @cached_property
    def gaps(self) -> list[int]:
        gaps, rows = [], 0
        for span, text in self._texts(only_untidy=True):
            row = rows
            for kept in self._empty_row.split(b"\n" + text)[:-1]:
                row += kept.count(b"\n")
                gaps.append(row)
            rows += span.rows
        return gaps

    def columns(self) -> list[Column]:
        heading, rows, _ = self._read_head()
        cells = zip(*rows, strict=True) if rows else [()] * heading.width
        return [
            _describe(key, name, list(each), heading.decimal)
            for key, name, each in zip(self.keys, self._names, cells, strict=True)
        ]

    def batches(self, columns: Sequence[Column]) -> Iterator[pa.Table]:
        line = self._heading.lines
        for span, text in self._texts():
            if span.rows:
                try:
                    yield self._checked(
                        self._parse(text if span.tidy else self._tidy(text), columns)
                    )
                except pa.ArrowInvalid as error:
                    raise self._diagnosis(text, line, columns, error) from None
            line += span.lines

    def place(self, row: int) -> str:
        starts = [0, *itertools.accumulate(span.rows for span in self._spans)]
        at = bisect.bisect_right(starts, row) - 1
        _, text = next(itertools.islice(self._texts(), at, None))
        before = self._heading.lines + sum(span.lines for span in self._spans[:at])
        return f"line {self._numbered_rows(text, before)[row - starts[at]][0]}"

    def _read_head(self) -> tuple[Heading, list[Row], int]:
        """The heading, the first rows, and the offset of the data."""
        with self.path.open("rb") as file:
            lines = (file.read(_HEAD_BYTES) + self._read_line(file)).splitlines(keepends=True)
            lines += filter(
                None, [self._read_line(file) for _ in range(len(lines), _FEWEST_HEAD_LINES)]
            )
        with self._decoding():
            head = [line.decode("utf-8-sig") for line in lines[:_MOST_HEAD_LINES]]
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

    def _read_line(self, file: IO[bytes]) -> bytes:
        line = file.readline(MAX_LINE_BYTES)
        if len(line) == MAX_LINE_BYTES:
            raise ValueError(f"{self.path} has a line of more than {MAX_LINE_BYTES >> 20} MiB.")
        return line

    @cached_property
    def _spans(self) -> list[Span]:
        """Count the rows, which is many times quicker than parsing them."""
        spans: list[Span] = []
        with self.path.open("rb") as file:
            file.seek(self._offset)
            while text := file.read(_TEXT_BYTES) + self._read_line(file):
                # A line break between quotes ends no row.
                more, inside = [text], b'"' in text and text.count(b'"') % 2
                limit = file.tell() + _HEAD_BYTES
                while inside and file.tell() < limit and (line := self._read_line(file)):
                    more.append(line)
                    inside ^= line.count(b'"') % 2
                spans.append(self._survey(b"".join(more), sum(span.lines for span in spans)))
        return spans

    def _survey(self, text: bytes, lines_before: int) -> Span:
        data = np.frombuffer(text, np.uint8)
        starts = np.flatnonzero(data[:-1] == ord("\n")) + 1
        firsts = data[:1].tobytes() + data[starts].tobytes()
        tidy = len(firsts.translate(None, self._padding)) == len(firsts)
        if self._heading.separator == " ":
            spaces = data == ord(" ")
            tidy &= not (spaces[-1] or (spaces[:-1] & (data[1:] <= ord(" "))).any())
        if b"\r" in text:
            tidy &= bool(((data[:-1] == ord("\r")) <= (data[1:] == ord("\n"))).all())
        cleaned = text if tidy else self._tidy(text)
        lines = len(firsts) if tidy else len(text.splitlines())
        rows = lines if tidy else cleaned.count(b"\n")
        if b'"' in cleaned:
            try:
                rows = self._parse(cleaned, [_describe(self.keys[0], "", ["text"], ".")]).num_rows
            except pa.ArrowInvalid as error:
                raise self._diagnosis(text, self._heading.lines + lines_before, [], error) from None
        return Span(len(text), lines, rows, tidy)

    def _texts(self, only_untidy: bool = False) -> Iterator[tuple[Span, bytes]]:
        offset = self._offset
        for span in self._spans:
            with self.path.open("rb") as file:
                file.seek(offset)
                text = b"" if only_untidy and span.tidy else file.read(span.size)
            yield span, text
            offset += span.size

    def _tidy(self, text: bytes) -> bytes:
        """Without empty rows, or the spaces that align columns."""
        text = b"\n" + text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
        if self._heading.separator == " ":
            while b"  " in text:
                text = text.replace(b"  ", b" ")
            text = text.replace(b"\n ", b"\n").replace(b" \n", b"\n")
        return self._empty_row.sub(b"", text)[1:]

    def _parse(self, text: bytes, columns: Sequence[Column]) -> pa.Table:
        # Arrow has a cost for each column of each piece, so wide tables get larger pieces.
        piece = max(2**20, 2**12 * len(columns), 2 * text.find(b"\n"), 32 * len(self.keys))
        return pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=self.keys, block_size=min(piece, 2**30)),
            pyarrow.csv.ParseOptions(
                delimiter=self._heading.separator, newlines_in_values=b'"' in text
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[column.key for column in columns],
                column_types={
                    column.key: pa.string() if column.is_text else pa.from_numpy_dtype(column.dtype)
                    for column in columns
                },
                null_values=[],
                true_values=_TRUE,
                false_values=_FALSE,
                decimal_point=self._heading.decimal,
            ),
        )

    def _checked(self, table: pa.Table) -> pa.Table:
        """With text as `split` gives it: no spaces around it, and no empty cell."""
        for at, field in enumerate(table.schema):
            if pa.types.is_string(field.type):
                import pyarrow.compute as pc

                text = table.column(at)
                if pc.any(pc.starts_with(text, ' "')).as_py():
                    text = pc.replace_substring_regex(text, '^ "(.*)"$', r"\1")
                text = pc.utf8_trim_whitespace(text)
                if pc.min(pc.binary_length(text)).as_py() == 0:
                    raise pa.ArrowInvalid("a cell is empty")
                table = table.set_column(at, field, text)
        return table

    def _diagnosis(
        self, text: bytes, before: int, columns: Sequence[Column], error: Exception
    ) -> ValueError:
        """Arrow does not say where a block is bad, so look for the place."""
        positions = {key: at for at, key in enumerate(self.keys)}
        for line, row in self._numbered_rows(text, before):
            if len(row) != len(self.keys):
                return ValueError(
                    f"{self.path}, line {line} has the wrong number of cells: "
                    f"{len(row)}, not {len(self.keys)}."
                )
            for column in columns:
                cell = row[positions[column.key]]
                if fault := _fault(cell, column, self._heading.decimal):
                    return ValueError(f"{self.path}, line {line}, column {column.key!r} {fault}")
        return ValueError(f"{self.path} cannot be read after line {before}: {error!s:.200}")

    def _numbered_rows(self, text: bytes, before: int) -> list[tuple[int, Row]]:
        with self._decoding():
            lines = [line.decode() for line in text.splitlines(keepends=True)]
            return [
                (before + end, row)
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
