"""Which rows on a device are probability distributions.

Their sums settle all but faulty and coarsely rounded rows. Those are copied for the core to judge,
so that its tolerances and its errors are not stated twice.
"""

import numpy as np

from hitrate import _core
from hitrate._inputs.checks import Scale
from hitrate._inputs.dtypes import Array
from hitrate._scoring.rule import Loss, Rule
from hitrate._scoring.tensors.loss import Reduced
from hitrate._scoring.tensors.pieces import Rows

_NO, _UNSURE, _YES = 0, 0.5, 1
_BFLOAT16_EPSILON = 2**-7
_VALUES_PER_COPY = 2**20


def from_sums(rows: Reduced) -> Array:
    """For each row, 1 if it surely is one, 0 if it surely is not, and otherwise in between."""
    error = np.where(rows.least >= 0, abs(rows.total - 1), np.inf)
    return np.select([error <= _BFLOAT16_EPSILON, error < 1], [_YES, _UNSURE], _NO)


def settled(scale: Scale, scores: Rows, found: Array, counted: Array) -> Array:
    """Which of the `counted` rows are distributions. Refuses "probabilities" that are not.

    Of logits it only matters whether every row is one, so the search ends at the first that is not.
    """
    sure: Array = found == _YES
    if scale == "logits" and (counted & (found == _NO)).any():
        return sure
    try:
        _check_on_host(scores, counted & ~sure)
    except _core.Refusal:
        if scale == "logits":
            return sure
        raise
    return counted


def _check_on_host(scores: Rows, chosen: Array) -> None:
    if not chosen.any():
        return
    rule = Rule("ids", "scores", scores.axis, loss=Loss("probabilities", 1, None)).native()
    refusals: list[tuple[list[int], _core.Refusal]] = []
    for block in scores.blocks(max(1, _VALUES_PER_COPY // scores.classes)):
        start, weight = [span.start for span in block], np.asarray(chosen[block])
        # The blocks of several shards need not come in the rows' order.
        if not weight.any() or any(row < start for row, _ in refusals):
            continue
        with scores.ops.scanning(scores.home(block)):
            copy = scores.ops.to_numpy(scores.read(block))
        try:
            rule.tally(np.zeros(weight.shape, np.int32), copy, weight)
        except _core.Refusal as refusal:
            details = refusal.args[1]
            details["row"] = [at + more for at, more in zip(start, details["row"], strict=True)]
            refusals.append((details["row"], refusal))
    if refusals:
        raise min(refusals, key=lambda each: each[0])[1]
