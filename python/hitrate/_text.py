"""Text labels: number them, so that the core sees ids."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitrate import _core
from hitrate._arrays import Array, ArrayLike, as_array, is_instance


class Text(NamedTuple):
    """An array of text as `words[codes]`. A word that is not a `str` is a missing value."""

    codes: NDArray[np.integer[Any]]
    words: list[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape


def as_labels(value: ArrayLike, argument: str) -> Array | Text:
    """`value` as text if it holds any, and otherwise as an array."""
    if is_instance(value, "pandas", "Series") and value.dtype.kind == "O":
        # pandas numbers its own text and categories without making a Python object per row.
        codes, distinct = value.factorize(use_na_sentinel=False)
        return _from_words(codes, list(distinct), argument)
    array = as_array(value, argument)
    if array.dtype.kind not in "OSTU":
        return array
    flat = np.ascontiguousarray(array, object if array.dtype.kind == "T" else None).reshape(-1)
    try:
        codes, firsts = _core.factorize(flat)
    except TypeError:  # Its elements are lists or the like, which the core will refuse.
        return array
    return _from_words(codes.reshape(array.shape), flat[firsts].tolist(), argument)


def _from_words(codes: Array, words: list[Any], argument: str) -> Array | Text:
    words = [word.decode() if isinstance(word, bytes) else word for word in words]
    numbers = [word for word in words if isinstance(word, int | float | np.number | np.bool_)]
    if len(numbers) == len(words) and argument == "y_true":
        return np.asarray(np.asarray(words)[codes])
    return Text(codes, words)
