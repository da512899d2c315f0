"""The rule in array operations, for scores on a GPU or inside a compiled Keras step.

This is the only statement of the rule outside the crate, and the tests hold it to the crate's
results. The class axis is the last. Nothing here looks at a value, so all of it can be compiled.
"""

from hitrate._rule import Rule
from hitrate._tensors.framework import FLOATS, Framework, Tensor

NO_LABEL = -1
"""The label of a one-hot row that is all zeros."""

_NO_PREDICTION = -1
_LARGEST_INT32 = 2**31 - 1


def verdicts(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> list[Tensor]:
    """Each row's prediction, and a rank that compares with each `k` as its label's does."""
    scores = ops.comparable(scores)
    predictions = _predictions(ops, scores)
    if _is_argmax(rule):
        return [predictions, ops.integers(predictions != labels)]
    return [predictions, _ranks(ops, rule, scores, labels)]


def hits(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> Tensor:
    """Whether each row is a hit at the rule's first `k`, if its label is a column."""
    scores = ops.comparable(scores)
    if _is_argmax(rule):
        return _predictions(ops, scores) == labels
    largest, k = ops.maximum(scores), min(rule.k[0], _LARGEST_INT32)
    return (largest == largest) & (_ranks(ops, rule, scores, labels) < k)


def one_hot_labels(ops: Framework, y_true: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    """Each row's label, and the rows with each fault, by the core's name for it."""
    faults = {}
    is_float = ops.dtype(y_true) in FLOATS
    if not is_float:
        y_true = ops.cast(y_true, "float32")
        faults["not_zero_or_one"] = ops.count((y_true != 0) & (y_true != 1)) > 0
    largest, column = ops.first_maximum(y_true)
    if is_float:
        faults["nan_label"] = largest != largest
    repeats = ops.count(y_true == largest[..., None])
    faults["multi_label"] = (largest == 1) & (repeats > 1)
    all_zeros = (largest == 0) & (repeats == ops.width(y_true))
    return ops.where(all_zeros, NO_LABEL, column), faults


def _is_argmax(rule: Rule) -> bool:
    return rule.k == (1,) and rule.ties == "first"


def _predictions(ops: Framework, scores: Tensor) -> Tensor:
    largest, column = ops.first_maximum(scores)
    return ops.where(largest == largest, column, _NO_PREDICTION)


def _ranks(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> Tensor:
    # Ignored and faulty rows may have any label, and must still be read within bounds.
    own = ops.take(scores, labels % ops.width(scores))[..., None]
    columns, labels = ops.columns(scores), labels[..., None]
    # XLA may compute a score twice and round it differently, so it must not meet itself.
    ahead = (scores > own) & (columns != labels)
    if rule.ties == "first":
        ahead = ahead | ((scores == own) & (columns < labels))
    return ops.count(ahead)
