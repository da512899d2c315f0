"""Turn what users pass into NumPy arrays, without a copy wherever there is a buffer to read."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
ArrayLike: TypeAlias = Any
"""An array, a list, a pandas or Polars object, or a framework's tensor."""

BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
"""Marks 16-bit patterns as bfloat16 for the core, since NumPy has no such dtype of its own."""

ACCEPTED = (
    "Pass a dense array, list or tensor of float64, float32, float16, bfloat16, integers or bools."
)


def as_array(value: ArrayLike, argument: str) -> Array:
    """`value` as a plain ndarray. `argument` names it in errors."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, list | tuple):
        return _from_list(value, argument)
    if is_instance(value, "numpy.ma", "MaskedArray") and np.ma.is_masked(value):
        raise ValueError(
            f"{argument} is a masked array with masked entries. {ACCEPTED} "
            "To leave rows out, fill them and pass the mask of rows to keep as sample_weight."
        )
    if hasattr(type(value), "nnz") or hasattr(type(value), "todense"):
        raise TypeError(f"{argument} is a sparse matrix. {ACCEPTED} Try {argument}.toarray().")
    array = np.asarray(value)
    if array.dtype == object and is_instance(value, "pandas", "DataFrame"):
        # NumPy sees nullable and mixed numeric columns as objects.
        if all(dtype.kind in "biuf" for dtype in value.dtypes):
            return np.asarray(value.to_numpy(np.float64, na_value=np.nan))
    return array


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without importing the module: if it is not loaded, nothing is of its types."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _from_list(items: list[Any] | tuple[Any, ...], argument: str) -> Array:
    if items and getattr(items[0], "ndim", 0):
        # Each array in a list gets the same checks as one passed alone.
        items = [as_array(item, argument) for item in items]
    try:
        array = np.asarray(items)
    except ValueError as error:
        raise ValueError(
            f"{argument} is ragged: its rows differ in length. {ACCEPTED} "
            "Pad the rows, and leave the padding out with ignore_class or sample_weight."
        ) from error
    # Among text, NumPy would spell a missing value as the class "nan".
    return np.asarray(items, dtype=object) if array.dtype.kind == "U" else array
