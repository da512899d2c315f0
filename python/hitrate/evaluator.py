"""`Evaluator`: the report, counted batch by batch."""

import threading
from typing import Any, Self

import numpy as np

from hitrate import _core
from hitrate._arrays import ArrayLike
from hitrate._counts import Counts, Form
from hitrate._options import IgnoredLabels, Ties, check_flag
from hitrate._reader import Auto, Axis, Batch, Classes, Ks, Reader, check_confusion_size
from hitrate._scorer import Scorer
from hitrate._stateful import Stateful
from hitrate.report import Report


class Evaluator(Stateful):
    """Counts everything in a `Report` from one read of each batch.

    The options are those of `evaluate`. Any number of threads may update one evaluator, and an
    update that fails changes nothing.

    >>> evaluator = Evaluator(k=(1, 2))
    >>> evaluator.update_state([0, 2], [[0.7, 0.2, 0.1], [0.1, 0.5, 0.4]])
    >>> evaluator.result().top_k
    {1: 0.5, 2: 1.0}
    """

    _kind = "Evaluator"

    def __init__(
        self,
        k: Ks = 1,
        *,
        axis: Axis = Auto.AUTO,
        ignore_class: IgnoredLabels = None,
        classes: Classes = None,
        confusion: bool = False,
        ties: Ties = "first",
        threshold: float | None = None,
    ) -> None:
        self._confusion = check_flag(confusion, "confusion")
        self._reader = Reader(
            k, axis, ignore_class, classes, ties, threshold, "confusion" if confusion else "classes"
        )
        self._lock = threading.Lock()
        self._counts = self._no_counts()
        # Working out what a batch holds takes longer than counting a small one.
        self._latest_reading: dict[object, tuple[Scorer, Form | None, int | None, bool]] = {}

    def update_state(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> None:
        """Count a batch. The arguments are those of `evaluate`."""
        signature = _signature(y_true, y_pred)
        if known := self._latest_reading.get(signature):
            scorer, form, columns, grouped = known
            tally, words = scorer.tally(y_true, y_pred, sample_weight), None
        else:
            with self._reader.read(y_true, y_pred) as batch:
                tally = batch.scorer.tally(batch.y_true, batch.y_pred, sample_weight)
            (form, columns, grouped), words = _describe(batch), batch.words
            if signature:
                self._latest_reading = {signature: (batch.scorer, form, columns, grouped)}
        self._add(Counts(tally, form, columns, words, grouped))

    def result(self) -> Report:
        """The report on everything counted so far. Later updates do not change it."""
        with self._lock:
            return Report.from_counts(self._counts, self._reader)

    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> Report:
        """Count a batch, and return the report on all batches so far."""
        self.update_state(y_true, y_pred, sample_weight)
        return self.result()

    def reset_state(self) -> None:
        with self._lock:
            self._counts = self._no_counts()

    def get_config(self) -> dict[str, Any]:
        return self._options()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} count={self._counts.tally.totals()['counted'][0]}>"

    def _options(self) -> dict[str, Any]:
        reader = self._reader
        return {
            "k": list(reader.k),
            "axis": reader.axis,
            "ignore_class": list(reader.ignored) or None,
            "classes": reader.classes and list(reader.classes),
            "confusion": self._confusion,
            "ties": reader.ties,
            "threshold": reader.threshold,
        }

    def _no_counts(self) -> Counts:
        return Counts(_core.Tally(len(self._reader.k)))

    def _add(self, counts: Counts) -> None:
        with self._lock:
            if self._confusion and counts.words:
                check_confusion_size(len(self._counts.words) + len(self._counts.new_words(counts)))
            self._counts.add(counts)

    def _merge(self, others: list[Self]) -> None:
        merged = self._no_counts()
        for other in others:
            with other._lock:
                merged.add(other._counts)
        self._add(merged)

    def _save_counts(self) -> dict[str, Any]:
        with self._lock:
            return self._counts.state()

    def _load_counts(self, counts: dict[str, Any]) -> None:
        saved = Counts.from_state(counts)
        self._check_pairs(saved)
        loaded = self._no_counts()
        loaded.add(saved)
        with self._lock:
            self._counts = loaded

    def _check_pairs(self, counts: Counts) -> None:
        """A saved state's classes must be ones that this evaluator could have counted."""
        labels, predictions, weights = counts.tally.pairs()
        listed = len(self._reader.classes or ())
        known = counts.columns or listed or len(counts.words)
        if listed and known != listed:
            raise ValueError(f"it has {known} columns for {listed} classes")
        counted = max(labels.max(initial=-1), predictions.max(initial=-1)) + 1
        if counted > known and (known or counts.form != "classes"):
            raise ValueError(f"it counts a class beyond its {known} classes")
        if self._confusion:
            check_confusion_size(max(known, labels.max(initial=0) + 1))
        totals = counts.tally.totals()
        for name, part in (("counted", labels >= 0), ("correct", labels == predictions)):
            if not np.isclose(weights[part].sum(), totals[name][1], rtol=1e-9, atol=0):
                raise ValueError("its classes do not add up to its totals")


def _signature(y_true: ArrayLike, y_pred: ArrayLike) -> object:
    """All that decides how two NumPy arrays of numbers are read, or None for other arguments."""
    if type(y_true) is type(y_pred) is np.ndarray:
        true_kind, pred_kind = y_true.dtype.kind, y_pred.dtype.kind
        if true_kind in "biuf" and pred_kind in "biuf":
            return y_true.shape, true_kind, y_pred.shape, pred_kind
    return None


def _describe(batch: Batch) -> tuple[Form | None, int | None, bool]:
    """The `form`, `columns` and `grouped` of a batch's `Counts`."""
    _, predictions, axis, rows = batch.layout
    form: Form | None
    if axis is not None:
        form, columns = "scores", batch.y_pred.shape[axis]
    elif predictions == "binary":
        form, columns = "binary", 2
    elif 0 in rows:  # An empty list does not say what later batches hold.
        form, columns = None, None
    else:
        form, columns = ("classes" if batch.words is None else "text"), None
    return form, columns, len(rows) > 1 and 0 not in rows
