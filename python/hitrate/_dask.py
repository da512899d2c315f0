"""Count Dask arrays: each block where it lives, and then the counts as a tree."""

import itertools
import math
import sys
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.diagnostics import ProgressBar

from hitrate._arrays import ArrayLike, is_instance
from hitrate._config import single_threaded
from hitrate._grid import Arguments, Counter, Grid, predictions
from hitrate.sources._source import Block

_FAN_IN = 8
"""How many counts one task merges. Each may hold a confusion matrix."""


class _Job:
    """What the tasks of one call share."""

    def __init__(self, new_counter: Callable[[], Counter], grid: Grid) -> None:
        self._new_counter, self._grid = new_counter, grid

    def count_block(self, block: Block, *pieces: ArrayLike) -> Counter:
        counter = self._new_counter()
        with single_threaded():
            self._grid.count(counter, block, pieces)
        return counter

    def merge_counts(self, *counters: Counter) -> Counter:
        # Into a new one, since Dask may use a task's inputs again after a worker dies.
        merged = self._new_counter()
        merged.merge_state(list(counters))
        return merged


def with_known_shape(array: da.Array) -> da.Array:
    """Chunks that come from a DataFrame or a mask have no length until they are computed."""
    return array.copy().compute_chunk_sizes() if math.isnan(array.size) else array


def count_on_dask(
    new_counter: Callable[[], Counter], grid: Grid, arguments: Arguments, progress: bool | None
) -> Counter:
    chunks = _row_chunks(grid, arguments)
    tasks = {
        name: value.rechunk(
            [-1 if axis is None else chunks[axis] for axis in grid.axes[name]]
        ).to_delayed()
        for name, value in arguments.items()
        if isinstance(value, da.Array)
    }
    spans = [
        itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(lengths)]))
        for lengths in chunks
    ]
    # All else travels inside the tasks. As tasks of its own, it would draw the scores to it.
    job = _Job(new_counter, grid)
    count_block = dask.delayed(job.count_block)
    merge_counts = dask.delayed(job.merge_counts)
    counters = []
    for at, block in zip(np.ndindex(*map(len, chunks)), itertools.product(*spans), strict=True):
        parts = [
            tasks[name][tuple(0 if axis is None else at[axis] for axis in axes)]
            if name in tasks
            else arguments[name][grid.index(name, block)]
            for name, axes in grid.axes.items()
        ]
        counters.append(count_block(block, *parts))
    while len(counters) > 1:
        groups = [counters[at : at + _FAN_IN] for at in range(0, len(counters), _FAN_IN)]
        counters = [merge_counts(*group) for group in groups]
    total: Counter = _compute(counters[0], progress)
    return total


def _row_chunks(grid: Grid, arguments: Arguments) -> list[tuple[int, ...]]:
    """Follow the scores' own chunks, so that the scores stay where they are."""
    name = next(name for name in predictions(arguments) if isinstance(arguments[name], da.Array))
    scores, axes = arguments[name], grid.axes[name]
    if any(axis is None and count > 1 for axis, count in zip(axes, scores.numblocks, strict=True)):
        # A block needs whole rows. Take fewer of them, so that it grows no larger than usual.
        scores = scores.rechunk([-1 if axis is None else "auto" for axis in axes])
    return [scores.chunks[axes.index(axis)] for axis in range(len(grid.rows))]


def _compute(task: Any, progress: bool | None) -> Any:
    client: Any = getattr(dask.base.get_scheduler(collections=[task]), "__self__", None)
    if progress and is_instance(client, "distributed", "Client"):
        from distributed.diagnostics.progressbar import TextProgressBar

        future = client.compute(task)
        with redirect_stdout(sys.stderr):
            TextProgressBar([future], scheduler=client.scheduler.address)
            print()
        return future.result()
    with ProgressBar(out=sys.stderr) if progress else nullcontext():
        return task.compute()
