"""Count arguments that need not fit in memory, a block of rows at a time."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from hitrate._arrays import ArrayLike
from hitrate._errors import Shape
from hitrate._grid import Arguments, Counter, Grid, predictions
from hitrate._progress import progress_bar
from hitrate.sources._source import Block, Source, rows_per_block, shape_of

_MOST_BLOCKS_PER_CHUNK = 4
"""A stored chunk up to this many blocks large is read whole, so that it is unpacked only once."""


def count_in_blocks(
    counter: Counter, grid: Grid, arguments: Arguments, progress: bool | None
) -> None:
    done, total = 0, math.prod(grid.rows)
    with progress_bar(progress) as advance:
        for block in _blocks(grid, arguments):
            grid.count(
                counter,
                block,
                [value[_plainest(grid.index(name, block))] for name, value in arguments.items()],
            )
            done += math.prod(shape_of(block))
            advance(done / total if total else 1)


def _blocks(grid: Grid, arguments: Arguments) -> Iterator[Block]:
    """Blocks that cover the rows. They come in row order unless the scores are stored in chunks."""
    if 0 in grid.rows:
        return iter([tuple(slice(0, length) for length in grid.rows)])
    steps = _block_shape(grid, arguments)
    cuts = [{*range(0, end, step), end} for end, step in zip(grid.rows, steps, strict=True)]
    for name, value in arguments.items():
        if isinstance(value, Source) and grid.axes[name][:1] == [0]:
            cuts[0].update(value.borders)
    return itertools.product(
        *(itertools.starmap(slice, itertools.pairwise(sorted(each))) for each in cuts)
    )


def _block_shape(grid: Grid, arguments: Arguments) -> Shape:
    """Start from one stored chunk, or one row, and grow from the last axis to the first."""
    most = rows_per_block(max(map(_cost, arguments.values())) / math.prod(grid.rows))
    scores = predictions(arguments)[0]
    shape = [1] * len(grid.rows)
    chunks = getattr(arguments[scores], "chunks", None)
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
    in_place = isinstance(value, np.ndarray) or (isinstance(value, Source) and value.mapped)
    size: int = math.prod(value.shape) * np.dtype(value.dtype).itemsize
    return size / 8 if in_place else size


def _plainest(index: Block) -> slice | Block:
    """`index` as one slice where that says the same, since some arrays take nothing else."""
    return index[0] if index and all(each == slice(None) for each in index[1:]) else index
