"""Each row's loss, confidence and Brier score, in array operations. The class axis is the last.

A device reduces each row to a few numbers. The host does the rest, since devices may lack float64.
"""

import math
from typing import NamedTuple

import numpy as np

from hitrate._inputs.checks import Scale
from hitrate._inputs.dtypes import Array
from hitrate._inputs.frameworks import Framework, Tensor

COST, PAIRED_COST = 4, 8
"""About how many times a top-k scan's memory the loss takes, and with a divergence."""

_RUN = 16


class Reduced(NamedTuple):
    """A value for each row. A class's mass is its probability, or exp(its logit - `largest`).

    Attributes:
        own: The label's score.
        rest: The masses but the predicted class's, beside which small ones would be rounded away.
        squares: The squares of those masses.
        total: The sum of the scores as they are.
    """

    largest: Tensor
    least: Tensor
    own: Tensor
    rest: Tensor
    squares: Tensor
    total: Tensor


def reduce(
    ops: Framework, scale: Scale, scores: Tensor, labels: Tensor, predictions: Tensor
) -> Reduced:
    (scores,) = _widened(ops, scores)
    largest = ops.maximum(scores)
    masses = ops.exp(scores - largest[..., None]) if scale == "logits" else scores
    masses = ops.where(ops.columns(scores) == predictions[..., None], 0.0, masses)
    return Reduced(
        largest,
        ops.minimum(scores),
        ops.take(scores, labels % ops.width(scores)),
        _add_up(ops, masses),
        _add_up(ops, masses * masses),
        _add_up(ops, scores),
    )


@np.errstate(all="ignore")
def fits(scale: Scale, rows: Reduced, is_correct: Array, classes: int) -> list[Array]:
    """The loss, the confidence and the Brier score, from float64 arrays on the host."""
    if scale == "logits":
        loss = rows.largest - rows.own + np.log1p(rows.rest)
        confidence = 1 / (1 + rows.rest)
        own, doubt = np.exp(-loss), rows.rest * confidence
        squares = rows.squares * confidence**2
    else:
        loss, confidence = -np.log(rows.own), rows.largest
        own, doubt, squares = rows.own, 1 - rows.largest, rows.squares
    brier = squares + np.where(is_correct, doubt**2, confidence**2 + 1 - 2 * own)
    found = loss, confidence, brier / 2 if classes == 2 else brier
    return [np.where(np.isfinite(rows.largest), each, np.nan) for each in found]


def divergence(ops: Framework, scale: Scale, reference: Tensor, scores: Tensor) -> Tensor:
    """KL(reference || scores), with rounded probabilities made to add up to 1.

    With p and q the probabilities and d = log(q / p), it is the sum of q - p - p d. No such
    term is negative, so nothing cancels, and a shift in d counts squared.
    """
    a, b = _widened(ops, reference, scores)
    if scale == "probabilities":
        a, b = (x / ops.cast(_add_up(ops, x), ops.dtype(x))[..., None] for x in (a, b))
        return _sum_of_terms(ops, a, b, ops.log(a), ops.log(b))
    a, b = _log_softmax(ops, a), _log_softmax(ops, b)
    # A row that has no softmax is NaN throughout.
    has_none = (a[..., 0] != a[..., 0]) | (b[..., 0] != b[..., 0])
    return ops.where(has_none, math.nan, _sum_of_terms(ops, ops.exp(a), ops.exp(b), a, b))


def _sum_of_terms(ops: Framework, p: Tensor, q: Tensor, log_p: Tensor, log_q: Tensor) -> Tensor:
    d = log_q - log_p
    terms = ops.where(d < 1, p * (ops.expm1(d) - d), q - p * (1 + d))
    # float32 may have rounded p to 0 in a class that only q rules out.
    terms = ops.where(d == -math.inf, math.inf, terms)
    return _add_up(ops, ops.where(log_p > -math.inf, terms, q))


def _log_softmax(ops: Framework, logits: Tensor) -> Tensor:
    shifted = logits - ops.maximum(logits)[..., None]
    log_sum = ops.log(_add_up(ops, ops.exp(shifted)))
    return shifted - ops.cast(log_sum, ops.dtype(logits))[..., None]


def _add_up(ops: Framework, rows: Tensor) -> Tensor:
    """In float32, a long run of like terms drifts by more than the loss may, so runs are short."""
    while ops.widest_float() == "float32" and (runs := rows.shape[-1] // _RUN) > 1:
        in_runs = ops.reshape(rows[..., : runs * _RUN], (*rows.shape[:-1], runs, _RUN))
        rows = ops.concatenate([ops.add_up(in_runs), rows[..., runs * _RUN :]], -1)
    return ops.add_up(rows)


def _widened(ops: Framework, *tensors: Tensor) -> list[Tensor]:
    fit_32_bits = all(ops.dtype(each) in ("float32", "float16", "bfloat16") for each in tensors)
    return [ops.cast(each, "float32" if fit_32_bits else ops.widest_float()) for each in tensors]
