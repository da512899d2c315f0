"""Two models paired row by row."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hitrate import _core
from hitrate._arrays import ACCEPTED, Array, ArrayLike, as_array
from hitrate._errors import BadValueError
from hitrate._reader import Reader
from hitrate._statistics import NO_INTERVAL, mcnemar, newcombe
from hitrate.report._shown import Shown, as_json

if TYPE_CHECKING:
    from hitrate.report._tables import Table


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """How two models did on the same rows. Comparisons of separate rows add with `+`.

    Attributes:
        both, only_a, only_b, neither: The number of rows that each got right.
        ignored: The number of rows left out.
        independent: False where rows had several axes, like tokens or pixels. `p_value` and
            `interval()` are then NaN.
    """

    both: int = 0
    only_a: int = 0
    only_b: int = 0
    neither: int = 0
    ignored: int = 0
    independent: bool = True

    @property
    def count(self) -> int:
        return self.both + self.only_a + self.only_b + self.neither

    @property
    def accuracy_a(self) -> float:
        return self._share(self.both + self.only_a)

    @property
    def accuracy_b(self) -> float:
        return self._share(self.both + self.only_b)

    @property
    def difference(self) -> float:
        """B's accuracy less A's."""
        return self._share(self.only_b - self.only_a)

    @property
    def p_value(self) -> float:
        """The exact two-sided McNemar test of whether the models are equally accurate."""
        if not (self.independent and self.count):
            return math.nan
        return mcnemar(self.only_a, self.only_b)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Newcombe's confidence interval for `difference`."""
        interval = newcombe(self.both, self.only_a, self.only_b, self.neither, level)
        return interval if self.independent else NO_INTERVAL

    def to_dict(self) -> dict[str, Any]:
        """Every figure under its name, as plain JSON types: NaN is None."""
        names = ("accuracy_a", "accuracy_b", "difference", "p_value", "count")
        figures = {name: getattr(self, name) for name in names} | {"interval": self.interval()}
        return {name: as_json(value) for name, value in (figures | asdict(self)).items()}

    def __repr__(self) -> str:
        return (
            f"<Comparison difference={self.difference:+.6g} p_value={self.p_value:.3g} "
            f"count={self.count}>"
        )

    def __add__(self, other: "Comparison") -> "Comparison":
        if not isinstance(other, Comparison):
            return NotImplemented
        return Comparison(
            self.both + other.both,
            self.only_a + other.only_a,
            self.only_b + other.only_b,
            self.neither + other.neither,
            self.ignored + other.ignored,
            self.independent and other.independent,
        )

    def _tables(self) -> "Iterable[Table]":
        from hitrate.report._content import describe_comparison

        return describe_comparison(self)

    def _share(self, rows: int) -> float:
        return rows / self.count if self.count else math.nan


def compare_hits(hits_a: ArrayLike, hits_b: ArrayLike) -> Comparison:
    """`compare` from the per-row results of the accuracy functions, so no scores need be kept.

    Each holds 1 or 0 for a row, and both hold NaN for an ignored one.

    >>> compare_hits([1, 0, 0, 1], [1, 1, 1, 0]).difference
    0.25
    """
    a, b = _as_hits(hits_a, "hits_a"), _as_hits(hits_b, "hits_b")
    if a.shape != b.shape:
        raise ValueError(
            f"hits_a has shape {a.shape} and hits_b {b.shape}. Score both models on the same rows."
        )
    try:
        table = _core.pair_hits(a.ravel(), b.ravel())
    except _core.Refusal as refusal:
        _, fault, argument, (flat_row,), value = refusal.args
        row = tuple(map(int, np.unravel_index(flat_row, a.shape)))
        fix = "Pass the results of an accuracy function, with the same rows ignored in both."
        raise BadValueError(argument, row, value, fault, fix) from None
    return Comparison(*table, ignored=a.size - sum(table), independent=a.ndim < 2 or a.size == 0)


def compare_batch(
    reader: Reader, y_true: ArrayLike, pred_a: ArrayLike, pred_b: ArrayLike
) -> Comparison:
    """Compare two models on arguments that are in memory."""
    hits = []
    for argument, y_pred in (("pred_a", pred_a), ("pred_b", pred_b)):
        with naming(argument), reader.read(y_true, y_pred) as batch:
            hits.append(batch.scorer.hits(batch.y_true, batch.y_pred))
    return compare_hits(*hits)


@contextmanager
def naming(argument: str) -> Iterator[None]:
    """Restate errors about `y_pred` as errors about `argument`."""
    try:
        yield
    except BadValueError as error:
        at_fault, fix = (text.replace("y_pred", argument) for text in (error.argument, error.fix))
        raise error.restated(argument=at_fault, fix=fix) from None
    except (TypeError, ValueError) as error:
        if type(error) in (TypeError, ValueError):  # Their subclasses hold more than a message.
            error.args = (str(error).replace("y_pred", argument),)
        raise


def _as_hits(hits: ArrayLike, argument: str) -> Array:
    array = as_array(hits, argument)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{argument} has dtype {array.dtype}. {ACCEPTED}")
    return np.require(array, np.float32, "A")
