"""The dtypes that hitrate reads."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[Any]]
ArrayLike: TypeAlias = Any
"""An array, a list, a pandas or Polars object, or a framework's tensor."""
Shape: TypeAlias = tuple[int, ...]

BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
"""Marks 16-bit patterns as bfloat16 for the core, since NumPy has no such dtype of its own."""

FLOATS = ("float64", "float32", "float16", "bfloat16")
NUMPY_DTYPES = (*FLOATS[:3], "bool", *(f"{u}int{8 << at}" for u in ("", "u") for at in range(4)))
TEXT_KINDS = "OSTU"
"""The kinds of NumPy dtype that may hold text."""

ACCEPTED = (
    "Pass a dense array, list or tensor of float64, float32, float16, bfloat16, integers or bools."
)


def is_accepted(dtype: str) -> bool:
    return dtype in NUMPY_DTYPES or dtype == "bfloat16"


def computable(array: Array) -> Array:
    """`array` in a dtype that NumPy can do arithmetic in."""
    if array.dtype != BFLOAT16:
        return array
    return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
