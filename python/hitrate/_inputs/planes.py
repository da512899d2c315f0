"""A matrix whose columns lie apart in memory, as those of a data frame do."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitrate._inputs.dtypes import Array, Shape


class Planes:
    """One array for each class. The core reads them where they are."""

    def __init__(self, columns: Sequence[Array]) -> None:
        self.dtype: np.dtype[Any] = np.result_type(*{column.dtype for column in columns})
        self.columns = tuple(column.astype(self.dtype, copy=False) for column in columns)

    @property
    def shape(self) -> Shape:
        return len(self.columns[0]), len(self.columns)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: slice | tuple[slice, slice]) -> "Planes":
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        return Planes([column[rows] for column in self.columns[columns]])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(np.stack(self.columns).T, dtype)
