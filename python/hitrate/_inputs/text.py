"""Text labels: number them, so that the core sees ids."""

import re
import sys
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._inputs.arrays import as_array
from hitrate._inputs.dtypes import ACCEPTED, TEXT_KINDS, Array, ArrayLike, Shape
from hitrate._inputs.frameworks import is_instance
from hitrate._inputs.planes import Planes
from hitrate.errors import InputTypeError, InputValueError

_NUMBER = (int, float, np.number, np.bool_)
_LONG_COLUMN = 4096
"""From this length, pandas and Polars number their own text sooner than they make objects of it."""


class Text:
    """An array of text as `words[codes]`. A word that is not a `str` is a missing value."""

    dtype = np.dtype(object)

    def __init__(self, codes: Array, words: list[Any]) -> None:
        self.codes, self.words = codes, words

    @property
    def shape(self) -> Shape:
        return self.codes.shape

    def reshape(self, *shape: int) -> "Text":
        return Text(self.codes.reshape(shape), self.words)

    def __getitem__(self, index: Any) -> "Text":
        return Text(self.codes[index], self.words)

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(np.array(self.words, object).take(self.codes), dtype)


def value_of(word: str) -> int | None:
    """The whole number that a word stands for, if any.

    >>> value_of("07"), value_of("-1.0"), value_of("TRUE"), value_of("cat")
    (7, -1, 1, None)
    """
    if number := re.fullmatch(r"([+-]?\d{1,19})(\.0*)?", word, re.ASCII):
        return int(number[1]) if abs(int(number[1])) < 2**63 else None
    return {"false": 0, "true": 1}.get(word.lower())


def as_labels(value: ArrayLike, argument: str) -> ArrayLike:
    """`value` as `Text` if it holds any, and otherwise as an array."""
    if type(value) in (Text, Planes) or (
        type(value) is np.ndarray and value.dtype.kind not in TEXT_KINDS
    ):
        return value
    found = numbered(value, argument)
    if not isinstance(found, Text):
        return found
    codes, words = found.codes, found.words
    kinds = set(map(type, words))
    if kinds == {str}:
        return found
    # A matrix of objects in y_pred stays as it is, to be refused as scores.
    if _are_ids(words) and (codes.ndim == 1 or (argument == "y_true" and codes.size)):
        ids = [word if isinstance(word, _NUMBER) else np.nan for word in words]
        return np.asarray(np.array(ids).take(codes))
    if codes.ndim == 0 and not isinstance(words[0], str | bytes):
        fact = "{argument} is of type {type}."
        raise InputTypeError("dtype", fact, ACCEPTED, argument=argument, type=kinds.pop().__name__)
    return Text(codes, list(map(_plain, words)))


def numbered(value: ArrayLike, argument: str) -> Array | Text:
    """`value` as an array, or as `Text` if it holds text or objects, which stay as they are."""
    if is_instance(value, "polars", "Series") and len(value) >= _LONG_COLUMN:
        polars = sys.modules["polars"]
        if value.dtype in (polars.String, polars.Categorical, polars.Enum):
            return _number_in_polars(polars, value)
    is_long_pandas = is_instance(value, "pandas", "Series") and len(value) >= _LONG_COLUMN
    if is_long_pandas and value.dtype.kind in TEXT_KINDS and value.dtype != object:
        codes, distinct = value.factorize(use_na_sentinel=False)
        return Text(codes, distinct.tolist())
    if isinstance(value, list) and value and isinstance(value[0], str):
        value = np.array(value, object)  # Left to guess, NumPy would pad a copy of every word.
    array = as_array(value, argument)
    if array.dtype.kind not in TEXT_KINDS:
        return array
    flat = np.ascontiguousarray(array).reshape(-1)
    try:
        codes, firsts = _core.factorize(flat)
    except _core.Refusal as refusal:
        kind, details = refusal.args
        fact = "{argument} has more than {limit} distinct values."
        raise InputValueError(kind, fact, argument=argument, **details) from None
    except TypeError as error:
        raise InputTypeError(
            "dtype",
            "{argument} holds lists, arrays or the like where single values belong. " + ACCEPTED,
            "For a column of rows of scores, try np.stack(column). "
            "For sequences of unequal length, pass column.to_list().",
            argument=argument,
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
        return word.decode(errors="backslashreplace")
    return str.__str__(word) if isinstance(word, str) else word
