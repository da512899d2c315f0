"""Turn what users pass into NumPy arrays, without a copy wherever there is a buffer to read."""

import importlib
import sys
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from hitrate._tensors.framework import Framework, Tensor, is_accepted

Array: TypeAlias = NDArray[Any]
ArrayLike: TypeAlias = Any
"""An array, a list, a pandas or Polars object, or a framework's tensor."""

BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
"""Marks 16-bit patterns as bfloat16 for the core, since NumPy has no such dtype of its own."""

ACCEPTED = (
    "Pass a dense array, list or tensor of float64, float32, float16, bfloat16, integers or bools."
)

FRAMEWORKS = {
    "torch": ("Tensor",),
    "jax": ("Array",),
    "tensorflow": ("Tensor", "Variable", "SparseTensor", "RaggedTensor"),
}
"""The tensor types of each framework's module."""
_framework_of_type: dict[type, Framework] = {}


def as_array(value: ArrayLike, argument: str) -> Array:
    """`value` as a plain ndarray. `argument` names it in errors."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, list | tuple):
        return _from_list(value, argument)
    if ops := framework_of(value):
        check_readable(ops, value, argument)
        return ops.to_numpy(value)
    if is_instance(value, "numpy.ma", "MaskedArray") and np.ma.is_masked(value):
        raise ValueError(
            f"{argument} is a masked array with masked entries. {ACCEPTED} "
            "To leave rows out, fill them and pass the mask of rows to keep as sample_weight."
        )
    if hasattr(type(value), "nnz") or hasattr(type(value), "todense"):
        raise TypeError(f"{argument} is a sparse matrix. {ACCEPTED} Try {argument}.toarray().")
    array = np.asarray(value)
    # NumPy sees nullable and mixed numeric columns as objects.
    is_frame_of_objects = array.dtype == object and is_instance(value, "pandas", "DataFrame")
    if is_frame_of_objects and all(dtype.kind in "biuf" for dtype in value.dtypes):
        return np.asarray(value.to_numpy(np.float64, na_value=np.nan))
    return array


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without importing the module: if it is not loaded, nothing is of its types."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def framework_of(value: object) -> Framework | None:
    """The framework that `value` is a tensor of, if any."""
    if known := _framework_of_type.get(type(value)):
        return known
    for framework, types in FRAMEWORKS.items():
        if framework in sys.modules and any(is_instance(value, framework, t) for t in types):
            return _framework_of_type.setdefault(type(value), load_framework(framework))
    return None


def load_framework(name: str) -> Framework:
    return cast(Framework, importlib.import_module(f"hitrate._tensors._{name}"))


def check_tensor(ops: Framework, tensor: Tensor, argument: str) -> None:
    if not ops.is_dense(tensor):
        raise TypeError(f"{argument} is a sparse or ragged tensor. {ACCEPTED}")
    check_dtype(ops.dtype(tensor), argument)


def check_dtype(dtype: str, argument: str) -> None:
    if not is_accepted(dtype):
        raise TypeError(f"{argument} has dtype {dtype}. {ACCEPTED}")


def check_readable(ops: Framework, tensor: Tensor, argument: str) -> None:
    if not ops.is_concrete(tensor):
        raise TypeError(
            f"{argument} has no values yet: it belongs to a function that is being compiled. "
            "For model.compile, use the metrics of hitrate.keras. Otherwise, return the scores "
            "from the compiled function and count them outside it."
        )
    if ops.dtype(tensor) != "string":  # TensorFlow's text can be a report's labels.
        check_tensor(ops, tensor, argument)


def _from_list(items: list[Any] | tuple[Any, ...], argument: str) -> Array:
    if items and (getattr(items[0], "ndim", 0) > 0 or framework_of(items[0]) is not None):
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
