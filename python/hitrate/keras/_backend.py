"""Keras's back end, and the little that is needed from outside Keras's public API."""

import keras

from hitrate._inputs.frameworks import FRAMEWORKS, load_framework

__all__ = ["METRICS_BY_IDENTIFIER", "WIDEST_FLOAT", "get_keras_mask", "in_symbolic_scope", "ops"]

_OLDEST = (3, 10)

if tuple(map(int, keras.__version__.split(".")[:2])) < _OLDEST:
    raise ImportError(
        f"hitrate.keras needs Keras {_OLDEST[0]}.{_OLDEST[1]} or later, and this is "
        f"{keras.__version__}. To load a model without its metrics, pass compile=False."
    )
if keras.backend.backend() not in FRAMEWORKS:
    raise ImportError(
        f"hitrate.keras runs on {', '.join(FRAMEWORKS)}, and Keras's back end is "
        f"{keras.backend.backend()}. To load a model without its metrics, pass compile=False."
    )

# Keras keeps the mask of a JAX tracer in a table of its own, and finds a string only in this dict.
from keras.src.backend.common.masking import get_keras_mask  # noqa: E402
from keras.src.metrics import ALL_OBJECTS_DICT as METRICS_BY_IDENTIFIER  # noqa: E402

# `keras.ops` would narrow 64-bit values, and its argmax ranks 0.0 above -0.0.
ops = load_framework(keras.backend.backend())

WIDEST_FLOAT = ops.widest_float()


def in_symbolic_scope() -> bool:
    """Whether Keras is building a model, which it does by running it on made-up values."""
    scope = keras.SymbolicScope()
    with scope:
        return scope.original_scope is not None
