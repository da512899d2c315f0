"""`Measure`: what a metric and the function of the same name share."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from hitrate import _core
from hitrate._inputs import checks
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.lazy import is_plain
from hitrate._scoring.rule import Labels, Predictions, Rule
from hitrate._scoring.scorer import Scorer
from hitrate._tables.order import ColumnOrder
from hitrate.errors import Option, Wording

if TYPE_CHECKING:
    from hitrate._running.metric_calls import MetricCalls

_CHECKS: dict[str, Any] = {
    "k": lambda k: checks.check_positive(k, "k"),
    "from_sorted_ids": lambda flag: checks.check_flag(flag, "from_sorted_ids"),
    "axis": checks.check_axis,
    "ties": checks.check_ties,
    "threshold": checks.check_threshold,
}

# A metric has no `classes`, and each form of input has a metric of its own.
_WORDING: Wording = {
    "classes": "classes to hitrate.evaluate",
    "classes_from_0": Option("", "the scores as an array"),
    "classes_from_1": Option("", "y_true - 1"),
    "two_signs": "y_true > 0",
    "ranked": "from_sorted_ids=True to SparseTopKCategoricalAccuracy",
    "use_ids": "SparseCategoricalAccuracy",
    "use_scores": "use SparseCategoricalAccuracy",
    "use_one_hot": "CategoricalAccuracy",
    "use_binary": "BinaryAccuracy",
    "use_predicted": "Accuracy",
}
_TOP_K_WORDING: Wording = {
    **_WORDING,
    "use_ids": "SparseTopKCategoricalAccuracy",
    "use_one_hot": "TopKCategoricalAccuracy",
    "use_predicted": "Accuracy, or from_sorted_ids=True for several per row",
}


class Measure:
    """One kind of accuracy with checked options.

    Arrays and tensors go straight to the core. Frames, files and lazy arrays take a report's path.

    Attributes:
        settings: The options that were given, as plain JSON types.
    """

    def __init__(
        self, labels: Labels, predictions: Predictions, ignore_class: object, **options: object
    ) -> None:
        settings = {name: _CHECKS[name](value) for name, value in options.items()}
        rule = Rule(
            labels,
            "sorted_ids" if settings.get("from_sorted_ids") else predictions,
            axis=settings.get("axis", -1),
            k=(settings.get("k", 1),),
            ties=settings.get("ties", "first"),
            threshold=settings.get("threshold"),
            ignore=checks.check_ignored_ids(ignore_class),
        )
        self.settings: dict[str, Any] = {**settings, "ignore_class": list(rule.ignore) or None}
        self.scorer = Scorer(rule, _TOP_K_WORDING if "k" in settings else _WORDING)

    def tally(
        self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike, order: ColumnOrder
    ) -> _core.Tally:
        if is_plain(y_true) and is_plain(y_pred) and is_plain(weight):
            return self.scorer.tally(y_true, y_pred, weight)
        return self._as_report.tally(y_true, y_pred, weight, order)

    def hits(self, y_true: ArrayLike, y_pred: ArrayLike) -> Array:
        if is_plain(y_true) and is_plain(y_pred):
            return self.scorer.hits(y_true, y_pred)
        return self._as_report.hits(y_true, y_pred)

    @cached_property
    def _as_report(self) -> "MetricCalls":
        from hitrate._running.metric_calls import MetricCalls  # It would double the import's time.

        return MetricCalls(self.scorer)
