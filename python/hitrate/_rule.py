"""What to count, in the terms of the core."""

from typing import Literal, NamedTuple, TypeAlias

from hitrate import _core
from hitrate._options import Ties

Labels: TypeAlias = Literal["ids", "one_hot"]
Predictions: TypeAlias = Literal["scores", "classes", "ids", "sorted_ids", "binary", "verdicts"]
Detail: TypeAlias = Literal["totals", "classes", "confusion"]

# Past every class count that the core takes, so any larger k means the same.
_LARGEST_K = 2**31 - 1


class Rule(NamedTuple):
    """Checked options. The fields are those of the crate's `Rule`, which documents them."""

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

    def native(self) -> _core.Rule:
        return _core.Rule(*self._replace(k=tuple(min(k, _LARGEST_K) for k in self.k)))
