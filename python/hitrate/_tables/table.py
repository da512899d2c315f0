"""What a table offers, whether it is a file or is in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.lazy import Source

SAMPLE_ROWS = 500
"""How many of a table's first rows are looked at to decide what its columns mean."""
ROWS_TO_TELL = 20
"""In fewer rows, values may fit a pattern by chance."""

MOST_GAPS = 100_000
"""How many of a file's empty rows are noted."""
WRITTEN_NUMBER = "number"
"""The type of a column of numbers in a text file."""
FLOAT_IDS_END = 2**51
"""Such numbers may be read as floats, which the core takes for class ids only below this."""

Kind: TypeAlias = Literal["whole", "fractions", "text", "lists", "other"]


class Column(NamedTuple):
    """A column, and what its first rows hold.

    Attributes:
        key: What its table finds it by. Unlike names, keys are unique.
        name: Its name in the header: empty for pandas's index, and `column1` and so on without one.
        kind: Bools are "whole". "other" cannot be scored, but may serve as an id.
        sample: Its first values, in the dtype that they are saved in. Text is `object`.
        type: What its table calls its type.
        is_index: Whether the table marks it as an index.
        is_class: Whether the call reads it as one class for each row.
    """

    key: Any
    name: str
    kind: Kind
    sample: Array
    type: str = ""
    is_index: bool = False
    is_class: bool = False

    @classmethod
    def of(cls, key: Any, name: str, sample: Array, **more: Any) -> Self:
        """A column of the kind that `sample` shows."""
        kind: Kind = "text" if sample.dtype == object else "whole"
        if sample.ndim > 1:
            kind = "lists"
        elif sample.dtype.kind == "f" and has_fractions(sample):
            kind = "fractions"
        elif sample.dtype.kind not in "biufO":
            kind = "other"
        return cls(key, name, kind, sample, **more)

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("whole", "fractions")

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of its values. In text they are floats, since later rows may have fractions."""
        is_float = self.is_numeric and (self.sample.dtype == object or self.type == WRITTEN_NUMBER)
        return np.dtype(np.float64) if is_float else self.sample.dtype


class Batch(Protocol):
    """Some consecutive rows of a table."""

    def __len__(self) -> int: ...

    def slice(self, start: int, stop: int) -> "Batch": ...

    def values(self, column: Column) -> ArrayLike:
        """One column, as an array, numbered text or a library's own column. Lists are more axes."""

    def matrix(self, columns: Sequence[Column]) -> ArrayLike:
        """Columns of numbers, side by side."""

    def keys(self, column: Column) -> Array:
        """An int64 for each row, equal where ids are equal. See `_core.id_keys`."""

    def cell(self, column: Column, row: int) -> object:
        """One value, for a message."""


class Doubt(NamedTuple):
    """The first line of a file may be its header or data. `Table.has_header` is the best guess."""

    cells: Sequence[str]
    above_numbers: bool = False


class Table(ABC):
    """Named columns that are read once, from the first row to the last.

    Attributes:
        name: What messages call it.
        rows: How many it has, if that is known without reading them.
        gaps: After a read, the rows that come straight after empty lines.
        shard_rows: After a read, the number of rows in each of its files.
    """

    name: str
    columns: Sequence[Column]
    rows: int | None = None
    in_memory = False
    has_header = True
    doubt: Doubt | None = None
    gaps: Sequence[int] = ()
    shard_rows: Sequence[int] = ()

    @abstractmethod
    def batches(self, values: Sequence[Column], ids: Sequence[Column] = ()) -> Iterator[Batch]:
        """Every row. `values` are read as their `kind` says, and `ids` only for their keys."""

    def has_index_of(self, other: "Table") -> bool:
        """Whether the two are known to have the same index."""
        return False

    def place(self, row: int) -> str:
        """Where a user finds a row, as in "run.csv, line 3"."""
        return f"{self.name}, row {row}"


class Hints(NamedTuple):
    """What a call says about a file, which helps to tell its header from its data.

    Attributes:
        names: The columns and patterns that the call asks for.
        classes: The classes that the call lists as text.
    """

    names: frozenset[str] = frozenset()
    classes: frozenset[str] = frozenset()


class TableArgument(Source):
    """A table file as the user named it. Its columns depend on the other arguments of the call.

    Attributes:
        wanted: The column, list or pattern after the colon, if any.
        id: The column to join on; False to pair rows by position, unchecked.
    """

    wanted: str | None
    id: str | Literal[False] | None

    @abstractmethod
    def open_table(self, hints: Hints) -> Table: ...

    @abstractmethod
    def column(self, name: str) -> "TableArgument":
        """Another column of the same table."""


def has_fractions(values: Array, axis: int | None = None) -> Any:
    return (np.floor(values) < values).any(axis)


def as_matrix(columns: Sequence[Column]) -> Array:
    """The first rows as floats, with NaN for what is not a number."""
    rows = min(len(column.sample) for column in columns)
    parts = [
        c.sample[:rows] if c.is_numeric and c.sample.dtype != object else np.full(rows, np.nan)
        for c in columns
    ]
    return np.array(parts, np.float64).T
