"""Tensors cut into pieces of whole rows, so that a scan's temporaries are bounded."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from hitrate._inputs.dtypes import Array, Shape
from hitrate._inputs.frameworks import Framework, Tensor
from hitrate._inputs.lazy import Block, shape_of

SCORES_PER_PIECE = 2**25
"""Enough to fill a GPU. A top-k scan's temporaries take 5 bytes for each."""
ROWS_PER_PIECE = 2**20
"""With few classes, what is held for each row outweighs that."""


def rows_per_piece(classes: int) -> int:
    return max(1, min(ROWS_PER_PIECE, SCORES_PER_PIECE // classes))


def cut(block: Block, most: int) -> Iterator[Block]:
    """`block` in order, as blocks of at most `most` rows. Reshaping would copy a sliced tensor."""
    lengths = shape_of(block)
    if math.prod(lengths) <= most:
        yield block
        return
    first, step = block[0], max(1, most // math.prod(lengths[1:]))
    for start in range(first.start, first.stop, step):
        for inner in cut(block[1:], most):
            yield (slice(start, min(start + step, first.stop)), *inner)


def whole(shape: Shape) -> Block:
    return tuple(slice(0, length) for length in shape)


class Rows:
    """A tensor that is read by blocks of rows, each on a device that holds them.

    Slicing a sharded tensor itself would move it between devices, or fail on explicit mesh axes.
    """

    def __init__(self, ops: Framework, tensor: Tensor, axis: int) -> None:
        self.ops: Any = ops
        self.axis = axis % len(tensor.shape)
        self.shape: Shape = self._of_rows(tensor.shape)
        self.classes: int = tensor.shape[axis]
        self._shards: dict[Shape, list[Tensor]] = {}
        """By their first row. There are several where the class axis is split."""
        for start, shard in ops.shards(tensor):
            self._shards.setdefault(self._of_rows(start), []).append(shard)

    def home(self, block: Block) -> Tensor:
        """A shard on the device where `read` puts these rows."""
        return self._shards[self._start_of(block)][0]

    def read(self, block: Block) -> Tensor:
        """One of the `blocks`, with the class axis where it was."""
        start = self._start_of(block)
        index = [slice(s.start - at, s.stop - at) for s, at in zip(block, start, strict=True)]
        index.insert(self.axis, slice(None))
        first, *others = (shard[tuple(index)] for shard in self._shards[start])
        if not others:
            return first
        moved = [self.ops.beside(other, first) for other in others]
        return self.ops.concatenate([first, *moved], self.axis)

    def blocks(self, most: int, others: Sequence["Rows"] = ()) -> list[Block]:
        """Blocks of at most `most` rows, which cross no shard's border here or in `others`."""
        starts = [start for rows in (self, *others) for start in rows._shards]
        spans = [
            [slice(*ends) for ends in itertools.pairwise([*sorted(set(borders)), length])]
            for *borders, length in zip(*starts, self.shape, strict=True)
        ]
        return [block for cell in itertools.product(*spans) for block in cut(cell, most)]

    def _start_of(self, block: Block) -> Shape:
        return max(
            start
            for start in self._shards
            if all(at <= span.start for at, span in zip(start, block, strict=True))
        )

    def _of_rows(self, values: Sequence[int]) -> Shape:
        return tuple(value for axis, value in enumerate(values) if axis != self.axis)


def scanned(
    scan: Callable[..., Tensor], tensors: Sequence[Rows], per_row: Sequence[Array], most: int
) -> Iterator[tuple[Block, Array]]:
    """Blocks of at most `most` rows, each with what `scan` gives on the first tensor's device."""
    first, *others = tensors
    ops, blocks, step = first.ops, first.blocks(most, others), ROWS_PER_PIECE // most
    for batch in (blocks[at : at + step] for at in range(0, len(blocks), step)):
        with ops.scanning(first.home(batch[0])):
            # A copy to or from the host waits for the device, so none is made between the pieces.
            given = [
                [ops.beside(np.asarray(each[at]), first.home(at)) for each in per_row]
                for at in batch
            ]
            queued = []
            for at, more in zip(batch, given, strict=True):
                moved = (ops.beside(other.read(at), first.home(at)) for other in others)
                queued.append(scan(first.read(at), *moved, *more))
        yield from zip(batch, map(ops.to_numpy, queued), strict=True)
