"""One rule applied to arrays or tensors. Every metric, function and report scans its rows here."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

import numpy as np

from hitrate import _core
from hitrate._inputs.arrays import as_array, check_readable, on_leading_axes
from hitrate._inputs.dtypes import FLOATS, Array, ArrayLike, Shape
from hitrate._inputs.frameworks import Framework, Tensor, framework_of
from hitrate._inputs.planes import Planes
from hitrate._scoring.refusals import Given, explain
from hitrate._scoring.rule import Rule
from hitrate._scoring.tensors import device
from hitrate._scoring.threads import register_if_loaded
from hitrate._scoring.verdicts import Paired
from hitrate.errors import InputError, Wording, naming_model

T = TypeVar("T")
_Method = Callable[[_core.Rule, Array, Array, Array | None], T]
_Verdicts = tuple[_core.Tally, Array | None, Array | None]


class Scorer:
    """Applies a rule to what users pass, and explains in `wording` what the core refuses."""

    def __init__(self, rule: Rule, wording: Wording | None = None) -> None:
        register_if_loaded()
        self.rule = rule
        self.wording = wording or {}
        try:
            self._native = rule.native()
        except _core.Refusal as refusal:
            raise self._explain(refusal, Given()) from None

    def __reduce__(self) -> tuple[object, ...]:
        return Scorer, (self.rule, self.wording)

    def rows(self, y_true: Shape, y_pred: Shape, sample_weight: Shape | None = None) -> Shape:
        """The shape of the rows of arguments with these shapes, which must fit each other."""
        try:
            return tuple(self._native.rows(y_true, y_pred, sample_weight))
        except _core.Refusal as refusal:
            raise self._explain(refusal, Given(y_true, y_pred, sample_weight)) from None

    def tally(self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike) -> _core.Tally:
        return self._run(_core.Rule.tally, y_true, y_pred, weight)

    def hits(self, y_true: ArrayLike, y_pred: ArrayLike) -> Array:
        """1 or 0 for each row, and NaN for an ignored one."""
        return self._run(_core.Rule.hits, y_true, y_pred, None)

    def verdicts(
        self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike, hits: bool, outcomes: bool
    ) -> _Verdicts:
        """The tally and, if asked for, each row's hit and its [label, prediction], in one scan."""

        def scan(
            native: _core.Rule, y_true: Array, y_pred: Array, weight: Array | None
        ) -> _Verdicts:
            return native.verdicts(y_true, y_pred, weight, hits, outcomes)

        return self._run(scan, y_true, y_pred, weight)

    def pair(self, other: "Scorer", y_true: ArrayLike, models: Mapping[str, ArrayLike]) -> Paired:
        """Compare two models, of which `other` scores the second. Errors use their names."""
        scorers = list(zip((self, other), models.items(), strict=True))
        if not any(map(_has_own_scan, (y_true, *models.values()))):
            arrays = [scorer._readable(y_pred, "y_pred") for scorer, (_, y_pred) in scorers]
            with suppress(_core.Refusal):  # Each model's own scan below explains it.
                labels = self._readable(y_true, "y_true")
                return Paired(*self._native.pair(other._native, labels, *arrays))
        hits = []
        for scorer, (name, y_pred) in scorers:
            with naming_model(name):
                hits.append(scorer.hits(y_true, y_pred))
        return pair_hits(*hits)

    def _explain(self, refusal: _core.Refusal, given: Given) -> InputError:
        return explain(refusal, self.rule, given).worded(self.wording)

    def _run(
        self, method: _Method[T], y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike
    ) -> T:
        if type(y_true) is not np.ndarray or type(y_pred) is not np.ndarray:
            if not (ops := framework_of(y_pred)):
                y_true, y_pred = self._readable(y_true, "y_true"), self._readable(y_pred, "y_pred")
            elif hasattr(y_pred, "_keras_mask") or (view := ops.plain_view(y_pred)) is None:
                return self._run_on_tensor(method, ops, y_true, y_pred, weight)
            else:
                y_true, y_pred = as_array(y_true, "y_true"), view
        if weight is not None:
            weight = as_array(weight, "sample_weight")
        try:
            return method(self._native, y_true, y_pred, weight)
        except _core.Refusal as refusal:
            y_true, y_pred = (Planes(x) if isinstance(x, tuple) else x for x in (y_true, y_pred))
            shapes = y_true.shape, y_pred.shape, None if weight is None else weight.shape
            raise self._explain(refusal, Given(*shapes, y_pred.dtype.kind in "biu")) from None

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

    def _run_on_tensor(
        self,
        method: _Method[T],
        ops: Framework,
        y_true: ArrayLike,
        y_pred: Tensor,
        weight: ArrayLike,
    ) -> T:
        check_readable(ops, y_pred, "y_pred")
        if self.rule.labels == "ids" or not device.holds(y_true):
            y_true = as_array(y_true, "y_true")
        if weight is not None:
            weight = as_array(weight, "sample_weight")
        shapes = tuple(y_true.shape), tuple(y_pred.shape)
        if (mask := getattr(y_pred, "_keras_mask", None)) is not None:
            self.rows(*shapes, None if weight is None else weight.shape)
            weight = _masked(weight, as_array(mask, "The Keras mask of y_pred").astype(bool))
        if self.rule.predictions != "scores" or not device.holds(y_pred):
            return self._run(method, as_array(y_true, "y_true"), ops.to_numpy(y_pred), weight)
        try:
            return device.score(method, self._native, self.rule, y_true, y_pred, weight)
        except _core.Refusal:
            # The fault is not in the scores, so blank ones get the host's own error for it.
            blank = np.zeros((), np.float32 if ops.dtype(y_pred) in FLOATS else np.int32)
            self._run(method, as_array(y_true, "y_true"), np.broadcast_to(blank, shapes[1]), weight)
            raise


def pair_hits(hits_a: Array, hits_b: Array) -> Paired:
    """Compare two float32 arrays of one shape, which hold 1, 0 or NaN for each row."""
    try:
        table = _core.pair_hits(hits_a.ravel(), hits_b.ravel())
    except _core.Refusal as refusal:
        error = explain(refusal)
        if error.row:
            error.row = tuple(map(int, np.unravel_index(error.row[0], hits_a.shape)))
        raise error from None
    return Paired(*table, ignored=hits_a.size - sum(table))


def _has_own_scan(value: ArrayLike) -> bool:
    """Whether `value` is more than an array to the core: on a device, or under a Keras mask."""
    return device.holds(value) or getattr(value, "_keras_mask", None) is not None


def _masked(weight: Array | None, mask: Array) -> Array:
    """`weight`, with 0 for the rows that `mask` leaves out. Both match the rows' leading axes."""
    if weight is None:
        return mask
    mask, weight = on_leading_axes(mask, weight)
    return np.where(mask, weight, np.zeros((), weight.dtype))
