"""Tables as an HTML fragment that needs no script, font or other file."""

import math
from collections.abc import Iterable

from hitrate._views.tables import Cell, Table

# Text takes the page's colour and every fill is translucent, which suits light and dark themes.
# `div.hitrate table` outranks the stripes and alignment that notebooks give to every table.
_STYLE = """
div.hitrate { font: 14px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
div.hitrate > * { margin: 0 0 1.2em; overflow-x: auto; }
div.hitrate p { margin: .3em 0 0; max-width: 46em; opacity: .75; }
div.hitrate summary { cursor: pointer; font-weight: 600; }
div.hitrate table { margin: .3em 0; border: 0; border-collapse: collapse; table-layout: auto;
  width: auto; color: inherit; font: inherit; }
div.hitrate table tbody tr:nth-child(n) { background: none; }
div.hitrate table tr :is(th, td) { padding: .15em .6em; border: 0; text-align: right;
  white-space: nowrap; unicode-bidi: isolate; }
div.hitrate table tr th { border-bottom: 1px solid #8888; font-weight: 400; opacity: .75; }
div.hitrate table tr .words { text-align: left; }
div.hitrate .words div { width: max-content; max-width: 24em; white-space: pre-wrap;
  overflow-wrap: anywhere; }
div.hitrate table tr .bar { min-width: 9em; }
div.hitrate > div:first-of-type tr:first-child td:not(:last-child) { font-weight: 700; }
"""
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font-family: system-ui, sans-serif }}
body {{ margin: 2rem auto; padding: 0 1rem; max-width: 60rem }}
h1 {{ font-size: 1.5rem; overflow-wrap: anywhere }}
img {{ display: block; max-width: 100%; border-radius: 4px }}
</style>
<h1>{title}</h1>
{body}
</html>
"""
_BLOCK_END = "</div>\n"
_BLUE = "66 133 244"


def as_html(tables: Iterable[Table]) -> str:
    # The other two classes keep a notebook's MathJax from typesetting names that hold a "$".
    return (
        f'<div class="hitrate tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>\n'
        f"{''.join(map(_block, tables))}</div>"
    )


def _block(table: Table) -> str:
    header = _row("th", map(Cell, table.header), table.align) if table.header else ""
    rows = "".join(_row("td", row, table.align) for row in table.rows)
    notes = "".join(f"<p>{_escape(note)}</p>" for note in table.notes)
    body = f"<table><thead>{header}</thead><tbody>\n{rows}</tbody></table>{notes}"
    title = _escape(table.title)
    if table.folded:
        return f"<details><summary>{title}</summary>{body}</details>\n"
    return f"<div><strong>{title}</strong>{body}{_BLOCK_END}"


def _row(tag: str, row: Iterable[Cell], align: str) -> str:
    cells = (_cell(tag, cell, side) for cell, side in zip(row, align, strict=True))
    return f"<tr>{''.join(cells)}</tr>\n"


def _cell(tag: str, cell: Cell, align: str) -> str:
    text, look = _escape(cell.text), ""
    if align == "<":
        text, look = f"<div>{text}</div>", ' class="words"'
    elif cell.bar is not None:
        fill = f"linear-gradient(90deg, rgb({_BLUE} / .35) {cell.bar:.1%}, #8882 0) padding-box"
        look = f' class="bar" style="background: {fill}"'
    elif cell.shade is not None:
        # The root keeps rare mistakes visible beside the diagonal.
        look = f' style="background: rgb({_BLUE} / {0.6 * math.sqrt(cell.shade):.2f})"'
    return f"<{tag}{look}>{text}</{tag}>"


def _escape(text: str) -> str:
    import html  # Its table of entities takes longer to load than most reports to count.

    return html.escape(text)


def as_page(title: str, fragment: str, picture: str = "", missing: str = "") -> str:
    """A whole document around what `as_html` gave, with a picture's URL or why there is none."""
    figure = f'<img alt="Plots of this page\'s figures" src="{picture}">' if picture else ""
    remark = f"<p><small>{_escape(missing)}</small></p>" if missing else ""
    headline, _, details = fragment.partition(_BLOCK_END)
    body = f"{headline}{_BLOCK_END}{figure}{details}{remark}"
    return _PAGE.format(title=_escape(title), body=body)
