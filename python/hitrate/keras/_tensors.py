"""What users pass, as tensors of Keras's back end."""

import keras
import numpy as np

from hitrate._inputs.arrays import as_array, check_dtype, check_tensor
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.frameworks import Tensor
from hitrate.errors import InputValueError
from hitrate.keras._backend import WIDEST_FLOAT, ops


def as_tensor(value: ArrayLike, argument: str) -> Tensor:
    if keras.ops.is_tensor(value):
        check_tensor(ops, value, argument)
        dtype = ops.dtype(value)
    else:
        value = as_array(value, argument)
        dtype = value.dtype.name
        check_dtype(dtype, argument)
        if WIDEST_FLOAT == "float32" and dtype in ("int64", "uint64"):
            _check_fits_32_bits(value, argument)
    # Naming the dtype keeps Keras from narrowing it.
    return keras.ops.convert_to_tensor(value, dtype if WIDEST_FLOAT == "float64" else None)


def _check_fits_32_bits(integers: Array, argument: str) -> None:
    """Narrowing would wrap them around, and make distinct ids equal."""
    limits = np.iinfo(integers.dtype.name.replace("64", "32"))
    if integers.size and not limits.min <= integers.min() <= integers.max() <= limits.max:
        raise InputValueError(
            "id_too_large",
            "{argument} has integers that do not fit the 32 bits of this back end.",
            "Use hitrate's plain metric, or turn on jax_enable_x64.",
            argument=argument,
        )
