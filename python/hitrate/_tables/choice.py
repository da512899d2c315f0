"""Which columns of a table an argument means. An id, an index or a label is never a score."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hitrate._inputs.classes import Classes
from hitrate._tables import lookalikes, names, one_hot, scores
from hitrate._tables.groups import series_among
from hitrate._tables.request import Choice, Evidence, Request
from hitrate._tables.table import Column, as_matrix
from hitrate.errors import InputValueError


def named_columns(request: Request, name: str) -> list[Column] | None:
    """The column `name`, or those of a list `a,b,c`; None if it is a pattern."""
    exact: dict[str, list[Column]] = {}
    folded: dict[str, list[Column]] = {}
    for column in request.columns:
        exact.setdefault(column.name, []).append(column)
        folded.setdefault(column.name.casefold(), []).append(column)
    if name not in exact and names.is_pattern(name):
        return None
    by_position = {f"column{at}": [column] for at, column in enumerate(request.columns, 1)}
    columns = []
    for each in [name] if name in exact else map(str.strip, name.split(",")):
        found = exact.get(each) or folded.get(each.casefold()) or by_position.get(each, [])
        if len(found) != 1:
            raise _no_such_column(request, each, len(found))
        columns += found
    return columns


def choose_labels(
    request: Request, taken: Collection[Any], width: int | None, predicted_name: str | None
) -> Choice:
    """`width` is the number of predictions in a row, if they are known to match the labels'.

    `predicted_name` is that of another table's only column, which a solution's labels share.
    """
    has_label = any(names.is_named(names.LABEL, column.name) for column in request.columns)
    if width is not None and has_label and not all(map(_is_binary, data_columns(request))):
        width = None  # Only a frame of several labels per row is read whole beside such a column.
    columns, is_settled = _offered(request, taken, width)
    if is_settled:
        return Choice(columns)
    whole = [column for column in columns if column.kind == "whole"]
    usual = [c for c in columns if names.is_named(names.LABEL, c.name) and c.kind != "fractions"]
    may_be_one_hot = not _predicted(whole) and all(column.kind == "whole" for column in usual)
    if usual and not (may_be_one_hot and one_hot.overrules_names(whole)):
        return _one_of(request, usual, "labels")
    if may_be_one_hot and (labels := one_hot.labels_among(columns)):
        return Choice(labels)
    if request.wanted or _are_soft(request, columns):
        return Choice(columns)
    return _one_of(request, [c for c in columns if c.name == predicted_name], "labels")


def choose_weights(request: Request, taken: Collection[Any]) -> Choice:
    columns, is_settled = _offered(request, taken)
    usual = [column for column in columns if names.is_named(names.WEIGHT, column.name)]
    if is_settled or (request.in_memory and not usual):
        return Choice(columns)
    return _one_of(request, usual, "weights")


def choose_scores(request: Request, taken: Collection[Any], evidence: Evidence) -> Choice:
    """A score for each class or, if there are none, the predicted classes."""
    columns, is_settled = _offered(request, taken)
    predicted = _predicted(columns)
    choice = Choice(columns) if is_settled else scores.find(request, columns, evidence, predicted)
    if not (chosen := choice.columns):
        return _one_of(request, predicted, "predictions")
    if chosen[1:] or chosen[0].kind == "lists":
        is_listed = request.wanted == "*" or (is_settled and bool(chosen[1:] or request.wanted))
        lookalikes.check_not_ranks(request, chosen, taken, is_listed)
    elif not is_settled and lookalikes.may_be_predicted(columns):
        raise _unclear(request, "predictions")  # Such as a class and its confidence.
    if chosen[1:] and not (is_settled or request.wanted):
        if predicted and predicted[0] not in chosen:
            lookalikes.check_agreement(request, chosen, predicted[0])
        else:
            lookalikes.check_not_models(request, chosen, evidence)
    return choice


def choose_predicted(request: Request, taken: Collection[Any], width: int | None) -> Choice:
    """Predicted classes: one column, or `width` if the labels have that many."""
    columns, is_settled = _offered(request, taken, width)
    if is_settled or (request.wanted and width):
        return Choice(columns)
    return _one_of(request, _predicted(columns), "predictions")


def choose_binary(
    request: Request, taken: Collection[Any], width: int | None, classes: Classes | None
) -> Choice:
    """The positive class's one score, or `width` of them if the labels have that many."""
    columns, is_settled = _offered(request, taken, width)
    if not (is_settled or (request.wanted and width)):
        fractional = [column for column in columns if column.kind in ("fractions", "lists")]
        # Two are refused later, with the advice for two scores.
        columns = fractional or _one_of(request, _predicted(columns), "predictions").columns
    if len(columns) == 1:
        lookalikes.check_positive_score(request, columns[0], taken, classes)
    elif not (width or request.in_memory):
        raise request.refusal(
            "columns",
            "{argument} has {count} columns of scores, and {threshold} takes one.",
            "Name the positive class's column, as in {table}:{last}; "
            "to predict the class with the largest score, leave out {threshold}.",
            count=len(columns),
            last=(_positive(columns) or "NAME"),
        )
    return Choice(columns)


def choose_ranked(request: Request, taken: Collection[Any]) -> Choice:
    """Columns of classes from best to worst, in the order of their numbers if they have any."""
    columns, is_settled = _offered(request, taken, is_ranked=True)
    if not is_settled:
        columns = [c for c in columns if c.kind == "whole" or c.sample.dtype.kind != "f"]
        groups = [*series_among(columns), *([c] for c in columns if c.kind == "lists")]
        if len(groups) == 1:
            columns = groups[0]
        elif not (request.wanted or (request.in_memory and not groups) or not request.has_header):
            raise _unclear(request, "ranked classes")
    if series := names.as_series([column.name for column in columns]):
        columns = [columns[at] for at in np.argsort(series[1], kind="stable")]
    return Choice(columns, "from best to worst")


def data_columns(request: Request) -> list[Column]:
    """All but the indexes and ids. A column of 0 and 1 is data, even for a class named "image"."""
    return [
        column
        for column in request.columns
        if not column.is_index and (_is_binary(column) or not _only_marks_rows(column, request))
    ]


def _is_binary(column: Column) -> bool:
    return column.kind == "whole" and bool(((column.sample == 0) | (column.sample == 1)).all())


def _check_no_id(request: Request, columns: list[Column]) -> None:
    """Where each cell is a row, an id would count as a hit in every line."""
    counts = [len(set(c.sample.tolist())) for c in columns if c.kind in ("whole", "text")]
    rows = len(columns[0].sample)
    if counts and min(counts) * 4 <= max(counts) == rows:
        raise _unclear(request, "labels" if request.argument == "y_true" else "predictions")


def _offered(
    request: Request, taken: Collection[Any], width: int | None = None, is_ranked: bool = False
) -> tuple[list[Column], bool]:
    """The columns that an argument may mean, and whether it surely means all of them."""
    wanted = request.wanted
    if wanted is not None and (listed := named_columns(request, wanted)):
        return listed, True
    by_position = names.is_named(names.POSITION, wanted or "")
    columns = [
        column
        for at, column in enumerate(request.columns, 1)
        if wanted is None
        or names.matches(wanted, column.name)
        or (by_position and names.matches(wanted, f"column{at}"))
    ]
    if wanted is not None and not columns:
        raise _no_such_column(request, wanted, 0)
    columns = [c for c in columns if c.key not in taken and not c.is_index]
    if len(columns) == 1 and not taken:
        return columns, True
    may_be_whole = width is not None and request.in_memory and not taken
    if may_be_whole and len(cells := data_columns(request)) == width:
        _check_no_id(request, cells)
        return cells, True
    # A class may well be named "id" or "image", as its one-hot column then is.
    if not (all(column.name for column in columns) and one_hot.classes_in(columns)):
        columns = [c for c in columns if not _only_marks_rows(c, request, is_ranked)]
    if not columns:
        raise _unclear(request, "labels" if request.argument == "y_true" else "predictions")
    return columns, len(columns) == 1 or by_position


def _only_marks_rows(column: Column, request: Request, is_ranked: bool = False) -> bool:
    """An index or an id. With fractions it is a class's score, as `id` is for Indonesian."""
    if not request.has_header:
        is_first = column is request.columns[0] and not is_ranked
        return is_first and column.kind == "text" and names.looks_like_ids(column.sample.tolist())
    is_named = names.is_named(names.INDEX, column.name) or names.is_id(column.name)
    return is_named and column.kind not in ("fractions", "lists")


def _are_soft(request: Request, columns: list[Column]) -> bool:
    """A frame's votes or logits need not add up to 1, but class ids beside scores are neither."""
    if not all(column.is_numeric for column in columns):
        return False
    are_alike = request.in_memory and len({column.kind for column in columns}) == 1
    return are_alike or scores.adds_up(as_matrix(columns))


def _predicted(columns: list[Column]) -> list[Column]:
    named = [column for column in columns if names.is_named(names.PREDICTION, column.name)]
    return [column for column in named if column.kind != "fractions"] or named


def _positive(columns: list[Column]) -> str | None:
    is_positive = r"(?i)(.*\D)?(1|true)\D*"
    return next((c.name for c in columns if names.is_named(is_positive, c.name)), None)


def _one_of(request: Request, columns: list[Column], what: str) -> Choice:
    if len(columns) != 1:
        raise _unclear(request, what)
    return Choice(columns)


def _unclear(request: Request, what: str) -> InputValueError:
    fact = f"{{table}} does not say which columns hold the {what}. Its columns are {{names}}."
    return request.refusal("columns", fact, request.how_to_name(what))


def _no_such_column(request: Request, name: str, found: int) -> InputValueError:
    return request.refusal(
        "columns",
        "{table} has {fault} {name!r}.{headerless} Its columns are {names}.",
        "To name one by its position, use column1, column2 and so on." if found else "",
        fault=f"{found} columns named" if found else "no column",
        name=name,
        headerless="" if request.has_header else " It has no header.",
    )
