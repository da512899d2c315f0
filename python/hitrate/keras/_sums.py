"""Running sums in a Keras variable, which count exactly where float32 would stop at 2**24."""

import keras
import numpy as np
from numpy.typing import NDArray

from hitrate._inputs.frameworks import Tensor
from hitrate.keras._backend import WIDEST_FLOAT, ops

# Without float64, a sum is two float32 digits in this base, and exact up to 2**40.
_BASE = 2**16
_TWO_DIGITS = WIDEST_FLOAT == "float32"


class Sums:
    """A vector of sums. Those of several replicas add up, which is how Keras merges them."""

    def __init__(self, length: int) -> None:
        self.variable = keras.Variable(
            "zeros",
            shape=(2, length) if _TWO_DIGITS else (length,),
            dtype=WIDEST_FLOAT,
            trainable=False,
            autocast=False,
            aggregation="sum",
            synchronization="on_read",
            name="sums",
        )

    def add(self, values: Tensor) -> None:
        sums = self.variable.value
        if _TWO_DIGITS:
            low = sums[1] + ops.cast(values % _BASE, WIDEST_FLOAT)
            high = sums[0] + ops.cast(values // _BASE, WIDEST_FLOAT)
            self.variable.assign(ops.stack([high + low // _BASE, low % _BASE]))
        else:
            self.variable.assign(sums + ops.cast(values, WIDEST_FLOAT))

    def tensor(self) -> Tensor:
        """The sums, rounded to the back end's precision."""
        return _join(self.variable.value)

    def read(self) -> NDArray[np.float64]:
        """The sums, exactly. They cannot be read while a function is being compiled."""
        sums: NDArray[np.float64] = _join(ops.to_numpy(self.variable.value).astype(np.float64))
        return sums

    def write(self, sums: NDArray[np.float64]) -> None:
        self.variable.assign(np.stack(np.divmod(sums, _BASE)) if _TWO_DIGITS else sums)


def _join(digits: Tensor) -> Tensor:
    return digits[0] * _BASE + digits[1] if _TWO_DIGITS else digits
