"""Arrays that lie in files and are mapped, so that they take no memory of their own."""

import importlib
import math
from typing import IO, Any

import numpy as np

from hitrate._inputs.dtypes import Array, Shape


def map_array(
    file: IO[bytes], offset: int, shape: Shape, dtype: np.dtype[Any], fortran: bool = False
) -> Array:
    if math.prod(shape) * dtype.itemsize == 0:
        return np.empty(shape, dtype)
    return np.asarray(np.memmap(file, dtype, "r", offset, shape, "F" if fortran else "C"))


class Spill:
    """A temporary file for data that is not read in its saved order."""

    def __init__(self) -> None:
        # tempfile takes a third as long to import as all of hitrate, and is rarely needed.
        self._file = importlib.import_module("tempfile").TemporaryFile()

    def write(self, data: Any) -> None:
        self._file.write(data)

    def mapped(self, shape: Shape, dtype: np.dtype[Any], fortran: bool = False) -> Array:
        """All that was written, as an array. The file goes when the array does."""
        with self._file as file:
            file.flush()
            return map_array(file, 0, shape, dtype, fortran)

    def __del__(self) -> None:
        self._file.close()
