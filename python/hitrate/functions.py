"""Keras's accuracy functions.

Each returns one float32 per row: 1 for a hit, 0 for a miss and NaN for an ignored row, so
`np.nanmean` gives the accuracy.
"""

from functools import lru_cache
from typing import Any

from hitrate._counting.model_compile import refuse_model_compile
from hitrate._figures.values import Hits
from hitrate._inputs.checks import IgnoredIds, Ties
from hitrate._inputs.dtypes import ArrayLike
from hitrate._running.measure import Measure
from hitrate._scoring.rule import Labels, Predictions
from hitrate.errors import InputError

# Checking the options takes longer than scoring a small batch.
_cached_measure = lru_cache(maxsize=64, typed=True)(Measure)


def categorical_accuracy(
    y_true: ArrayLike, y_pred: ArrayLike, *, axis: int = -1, ignore_class: IgnoredIds = None
) -> Hits:
    """For each row, whether `argmax(y_true) == argmax(y_pred)`.

    Args:
        y_true: One-hot or soft labels, in `y_pred`'s shape.
        y_pred: A score for each class.
        axis: The class axis of both arguments; 1 for NCHW.
        ignore_class: A label, or several, whose rows give NaN. A row of zeros has the label -1.

    >>> categorical_accuracy([[0, 0, 1], [0, 1, 0]], [[0.1, 0.9, 0.8], [0.05, 0.95, 0]])
    array([0., 1.], dtype=float32)
    """
    return _hits(y_true, y_pred, "one_hot", "scores", ignore_class, axis=axis)


def sparse_categorical_accuracy(
    y_true: ArrayLike, y_pred: ArrayLike, *, axis: int = -1, ignore_class: IgnoredIds = None
) -> Hits:
    """For each row, whether `y_true == argmax(y_pred)`.

    Args:
        y_true: Class ids, in `y_pred`'s shape less the class axis.
        y_pred: A score for each class.
        axis: The class axis of `y_pred`; 1 for NCHW.
        ignore_class: A label, or several, whose rows give NaN.

    >>> sparse_categorical_accuracy([1, -100], [[0.2, 0.8], [0.9, 0.1]], ignore_class=-100)
    array([ 1., nan], dtype=float32)
    """
    return _hits(y_true, y_pred, "ids", "scores", ignore_class, axis=axis)


def top_k_categorical_accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int = 5,
    *,
    axis: int = -1,
    ignore_class: IgnoredIds = None,
    ties: Ties = "first",
) -> Hits:
    """For each row, whether its one-hot label is among the `k` largest scores.

    Args:
        y_true: One-hot or soft labels, in `y_pred`'s shape.
        y_pred: A score for each class.
        k: How many of the largest scores count.
        axis: The class axis of both arguments; 1 for NCHW.
        ignore_class: A label, or several, whose rows give NaN. A row of zeros has the label -1.
        ties: Who wins a tie: the lower index with "first", and the label with "optimistic".
    """
    return _hits(y_true, y_pred, "one_hot", "scores", ignore_class, k=k, axis=axis, ties=ties)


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
    """For each row, whether its class id is among the `k` largest scores.

    Args:
        y_true: Class ids, in `y_pred`'s shape less the class axis.
        y_pred: A score for each class.
        k: How many of the largest scores count.
        from_sorted_ids: Whether `y_pred` holds class ids from best to worst, in place of scores.
        axis: The class axis of `y_pred`; 1 for NCHW.
        ignore_class: A label, or several, whose rows give NaN.
        ties: Who wins a tie: the lower index with "first", and the label with "optimistic".
    """
    options = {"k": k, "from_sorted_ids": from_sorted_ids, "axis": axis, "ties": ties}
    return _hits(y_true, y_pred, "ids", "scores", ignore_class, **options)


def binary_accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    threshold: float | None = None,
    *,
    ignore_class: IgnoredIds = None,
) -> Hits:
    """For each element, whether `y_true == (y_pred > threshold)`.

    Args:
        y_true: Labels of 0 or 1.
        y_pred: The positive class's score for each label.
        threshold: A score above it is positive; pass 0 for logits. Without it the scores must be
            probabilities, and are cut at 0.5.
        ignore_class: A label, or several, whose elements give NaN.
    """
    return _hits(y_true, y_pred, "ids", "binary", ignore_class, threshold=threshold)


def _hits(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: Labels,
    predictions: Predictions,
    ignore_class: Any,
    **options: Any,
) -> Hits:
    try:
        measure = _cached_measure(labels, predictions, ignore_class, **options)
    except TypeError:  # An option is a list, which is no key, or is wrong, and then fails again.
        measure = Measure(labels, predictions, ignore_class, **options)
    try:
        return measure.hits(y_true, y_pred).view(Hits)
    except InputError:
        # Keras tries a metric on made-up labels, which are not to blame.
        refuse_model_compile(y_pred)
        raise
