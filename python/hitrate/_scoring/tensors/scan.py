"""Each row's verdict, in array operations. The class axis is the last.

Nothing here looks at a value, so all of it can be compiled. A bad value therefore cannot raise:
each function returns the rows that have each fault, under the core's name for it.
"""

from typing import TypeAlias

from hitrate import _core
from hitrate._inputs.dtypes import FLOATS
from hitrate._inputs.frameworks import Framework, Tensor
from hitrate._scoring.rule import Rule, native_k

Faults: TypeAlias = dict[str, Tensor]

NO_LABEL = _core.NO_CLASS
"""The label of a one-hot row that is all zeros."""


def verdicts(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> list[Tensor]:
    """Each row's prediction, and a rank that compares with each `k` as its label's does."""
    scores = ops.comparable(scores)
    predictions = _predictions(ops, scores)
    if _is_argmax(rule):
        return [predictions, ops.integers(predictions != labels)]
    return [predictions, _ranks(ops, rule, scores, labels)]


def read_labels(ops: Framework, rule: Rule, y_true: Tensor) -> tuple[Tensor, Faults]:
    """Each row's label as an integer."""
    if rule.labels == "one_hot":
        return one_hot_labels(ops, y_true)
    return ops.integers(y_true), _not_ids(ops, "not_an_id", y_true)


def one_hot_labels(ops: Framework, y_true: Tensor) -> tuple[Tensor, Faults]:
    faults = {}
    is_float = ops.dtype(y_true) in FLOATS
    if not is_float:
        y_true = ops.cast(y_true, "float32")
        faults["not_zero_or_one"] = are_soft(ops, y_true)
    largest, column = ops.first_maximum(y_true)
    if is_float:
        faults["nan_label"] = largest != largest
    repeats = ops.count(y_true == largest[..., None])
    faults["multi_label"] = (largest == 1) & (repeats > 1)
    all_zeros = (largest == 0) & (repeats == ops.width(y_true))
    return ops.where(all_zeros, NO_LABEL, column), faults


def are_soft(ops: Framework, y_true: Tensor) -> Tensor:
    """The one-hot rows that hold more than zeros and ones."""
    y_true = y_true if ops.dtype(y_true) in FLOATS else ops.cast(y_true, "float32")
    return ops.count((y_true != 0) & (y_true != 1)) > 0


def hits(ops: Framework, rule: Rule, labels: Tensor, y_pred: Tensor) -> tuple[Tensor, Faults]:
    """Whether each row is a hit at the rule's first `k`."""
    (k,) = native_k(rule.k[:1])
    if rule.predictions == "ids":
        return ops.integers(y_pred) == labels, _not_ids(ops, "not_a_predicted_id", y_pred)
    if rule.predictions == "binary":
        return _binary_hits(ops, rule.threshold, labels, y_pred)
    if rule.predictions == "sorted_ids":
        best = y_pred[..., :k]
        faults = _not_ids(ops, "not_a_predicted_id", best)
        found = ops.count(ops.integers(best) == labels[..., None]) > 0
        return found, {name: ops.count(ids) > 0 for name, ids in faults.items()}

    if rule.labels == "one_hot":
        faults = {"no_class": labels == NO_LABEL}
    else:
        faults = {"out_of_range": (labels < 0) | (labels >= ops.width(y_pred))}
    scores = ops.comparable(y_pred)
    if _is_argmax(rule):
        return _predictions(ops, scores) == labels, faults
    largest = ops.maximum(scores)
    return (largest == largest) & (_ranks(ops, rule, scores, labels) < k), faults


def _is_argmax(rule: Rule) -> bool:
    return rule.k == (1,) and rule.ties == "first"


def _predictions(ops: Framework, scores: Tensor) -> Tensor:
    largest, column = ops.first_maximum(scores)
    return ops.where(largest == largest, column, _core.NO_CLASS)


def _ranks(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> Tensor:
    # Ignored and faulty rows may have any label, and must still be read within bounds.
    own = ops.take(scores, labels % ops.width(scores))[..., None]
    columns, labels = ops.columns(scores), labels[..., None]
    # XLA may compute a score twice and round it differently, so it must not meet itself.
    ahead = (scores > own) & (columns != labels)
    if rule.ties == "first":
        ahead = ahead | ((scores == own) & (columns < labels))
    return ops.count(ahead)


def _binary_hits(
    ops: Framework, threshold: float | None, labels: Tensor, scores: Tensor
) -> tuple[Tensor, Faults]:
    if ops.dtype(scores) not in FLOATS:
        scores = ops.cast(scores, ops.widest_float())
    faults = {"out_of_range": (labels < 0) | (labels > 1)}
    if threshold is None:
        threshold = 0.5
        faults["not_a_probability"] = (scores < 0) | (scores > 1)
    # A NaN is on neither side.
    return ((labels == 1) & (scores > threshold)) | ((labels == 0) & (scores <= threshold)), faults


def _not_ids(ops: Framework, fault: str, ids: Tensor) -> Faults:
    dtype = ops.dtype(ids)
    if dtype not in FLOATS:
        return {}
    bad = ids % 1 != 0
    if dtype != "float16":  # Its largest value is far below the limit, which it cannot hold.
        bad = bad | (abs(ids) >= float(_core.MAX_FLOAT_ID))
    return {fault: bad}
