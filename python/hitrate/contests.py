"""`compare` and `rank`: several models on the same rows, each read once."""

from collections.abc import Mapping, Sequence
from typing import Any

from hitrate._inputs.arguments import Inputs, labelled, tags_of_all
from hitrate._inputs.checks import IgnoredLabels, Scale, check_positive, check_progress
from hitrate._inputs.classes import ClassesLike
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.options import BINS, Axis, Options
from hitrate._running.contest import run_comparison, run_ranking
from hitrate.comparison import Comparison
from hitrate.ranking import Ranking

_HITS = Options(axis=None, hits=True)


def compare(
    y_true: ArrayLike,
    pred_a: ArrayLike,
    pred_b: ArrayLike,
    sample_weight: ArrayLike = None,
    *,
    k: int = 1,
    axis: Axis = "auto",
    ignore_class: IgnoredLabels = None,
    classes: ClassesLike = None,
    threshold: float | None = None,
    ranked: bool = False,
    scores: Scale | None = None,
    clip: float | None = None,
    cluster: ArrayLike = None,
    names: Sequence[str] | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Whether model B beats model A on the same rows, and how far the two differ.

    Args:
        y_true: The labels: class ids, text, or one-hot rows. With None, the result has only
            `agreement` and `kl`.
        pred_a: The first model's scores or predicted classes, usually the baseline's.
        pred_b: The second model's, for the same rows. Its dtype may be another.
        sample_weight: A scalar, or an array that matches the rows' leading axes.
        k: A row is a hit if its label is among this many best classes.
        axis: The class axis, by default the last. None says that the models give predicted classes.
        ignore_class: A label, or several, whose rows count nowhere.
        classes: The class of each score column, or a mapping from ids to names.
        threshold: A row is positive when its one score is above this. With `scores="logits"`, one
            between 0 and 1 is a probability.
        ranked: Whether each row of the predictions lists classes from best to worst.
        scores: "logits" or "probabilities" adds each model's loss, and KL(A || B).
        clip: The least probability that the loss takes a label to have, such as 1e-15.
        cluster: What related samples share, such as a patient: a number or a text for each.
        names: What to call the two models. By default they are A and B, or their files.
        progress: Whether to draw a bar on stderr. By default, long work on lazy arguments gets one
            on a terminal.

    >>> comparison = compare([0, 1, 1, 0], [0, 0, 0, 0], [0, 1, 1, 1])
    >>> comparison.only_a, comparison.only_b, comparison.difference, comparison.verdict
    (1, 2, 0.25, 'unclear')
    """
    k = check_positive(k, "k")
    options = Options.checked(
        k, axis, ignore_class, classes, threshold=threshold, ranked=ranked, scores=scores, clip=clip
    )
    models = {"pred_a": pred_a, "pred_b": pred_b}
    inputs = Inputs(y_true, models, sample_weight, tags_of_all(cluster=cluster))
    return run_comparison(options, inputs, names, check_progress(progress))[0]


def compare_hits(
    hits_a: ArrayLike,
    hits_b: ArrayLike,
    sample_weight: ArrayLike = None,
    *,
    cluster: ArrayLike = None,
    names: Sequence[str] | None = None,
) -> Comparison:
    """`compare` from the per-row results of the accuracy functions, so no scores need be kept.

    Args:
        hits_a: For each row, 1 if model A got it right, 0 if not, and NaN if the row is ignored.
        hits_b: The same for model B, with the same rows ignored.
        sample_weight: A scalar, or an array that matches the rows' leading axes.
        cluster: What related samples share, such as a passage: a number or a text for each.
        names: What to call the two models.

    >>> compare_hits([1, 0, 0, 1], [1, 1, 1, 0]).difference
    0.25
    """
    models = {"hits_a": hits_a, "hits_b": hits_b}
    inputs = Inputs(None, models, sample_weight, tags_of_all(cluster=cluster))
    return run_comparison(_HITS, inputs, names)[0]


def rank(
    y_true: ArrayLike,
    models: Mapping[Any, ArrayLike],
    sample_weight: ArrayLike = None,
    *,
    k: int = 1,
    axis: Axis = "auto",
    ignore_class: IgnoredLabels = None,
    classes: ClassesLike = None,
    threshold: float | None = None,
    ranked: bool = False,
    scores: Scale | None = None,
    bins: int = BINS,
    clip: float | None = None,
    cluster: ArrayLike = None,
    progress: bool | None = None,
) -> Ranking:
    """Order models by accuracy, and find which of them the data cannot tell from the best.

    Args:
        y_true: The labels: class ids, text, or one-hot rows.
        models: Each model's scores or predicted classes under its name, a text or an integer.
            There may be up to 1,000 models.
        sample_weight: A scalar, or an array that matches the rows' leading axes.
        k: A row is a hit if its label is among this many best classes.
        axis: The class axis, by default the last. None says that the models give predicted classes.
        ignore_class: A label, or several, whose rows count nowhere.
        classes: The class of each score column, or a mapping from ids to names.
        threshold: A row is positive when its one score is above this. With `scores="logits"`, one
            between 0 and 1 is a probability.
        ranked: Whether each row of the predictions lists classes from best to worst.
        scores: "logits" or "probabilities" adds each model's loss, Brier score and calibration.
        bins: The number of equal bins of confidence, for the calibration error.
        clip: The least probability that the loss takes a label to have, such as 1e-15.
        cluster: What related samples share, such as a patient: a number or a text for each.
        progress: Whether to draw a bar on stderr, as for `compare`.

    >>> ranking = rank([0, 1, 1, 0], {"old": [0, 0, 0, 0], "new": [0, 1, 1, 1]})
    >>> ranking.accuracy, ranking.tied_with_best
    ({'new': 0.75, 'old': 0.5}, ['new', 'old'])
    """
    k = check_positive(k, "k")
    options = Options.checked(
        k, axis, ignore_class, classes, False, "first", threshold, ranked, scores, bins, clip
    )
    inputs = labelled(y_true, models, sample_weight, tags_of_all(cluster=cluster))
    return run_ranking(options, inputs, check_progress(progress))[0]


def rank_hits(
    models: Mapping[Any, ArrayLike], sample_weight: ArrayLike = None, *, cluster: ArrayLike = None
) -> Ranking:
    """`rank` from each model's per-row results, such as an evaluation harness logs.

    Args:
        models: Under each model's name, 1 for each row that it got right, 0 for each that it did
            not, and NaN for each that all models ignore.
        sample_weight: A scalar, or an array that matches the rows' leading axes.
        cluster: What related samples share, such as a passage: a number or a text for each.

    >>> rank_hits({"small": [1, 0, 0, 1], "large": [1, 1, 1, 0]}).names
    ['large', 'small']
    """
    return run_ranking(_HITS, Inputs(None, models, sample_weight, tags_of_all(cluster=cluster)))[0]
