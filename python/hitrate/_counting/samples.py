"""The sums behind intervals for sequences, images and clusters."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from hitrate import _core
from hitrate._counting.state import damaged, read_back, spelled_out
from hitrate._figures.clusters import Cell, Clusters
from hitrate._figures.spread import spreads_length
from hitrate._inputs.dtypes import Array
from hitrate._inputs.keys import Key, Keys, check_saved_key
from hitrate._inputs.lazy import shape_of
from hitrate._inputs.terms import Quantities
from hitrate._scoring.verdicts import Verdicts


class _Cut(NamedTuple):
    """Samples of which only some rows have come, since blocks cut through them."""

    sums: Array
    keys: dict[str, Keys]
    rows_seen: int
    rows: int


class SampleCounts:
    """Adds up each batch's `Verdicts.samples`. Without clusters, it keeps only a few sums.

    Attributes:
        spreads: Those over all samples under None, and those within each group under its value.
        clusters: The sums of each cluster, if there are any.
    """

    def __init__(self, quantities: Quantities) -> None:
        self.quantities = quantities
        self.spreads: dict[Key | None, Array] = {}
        self.clusters: Clusters | None = None
        self._cut: dict[tuple[int, int], _Cut] = {}

    def add(self, verdicts: Verdicts) -> None:
        found, keys, place = verdicts.samples, verdicts.keys, verdicts.place
        if found is None:
            return
        if found.ndim == 1:
            self.add_spreads(None, found)
        elif place and place.rows and place.cuts_samples:
            seen, rows = (math.prod(shape[1:]) for shape in (shape_of(place.index), place.rows))
            span = place.index[0].start, place.index[0].stop
            self._add_cut(span, _Cut(found, dict(keys), seen, rows))
        else:
            self._add_whole(found, keys)

    def merge(self, other: Self) -> None:
        for group, spreads in list(other.spreads.items()):
            self.add_spreads(group, spreads)
        if other.clusters:
            self.clusters = self.clusters or Clusters()
            self.clusters.merge(other.clusters)
        for span, cut in other._cut.items():
            self._add_cut(span, cut)

    def add_spreads(self, group: Key | None, spreads: Array) -> None:
        own = self.spreads.get(group)
        self.spreads[group] = spreads if own is None else _sum(own, spreads)

    def independent_spreads(self) -> dict[Key | None, Array]:
        """As `spreads`, but over the clusters if there are any."""
        return self.clusters.spreads(self.quantities) if self.clusters else self.spreads

    def _add_cut(self, span: tuple[int, int], cut: _Cut) -> None:
        """Every block of a call cuts the first axis at the same places."""
        if before := self._cut.pop(span, None):
            sums, seen = _sum(before.sums, cut.sums), before.rows_seen + cut.rows_seen
            cut = cut._replace(sums=sums, rows_seen=seen)
        if cut.rows_seen < cut.rows:
            self._cut[span] = cut
        else:
            self._add_whole(cut.sums, cut.keys)

    def _add_whole(self, sums: Array, keys: Mapping[str, Keys]) -> None:
        by, cluster = keys.get("by"), keys.get("cluster")
        self.add_spreads(None, _core.spreads(sums, self.quantities)[0])
        if by:
            each = _core.spreads(sums, self.quantities, by.codes, len(by.values))
            for at in np.flatnonzero(each[:, 0]).tolist():
                self.add_spreads(by.values[at], each[at].copy())
        if cluster:
            self.clusters = self.clusters or Clusters()
            self.clusters.add(*_by_cell(sums, by, cluster))

    def state(self) -> dict[str, Any]:
        clusters = self.clusters
        return {
            "spreads": [[key, spelled_out(each.tolist())] for key, each in self.spreads.items()],
            "cells": clusters and list(map(list, clusters.cells)),
            "sums": clusters and spelled_out(clusters.sums.tolist()),
        }

    @classmethod
    def from_state(cls, quantities: Quantities, state: dict[str, Any]) -> Self:
        counts = cls(quantities)
        for key, numbers in state["spreads"]:
            spreads = _saved_sums(numbers, (spreads_length(len(quantities)),))
            counts.spreads[None if key is None else check_saved_key(key)] = spreads
        if (state["cells"], state["sums"]) != (None, None):
            cells = [
                (None if group is None else check_saved_key(group), check_saved_key(cluster))
                for group, cluster in state["cells"]
            ]
            if len(set(cells)) < len(cells) or len({group is None for group, _ in cells}) > 1:
                raise damaged("its clusters are repeated or unlike")
            counts.clusters = Clusters()
            if cells:
                sums = _saved_sums(state["sums"], (1 + len(quantities), len(cells)))
                counts.clusters.add(cells, sums)
        return counts


def _by_cell(sums: Array, by: Keys | None, cluster: Keys) -> tuple[list[Cell], Array]:
    """The cells that have any weight, and their sums."""
    clusters = len(cluster.values)
    numbers = cluster.codes + by.codes.astype(np.int64) * clusters if by else cluster.codes
    codes, firsts = _core.factorize(np.ascontiguousarray(numbers))
    sums = _core.sum_by_cluster(sums, codes, len(firsts))
    kept = np.flatnonzero(sums[0])
    pairs = (divmod(number, clusters) for number in numbers[firsts[kept]].tolist())
    return [(by and by.values[g], cluster.values[c]) for g, c in pairs], sums[:, kept]


def _sum(ours: Array, theirs: Array) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        total: Array = ours + theirs
    return total


def _saved_sums(numbers: Any, shape: tuple[int, ...]) -> Array:
    sums = np.array(read_back(numbers), np.float64)
    # A probability that is rounded up past 1 has a loss just below 0.
    if sums.shape != shape or (sums < -1e-2 * np.nan_to_num(sums).max()).any():
        raise damaged("its sums for samples are of the wrong length, or negative")
    return sums
