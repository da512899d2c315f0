"""Tables as aligned plain text."""

import textwrap
from collections.abc import Iterable
from typing import Literal

from hitrate._views.tables import Table, shorten

LINE_LENGTH = 80
_LONGEST_NAME = 32
_SIDES: dict[str, Literal["l", "r"]] = {"<": "l", ">": "r"}


def as_text(tables: Iterable[Table]) -> str:
    return "\n\n".join("\n".join(_lines(table)) for table in tables if not table.folded)


def _lines(table: Table) -> list[str]:
    from prettytable import PrettyTable  # Only a result that is printed pays for the import.

    rows = [[cell.text for cell in row] for row in table.rows]
    if table.header:  # A table with a header holds class names, which may be of any length.
        rows = [[shorten(text, _LONGEST_NAME) for text in row] for row in (table.header, *rows)]
    grid = PrettyTable(header=False, border=False)
    grid.left_padding_width, grid.right_padding_width = 0, 2
    grid.add_rows(rows)
    for column, side in zip(grid.field_names, table.align, strict=False):
        grid.align[column] = _SIDES[side]
    lines = [table.title] if table.title else []
    lines += map(str.rstrip, grid.get_string().splitlines())
    return lines + [textwrap.fill(note, LINE_LENGTH) for note in table.notes]
