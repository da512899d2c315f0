"""A result's named figures as JSON types, as flat numbers, and as a data frame."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hitrate._inputs import extras


def as_json(value: Any) -> Any:
    """`value` in the types that `json.loads` gives, with None for NaN and infinity."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "f" and (missing := ~np.isfinite(value)).any():
            value = np.where(missing, np.array(None), value)
        return value.tolist()
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, tuple | Iterator):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def flattened(name: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, tuple) and isinstance(value[0], float):
        value = dict(zip(("low", "high"), value, strict=True))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from flattened(f"{name}/{key}" if name else key, item)
    elif type(value) is int or (isinstance(value, float) and math.isfinite(value)):
        yield name, value


def data_frame(index: str, names: Sequence[Any], columns: Mapping[str, Any]) -> Any:
    """A pandas table, with a row for each of `names`."""
    pandas = extras.load("pandas", "pandas", "pandas", "to_frame()")
    return pandas.DataFrame(columns, pandas.Index(names, name=index))
