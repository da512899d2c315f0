"""What the plain metrics must know of Keras, without importing it."""

import sys
from types import FrameType
from typing import Any

import numpy as np

from hitrate._arrays import Array, as_array
from hitrate._tensors.framework import Tensor


def mask_of(y_pred: Tensor) -> Array | None:
    """The mask that a Keras layer left on its output, if any."""
    mask = getattr(y_pred, "_keras_mask", None)
    return None if mask is None else as_array(mask, "The Keras mask of y_pred").astype(bool)


def apply_mask(mask: Array, weight: Array | None) -> Array:
    """`weight`, with 0 for the rows that `mask` leaves out. Both match the rows' leading axes."""
    if weight is None:
        return mask
    axes = max(mask.ndim, weight.ndim)
    mask, weight = (x.reshape(x.shape + (1,) * (axes - x.ndim)) for x in (mask, weight))
    return np.where(mask, weight, np.zeros((), weight.dtype))


def refuse_compile() -> None:
    """Raise if the caller is a plain metric or function that was given to `model.compile`.

    Keras takes any callable for a function of one batch and logs the mean of what it returns, which
    for a metric is a mean of running results. Only the call stack shows that this is happening.
    """
    wrapper: Any = getattr(sys.modules.get("keras.metrics"), "MeanMetricWrapper", None)
    frame: FrameType | None = wrapper and sys._getframe()
    while frame is not None:
        if frame.f_code is wrapper.update_state.__code__ and _is_ours(frame.f_locals["self"]._fn):
            raise TypeError(
                "model.compile cannot run hitrate's plain metrics and functions. Use the class of "
                "the same name in hitrate.keras, such as hitrate.keras.CategoricalAccuracy()."
            )
        frame = frame.f_back


def _is_ours(wrapped: Any) -> bool:
    return any(
        str(getattr(each, "__module__", "")).startswith("hitrate.")
        for each in (wrapped, *type(wrapped).__mro__)
    )
