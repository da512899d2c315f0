"""Work out what the arguments of a report are: ids, one-hot rows, text, scores or predictions."""

import enum
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from hitrate import _core
from hitrate._arrays import ACCEPTED, ArrayLike, check_readable, framework_of
from hitrate._errors import BadValueError, Shape, Vocabulary
from hitrate._options import (
    IgnoredLabels,
    Integer,
    Ties,
    check_axis,
    check_classes,
    check_ignored_labels,
    check_ks,
    check_threshold,
    check_ties,
)
from hitrate._rule import Detail, Labels, Predictions, Rule
from hitrate._scorer import Scorer
from hitrate._tensors.framework import FLOATS, is_accepted
from hitrate._text import Text, as_labels


class Auto(enum.Enum):
    """The default `axis`: the last, unless the shapes say that `y_pred` holds predicted classes."""

    AUTO = "auto"

    def __repr__(self) -> str:
        return "auto"


Axis: TypeAlias = int | Auto | Literal["auto"] | None
Ks: TypeAlias = Integer | Iterable[Integer]
Classes: TypeAlias = Iterable[Any] | None

_VOCABULARY = Vocabulary(
    ids="a class axis in y_pred",
    one_hot="a y_true of y_pred's shape",
    binary="threshold (0.5 for probabilities, 0 for logits)",
    predicted="axis=None",
)

# Ids for text that has no class: far from any id that a user ignores.
_IGNORED_WORD = -(2**31)
_UNKNOWN_WORD = _IGNORED_WORD + 1


class Layout(NamedTuple):
    """How a pair of arguments is read."""

    labels: Labels
    predictions: Predictions
    axis: int | None
    """The class axis of `y_pred`, counted from 0, if it has one."""
    rows: Shape


class Batch(NamedTuple):
    """A pair of arguments, ready for `scorer`."""

    scorer: Scorer
    layout: Layout
    y_true: ArrayLike
    y_pred: ArrayLike
    words: list[str] | None
    """The class of each id, where the classes are found in this batch's own text."""


class Reader:
    """The options that `evaluate`, `Evaluator` and `compare` share, applied to arguments."""

    def __init__(
        self,
        k: Ks,
        axis: Axis,
        ignore_class: IgnoredLabels,
        classes: Classes,
        ties: Ties,
        threshold: float | None,
        detail: Detail,
    ) -> None:
        self.k = check_ks(k)
        self.axis: int | Literal["auto"] | None
        if axis is Auto.AUTO or (isinstance(axis, str) and axis == "auto"):
            self.axis = "auto"
        else:
            self.axis = None if axis is None else check_axis(axis)
        self.ignored = check_ignored_labels(ignore_class)
        self.classes = check_classes(classes)
        self.ties = check_ties(ties)
        self.threshold = check_threshold(threshold)
        self.detail = detail
        self._positions = {label: at for at, label in enumerate(self.classes or ())}
        self._named = self.classes is not None and isinstance(self.classes[0], str)
        self._scorers: dict[tuple[Labels, Predictions, bool], Scorer] = {}
        if self.threshold is not None and isinstance(self.axis, int):
            raise ValueError("With threshold, y_pred has no class axis. Leave out axis.")
        if self.threshold is not None and len(self.classes or "01") != 2:
            raise ValueError(
                "With threshold, classes must be two: the negative, then the positive."
            )
        if detail == "confusion":
            check_confusion_size(len(self._positions))

    def layout(self, y_true: Any, y_pred: Any, weight_shape: Shape | None = None) -> Layout:
        """How to read arguments of these shapes and dtypes, which is all that is looked at."""
        return self._layout_and_scorer(y_true, y_pred, weight_shape)[0]

    @contextmanager
    def read(self, y_true: ArrayLike, y_pred: ArrayLike) -> Iterator[Batch]:
        """The arguments as numbers. An error about one of them is restated in the user's text."""
        given = {"y_true": _as_given(y_true, "y_true"), "y_pred": _as_given(y_pred, "y_pred")}
        layout, scorer = self._layout_and_scorer(given["y_true"], given["y_pred"], None)
        texts = {name: value for name, value in given.items() if isinstance(value, Text)}
        words = self._find_words(texts) if texts and self.classes is None else None
        positions = self._positions if words is None else {w: at for at, w in enumerate(words)}
        for name, text in texts.items():
            ids = [
                positions.get(word, _IGNORED_WORD if word in self.ignored else _UNKNOWN_WORD)
                if isinstance(word, str)
                else _UNKNOWN_WORD
                for word in text.words
            ]
            given[name] = np.asarray(np.array(ids, np.int32).take(text.codes))
        try:
            yield Batch(scorer, layout, given["y_true"], given["y_pred"], words)
        except BadValueError as error:
            if error.argument not in texts:
                raise
            text = texts[error.argument]
            raise self._restate(
                error, text.words[text.codes.reshape(layout.rows)[error.row]]
            ) from None

    def _layout_and_scorer(
        self, y_true: Any, y_pred: Any, weight_shape: Shape | None
    ) -> tuple[Layout, Scorer]:
        true_shape, pred_shape = tuple(y_true.shape), tuple(y_pred.shape)
        predictions = self._predictions(y_true, y_pred)
        one_hot = predictions == "scores" and true_shape == pred_shape
        if one_hot and _kind(y_true) == "text":
            raise TypeError(
                "y_true holds text, so it must have y_pred's shape less the class axis."
            )
        labels: Labels = "one_hot" if one_hot else "ids"
        key = (labels, predictions, _kind(y_true) == "text")
        scorer = self._scorers.get(key) or self._scorers.setdefault(key, self._scorer(*key))
        rows = scorer.rows(true_shape, pred_shape, weight_shape)
        axis = scorer.rule.axis % len(pred_shape) if predictions == "scores" else None
        return Layout(scorer.rule.labels, predictions, axis, rows), scorer

    def _predictions(self, y_true: Any, y_pred: Any) -> Predictions:
        if _kind(y_pred) == "text":
            has_classes = len(y_pred.shape) > len(y_true.shape) and y_pred.shape[-1] != 1
            if self.threshold is not None or isinstance(self.axis, int) or has_classes:
                raise TypeError(f"y_pred holds text or objects where scores belong. {ACCEPTED}")
            return "classes"
        if self.threshold is not None:
            return "binary"
        if self.axis != "auto":
            return "classes" if self.axis is None else "scores"
        if len(y_pred.shape) <= min(1, len(y_true.shape)):
            return "classes"
        if y_true.shape == y_pred.shape and _kind(y_true) == _kind(y_pred) == "integer":
            raise ValueError(
                f"y_true and y_pred are both integers of shape {tuple(y_true.shape)}, which can be "
                "read in two ways. Pass axis=None for class ids against predicted classes, "
                "or axis=-1 for one-hot labels against scores."
            )
        return "scores"

    def _scorer(self, labels: Labels, predictions: Predictions, text_labels: bool) -> Scorer:
        if predictions != "scores" and self.k != [1]:
            raise ValueError(
                f"k={self.k} needs a score for each class, and y_pred has one per row."
            )
        if text_labels and predictions != "classes" and self.classes is None:
            raise ValueError(
                "y_true holds text, so pass classes to say which class each score belongs to, "
                "such as classes=model.classes_."
            )
        ignore = [label for label in self.ignored if isinstance(label, int)]
        class_ids = None
        if self._named or text_labels:
            named = [self._positions.get(word) for word in self.ignored if isinstance(word, str)]
            ignore = [] if text_labels else ignore
            ignore += [_IGNORED_WORD, *(at for at in named if at is not None)]
        elif self.classes is not None:
            class_ids = tuple(map(int, self.classes))
        rule = Rule(
            labels,
            predictions,
            axis=self.axis if isinstance(self.axis, int) else -1,
            k=tuple(self.k),
            ties=self.ties,
            threshold=self.threshold,
            ignore=tuple(ignore),
            class_ids=class_ids,
            class_count=len(self._positions) or None,
            detail=self.detail,
        )
        return Scorer(rule, _VOCABULARY)

    def _find_words(self, texts: dict[str, Text]) -> list[str]:
        if len(texts) == 1:
            raise ValueError(
                f"Only {next(iter(texts))} holds text, so pass classes to say which text each "
                "id stands for."
            )
        found = (word for text in texts.values() for word in text.words if isinstance(word, str))
        words = [word for word in dict.fromkeys(found) if word not in self.ignored]
        if self.detail == "confusion":
            check_confusion_size(len(words))
        return words

    def _restate(self, error: BadValueError, word: object) -> BadValueError:
        if not isinstance(word, str):
            fix = "Fill it in, or give its row a weight of 0."
            return error.restated(value=repr(word), fault="which is not text", fix=fix)
        fix = "Add it to classes, or pass it as ignore_class."
        return error.restated(value=repr(word), fault="which is not one of the classes", fix=fix)


def check_confusion_size(classes: int) -> None:
    if classes > _core.MAX_CONFUSION_CLASSES:
        raise ValueError(
            f"A confusion matrix has at most {_core.MAX_CONFUSION_CLASSES} classes, not {classes}. "
            "Leave out confusion=True; the other figures do not need it."
        )


def _as_given(value: ArrayLike, argument: str) -> ArrayLike:
    """A tensor of numbers stays as it is, on its device and with its mask."""
    ops = None if type(value) is np.ndarray else framework_of(value)
    if ops is None or not is_accepted(ops.dtype(value)):
        return as_labels(value, argument)
    check_readable(ops, value, argument)
    return value


def _kind(array: Any) -> Literal["text", "integer", "other"]:
    if type(array) is not np.ndarray and (ops := framework_of(array)):
        return "other" if ops.dtype(array) in FLOATS else "integer"
    if isinstance(array, Text) or array.dtype.kind in "OSTU":
        return "text"
    return "integer" if array.dtype.kind in "biu" else "other"
