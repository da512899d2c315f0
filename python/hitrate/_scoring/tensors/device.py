"""Scores on a GPU are scanned there. Only a verdict for each row comes back, for the core to count.

Copying the scores to the host would take far longer than the scan.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._inputs.arrays import is_on_device
from hitrate._inputs.checks import Scale
from hitrate._inputs.dtypes import Array
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.frameworks.protocol import Framework, Tensor
from hitrate._scoring.rule import Loss, Rule
from hitrate._scoring.tensors import distributions, loss, pieces, scan

_Scan = Callable[..., list[Tensor]]

_VALUES_PER_LOOK = 2**20
_LOSS_COLUMNS = 7
"""See `Predictions::Verdicts` in the crate."""

# An id that the core refuses, unless its row has a weight of 0.
_FAULTY_LABEL = scan.NO_LABEL - 1


def reduced(
    native: _core.Rule,
    rule: Rule,
    y_true: Array | Tensor,
    scores: Tensor,
    weight: Array | None,
    reference: Tensor = None,
) -> tuple[_core.Rule, Array, Array]:
    """A rule, labels and verdicts, for which the core finds what it would for `scores` on the host.

    Only one-hot labels may be a tensor. If the rule has a loss, `reference` may be another model's
    scores in the same framework, and the verdicts then have each row's KL(reference || scores).
    """
    weight_shape = None if weight is None else weight.shape
    rows = tuple(native.rows(tuple(y_true.shape), tuple(scores.shape), weight_shape))
    axis = rule.axis % len(scores.shape)
    counting = rule._replace(predictions="verdicts", axis=-1, class_count=scores.shape[axis])
    if rule.labels == "ids":
        y_true = y_true.reshape(rows)
    elif is_on_device(y_true):
        y_true = _gathered(_label_scan, rule, _rows(rule, y_true))[..., 0]
        counting = counting._replace(labels="ids", class_ids=None, ignore=_ignored_columns(rule))
    else:
        y_true = np.moveaxis(y_true, axis, -1)
    native = counting.native()
    # The core checks the labels and looks them up. It needs no real verdicts for that.
    blank = np.broadcast_to(np.int32(0), (*rows, _LOSS_COLUMNS if rule.loss else 2))
    checking = counting._replace(loss=Loss("logits", 1, None)).native() if rule.loss else native
    outcomes: Any = checking.run(y_true, blank, weight, outcomes=True)[1][1]
    labels = outcomes[..., 0]
    if rule.loss is None:
        return native, y_true, _gathered(_score_scan, rule, _rows(rule, scores), labels)
    # Two models that do not fit each other are for the core to refuse.
    has_reference = reference is not None and tuple(reference.shape) == tuple(scores.shape)
    others = [_rows(rule, reference)] if has_reference else []
    return native, y_true, _with_losses(rule, rule.loss.scale, _rows(rule, scores), labels, others)


def is_whole(tensor: Tensor) -> bool:
    """Whether floats hold only whole numbers. The first piece nearly always settles it."""
    ops: Any = framework_of(tensor)
    for _, shard in ops.shards(tensor):
        with ops.scanning(shard):
            looks = pieces.cut(pieces.whole(shard.shape), _VALUES_PER_LOOK)
            if any(ops.to_numpy(ops.total(_not_whole(shard[at]))) for at in looks):
                return False
    return True


def _not_whole(values: Tensor) -> Tensor:
    """As on the host, an infinity is whole, and NaN is not."""
    return (values % 1 != 0) & (abs(values) != math.inf)


def _ignored_columns(rule: Rule) -> tuple[int, ...]:
    """`rule.ignore` as the labels that the scan finds in one-hot rows."""
    if rule.class_ids is None:
        return tuple(id for id in rule.ignore if id >= scan.NO_LABEL)
    columns = {id: at for at, id in enumerate(rule.class_ids)} | {scan.NO_LABEL: scan.NO_LABEL}
    return tuple(columns[id] for id in rule.ignore if id in columns)


def _rows(rule: Rule, tensor: Tensor) -> pieces.Rows:
    ops: Any = framework_of(tensor)
    return pieces.Rows(ops, tensor, rule.axis)


def _gathered(find: _Scan, rule: Rule, tensor: pieces.Rows, *per_row: Array) -> Array:
    """The integers that `find` gives for each row, along a last axis."""
    found: Any = None
    most = pieces.rows_per_piece(tensor.classes)
    for at, result in pieces.scanned(_compiled(tensor.ops, find, rule, 1), [tensor], per_row, most):
        if found is None:
            found = np.empty((len(result), *tensor.shape), np.int32)
        found[(slice(None), *at)] = result
    return np.moveaxis(np.asarray(found), 0, -1)


def _with_losses(
    rule: Rule, scale: Scale, scores: pieces.Rows, labels: Array, others: list[pieces.Rows]
) -> Array:
    """Verdicts with the further columns that the core takes under a rule with a loss."""
    found, tensors = np.zeros((_LOSS_COLUMNS, *scores.shape)), [scores, *others]
    run = _compiled(scores.ops, _paired_scan if others else _loss_scan, rule, len(tensors))
    most = pieces.rows_per_piece(scores.classes * (loss.PAIRED_COST if others else loss.COST))
    for at, result in pieces.scanned(run, tensors, [labels], most):
        predictions, ranks, *values = result.astype(np.float64)
        divergences = np.maximum(values.pop(), 0) if others else 0
        sums = loss.Reduced(*values)
        fits = loss.fits(scale, sums, predictions == labels[at], scores.classes)
        columns = predictions, ranks, *fits, distributions.from_sums(sums), divergences
        for column, each in enumerate(columns):
            found[column, ...][at] = each
    counted = (labels != _core.IGNORED) & (found[0] != _core.NO_CLASS)
    found[5] = distributions.settled(scale, scores, found[5], counted)
    return np.moveaxis(found, 0, -1)


def _score_scan(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> list[Tensor]:
    return scan.verdicts(ops, rule, scores, ops.integers(labels))


def _loss_scan(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> list[Tensor]:
    assert rule.loss
    verdicts = _score_scan(ops, rule, scores, labels)
    sums = loss.reduce(ops, rule.loss.scale, scores, ops.integers(labels), verdicts[0])
    # Even float32 is exact for the most classes that a row may have.
    return [ops.cast(each, ops.widest_float()) for each in (*verdicts, *sums)]


def _paired_scan(
    ops: Framework, rule: Rule, scores: Tensor, reference: Tensor, labels: Tensor
) -> list[Tensor]:
    assert rule.loss
    divergences = loss.divergence(ops, rule.loss.scale, reference, scores)
    return [*_loss_scan(ops, rule, scores, labels), divergences]


def _label_scan(ops: Framework, rule: Rule, y_true: Tensor) -> list[Tensor]:
    labels, faults = scan.one_hot_labels(ops, y_true)
    if rule.loss:
        faults["soft_label"] = scan.are_soft(ops, y_true)
        for ignored in _ignored_columns(rule):
            faults["soft_label"] &= labels != ignored
    for faulty in faults.values():
        labels = ops.where(faulty, _FAULTY_LABEL, labels)
    return [labels]


@lru_cache(maxsize=64)
def _compiled(ops: Framework, find: _Scan, rule: Rule, tensors: int) -> Callable[..., Tensor]:
    """`find`, for so many arguments with a class axis and any further ones without."""

    def run(*given: Tensor) -> Tensor:
        moved = (ops.move_last(each, rule.axis) for each in given[:tensors])
        return ops.stack(find(ops, rule, *moved, *given[tensors:]))

    return ops.compile(run)
