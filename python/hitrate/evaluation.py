"""`evaluate` and `compare`: a whole evaluation in one call."""

from functools import cached_property
from typing import Any, Self

from hitrate._arrays import ArrayLike
from hitrate._lazy import is_lazy
from hitrate._options import IgnoredLabels, Ties, check_flag, check_positive
from hitrate._reader import Auto, Axis, Classes, Ks, Reader
from hitrate.comparison import Comparison, compare_batch
from hitrate.evaluator import Evaluator
from hitrate.report import Report


def evaluate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike = None,
    *,
    k: Ks = 1,
    axis: Axis = Auto.AUTO,
    ignore_class: IgnoredLabels = None,
    classes: Classes = None,
    confusion: bool = False,
    ties: Ties = "first",
    threshold: float | None = None,
    progress: bool | None = None,
) -> Report:
    """Accuracy, top-k and per-class figures from one read of the scores.

    The arguments may be lazy: from `hitrate.open`, Dask arrays, or anything else that has a shape
    and a dtype and can be sliced. They are then read a block at a time.

    Args:
        y_true: One-hot or soft labels if it has `y_pred`'s shape, and otherwise class ids or text.
        y_pred: A score for each class, predicted classes (see `axis`), or the positive class's
            one score (see `threshold`).
        sample_weight: A scalar, or an array that matches the rows' leading axes.
        k: The k, or several, to report in `top_k`. Every other figure is top-1.
        axis: The class axis, by default the last. None says that `y_pred` holds predicted classes,
            as do two 1-D arguments.
        ignore_class: Labels, as given, whose rows count nowhere.
        classes: Each column's class, like scikit-learn's `classes_`. Labels are looked up in it,
            except that integers are positions when it holds text.
        confusion: Also count the confusion matrix.
        ties: "optimistic" lets the label win a tie in `top_k`, as Keras does.
        threshold: A row is positive when its one score is above this.
        progress: Whether to draw a bar on stderr. By default, long work on files and other
            sliced arrays gets one on a terminal.

    >>> report = evaluate([0, 0, 0, 1, 1], [0, 0, 0, 0, 1])
    >>> report.accuracy, report.balanced_accuracy
    (0.8, 0.75)
    """
    options = {
        "k": k,
        "axis": axis,
        "ignore_class": ignore_class,
        "classes": classes,
        "confusion": confusion,
        "ties": ties,
        "threshold": threshold,
    }
    arguments = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight}
    report: Report = _count(Evaluator, options, arguments, progress)
    return report


def compare(
    y_true: ArrayLike,
    pred_a: ArrayLike,
    pred_b: ArrayLike,
    *,
    k: int = 1,
    axis: Axis = Auto.AUTO,
    ignore_class: IgnoredLabels = None,
    classes: Classes = None,
    threshold: float | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Whether model B beats model A, from their hits on the same rows.

    The arguments are those of `evaluate`, with one `k`.

    >>> comparison = compare([0, 1, 1, 0], [0, 0, 0, 0], [0, 1, 1, 1])
    >>> comparison.only_a, comparison.only_b, comparison.difference
    (1, 2, 0.25)
    """
    options = {
        "k": check_positive(k, "k"),
        "axis": axis,
        "ignore_class": ignore_class,
        "classes": classes,
        "threshold": threshold,
    }
    arguments = {"y_true": y_true, "pred_a": pred_a, "pred_b": pred_b}
    comparison: Comparison = _count(_Comparer, options, arguments, progress)
    return comparison


class _Comparer:
    """Is to `compare` what `Evaluator` is to `evaluate`."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._comparison = Comparison()

    def update_state(self, y_true: ArrayLike, pred_a: ArrayLike, pred_b: ArrayLike = None) -> None:
        self._comparison += compare_batch(self._reader, y_true, pred_a, pred_b)

    def merge_state(self, others: list[Self]) -> None:
        self._comparison = sum((other._comparison for other in others), self._comparison)

    def result(self) -> Comparison:
        return self._comparison

    def __getstate__(self) -> dict[str, Any]:
        return {"_options": self._options, "_comparison": self._comparison}

    @cached_property
    def _reader(self) -> Reader:
        return Reader(ties="first", detail="totals", **self._options)


def _count(
    make_counter: Any, options: dict[str, Any], arguments: dict[str, Any], progress: bool | None
) -> Any:
    if progress is not None:
        check_flag(progress, "progress")
    if progress or any(map(is_lazy, arguments.values())):
        from hitrate._dispatch import count

        return count(make_counter, options, arguments, progress)
    counter = make_counter(**options)
    counter.update_state(*arguments.values())
    return counter.result()
