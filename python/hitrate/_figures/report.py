"""Every figure of a report, derived from its counts when it is first read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitrate._figures.confusion import Cells
from hitrate._figures.statistics import wilson
from hitrate._inputs.checks import Label, check_positive
from hitrate._inputs.dtypes import Array
from hitrate.errors import InputValueError


class Confused(NamedTuple):
    """A mistake, and the number or weight of the rows that made it."""

    label: Label
    prediction: Label
    amount: float


@dataclass(frozen=True, eq=False, repr=False)
class ReportFigures:
    """The data of a `hitrate.Report`, which documents the public part.

    Attributes:
        correct, predicted: For each class, the weight of its hits, and of the rows that predict it.
        in_means: Whether each class takes part in the means.
        effective_size: The number of unweighted rows that would give the same precision.
        cells: The confusion matrix, if it was counted.
    """

    accuracy: float
    top_k: dict[int, float]
    count: int
    hits: int
    ignored: int
    nan_rows: int
    classes: Sequence[Label]
    support: Array
    weighted: bool
    independent: bool
    correct: Array
    predicted: Array
    in_means: Array
    effective_size: float
    cells: Cells | None

    @cached_property
    def recall(self) -> Array:
        """For each class, the share of its rows that are hits. This is per-class accuracy."""
        return _ratios(self.correct, self.support)

    @cached_property
    def precision(self) -> Array:
        """For each class, the share of the rows that predict it which are hits."""
        return _ratios(self.correct, self.predicted)

    @cached_property
    def f1(self) -> Array:
        """For each class, the harmonic mean of its recall and its precision."""
        return _ratios(2 * self.correct, self.support + self.predicted)

    @cached_property
    def iou(self) -> Array:
        """For each class, its hits over the rows that have it as their label or prediction."""
        return _ratios(self.correct, self.support + self.predicted - self.correct)

    @cached_property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur as a label."""
        return _mean(self.recall[self.support > 0])

    @cached_property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that occur as a label or a prediction, less ignored ones."""
        return _mean(self.f1[self.in_means])

    @cached_property
    def mean_iou(self) -> float:
        """The mean IoU of the same classes as `macro_f1`."""
        return _mean(self.iou[self.in_means])

    @cached_property
    def confusion(self) -> Array | None:
        """Labels down and predictions across, or None without `confusion=True`."""
        return None if self.cells is None else self.cells.matrix()

    def most_confused(self, n: int = 10) -> list[Confused]:
        """The most frequent mistakes, each as (label, prediction, amount).

        Args:
            n: How many to list. The largest comes first.
        """
        if self.cells is None:
            fact = "most_confused needs the confusion matrix."
            raise InputValueError("option", fact, "Pass {confusion}.")
        labels, predictions, amounts = self.cells.pairs
        mistakes = np.flatnonzero(labels != predictions)
        order = np.lexsort((predictions[mistakes], labels[mistakes], -amounts[mistakes]))
        return [
            Confused(self.classes[labels[at]], self.classes[predictions[at]], amounts[at].item())
            for at in mistakes[order[: check_positive(n, "n")]]
        ]

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Wilson's interval for `accuracy`; with weights, on Kish's effective sample size.

        It is NaN where rows had several axes, since a sequence's tokens are not independent.

        Args:
            level: The confidence level, between 0 and 1.
        """
        return wilson(self.accuracy, self.effective_size if self.independent else 0, level)


def worst_first(report: ReportFigures) -> Array:
    """The positions of the classes in the means: by recall, and then the largest first."""
    positions = np.flatnonzero(report.in_means)
    return positions[np.lexsort((-report.support[positions], report.recall[positions]))]


def _ratios(parts: Array, wholes: Array) -> Array:
    ratios = np.full(len(parts), np.nan)
    np.divide(parts, wholes, out=ratios, where=wholes > 0)
    return ratios


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else math.nan
