"""Tables as GitHub's Markdown, in which every name stays text."""

import re
from collections.abc import Iterable

from hitrate._views.tables import Table
from hitrate._views.terminal import SIDES

# Inline markup, what would become a link, and what would start a list or a heading's underline.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$@]|:(?=\S)|(?<=www)\.|^[-+=](?!\d)|(?<=\d)[.)](?= )", re.I)


def as_markdown(title: str, tables: Iterable[Table]) -> str:
    blocks = [f"# {_escape(title)}"]
    for table in (table for table in tables if not table.folded):
        blocks += [f"## {_escape(table.title)}"] * bool(table.title)
        blocks += [_grid(table), *map(_escape, table.notes)]
    return "\n\n".join(blocks) + "\n"


def _grid(table: Table) -> str:
    from terminaltables3 import GithubFlavoredMarkdownTable

    header = table.header or [""] * len(table.align)
    rows = [header, *([cell.text for cell in row] for row in table.rows)]
    grid = GithubFlavoredMarkdownTable([list(map(_escape, row)) for row in rows])
    grid.justify_columns = {at: SIDES[side] for at, side in enumerate(table.align)}
    return str(grid.table)


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split("\n")))
