"""What the rules for columns are given, and what they decide."""

from collections.abc import Sequence
from typing import NamedTuple

from hitrate._inputs.checks import Label
from hitrate._tables.table import Column
from hitrate.errors import InputValueError, listed


class Request(NamedTuple):
    """An argument that is a table, with all that is known of it before its rows are read.

    Attributes:
        argument: The parameter that it came in.
        table: The name of its table. Arguments that share a table have the same.
        wanted: The column, list or pattern that the user named, if any.
    """

    argument: str
    table: str
    columns: Sequence[Column]
    wanted: str | None = None
    has_header: bool = True
    in_memory: bool = False

    def refusal(self, kind: str, fact: str, fix: str = "", **details: object) -> InputValueError:
        """An error in which `{table}` is the table, and `{names}` lists its columns."""
        names = listed(column.name for column in self.columns if column.name)
        return InputValueError(
            kind,
            fact,
            fix,
            argument=self.argument,
            row=None,
            table=self.table,
            names=names,
            **details,
        )

    def how_to_name(self, what: str) -> str:
        if self.in_memory:
            return f"Pass only the {what}, or an array of them to skip these checks."
        return f"Name the {what} as {{table}}:NAME, with a list or a pattern for several."


class Evidence(NamedTuple):
    """What the labels, or `classes`, say about which columns are scores.

    Attributes:
        values: Classes that are known to exist.
        width: How many classes there are, if that is known.
    """

    values: frozenset[Label] = frozenset()
    width: int | None = None

    @property
    def words(self) -> frozenset[str]:
        return frozenset(value for value in self.values if isinstance(value, str))

    @property
    def numbers(self) -> frozenset[int]:
        return frozenset(value for value in self.values if isinstance(value, int))


class Choice(NamedTuple):
    """The columns of an argument, in the order in which they are read.

    Attributes:
        matched: How several columns were matched to classes, in words.
        suspect: A column that was taken for a score only because the first rows add up to 1.
    """

    columns: list[Column]
    matched: str = ""
    suspect: Column | None = None
