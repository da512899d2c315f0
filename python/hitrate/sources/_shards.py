"""Several saved arrays as one."""

import bisect
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitrate._inputs.dtypes import Array, Shape
from hitrate._inputs.lazy import Block, Source, shape_of
from hitrate.errors import InputValueError
from hitrate.sources.formats.saved import Saved


class Shards(Source):
    """Arrays joined along their first axis."""

    def __init__(self, name: str, shards: Sequence[Saved]) -> None:
        first = shards[0]
        for shard in shards:
            alike = shard.dtype.kind == first.dtype.kind and shard.shape[1:] == first.shape[1:]
            if not (alike and shard.shape):
                raise InputValueError(
                    "shards",
                    "{one}, and {other}. Shards may differ only in length.",
                    one=f"{shard.name} is {shard.dtype} of shape {shard.shape}",
                    other=f"{first.name} is {first.dtype} of shape {first.shape}",
                )
        self.name = name
        self.borders = [0, *itertools.accumulate(shard.shape[0] for shard in shards)]
        self.mapped = first.mapped
        self._shards = shards
        self._dtype = np.result_type(*{shard.dtype for shard in shards})

    @property
    def shape(self) -> Shape:
        return (self.borders[-1], *self._shards[0].shape[1:])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    def read(self, block: Block) -> Array:
        rows, *others = block
        first = self._shard_at(rows.start)
        if first + 1 == len(self._shards) or rows.stop <= self.borders[first + 1]:
            return self._read_shard(first, rows, others)
        joined, filled = np.empty(shape_of(block), self.dtype), 0
        for at in range(first, self._shard_at(rows.stop - 1) + 1):
            piece = self._read_shard(at, rows, others)
            joined[filled : filled + len(piece)] = piece
            filled += len(piece)
        return joined

    def locate(self, row: Shape) -> tuple[str, Shape]:
        at = self._shard_at(row[0])
        return self._shards[at].name, (row[0] - self.borders[at], *row[1:])

    def _shard_at(self, row: int) -> int:
        return bisect.bisect_right(self.borders, row, hi=len(self._shards)) - 1

    def _read_shard(self, at: int, rows: slice, others: list[slice]) -> Array:
        shard, start = self._shards[at], self.borders[at]
        piece = shard[(slice(max(rows.start - start, 0), rows.stop - start), *others)]
        at_end = all(each.stop == end for each, end in zip(others, self.shape[1:], strict=True))
        if at_end and rows.stop >= self.borders[at + 1]:
            shard.release()
        return piece
