"""Labels for models that are only compared with each other, since every scan needs some."""

import numpy as np

from hitrate._inputs.arrays import as_array
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.options import Options
from hitrate._inputs.text import Text
from hitrate._scoring.layout import Described, check_not_masks, describe


def described_stand_in(options: Options, y_pred: Described) -> Described:
    """What `stand_in` gives for such predictions."""
    if options.threshold is not None:
        return Described(y_pred.shape, "integer")
    if (axis := _class_axis(options, y_pred)) is None:
        return y_pred
    rows = y_pred.shape[:axis] + y_pred.shape[axis + 1 :]
    return Described(rows, y_pred.kind if options.ranked else "integer")


def stand_in(options: Options, y_pred: ArrayLike) -> ArrayLike:
    """A model's own predicted classes or hits or, if it has scores, the first class throughout."""
    described = describe(y_pred)
    axis = _class_axis(options, described)
    if options.threshold is None and (axis is None or options.ranked):
        given = y_pred if isinstance(y_pred, Text) else as_array(y_pred, "y_pred")
        return given if axis is None else given[(slice(None),) * axis + (0,)]
    if axis is not None and options.axis == "auto":
        check_not_masks(options, y_pred, y_pred, weighted=False)
    first = options.classes.id_at(0) if options.classes else 0
    return np.broadcast_to(np.int64(first), described_stand_in(options, described).shape)


def _class_axis(options: Options, y_pred: Described) -> int | None:
    axes = len(y_pred.shape)
    if isinstance(options.axis, int):
        return options.axis % axes if -axes <= options.axis < axes else None
    has_scores = options.axis == "auto" and (y_pred.kind == "float" or options.scores)
    return axes - 1 if axes > 1 and (options.ranked or has_scores) else None
