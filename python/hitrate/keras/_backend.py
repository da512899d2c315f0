"""Keras's back end, and the little that is needed from outside Keras's public API."""

import keras
from keras.src.backend.common.masking import get_keras_mask
from keras.src.backend.common.symbolic_scope import in_symbolic_scope
from keras.src.metrics import ALL_OBJECTS_DICT as METRICS_BY_IDENTIFIER

from hitrate._inputs.frameworks import FRAMEWORKS, load_framework

__all__ = ["METRICS_BY_IDENTIFIER", "WIDEST_FLOAT", "get_keras_mask", "in_symbolic_scope", "ops"]

if keras.backend.backend() not in FRAMEWORKS:
    raise ImportError(
        f"hitrate.keras runs on {', '.join(FRAMEWORKS)}, and Keras's back end is "
        f"{keras.backend.backend()}. To load a model without its metrics, pass compile=False."
    )

# `keras.ops` would narrow 64-bit values, and its argmax ranks 0.0 above -0.0.
ops = load_framework(keras.backend.backend())

WIDEST_FLOAT = ops.widest_float()
