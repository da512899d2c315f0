"""Lines of text as rows of cells, by Python's own CSV reader."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

Row = list[str]

NO_SEPARATOR = "\x1f"
"""Stands in where a table has one column."""
MAY_BE_UNQUOTED = "\t " + NO_SEPARATOR
"""With these separators, a quote mark is an ordinary character if the table is then rectangular."""
TRUE, FALSE = ["True", "TRUE", "true"], ["False", "FALSE", "false"]

is_number = re.compile(r"(?ai)[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)").fullmatch
is_integer = re.compile(r"(?a)[+-]?\d{1,40}").fullmatch


def is_value(cell: str) -> bool:
    return bool(is_number(cell)) or cell in TRUE or cell in FALSE


def numbers_among(cells: Iterable[str]) -> Iterator[float]:
    return (float(cell.replace(",", ".")) for cell in filter(is_number, cells))


def split(lines: Sequence[str], separator: str, width: int | None = None) -> list[tuple[int, Row]]:
    """Each row's cells, after the number of its last line. `width` is the rows', once known."""
    lines = [line.strip() + "\n" for line in lines] if separator == " " else lines
    quoted = _read(lines, separator, csv.QUOTE_MINIMAL)
    if separator not in MAY_BE_UNQUOTED or (len(quoted) == len(lines) and _is_even(quoted, width)):
        return quoted
    plain = [(end, [*map(_unquoted, row)]) for end, row in _read(lines, separator, csv.QUOTE_NONE)]
    return plain if _is_even(plain, width) else quoted


def open_quote(lines: Sequence[str], separator: str) -> int | None:
    """The number of a line whose quote does not end with its cell, and so swallows rows."""
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    with suppress(csv.Error):
        for _ in reader:
            done = reader.line_num
    return done + 1 if done < len(lines) else None


def without_padding(text: bytes, separator: str) -> tuple[bytes, list[int]]:
    """Without spaces that align columns, or empty rows. Says how many rows are above each gap."""
    while separator == " " and b"  " in text:
        text = text.replace(b"  ", b" ")
    lines, padding = text.splitlines(), f" \t{separator}".encode()
    empty = [at for at, line in enumerate(lines) if not line.strip(padding)]
    text = b"\n".join([line.strip(b" ") for line in lines if line.strip(padding)])
    return text, [at - above for above, at in enumerate(empty)]


def _read(lines: Sequence[str], separator: str, quoting: Any) -> list[tuple[int, Row]]:
    """From a fault on, such as a cell that is too long, each line is one cell."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    rows = []
    with suppress(csv.Error):
        for row in reader:
            rows.append((reader.line_num, [cell.strip() for cell in row]))
    done = rows[-1][0] if rows else 0
    return rows + [(end, [line.strip()]) for end, line in enumerate(lines[done:], done + 1)]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[1:][-1:] == '"' else cell


def _is_even(rows: Sequence[tuple[int, Row]], width: int | None) -> bool:
    """Whether all rows have `width` or, once any titles have passed, that of the last."""
    widths = [len(row) for _, row in rows if any(row)]
    if width or not widths:
        return set(widths) <= {width}
    return len(set(widths[min(widths.index(widths[-1]), len(widths) // 2) :])) == 1
