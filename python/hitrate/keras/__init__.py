"""The metrics and functions for `model.compile`, on Keras's TensorFlow, JAX and PyTorch back ends.

Each takes the arguments of the `hitrate` class or function of its name. Import this module before
loading a model that was saved with one.
"""

from hitrate.keras.metrics import *  # noqa: F403
from hitrate.keras.metrics import __all__ as __all__
