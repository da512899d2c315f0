"""Plain numbers and arrays that also answer `.numpy()`, as Keras's tensors do."""

from typing import Any, Self

import numpy as np

from hitrate._inputs.dtypes import Array


class Value(float):
    """A float that also has `.numpy()`."""

    __slots__ = ("_dtype",)
    _dtype: str

    def __new__(cls, value: float, dtype: str = "float64") -> Self:
        self = super().__new__(cls, np.dtype(dtype).type(value))
        self._dtype = dtype
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Logs and histories that hold results then load without hitrate.
        return float, (float(self),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def numpy(self) -> np.floating[Any]:
        """The value as a NumPy scalar of the metric's dtype."""
        scalar: np.floating[Any] = np.dtype(self._dtype).type(self)
        return scalar


class Count(int):
    """An exact number of rows that also has `.numpy()`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)

    def numpy(self) -> np.int64:
        return np.int64(self)


class Hits(np.ndarray[Any, np.dtype[np.float32]]):
    """An ndarray that also has `.numpy()`."""

    def numpy(self) -> Array:
        """The same memory as a plain ndarray."""
        return self.view(np.ndarray)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # Without this, `hits.mean()` would be an array without axes rather than a scalar.
        return array[()] if array.ndim == 0 else array

    def __repr__(self) -> str:
        return repr(self.numpy())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.numpy().__reduce_ex__(protocol)
