"""`--misses`: the rows that a model got wrong, as CSV."""

import csv

import numpy as np

from hitrate._counting.misses import Missed, Misses
from hitrate._inputs.options import Options
from hitrate._inputs.text import Text
from hitrate._views.drafts import Draft

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def misses_to(file: Draft, options: Options, id: str | None) -> Misses:
    """Write the header, and return an accumulator that writes each batch's misses."""
    writer = csv.writer(file)
    more = [_cell(id)] * (id is not None) + ["confidence"] * bool(options.scores)
    writer.writerow(["row", "label", "prediction", *more])

    def write(missed: Missed) -> None:
        columns = [missed.rows.tolist(), _cells(missed.labels), _cells(missed.predictions)]
        if missed.ids is not None:
            columns.append(_cells(missed.ids))
        if missed.confidences is not None:
            columns.append([f"{share:.7g}" for share in missed.confidences.tolist()])
        writer.writerows(zip(*columns, strict=True))

    return Misses(options, write)


def _cells(classes: Text) -> list[str]:
    cells: list[str] = np.asarray(Text(classes.codes, list(map(_cell, classes.words)))).tolist()
    return cells


def _cell(label: float | str | None) -> str:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(label, str) and label.lstrip(" ").startswith(_FORMULA_STARTS)
    return "" if label is None else f"'{label}" if is_formula else str(label)
