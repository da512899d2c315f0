"""Have the core check shapes of which a compiled step may know only a part."""

from collections.abc import Sequence

from hitrate._inputs.dtypes import Shape
from hitrate._inputs.frameworks import Tensor
from hitrate._scoring.scorer import Scorer
from hitrate.errors import InputError, InputValueError
from hitrate.keras._backend import ops

PartShape = tuple[int | None, ...]

# Stands in for a length that no argument gives. It is unusual, so that it matches no other.
_UNKNOWN = 9973


def check_shapes(scorer: Scorer, *tensors: Tensor) -> None:
    """`tensors` are the labels, the predictions, and any weights or masks."""
    if error := shape_error(scorer, *[ops.shape(tensor) for tensor in tensors]):
        kind, argument, message = error
        raise InputValueError(kind, "{message}", argument=argument, message=message)


@ops.untraced
def shape_error(
    scorer: Scorer, y_true: PartShape, y_pred: PartShape, *weights: PartShape
) -> tuple[str, str | None, str] | None:
    """The plain metric's error, or None if the unknown lengths could make the shapes fit.

    It is its kind, argument and message, since a compiler takes only plain values from here.
    """
    # What each argument's shape says of the other's.
    true_hints, pred_hints = list(y_pred), list(y_true)
    if scorer.rule.predictions in ("ids", "binary"):
        true_hints.append(1)
        pred_hints.append(1)
    elif scorer.rule.labels == "ids" and y_pred:
        axis, has_spare_axis = scorer.rule.axis % len(y_pred), len(y_true) == len(y_pred)
        true_hints[axis : axis + 1] = [1] * has_spare_axis
        pred_hints[axis : axis + has_spare_axis] = [None]
    known = _fill(y_true, true_hints), _fill(y_pred, pred_hints)
    try:
        rows = scorer.rows(*known)
        open_axes = [axis for axis, length in enumerate(rows) if length == _UNKNOWN]
        for weight in weights:
            loose = [None if axis in open_axes else length for axis, length in enumerate(weight)]
            scorer.rows(*known, _fill(loose, [*rows, 1]))
    except InputError as error:
        for name, shape in error.details.items():
            if isinstance(shape, tuple):
                error.details[name] = tuple(None if each == _UNKNOWN else each for each in shape)
        return error.kind, error.argument, str(error)
    return None


def _fill(shape: Sequence[int | None], hints: Sequence[int | None]) -> Shape:
    return tuple(
        (hint or _UNKNOWN) if length is None else length
        for length, hint in zip(shape, [*hints, *[None] * len(shape)], strict=False)
    )
