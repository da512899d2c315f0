"""Every figure of a report, derived from its counts when it is first read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from hitrate._figures.classes import ClassFigures
from hitrate._figures.confusion import Cells
from hitrate._figures.loss import Calibration, Fit
from hitrate._figures.spread import Spread
from hitrate._figures.statistics import wilson, wilson_each
from hitrate._inputs.checks import Label, check_positive, must
from hitrate._inputs.dtypes import Array
from hitrate._inputs.keys import Key
from hitrate.errors import InputValueError, listed


class Confused(NamedTuple):
    """A mistake, and the number or weight of the rows that made it."""

    label: Label
    prediction: Label
    amount: float


@dataclass(frozen=True, eq=False, repr=False)
class ReportFigures(ClassFigures):
    """The data of a `hitrate.Report`, which documents the public part.

    The defaults serve reports that were pickled before there were those fields.

    Attributes:
        effective_size: The number of unweighted rows that would give the same precision.
        cells: The confusion matrix, if it was counted.
        images: Whether the rows look like the pixels of masks.
        exact_samples: The number of samples without a miss.
        spreads: Those of the `report_quantities`, over the samples or the clusters.
    """

    accuracy: float
    top_k: dict[int, float]
    count: int
    hits: int
    ignored: int
    nan_rows: int
    independent: bool
    effective_size: float
    cells: Cells | None
    images: bool = True
    samples: int | None = None
    exact_samples: int = 0
    clusters: int | None = None
    spreads: Array | None = None
    fit: Fit | None = None
    groups: Mapping[Key, Any] | None = None

    @property
    def loss(self) -> float | None:
        """The mean cross-entropy in nats. It and the next four are None without `scores`."""
        return self.fit and self.fit.loss

    @property
    def perplexity(self) -> float | None:
        """The exponential of the loss."""
        return self.fit and self.fit.perplexity

    @property
    def brier(self) -> float | None:
        """The squared error of the probabilities, summed over classes, and halved for two."""
        return self.fit and self.fit.brier

    @property
    def ece(self) -> float | None:
        """The expected calibration error: the mean gap between confidence and accuracy by bin."""
        return self.fit and self.fit.ece

    @cached_property
    def calibration(self) -> Calibration | None:
        """The arrays `count`, `confidence` and `accuracy`, with an entry for each bin."""
        return self.fit and self.fit.calibration(self.weighted)

    @property
    def infinite_loss_rows(self) -> int | None:
        """The number of rows that give their label a probability of 0."""
        return self.fit and self.fit.infinite_rows

    @property
    def exact_match(self) -> float:
        """The share of samples whose counted rows are all hits. Those with none are left out."""
        if self.independent:
            return self.hits / self.count if self.count else math.nan
        return self.exact_samples / self.samples if self.samples else math.nan

    @property
    def worst_group(self) -> Key | None:
        """The value of `by` with the lowest accuracy, or None if no group has rows."""
        return next((key for key, group in (self.groups or {}).items() if group.count), None)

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

    @overload
    def interval(
        self, level: float = ..., *, of: Literal["accuracy", "loss"] = ..., k: int = ...
    ) -> tuple[float, float]: ...
    @overload
    def interval(self, level: float = ..., *, of: Literal["recall"]) -> tuple[Array, Array]: ...
    def interval(self, level: float = 0.95, *, of: str = "accuracy", k: int = 1) -> Any:
        """A confidence interval, as (low, high). The table says why, where it is NaN.

        It takes the samples, or the clusters if there are any, to be independent of each other.

        Args:
            level: The confidence level, between 0 and 1.
            of: "accuracy", "loss", or "recall", whose ends are arrays with an entry for each class.
                Those are NaN unless the rows are plain and unweighted.
            k: One of the report's values of k, for the interval of that top-k accuracy.
        """
        depths = [1, *(each for each in self.top_k if each > 1)]
        if check_positive(k, "k") > 1 and of != "accuracy":
            raise must("k", "be 1 for anything but the accuracy", k)
        if k not in depths:
            raise must("k", f"be one that was counted ({listed(depths)})", k)
        if of == "accuracy":
            share = self.top_k[k] if k > 1 else self.accuracy
            if self.independent:
                return wilson(share, self.effective_size, level)
            spread = Spread.at(self.spreads, depths.index(k))
            return spread.share_interval(share, self.effective_size, level)
        if of == "recall":
            is_plain = self.independent and not self.weighted
            return wilson_each(self.recall, self.support * is_plain, level)
        check_has_loss(of, self.fit is not None, "'accuracy', 'loss' or 'recall'")
        return Spread.at(self.spreads, -1).loss_interval(level)


def check_has_loss(of: str, has_loss: bool, choices: str) -> None:
    """For an interval whose `of` can only be "loss" by now."""
    if of != "loss":
        raise must("of", f"be {choices}", of)
    if not has_loss:
        fact = "There is no loss to give an interval for."
        raise InputValueError("option", fact, "Pass {scores:logits} or {scores:probabilities}.")


def worst_first(report: ReportFigures) -> Array:
    """The positions of the classes in the means: by recall, and then the largest first."""
    positions = np.flatnonzero(report.in_means)
    return positions[np.lexsort((-report.support[positions], report.recall[positions]))]


def most_missed(report: ReportFigures) -> Array:
    """The same positions, by the weight of each class's misses."""
    positions = worst_first(report)
    return positions[np.argsort((report.correct - report.support)[positions], kind="stable")]
