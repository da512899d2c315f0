"""Tables as aligned plain text."""

import textwrap
import unicodedata
from collections.abc import Iterable

from hitrate._views.tables import LONGEST_NAME, Table, shorten

LINE_LENGTH = 80
SIDES = {"<": "left", ">": "right"}


def as_text(tables: Iterable[Table]) -> str:
    return "\n\n".join("\n".join(_lines(table)) for table in tables if not table.folded)


def _lines(table: Table) -> list[str]:
    from terminaltables3 import AsciiTable  # Only a result that is printed pays for the import.

    # The library would count a combining accent as a character of its own.
    rows = [[unicodedata.normalize("NFC", cell.text) for cell in row] for row in table.rows]
    if table.header:  # A table with a header holds class names, which may be of any length.
        rows = [[shorten(text, LONGEST_NAME) for text in row] for row in (table.header, *rows)]
    grid = AsciiTable(rows)
    grid.outer_border = grid.inner_column_border = grid.inner_heading_row_border = False
    grid.padding_left, grid.padding_right = 0, 2
    grid.justify_columns = {at: SIDES[side] for at, side in enumerate(table.align)}
    lines = [table.title] if table.title else []
    lines += map(str.rstrip, grid.table.splitlines())
    return lines + [textwrap.fill(note, LINE_LENGTH) for note in table.notes]
