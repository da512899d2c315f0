"""The columns of a table that one argument means."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitrate._inputs.arrays import as_array
from hitrate._inputs.dtypes import ArrayLike, Shape
from hitrate._inputs.text import Text
from hitrate._tables import scores
from hitrate._tables.request import Choice, Request
from hitrate._tables.table import Batch, Table


class Selection:
    """One column as an array of its values, or several as a matrix."""

    def __init__(self, table: Table, request: Request, choice: Choice) -> None:
        self.table, self.request, self.choice = table, request, choice
        self.columns = choice.columns

    @property
    def row_shape(self) -> Shape:
        first, *others = self.columns
        return (len(self.columns),) if others else first.sample.shape[1:]

    @property
    def dtype(self) -> np.dtype[Any]:
        """One of the right kind. A batch may have a narrower one."""
        if any(column.kind == "text" for column in self.columns):
            return np.dtype(object)
        return np.result_type(*{column.dtype for column in self.columns})

    def values(self, batch: Batch) -> ArrayLike:
        first, *others = self.columns
        if not others:
            return batch.values(first)
        matrix = batch.matrix(self.columns)
        if self.choice.suspect and not scores.adds_up(np.asarray(matrix), tolerance=0.5):
            reason = "it holds whole numbers, and later rows do not add up to 1"
            raise scores.stray(self.request, self.choice.suspect, reason)
        return matrix

    def locate(self, row: Shape) -> tuple[str, Shape]:
        column = f", column {self.columns[0].name!r}" if len(self.columns) == 1 else ""
        position = f", position {row[1:]}" if row[1:] else ""
        return self.table.place(row[0]) + column + position, ()

    def description(self) -> str:
        first, last = self.columns[0].name, self.columns[-1].name
        if len(self.columns) == 1:
            return f"the column {first!r} of {self.table.name}"
        span = f"{first!r} {'and' if len(self.columns) == 2 else 'to'} {last!r}"
        count = f"{len(self.columns):,} " * (len(self.columns) > 2)
        matched = self.choice.matched and f", {self.choice.matched}"
        return f"the {count}columns {span} of {self.table.name}{matched}"


def concatenated(pieces: Sequence[ArrayLike]) -> ArrayLike:
    """The values of consecutive batches as one."""
    if len(pieces) == 1:
        return pieces[0]
    if not any(isinstance(piece, Text) for piece in pieces):
        return np.concatenate([as_array(piece, "A table") for piece in pieces])
    words: dict[Any, int] = {}
    return Text(np.concatenate([renumbered(piece, words) for piece in pieces]), list(words))


def renumbered(piece: Any, words: dict[Any, int]) -> Any:
    """The codes of `piece` among `words`, which gains those that it lacks."""
    if not isinstance(piece, Text):  # A piece with nothing but missing values.
        piece = Text(np.zeros(piece.shape, np.int32), [None])
    codes = [words.setdefault(word, len(words)) for word in piece.words]
    return np.array(codes, np.int32).take(piece.codes)
