"""`Binding`: the tables among a call's arguments, planned and then read side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hitrate._inputs.arguments import TAGS
from hitrate._inputs.arrays import as_array
from hitrate._inputs.dtypes import TEXT_KINDS, ArrayLike
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.lazy import Source
from hitrate._inputs.options import Options
from hitrate._inputs.text import Text, as_labels
from hitrate._tables import doubts
from hitrate._tables.choice import named_columns
from hitrate._tables.joining import join
from hitrate._tables.opening import has_columns, open_tables
from hitrate._tables.pairing import Pairing, check_gaps
from hitrate._tables.plan import Arrays, Plan, choose_labels, distinct, make_plan
from hitrate._tables.request import Choice, Request
from hitrate._tables.selection import Selection, concatenated
from hitrate._tables.table import SAMPLE_ROWS, Batch, Column, Table, TableArgument
from hitrate._tables.tags import TagSelection, choose_tag, is_only_a_tag
from hitrate.errors import InputError, InputValueError

_LABELS_PER_LOOK = 2**20
_ROLES = {
    **{"y_true": "Labels", "y_pred": "Predictions", "pred_a": "A", "pred_b": "B"},
    **{"sample_weight": "Weights", "by": "Groups", "cluster": "Clusters"},
}


class Binding:
    """What each table argument means in this call.

    Attributes:
        selections: The columns of each argument that has named columns.
        classes: The classes, as the options listed them or as the columns name them.
    """

    def __init__(
        self, given: Mapping[str, ArrayLike], arrays: Mapping[str, ArrayLike], options: Options
    ) -> None:
        """`arrays` has those of the `given` arguments that have no named columns, with shapes."""
        self._given, self._arrays = given, arrays
        self._tables = open_tables(given, options)
        self._requests = {
            name: Request(
                name,
                table.name,
                table.columns,
                getattr(given[name], "wanted", None) if not table.in_memory else None,
                table.has_header,
                table.in_memory,
            )
            for name, table in self._tables.items()
            if has_columns(given[name])
        }
        ids = [value.id for value in given.values() if isinstance(value, TableArgument)]
        self._checks_order = False not in ids
        self._ids = self._id_columns(next((each for each in ids if each), None))
        if not any(array.shape for array in arrays.values()):
            doubts.check_headers(list(self._tables.values()))
        tags = {name: choose_tag(each) for name, each in self._requests.items() if name in TAGS}
        plan = self._plan(options, tags)
        self.classes = plan.classes
        self.selections = {
            name: (TagSelection if name in tags else Selection)(
                self._tables[name], self._requests[name], choice
            )
            for name, choice in (plan.choices | self._as_planned(tags, plan)).items()
        }
        self._pairing = ""

    @property
    def joins(self) -> bool:
        return len(self._ids) > 1

    @property
    def rows(self) -> int | None:
        """The number of rows, if some table knows it without being read."""
        return next((table.rows for table in self._tables.values() if table.rows is not None), None)

    def joined(self) -> dict[str, Source]:
        named = dict.fromkeys(repr(column.name) for each in self._ids.values() for column in each)
        self._pairing = f"Rows are joined on {' and '.join(named)}."
        return join(self.selections, self._ids)

    def whole(self) -> dict[str, ArrayLike]:
        batches = [values for _, values in self.batches()]
        return {name: concatenated([each[name] for each in batches]) for name in self.selections}

    def batches(
        self, array: tuple[str, int] | None = None
    ) -> Iterator[tuple[slice, dict[str, ArrayLike]]]:
        """Spans of rows, with each selection's values. `array` is an argument and its rows."""
        used: dict[Table, dict[Any, Column]] = {table: {} for table in self._tables.values()}
        for selection in self.selections.values():
            used[selection.table] |= {column.key: column for column in selection.columns}
        pairing = Pairing(self._scored_columns() if self._checks_order else {})
        cursors = [_Cursor(t, t.batches(list(used[t].values()), pairing.columns(t))) for t in used]
        start = 0
        while True:
            length = min(cursor.ready() for cursor in cursors)
            if array:
                length = min(length, array[1] - start)
            if not length and (
                start or any(cursor.ready() for cursor in cursors) or (array and array[1])
            ):
                break
            batches = {cursor.table: cursor.take(length) for cursor in cursors}
            pairing.see(batches, start)
            values = {
                name: each.values(batches[each.table]) for name, each in self.selections.items()
            }
            yield slice(start, start + length), values
            start += length
            if not length:  # Frames without rows give one empty batch.
                break
        doubts.check_lengths({cursor.table: start + cursor.rest() for cursor in cursors}, array)
        agreeing = pairing.check()
        if not agreeing and len(used) > 1 and not self._arrays and self._checks_order:
            check_gaps(list(used), start)
        agree = f", and the column {agreeing[0]!r} confirms it" if agreeing else ""
        self._pairing = (
            f"Rows pair by position{agree}." if len(used) + len(self._arrays) > 1 else ""
        )

    def description(self) -> str:
        """How the tables were read, once they have been."""
        parts = [
            f"{_ROLES.get(name, 'A model')}: {selection.description()}."
            for name, selection in self.selections.items()
            if name != "id"
        ]
        return " ".join([*parts, self._pairing]).strip()

    def _scored_columns(self) -> dict[Table, set[Any]]:
        """The keys of the columns that cannot be ids. A cluster's column may well be one."""
        keys: dict[Table, set[Any]] = {table: set() for table in self._tables.values()}
        for selection in (each for name, each in self.selections.items() if name not in TAGS):
            keys[selection.table] |= {column.key for column in selection.columns}
        return keys

    def _as_planned(self, tags: Mapping[str, Choice], plan: Plan) -> dict[str, Choice]:
        """A column is read once and in one way, also if it is both the labels and the groups."""
        planned: dict[tuple[Table, Any], Column] = {}
        for name, choice in (*plan.choices.items(), *tags.items()):
            for column in choice.columns:
                planned.setdefault((self._tables[name], column.key), column)
        return {
            name: Choice([planned[self._tables[name], choice.columns[0].key]])
            for name, choice in tags.items()
        }

    def _id_columns(self, shared: str | None) -> dict[Table, list[Column]]:
        """Of `A,B`, the first table takes A and the others B. If each has both, both are the id."""
        if shared is None:
            return {}
        for name in (name for name, array in self._arrays.items() if array.shape):
            fact = "{argument} is not a table, so it has no ids to join on."
            raise InputValueError("columns", fact, argument=name)
        requests: dict[Table, tuple[Request, str]] = {}
        for name, request in self._requests.items():
            own = None if request.in_memory else self._given[name].id
            requests.setdefault(self._tables[name], (request, own or shared))
        found = {
            table: [_id_column(request, part.strip()) for part in _id_names(request, wanted)]
            for table, (request, wanted) in requests.items()
        }
        has_all = all(isinstance(each, Column) for columns in found.values() for each in columns)
        ids: dict[Table, list[Any]] = {}
        for table, columns in found.items():
            in_turn = columns[::-1] if ids else columns
            ids[table] = (
                columns if has_all else sorted(in_turn, key=lambda c: not isinstance(c, Column))[:1]
            )
            if isinstance(ids[table][0], InputError):
                raise ids[table][0]
        return ids

    def _plan(self, options: Options, tags: Mapping[str, Choice]) -> Plan:
        """The labels' first rows may not name every score column. Then more of them are read."""
        requests = {name: each for name, each in self._requests.items() if name not in tags}
        if not requests:
            return Plan({}, options.classes)
        reserved = {table.name: {column.key for column in ids} for table, ids in self._ids.items()}
        for name, (column,) in ((name, choice.columns) for name, choice in tags.items()):
            if name != "id" and is_only_a_tag(self._requests[name], column):
                reserved.setdefault(self._requests[name].table, set()).add(column.key)
        scored = {name: each for name, each in self._arrays.items() if name not in TAGS}
        arrays = Arrays(
            {
                name: each.shape[1]
                for name, each in scored.items()
                if len(each.shape) == 2 and each.shape[1] > 1
            },
            any(
                not framework_of(each) and each.dtype.kind in TEXT_KINDS for each in scored.values()
            ),
        )
        seen: frozenset[int | str] = frozenset()
        refusal = None
        for labels in self._label_batches(requests, options, arrays, reserved):
            if refusal and labels <= seen:
                continue
            seen |= labels
            try:
                return make_plan(requests, options, arrays, reserved, seen)
            except InputError as error:
                if error.kind not in ("stray_column", "ambiguous") or options.classes:
                    raise
                refusal = error
        assert refusal is not None
        raise refusal

    def _label_batches(
        self,
        requests: Mapping[str, Request],
        options: Options,
        arrays: Arrays,
        reserved: Mapping[str, set[Any]],
    ) -> Iterator[frozenset[int | str]]:
        """The distinct labels of the first rows, and then those of each batch."""
        if "y_true" in self._requests:
            yield frozenset()
            columns = choose_labels(requests, options, arrays, reserved)
            if len(columns) == 1 and columns[0].kind != "lists":
                for batch in self._tables["y_true"].batches(columns):
                    yield _distinct(batch.values(columns[0]))
            return
        labels = self._arrays.get("y_true")
        if labels is None or not labels.shape or "y_true" in arrays.widths:
            yield frozenset()
            return
        yield _distinct(labels[:SAMPLE_ROWS])
        for start in range(SAMPLE_ROWS, labels.shape[0], _LABELS_PER_LOOK):
            yield _distinct(labels[start : start + _LABELS_PER_LOOK])


class _Cursor:
    """Hands out a table's rows in pieces of any length up to that of its current batch."""

    def __init__(self, table: Table, batches: Iterator[Batch]) -> None:
        self.table, self._batches = table, batches
        self._batch: Any = ()
        self._taken = 0

    def ready(self) -> int:
        """How many rows can be taken at once. It is 0 only at the end."""
        while self._taken == len(self._batch) and (batch := next(self._batches, None)) is not None:
            self._batch, self._taken = batch, 0
        return len(self._batch) - self._taken

    def take(self, length: int) -> Batch:
        start, self._taken = self._taken, self._taken + length
        batch: Batch = self._batch
        return batch if length == len(batch) else batch.slice(start, self._taken)

    def rest(self) -> int:
        return len(self._batch) - self._taken + sum(map(len, self._batches))


def _distinct(labels: ArrayLike) -> frozenset[int | str]:
    values = labels if isinstance(labels, Text) else as_labels(as_array(labels, "y_true"), "y_true")
    return distinct(np.array(values.words, object) if isinstance(values, Text) else values)


def _id_names(request: Request, wanted: str) -> Sequence[str]:
    return [wanted] if any(c.name == wanted for c in request.columns) else wanted.split(",")


def _id_column(request: Request, name: str) -> Column | InputError:
    try:
        columns = named_columns(request, name) or []
    except InputError as error:
        return error
    if len(columns) != 1 or columns[0].kind == "lists":
        fact = "The id must be a column of single values in {table}, not {name!r}."
        return request.refusal("columns", fact, name=name)
    return columns[0]
