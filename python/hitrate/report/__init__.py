"""`Report`: what `evaluate` found."""

from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hitrate._figures.confusion import Cells, Pairs
from hitrate._figures.loss import Fit
from hitrate._figures.report import ReportFigures
from hitrate._inputs.checks import must
from hitrate._views.figures import data_frame
from hitrate._views.report import describe_report
from hitrate._views.shown import FORMAT_KEY, RESULT_FORMAT, Shown, saved_figures
from hitrate._views.tables import Table
from hitrate.errors import InputValueError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Report"]

_NUMBERS = (
    *("accuracy", "count", "hits", "ignored", "nan_rows", "samples", "clusters", "exact_match"),
    *("balanced_accuracy", "macro_precision", "macro_recall", "macro_f1", "weighted_precision"),
    *("weighted_recall", "weighted_f1", "mean_iou", "mcc", "kappa"),
)
_WITH_SCORES = ("loss", "perplexity", "brier", "ece", "infinite_loss_rows")
_PER_CLASS = ("support", "recall", "precision", "specificity", "f1", "iou")
_MADE_AGAIN = ("confusion", "calibration")
"""Cached figures that a pickle leaves out."""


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
        weighted: Whether any rows had weights.
        independent: False where rows had several axes, like tokens or pixels, or lay in clusters.
        samples: The number of samples with counted rows, or None if the rows are independent.
        clusters: The number of such clusters, or None without `cluster`.
        groups: With `by`, a dict from each value to its own report, with the lowest accuracy first.
    """

    def to_frame(self, of: Literal["classes", "groups"] = "classes") -> Any:
        """A pandas table with a row for each class.

        Args:
            of: "groups" gives a row for each value of `by` instead, worst first.
        """
        if of == "classes":
            columns = {name: getattr(self, name) for name in _PER_CLASS}
            ends = dict(zip(("recall_low", "recall_high"), self.interval(of="recall"), strict=True))
            return data_frame("class", list(self.classes), columns | ends)
        if of != "groups":
            raise must("of", "be 'classes' or 'groups'", of)
        if self.groups is None:
            raise InputValueError("option", "This report has no groups.", "Pass {by}.")
        rows = [group.forgetful()._row() for group in self.groups.values()]
        columns = {name: [row[name] for row in rows] for name in self._row()}
        return data_frame("group", list(self.groups), columns)

    def _row(self) -> dict[str, Any]:
        low, high = self.interval()
        row = {"accuracy": self.accuracy, "low": low, "high": high}
        row |= {f"top_{k}": share for k, share in self.top_k.items() if k > 1}
        figures = {name: getattr(self, name) for name in (*_NUMBERS, *_WITH_SCORES)}
        return row | {name: value for name, value in figures.items() if value is not None}

    def _named_figures(self, with_arrays: bool = True) -> dict[str, Any]:
        names = (*_NUMBERS, "top_k", *_WITH_SCORES, "weighted", "independent")
        figures = {name: getattr(self, name) for name in names}
        figures["interval"] = self.interval()
        figures["top_k_interval"] = {k: self.interval(k=k) for k in self.top_k if k > 1}
        figures["worst_group"] = None if self.worst_group is None else str(self.worst_group)
        figures["loss_interval"] = self.fit and self.interval(of="loss")
        figures["groups"] = self.groups and {
            key: group.forgetful()._named_figures(with_arrays) for key, group in self.groups.items()
        }
        if not with_arrays:
            return figures
        mistakes = self.cells and [mistake._asdict() for mistake in self.most_confused()]
        return figures | {
            "classes": list(self.classes),
            **{name: getattr(self, name) for name in _PER_CLASS},
            "calibration": self.calibration and self.calibration._asdict(),
            "confusion": self.cells and self.cells.rows(),
            "most_confused": mistakes,
        }

    def _title(self) -> str:
        return "Classification report"

    def _tables(self) -> Iterable[Table]:
        return describe_report(self)

    def _draw(self, plots: ModuleType, figure: "Figure") -> None:
        plots.draw_report(figure, self)

    def __repr__(self) -> str:
        classes = len(self.classes)
        return f"<Report accuracy={self.accuracy:.6g} count={self.count} classes={classes}>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            FORMAT_KEY: RESULT_FORMAT,
            **{name: value for name, value in vars(self).items() if name not in _MADE_AGAIN},
            "cells": self.cells and tuple(self.cells.pairs),
            "pairs": self.pairs and tuple(self.pairs.counted()),
            "fit": self.fit and tuple(self.fit),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        figures = saved_figures(saved) if FORMAT_KEY in saved else _from_format_1(saved)
        figures = {"pairs": None, "ignored_classes": [], "fit": None} | figures
        for name in ("cells", "pairs"):
            figures[name] = figures[name] and Cells(len(figures["classes"]), Pairs(*figures[name]))
        figures.setdefault("images", not figures["independent"])
        vars(self).update(figures, fit=figures["fit"] and Fit(*figures["fit"]))


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """It held every figure, which is kept as it is, but not the per-class counts behind them."""
    renamed = {"_in_means": "in_means", "_effective_size": "effective_size", "_confusion": "cells"}
    figures = {renamed.get(name, name): each for name, each in saved.items() if name != "confusion"}
    correct = np.nan_to_num(saved["recall"]) * saved["support"]
    with np.errstate(invalid="ignore", divide="ignore"):
        # A precision of 0 hides how often the class was predicted, unless the matrix tells.
        predicted = np.where(np.isnan(saved["precision"]), 0, correct / saved["precision"])
    if figures["cells"]:
        _, predictions, amounts = figures["cells"]
        predicted = np.bincount(predictions, amounts, len(correct)).astype(float)
    return figures | {"correct": correct, "predicted": predicted}
