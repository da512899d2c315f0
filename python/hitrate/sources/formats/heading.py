"""Find the separator, the header and the first row of data in the first lines of a text table.

Libraries that guess these take rows that they do not expect for a title, and drop them in silence.
Here a line that could be data is never passed over.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from hitrate._tables import names
from hitrate._tables.table import Doubt, Hints
from hitrate.sources.formats.cells import NO_SEPARATOR, Row, is_integer, is_number, is_value, split


class Heading(NamedTuple):
    """`lines` come before the data. `rows` are its first, less any of another `width`."""

    separator: str
    header: Row | None
    doubt: Doubt | None
    lines: int
    width: int
    rows: list[Row]


def find_heading(lines: Sequence[str], hints: Hints, is_csv: bool) -> Heading:
    """`lines` are not all empty. `is_csv` says that pandas may have written them."""
    # The first wins a tie, since a table with semicolons may have decimal commas.
    readings = (_Reading(lines, separator, hints) for separator in "\t;,|")
    best = max(readings, key=lambda each: each.evenness * (each.width > 1))
    best = best if best.width > 1 else _Reading(lines, " ", hints)
    heading, first = best.heading(is_csv), next(filter(str.strip, lines)).rstrip().strip(' "')
    is_one_name = first in hints.names or names.is_usual_in_header(first)
    if best.separator == " ":
        separates = best.spaces_separate(heading) and not (is_one_name and heading.lines < 2)
    else:
        separates = not is_one_name or (
            heading.header not in (None, ["", first]) and not heading.doubt
        )
    if best.width > 1 and separates:
        return heading
    return _Reading(lines, NO_SEPARATOR, hints).heading(is_csv)


class _Reading:
    """The first lines under one separator. The later half are data, whatever stands above them."""

    def __init__(self, lines: Sequence[str], separator: str, hints: Hints) -> None:
        self.separator, self._hints = separator, hints
        self._ends, self._rows = zip(*split(lines, separator), strict=True)
        self._wanted = {name for name in hints.names if not names.is_named(names.POSITION, name)}
        self._by_position = self._wanted != hints.names
        filled = list(filter(any, self._rows))
        filled = [row for row in filled if not row[0].startswith("# ")] or filled
        widths = [len(row) for row in reversed(filled[len(filled) // 2 :])]
        self.width = max(dict.fromkeys(widths), key=widths.count, default=0)
        self.evenness = sum(len(row) == self.width for row in filled)
        self._body = [row for row in filled[len(filled) // 2 :] if len(row) == self.width]

    def heading(self, is_csv: bool) -> Heading:
        self._columns = list(zip(*self._body, strict=True))
        # Nearly all, since classes such as 0 to 9 and A to Z are text.
        self._numeric = [
            at
            for at, cells in enumerate(self._columns)
            if sum(map(is_value, cells)) > 0.9 * sum(map(bool, cells))
        ]
        header, doubt, start = self._find_header(is_csv)
        if header is not None:
            is_short = len(header) < self.width and any(self._columns[-1])  # R omits the first.
            header = [*[""] * is_short, *header, *[""] * self.width][: self.width]
        rows = [row for row in self._rows[start:] if len(row) == self.width and any(row)]
        return Heading(self.separator, header, doubt, (0, *self._ends)[start], self.width, rows)

    def spaces_separate(self, heading: Heading) -> bool:
        """Otherwise the lines are one column of names with spaces in them, such as "Nova 10"."""
        cells = [cell for row in heading.rows for cell in row]
        if heading.header is None:
            is_table = names.looks_like_ids([row[0] for row in heading.rows])
        else:
            has_fractions = any(is_number(cell) and not is_integer(cell) for cell in cells)
            is_table = self._is_named(heading.header) or (has_fractions and len(self._numeric) > 1)
        asks_later = any(re.match(r"column(?!1$)[\d\[*?]", name) for name in self._hints.names)
        return is_table or asks_later or all(map(is_number, cells))

    def _find_header(self, is_csv: bool) -> tuple[Row | None, Doubt | None, int]:
        """The header if there is one, any doubt about that, and the first row of data."""
        filled = [at for at, row in enumerate(self._rows) if any(row)]
        start = next(filter(self._could_be_data, filled), len(self._rows))
        above = {at: self._uncommented(self._rows[at]) for at in filled if at < start}
        top = next((at for at, row in above.items() if row is self._rows[at]), start)
        fitting = [at for at, row in above.items() if self._fits(row)]
        named = [at for at in fitting if self._is_named(above[at])]
        for at in (named or (fitting if self._numeric else []))[-1:]:
            is_class = self.width == 1 and not any(
                re.search(r"[.,]0*[1-9]", c) for c in self._columns[0]
            )
            if named or not is_class or top == start:
                return above[at], None, at + 1
            # One word above whole numbers may be one more class.
            if self._by_position or at > top or above[at][0] in self._hints.classes:
                return None, None, top
            return above[at], Doubt(above[at], above_numbers=True), at + 1

        is_header, is_sure = False, True
        if start < len(self._rows) and len(self._rows[start]) == self.width:
            is_header, is_sure = self._judge(start, is_csv)
        doubt = None if is_sure or self._by_position else Doubt(self._rows[start])
        if is_header and (is_sure or doubt):
            return self._rows[start], doubt, start + 1
        # Among words, only a header shows that the lines above it are titles.
        return None, doubt, start if self._numeric and start < len(self._rows) else top

    def _judge(self, at: int, is_csv: bool) -> tuple[bool, bool]:
        """Whether the first row that could be data is a header, and whether that is sure."""
        row = self._rows[at]
        for_header, for_data = self._votes(row, self._rows[at + 1 :])
        numbers = [row[column] for column in self._numeric if is_value(row[column])]
        if any(map(self._is_wanted, row)):
            return True, True
        if not self._numeric:
            return for_header >= for_data, for_header != for_data
        is_blank = not any(row[column] for column in self._numeric)
        if is_blank or self._hints.classes.issuperset(itertools.chain(row, *self._columns)):
            return False, True
        # Numbers are a header, like pandas's 0,1,2, only where they are unlike those below.
        if len(set(numbers)) < len(numbers) or not all(
            re.fullmatch(r"-?\d+(\.0)?", n) for n in numbers
        ):
            return False, True
        below = [cell for c in self._numeric if is_value(row[c]) for cell in self._columns[c]]
        counts = numbers == list(map(str, range(len(numbers))))
        unlike = all(map(is_integer, numbers)) and not any(map(is_integer, below))
        are_shares = all(0 <= float(c.replace(",", ".")) <= 1 for c in below if is_number(c))
        beyond = are_shares and len(numbers) > 1 and any(not 0 <= float(n) <= 1 for n in numbers)
        if beyond or ((counts or unlike) and (for_header or len(numbers) < len(self._numeric))):
            return True, True
        if for_data or not (unlike or (counts and is_csv and len(numbers) == self.width)):
            return False, True
        return unlike and (counts or len(numbers) > 2), False

    def _votes(self, row: Row, later: Sequence[Row]) -> tuple[int, int]:
        """The words that speak for a header, being usual there, and for data, since they recur."""
        for_header = for_data = 0
        recurring = set(row).intersection(itertools.chain.from_iterable(later))
        for at, cell in enumerate(row):
            if cell and not (at in self._numeric and is_value(cell)):
                is_class = cell in self._hints.classes or cell in recurring
                is_usual = names.is_usual_in_header(cell)
                for_header += is_usual and not is_class
                for_data += is_class and not is_usual
        return for_header, for_data

    def _is_wanted(self, cell: str) -> bool:
        return bool(cell) and any(names.matches(name, cell) for name in self._wanted - {"*"})

    def _is_named(self, row: Row) -> bool:
        return any(
            self._is_wanted(cell) or (cell and names.is_usual_in_header(cell)) for cell in row
        )

    def _could_be_data(self, at: int) -> bool:
        """Also for a row that has lost some cells, which must fail and not pass for a title."""
        row = self._rows[at]
        is_comment, has_width = row is not self._uncommented(row), len(row) == self.width
        numbers = [column for column in self._numeric if row[column]] if has_width else []
        if sum(self._is_like_column(row, column) for column in numbers) * 2 > len(self._numeric):
            return True
        if has_width and not self._numeric:
            is_full = all(
                cell or not all(cells) for cell, cells in zip(row, self._columns, strict=True)
            )
            if is_full and not (is_comment and self._is_named(self._uncommented(row))):
                return True
        recurs = not self._is_named(row) and self._votes(row[:1], self._rows[at + 1 :])[1] > 0
        lacks_numbers = has_width and bool(self._numeric and row[0]) and not numbers
        mostly_numbers = sum(map(is_number, row)) * 2 > sum(map(bool, row))
        return not is_comment and (recurs or lacks_numbers or mostly_numbers)

    def _is_like_column(self, row: Row, at: int) -> bool:
        """True and False are values, but above numbers they name two classes."""
        return is_number(row[at]) or (is_value(row[at]) and not is_number(self._columns[at][-1]))

    def _uncommented(self, row: Row) -> Row:
        """`np.savetxt` puts "# " before its header."""
        if row[0] == "#" and len(row) != self.width:
            return row[1:] or [""]
        return [row[0][1:].strip(), *row[1:]] if row[0].startswith("# ") else row

    def _fits(self, row: Row) -> bool:
        """Whether a row could name the columns. The first may go unnamed if it is an index."""
        used = [at for at, cells in enumerate(self._columns) if any(cells)]
        is_short = len(row) <= used[-1] and (len(row) > 1 or 0 in self._numeric)
        has_index = len(set(self._columns[0])) == len(self._body) and (is_short or not row[0])
        return not any(row[self.width :]) and sum(map(bool, row)) + has_index >= len(used)
