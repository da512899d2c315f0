"""What a batch adds to a metric. A compiled step cannot raise, so bad values are counted too."""

import math

from hitrate._rule import Rule
from hitrate._tensors import scan
from hitrate._tensors.framework import FLOATS, Tensor
from hitrate.keras._backend import WIDEST_FLOAT, ops

FAULTS = {
    "bad_weight": ("bad_weight", "sample_weight", "a negative, NaN or infinite weight"),
    "not_an_id": ("not_an_id", "y_true", "a label that is not a whole number"),
    "out_of_range": ("out_of_range", "y_true", "a label that is not one of the classes"),
    "nan_label": ("nan_label", "y_true", "NaN"),
    "not_zero_or_one": ("not_zero_or_one", "y_true", "an integer other than 0 and 1"),
    "multi_label": ("multi_label", "y_true", "more than one 1"),
    "no_class": ("no_class", "y_true", "only zeros"),
    "not_a_predicted_id": ("not_an_id", "y_pred", "an id that is not a whole number"),
    "not_a_probability": ("not_a_probability", "y_pred", "a score outside [0, 1]"),
}
"""For each fault: the core's name for its kind, the argument that has it, and what it has."""

Faults = dict[str, Tensor]


def count(
    rule: Rule, y_true: Tensor, y_pred: Tensor, weight: Tensor | None, mask: Tensor | None
) -> Tensor:
    """The weight of the hits, that of all rows, and the number of rows with each of `FAULTS`."""
    y_true, y_pred = _align(rule, y_true, y_pred)
    labels, label_faults = _labels(rule, y_true)
    hits, faults = _hits(rule, labels, y_pred)

    every_row, kept = labels == labels, None
    for given in (mask, weight):
        if given is not None:
            kept = _both(ops.cast(_per_row(given, labels), "bool") & every_row, kept)
    is_weighted = weight is not None and ops.dtype(weight) != "bool"
    if is_weighted:
        weight = ops.cast(_per_row(weight, labels), WIDEST_FLOAT)
        is_weight = (weight >= 0) & (weight < math.inf)
        label_faults["bad_weight"], weight = ~is_weight, ops.where(is_weight, weight, 0)
    # A value that is no label at all cannot be an ignored one.
    bad_rows = {name: ops.total(_both(rows, kept)) for name, rows in label_faults.items()}
    for ignored in rule.ignore:
        kept = _both(labels != ignored, kept)
    bad_rows |= {name: ops.total(_both(rows, kept)) for name, rows in faults.items()}

    counted = (_both(hits, kept), every_row if kept is None else kept)
    if is_weighted:
        sums = [ops.total(ops.where(rows, weight, 0)) for rows in counted]
        bad_rows = {name: ops.cast(rows, WIDEST_FLOAT) for name, rows in bad_rows.items()}
    else:
        sums = [ops.total(rows) for rows in counted]
    none = sums[0] * 0
    return ops.stack([*sums, *(bad_rows.get(name, none) for name in FAULTS)])


def _both(rows: Tensor, others: Tensor | None) -> Tensor:
    """The rows in both, where None is all rows. An eager step pays for each operation."""
    return rows if others is None else rows & others


def _align(rule: Rule, y_true: Tensor, y_pred: Tensor) -> tuple[Tensor, Tensor]:
    """The arguments with any class axis last, and without a spare axis of length 1."""
    spare_axes = len(y_true.shape) - len(y_pred.shape)
    if rule.predictions in ("ids", "binary"):
        return (
            y_true[..., 0] if spare_axes > 0 else y_true,
            y_pred[..., 0] if spare_axes < 0 else y_pred,
        )
    if spare_axes == 0:
        y_true = ops.move_last(y_true, rule.axis)
        y_true = y_true if rule.labels == "one_hot" else y_true[..., 0]
    return y_true, ops.move_last(y_pred, rule.axis)


def _per_row(values: Tensor, labels: Tensor) -> Tensor:
    """`values`, aligned on the leading axes of the rows."""
    missing = len(labels.shape) - len(values.shape)
    return values[(..., *[None] * missing, *[0] * -missing)]


def _labels(rule: Rule, y_true: Tensor) -> tuple[Tensor, Faults]:
    if rule.labels == "one_hot":
        return scan.one_hot_labels(ops, y_true)
    return ops.integers(y_true), _fractions("not_an_id", y_true)


def _hits(rule: Rule, labels: Tensor, y_pred: Tensor) -> tuple[Tensor, Faults]:
    if rule.predictions == "ids":
        return ops.integers(y_pred) == labels, _fractions("not_a_predicted_id", y_pred)
    if rule.predictions == "binary":
        return _binary_hits(rule.threshold, labels, y_pred)
    if rule.predictions == "sorted_ids":
        best = y_pred[..., : rule.k[0]]
        faults = _fractions("not_a_predicted_id", best)
        hits = ops.count(ops.integers(best) == labels[..., None]) > 0
        return hits, {name: ops.count(ids) > 0 for name, ids in faults.items()}
    hits = scan.hits(ops, rule, y_pred, labels)
    if rule.labels == "one_hot":
        return hits, {"no_class": labels == scan.NO_LABEL}
    return hits, {"out_of_range": (labels < 0) | (labels >= ops.width(y_pred))}


def _binary_hits(threshold: float | None, labels: Tensor, scores: Tensor) -> tuple[Tensor, Faults]:
    if ops.dtype(scores) not in FLOATS:
        scores = ops.cast(scores, WIDEST_FLOAT)
    faults = {"out_of_range": (labels < 0) | (labels > 1)}
    if threshold is None:
        threshold = 0.5
        faults["not_a_probability"] = (scores < 0) | (scores > 1)
    # A NaN is on neither side.
    return ((labels == 1) & (scores > threshold)) | ((labels == 0) & (scores <= threshold)), faults


def _fractions(fault: str, ids: Tensor) -> Faults:
    return {fault: ids % 1 != 0} if ops.dtype(ids) in FLOATS else {}
