"""Keras's accuracy metrics: objects that count hits over any number of batches."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from hitrate import _core
from hitrate._arrays import ArrayLike
from hitrate._errors import Vocabulary
from hitrate._options import (
    IgnoredIds,
    Ties,
    check_axis,
    check_flag,
    check_ignored_ids,
    check_positive,
    check_threshold,
    check_ties,
)
from hitrate._results import Count, Value
from hitrate._rule import Labels, Predictions, Rule
from hitrate._scorer import Scorer
from hitrate._stateful import Stateful

_TOP_K_VOCABULARY = Vocabulary(
    ids="SparseTopKCategoricalAccuracy",
    one_hot="TopKCategoricalAccuracy",
    predicted="Accuracy, or from_sorted_ids=True for several per row",
)


class Metric(Stateful):
    """The base of the six metrics: the weighted share of rows that are hits.

    Any number of threads may update one metric. An update that fails changes nothing.

    Attributes:
        name: The metric's name in logs.
        dtype: The type of `result()`. The counts are exact whatever it is.
    """

    _default_name: str
    _vocabulary = Vocabulary()

    def __init__(
        self,
        name: str | None,
        dtype: DTypeLike | None,
        labels: Labels,
        predictions: Predictions,
        ignore_class: IgnoredIds,
        **options: Any,
    ) -> None:
        if not isinstance(name, str | None):
            raise TypeError(f"name must be text, not {name!r}.")
        self.name = name or self._default_name
        self.dtype = _check_dtype(dtype)
        ignore = check_ignored_ids(ignore_class)
        self._settings = {**options, "ignore_class": ignore or None}
        rule = Rule(
            labels,
            predictions,
            axis=options.get("axis", -1),
            k=(options.get("k", 1),),
            ties=options.get("ties", "first"),
            threshold=options.get("threshold"),
            ignore=tuple(ignore),
        )
        self._scorer = Scorer(rule, self._vocabulary)
        self._tally = _core.Tally(1)

    def update_state(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> None:
        """Count a batch.

        `sample_weight` is a scalar, or an array that matches the rows' leading axes.
        A row of weight 0 is ignored.
        """
        self._tally.add(self._scorer.tally(y_true, y_pred, sample_weight))

    def result(self) -> Value:
        """`total / count`, or 0.0 when nothing has been counted."""
        total, count = self._total_and_count()
        return Value(total / count if count else 0.0, self.dtype)

    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> Value:
        """Count a batch, and return the result over all batches so far."""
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
        self._tally = _core.Tally(1)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype, **self._options()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}={self.result():.6g} count={self.count}>"

    def _total_and_count(self) -> tuple[Count | Value, Count | Value]:
        totals = self._tally.totals()
        (hits, hit_weight), (rows, weight) = totals["top_k"][0], totals["counted"]
        if totals["weighted"]:
            return Value(hit_weight), Value(weight)
        return Count(hits), Count(rows)

    def _options(self) -> dict[str, Any]:
        return copy.deepcopy(self._settings)

    def _merge(self, others: list[Self]) -> None:
        merged = _core.Tally(1)
        for other in others:
            merged.add(other._tally)
        self._tally.add(merged)

    def _save_counts(self) -> dict[str, Any]:
        return self._tally.state()

    def _load_counts(self, counts: dict[str, Any]) -> None:
        tally = _core.Tally(1)
        tally.add(_core.Tally.from_state(counts))
        self._tally = tally


class CategoricalAccuracy(Metric):
    """The share of rows where `argmax(y_true) == argmax(y_pred)`, for one-hot or soft labels.

    A tie goes to the lower index, and a row with a NaN score is a miss.

    Args:
        axis: The class axis of both arguments; 1 for NCHW.
        ignore_class: Labels whose rows count nowhere. An all-zero row has the label -1.

    >>> metric = CategoricalAccuracy()
    >>> metric([[0, 0, 1], [0, 1, 0]], [[0.1, 0.9, 0.8], [0.05, 0.95, 0]])
    0.5
    """

    _kind = "CategoricalAccuracy"
    _default_name = "categorical_accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: DTypeLike | None = None,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
    ) -> None:
        super().__init__(name, dtype, "one_hot", "scores", ignore_class, axis=check_axis(axis))


class SparseCategoricalAccuracy(Metric):
    """The share of rows where `y_true == argmax(y_pred)`, for class ids.

    Args:
        axis: The class axis of `y_pred`; 1 for NCHW.
        ignore_class: Labels whose rows count nowhere, such as -100 or 255.

    >>> metric = SparseCategoricalAccuracy(ignore_class=-100)
    >>> metric([1, -100], [[0.2, 0.8], [0.9, 0.1]])
    1.0
    """

    _kind = "SparseCategoricalAccuracy"
    _default_name = "sparse_categorical_accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: DTypeLike | None = None,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
    ) -> None:
        super().__init__(name, dtype, "ids", "scores", ignore_class, axis=check_axis(axis))


class TopKCategoricalAccuracy(Metric):
    """The share of rows whose one-hot label is among the `k` largest scores.

    Args:
        ties: With "first" the lower index wins a tie, so k=1 is plain accuracy.
            With "optimistic" the label wins it, as in Keras.

    `axis` and `ignore_class` are those of `CategoricalAccuracy`.

    >>> TopKCategoricalAccuracy(k=2)([[0, 0, 1]], [[0.1, 0.9, 0.8]])
    1.0
    """

    _kind = "TopKCategoricalAccuracy"
    _default_name = "top_k_categorical_accuracy"
    _vocabulary = _TOP_K_VOCABULARY

    def __init__(
        self,
        k: int = 5,
        name: str | None = _default_name,
        dtype: DTypeLike | None = None,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
        ties: Ties = "first",
    ) -> None:
        self.k = check_positive(k, "k")
        options = {"k": self.k, "axis": check_axis(axis), "ties": check_ties(ties)}
        super().__init__(name, dtype, "one_hot", "scores", ignore_class, **options)


class SparseTopKCategoricalAccuracy(Metric):
    """The share of rows whose class id is among the `k` largest scores.

    Args:
        from_sorted_ids: `y_pred` holds class ids, best first, in place of scores.

    `axis` and `ignore_class` are those of `SparseCategoricalAccuracy`, and `ties` is that of
    `TopKCategoricalAccuracy`.

    >>> SparseTopKCategoricalAccuracy(k=2, from_sorted_ids=True)([7, 4], [[3, 7, 9], [1, 2, 4]])
    0.5
    """

    _kind = "SparseTopKCategoricalAccuracy"
    _default_name = "sparse_top_k_categorical_accuracy"
    _vocabulary = _TOP_K_VOCABULARY

    def __init__(
        self,
        k: int = 5,
        name: str | None = _default_name,
        dtype: DTypeLike | None = None,
        from_sorted_ids: bool = False,
        *,
        axis: int = -1,
        ignore_class: IgnoredIds = None,
        ties: Ties = "first",
    ) -> None:
        self.k = check_positive(k, "k")
        self.from_sorted_ids = check_flag(from_sorted_ids, "from_sorted_ids")
        super().__init__(
            name,
            dtype,
            "ids",
            "sorted_ids" if self.from_sorted_ids else "scores",
            ignore_class,
            k=self.k,
            from_sorted_ids=self.from_sorted_ids,
            axis=check_axis(axis),
            ties=check_ties(ties),
        )


class BinaryAccuracy(Metric):
    """The share of elements where `y_true == (y_pred > threshold)`, for labels of 0 or 1.

    Args:
        threshold: Taken in the scores' dtype. Without it the scores must be probabilities, and
            are cut at 0.5. Pass 0 for logits.
        ignore_class: Labels whose elements count nowhere.

    >>> BinaryAccuracy(threshold=0)([0, 1], [-2.0, 0.3])
    1.0
    """

    _kind = "BinaryAccuracy"
    _default_name = "binary_accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: DTypeLike | None = None,
        threshold: float | None = None,
        *,
        ignore_class: IgnoredIds = None,
    ) -> None:
        given = check_threshold(threshold)
        self.threshold = 0.5 if given is None else given
        super().__init__(name, dtype, "ids", "binary", ignore_class, threshold=given)


class Accuracy(Metric):
    """The share of elements where `y_true == y_pred`, for class ids against predicted ids.

    Args:
        ignore_class: Labels whose elements count nowhere.

    >>> Accuracy()([1, 2, 3, 4], [0, 2, 3, 4])
    0.75
    """

    _kind = "Accuracy"
    _default_name = "accuracy"

    def __init__(
        self,
        name: str | None = _default_name,
        dtype: DTypeLike | None = None,
        *,
        ignore_class: IgnoredIds = None,
    ) -> None:
        super().__init__(name, dtype, "ids", "ids", ignore_class)


def _check_dtype(dtype: DTypeLike | None) -> str:
    name = "float64" if dtype is None else np.dtype(dtype).name
    if name not in ("float64", "float32", "float16", "bfloat16"):
        raise ValueError(f"dtype is the type of a result between 0 and 1, so it cannot be {name}.")
    return name
