"""`Options`: what a report or a comparison counts."""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from hitrate import _core
from hitrate._inputs.checks import (
    IgnoredLabels,
    Integer,
    Label,
    Scale,
    Ties,
    check_axis,
    check_bins,
    check_clip,
    check_flag,
    check_ignored_labels,
    check_ks,
    check_scale,
    check_threshold,
    check_ties,
)
from hitrate._inputs.classes import Classes, ClassesLike
from hitrate.errors import InputValueError

Axis: TypeAlias = int | Literal["auto"] | None
"""The class axis. "auto" is the last, unless `y_pred` holds predicted classes, as None says."""
Ks: TypeAlias = Integer | Iterable[Integer]
BINS = 15


class Options(NamedTuple):
    """The options of `evaluate`, which documents them. Make them with `checked`."""

    k: tuple[int, ...] = (1,)
    axis: Axis = "auto"
    ignore: tuple[Label, ...] = ()
    classes: Classes | None = None
    confusion: bool = False
    ties: Ties = "first"
    threshold: float | None = None
    ranked: bool = False
    scores: Scale | None = None
    bins: int = BINS
    clip: float | None = None
    hits: bool = False
    """Whether each model gives its hits, as in `compare_hits`, and there are no labels."""

    @classmethod
    def checked(
        cls,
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
    ) -> Self:
        is_auto = isinstance(axis, str) and axis == "auto"
        options = cls(
            check_ks(k),
            axis if is_auto or axis is None else check_axis(axis),
            check_ignored_labels(ignore_class),
            Classes.checked(classes),
            check_flag(confusion, "confusion"),
            check_ties(ties),
            check_threshold(threshold),
            check_flag(ranked, "ranked"),
            check_scale(scores),
            check_bins(bins),
            check_clip(clip),
        )
        if conflict := options._conflict():
            raise InputValueError("option", conflict)
        if options.classes:
            options.check_class_count(len(options.classes))
        return options

    def as_json(self) -> dict[str, Any]:
        """The arguments of `checked` that give these options."""
        return {
            "k": list(self.k),
            "axis": self.axis,
            "ignore_class": list(self.ignore) or None,
            "classes": self.classes.as_json() if self.classes else None,
            "confusion": self.confusion,
            "ties": self.ties,
            "threshold": self.threshold,
            "ranked": self.ranked,
            "scores": self.scores,
            "bins": self.bins,
            "clip": self.clip,
        }

    @property
    def cut(self) -> float | None:
        """The score above which a row is positive. A threshold in (0, 1) is a probability."""
        if self.scores == "logits" and self.threshold is not None and 0 < self.threshold < 1:
            return math.log(self.threshold / (1 - self.threshold))
        return self.threshold

    def check_class_count(self, count: int) -> None:
        if self.confusion and count > _core.MAX_CONFUSION_CLASSES:
            raise too_many_for_confusion(count)

    def _conflict(self) -> str | None:
        if self.threshold is not None:
            if isinstance(self.axis, int):
                return "With {threshold}, {y_pred} has no class axis. Leave out {axis}."
            if self.classes and len(self.classes) != 2:
                return "With {threshold}, {classes} must be two: the negative, then the positive."
            if self.scores == "probabilities" and not 0 < self.threshold < 1:
                return (
                    "With {scores:probabilities}, {threshold} must be between 0 and 1, as 0.5 is."
                )
        if self.ranked and (self.threshold is not None or self.axis is None):
            return "With {ranked}, a row lists several classes. Leave out {threshold} and {axis}."
        if self.scores is None and (self.clip is not None or self.bins != BINS):
            return "{bins} and {clip} need {scores:logits} or {scores:probabilities}."
        if self.scores and (self.ranked or (self.axis is None and self.threshold is None)):
            return "Predicted classes have no loss. Leave out {scores}, or pass the model's scores."
        return None


def too_many_for_confusion(count: int) -> InputValueError:
    return InputValueError(
        "too_many_for_confusion",
        "A confusion matrix has at most {limit} classes, not {count}.",
        "Leave out {confusion}; the other figures do not need it. Integer labels count every id "
        "from 0 up as a class, so if few of those occur, list them in {classes}.",
        limit=_core.MAX_CONFUSION_CLASSES,
        count=count,
    )
