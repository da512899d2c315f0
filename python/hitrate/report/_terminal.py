"""Tables as aligned plain text."""

import textwrap
import unicodedata
from collections.abc import Iterable

from hitrate.report._tables import Table, shorten

_LINE_LENGTH = 80
_LONGEST_NAME = 32


def as_text(tables: Iterable[Table]) -> str:
    return "\n\n".join("\n".join(_lines(table)) for table in tables if not table.folded)


def _lines(table: Table) -> list[str]:
    rows = [[cell.text for cell in row] for row in table.rows]
    if table.header:  # A table with a header holds class names, which may be of any length.
        rows = [[shorten(text, _LONGEST_NAME) for text in row] for row in (table.header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = [table.title] if table.title else []
    lines += ["  ".join(map(_pad, row, table.align, widths)).rstrip() for row in rows]
    return lines + [textwrap.fill(note, _LINE_LENGTH) for note in table.notes]


def _pad(text: str, align: str, width: int) -> str:
    padding = " " * (width - _width(text))
    return text + padding if align == "<" else padding + text


def _width(text: str) -> int:
    """Columns on a terminal, where an accent takes none and a Chinese character two."""
    spacing = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)
