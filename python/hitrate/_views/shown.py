"""What every result shares: a table for `print`, one for notebooks, JSON, and a pickle form."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hitrate._views.html import as_html
from hitrate._views.tables import Table
from hitrate._views.terminal import as_text
from hitrate.errors import InputValueError

FORMAT_KEY = "hitrate format"
"""It is no identifier, so it cannot be an attribute that a user has set."""
RESULT_FORMAT = 2
"""The version of a pickled result. Format 1 was the object's own attributes, with no number."""


class Shown(ABC):
    """A result that describes itself once, as tables, for every view."""

    @abstractmethod
    def _tables(self) -> Iterable[Table]: ...

    @abstractmethod
    def _named_figures(self) -> dict[str, Any]: ...

    def to_dict(self) -> dict[str, Any]:
        """Every figure under its name, as plain JSON types: NaN is None, and every key is text."""
        return {name: as_json(value) for name, value in self._named_figures().items()}

    def __str__(self) -> str:
        return as_text(self._tables())

    def _repr_html_(self) -> str:
        return as_html(self._tables())


def saved_figures(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The figures in a pickled result, unless a later release wrote it."""
    if saved.get(FORMAT_KEY, 1) > RESULT_FORMAT:
        fact = "The result has format {format}, from a newer hitrate than this one."
        raise InputValueError("state", fact, "Upgrade hitrate.", format=saved[FORMAT_KEY])
    return {name: value for name, value in saved.items() if name != FORMAT_KEY}


def as_json(value: Any) -> Any:
    """`value` in the types that `json.loads` gives, with None for NaN."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "f" and (missing := np.isnan(value)).any():
            value = np.where(missing, np.array(None), value)
        return value.tolist()
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, tuple | Iterator):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
