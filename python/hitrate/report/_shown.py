"""What `Report` and `Comparison` share: a table for `print`, one for notebooks, and JSON."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from hitrate.report._tables import Table


class Shown(ABC):
    """A result that describes itself once, as tables, for every view."""

    @abstractmethod
    def _tables(self) -> "Iterable[Table]": ...

    def __str__(self) -> str:
        from hitrate.report._terminal import as_text

        return as_text(self._tables())

    def _repr_html_(self) -> str:
        from hitrate.report._html import as_html

        return as_html(self._tables())


def as_json(value: Any) -> Any:
    """`value` in the types that `json.loads` gives, with None for NaN."""
    if isinstance(value, np.ndarray):
        missing = np.isnan(value)
        return (np.where(missing, np.array(None), value) if missing.any() else value).tolist()
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
