"""Each peer's fastest ordinary way to score a case.

python -m benches.peers NAME times one peer on the table's cases, and prints the times as JSON.
"""

import json
import math
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benches.cases import TABLE, Case
from benches.timing import best_times

Scorer = Callable[[Any, Any], float]


class Peer(NamedTuple):
    forms: list[Scorer]
    """Ways to get the accuracy. The fastest counts."""
    convert: Callable[[np.ndarray], Any] = np.asarray
    """Makes the peer's own kind of array, which is not timed."""


def _labels(case: Case, y_true: Any) -> Any:
    return y_true.argmax(-1) if case.one_hot else y_true


def _predicted(case: Case, y_pred: Any) -> Any:
    if case.predictions == "scores":
        return y_pred.argmax(-1)
    return y_pred > 0.5 if case.predictions == "binary" else y_pred


def as_tensor(array: np.ndarray) -> Any:
    import torch

    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def numpy(case: Case) -> Peer:
    def top_1(y_true: Any, y_pred: Any) -> float:
        return np.count_nonzero(_labels(case, y_true) == _predicted(case, y_pred)) / case.rows

    def top_k(y_true: Any, y_pred: Any) -> float:
        above = y_pred > np.take_along_axis(y_pred, y_true[:, None], -1)
        return np.count_nonzero(above.sum(-1) < case.k) / case.rows

    return Peer([top_1 if case.k == 1 else top_k])


def bincount(case: Case, figures: bool = True) -> Peer:
    """The usual way to a confusion matrix in NumPy, and then to the report's figures."""
    size = case.classes

    def report(y_true: Any, y_pred: Any) -> float:
        cells = y_true.astype(np.intp, copy=False) * size + _predicted(case, y_pred)
        confusion = np.bincount(cells, minlength=size * size).reshape(size, size)
        return _figures(confusion) if figures else math.nan

    return Peer([report])


def numkong(case: Case) -> Peer:
    import numkong

    def top_1(y_true: Any, y_pred: Any) -> float:
        labels = np.asarray(numkong.argmax(y_true, axis=1)) if case.one_hot else y_true
        return np.count_nonzero(labels == np.asarray(numkong.argmax(y_pred, axis=1))) / case.rows

    def convert(array: np.ndarray) -> Any:
        if array.dtype.name == "bfloat16":
            return numkong.astype(array.astype(np.float32), "bfloat16")
        return array

    def by_hamming(y_true: Any, y_pred: Any) -> float:
        return 1 - numkong.hamming(y_true, y_pred, "uint8") / case.rows

    return Peer([top_1 if case.predictions == "scores" else by_hamming], convert)


def fast_stats(case: Case) -> Peer:
    from fast_stats import confusion_matrix

    def report(y_true: Any, y_pred: Any) -> float:
        classes = np.arange(case.classes, dtype=y_true.dtype)
        return _figures(confusion_matrix(y_true, _predicted(case, y_pred), classes))

    return Peer([report])


def pytorch(case: Case) -> Peer:
    def share(hits: Any) -> float:
        return int(hits.count_nonzero()) / case.rows

    if case.predictions == "ids":
        forms = [lambda t, p: share(t == p)]
    elif case.k > 1:
        forms = [
            lambda t, p: share(p.topk(case.k, sorted=False).indices == t[:, None]),
            lambda t, p: share((p > p.gather(1, t[:, None])).sum(-1) < case.k),
        ]
    else:
        forms = [
            lambda t, p: share(_labels(case, t) == p.argmax(-1)),
            lambda t, p: share((t.max(-1).indices if case.one_hot else t) == p.max(-1).indices),
        ]
    return Peer(forms, as_tensor)


def jax(case: Case) -> Peer:
    import jax

    jax.config.update("jax_enable_x64", case.dtype == "float64")

    @jax.jit
    def hits(y_true: Any, y_pred: Any) -> Any:
        if case.k == 1:
            return (_labels(case, y_true) == _predicted(case, y_pred)).sum()
        above = y_pred > jax.numpy.take_along_axis(y_pred, y_true[:, None], -1)
        return (above.sum(-1) < case.k).sum()

    return Peer([lambda t, p: int(hits(t, p)) / case.rows], jax.numpy.asarray)


def torchmetrics(case: Case) -> Peer:
    from torchmetrics.functional import classification

    options = {"num_classes": case.classes, "validate_args": False}

    def accuracy(y_true: Any, y_pred: Any) -> float:
        score = partial(classification.multiclass_accuracy, average="micro", top_k=case.k)
        return float(score(y_pred, _labels(case, y_true), **options))

    def report(y_true: Any, y_pred: Any) -> float:
        confusion = classification.multiclass_confusion_matrix(y_pred, y_true.long(), **options)
        return _figures(confusion.numpy())

    return Peer([report if case.interface == "report" else accuracy], as_tensor)


def scikit_learn(case: Case) -> Peer:
    from sklearn.metrics import confusion_matrix

    return Peer([lambda t, p: _figures(confusion_matrix(t, _predicted(case, p)))])


def _figures(confusion: np.ndarray) -> float:
    """Derives a report's figures from one confusion matrix, the quickest way to get them all."""
    correct, support, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    wholes = support, predicted, (support + predicted) / 2, support + predicted - correct
    with np.errstate(invalid="ignore"):
        np.nanmean(correct / np.stack(wholes), axis=1)
    return float(correct.sum() / support.sum())


def keras(case: Case) -> Peer:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    import keras
    import tensorflow as tf

    name = ("" if case.one_hot else "Sparse") + ("TopK" if case.k > 1 else "")
    metric = getattr(keras.metrics, f"{name}CategoricalAccuracy")(*[case.k][: case.k > 1])

    def score(update: Callable[..., None], y_true: Any, y_pred: Any) -> float:
        metric.reset_state()
        update(y_true, y_pred)
        return float(metric.result())

    updates = metric.update_state, tf.function(metric.update_state)
    return Peer([partial(score, update) for update in updates], tf.constant)


def numba(case: Case) -> Peer:
    import numba

    k, one_hot = case.k, case.one_hot

    @numba.njit(inline="always")
    def argmax(rows: Any, row: int) -> int:
        best, top = 0, rows[row, 0]
        for column in range(1, rows.shape[1]):
            if rows[row, column] > top:
                best, top = column, rows[row, column]
        return best

    def by_argmax(y_true: Any, y_pred: Any) -> float:
        hits = 0
        for row in numba.prange(len(y_pred)):
            label = argmax(y_true, row) if one_hot else y_true[row, 0]
            hits += label == argmax(y_pred, row)
        return hits / len(y_pred)

    def by_rank(y_true: Any, y_pred: Any) -> float:
        hits = 0
        for row in numba.prange(len(y_pred)):
            target, above = y_pred[row, y_true[row, 0]], 0
            for column in range(y_pred.shape[1]):
                above += y_pred[row, column] > target
            hits += above < k
        return hits / len(y_pred)

    loop = by_argmax if k == 1 else by_rank
    forms = [numba.njit(loop, parallel=parallel) for parallel in (False, True)]
    return Peer(forms, lambda array: array.reshape(len(array), -1))


PEERS = {
    "NumPy": numpy,
    "PyTorch": pytorch,
    "JAX": jax,
    "torchmetrics": torchmetrics,
    "Keras": keras,
    "scikit-learn": scikit_learn,
    "np.bincount": bincount,
    "NumKong": numkong,
    "fast-stats": fast_stats,
    "Numba": numba,
}


def _applies(name: str, case: Case) -> bool:
    only_reports = ("scikit-learn", "np.bincount", "fast-stats")
    if case.interface == "report":
        return name == "torchmetrics" or name in only_reports
    if case.predictions == "ids":
        return name in ("NumPy", "PyTorch", "JAX") or (name, case.dtype) == ("NumKong", "uint8")
    if name == "NumKong":
        return case.k == 1
    return name not in only_reports and not (name == "Numba" and "16" in case.dtype)


def _time(name: str, case: Case) -> float:
    """The best time, or NaN if the peer's answer is wrong."""
    forms, convert = PEERS[name](case)
    inputs, other_labels, expected = case.inputs()
    y_true, y_pred, other_labels = map(convert, (*inputs[:2], other_labels))
    # The tolerance is for peers that count in float32.
    if not all(math.isclose(form(other_labels, y_pred), expected, rel_tol=1e-4) for form in forms):
        return math.nan
    return min(best_times([partial(form, y_true, y_pred) for form in forms], seconds=0.7))


if __name__ == "__main__":
    peer = sys.argv[1]
    print(json.dumps([_time(peer, case) if _applies(peer, case) else None for case in TABLE]))
