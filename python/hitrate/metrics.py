"""Keras's accuracy metrics: objects that count hits over any number of batches."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hitrate import _core
from hitrate._counting.model_compile import refuse_model_compile
from hitrate._counting.state import Stateful, add_tally, damaged, load_tally
from hitrate._figures.values import Count, Value
from hitrate._inputs.checks import IgnoredIds, Ties, must
from hitrate._inputs.dtypes import FLOATS, ArrayLike
from hitrate._running.measure import Measure
from hitrate._scoring.rule import native_k
from hitrate._tables.order import ColumnOrder
from hitrate.errors import InputTypeError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Metric(Stateful):
    """The base of the six metrics: the weighted share of rows that are hits.

    Any number of threads may update one metric. An update that fails changes nothing.

    Attributes:
        name: The metric's name in logs.
        dtype: The type of `result()`. The counts are exact whatever it is.
    """

    _default_name: str
    _format = 3

    def __init__(self, name: str | None, dtype: "DTypeLike | None", measure: Measure) -> None:
        if not isinstance(name, str | None):
            raise must("name", "be text", name, InputTypeError)
        self.name = name or self._default_name
        self.dtype = _check_dtype(dtype)
        self._measure = measure
        self._tally, self._order = self._no_counts(), ColumnOrder()

    def update_state(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> None:
        """Count a batch.

        Args:
            y_true: The labels, in the form that the metric's class describes.
            y_pred: The scores or predictions, likewise.
            sample_weight: A scalar, or an array that matches the rows' leading axes. A row of
                weight 0 is ignored.
        """
        # On a small batch, the calls in between would take as long as the counting.
        scorer = self._measure.scorer
        if sample_weight is None and (
            scorer.add_if_plain(self._tally, y_true, y_pred)
            or scorer.add_if_plain_tensors(self._tally, y_true, y_pred)
        ):
            return
        self._tally.add(self._measure.tally(y_true, y_pred, sample_weight, self._order))

    def result(self) -> Value:
        """`total / count`, or 0.0 when nothing has been counted."""
        total, count = self._total_and_count()
        return Value(total / count if count else 0.0, self.dtype)

    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> Value:
        """Count a batch as `update_state` does, and return the result over all batches so far."""
        refuse_model_compile(y_pred)
        self.update_state(y_true, y_pred, sample_weight)
        return self.result()

    @property
    def total(self) -> Count | Value:
        """The number of hits, or their weight once weights have been used."""
        return self._total_and_count()[0]

    @property
    def count(self) -> Count | Value:
        """The number of rows counted, or their weight once weights have been used."""
        return self._total_and_count()[1]

    def reset_state(self) -> None:
        self._tally, self._order = self._no_counts(), ColumnOrder()

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype, **self._options()}

    def state_dict(self) -> dict[str, Any]:
        """Everything counted so far, as plain JSON types that later releases can load."""
        state = super().state_dict()
        # Only an order of columns needs the newer format.
        return state if "column_classes" in state["counts"] else {**state, "format": 1}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}={self.result():.6g} count={self.count}>"

    def _total_and_count(self) -> tuple[Count | Value, Count | Value]:
        totals = self._tally.totals()
        (hits, hit_weight), (rows, weight) = totals["top_k"][0], totals["counted"]
        if totals["weighted"]:
            return Value(hit_weight), Value(weight)
        return Count(hits), Count(rows)

    def _no_counts(self) -> _core.Tally:
        return _core.Tally(native_k(self._measure.scorer.rule.k))

    def _options(self) -> dict[str, Any]:
        return copy.deepcopy(self._measure.settings)

    def _merge(self, others: list[Self]) -> None:
        merged, order = self._no_counts(), ColumnOrder(self._order.names)
        for other in others:
            add_tally(merged, other._tally)
            order.adopt(other._order.names)
        add_tally(self._tally, merged)
        self._order.adopt(order.names)

    def _save_counts(self) -> dict[str, Any]:
        counts, names = self._tally.state(), self._order.names
        return {**counts, "column_classes": list(names)} if names else counts

    def _load_counts(self, counts: dict[str, Any]) -> None:
        names = counts["column_classes"]
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise damaged("its column classes are not a list of names")
        if len(set(names)) < len(names):
            raise damaged("its column classes repeat")
        self._tally = load_tally(counts, self._measure.scorer.rule.k)
        self._order = ColumnOrder(names)

    def _migrated(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        if state["format"] == self._format:
            return state
        return {**state, "counts": {**state["counts"], "column_classes": []}}


class CategoricalAccuracy(Metric):
    """The share of rows where `argmax(y_true) == argmax(y_pred)`, for one-hot or soft labels.

    A tie goes to the lower index, and a row with a NaN score is a miss.

    Args:
        name: The metric's name in logs.
        dtype: The type of `result()`, float64 by default. The counts are exact whatever it is.
        axis: The class axis of both arguments; 1 for NCHW.
        ignore_class: A label, or several, whose rows count nowhere. A row of zeros is label -1.

    >>> metric = CategoricalAccuracy()
    >>> metric([[0, 0, 1], [0, 1, 0]], [[0.1, 0.9, 0.8], [0.05, 0.95, 0]])
    0.5
    """

    _kind = "CategoricalAccuracy"
    _default_name = "categorical_accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: "DTypeLike | None" = None,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
    ) -> None:
        super().__init__(name, dtype, Measure("one_hot", "scores", ignore_class, axis=axis))


class SparseCategoricalAccuracy(Metric):
    """The share of rows where `y_true == argmax(y_pred)`, for class ids.

    Args:
        name: The metric's name in logs.
        dtype: The type of `result()`, float64 by default. The counts are exact whatever it is.
        axis: The class axis of `y_pred`; 1 for NCHW.
        ignore_class: A label, or several, whose rows count nowhere, such as -100 or 255.

    >>> metric = SparseCategoricalAccuracy(ignore_class=-100)
    >>> metric([1, -100], [[0.2, 0.8], [0.9, 0.1]])
    1.0
    """

    _kind = "SparseCategoricalAccuracy"
    _default_name = "sparse_categorical_accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: "DTypeLike | None" = None,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
    ) -> None:
        super().__init__(name, dtype, Measure("ids", "scores", ignore_class, axis=axis))


class TopKCategoricalAccuracy(Metric):
    """The share of rows whose one-hot label is among the `k` largest scores.

    Args:
        k: How many of the largest scores count.
        name: The metric's name in logs.
        dtype: The type of `result()`, float64 by default. The counts are exact whatever it is.
        axis: The class axis of both arguments; 1 for NCHW.
        ignore_class: A label, or several, whose rows count nowhere. A row of zeros is label -1.
        ties: With "first" the lower index wins a tie, so k=1 is plain accuracy.
            With "optimistic" the label wins it, as in Keras.

    >>> TopKCategoricalAccuracy(k=2)([[0, 0, 1]], [[0.1, 0.9, 0.8]])
    1.0
    """

    _kind = "TopKCategoricalAccuracy"
    _default_name = "top_k_categorical_accuracy"

    def __init__(
        self,
        k: int = 5,
        name: str | None = _default_name,
        dtype: "DTypeLike | None" = None,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
        ties: Ties = "first",
    ) -> None:
        measure = Measure("one_hot", "scores", ignore_class, k=k, axis=axis, ties=ties)
        super().__init__(name, dtype, measure)
        self.k: int = measure.settings["k"]


class SparseTopKCategoricalAccuracy(Metric):
    """The share of rows whose class id is among the `k` largest scores.

    Args:
        k: How many of the largest scores count.
        name: The metric's name in logs.
        dtype: The type of `result()`, float64 by default. The counts are exact whatever it is.
        from_sorted_ids: Whether `y_pred` holds class ids from best to worst, in place of scores.
        axis: The class axis of `y_pred`; 1 for NCHW.
        ignore_class: A label, or several, whose rows count nowhere, such as -100 or 255.
        ties: With "first" the lower index wins a tie, so k=1 is plain accuracy.
            With "optimistic" the label wins it, as in Keras.

    >>> SparseTopKCategoricalAccuracy(k=2, from_sorted_ids=True)([7, 4], [[3, 7, 9], [1, 2, 4]])
    0.5
    """

    _kind = "SparseTopKCategoricalAccuracy"
    _default_name = "sparse_top_k_categorical_accuracy"

    def __init__(
        self,
        k: int = 5,
        name: str | None = _default_name,
        dtype: "DTypeLike | None" = None,
        from_sorted_ids: bool = False,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
        ties: Ties = "first",
    ) -> None:
        options = {"k": k, "from_sorted_ids": from_sorted_ids, "axis": axis, "ties": ties}
        measure = Measure("ids", "scores", ignore_class, **options)
        super().__init__(name, dtype, measure)
        self.k: int = measure.settings["k"]
        self.from_sorted_ids: bool = measure.settings["from_sorted_ids"]


class BinaryAccuracy(Metric):
    """The share of elements where `y_true == (y_pred > threshold)`, for labels of 0 or 1.

    Args:
        name: The metric's name in logs.
        dtype: The type of `result()`, float64 by default. The counts are exact whatever it is.
        threshold: A score above it is positive; pass 0 for logits. It is rounded to the scores'
            dtype. Without it the scores must be probabilities, and are cut at 0.5.
        ignore_class: A label, or several, whose elements count nowhere.

    >>> BinaryAccuracy(threshold=0)([0, 1], [-2.0, 0.3])
    1.0
    """

    _kind = "BinaryAccuracy"
    _default_name = "binary_accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: "DTypeLike | None" = None,
        threshold: float | None = None,
        *,
        ignore_class: IgnoredIds = None,
    ) -> None:
        measure = Measure("ids", "binary", ignore_class, threshold=threshold)
        super().__init__(name, dtype, measure)
        self.threshold: float = 0.5 if threshold is None else measure.settings["threshold"]


class Accuracy(Metric):
    """The share of elements where `y_true == y_pred`, for class ids against predicted ids.

    Args:
        name: The metric's name in logs.
        dtype: The type of `result()`, float64 by default. The counts are exact whatever it is.
        ignore_class: A label, or several, whose elements count nowhere.

    >>> Accuracy()([1, 2, 3, 4], [0, 2, 3, 4])
    0.75
    """

    _kind = "Accuracy"
    _default_name = "accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: "DTypeLike | None" = None,
        *,
        ignore_class: IgnoredIds = None,
    ) -> None:
        super().__init__(name, dtype, Measure("ids", "ids", ignore_class))


def _check_dtype(dtype: "DTypeLike | None") -> str:
    name = "float64" if dtype is None else np.dtype(dtype).name
    if name not in FLOATS:
        raise must("dtype", "be a float type, since a result lies between 0 and 1", name)
    return name
