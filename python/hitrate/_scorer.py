"""The one way into the core: every metric, function and report scores its batches here."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hitrate import _core
from hitrate._arrays import Array, ArrayLike, as_array, check_readable, framework_of
from hitrate._errors import Given, Shape, Vocabulary, explain
from hitrate._rule import Rule
from hitrate._tensors.framework import FLOATS, Framework, Tensor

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
            raise self.explain(refusal, y_true, y_pred) from None

    def explain(
        self, refusal: _core.Refusal, y_true: Shape = (), y_pred: Shape = (), integers: bool = False
    ) -> Exception:
        """The error to raise for arguments of these shapes. `integers` describes `y_pred`."""
        return explain(refusal, self.rule, self._vocabulary, Given(y_true, y_pred, integers))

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
            if ops := framework_of(y_pred):
                return self._run_on_tensor(method, ops, y_true, y_pred, weight)
            y_true, y_pred = as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
        if weight is not None:
            weight = as_array(weight, "sample_weight")
        try:
            return method(self._native, y_true, y_pred, weight)
        except _core.Refusal as refusal:
            integers = y_pred.dtype.kind in "biu"
            raise self.explain(refusal, y_true.shape, y_pred.shape, integers) from None

    def _run_on_tensor(
        self,
        method: _Method[T],
        ops: Framework,
        y_true: ArrayLike,
        y_pred: Tensor,
        weight: ArrayLike,
    ) -> T:
        from hitrate._tensors import device, plain_in_keras  # Keeps `import hitrate` quick.

        plain_in_keras.refuse_compile()
        check_readable(ops, y_pred, "y_pred")
        if self.rule.labels == "ids" or not device.holds(y_true):
            y_true = as_array(y_true, "y_true")
        if weight is not None:
            weight = as_array(weight, "sample_weight")
        shapes = tuple(y_true.shape), tuple(y_pred.shape)
        mask = plain_in_keras.mask_of(y_pred)
        if mask is not None:
            self.rows(*shapes, None if weight is None else weight.shape)
            weight = plain_in_keras.apply_mask(mask, weight)
        if self.rule.predictions != "scores" or not device.holds(y_pred):
            return self._run(method, as_array(y_true, "y_true"), ops.to_numpy(y_pred), weight)
        try:
            return device.score(method, self._native, self.rule, y_true, y_pred, weight)
        except _core.Refusal:
            # The fault is not in the scores, so blank ones get the host's own error for it.
            blank = np.zeros((), np.float32 if ops.dtype(y_pred) in FLOATS else np.int32)
            self._run(method, as_array(y_true, "y_true"), np.broadcast_to(blank, shapes[1]), weight)
            raise
