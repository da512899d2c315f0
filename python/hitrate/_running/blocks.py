"""Count arguments that need not fit in memory, a block of rows at a time."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from hitrate._counting.accumulator import Accumulator
from hitrate._inputs.arguments import NOT_MODELS
from hitrate._inputs.dtypes import ArrayLike, Shape
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.lazy import Block, Source, rows_per_block, shape_of
from hitrate._running.grid import Grid
from hitrate._running.progress import progress_bar

UNKNOWN_LENGTH = 2**40
"""Stands for the number of rows in tables that have not been read to their end."""

_MOST_BLOCKS_PER_CHUNK = 4
"""A stored chunk up to this many blocks large is read whole, so that it is unpacked only once."""

Span = tuple[slice, Mapping[str, ArrayLike]]
"""Part of the rows' first axis, and the values that tables have for it."""


def count_in_blocks(
    accumulators: Sequence[Accumulator],
    grid: Grid,
    arrays: Mapping[str, ArrayLike],
    spans: Iterable[Span] | None,
    progress: bool | None,
) -> None:
    """`arrays` can be sliced anywhere. The other arguments come in `spans`, from first to last."""
    steps = _block_shape(grid, arrays)
    total = None if grid.rows[:1] == (UNKNOWN_LENGTH,) else math.prod(grid.rows)
    with progress_bar(progress, total) as advance:
        for span, values in [(slice(0, *grid.rows[:1]), {})] if spans is None else spans:
            for block in _blocks(grid, arrays, steps, span):
                pieces = {
                    name: _piece(each, grid.index(name, block)) for name, each in arrays.items()
                }
                if values:
                    within = (
                        slice(block[0].start - span.start, block[0].stop - span.start),
                        *block[1:],
                    )
                    pieces |= {
                        name: each[grid.index(name, within)] for name, each in values.items()
                    }
                grid.add(accumulators, block, pieces)
                advance(math.prod(shape_of(block)))


def _blocks(
    grid: Grid, arrays: Mapping[str, ArrayLike], steps: Shape, span: slice
) -> Iterator[Block]:
    """Blocks that cover a span. They come in row order unless the scores are stored in chunks."""
    bounds = [span, *(slice(0, length) for length in grid.rows[1:])][: len(grid.rows)]
    if 0 in shape_of(tuple(bounds)):
        return iter([tuple(bounds)])
    cuts = [
        {each.start, *range(each.start - each.start % step + step, each.stop, step), each.stop}
        for each, step in zip(bounds, steps, strict=True)
    ]
    for name, value in arrays.items():
        if isinstance(value, Source) and grid.axes[name][:1] == [0]:
            cuts[0].update(border for border in value.borders if span.start < border < span.stop)
    return itertools.product(
        *(itertools.starmap(slice, itertools.pairwise(sorted(each))) for each in cuts)
    )


def _block_shape(grid: Grid, arrays: Mapping[str, ArrayLike]) -> Shape:
    """Start from one stored chunk, or one row, and grow from the last axis to the first."""
    if 0 in grid.rows:
        return grid.rows
    costs = [0, *map(_cost, arrays.values())]
    # However many models there are, they share the memory of two blocks.
    most = rows_per_block(max(*costs, sum(costs) / 2) / math.prod(grid.rows))
    shape = [1] * len(grid.rows)
    scores = next((name for name in arrays if name not in NOT_MODELS), "")
    chunks = getattr(arrays.get(scores), "chunks", None)
    if isinstance(chunks, tuple) and all(isinstance(length, int) for length in chunks):
        stored = dict(zip(grid.axes[scores], chunks, strict=False))
        chunk = [min(stored.get(axis, 1), length) for axis, length in enumerate(grid.rows)]
        if math.prod(chunk) <= most * _MOST_BLOCKS_PER_CHUNK:
            shape = chunk
    for axis in reversed(range(len(shape))):
        shape[axis] = min(shape[axis] * max(most // math.prod(shape), 1), grid.rows[axis])
    return tuple(shape)


def _cost(value: ArrayLike) -> float:
    """Its bytes, discounted where slices are views: those may be larger, which is quicker."""
    if framework_of(value):
        return 0
    in_place = isinstance(value, np.ndarray) or (isinstance(value, Source) and value.mapped)
    size: int = math.prod(value.shape) * np.dtype(value.dtype).itemsize
    return size / 8 if in_place else size


def _piece(array: ArrayLike, index: Block) -> ArrayLike:
    """With one slice where that says the same, since some arrays take nothing else."""
    return array[index[0] if index and all(each == slice(None) for each in index[1:]) else index]
