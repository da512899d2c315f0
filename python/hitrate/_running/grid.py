"""Cut the arguments of a call into blocks that hold the same rows."""

from collections.abc import Mapping, Sequence

from hitrate._counting.accumulator import Accumulator, add_batch
from hitrate._inputs.arguments import TAGS, Inputs, Place
from hitrate._inputs.dtypes import ArrayLike, Shape
from hitrate._inputs.keys import check_tag
from hitrate._inputs.lazy import Block, shape_of
from hitrate._inputs.text import as_labels
from hitrate._scoring.judge import Judge
from hitrate._scoring.layout import Described
from hitrate._scoring.reader import check_same_rows
from hitrate.errors import InputError, naming_model


class Grid:
    """Which axis of each argument runs along which axis of the rows.

    Attributes:
        rows: The shape of the rows.
        axes: For each axis of each argument, its axis of the rows, or None if it is never cut.
    """

    def __init__(self, judge: Judge, described: Inputs) -> None:
        """`described` has a `Described` in place of each argument."""
        self._judge, self._described = judge, described
        weight: Described | None = described.sample_weight
        readings = {}
        for name, y_pred in described.models.items():
            with naming_model(name):
                readings[name] = reading = judge.reader.reading(described.y_true, y_pred)
                reading.scorer.rows(reading.label_shape, y_pred.shape, weight and weight.shape)
        check_same_rows(readings)
        self.rows = reading.rows
        for name, tag in described.tags.items():
            check_tag(tag.shape, self.rows, name)
        class_axes = {name: each.axis for name, each in readings.items()}
        self._unscored = {name for name, axis in class_axes.items() if axis is None}
        self._unscored |= {"y_true"} if self._unscored and described.y_true else set()
        class_axes["y_true"] = next(iter(class_axes.values()))
        self.axes = {
            name: [0, None][: len(each.shape)]
            if name in TAGS
            else self._axes(each.shape, class_axes.get(name))
            for name, each in described.named().items()
        }

    def index(self, name: str, block: Block) -> Block:
        """The part of an argument that holds a block of rows."""
        return tuple(slice(None) if axis is None else block[axis] for axis in self.axes[name])

    def add(
        self, accumulators: Sequence[Accumulator], block: Block, pieces: Mapping[str, ArrayLike]
    ) -> None:
        """Judge each argument's piece of a block, and add the verdicts."""
        rows = shape_of(block)
        if len(rows) > 1 and rows[-1] == 1:
            # Without a class axis, a last axis of length 1 is dropped. Give it one to drop.
            pieces = {
                **pieces,
                **{
                    name: as_labels(pieces[name], name).reshape(*rows, 1) for name in self._unscored
                },
            }
        try:
            add_batch(
                accumulators, self._judge, self._described.replaced(pieces, Place(block, self.rows))
            )
        except InputError as error:
            if error.row:
                error.row = tuple(
                    each.start + at for each, at in zip(block, error.row, strict=False)
                )
            raise

    def _axes(self, shape: Shape, class_axis: int | None) -> list[int | None]:
        axes: list[int | None] = list(range(len(self.rows)))
        if len(shape) > len(self.rows):
            axes.insert(len(axes) if class_axis is None else class_axis, None)
        # Weights may lack trailing axes, and broadcast along others.
        return [
            axis if axis is not None and length == self.rows[axis] else None
            for axis, length in zip(axes, shape, strict=False)
        ]
