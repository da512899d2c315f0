"""Tables: CSV, TSV, `np.savetxt` text and Parquet.

_delimited, _heading, _parquet   read one file
_table                           joins shards, and gives columns as an array
_choice, _classes, _names        decide what the columns mean
_pairing                         matches the rows of two tables
_doubts                          refuses what could be read in two ways
_binding                         does all that for the arguments of one call
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hitrate._arrays import Array
from hitrate._errors import Shape
from hitrate.sources._source import Block, Source, require


class TableSource(Source):
    """A table as the user named it. In a call, its columns depend on the other arguments."""

    def __init__(
        self, source: str, paths: list[Path], wanted: str | None, id: str | None, parquet: bool
    ) -> None:
        require("pyarrow", "tables", source)
        self.paths: tuple[Path, ...] = tuple(paths)
        self.name, self.wanted, self.id = source, wanted, id
        self.parquet = parquet

    @property
    def shape(self) -> Shape:
        return self._alone.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._alone.dtype

    def read(self, block: Block) -> Array:
        return self._alone.read(block)

    @cached_property
    def _alone(self) -> Source:
        from hitrate.sources.tables._binding import bind

        source: Source = bind({"y_pred": self}, None, [], predicted=False).arguments["y_pred"]
        return source
