"""What to count, in the terms of the core."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from hitrate import _core
from hitrate._inputs.checks import Scale, Ties

Labels: TypeAlias = Literal["ids", "one_hot"]
Predictions: TypeAlias = Literal[
    "scores", "classes", "ranked", "ids", "sorted_ids", "binary", "verdicts", "hits"
]
Detail: TypeAlias = Literal["totals", "classes", "confusion"]

ONE_PER_ROW = ("classes", "ids", "binary", "hits")
"""The predictions that have no class axis."""


class Loss(NamedTuple):
    scale: Scale
    bins: int
    clip: float | None


class Rule(NamedTuple):
    """Checked options. The fields are those of the crate's `Options`, which documents them."""

    labels: Labels
    predictions: Predictions
    axis: int = -1
    k: tuple[int, ...] = (1,)
    ties: Ties = "first"
    threshold: float | None = None
    ignore: tuple[int, ...] = ()
    class_ids: tuple[int, ...] | None = None
    class_count: int | None = None
    detail: Detail = "totals"
    loss: Loss | None = None

    def native(self) -> _core.Rule:
        return _core.Rule(*self._replace(k=tuple(native_k(self.k))))


def native_k(k: Sequence[int]) -> list[int]:
    """Each k, capped where any larger one means the same."""
    return [min(each, _core.MAX_CLASSES) for each in k]
