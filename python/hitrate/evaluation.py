"""`evaluate` and `compare`: a whole evaluation in one call."""

from hitrate._arrays import ArrayLike
from hitrate._options import IgnoredLabels, Ties, check_positive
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
) -> Report:
    """Accuracy, top-k and per-class figures from one read of the scores.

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

    >>> report = evaluate([0, 0, 0, 1, 1], [0, 0, 0, 0, 1])
    >>> report.accuracy, report.balanced_accuracy
    (0.8, 0.75)
    """
    evaluator = Evaluator(
        k,
        axis=axis,
        ignore_class=ignore_class,
        classes=classes,
        confusion=confusion,
        ties=ties,
        threshold=threshold,
    )
    return evaluator(y_true, y_pred, sample_weight)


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
) -> Comparison:
    """Whether model B beats model A, from their hits on the same rows.

    The arguments are those of `evaluate`, with one `k`.

    >>> comparison = compare([0, 1, 1, 0], [0, 0, 0, 0], [0, 1, 1, 1])
    >>> comparison.only_a, comparison.only_b, comparison.difference
    (1, 2, 0.25)
    """
    reader = Reader(
        check_positive(k, "k"), axis, ignore_class, classes, "first", threshold, "totals"
    )
    return compare_batch(reader, y_true, pred_a, pred_b)
