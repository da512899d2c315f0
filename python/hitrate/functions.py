"""Keras's accuracy functions.

Each returns one float32 per row: 1 for a hit, 0 for a miss and NaN for an ignored row, so
`np.nanmean` gives the accuracy. The options are those of the metric of the same name.
"""

from functools import lru_cache
from typing import Any

from hitrate._arrays import ArrayLike
from hitrate._options import IgnoredIds, Ties
from hitrate._results import Hits
from hitrate._scorer import Scorer
from hitrate.metrics import (
    BinaryAccuracy,
    CategoricalAccuracy,
    SparseCategoricalAccuracy,
    SparseTopKCategoricalAccuracy,
    TopKCategoricalAccuracy,
)


def categorical_accuracy(
    y_true: ArrayLike, y_pred: ArrayLike, *, axis: int = -1, ignore_class: IgnoredIds = None
) -> Hits:
    """For each row, whether `argmax(y_true) == argmax(y_pred)`.

    >>> categorical_accuracy([[0, 0, 1], [0, 1, 0]], [[0.1, 0.9, 0.8], [0.05, 0.95, 0]])
    array([0., 1.], dtype=float32)
    """
    return _hits(CategoricalAccuracy, y_true, y_pred, ignore_class=ignore_class, axis=axis)


def sparse_categorical_accuracy(
    y_true: ArrayLike, y_pred: ArrayLike, *, axis: int = -1, ignore_class: IgnoredIds = None
) -> Hits:
    """For each row, whether `y_true == argmax(y_pred)`.

    >>> sparse_categorical_accuracy([1, -100], [[0.2, 0.8], [0.9, 0.1]], ignore_class=-100)
    array([ 1., nan], dtype=float32)
    """
    return _hits(SparseCategoricalAccuracy, y_true, y_pred, ignore_class=ignore_class, axis=axis)


def top_k_categorical_accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int = 5,
    *,
    axis: int = -1,
    ignore_class: IgnoredIds = None,
    ties: Ties = "first",
) -> Hits:
    """For each row, whether its one-hot label is among the `k` largest scores."""
    options = {"k": k, "axis": axis, "ties": ties}
    return _hits(TopKCategoricalAccuracy, y_true, y_pred, ignore_class=ignore_class, **options)


def sparse_top_k_categorical_accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int = 5,
    from_sorted_ids: bool = False,
    *,
    axis: int = -1,
    ignore_class: IgnoredIds = None,
    ties: Ties = "first",
) -> Hits:
    """For each row, whether its class id is among the `k` largest scores."""
    options = {"k": k, "from_sorted_ids": from_sorted_ids, "axis": axis, "ties": ties}
    return _hits(
        SparseTopKCategoricalAccuracy, y_true, y_pred, ignore_class=ignore_class, **options
    )


def binary_accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    threshold: float | None = None,
    *,
    ignore_class: IgnoredIds = None,
) -> Hits:
    """For each element, whether `y_true == (y_pred > threshold)`."""
    return _hits(BinaryAccuracy, y_true, y_pred, ignore_class=ignore_class, threshold=threshold)


def _hits(metric: Any, y_true: ArrayLike, y_pred: ArrayLike, **options: Any) -> Hits:
    try:
        scorer = _cached_scorer(metric, **options)
    except TypeError:  # An option is a list, which is no key, or is wrong, and then fails again.
        scorer = _scorer(metric, **options)
    return scorer.hits(y_true, y_pred).view(Hits)


def _scorer(metric: Any, **options: Any) -> Scorer:
    scorer: Scorer = metric(**options)._scorer
    return scorer


# Checking the options takes longer than scoring a small batch.
_cached_scorer = lru_cache(maxsize=64, typed=True)(_scorer)
