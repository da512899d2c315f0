"""Turn what users pass into NumPy arrays, without a copy wherever there is a buffer to read."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hitrate._inputs.dtypes import ACCEPTED, Array, ArrayLike, computable, is_accepted
from hitrate._inputs.frameworks import Framework, Tensor, framework_of, is_instance
from hitrate.errors import InputTypeError, InputValueError


def as_array(value: ArrayLike, argument: str) -> Array:
    """`value` as a plain ndarray. `argument` names it in errors."""
    if type(value) is np.ndarray:
        return value
    if ops := framework_of(value):
        if (view := ops.plain_view(value)) is not None:
            return view
        check_readable(ops, value, argument)
        return ops.to_numpy(value)
    if isinstance(value, list | tuple):
        return _from_list(value, argument)
    if hasattr(type(value), "nnz") or hasattr(type(value), "todense"):
        fix = ACCEPTED + " Try {argument}.toarray()."
        raise InputTypeError("sparse", "{argument} is a sparse matrix.", fix, argument=argument)
    if is_instance(value, "polars", "LazyFrame"):
        raise InputTypeError(
            "dtype", "{argument} is a query.", "Pass its .collect().", argument=argument
        )
    # A lazy array may turn out to be a masked one. Dask drops the mask if NumPy asks for it.
    array = np.asanyarray(value.compute() if is_instance(value, "dask.array", "Array") else value)
    if is_instance(array, "numpy.ma", "MaskedArray") and np.ma.is_masked(array):
        raise InputValueError(
            "masked",
            "{argument} is a masked array with masked entries. " + ACCEPTED,
            "To leave rows out, fill them and pass the mask of rows to keep as sample_weight.",
            argument=argument,
        )
    # NumPy sees nullable and mixed numeric columns as objects.
    is_frame_of_objects = array.dtype == object and is_instance(value, "pandas", "DataFrame")
    if is_frame_of_objects and all(dtype.kind in "biuf" for dtype in value.dtypes):
        return np.asarray(value.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(array)


def on_leading_axes(*arrays: Array) -> list[Array]:
    """Views that broadcast together from their first axes, as weights do with rows."""
    axes = max(array.ndim for array in arrays)
    return [array.reshape(array.shape + (1,) * (axes - array.ndim)) for array in arrays]


def every(array: Array, holds: Callable[[Array], Any]) -> bool:
    """Whether every value passes a test. Where few do, this looks only at the first ones."""
    pieces: Any = np.nditer(array, ["external_loop", "buffered", "zerosize_ok"])
    with np.errstate(invalid="ignore"):
        return all(holds(computable(piece)).all() for piece in pieces)


def check_tensor(ops: Framework, tensor: Tensor, argument: str) -> None:
    if is_instance(tensor, "torch.distributed.tensor", "DTensor"):
        fix = "Pass its .full_tensor(), on every rank."
        raise InputTypeError("dtype", "{argument} is spread over ranks.", fix, argument=argument)
    if not ops.is_dense(tensor):
        fact = "{argument} is a sparse or ragged tensor."
        raise InputTypeError("sparse", fact, ACCEPTED, argument=argument)
    check_dtype(ops.dtype(tensor), argument)


def check_dtype(dtype: str, argument: str) -> None:
    if not is_accepted(dtype):
        raise wrong_dtype(dtype, argument)


def wrong_dtype(dtype: str, argument: str, also: str = "") -> InputTypeError:
    fact = "{argument} has dtype {dtype}."
    return InputTypeError("dtype", fact, f"{ACCEPTED} {also}", argument=argument, dtype=dtype)


def is_on_device(value: ArrayLike) -> bool:
    """Whether `value` is a tensor that is not in the host's memory."""
    ops = framework_of(value)
    if ops is None or not (ops.is_dense(value) and ops.is_concrete(value)):
        return False
    return not ops.on_host(value) and is_accepted(ops.dtype(value))


def check_readable(ops: Framework, tensor: Tensor, argument: str) -> None:
    if not ops.is_concrete(tensor):
        raise InputTypeError(
            "traced",
            "{argument} has no values yet: it belongs to a function that is being compiled.",
            "For model.compile, use the metrics of hitrate.keras. Otherwise, return the scores "
            "from the compiled function and count them outside it.",
            argument=argument,
        )
    if ops.dtype(tensor) != "string":  # TensorFlow's text can be a report's labels.
        check_tensor(ops, tensor, argument)


def _from_list(items: list[Any] | tuple[Any, ...], argument: str) -> Array:
    if items and any(hasattr(type(items[0]), names) for names in ("columns", "dims")):
        raise InputTypeError(
            "dtype",
            "{argument} is a list of {type}s, whose names a list would lose.",
            "Pass a list of arrays, as from .to_numpy(), each with its columns and axes in order.",
            argument=argument,
            type=type(items[0]).__name__,
        )
    if items and (getattr(items[0], "ndim", 0) > 0 or framework_of(items[0]) is not None):
        # Each array in a list gets the same checks as one passed alone.
        items = [as_array(item, argument) for item in items]
    try:
        array = np.asarray(items)
    except ValueError as error:
        raise InputValueError(
            "ragged",
            "{argument} is ragged: its rows differ in length. " + ACCEPTED,
            "hitrate.evaluate takes sequences of unequal length, if the labels have them too. "
            "Otherwise pad the rows, and leave the padding out with ignore_class or sample_weight.",
            argument=argument,
        ) from error
    # Among text, NumPy would spell a missing value as the class "nan".
    return np.asarray(items, dtype=object) if array.dtype.kind == "U" else array
