"""`--misses`: the rows that a model got wrong, as CSV."""

import csv
from typing import Any, TextIO

import numpy as np

from hitrate import _core
from hitrate._arrays import Array, ArrayLike
from hitrate.evaluator import Evaluator

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class MissWriter(Evaluator):
    """An evaluator that also writes each batch's misses. Batches must come in row order."""

    def __init__(self, file: TextIO, **options: Any) -> None:
        super().__init__(**options)
        self._rows = 0
        self._writer = csv.writer(file)
        self._writer.writerow(["row", "label", "prediction"])

    def update_state(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> None:
        super().update_state(y_true, y_pred, sample_weight)
        with self._reader.read(y_true, y_pred) as batch:
            outcomes = batch.scorer.outcomes(batch.y_true, batch.y_pred, sample_weight)
        labels, predictions = outcomes.reshape(-1, 2).T
        missed = np.flatnonzero((labels != predictions) & (labels != _core.IGNORED))
        classes = self._reader.classes or batch.words
        self._writer.writerows(
            zip(
                (missed + self._rows).tolist(),
                _cells(labels[missed], classes),
                _cells(predictions[missed], classes),
                strict=True,
            )
        )
        self._rows += len(labels)


def _cells(positions: Array, classes: list[Any] | None) -> list[str]:
    distinct, codes = np.unique(positions, return_inverse=True)
    cells = [
        "" if at == _core.NO_CLASS else _cell(classes[at] if classes else at)
        for at in distinct.tolist()
    ]
    return list(np.array(cells, object)[codes])


def _cell(label: int | str) -> str:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(label, str) and label.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{label}" if is_formula else str(label)
