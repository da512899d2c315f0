"""A confusion matrix, kept as its cells that are not 0 until it is asked for in full."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitrate import _core
from hitrate._inputs.dtypes import Array


class Pairs(NamedTuple):
    """The amount of each (label, prediction) that occurred."""

    labels: Array
    predictions: Array
    amounts: Array


class Cells:
    """The cells of a matrix of `size` classes, from pairs or a tally that stays as it is."""

    def __init__(self, size: int, source: _core.Tally | Pairs) -> None:
        self.size, self._source = size, source

    def counted(self) -> Pairs:
        """Every pair, with those that have no label or no prediction."""
        if isinstance(self._source, tuple):
            return self._source
        labels, predictions, amounts = self._source.pairs()
        weighted = self._source.totals()["weighted"]
        return Pairs(labels, predictions, amounts if weighted else amounts.astype(np.int64))

    @cached_property
    def pairs(self) -> Pairs:
        """In the order of their labels. A row without a prediction is in no cell."""
        labels, predictions, amounts = self.counted()
        inside = np.flatnonzero((predictions >= 0) & (predictions < self.size))
        inside = inside[np.argsort(labels[inside], kind="stable")]
        return Pairs(labels[inside], predictions[inside], amounts[inside])

    def per_class(self) -> Sequence[Array]:
        """The weight of each class's labels, predictions and hits."""
        if not isinstance(self._source, tuple):
            return self._source.per_class(self.size)
        labels, predictions, amounts = self._source
        sides = labels, predictions, np.where(labels == predictions, labels, _core.NO_CLASS)
        return [np.bincount(side + 1, amounts, self.size + 1)[1:].astype(float) for side in sides]

    def matrix(self) -> Array:
        if not isinstance(self._source, tuple):
            return self._source.confusion(self.size)
        labels, predictions, amounts = self.pairs
        matrix = np.zeros((self.size, self.size), amounts.dtype)
        matrix[labels, predictions] = amounts
        return matrix

    def rows(self) -> Iterator[Array]:
        """The matrix a row at a time, since all of it may take gigabytes."""
        labels, predictions, amounts = self.pairs
        ends = np.searchsorted(labels, np.arange(self.size + 1))
        for cells in map(slice, ends[:-1], ends[1:]):
            row = np.zeros(self.size, amounts.dtype)
            row[predictions[cells]] = amounts[cells]
            yield row
