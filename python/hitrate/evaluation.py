"""`evaluate`, `accuracy` and `compare`: a whole evaluation in one call."""

from functools import lru_cache

import numpy as np

from hitrate._counting.pairs import PairCounts
from hitrate._counting.report import ReportCounts
from hitrate._counting.totals import Totals
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.arrays import as_array, wrong_dtype
from hitrate._inputs.checks import IgnoredLabels, Ties, check_flag, check_positive
from hitrate._inputs.classes import ClassesLike
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.options import Axis, Ks, Options
from hitrate._running.call import Call
from hitrate._scoring.judge import Judge
from hitrate._scoring.scorer import pair_hits
from hitrate.comparison import Comparison
from hitrate.errors import InputValueError
from hitrate.report import Report

# A loop calls `evaluate` with the same options each time, and a judge remembers what it worked out.
_judge = lru_cache(maxsize=4)(Judge)


def evaluate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike = None,
    *,
    k: Ks = 1,
    axis: Axis = "auto",
    ignore_class: IgnoredLabels = None,
    classes: ClassesLike = None,
    confusion: bool = False,
    ties: Ties = "first",
    threshold: float | None = None,
    ranked: bool = False,
    progress: bool | None = None,
) -> Report:
    """Accuracy, top-k and per-class figures from one read of the scores.

    Each argument may be an array, a list, a tensor or a data frame. It may also be lazy: a file
    from `hitrate.open`, a Dask array, or anything else that has a shape and a dtype and can be
    sliced. Those are read a block at a time.

    Args:
        y_true: The labels. They are one-hot or soft if they have `y_pred`'s shape, and otherwise
            class ids or text.
        y_pred: A score for each class, or else predicted classes (see `axis` and `ranked`), or the
            positive class's one score (see `threshold`). Named columns are matched to classes by
            their names.
        sample_weight: A scalar, or an array that matches the rows' leading axes.
        k: The k, or several, for which `top_k` has the accuracy. Every other figure is top-1.
        axis: The class axis, by default the last. None says that `y_pred` holds predicted classes,
            as do two 1-D arguments.
        ignore_class: A label, or several, whose rows count nowhere.
        classes: The class of each score column, like scikit-learn's `classes_`, or a mapping from
            ids to names, like a model's `id2label`. In a list of names, an id is a position.
        confusion: Whether to count the confusion matrix too.
        ties: "optimistic" lets the label win a tie in `top_k`, as Keras does.
        threshold: A row is positive when its one score is above this: 0.5 for probabilities, and 0
            for logits.
        ranked: Whether each row of `y_pred` lists classes from best to worst.
        progress: Whether to draw a bar on stderr. By default, long work on lazy arguments gets one
            on a terminal.

    >>> report = evaluate([0, 0, 0, 1, 1], [0, 0, 0, 0, 1])
    >>> report.accuracy, report.balanced_accuracy
    (0.8, 0.75)
    """
    options = Options.checked(k, axis, ignore_class, classes, confusion, ties, threshold, ranked)
    counts = ReportCounts(options)
    with Call(
        _judge(options, counts.needs), Inputs(y_true, {"y_pred": y_pred}, sample_weight)
    ) as call:
        call.count([counts], _checked(progress))
        return counts.result()


def accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike = None,
    *,
    k: int = 1,
    axis: Axis = "auto",
    ignore_class: IgnoredLabels = None,
    classes: ClassesLike = None,
    ties: Ties = "first",
    threshold: float | None = None,
    ranked: bool = False,
) -> float:
    """The share of hits, or NaN without rows. It keeps no state, so it suits `make_scorer`.

    It takes whatever `evaluate` takes, and is quicker, since it does not count each class.

    Args:
        y_true: The labels: class ids, text, or one-hot rows.
        y_pred: A score for each class, or predicted classes.
        sample_weight: A scalar, or an array that matches the rows' leading axes.
        k: A row is a hit if its label is among this many best classes.
        axis: The class axis, by default the last. None says that `y_pred` holds predicted classes.
        ignore_class: A label, or several, whose rows count nowhere.
        classes: The class of each score column, or a mapping from ids to names.
        ties: "optimistic" lets the label win a tie in top-k, as Keras does.
        threshold: A row is positive when its one score is above this.
        ranked: Whether each row of `y_pred` lists classes from best to worst.

    >>> accuracy(["cat", "dog", "dog", "fox"], ["cat", "dog", "cat", "fox"])
    0.75
    """
    k = check_positive(k, "k")
    options = Options.checked(k, axis, ignore_class, classes, False, ties, threshold, ranked)
    totals, inputs = Totals(options.k), Inputs(y_true, {"y_pred": y_pred}, sample_weight)
    with Call(_judge(options, totals.needs), inputs) as call:
        call.count([totals])
        return totals.share()


def compare(
    y_true: ArrayLike,
    pred_a: ArrayLike,
    pred_b: ArrayLike,
    *,
    k: int = 1,
    axis: Axis = "auto",
    ignore_class: IgnoredLabels = None,
    classes: ClassesLike = None,
    threshold: float | None = None,
    ranked: bool = False,
    progress: bool | None = None,
) -> Comparison:
    """Whether model B beats model A, from their hits on the same rows.

    Args:
        y_true: The labels: class ids, text, or one-hot rows.
        pred_a: The first model's scores or predicted classes, usually the baseline's.
        pred_b: The second model's, for the same rows.
        k: A row is a hit if its label is among this many best classes.
        axis: The class axis, by default the last. None says that the models give predicted classes.
        ignore_class: A label, or several, whose rows count nowhere.
        classes: The class of each score column, or a mapping from ids to names.
        threshold: A row is positive when its one score is above this.
        ranked: Whether each row of the predictions lists classes from best to worst.
        progress: Whether to draw a bar on stderr. By default, long work on lazy arguments gets one
            on a terminal.

    >>> comparison = compare([0, 1, 1, 0], [0, 0, 0, 0], [0, 1, 1, 1])
    >>> comparison.only_a, comparison.only_b, comparison.difference
    (1, 2, 0.25)
    """
    options = Options.checked(
        check_positive(k, "k"), axis, ignore_class, classes, threshold=threshold, ranked=ranked
    )
    counts = PairCounts()
    with Call(
        _judge(options, counts.needs), Inputs(y_true, {"pred_a": pred_a, "pred_b": pred_b})
    ) as call:
        call.count([counts], _checked(progress))
        return counts.result()


def compare_hits(hits_a: ArrayLike, hits_b: ArrayLike) -> Comparison:
    """`compare` from the per-row results of the accuracy functions, so no scores need be kept.

    Args:
        hits_a: For each row, 1 if model A got it right, 0 if not, and NaN if the row is ignored.
        hits_b: The same for model B, with the same rows ignored.

    >>> compare_hits([1, 0, 0, 1], [1, 1, 1, 0]).difference
    0.25
    """
    a, b = _as_hits(hits_a, "hits_a"), _as_hits(hits_b, "hits_b")
    if a.shape != b.shape:
        fact = "hits_a has shape {ours} and hits_b {theirs}."
        fix = "Score both models on the same rows."
        raise InputValueError("shapes", fact, fix, argument="hits_b", ours=a.shape, theirs=b.shape)
    return Comparison(*pair_hits(a, b), independent=a.ndim < 2 or a.size == 0)


def _checked(progress: bool | None) -> bool | None:
    return None if progress is None else check_flag(progress, "progress")


def _as_hits(hits: ArrayLike, argument: str) -> Array:
    array = as_array(hits, argument)
    if array.dtype.kind not in "biuf":
        raise wrong_dtype(str(array.dtype), argument)
    return np.require(array, np.float32, "A")
