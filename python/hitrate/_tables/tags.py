"""The columns that name each sample's group, cluster or id."""

from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.keys import by_value
from hitrate._inputs.text import Text
from hitrate._tables import names
from hitrate._tables.choice import named_columns
from hitrate._tables.request import Choice, Request
from hitrate._tables.selection import Selection
from hitrate._tables.table import WRITTEN_NUMBER, Batch, Column, Hints, TableArgument


def choose_tag(request: Request) -> Choice:
    """The one column that was named, or that the table has."""
    columns = [column for column in request.columns if not column.is_index]
    if request.wanted is not None:
        columns = named_columns(request, request.wanted) or []
    if len(columns) != 1 or columns[0].kind == "lists":
        fact = "{argument} must be one column of numbers or text. The columns are {names}."
        raise request.refusal("columns", fact, request.how_to_name("values"))
    (column,) = columns
    if column.kind == "other":
        fact = "{table} has a column {column!r} of the type {type}."
        fix = "Use numbers or text."
        raise request.refusal("columns", fact, fix, column=column.name, type=column.type)
    # As numbers, long ids would be rounded, and 3.10 would be 3.1.
    return Choice([column._replace(kind="text") if column.type == WRITTEN_NUMBER else column])


class TagSelection(Selection):
    """A column of numbers is read as text, and gives a number wherever that loses nothing."""

    def values(self, batch: Batch) -> ArrayLike:
        values = super().values(batch)
        is_number = self.columns[0].type == WRITTEN_NUMBER and self.request.argument != "id"
        if not (is_number and isinstance(values, Text)):
            return values
        return Text(values.codes, list(map(by_value, values.words)))


def is_only_a_tag(request: Request, column: Column) -> bool:
    """False where the same column may be the labels or the predictions."""
    is_usual = any(names.is_named(each, column.name) for each in (names.LABEL, names.PREDICTION))
    return len(request.columns) > 1 and not is_usual


def id_column(source: object) -> TableArgument | None:
    """The column of a table file that it is joined on, or else the first that is named as an id."""
    if not isinstance(source, TableArgument):
        return None
    joined = [part.strip() for part in (source.id, *source.id.split(","))] if source.id else []
    asked = frozenset(filter(None, [*joined, source.wanted]))
    columns = source.open_table(Hints(asked, frozenset())).columns
    plain = [column.name for column in columns if column.kind in ("whole", "text")]
    found = [name for name in plain if name.casefold() in map(str.casefold, joined)]
    found += [name for name in plain if names.is_id(name) and name != source.wanted]
    return next((source.column(name) for name in found if plain.count(name) == 1), None)
