"""`Rows`: what `per_row` found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hitrate._inputs.checks import Label

__all__ = ["Rows"]


@dataclass(frozen=True, eq=False)
class Rows:
    """Arrays in the shape of the rows or, for samples of unequal size, lists of such arrays.

    Attributes:
        classes: The classes, as a report has them.
        prediction: The predicted class's id, which for text is its position in `classes`. It is -1
            in an ignored row, and in one with a NaN score.
        hit: 1 for a hit, 0 for a miss and NaN for an ignored row.
        confidence: The probability of the predicted class, or None without `scores`.
        loss: The cross-entropy in nats, or None without `scores`. Both are NaN in an ignored row.
    """

    classes: Sequence[Label]
    prediction: Any
    hit: Any
    confidence: Any = None
    loss: Any = None
