"""`Evaluator`: the report, counted batch by batch."""

import os
import threading
from collections.abc import Mapping
from typing import Any, Self

from hitrate._counting.model_compile import refuse_model_compile
from hitrate._counting.report import ReportCounts
from hitrate._counting.report_state import load_counts, save_counts
from hitrate._counting.reporting import report_of
from hitrate._counting.state import Stateful
from hitrate._inputs.arguments import labelled, tags_of
from hitrate._inputs.checks import IgnoredLabels, Scale, Ties
from hitrate._inputs.classes import ClassesLike
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.options import BINS, Axis, Ks, Options
from hitrate._running.call import Call
from hitrate._scoring.judge import Judge
from hitrate.report import Report

# Adding counts takes microseconds, so one lock serves every evaluator. A fork waits for it, since
# the child would otherwise inherit a held lock and counts that are half added.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Evaluator(Stateful):
    """Counts everything in a `Report` from one read of each batch.

    Any number of threads may update one evaluator, and an update that fails changes nothing.

    Args:
        k: The k, or several, for which `top_k` has the accuracy. Every other figure is top-1.
        axis: The class axis, by default the last. None says that `y_pred` holds predicted classes,
            as do two 1-D arguments.
        ignore_class: A label, or several, whose rows count nowhere.
        classes: The class of each score column, or a mapping from ids to names.
        confusion: Whether to count the confusion matrix too.
        ties: "optimistic" lets the label win a tie in `top_k`, as Keras does.
        threshold: A row is positive when its one score is above this. With `scores="logits"`, one
            between 0 and 1 is a probability.
        ranked: Whether each row of `y_pred` lists classes from best to worst.
        scores: "logits" or "probabilities" adds the loss, perplexity, Brier score and calibration.
        bins: The number of equal bins of confidence, for the calibration.
        clip: The least probability that the loss takes a label to have, such as 1e-15.

    >>> evaluator = Evaluator(k=(1, 2))
    >>> evaluator.update_state([0, 2], [[0.7, 0.2, 0.1], [0.1, 0.5, 0.4]])
    >>> evaluator.result().top_k
    {1: 0.5, 2: 1.0}
    """

    _kind = "Evaluator"
    _format = 3

    def __init__(
        self,
        k: Ks = 1,
        *,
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
    ) -> None:
        options = Options.checked(
            k, axis, ignore_class, classes, confusion, ties, threshold, ranked, scores, bins, clip
        )
        self._counts = ReportCounts(options)
        self._judge = Judge(options, self._counts.needs)

    def update_state(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        sample_weight: ArrayLike = None,
        *,
        by: ArrayLike = None,
        cluster: ArrayLike = None,
    ) -> None:
        """Count a batch.

        Args:
            y_true: The labels: class ids, text, or one-hot rows in `y_pred`'s shape.
            y_pred: Scores or predicted classes, of the same kind in every batch.
            sample_weight: A scalar, or an array that matches the rows' leading axes.
            by: Each sample's group, as a number or a text, or one group for the whole batch.
            cluster: Each sample's cluster, likewise. A cluster may span batches.
        """
        options = self._counts.options
        # Later batches follow the classes that the first one's columns named.
        judge = self._judge = self._judge.with_classes(
            options.classes or self._counts.content.found
        )
        batch = ReportCounts(options)
        inputs = labelled(y_true, {"y_pred": y_pred}, sample_weight, tags_of(by, cluster))
        with Call(judge, inputs) as call:
            call.count([batch], progress=False)
        with _lock:
            self._counts.merge(batch)

    def result(self) -> Report:
        """The report on everything counted so far. Later updates do not change it."""
        with _lock:
            return report_of(self._counts)

    def __call__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        sample_weight: ArrayLike = None,
        *,
        by: ArrayLike = None,
        cluster: ArrayLike = None,
    ) -> Report:
        """Count a batch as `update_state` does, and return the report on all batches so far."""
        refuse_model_compile(y_pred)
        self.update_state(y_true, y_pred, sample_weight, **tags_of(by, cluster))
        return self.result()

    def reset_state(self) -> None:
        self._counts = ReportCounts(self._counts.options)

    def get_config(self) -> dict[str, Any]:
        return self._options()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} count={self._counts.tally.totals()['counted'][0]}>"

    def _options(self) -> dict[str, Any]:
        return self._counts.options.as_json()

    def _merge(self, others: list[Self]) -> None:
        merged = ReportCounts(self._counts.options)
        with _lock:
            for other in others:
                merged.merge(other._counts)
            self._counts.merge(merged)

    def _save_counts(self) -> dict[str, Any]:
        with _lock:
            return save_counts(self._counts)

    def _load_counts(self, counts: dict[str, Any]) -> None:
        self._counts = load_counts(self._counts.options, counts)

    def _migrated(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        options, counts = state["options"], state["counts"]
        if state["format"] < 2:
            options = {"ranked": False} | options
            counts = {"column_classes": None, "checks_spellings": not counts.get("words")} | counts
        if state["format"] < 3:
            options = {"scores": None, "bins": BINS, "clip": None} | options
            tags: list[str] | None = [] if counts.get("form") else None
            added = {"images": counts.get("grouped"), "tags": tags, "groups": [], "samples": None}
            counts = added | counts
        return {**state, "options": options, "counts": counts}
