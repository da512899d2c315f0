"""Find the separator, the header and the first row of data in the first lines of a text table.

Libraries that guess these take rows that they do not expect for a title, and drop them in silence.
Here a line that could be data is never passed over.
"""

import re
from collections import Counter
from collections.abc import Sequence

from hitrate._tables import names
from hitrate._tables.table import ROWS_TO_TELL, Doubt, Hints
from hitrate.sources.formats import cells
from hitrate.sources.formats.cells import Row, is_integer, is_number, is_value, numbers_among


def find_heading(lines: Sequence[str], hints: Hints, is_csv: bool) -> "Heading":
    """`lines` are not all empty. `is_csv` says that pandas may have written them."""
    # The first wins a tie, since a table with semicolons may have decimal commas.
    used = (each for each in "\t;,|" if any(each in line for line in lines))
    tables = (Heading(lines, separator, hints, is_csv) for separator in used)
    best = max((t for t in tables if t.width > 1), key=lambda t: len(t.even_rows), default=None)
    best = best or Heading(lines, " ", hints, is_csv)
    first = next(filter(str.strip, lines)).rstrip().strip(' "')
    is_one_name = first in hints.names or names.is_usual_in_header(first)
    if best.separator == " ":
        separates = best.spaces_separate() and not (is_one_name and best.lines < 2)
    else:
        separates = not is_one_name or (best.header not in (None, ["", first]) and not best.doubt)
    return best if separates else Heading(lines, cells.NO_SEPARATOR, hints, is_csv)


class Heading:
    """The first lines under one separator. So many `lines` stand above the `rows` of data."""

    def __init__(self, lines: Sequence[str], separator: str, hints: Hints, is_csv: bool) -> None:
        self.separator, self._hints, self._is_csv = separator, hints, is_csv
        ends, self._rows = zip(*cells.split(lines, separator), strict=True)
        self._wanted = {name for name in hints.names if not names.is_named(names.POSITION, name)}
        self._by_position = self._wanted != hints.names
        filled = list(filter(any, self._rows))
        filled = [row for row in filled if not row[0].startswith("# ")] or filled
        body = filled[len(filled) // 2 :]  # The later half are data, whatever stands above them.
        self.width = Counter(map(len, reversed(body))).most_common(1)[0][0] if body else 0
        self.even_rows = [row for row in filled if len(row) == self.width]
        self._is_long = self.width > 1 and len(self.even_rows) > ROWS_TO_TELL
        self._columns = list(zip(*(row for row in body if len(row) == self.width), strict=True))
        # Nearly all, since classes such as 0 to 9 and A to Z are text.
        margins = (sum(map(is_value, c)) - 0.9 * sum(map(bool, c)) for c in self._columns)
        self._numeric = {at for at, margin in enumerate(margins) if margin > 0}
        self._values = {cell for at in self._numeric for cell in self._columns[at]}
        # Whole numbers may be classes, and then so may any word above them.
        is_whole = not any(number % 1 for number in numbers_among(self._values))
        self._may_be_classes = is_whole and (self.width == 1 or self._by_position)
        header, self.doubt, start = self._find_header() if body else (None, None, 0)
        if header is not None:
            is_short = len(header) < self.width and any(self._columns[-1])  # R omits the first.
            header = [*[""] * is_short, *header, *[""] * self.width][: self.width]
        self.header, self.lines = header, (0, *ends)[start]
        self.rows = [row for row in self._rows[start:] if len(row) == self.width and any(row)]

    def spaces_separate(self) -> bool:
        """Otherwise the lines are one column of names with spaces in them, such as "Nova 10"."""
        texts = [cell for row in self.rows for cell in row]
        if self.header is None:
            is_table = names.looks_like_ids([row[0] for row in self.rows])
        else:
            has_scores = len(self._numeric) > 1 and any(n % 1 for n in numbers_among(texts))
            is_table = has_scores or self._is_named(self.header)
        asks_later = any(re.match(r"column(?!1$)[\d\[*?]", name) for name in self._hints.names)
        return self.width > 1 and (is_table or asks_later or all(map(is_number, texts)))

    def _find_header(self) -> tuple[Row | None, Doubt | None, int]:
        """The header if there is one, any doubt about that, and the first row of data."""
        filled = [at for at, row in enumerate(self._rows) if any(row)]
        start = next(filter(self._could_be_data, filled), len(self._rows))
        above = {at: self._uncommented(self._rows[at]) for at in filled if at < start}
        top = next((at for at, row in above.items() if row is self._rows[at]), start)
        fitting = [at for at, row in above.items() if self._fits(row)]
        for at in [at for at in fitting if self._is_named(above[at])][-1:]:
            return above[at], None, at + 1
        for at in fitting[-1:] if self._numeric else []:
            if top == start or not self._may_be_classes:
                return above[at], None, at + 1
            listed = all(self._hints.classes & set(each) for each in (above[at], self._values))
            if listed or any(top <= each < at for each in fitting):
                return None, None, top
            # Several words of one line would hardly all be classes that never occur again.
            is_sure = self._hints.classes or (self._is_long and not any(map(is_value, above[at])))
            return above[at], None if is_sure else Doubt(above[at], above_numbers=True), at + 1

        has_width = start < len(self._rows) and len(self._rows[start]) == self.width
        is_header, is_sure = self._judge(start) if has_width else (False, True)
        doubt = None if is_sure or self._by_position else Doubt(self._rows[start])
        if is_header and (is_sure or doubt):
            return self._rows[start], doubt, start + 1
        # Among words, only a header shows that the lines above it are titles.
        return None, doubt, start if self._numeric and start < len(self._rows) else top

    def _judge(self, at: int) -> tuple[bool, bool]:
        """Whether the first row that could be data is a header, and whether that is sure."""
        row = self._rows[at]
        for_header, for_data = self._votes(row, self._rows[at + 1 :])
        numbers = [row[column] for column in sorted(self._numeric) if is_value(row[column])]
        if any(map(self._is_wanted, row)):
            return True, True
        if not self._numeric:
            return for_header >= for_data, for_header != for_data
        # Numbers are a header, like pandas's 0,1,2, only where they are unlike those below.
        may_name = len({n for n in numbers if re.fullmatch(r"-?\d+(\.0)?", n)}) == len(numbers)
        is_listed = self._hints.classes.issuperset(set(row).union(*self._columns))
        if is_listed or not (may_name and any(row[c] for c in self._numeric)):
            return False, True
        below = [cell for c in self._numeric if is_value(row[c]) for cell in self._columns[c]]
        counts = numbers == list(map(str, range(len(numbers))))
        unlike = all(map(is_integer, numbers)) and not any(map(is_integer, below))
        are_shares = [all(0 <= n <= 1 for n in numbers_among(each)) for each in (numbers, below)]
        beyond = len(numbers) > 1 and are_shares == [False, True]
        if beyond or ((counts or unlike) and (for_header or len(numbers) < len(self._numeric))):
            return True, bool(for_header) or self._is_long or not self._may_be_classes
        if for_data or not (unlike or (counts and self._is_csv and len(numbers) == self.width)):
            return False, True
        return unlike and (counts or len(numbers) > 2), False

    def _votes(self, row: Row, later: Sequence[Row]) -> tuple[int, int]:
        """The words that speak for a header, being usual there, and for data, since they recur."""
        words = [c for at, c in enumerate(row) if c and not (at in self._numeric and is_value(c))]
        classes = self._hints.classes.union(*later)
        votes = [names.is_usual_in_header(word) - (word in classes) for word in words]
        return votes.count(1), votes.count(-1)

    def _is_wanted(self, cell: str) -> bool:
        return bool(cell) and any(names.matches(name, cell) for name in self._wanted - {"*"})

    def _is_named(self, row: Row) -> bool:
        return any(self._is_wanted(c) or names.is_usual_in_header(c) for c in filter(None, row))

    def _could_be_data(self, at: int) -> bool:
        """Also for a row that has lost some cells, which must fail and not pass for a title."""
        row = self._rows[at]
        is_comment, has_width = row is not self._uncommented(row), len(row) == self.width
        pairs = list(zip(row, self._columns, strict=True)) if has_width else []
        numbers = [pairs[c] for c in self._numeric if has_width and row[c]]
        # True and False are values, but above numbers they name two classes.
        alike = sum(is_value(c) for c, below in numbers if is_number(c) or not is_number(below[-1]))
        if alike * 2 > len(self._numeric):
            return True
        if pairs and not self._numeric and all(cell or not all(below) for cell, below in pairs):
            return not (is_comment and self._is_named(self._uncommented(row)))
        recurs = not self._is_named(row) and self._votes(row[:1], self._rows[at + 1 :])[1] > 0
        lacks_numbers = has_width and bool(self._numeric and row[0]) and not numbers
        mostly_numbers = len([*numbers_among(row)]) * 2 > sum(map(bool, row))
        return not is_comment and (recurs or lacks_numbers or mostly_numbers)

    def _uncommented(self, row: Row) -> Row:
        """`np.savetxt` puts "# " before its header."""
        if row[0] == "#" and len(row) != self.width:
            return row[1:] or [""]
        return [row[0][1:].strip(), *row[1:]] if row[0].startswith("# ") else row

    def _fits(self, row: Row) -> bool:
        """Whether a row could name the columns. The first may go unnamed if it is an index."""
        used, first = [at for at, c in enumerate(self._columns) if any(c)], self._columns[0]
        is_short = len(row) <= used[-1] and (len(row) > 1 or 0 in self._numeric)
        may_repeat = not row[0] and (self._is_named(row) or len(self._numeric) > 1)
        has_index = may_repeat or (len(set(first)) == len(first) and (is_short or not row[0]))
        return not any(row[self.width :]) and sum(map(bool, row)) + has_index >= len(used)
