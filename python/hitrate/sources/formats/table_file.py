"""What a table format offers for one file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from hitrate._tables.table import Column, Doubt


class TableFile(ABC):
    """The attributes are those of `Table`. Arrow's errors may pass: the caller names the file."""

    path: Path
    columns: Sequence[Column]
    rows: int | None = None
    has_header = True
    doubt: Doubt | None = None
    gaps: Sequence[int] = ()

    @abstractmethod
    def batches(self, values: Sequence[Column], ids: Sequence[Column]) -> Iterator[pa.Table]:
        """Every row of these columns, which are named by their keys."""

    def place(self, row: int) -> str:
        """Where a user finds a row that has been read."""
        return f"row {row}"
