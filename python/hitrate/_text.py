"""Text labels: number them, so that the core sees ids."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitrate import _core
from hitrate._arrays import ACCEPTED, Array, ArrayLike, as_array, is_instance

_NUMBER = (int, float, np.number, np.bool_)
_TEXT_KINDS = "OSTU"
_LONG_COLUMN = 4096
"""From this length, pandas and Polars number their own text sooner than they make objects of it."""


class Text(NamedTuple):
    """An array of text as `words[codes]`. A word that is not a `str` is a missing value."""

    codes: NDArray[np.integer[Any]]
    words: list[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape


def as_labels(value: ArrayLike, argument: str) -> Array | Text:
    """`value` as text if it holds any, and otherwise as an array."""
    if type(value) is np.ndarray and value.dtype.kind not in _TEXT_KINDS:
        return value
    numbered = _number(value, argument)
    if not isinstance(numbered, Text):
        return numbered
    codes, words = numbered
    # A matrix of objects in y_pred stays as it is, to be refused as scores.
    if _are_ids(words) and (codes.ndim == 1 or (argument == "y_true" and codes.size)):
        ids = [word if isinstance(word, _NUMBER) else np.nan for word in words]
        return np.asarray(np.array(ids).take(codes))
    if codes.ndim == 0 and not isinstance(words[0], str | bytes):
        raise TypeError(f"{argument} is of type {type(words[0]).__name__}. {ACCEPTED}")
    return Text(codes, list(map(_plain, words)))


def _number(value: ArrayLike, argument: str) -> Array | Text:
    if is_instance(value, "polars", "Series") and len(value) >= _LONG_COLUMN:
        polars = sys.modules["polars"]
        if value.dtype in (polars.String, polars.Categorical, polars.Enum):
            return _number_in_polars(polars, value)
    is_long_pandas = is_instance(value, "pandas", "Series") and len(value) >= _LONG_COLUMN
    if is_long_pandas and value.dtype.kind in _TEXT_KINDS and value.dtype != object:
        codes, distinct = value.factorize(use_na_sentinel=False)
        return Text(codes, distinct.tolist())
    if isinstance(value, list) and value and isinstance(value[0], str):
        value = np.array(value, object)  # Left to guess, NumPy would pad a copy of every word.
    array = as_array(value, argument)
    if array.dtype.kind not in _TEXT_KINDS:
        return array
    flat = np.ascontiguousarray(array, object if array.dtype.kind == "T" else None).reshape(-1)
    try:
        codes, firsts = _core.factorize(flat)
    except TypeError as error:
        raise TypeError(
            f"{argument} holds lists, arrays or the like where single values belong. {ACCEPTED} "
            "For a column of rows of scores, try np.stack(column)."
        ) from error
    return Text(codes.reshape(array.shape), flat[firsts].tolist())


def _number_in_polars(polars: Any, column: Any) -> Text:
    def select(expression: Any) -> Any:  # A lazy query uses every core.
        return column.to_frame().lazy().select(expression).collect().to_series()

    # Sorting keeps saved states the same from run to run.
    words = select(polars.all().unique()).drop_nulls().cast(polars.String).sort()
    dtype = polars.Enum(words) if column.dtype == polars.String else column.dtype
    # Categories have numbers already, but with gaps where they do not occur in this column.
    numbers = words.cast(dtype).to_physical().to_numpy()
    missing = int(numbers.max(initial=0)) + 1
    codes = np.full(missing + 1, len(words), np.int32)
    codes[numbers] = np.arange(len(words))
    rows = select(polars.all().cast(dtype).to_physical().cast(polars.Int64).fill_null(missing))
    return Text(codes.take(rows.to_numpy()), [*words.to_list(), None])


def _are_ids(words: list[Any]) -> bool:
    """Whether these are numbers, perhaps with gaps. An empty column passes for anything."""
    if any(isinstance(word, str | bytes) for word in words):
        return False
    return not words or any(isinstance(word, _NUMBER) and word == word for word in words)


def _plain(word: Any) -> Any:
    """Bytes, NumPy's strings and members of text enums as `str`."""
    if isinstance(word, bytes):
        return word.decode()
    return str.__str__(word) if isinstance(word, str) else word
