"""The one way into the core: every metric, function and report scores its batches here."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hitrate import _core
from hitrate._arrays import Array, ArrayLike, as_array
from hitrate._errors import Given, Shape, Vocabulary, explain
from hitrate._rule import Rule

T = TypeVar("T")
_Method = Callable[[_core.Rule, Array, Array, Array | None], T]


class Scorer:
    """Applies a rule to what users pass, and explains what the core refuses."""

    def __init__(self, rule: Rule, vocabulary: Vocabulary) -> None:
        self.rule = rule
        self._vocabulary = vocabulary
        self._native = rule.native()

    def rows(self, y_true: Shape, y_pred: Shape, sample_weight: Shape | None = None) -> Shape:
        """The shape of the rows of arguments with these shapes, which must fit each other."""
        try:
            return tuple(self._native.rows(y_true, y_pred, sample_weight))
        except _core.Refusal as refusal:
            given = Given(y_true, y_pred, integer_predictions=False)
            raise explain(refusal, self.rule, self._vocabulary, given) from None

    def tally(self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike) -> _core.Tally:
        return self._run(_core.Rule.tally, y_true, y_pred, weight)

    def hits(self, y_true: ArrayLike, y_pred: ArrayLike) -> NDArray[np.float32]:
        """1 or 0 for each row, and NaN for an ignored one."""
        return self._run(_core.Rule.hits, y_true, y_pred, None)

    def outcomes(
        self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike
    ) -> NDArray[np.int32]:
        """Each row's [label, prediction] as class positions, or `IGNORED` and `NO_CLASS`."""
        return self._run(_core.Rule.outcomes, y_true, y_pred, weight)

    def _run(
        self, method: _Method[T], y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike
    ) -> T:
        if type(y_true) is not np.ndarray or type(y_pred) is not np.ndarray:
            y_true, y_pred = as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
        if weight is not None:
            weight = as_array(weight, "sample_weight")
        try:
            return method(self._native, y_true, y_pred, weight)
        except _core.Refusal as refusal:
            given = Given(y_true.shape, y_pred.shape, y_pred.dtype.kind in "biu")
            raise explain(refusal, self.rule, self._vocabulary, given) from None
