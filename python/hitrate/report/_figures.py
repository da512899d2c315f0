"""Every figure of a report, derived from the counts."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hitrate import _core
from hitrate._counts import Counts
from hitrate._options import check_positive
from hitrate._reader import Reader
from hitrate._statistics import wilson
from hitrate.report._shown import Shown, as_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hitrate.report._tables import Table

Ratios = NDArray[np.float64]
Amounts = NDArray[np.int64] | NDArray[np.float64]


class Confused(NamedTuple):
    """A mistake, and the number or weight of the rows that made it."""

    label: int | str
    prediction: int | str
    amount: float


class Pairs(NamedTuple):
    """The amount of each (label, prediction) that occurred. Either may be `NO_CLASS`."""

    labels: NDArray[np.int32]
    predictions: NDArray[np.int32]
    amounts: Amounts


@dataclass(frozen=True, eq=False, repr=False)
class Report(Shown):
    """What `evaluate` found. Ratios are weighted, and NaN where they are undefined.

    Attributes:
        accuracy: The share of rows whose first largest score is their label's.
        top_k: The accuracy at each k.
        count, hits, ignored, nan_rows: Exact numbers of rows.
        classes: The class of each entry in the per-class arrays.
        support: The rows of each class: integers, or their weight if `weighted`.
        recall, precision, f1, iou: One value per class. `recall` is per-class accuracy.
        balanced_accuracy: The mean recall over classes that have support.
        macro_f1, mean_iou: Means over the classes, less ignored ones, that occur as a label or
            a prediction.
        independent: False where rows had several axes, like tokens or pixels.
    """

    accuracy: float
    top_k: dict[int, float]
    count: int
    hits: int
    ignored: int
    nan_rows: int
    classes: Sequence[int | str]
    support: Amounts
    recall: Ratios
    precision: Ratios
    f1: Ratios
    iou: Ratios
    balanced_accuracy: float
    macro_f1: float
    mean_iou: float
    weighted: bool
    independent: bool
    _in_means: NDArray[np.bool_]
    _effective_size: float
    _confusion: Pairs | None

    @classmethod
    def from_counts(cls, counts: Counts, reader: Reader) -> Self:
        totals = counts.tally.totals()
        (count, weight), (hits, hit_weight) = totals["counted"], totals["correct"]
        classes, pairs = _classes_and_pairs(counts, reader, totals["weighted"])
        labels, predictions, amounts = pairs

        def per_class(of: NDArray[np.int32]) -> Ratios:
            sums = np.bincount(of - _core.NO_CLASS, amounts, len(classes) + 1)
            return sums[1:].astype(np.float64)

        support, predicted = per_class(labels), per_class(predictions)
        correct = per_class(np.where(labels == predictions, labels, _core.NO_CLASS))
        recall = _ratios(correct, support)
        f1 = _ratios(2 * correct, support + predicted)
        iou = _ratios(correct, support + predicted - correct)
        in_means = (support > 0) | ((predicted > 0) & ~_is_ignored(len(classes), counts, reader))
        squares = totals["squared_weight"]
        effective_size = weight * (weight / squares) if squares >= sys.float_info.min else 0
        return cls(
            accuracy=_ratio(hit_weight, weight),
            top_k={
                k: _ratio(w, weight) for k, (_, w) in zip(reader.k, totals["top_k"], strict=True)
            },
            count=count,
            hits=hits,
            ignored=totals["ignored"],
            nan_rows=totals["nan_rows"],
            classes=classes,
            support=support if totals["weighted"] else support.astype(np.int64),
            recall=recall,
            precision=_ratios(correct, predicted),
            f1=f1,
            iou=iou,
            balanced_accuracy=_mean(recall[support > 0]),
            macro_f1=_mean(f1[in_means]),
            mean_iou=_mean(iou[in_means]),
            weighted=totals["weighted"],
            independent=not counts.grouped,
            _in_means=in_means,
            _effective_size=effective_size,
            _confusion=pairs if reader.detail == "confusion" else None,
        )

    @cached_property
    def confusion(self) -> Amounts | None:
        """Labels down and predictions across, or None without `confusion=True`."""
        if self._confusion is None:
            return None
        labels, predictions, amounts = self._confusion
        matrix: Any = np.zeros((len(self.classes),) * 2, amounts.dtype)
        has_column = predictions != _core.NO_CLASS
        matrix[labels[has_column], predictions[has_column]] = amounts[has_column]
        return matrix  # type: ignore[no-any-return]

    def most_confused(self, n: int = 10) -> list[Confused]:
        """The `n` most frequent mistakes, as (label, prediction, amount)."""
        if self._confusion is None:
            raise ValueError("most_confused needs the confusion matrix. Pass confusion=True.")
        labels, predictions, amounts = self._confusion
        mistakes = np.flatnonzero((labels != predictions) & (predictions != _core.NO_CLASS))
        order = np.lexsort((predictions[mistakes], labels[mistakes], -amounts[mistakes]))
        return [
            Confused(self.classes[labels[at]], self.classes[predictions[at]], amounts[at].item())
            for at in mistakes[order[: check_positive(n, "n")]]
        ]

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Wilson's interval for `accuracy`; with weights, on Kish's effective sample size.

        It is NaN where rows had several axes: a sequence's tokens are not independent.
        """
        return wilson(self.accuracy, self._effective_size if self.independent else 0, level)

    def to_dict(self) -> dict[str, Any]:
        """Every figure under its name, as plain JSON types: NaN is None, and each k is text."""
        names = (field.name for field in fields(self) if not field.name.startswith("_"))
        figures = {name: getattr(self, name) for name in names}
        figures |= {"classes": list(self.classes), "interval": self.interval()}
        figures |= {"confusion": self.confusion, "most_confused": None}
        if self._confusion is not None:
            figures["most_confused"] = [mistake._asdict() for mistake in self.most_confused()]
        return {name: as_json(value) for name, value in figures.items()}

    def plot(self) -> "Figure":
        """A Matplotlib figure of each class's recall, and of the confusion matrix if counted."""
        from hitrate.report._plot import plot

        return plot(self)

    def __repr__(self) -> str:
        classes = len(self.classes)
        return f"<Report accuracy={self.accuracy:.6g} count={self.count} classes={classes}>"

    def _tables(self) -> "Iterable[Table]":
        from hitrate.report._content import describe_report

        return describe_report(self)

    def _worst_first(self) -> NDArray[np.intp]:
        """The positions of the classes in the means: by recall, and then the largest first."""
        positions = np.flatnonzero(self._in_means)
        return positions[np.lexsort((-self.support[positions], self.recall[positions]))]


def _classes_and_pairs(
    counts: Counts, reader: Reader, weighted: bool
) -> tuple[Sequence[int | str], Pairs]:
    """The report's classes, and the pairs as positions among them."""
    labels, predictions, weights = counts.tally.pairs()
    classes: Sequence[int | str]
    if reader.classes is not None:
        classes = list(reader.classes)
    elif counts.columns is not None:
        classes = range(counts.columns)
    elif counts.words:
        # Words that occurred only in ignored rows are no classes.
        words = list(counts.words)
        seen = np.setdiff1d(np.union1d(labels, predictions), [_core.NO_CLASS])
        in_order = sorted(seen.tolist(), key=words.__getitem__)
        classes = [words[at] for at in in_order]
        positions = np.full(len(words) + 1, _core.NO_CLASS, np.int32)  # The last is for NO_CLASS.
        positions[in_order] = np.arange(len(in_order))
        labels, predictions = positions[labels], positions[predictions]
    else:
        # Predicting an ignored id is a miss that adds no class.
        ignored = [label for label in reader.ignored if isinstance(label, int)]
        predicted = predictions[~np.isin(predictions, ignored)]
        classes = range(max(labels.max(initial=-1), predicted.max(initial=-1)) + 1)
        predictions[predictions >= len(classes)] = _core.NO_CLASS
    return classes, Pairs(labels, predictions, weights if weighted else weights.astype(np.int64))


def _is_ignored(size: int, counts: Counts, reader: Reader) -> NDArray[np.bool_]:
    """Whether `ignore_class` names each of the report's classes."""
    ignored = np.zeros(size, bool)
    if counts.words:  # Classes that were found in text leave the ignored ones out.
        return ignored
    listed = reader.classes or []
    if listed and reader.ignored:
        ignored[:] = list(map(set(reader.ignored).__contains__, listed))
    if not listed or isinstance(listed[0], str):  # Integers are then positions.
        ignored[[at for at in reader.ignored if isinstance(at, int) and 0 <= at < size]] = True
    return ignored


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _ratios(parts: Ratios, wholes: Ratios) -> Ratios:
    ratios = np.full(len(parts), np.nan)
    np.divide(parts, wholes, out=ratios, where=wholes > 0)
    return ratios


def _mean(values: Ratios) -> float:
    return float(values.mean()) if len(values) else math.nan
