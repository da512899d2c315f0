"""`Report`: what `evaluate` found."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from hitrate._figures.confusion import Cells, Pairs
from hitrate._figures.report import ReportFigures
from hitrate._inputs import extras
from hitrate._views.report import describe_report
from hitrate._views.shown import FORMAT_KEY, RESULT_FORMAT, Shown, saved_figures
from hitrate._views.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Report"]

_PUBLIC_FIGURES = (
    *("accuracy", "top_k", "count", "hits", "ignored", "nan_rows", "classes", "support"),
    *("recall", "precision", "f1", "iou", "balanced_accuracy", "macro_f1", "mean_iou"),
    *("weighted", "independent"),
)


class Report(ReportFigures, Shown):
    """What `evaluate` found. Print it for a table. Ratios are weighted, and NaN where undefined.

    Attributes:
        accuracy: The share of rows whose first largest score is their label's.
        top_k: A dict from each k to the share of rows whose label is among the k largest scores.
        count: The number of rows that were counted.
        hits: The number of those that were right.
        ignored: The number of rows left out, by `ignore_class` or a weight of 0.
        nan_rows: The number of counted rows with a NaN score. They are misses.
        classes: The class of each entry in the per-class arrays, such as `recall`.
        support: The rows of each class: integers, or their weight if `weighted`.
        weighted: Whether any rows had weights.
        independent: False where rows had several axes, like tokens or pixels.
    """

    def _named_figures(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in _PUBLIC_FIGURES}
        figures |= {"classes": list(self.classes), "interval": self.interval()}
        mistakes = self.cells and [mistake._asdict() for mistake in self.most_confused()]
        return figures | {"confusion": self.cells and self.cells.rows(), "most_confused": mistakes}

    def plot(self) -> "Figure":
        """A Matplotlib figure of each class's recall, and of the confusion matrix if counted."""
        view = extras.load("hitrate._views.plot", "matplotlib", "plot", "Report.plot()")
        figure: Figure = view.plot(self)
        return figure

    def __repr__(self) -> str:
        classes = len(self.classes)
        return f"<Report accuracy={self.accuracy:.6g} count={self.count} classes={classes}>"

    def __getstate__(self) -> dict[str, Any]:
        figures = {name: value for name, value in vars(self).items() if name != "confusion"}
        return {
            FORMAT_KEY: RESULT_FORMAT,
            **figures,
            "cells": self.cells and tuple(self.cells.pairs),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        figures = saved_figures(saved) if FORMAT_KEY in saved else _from_format_1(saved)
        cells = figures["cells"] and Cells(len(figures["classes"]), Pairs(*figures["cells"]))
        vars(self).update(figures, cells=cells)

    def _tables(self) -> Iterable[Table]:
        return describe_report(self)


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """It held every figure, which is kept as it is, but not the per-class counts behind them."""
    renamed = {"_in_means": "in_means", "_effective_size": "effective_size", "_confusion": "cells"}
    figures = {renamed.get(name, name): each for name, each in saved.items() if name != "confusion"}
    correct = np.nan_to_num(saved["recall"]) * saved["support"]
    with np.errstate(invalid="ignore"):
        predicted = np.where(np.isnan(saved["precision"]), 0, correct / saved["precision"])
    return figures | {"correct": correct, "predicted": predicted}
