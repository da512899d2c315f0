"""Find the separator, the header and the first row of data in the first lines of a text table.

Libraries that guess these take rows of another length for a title, and drop them in silence.
Here a row of numbers is never passed over.
"""

import csv
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hitrate.sources.tables._names import NAME_OF_POSITION, is_known, matches

Row = list[str]

_SEPARATORS = "\t;,| "
"""In this order since a table with semicolons may have decimal commas, and any may have spaces."""
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)", re.I | re.A)
_INTEGER = re.compile(r"[+-]?\d{1,18}", re.A)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MOST_TITLE_ROWS = 8
"""How far to look for a header where every column is text, so that no number ends the search."""


class Heading(NamedTuple):
    separator: str
    decimal: str
    names: list[str] | None
    width: int
    lines: int
    """How many lines come before the data."""


class UnclearHeaderError(ValueError):
    """Nothing tells whether the row in `args` is a header or data."""


def find_heading(lines: Sequence[str], wanted: Collection[str]) -> tuple[Heading, list[Row]]:
    """The heading, and the rows of data in `lines`. `wanted` are columns that the user named."""
    separator = next((each for each in _SEPARATORS if _separates(each, lines)), ",")
    ends, rows = zip(*split(lines, separator), strict=True)
    body = _body(rows)
    width = _usual_width(body)
    body = [row for row in body if len(row) == width]
    header, start = _find_header(rows, body, wanted)
    data = [row for row in rows[start:] if len(row) == width and any(row)]
    names = None if header is None else _names(header, body)
    lines_before = ends[start - 1] if start else 0
    return Heading(separator, _decimal(data), names, width, lines_before), data


def split(lines: Sequence[str], separator: str) -> list[tuple[int, Row]]:
    """Each row's cells, after the number of its last line."""
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_integer(cell: str) -> bool:
    return _INTEGER.fullmatch(cell) is not None


def _separates(separator: str, lines: Sequence[str]) -> bool:
    try:
        body = _body([row for _, row in split(lines, separator)])
    except csv.Error:  # A wide row is one overlong cell under the wrong separator.
        return False
    if separator == " " and sum(is_number(row[-1]) for row in body) * 2 <= len(body):
        return False  # It is one column of text with spaces in it.
    return _usual_width(body) > 1


def _body(rows: Sequence[Row]) -> list[Row]:
    """The later rows, which are data whatever stands above them."""
    filled = [row for row in rows if any(row)]
    filled = [row for row in filled if not _is_comment(row)] or filled
    return filled[len(filled) // 2 :]


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].partition(" ")[0] == "#"


def _usual_width(rows: Sequence[Row]) -> int:
    widths = [len(row) for row in reversed(rows)]
    return max(dict.fromkeys(widths), key=widths.count, default=0)


def _find_header(
    rows: Sequence[Row], body: list[Row], wanted: Collection[str]
) -> tuple[Row | None, int]:
    """The header if there is one, and the row at which the data starts."""
    columns = list(zip(*body, strict=True))
    numeric = [at for at, cells in enumerate(columns) if mostly_numbers(cells)]
    by_position = any(NAME_OF_POSITION.match(name) for name in wanted)

    def is_data(row: Row) -> bool:
        if len(row) != len(columns):
            return False
        if row == ["0"] and "0" in wanted:
            return row is not next(filter(any, rows))  # The user named pandas's lone header.
        mostly_numbers = sum(is_number(row[at]) for at in numeric) * 2 > len(numeric)
        return mostly_numbers and (by_position or not _numbers_columns(row, columns, numeric))

    def is_named(row: Row) -> bool:
        return any(
            any(matches(name, cell) for name in wanted if name != "*")
            or (is_known(cell) and (numeric or sum(cell in other for other in rows) == 1))
            for cell in filter(None, row)
        )

    end = next((at for at, row in enumerate(rows) if is_data(row)), _MOST_TITLE_ROWS)
    above = {at: _uncommented(row) for at, row in enumerate(rows[:end]) if any(row)}
    candidates = {at: row for at, row in above.items() if _fits(row, columns)}
    named = [at for at, row in candidates.items() if is_named(row)]
    if named or (numeric and candidates):
        # Of several, take the fullest, and then one that has no empty row between it and the data.
        at = max(
            named or candidates,
            key=lambda at: (sum(map(bool, above[at])), all(map(any, rows[at:end]))),
        )
        if not any(_is_numbers(rows[other]) for other in above if other < at):
            return above[at], at + 1
    if numeric:
        return None, next((at for at in above if _is_numbers(rows[at])), end)
    start = next((at for at in above if not _is_comment(rows[at])), 0)
    first, later = rows[start], rows[start + 1 :]
    recurs = any(cell in other for cell in filter(None, first) for other in later)
    if by_position or (recurs and not all(map(is_known, first))):
        return None, start
    raise UnclearHeaderError(*first)


def mostly_numbers(cells: Sequence[str]) -> bool:
    # Nearly all, since classes such as 0 to 9 and A to Z are text.
    return sum(map(is_number, cells)) > 0.9 * sum(map(bool, cells))


def _is_numbers(row: Row) -> bool:
    """Whether a row above the data may be data with cells missing, and so must not be skipped."""
    return not _is_comment(row) and sum(map(is_number, row)) * 2 > sum(map(bool, row))


def _numbers_columns(row: Row, columns: list[tuple[str, ...]], numeric: list[int]) -> bool:
    """Whether a row of numbers is a header like pandas's `0,1,2`, since it is unlike the data."""
    cells = {at: row[at] for at in numeric if is_number(row[at])}
    numbers = {_value(cell) for cell in cells.values()}
    if len(numbers) < len(cells) or not all(number.is_integer() for number in numbers):
        return False
    below = [cell for at in cells for cell in columns[at] if is_number(cell)]
    if all(map(is_integer, cells.values())) and not any(map(is_integer, below)):
        return True
    probabilities = len(cells) > 1 and all(0 <= _value(cell) <= 1 for cell in below)
    return probabilities and (max(numbers) > 1 or len(cells) < len(numeric))


def _value(number: str) -> float:
    return float(number.replace(",", "."))


def _uncommented(row: Row) -> Row:
    """`np.savetxt` puts "# " before its header."""
    if not _is_comment(row):
        return row
    return row[1:] if row[0] == "#" else [row[0][1:].strip(), *row[1:]]


def _fits(row: Row, columns: list[tuple[str, ...]]) -> bool:
    """Whether a row could name these columns. The first may go unnamed if it is an index."""
    used = max(at + 1 for at, cells in enumerate(columns) if any(cells))
    filled = sum(map(bool, row))
    has_index = len(set(columns[0])) == len(columns[0]) and (len(row) < used or not row[0])
    return not any(row[len(columns) :]) and filled + has_index >= sum(map(any, columns))


def _names(header: Row, body: list[Row]) -> list[str]:
    width = len(body[0])
    if len(header) < width and any(row[-1] for row in body):
        header = ["", *header]  # R leaves out the cell above its row names.
    return [*header, *[""] * width][:width]


def _decimal(rows: list[Row]) -> str:
    """A comma only where some number rules out thousands, as 0,5 does and 1,234 does not."""
    with_comma = (cell for row in rows for cell in row if "," in cell and is_number(cell))
    return "," if any(not _THOUSANDS.fullmatch(cell) for cell in with_comma) else "."
