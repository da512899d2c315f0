"""One rule applied to arrays or tensors. Every metric, function and report scans its rows here."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from hitrate import _core
from hitrate._inputs.arrays import as_array, check_readable, is_on_device, on_leading_axes
from hitrate._inputs.dtypes import FLOATS, Array, ArrayLike, Shape
from hitrate._inputs.frameworks import Framework, Tensor, framework_of
from hitrate._inputs.planes import Planes
from hitrate._scoring.refusals import Given, explain
from hitrate._scoring.rule import Rule
from hitrate.errors import InputError, Wording

T = TypeVar("T")
_Method = Callable[[_core.Rule, Array, Array, Array | None], T]
Prepared: TypeAlias = tuple[_core.Rule, Any, Any, Array | None]
"""A rule, with the labels, the predictions and the weights to apply it to."""


class Scorer:
    """Applies a rule to what users pass, and explains in `wording` what the core refuses."""

    def __init__(self, rule: Rule, wording: Wording | None = None) -> None:
        self.rule = rule
        self.wording = wording or {}
        try:
            self._native = rule.native()
        except _core.Refusal as refusal:
            raise self._explain(refusal, Given()) from None
        self.add_if_plain = self._native.add_if_plain

    def __reduce__(self) -> tuple[object, ...]:
        return Scorer, (self.rule, self.wording)

    def rows(self, y_true: Shape, y_pred: Shape, sample_weight: Shape | None = None) -> Shape:
        """The shape of the rows of arguments with these shapes, which must fit each other."""
        try:
            return tuple(self._native.rows(y_true, y_pred, sample_weight))
        except _core.Refusal as refusal:
            raise self._explain(refusal, Given(y_true, y_pred, sample_weight)) from None

    def tally(self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike) -> _core.Tally:
        return self.run(_core.Rule.tally, y_true, y_pred, weight)

    def add_if_plain_tensors(self, total: _core.Tally, y_true: ArrayLike, y_pred: Tensor) -> bool:
        """As `add_if_plain`, for two tensors that NumPy can view as they are."""
        ops = framework_of(y_pred)
        if not ops or (view := _unmasked_view(ops, y_pred)) is None:
            return False
        return self.add_if_plain(total, ops.plain_view(y_true), view)

    def hits(self, y_true: ArrayLike, y_pred: ArrayLike) -> Array:
        """1 or 0 for each row, and NaN for an ignored one."""
        return self.run(_core.Rule.hits, y_true, y_pred, None)

    def run(self, method: _Method[T], y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike) -> T:
        """What `method` of the core's rule gives for these arguments."""
        native, labels, predictions = self._native, y_true, y_pred
        if type(y_true) is not np.ndarray or type(y_pred) is not np.ndarray or weight is not None:
            native, labels, predictions, weight = self.prepared(y_true, y_pred, weight)
        try:
            return method(native, labels, predictions, weight)
        except _core.Refusal as refusal:
            if native is not self._native:
                raise self._explain_as_on_host(refusal, y_true, y_pred, weight) from None
            y_true, y_pred = (Planes(x) if type(x) is tuple else x for x in (labels, predictions))
            shapes = y_true.shape, y_pred.shape, None if weight is None else weight.shape
            raise self._explain(refusal, Given(*shapes, y_pred.dtype.kind in "biu")) from None

    def prepared(
        self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike, reference: Tensor = None
    ) -> Prepared:
        """The arguments as the core takes them. For `reference`, see `device.reduced`."""
        if weight is not None:
            weight = as_array(weight, "sample_weight")
        if not (ops := framework_of(y_pred)):
            y_true, y_pred = self._readable(y_true, "y_true"), self._readable(y_pred, "y_pred")
        elif (view := _unmasked_view(ops, y_pred)) is None:
            return self._prepared_tensor(ops, y_true, y_pred, weight, reference)
        else:
            y_true, y_pred = as_array(y_true, "y_true"), view
        return self._native, y_true, y_pred, weight

    def _explain(self, refusal: _core.Refusal, given: Given) -> InputError:
        return explain(refusal, self.rule, given).worded(self.wording)

    def _readable(self, value: ArrayLike, argument: str) -> ArrayLike:
        """An array, or the tuple of columns that the core takes for a class axis."""
        has_classes = (
            self.rule.labels == "one_hot"
            if argument == "y_true"
            else self.rule.predictions == "scores"
        )
        if type(value) is Planes and has_classes and self.rule.axis in (1, -1):
            return value.columns
        return as_array(value, argument)

    def _prepared_tensor(
        self,
        ops: Framework,
        y_true: ArrayLike,
        y_pred: Tensor,
        weight: Array | None,
        reference: Tensor,
    ) -> Prepared:
        check_readable(ops, y_pred, "y_pred")
        if self.rule.labels == "ids" or not is_on_device(y_true):
            y_true = as_array(y_true, "y_true")
        if (mask := getattr(y_pred, "_keras_mask", None)) is not None:
            self.rows(tuple(y_true.shape), tuple(y_pred.shape), getattr(weight, "shape", None))
            weight = masked(weight, mask)
        if self.rule.predictions != "scores" or not is_on_device(y_pred):
            return self._native, as_array(y_true, "y_true"), ops.to_numpy(y_pred), weight
        from hitrate._scoring.tensors import device  # It would slow `import hitrate`.

        try:
            return *device.reduced(
                self._native, self.rule, y_true, y_pred, weight, reference
            ), weight
        except _core.Refusal as refusal:
            raise self._explain_as_on_host(refusal, y_true, y_pred, weight) from None

    def _explain_as_on_host(
        self, refusal: _core.Refusal, y_true: ArrayLike, y_pred: Tensor, weight: Array | None
    ) -> InputError:
        """Unless the fault is in a device's scores, blank ones get the host's own error for it."""
        ops: Any = framework_of(y_pred)
        blank = np.zeros((), np.float32 if ops.dtype(y_pred) in FLOATS else np.int32)
        rule = self.rule._replace(loss=self.rule.loss and self.rule.loss._replace(scale="logits"))
        labels, scores = as_array(y_true, "y_true"), np.broadcast_to(blank, tuple(y_pred.shape))
        try:
            Scorer(rule, self.wording).tally(labels, scores, weight)
        except InputError as error:
            return error
        return self._explain(refusal, Given(labels.shape, scores.shape))


def _unmasked_view(ops: Framework, y_pred: Tensor) -> Array | None:
    return None if hasattr(y_pred, "_keras_mask") else ops.plain_view(y_pred)


def masked(weight: ArrayLike, keras_mask: Tensor) -> Array:
    """`weight`, with 0 for the rows that a mask leaves out. Both match the rows' leading axes."""
    mask = as_array(keras_mask, "The Keras mask of y_pred").astype(bool)
    if weight is None:
        return mask
    mask, weight = on_leading_axes(mask, as_array(weight, "sample_weight"))
    return np.where(mask, weight, np.zeros((), weight.dtype))
