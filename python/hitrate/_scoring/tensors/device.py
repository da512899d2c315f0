"""Scores on a GPU are scanned there. Only a verdict for each row comes back, for the core to count.

Copying the scores to the host would take far longer than the scan.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._inputs.dtypes import Array, ArrayLike, is_accepted
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.frameworks.protocol import Framework, Tensor
from hitrate._scoring.rule import Rule
from hitrate._scoring.tensors import pieces, scan

_Scan = Callable[..., list[Tensor]]

_VALUES_PER_LOOK = 2**20

# An id that the core refuses, unless its row has a weight of 0.
_FAULTY_LABEL = scan.NO_LABEL - 1


def holds(value: ArrayLike) -> bool:
    """Whether `value` is a tensor that is not in the host's memory."""
    ops = framework_of(value)
    if ops is None or not (ops.is_dense(value) and ops.is_concrete(value)):
        return False
    return not ops.on_host(value) and is_accepted(ops.dtype(value))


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
    scores on the same device, and the verdicts then have each row's KL(reference || scores).
    """
    weight_shape = None if weight is None else weight.shape
    rows = tuple(native.rows(tuple(y_true.shape), tuple(scores.shape), weight_shape))
    axis = rule.axis % len(scores.shape)
    counting = rule._replace(predictions="verdicts", axis=-1, class_count=scores.shape[axis])
    if rule.labels == "ids":
        y_true = y_true.reshape(rows)
    elif holds(y_true):
        y_true = _scan_pieces(_label_scan, rule, y_true)[..., 0]
        counting = counting._replace(labels="ids", class_ids=None, ignore=_ignored_columns(rule))
    else:
        y_true = np.moveaxis(y_true, axis, -1)
    native = counting.native()
    # The core checks the labels and looks them up. It needs no real verdicts for that.
    blank = np.broadcast_to(np.int32(0), (*rows, 2))
    outcomes: Any = native.run(y_true, blank, weight, outcomes=True)[1][1]
    verdicts = _scan_pieces(_score_scan, rule, scores, outcomes[..., 0])
    return native, y_true, verdicts


def is_whole(tensor: Tensor) -> bool:
    """Whether floats hold only whole numbers. The first piece nearly always settles it."""
    ops: Any = framework_of(tensor)
    for _, shard in ops.shards(tensor):
        with ops.scanning(shard):
            looks = pieces.cut(pieces.whole(shard.shape), _VALUES_PER_LOOK)
            if any(ops.to_numpy(ops.total(shard[at] % 1 != 0)) for at in looks):
                return False
    return True


def _ignored_columns(rule: Rule) -> tuple[int, ...]:
    """`rule.ignore` as the labels that the scan finds in one-hot rows."""
    if rule.class_ids is None:
        return tuple(id for id in rule.ignore if id >= scan.NO_LABEL)
    columns = {id: at for at, id in enumerate(rule.class_ids)} | {scan.NO_LABEL: scan.NO_LABEL}
    return tuple(columns[id] for id in rule.ignore if id in columns)


def _score_scan(ops: Framework, rule: Rule, scores: Tensor, labels: Tensor) -> list[Tensor]:
    return scan.verdicts(ops, rule, scores, ops.integers(labels))


def _label_scan(ops: Framework, rule: Rule, y_true: Tensor) -> list[Tensor]:
    labels, faults = scan.one_hot_labels(ops, y_true)
    for faulty in faults.values():
        labels = ops.where(faulty, _FAULTY_LABEL, labels)
    return [labels]


def _scan_pieces(find: _Scan, rule: Rule, tensor: Tensor, *per_row: Array) -> Array:
    """What `find` gives for each row of `tensor`, along a last axis."""
    ops: Any = framework_of(tensor)
    rows, run = pieces.Rows(ops, tensor, rule.axis), _compiled(ops, find, rule)
    most = pieces.rows_per_piece(rows.classes)
    blocks, step, found = rows.blocks(most), pieces.ROWS_PER_PIECE // most, None
    with ops.scanning(rows.home(blocks[0])):
        for batch in (blocks[at : at + step] for at in range(0, len(blocks), step)):
            # A copy either way waits for the device, so none is made between the pieces.
            given = [
                [ops.beside(np.asarray(each[at]), rows.home(at)) for each in per_row]
                for at in batch
            ]
            queued = [run(rows.read(at), *more) for at, more in zip(batch, given, strict=True)]
            for at, result in zip(batch, map(ops.to_numpy, queued), strict=True):
                if found is None:
                    found = np.empty((len(result), *rows.shape), np.int32)
                found[(slice(None), *at)] = result
    assert found is not None
    return np.moveaxis(found, 0, -1)


@lru_cache(maxsize=64)
def _compiled(ops: Framework, find: _Scan, rule: Rule) -> Callable[..., Tensor]:
    def run(tensor: Tensor, *per_row: Tensor) -> Tensor:
        return ops.stack(find(ops, rule, ops.move_last(tensor, rule.axis), *per_row))

    return ops.compile(run)
