"""The five functions, on tensors. Each gives 1 or 0 for each row, as Keras's own do.

A bad label raises, or inside a compiled step makes its row NaN. They have no `ignore_class`, since
Keras takes the mean of all that they return.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import keras

from hitrate import functions as plain
from hitrate._inputs.checks import Ties
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.frameworks import Tensor
from hitrate._running.measure import Measure
from hitrate._scoring.rule import Labels, Predictions
from hitrate._scoring.tensors import sums
from hitrate.keras._backend import get_keras_mask, in_symbolic_scope, ops
from hitrate.keras._shapes import check_shapes
from hitrate.keras._tensors import as_tensor

F = TypeVar("F", bound=Callable[..., Tensor])


def _registered(function: F) -> F:
    """Known to saved models, and with the arguments as the plain function explains them."""
    _, arguments, *_ = (getattr(plain, function.__name__).__doc__ or "\n\n").split("\n\n")
    lines = (line for line in arguments.splitlines() if "ignore_class" not in line)
    function.__doc__ = "\n".join([function.__doc__ or "", "", *lines])
    function.__module__ = "hitrate.keras"
    keras.saving.register_keras_serializable("hitrate")(function)
    return function


@_registered
def categorical_accuracy(y_true: ArrayLike, y_pred: ArrayLike, *, axis: int = -1) -> Tensor:
    """For each row, whether its one-hot or soft label has the largest score."""
    return _hits(y_true, y_pred, "one_hot", "scores", axis=axis)


@_registered
def sparse_categorical_accuracy(y_true: ArrayLike, y_pred: ArrayLike, *, axis: int = -1) -> Tensor:
    """For each row, whether its class id has the largest score."""
    return _hits(y_true, y_pred, "ids", "scores", axis=axis)


@_registered
def top_k_categorical_accuracy(
    y_true: ArrayLike, y_pred: ArrayLike, k: int = 5, *, axis: int = -1, ties: Ties = "first"
) -> Tensor:
    """For each row, whether its one-hot label is among the `k` largest scores."""
    return _hits(y_true, y_pred, "one_hot", "scores", k=k, axis=axis, ties=ties)


@_registered
def sparse_top_k_categorical_accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    k: int = 5,
    from_sorted_ids: bool = False,
    *,
    axis: int = -1,
    ties: Ties = "first",
) -> Tensor:
    """For each row, whether its class id is among the `k` largest scores."""
    return _hits(
        y_true, y_pred, "ids", "scores", k=k, from_sorted_ids=from_sorted_ids, axis=axis, ties=ties
    )


@_registered
def binary_accuracy(y_true: ArrayLike, y_pred: ArrayLike, threshold: float | None = None) -> Tensor:
    """For each element, whether `y_true == (y_pred > threshold)`."""
    return _hits(y_true, y_pred, "ids", "binary", threshold=threshold)


def _hits(
    y_true: ArrayLike, y_pred: ArrayLike, labels: Labels, predictions: Predictions, **options: Any
) -> Tensor:
    scorer, mask = Measure(labels, predictions, None, **options).scorer, get_keras_mask(y_pred)
    y_true, y_pred = as_tensor(y_true, "y_true"), as_tensor(y_pred, "y_pred")
    check_shapes(scorer, y_true, y_pred)
    hits, faults = sums.hit_rows(ops, scorer.rule, y_true, y_pred, mask)
    hits = ops.cast(hits, "float32")
    is_eager = ops.is_concrete(hits) and not in_symbolic_scope()
    for fault, rows in faults.items():
        if not is_eager:
            hits = ops.where(rows, math.nan, hits)
        elif ops.total(rows) > 0:
            count = ops.to_numpy(ops.total(rows)).item()
            raise sums.fault_error(fault, count, scorer.rule, "the function").worded(scorer.wording)
    return hits
