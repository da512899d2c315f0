"""The sums of each cluster. They stay apart until the end, since any batch may add to any one."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from hitrate import _core
from hitrate._inputs.dtypes import Array
from hitrate._inputs.keys import Key
from hitrate._inputs.terms import Quantities

Cell: TypeAlias = tuple[Key | None, Key]
"""A group, or None without `by`, and a cluster."""


class Clusters:
    """A column of sums for each cell that occurred, with a line for each term."""

    def __init__(self) -> None:
        self._columns: dict[Cell, int] = {}
        self._room = np.zeros((0, 0))

    @property
    def cells(self) -> list[Cell]:
        return list(self._columns)

    @property
    def sums(self) -> Array:
        return self._room[:, : len(self._columns)]

    def add(self, cells: Sequence[Cell], sums: Array) -> None:
        """`cells` are distinct."""
        if not cells:
            return
        known = self._columns
        columns = [known.setdefault(cell, len(known)) for cell in cells]
        if len(known) > (before := self._room.shape[1]):
            room = np.zeros((len(sums), max(len(known), 2 * before)))
            room[: len(self._room), :before] = self._room
            self._room = room
        with np.errstate(invalid="ignore", over="ignore"):
            self._room[:, columns] += sums

    def merge(self, other: "Clusters") -> None:
        self.add(other.cells, other.sums)

    def spreads(self, quantities: Quantities) -> dict[Key | None, Array]:
        """Those over all clusters under None, and those within each group under its value."""
        if not self._columns:
            return {}
        groups, clusters = zip(*self._columns, strict=True)
        if groups[0] is None:
            return {None: _core.spreads(self.sums, quantities)[0]}
        # A cluster may have samples in several groups.
        codes, distinct = _numbered(clusters)
        whole = _core.spreads(_core.sum_by_cluster(self.sums, codes, len(distinct)), quantities)
        codes, distinct = _numbered(groups)
        each = _core.spreads(self.sums, quantities, codes, len(distinct))
        return {None: whole[0], **dict(zip(distinct, each, strict=True))}


def _numbered(keys: Sequence[Key]) -> tuple[Array, list[Key]]:
    codes, firsts = _core.factorize(np.array(keys, object))
    return codes, [keys[at] for at in firsts.tolist()]
