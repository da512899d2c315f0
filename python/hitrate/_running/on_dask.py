"""Count Dask arrays: each block where it lives, and then the accumulators as a tree."""

import copy
import itertools
import math
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from typing import Any

import dask
import dask.array as da
import numpy as np
from tqdm.dask import TqdmCallback

from hitrate._counting.accumulator import Accumulator
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.frameworks import is_instance
from hitrate._inputs.lazy import Block
from hitrate._inputs.text import Text
from hitrate._running.grid import Grid
from hitrate._scoring.threads import single_threaded

_FAN_IN = 8
"""How many results one task merges. Each may hold a confusion matrix."""


class _Job:
    """What the tasks of one call share."""

    def __init__(self, empty: Sequence[Accumulator], grid: Grid) -> None:
        self._empty, self._grid = copy.deepcopy(empty), grid

    def count_block(self, block: Block, *pieces: ArrayLike) -> Sequence[Accumulator]:
        accumulators = copy.deepcopy(self._empty)
        with single_threaded():
            self._grid.add(accumulators, block, dict(zip(self._grid.axes, pieces, strict=True)))
        return accumulators

    def merge_counts(self, *parts: Sequence[Accumulator]) -> Sequence[Accumulator]:
        # Into new ones, since Dask may use a task's inputs again after a worker dies.
        return _merged(copy.deepcopy(self._empty), parts)


def from_frame(frame: Any) -> ArrayLike:
    """A Series or a DataFrame. Under `array.query-planning`, Dask cannot make an array of one."""
    return frame.to_dask_array(lengths=True) if hasattr(da.Array, "to_delayed") else frame.compute()


def with_known_shape(array: da.Array) -> da.Array:
    """Chunks that come from a DataFrame or a mask have no length until they are computed."""
    return array.copy().compute_chunk_sizes() if math.isnan(sum(array.shape)) else array


def count_on_dask(
    accumulators: Sequence[Accumulator],
    grid: Grid,
    arrays: Mapping[str, ArrayLike],
    scores: str,
    progress: bool | None,
) -> None:
    """`accumulators` are empty, and `scores` names the argument whose chunks the others follow."""
    chunks = _row_chunks(grid, arrays[scores], grid.axes[scores])
    tasks = {
        name: value.rechunk(
            [-1 if axis is None else chunks[axis] for axis in grid.axes[name]]
        ).to_delayed()
        for name, value in arrays.items()
        if isinstance(value, da.Array)
    }
    spans = [
        itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(lengths)]))
        for lengths in chunks
    ]
    # All else travels inside the tasks. As tasks of its own, it would draw the scores to it.
    job = _Job(accumulators, grid)
    count_block = dask.delayed(job.count_block)
    merge_counts = dask.delayed(job.merge_counts)
    results = []
    for at, block in zip(np.ndindex(*map(len, chunks)), itertools.product(*spans), strict=True):
        pieces = [
            tasks[name][tuple(0 if axis is None else at[axis] for axis in axes)]
            if name in tasks
            else _to_send(arrays[name][grid.index(name, block)])
            for name, axes in grid.axes.items()
        ]
        results.append(count_block(block, *pieces))
    while len(results) > 1:
        groups = [results[at : at + _FAN_IN] for at in range(0, len(results), _FAN_IN)]
        results = [merge_counts(*group) for group in groups]
    _merged(accumulators, [_compute(results[0], progress)])


def _to_send(piece: ArrayLike) -> ArrayLike:
    """A slice of numbered text keeps every word of the whole."""
    return np.asarray(piece) if isinstance(piece, Text) else piece


def _merged(
    accumulators: Sequence[Accumulator], parts: Sequence[Sequence[Accumulator]]
) -> Sequence[Accumulator]:
    for part in parts:
        for accumulator, other in zip(accumulators, part, strict=True):
            accumulator.merge(other)
    return accumulators


def _row_chunks(grid: Grid, scores: da.Array, axes: list[int | None]) -> list[tuple[int, ...]]:
    """Follow the scores' own chunks, so that the scores stay where they are."""
    if any(axis is None and count > 1 for axis, count in zip(axes, scores.numblocks, strict=True)):
        # A block needs whole rows. Take fewer of them, so that it grows no larger than usual.
        scores = scores.rechunk([-1 if axis is None else "auto" for axis in axes])
    return [scores.chunks[axes.index(axis)] for axis in range(len(grid.rows))]


def _compute(task: Any, progress: bool | None) -> Any:
    client: Any = getattr(dask.base.get_scheduler(collections=[task]), "__self__", None)
    if progress and is_instance(client, "distributed", "Client"):
        # tqdm's callback sees only the tasks of this process.
        from distributed.diagnostics.progressbar import TextProgressBar

        future = client.compute(task)
        with redirect_stdout(sys.stderr):
            TextProgressBar([future], scheduler=client.scheduler.address)
            print()
        return future.result()
    with TqdmCallback(unit=" tasks") if progress else nullcontext():
        return task.compute()
