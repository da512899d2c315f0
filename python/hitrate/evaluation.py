"""`evaluate`, `accuracy` and `per_row`: one model's whole evaluation in one call."""

from hitrate._counting.report import ReportCounts
from hitrate._counting.reporting import report_of
from hitrate._counting.rows import RowResults
from hitrate._counting.totals import Totals
from hitrate._inputs.arguments import labelled, tags_of_all
from hitrate._inputs.checks import IgnoredLabels, Scale, Ties, check_positive, check_progress
from hitrate._inputs.classes import ClassesLike
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.options import BINS, Axis, Ks, Options
from hitrate._inputs.ragged import differ_in_size, has_sample_files
from hitrate._running.call import Call
from hitrate._scoring.judge import judge_for
from hitrate.report import Report
from hitrate.rows import Rows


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
    scores: Scale | None = None,
    bins: int = BINS,
    clip: float | None = None,
    by: ArrayLike = None,
    cluster: ArrayLike = None,
    progress: bool | None = None,
) -> Report:
    """Accuracy, top-k, per-class figures and the loss, from one read of the scores.

    Each argument may be an array, a list, a tensor or a data frame. It may also be lazy: a file
    from `hitrate.open`, a Dask array, or anything else that has a shape and a dtype and can be
    sliced. Those are read a block at a time. Sequences or masks of unequal size come as lists.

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
            for logits. With `scores="logits"`, one between 0 and 1 is a probability.
        ranked: Whether each row of `y_pred` lists classes from best to worst.
        scores: "logits" or "probabilities" adds the loss, perplexity, Brier score and calibration.
            Log-probabilities are logits.
        bins: The number of equal bins of confidence, for the calibration.
        clip: The least probability that the loss takes a label to have, such as 1e-15.
        by: A number or a text for each sample, which is an entry of the rows' first axis. Each
            value gets a report of its own, in `groups`.
        cluster: Likewise, what related samples share, such as a patient. Intervals then take
            clusters to be independent, and not samples.
        progress: Whether to draw a bar on stderr. By default, long work on lazy arguments gets one
            on a terminal.

    >>> report = evaluate([0, 0, 0, 1, 1], [0, 0, 0, 0, 1])
    >>> report.accuracy, report.balanced_accuracy
    (0.8, 0.75)
    """
    options = Options.checked(
        k, axis, ignore_class, classes, confusion, ties, threshold, ranked, scores, bins, clip
    )
    inputs = labelled(y_true, {"y_pred": y_pred}, sample_weight, tags_of_all(by, cluster))
    counts = ReportCounts(options)
    with Call(judge_for(options, counts.needs), inputs) as call:
        call.count([counts], check_progress(progress))
        return report_of(counts)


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

    It takes the same data as `evaluate`, and is quicker, since it does not count each class.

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
    totals, inputs = Totals(options.k), labelled(y_true, {"y_pred": y_pred}, sample_weight)
    with Call(judge_for(options, totals.needs), inputs) as call:
        call.count([totals])
        return totals.share()


def per_row(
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
    scores: Scale | None = None,
    clip: float | None = None,
    progress: bool | None = None,
) -> Rows:
    """Each row's prediction and hit and, with `scores`, its confidence and loss, from one read.

    Args:
        y_true: The labels: class ids, text, or one-hot rows.
        y_pred: A score for each class, or predicted classes.
        sample_weight: Only its zeros matter, whose rows are ignored.
        k: A row is a hit if its label is among this many best classes.
        axis: The class axis, by default the last. None says that `y_pred` holds predicted classes.
        ignore_class: A label, or several, whose rows are ignored.
        classes: The class of each score column, or a mapping from ids to names.
        ties: "optimistic" lets the label win a tie for `hit`, as Keras does.
        threshold: A row is positive when its one score is above this. With `scores="logits"`, one
            between 0 and 1 is a probability.
        ranked: Whether each row of `y_pred` lists classes from best to worst.
        scores: "logits" or "probabilities" adds `confidence` and `loss`.
        clip: The least probability that the loss takes a label to have, such as 1e-15.
        progress: Whether to draw a bar on stderr, as for `evaluate`.

    >>> rows = per_row([0, 1], [[0.8, 0.2], [0.6, 0.4]], scores="probabilities")
    >>> rows.prediction.tolist(), rows.confidence.tolist(), rows.loss.round(3).tolist()
    ([0, 0], [0.8, 0.6], [0.223, 0.916])
    """
    k = check_positive(k, "k")
    options = Options.checked(
        k, axis, ignore_class, classes, False, ties, threshold, ranked, scores, clip=clip
    )
    results, inputs = RowResults(options), labelled(y_true, {"y_pred": y_pred}, sample_weight)
    with Call(judge_for(options, results.needs), inputs) as call:
        call.count([results], check_progress(progress))
        in_lists = differ_in_size(inputs) or has_sample_files(inputs)
        return results.result(len(y_true) if in_lists else None)
