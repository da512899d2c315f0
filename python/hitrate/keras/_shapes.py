"""Have the core check shapes of which a compiled step may know only a part."""

from collections.abc import Sequence

from hitrate._errors import Shape
from hitrate._scorer import Scorer

PartShape = tuple[int | None, ...]

# Stands in for a length that no argument gives. It is unusual, so that it can be found in errors.
_UNKNOWN = 9973


def check_shapes(scorer: Scorer, y_true: PartShape, y_pred: PartShape, *weights: PartShape) -> None:
    """Raise what the plain metric would, unless the unknown lengths could make the shapes fit."""
    true_hints, pred_hints = list(y_pred), list(y_true)
    if (
        scorer.rule.labels == "ids"
        and scorer.rule.predictions in ("scores", "sorted_ids")
        and y_pred
    ):
        axis = scorer.rule.axis % len(y_pred)
        has_spare_axis = len(y_true) == len(y_pred)
        true_hints[axis : axis + 1] = [1] * has_spare_axis
        pred_hints[axis : axis + has_spare_axis] = [None]
    elif len(y_true) != len(y_pred):
        true_hints, pred_hints = [*y_pred, 1], [*y_true, 1]
    known = _fill(y_true, true_hints), _fill(y_pred, pred_hints)
    try:
        rows = scorer.rows(*known)
        for weight in weights:
            hints = [*rows, 1]
            # Any length fits where the rows' own is unknown.
            loose = [
                1 if hint == _UNKNOWN else length
                for length, hint in zip(weight, hints, strict=False)
            ]
            scorer.rows(*known, _fill((*loose, *weight[len(loose) :]), hints))
    except ValueError as error:
        raise ValueError(str(error).replace(str(_UNKNOWN), "None")) from None


def _fill(shape: PartShape, hints: Sequence[int | None]) -> Shape:
    padded = [*hints, *[None] * len(shape)]
    return tuple(
        next(each for each in (length, hint, _UNKNOWN) if each is not None)
        for length, hint in zip(shape, padded, strict=False)
    )
