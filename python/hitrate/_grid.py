"""Cut the arguments of a call into blocks that hold the same rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from hitrate._arrays import ArrayLike
from hitrate._errors import BadValueError, Shape
from hitrate._reader import Reader
from hitrate.comparison import naming
from hitrate.sources._source import Block, shape_of

Arguments = dict[str, ArrayLike]
"""By parameter name: `y_true`, then the predictions, then `sample_weight` if there is one."""


class Counter(Protocol):
    """Takes blocks of `Arguments`, in their order."""

    def update_state(self, y_true: Any, y_pred: Any, third: Any = None, /) -> None: ...
    def merge_state(self, others: list[Self], /) -> None: ...
    def result(self) -> Any: ...


class Described(NamedTuple):
    """All that decides how an argument is read."""

    shape: Shape
    dtype: np.dtype[Any]


class Grid:
    """Which axis of each argument runs along which axis of the rows.

    Attributes:
        rows: The shape of the rows.
        axes: For each axis of each argument, its axis of the rows, or None if it is never cut.
    """

    def __init__(self, reader: Reader, arguments: Arguments) -> None:
        given = {
            name: Described(tuple(map(int, value.shape)), np.dtype(value.dtype))
            for name, value in arguments.items()
        }
        weight = given.get("sample_weight")
        layouts = {}
        for name in predictions(given):
            with naming(name):
                layouts[name] = reader.layout(given["y_true"], given[name], weight and weight.shape)
        first, *others = layouts.values()
        if any((other.rows, other.labels) != (first.rows, first.labels) for other in others):
            raise ValueError(
                f"pred_a has shape {given['pred_a'].shape} and pred_b {given['pred_b'].shape}. "
                "Score both models on the same rows."
            )
        self.rows = first.rows
        self._unscored = {name for name, layout in layouts.items() if layout.axis is None}
        class_axes = {"y_true": first.axis} | {name: each.axis for name, each in layouts.items()}
        self.axes = {
            name: self._axes(each.shape, class_axes.get(name)) for name, each in given.items()
        }

    def index(self, name: str, block: Block) -> Block:
        """The part of an argument that holds a block of rows."""
        return tuple(slice(None) if axis is None else block[axis] for axis in self.axes[name])

    def count(self, counter: Counter, block: Block, pieces: Sequence[ArrayLike]) -> None:
        """Give `counter` each argument's piece of a block."""
        rows = shape_of(block)
        if len(rows) > 1 and rows[-1] == 1:
            # Without a class axis, a last axis of length 1 is dropped. Give it one to drop.
            pieces = [
                piece.reshape(*rows, 1)
                if name in self._unscored or (name == "y_true" and self._unscored)
                else piece
                for name, piece in zip(self.axes, pieces, strict=True)
            ]
        with _moving_errors(block):
            counter.update_state(*pieces)

    def _axes(self, shape: Shape, class_axis: int | None) -> list[int | None]:
        axes: list[int | None] = list(range(len(self.rows)))
        if len(shape) > len(self.rows):
            axes.insert(len(axes) if class_axis is None else class_axis, None)
        # Weights may lack trailing axes, and broadcast along others.
        return [
            axis if axis is not None and length == self.rows[axis] else None
            for axis, length in zip(axes, shape, strict=False)
        ]


def predictions(arguments: Arguments) -> list[str]:
    return [name for name in arguments if name not in ("y_true", "sample_weight")]


@contextmanager
def _moving_errors(block: Block) -> Iterator[None]:
    try:
        yield
    except BadValueError as error:
        row = tuple(each.start + at for each, at in zip(block, error.row, strict=False))
        raise error.restated(row=row) from None
