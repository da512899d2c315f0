"""Lines of text as rows of cells, by Python's own CSV reader."""

import csv
import re
from collections.abc import Sequence
from typing import Any

Row = list[str]

NO_SEPARATOR = "\x1f"
"""Stands in where a table has one column."""
MAY_BE_UNQUOTED = "\t " + NO_SEPARATOR
"""With these separators, a quote mark is an ordinary character if the table is then rectangular."""
TRUE, FALSE = ["True", "TRUE", "true"], ["False", "FALSE", "false"]

_NUMBER = re.compile(r"(?ai)[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)")
_INTEGER = re.compile(r"(?a)[+-]?\d{1,40}")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_integer(cell: str) -> bool:
    return _INTEGER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    return is_number(cell) or cell in TRUE or cell in FALSE


def split(lines: Sequence[str], separator: str, width: int | None = None) -> list[tuple[int, Row]]:
    """Each row's cells, after the number of its last line. `width` is the rows', once known."""
    lines = [line.strip() + "\n" for line in lines] if separator == " " else lines
    quoted = _split(lines, separator, csv.QUOTE_MINIMAL)
    if separator not in MAY_BE_UNQUOTED or (len(quoted) == len(lines) and _is_even(quoted, width)):
        return quoted
    plain = [(end, [*map(_unquoted, row)]) for end, row in _split(lines, separator, csv.QUOTE_NONE)]
    return plain if _is_even(plain, width) else quoted


def open_quote(lines: Sequence[str], separator: str) -> int | None:
    """The position of a line whose quote does not end with its cell, and so swallows rows."""
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for _ in reader:
            done = reader.line_num
    except csv.Error:
        return done
    return None


def _split(lines: Sequence[str], separator: str, quoting: Any) -> list[tuple[int, Row]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error:  # A wide row is one overlong cell under the wrong separator.
        return [(end, [line.strip()]) for end, line in enumerate(lines, 1)]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[1:][-1:] == '"' else cell


def _is_even(rows: Sequence[tuple[int, Row]], width: int | None) -> bool:
    """Whether all rows have `width` or, once any titles have passed, that of the last."""
    widths = [len(row) for _, row in rows if any(row)]
    if width or not widths:
        return set(widths) <= {width}
    return len(set(widths[min(widths.index(widths[-1]), len(widths) // 2) :])) == 1
