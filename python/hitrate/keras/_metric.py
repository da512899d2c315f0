"""The base of the six Keras metrics."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, Self, TypeVar

import keras
import numpy as np

from hitrate import metrics
from hitrate._counting.state import Stateful, damaged
from hitrate._figures.values import Count, Value
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.frameworks import Tensor
from hitrate._scoring.tensors import sums as batch_sums
from hitrate.keras._backend import (
    METRICS_BY_IDENTIFIER,
    WIDEST_FLOAT,
    get_keras_mask,
    in_symbolic_scope,
    ops,
)
from hitrate.keras._shapes import check_shapes
from hitrate.keras._sums import Sums
from hitrate.keras._tensors import as_tensor

_SUMS = ("total", "count", *batch_sums.FAULTS)


class Metric(Stateful, keras.metrics.Metric):
    """A `hitrate` metric whose state is a Keras variable and whose update can be compiled.

    A wrong shape raises at once. A bad label or weight is counted, and `result()` raises when it
    next reads the counts, which in `fit` is at the latest when the epoch ends. Until then the
    result is NaN.
    """

    _direction = "up"  # Tells EarlyStopping and ModelCheckpoint that more is better.

    def __init__(self, plain: metrics.Metric) -> None:
        """`plain` holds the options and checks shapes. It counts nothing."""
        dtype = WIDEST_FLOAT if plain.dtype == "float64" else plain.dtype
        keras.metrics.Metric.__init__(self, name=plain.name, dtype=dtype)
        self._plain = plain
        self._sums = Sums(len(_SUMS))
        self._variable = self._sums.variable  # Keras finds variables among attributes.
        for option in ("k", "from_sorted_ids", "threshold"):
            if hasattr(plain, option):
                setattr(self, option, getattr(plain, option))

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        # `compile` renames a metric after the string that asked for it.
        if name != keras.saving.get_registered_name(type(self)):
            self._name = name

    def update_state(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None
    ) -> None:
        """Count a batch, less any rows that a Keras mask on `y_pred` leaves out.

        Args:
            y_true: The labels, in the form that the metric's class describes.
            y_pred: The scores or predictions, likewise.
            sample_weight: A scalar, or a tensor that matches the rows' leading axes.
        """
        given = {
            "y_true": y_true,
            "y_pred": y_pred,
            "sample_weight": sample_weight,
            "mask": get_keras_mask(y_pred),
        }
        tensors = {name: as_tensor(x, name) for name, x in given.items() if x is not None}
        scorer = self._plain._measure.scorer
        # PyTorch's steps are eager by default, and on a CPU the core is quicker than any operation.
        if WIDEST_FLOAT == "float64" and all(map(_is_readable, tensors.values())):
            with suppress(ValueError):  # Bad values are counted below, as in a compiled step.
                totals = scorer.tally(y_true, y_pred, sample_weight).totals()
                sums = np.zeros(len(_SUMS))
                sums[:2] = totals["top_k"][0][1], totals["counted"][1]
                self._sums.add(keras.ops.convert_to_tensor(sums, WIDEST_FLOAT))
                return
        check_shapes(scorer, *tensors.values())
        self._sums.add(batch_sums.count(ops, scorer.rule, *[tensors.get(name) for name in given]))

    def result(self) -> Tensor:
        """`total / count`, or 0 when nothing has been counted."""
        sums = self._sums.tensor()
        total, count = sums[0], sums[1]
        result = total / ops.where(count > 0, count, 1)
        if ops.is_concrete(result) and not in_symbolic_scope() and self._sums.is_read_due():
            self._raise_faults()
        else:
            result = ops.where(ops.total(sums[2:]) > 0, math.nan, result)
        return ops.cast(result, self.dtype)

    @property
    def total(self) -> Count | Value:
        """The number of hits, or their weight."""
        return _as_number(self._sums.read()[0])

    @property
    def count(self) -> Count | Value:
        """The number of rows counted, or their weight."""
        return _as_number(self._sums.read()[1])

    def reset_state(self) -> None:
        keras.metrics.Metric.reset_state(self)
        self._sums.restart_steps()

    def get_config(self) -> dict[str, Any]:
        return {**self._plain.get_config(), "name": self.name}

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_config, (self.get_config(),), self.state_dict()

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self.load_state_dict(saved)

    def _raise_faults(self) -> None:
        scorer = self._plain._measure.scorer
        for fault, rows in zip(batch_sums.FAULTS, self._sums.read()[2:], strict=True):
            if rows:
                error = batch_sums.fault_error(fault, int(rows), scorer.rule, self.name)
                raise error.worded(scorer.wording)

    def _options(self) -> dict[str, Any]:
        return self._plain._options()

    def _merge(self, others: list[Self]) -> None:
        self._sums.write(np.sum([each._sums.read() for each in (self, *others)], axis=0))

    def _save_counts(self) -> dict[str, Any]:
        return dict(zip(_SUMS, self._sums.read().tolist(), strict=True))

    def _load_counts(self, counts: dict[str, Any]) -> None:
        sums = np.array([float(counts[name]) for name in _SUMS])
        if not (np.isfinite(sums).all() and sums.min() >= 0 and sums[0] <= sums[1]):
            raise damaged("its counts are impossible")
        self._sums.write(sums)


M = TypeVar("M", bound=type[Metric])


def register(plain_class: type[metrics.Metric]) -> Callable[[M], M]:
    """Make a class the Keras form of `plain_class`, known to Keras as "hitrate>" and its name."""

    def decorate(cls: M) -> M:
        @wraps(plain_class.__init__, assigned=())  # So that `help` shows the arguments.
        def __init__(self: Metric, *args: Any, **kwargs: Any) -> None:
            Metric.__init__(self, plain_class(*args, **kwargs))

        cls.__init__ = __init__  # type: ignore[method-assign]
        cls.__doc__ = f"{cls.__doc__}\n\n    {_arguments_of(plain_class)}\n    "
        cls.__module__ = "hitrate.keras"  # Saved models and pickles name it.
        cls._kind = f"keras.{plain_class._kind}"
        keras.saving.register_keras_serializable("hitrate")(cls)
        # Loading finds registered classes, but `compile` looks for a string only here.
        METRICS_BY_IDENTIFIER[keras.saving.get_registered_name(cls)] = cls
        return cls

    return decorate


def _arguments_of(plain_class: type[metrics.Metric]) -> str:
    """The paragraph of its docstring that explains them, since both classes take the same."""
    paragraphs = map(str.strip, (plain_class.__doc__ or "").split("\n\n"))
    return next((each for each in paragraphs if each.startswith("Args:")), "")


def _is_readable(tensor: Tensor) -> bool:
    return ops.is_concrete(tensor) and ops.on_host(tensor)


def _as_number(value: float) -> Count | Value:
    return Value(value) if value % 1 else Count(value)
