"""Running sums in a Keras variable, which count exactly where float32 would stop at 2**24."""

import keras
import numpy as np
from numpy.typing import NDArray

from hitrate._inputs.frameworks import Tensor
from hitrate.keras._backend import WIDEST_FLOAT, ops

# Without float64, a sum is two float32 digits in this base, and exact up to 2**40.
_BASE = 2**16
_TWO_DIGITS = WIDEST_FLOAT == "float32"

_STEPS_PER_READ = 100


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
        self.restart_steps()

    def restart_steps(self) -> None:
        self._steps = self._steps_when_asked = 0

    def is_read_due(self) -> bool:
        """Whether to `read` for a result. Keras asks for one after each step, and again at the end.

        A read waits for the device, so of the steps' results only the first and a few more get one.
        """
        is_step = self._steps == self._steps_when_asked + 1
        self._steps_when_asked = self._steps
        return ops.on_host(self.variable.value) or not is_step or self._steps % _STEPS_PER_READ == 1

    def add(self, values: Tensor) -> None:
        if ops.is_concrete(values):  # A compiler would start again for each new number.
            self._steps += 1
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
