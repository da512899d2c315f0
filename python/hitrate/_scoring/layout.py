"""What a report's labels and predictions hold: ids, one-hot rows, text, scores or classes.

Shapes and dtypes settle it, but for two cases in which the values must be looked at.
"""

from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from hitrate._inputs.arrays import as_array, every, is_on_device, on_leading_axes
from hitrate._inputs.dtypes import ACCEPTED, FLOATS, TEXT_KINDS, Array, ArrayLike, Shape, computable
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.options import Options
from hitrate._scoring.rule import Labels, Predictions
from hitrate._scoring.tensors import device
from hitrate.errors import InputTypeError, InputValueError

Kind: TypeAlias = Literal["text", "integer", "float"]


class Described(NamedTuple):
    """All that is known of an argument before its values are read."""

    shape: Shape
    kind: Kind


class Layout(NamedTuple):
    labels: Labels
    predictions: Predictions
    text_labels: bool
    text_predictions: bool

    @property
    def has_text(self) -> bool:
        return self.text_labels or self.text_predictions


def describe(value: ArrayLike) -> Described:
    """`value` is an array, a tensor, numbered text or a lazy array."""
    if type(value) is not np.ndarray and (ops := framework_of(value)):
        return Described(tuple(value.shape), "float" if ops.dtype(value) in FLOATS else "integer")
    return Described(tuple(value.shape), kind_of(value.dtype))


def kind_of(dtype: Any) -> Kind:
    letter = np.dtype(dtype).kind
    return "text" if letter in TEXT_KINDS else "integer" if letter in "biu" else "float"


def find_layout(options: Options, y_true: Described, y_pred: Described) -> Layout:
    predictions = _find_predictions(options, y_true, y_pred)
    one_hot = predictions == "scores" and y_true.shape == y_pred.shape
    if one_hot and y_true.kind == "text":
        raise InputTypeError(
            "dtype",
            "{y_true} holds text, so it must have {y_pred}'s shape less the class axis.",
            argument="y_true",
        )
    if predictions in ("classes", "binary") and options.k != (1,):
        raise InputValueError(
            "option",
            "{k:{values}} needs a score for each class, and {y_pred} has one per row.",
            argument="y_pred",
            values=",".join(map(str, options.k)),
        )
    labels: Labels = "one_hot" if one_hot else "ids"
    return Layout(labels, predictions, y_true.kind == "text", y_pred.kind == "text")


def _find_predictions(options: Options, y_true: Described, y_pred: Described) -> Predictions:
    if options.ranked:
        return "ranked"
    if y_pred.kind == "text":
        has_classes = len(y_pred.shape) > len(y_true.shape) and y_pred.shape[-1] != 1
        if options.threshold is not None or isinstance(options.axis, int) or has_classes:
            raise InputTypeError(
                "dtype",
                "{y_pred} holds text or objects where scores belong. " + ACCEPTED,
                "If it lists classes from best to worst, pass {ranked}." * has_classes,
                argument="y_pred",
            )
        return "classes"
    if options.threshold is not None:
        return "binary"
    if options.axis != "auto":
        return "classes" if options.axis is None else "scores"
    if len(y_pred.shape) <= min(1, len(y_true.shape)):
        return "classes"
    if y_true == y_pred and y_pred.kind == "integer" and not options.scores:
        raise _two_readings("are both integers", y_true.shape)
    return "scores"


def check_not_masks(options: Options, y_true: ArrayLike, y_pred: ArrayLike, weighted: bool) -> None:
    """Refuse floats of one shape that may be class ids, as masks are after a resize."""
    if options.scores or not (is_whole(y_pred) and is_whole(y_true)):
        return
    labels = computable(as_array(y_true, "y_true"))
    # A row of zeros is a one-hot row only if the caller has a way to leave it out.
    fewest_ones = 0 if weighted or -1 in options.ignore else 1
    if every(labels, lambda values: (values == 0) | (values == 1)):
        ones = np.count_nonzero(labels, axis=-1)
        if np.all((fewest_ones <= ones) & (ones <= 1)):
            return
    raise _two_readings("hold only whole numbers, and are", labels.shape)


def find_signs(
    options: Options, y_true: Array, y_pred: Array, weight: ArrayLike
) -> Literal["ones", "signs"] | None:
    """Whether ids are only -1 and 1, which are then two classes, or only 1, which says nothing."""
    if -1 in options.ignore or not y_pred.size or y_pred.dtype.kind not in "biuf":
        return None
    if y_pred.item(0) not in (1, -1) or not every(y_pred, lambda ids: abs(ids) == 1):
        return None
    if weight is not None:  # Rows of weight 0 may have any label, and -1 is a usual one.
        kept = computable(as_array(weight, "sample_weight")) != 0
        with suppress(ValueError):  # The core explains a wrong shape.
            kept, y_true, y_pred = np.broadcast_arrays(*on_leading_axes(kept, y_true, y_pred))
            y_true, y_pred = y_true[kept], y_pred[kept]
    allowed = [1, -1, *(label for label in options.ignore if isinstance(label, int))]
    if not every(y_true, lambda ids: np.isin(ids, allowed) if allowed[2:] else abs(ids) == 1):
        return None
    return "ones" if all(every(x, lambda ids: ids != -1) for x in (y_true, y_pred)) else "signs"


def is_whole(value: ArrayLike) -> bool:
    if describe(value).kind == "integer":
        return True
    if is_on_device(value):
        return device.is_whole(value)
    array = as_array(value, "y_pred")
    if array.dtype.kind == "f" and array.size and array.item(0) % 1:  # Settles nearly every call.
        return False
    return array.dtype.kind in "fV" and every(array, lambda values: np.rint(values) == values)


def _two_readings(what: str, shape: Shape) -> InputValueError:
    return InputValueError(
        "ambiguous",
        "{y_true} and {y_pred} {what} of shape {shape}, which can be read in two ways.",
        "Pass {predicted} for class ids against predicted classes, "
        "or {axis:-1} for one-hot labels or vote counts against scores.",
        what=what,
        shape=shape,
    )
