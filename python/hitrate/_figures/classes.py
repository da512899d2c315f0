"""The figures that follow from each class's labels, predictions and hits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hitrate._figures.confusion import Cells
from hitrate._figures.statistics import ratios
from hitrate._inputs.checks import Label
from hitrate._inputs.dtypes import Array


@dataclass(frozen=True, eq=False, repr=False)
class ClassFigures:
    """Arrays for each class are made when first read, since there may be many groups and classes.

    Attributes:
        pairs: What they are made from, unless `with_sums` gave them.
        ignored_classes: The positions of the classes that `ignore_class` may name.
    """

    classes: Sequence[Label]
    weighted: bool
    pairs: Cells | None
    ignored_classes: Sequence[int]

    def with_sums(self, support: Array, predicted: Array, correct: Array) -> None:
        """Give it the weight of each class's labels, predictions and hits, up to any class."""
        size = len(self.classes)
        if len(support) != size:
            support, predicted, correct = (_resized(x, size) for x in (support, predicted, correct))
        in_means = support + predicted > 0
        for at in self.ignored_classes:
            in_means[at : at + 1] = support[at : at + 1] > 0
        support = support if self.weighted else support.astype(np.int64)
        vars(self).update(support=support, predicted=predicted, correct=correct, in_means=in_means)

    def forgetful(self) -> Self:
        """The same figures, but any arrays that are made for them are not kept in this one."""
        return replace(self) if self.pairs else self

    def _made(self, name: str) -> Array:
        assert self.pairs is not None
        self.with_sums(*self.pairs.per_class())
        made: Array = vars(self)[name]
        return made

    @cached_property
    def support(self) -> Array:
        """For each class, the rows with that label: integers, or their weight if `weighted`."""
        return self._made("support")

    @cached_property
    def predicted(self) -> Array:
        """For each class, the weight of the rows that predict it."""
        return self._made("predicted")

    @cached_property
    def correct(self) -> Array:
        """For each class, the weight of its hits."""
        return self._made("correct")

    @cached_property
    def in_means(self) -> Array:
        """Whether each class takes part in the means: it occurs, and is not ignored."""
        return self._made("in_means")

    @cached_property
    def recall(self) -> Array:
        """For each class, the share of its rows that are hits. This is per-class accuracy."""
        return ratios(self.correct, self.support)

    @cached_property
    def precision(self) -> Array:
        """For each class, the share of the rows that predict it which are hits."""
        return ratios(self.correct, self.predicted)

    @cached_property
    def specificity(self) -> Array:
        """For each class, the share of the other classes' rows that do not predict it."""
        others = _sums_of_others(self.support)
        return ratios((others - (self.predicted - self.correct)).clip(0), others)

    @cached_property
    def f1(self) -> Array:
        """For each class, the harmonic mean of its recall and its precision."""
        return ratios(2 * self.correct, self.support + self.predicted)

    @cached_property
    def iou(self) -> Array:
        """For each class, its hits over the rows that have it as their label or prediction."""
        return ratios(self.correct, self.support + self.predicted - self.correct)

    @cached_property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur as a label."""
        return _mean(self.recall[self.support > 0])

    @cached_property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that occur as a label or a prediction, less ignored ones."""
        return _mean(self.f1[self.in_means])

    @cached_property
    def macro_precision(self) -> float:
        """The mean precision of the same classes. One that is never predicted counts as 0."""
        return _mean(np.nan_to_num(self.precision[self.in_means]))

    @cached_property
    def macro_recall(self) -> float:
        """The mean recall of the same classes. One that is never a label counts as 0."""
        return _mean(np.nan_to_num(self.recall[self.in_means]))

    @cached_property
    def mean_iou(self) -> float:
        """The mean IoU of the same classes as `macro_f1`."""
        return _mean(self.iou[self.in_means])

    @cached_property
    def weighted_f1(self) -> float:
        """The mean F1, with each class weighted by its support."""
        return self._by_support(self.f1)

    @cached_property
    def weighted_precision(self) -> float:
        """The mean precision, with each class weighted by its support."""
        return self._by_support(self.precision)

    @cached_property
    def weighted_recall(self) -> float:
        """The mean recall, with each class weighted by its support. It equals the accuracy."""
        return self._by_support(self.recall)

    @cached_property
    def mcc(self) -> float:
        """Matthews's correlation of labels and predictions, or 0 if either is always the same."""
        labels, predictions, gain = self._beyond_chance()
        spreads = [float((x * _sums_of_others(x)).sum()) for x in (labels, predictions)]
        if not min(spreads):
            return 0.0 if labels.any() else math.nan
        return float(np.clip(gain / math.sqrt(spreads[0]) / math.sqrt(spreads[1]), -1, 1))

    @cached_property
    def kappa(self) -> float:
        """Cohen's kappa: the share of the misses expected by chance that the model avoids."""
        labels, predictions, gain = self._beyond_chance()
        by_chance = float((labels * _sums_of_others(predictions)).sum())
        return min(gain / by_chance, 1.0) if by_chance else math.nan

    def _beyond_chance(self) -> tuple[Array, Array, float]:
        """Each class's share of labels and of predictions, and the accuracy less chance's.

        The rows without a prediction count as predicting a further class.
        """
        total = float(self.support.sum()) or 1.0
        without = 1 - self.predicted.sum() / total
        labels = np.append(self.support / total, 0)
        predictions = np.append(self.predicted / total, without if without > 1e-12 else 0)
        return labels, predictions, float(self.correct.sum() / total - (labels * predictions).sum())

    def _by_support(self, values: Array) -> float:
        total = self.support.sum()
        return float((np.nan_to_num(values) * self.support).sum() / total) if total else math.nan


def _resized(sums: Array, length: int) -> Array:
    return sums[:length] if len(sums) >= length else np.append(sums, np.zeros(length - len(sums)))


def _sums_of_others(values: Array) -> Array:
    others: Array = values.sum() - values
    return others


def _mean(values: Array) -> float:
    return float(np.add.reduce(values)) / len(values) if len(values) else math.nan
