"""Tell arrays that are read by slicing from those that are in memory."""

import numpy as np

from hitrate._arrays import framework_of

_IN_MEMORY = ("pandas", "polars", "scipy", "sparse", "cupy", "keras")
"""Libraries whose objects only look lazy."""


def is_lazy(value: object) -> bool:
    """True for `hitrate.open`'s sources, and for the arrays of h5py, Zarr, Dask and their like."""
    if value is None or isinstance(value, np.ndarray | np.generic | list):
        return False
    kind = type(value)
    if framework_of(value) or any(
        base.__module__.split(".")[0] in _IN_MEMORY for base in kind.__mro__
    ):
        return False
    # The class is asked first, since a source may read its file to find its shape.
    return hasattr(kind, "__getitem__") and all(
        hasattr(kind, name) or hasattr(value, name) for name in ("shape", "dtype")
    )
