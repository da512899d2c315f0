"""What a batch adds to a metric inside a compiled step. It cannot raise, so it counts bad rows."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from hitrate import _core
from hitrate._inputs.frameworks import Framework, Tensor
from hitrate._scoring.refusals import value_fix
from hitrate._scoring.rule import ONE_PER_ROW, Rule
from hitrate._scoring.tensors import pieces, scan
from hitrate.errors import InputValueError

FAULTS = {
    "bad_weight": ("bad_weight", "sample_weight"),
    "not_an_id": ("not_an_id", "y_true"),
    "out_of_range": ("out_of_range", "y_true"),
    "nan_label": ("nan_label", "y_true"),
    "not_zero_or_one": ("not_zero_or_one", "y_true"),
    "multi_label": ("multi_label", "y_true"),
    "no_class": ("no_class", "y_true"),
    "not_a_predicted_id": ("not_an_id", "y_pred"),
    "not_a_probability": ("not_a_probability", "y_pred"),
}
"""For each fault, the core's name for it and the argument that has it. Saved models hold the sums
in this order."""

_Judged: TypeAlias = tuple[Tensor, scan.Faults, Tensor, scan.Faults]

_MAX_WEIGHTS = {
    "float64": _core.MAX_WEIGHT,
    "float32": min(_core.MAX_WEIGHT, float(np.finfo(np.float32).max)),
}


def count(
    ops: Framework,
    rule: Rule,
    y_true: Tensor,
    y_pred: Tensor,
    weight: Tensor | None,
    mask: Tensor | None,
) -> Tensor:
    """The weight of the hits, that of all rows, and the number of rows with each of `FAULTS`."""
    labels, label_faults, hits, faults = _judge(ops, rule, y_true, y_pred)

    every_row, kept, widest = labels == labels, None, ops.widest_float()
    for given in (mask, weight):
        if given is not None:
            kept = _both(ops.cast(_per_row(given, labels), "bool") & every_row, kept)
    is_weighted = weight is not None and ops.dtype(weight) != "bool"
    if is_weighted:
        weight = ops.cast(_per_row(weight, labels), widest)
        is_weight = (weight >= 0) & (weight <= _MAX_WEIGHTS[widest])
        label_faults["bad_weight"], weight = ~is_weight, ops.where(is_weight, weight, 0)
    # A value that is no label at all cannot be an ignored one.
    bad_rows = {name: ops.total(_both(rows, kept)) for name, rows in label_faults.items()}
    for ignored in rule.ignore:
        kept = _both(labels != ignored, kept)
    bad_rows |= {name: ops.total(_both(rows, kept)) for name, rows in faults.items()}

    counted = (_both(hits, kept), every_row if kept is None else kept)
    if is_weighted:
        sums = [ops.total(ops.where(rows, weight, 0)) for rows in counted]
        bad_rows = {name: ops.cast(rows, widest) for name, rows in bad_rows.items()}
    else:
        sums = [ops.total(rows) for rows in counted]
    none = sums[0] * 0
    return ops.stack([*sums, *(bad_rows.get(name, none) for name in FAULTS)])


def hit_rows(
    ops: Framework, rule: Rule, y_true: Tensor, y_pred: Tensor, mask: Tensor | None
) -> tuple[Tensor, scan.Faults]:
    """Whether each row is a hit, and the rows with each fault, less those that are masked."""
    labels, label_faults, hits, faults = _judge(ops, rule, y_true, y_pred)
    kept = None if mask is None else ops.cast(_per_row(mask, labels), "bool")
    return hits, {name: _both(rows, kept) for name, rows in (label_faults | faults).items()}


def fault_error(fault: str, rows: int, rule: Rule, metric: str) -> InputValueError:
    """The error for this many rows with one of `FAULTS`. Their places and values are not known."""
    kind, argument = FAULTS[fault]
    return InputValueError(
        kind,
        "{argument} has {phrase}, in {rows} of the rows given to {metric}.",
        value_fix(kind, {"argument": argument}, rule),
        argument=argument,
        phrase=_core.FAULTS[kind],
        rows=rows,
        metric=metric,
    )


def _judge(ops: Framework, rule: Rule, y_true: Tensor, y_pred: Tensor) -> _Judged:
    """Each row's label and whether it is a hit, each with the faults that were found on the way."""
    y_true, y_pred = _align(ops, rule, y_true, y_pred)
    if not _needs_pieces(ops, rule, y_pred):
        return _judge_piece(ops, rule, y_true, y_pred)
    rows = tuple(y_pred.shape[:-1])
    blocks = pieces.cut(pieces.whole(rows), pieces.rows_per_piece(y_pred.shape[-1]))
    found = [_judge_piece(ops, rule, y_true[at], y_pred[at]) for at in blocks]

    def join(parts: Sequence[Any]) -> Any:
        if isinstance(parts[0], dict):
            return {name: join([part[name] for part in parts]) for name in parts[0]}
        return ops.reshape(ops.concatenate([ops.reshape(part, (-1,)) for part in parts], 0), rows)

    labels, label_faults, hits, faults = map(join, zip(*found, strict=True))
    return labels, label_faults, hits, faults


def _needs_pieces(ops: Framework, rule: Rule, y_pred: Tensor) -> bool:
    """Only an eager step makes each temporary in full. Sharded scores are left as they lie."""
    return (
        rule.predictions == "scores"
        and ops.is_concrete(y_pred)
        and math.prod(y_pred.shape) > pieces.SCORES_PER_PIECE
        and len(ops.shards(y_pred)) == 1
    )


def _judge_piece(ops: Framework, rule: Rule, y_true: Tensor, y_pred: Tensor) -> _Judged:
    labels, label_faults = scan.read_labels(ops, rule, y_true)
    return labels, label_faults, *scan.hits(ops, rule, labels, y_pred)


def _both(rows: Tensor, others: Tensor | None) -> Tensor:
    """The rows in both, where None is all rows. An eager step pays for each operation."""
    return rows if others is None else rows & others


def _align(ops: Framework, rule: Rule, y_true: Tensor, y_pred: Tensor) -> tuple[Tensor, Tensor]:
    """The arguments with any class axis last, and without a spare axis of length 1."""
    spare_axes = len(y_true.shape) - len(y_pred.shape)
    if rule.predictions in ONE_PER_ROW:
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
