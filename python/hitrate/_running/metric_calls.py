"""A metric's rule on a report's path, for frames, files and lazy arrays."""

from hitrate import _core
from hitrate._counting.totals import Totals
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.options import Options
from hitrate._running.call import Call
from hitrate._scoring.judge import Judge
from hitrate._scoring.scorer import Scorer
from hitrate._scoring.verdicts import Needs
from hitrate._tables.order import ColumnOrder


class MetricCalls:
    def __init__(self, scorer: Scorer) -> None:
        rule = scorer.rule
        # These tell the rules for tables what the predictions are.
        options = Options(
            rule.k,
            axis=rule.axis if rule.predictions in ("scores", "sorted_ids") else None,
            ignore=rule.ignore,
            ties=rule.ties,
            threshold=0.5 if rule.predictions == "binary" else None,
            ranked=rule.predictions == "sorted_ids",
        )
        self._for_totals = Judge(options, Totals.needs, scorer)
        self._for_hits = Judge(options, Needs(hits=True), scorer)

    def tally(
        self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike, order: ColumnOrder
    ) -> _core.Tally:
        """The columns follow `order`, or set it if they are the first with names."""
        classes = Classes(order.names, from_columns=True) if order.names else None
        judge = self._for_totals = self._for_totals.with_classes(classes)
        totals = Totals(judge.options.k)
        with Call(judge, Inputs(y_true, {"y_pred": y_pred}, weight)) as call:
            call.count([totals], progress=False)
        if call.classes and call.classes.is_text:
            order.adopt(call.classes.names)
        return totals.tally

    def hits(self, y_true: ArrayLike, y_pred: ArrayLike) -> Array:
        with Call(self._for_hits, Inputs(y_true, {"y_pred": y_pred})) as call:
            judge, inputs = call.whole()
            hits = judge.verdicts(inputs).models["y_pred"].found.hits
        assert hits is not None
        return hits
