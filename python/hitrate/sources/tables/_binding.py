"""Turn the tables among a call's arguments into arrays whose rows and classes agree."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hitrate.sources._source import Source
from hitrate.sources.tables import TableSource
from hitrate.sources.tables._choice import Role, choose, named_columns
from hitrate.sources.tables._classes import Classes, find_classes, follow_classes
from hitrate.sources.tables._delimited import DelimitedFile
from hitrate.sources.tables._doubts import (
    check_lengths,
    check_lone_zeros,
    check_one_hot,
    check_unlisted_text,
)
from hitrate.sources.tables._file import Column, TableFile
from hitrate.sources.tables._pairing import check_gaps, check_ids, join
from hitrate.sources.tables._table import Columns, Table

_LABELS_SAMPLED = 500


class Bound(NamedTuple):
    arguments: dict[str, Any]
    classes: Classes | None
    ignored: list[int | str]


def bind(
    arguments: dict[str, Any], classes: Classes | None, ignored: list[int | str], predicted: bool
) -> Bound:
    """`predicted` says that the predictions are known to be classes, and not scores."""
    sources = {name: each for name, each in arguments.items() if isinstance(each, TableSource)}
    id_name = next((source.id for source in sources.values() if source.id), None)
    tables = _open_tables(sources.values(), id_name)
    ids = {table: _id_column(table, id_name) for table in tables.values()} if id_name else {}
    chosen = _choose_columns(sources, tables, ids, predicted)
    given = arguments | chosen
    labels = given.get("y_true")
    with_classes = {name: each for name, each in given.items() if name != "sample_weight"}
    # The predictions go first, so that one-hot labels follow their order.
    class_columns = sorted(
        (each for each in with_classes.values() if isinstance(each, Columns)),
        key=lambda each: each is labels,
    )

    chosen_by_user = classes is not None
    for source in (each for each in class_columns if each.columns[1:] and not predicted):
        if classes is None:
            classes = find_classes(source, _first_words(labels))
        else:
            follow_classes(source, classes, chosen_by_user)
    for source in class_columns:
        _read_classes_as_text(source, classes)
    if isinstance(labels, Columns) and labels.dtype == object:
        ignored = [*map(str, ignored)]
    for source in chosen.values():
        source.table.want(source.columns, source.view)

    if labels is not None:
        _check(labels, list(with_classes.values())[1:], joined=bool(ids), predicted=predicted)
        if classes is None:
            check_unlisted_text(class_columns, all(map(_is_text, with_classes.values())))
    return Bound(given | _pair_rows(given, chosen, ids), classes, ignored)


def _check(labels: Any, predictions: list[Any], joined: bool, predicted: bool) -> None:
    check_lone_zeros([labels, *predictions])
    for each in predictions:
        if not joined:
            check_lengths(labels, each)
        if not predicted:
            check_one_hot(labels, each)


def _is_text(array: Any) -> bool:
    return np.dtype(array.dtype).kind in "OSTU"


def _open_tables(
    sources: Iterable[TableSource], id_name: str | None
) -> dict[tuple[Path, ...], Table]:
    """One table for all the arguments that share its files, so that it is parsed once."""
    sharing: dict[tuple[Path, ...], list[TableSource]] = {}
    for source in sources:
        sharing.setdefault(source.paths, []).append(source)
    tables = {}
    for paths, (first, *others) in sharing.items():
        names = [id_name, *(source.wanted for source in (first, *others))]
        wanted = {part for name in names if name for part in (name, *name.split(",")[:1])}
        files: Sequence[TableFile]
        if first.parquet:
            from hitrate.sources.tables._parquet import ParquetFile

            files = [ParquetFile(path) for path in paths]
        else:
            files = [DelimitedFile(path, wanted) for path in paths]
        name = first.name.removesuffix(f":{first.wanted or ''}")
        tables[paths] = Table(name, files)
        if not tables[paths].rows:
            raise ValueError(f"{name} has no rows.")
    return tables


def _id_column(table: Table, name: str) -> Column:
    columns = named_columns(table, name) or []
    if len(columns) != 1 or columns[0].sample.ndim > 1:
        raise ValueError(
            f"The id must be one column of single values in {table.name}, not {name!r}."
        )
    return columns[0]


def _choose_columns(
    sources: dict[str, TableSource],
    tables: dict[tuple[Path, ...], Table],
    ids: dict[Table, Column],
    predicted: bool,
) -> dict[str, Columns]:
    roles: dict[str, Role] = {"y_true": "labels", "sample_weight": "weights"}
    taken = {table: {ids[table].key} if ids else set() for table in tables.values()}
    chosen = {}
    # Predictions come last, and get what the others leave.
    for name in sorted(sources, key=lambda name: (name not in roles, sources[name].wanted is None)):
        source, role = sources[name], roles.get(name, "predicted" if predicted else "scores")
        table = tables[source.paths]
        chosen[name] = choose(source.name, table, source.wanted, role, taken[table])
        if name in roles and len(table.columns) > 1:
            taken[table] |= {column.key for column in chosen[name].columns}
    return {name: chosen[name] for name in sources}


def _read_classes_as_text(source: Columns, classes: Classes | None) -> None:
    """Among classes such as 1, 2 and "other", the cell 1 is a name and not a position."""
    column, *others = source.columns
    names = {each for each in classes or () if isinstance(each, str)}
    if not others and len(column.sample) and names.issuperset(map(str, column.sample.tolist())):
        source.columns = [column._replace(dtype=np.dtype(object))]


def _first_words(labels: Any) -> set[str]:
    if labels is None or not _is_text(labels) or not labels.shape:
        return set()
    first = labels.columns[0].sample if isinstance(labels, Columns) else labels[:_LABELS_SAMPLED]
    words = np.asarray(first).ravel().tolist()
    return {word.decode() if isinstance(word, bytes) else str(word) for word in words}


def _pair_rows(
    given: dict[str, Any], chosen: dict[str, Columns], ids: dict[Table, Column]
) -> dict[str, Source]:
    """The arguments whose rows had to be put in the order of the first table's."""
    first = next(iter(chosen.values()))
    apart = {name: each for name, each in chosen.items() if each.table is not first.table}
    if ids:
        loose = [name for name, each in given.items() if name not in chosen and each.shape]
        if loose:
            raise ValueError(f"{loose[0]} is not a table, so it has no ids to join on.")
        return {
            name: join(first.table, ids[first.table], each, ids[each.table])
            for name, each in apart.items()
        }
    unchecked = {each.table for each in apart.values() if not check_ids(first, each)}
    if unchecked and len(chosen) == len(given):
        check_gaps([first.table, *unchecked])
    return {}
