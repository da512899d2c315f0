"""Which columns of a table an argument means. An id, index or label is never taken as a score."""

import re
from collections.abc import Collection
from typing import Literal, TypeAlias

import numpy as np

from hitrate._arrays import Array
from hitrate.sources._source import listed
from hitrate.sources.tables._file import Column
from hitrate.sources.tables._names import (
    INDEX,
    LABEL,
    PREDICTION,
    ROW_FIGURE,
    WEIGHT,
    is_id,
    is_pattern,
    matches,
    numbered,
)
from hitrate.sources.tables._table import Columns, Table

Role: TypeAlias = Literal["labels", "scores", "predicted", "weights"]

_USUAL_NAMES = {"labels": LABEL, "scores": PREDICTION, "predicted": PREDICTION, "weights": WEIGHT}
_DRESSED_NUMBER = re.compile(r"\W*\d[\d.,\s]*(e[+-]?\d+)?\W*", re.I)
"""Such as 45% or [0.1: a score that cannot be read, and must not be passed over as text."""
_SUM_TOLERANCE = 0.05
"""Rounded probabilities add up to 1 only roughly."""


def named_columns(table: Table, name: str) -> list[Column] | None:
    """The column `name`, or those of a list `a,b,c`; None if it is a pattern."""
    exact: dict[str, list[Column]] = {}
    folded: dict[str, list[Column]] = {}
    for column in table.columns:
        exact.setdefault(column.name, []).append(column)
        folded.setdefault(column.name.casefold(), []).append(column)
    if name not in exact and is_pattern(name):
        return None
    columns = []
    for each in [name] if name in exact else map(str.strip, name.split(",")):
        found = exact.get(each) or folded.get(each.casefold(), [])
        if len(found) != 1:
            raise _no_such_column(table, each, len(found))
        columns += found
    return columns


def choose(
    source: str, table: Table, name: str | None, role: Role, taken: Collection[str]
) -> Columns:
    """What `name`, or no name, means for `role`. Other arguments have the keys in `taken`."""
    if name is not None and (columns := named_columns(table, name)):
        return _as_source(source, table, columns, role)
    columns = [column for column in table.columns if name is None or matches(name, column.name)]
    if name is not None and not columns:
        raise _no_such_column(table, name, 0)
    columns = [c for c in columns if c.key not in taken and not _only_marks_rows(c)]
    if len(columns) > 1:
        columns = _narrow(columns, role)
    if not columns or (len(columns) > 1 and name is None and not _may_be_matrix(columns, role)):
        noun = role if role in ("labels", "weights") else "predictions"
        raise ValueError(
            f"{source} does not say which columns hold the {noun}. "
            f"Name them as {table.name}:NAME, from {listed(c.name for c in table.columns)}."
        )
    chosen = _as_source(source, table, columns, role)
    if len(columns) > 1 and role != "predicted":
        _check_scores(chosen, by_pattern=name is not None)
    return chosen


def _narrow(columns: list[Column], role: Role) -> list[Column]:
    """Those of several columns that fit `role`."""
    usual = [column for column in columns if _USUAL_NAMES[role].fullmatch(column.name)]
    if role == "labels" and _is_one_hot(columns):
        return columns
    if role == "weights" or (usual and role != "scores"):
        return usual
    scores = [column for column in columns if not _is_no_score(column, columns)]
    # A single column that is left over may be anything, unless it holds fractions or lists.
    if len(scores) > 1 or (role == "scores" and scores and _is_score_like(scores[0])):
        return scores
    return usual


def _as_source(source: str, table: Table, columns: list[Column], role: Role) -> Columns:
    if len(columns) > 1:
        for column in columns:
            if column.sample.ndim > 1:
                raise ValueError(
                    f"{source} takes in {column.name!r}, which holds lists, and other columns. "
                    f"Name one, as in {table.name}:{column.name}."
                )
    if len(columns) > 1 or role == "weights":
        # Reading a column as numbers will say where text stands among them.
        columns = [c._replace(dtype=np.dtype(np.float64)) if c.is_text else c for c in columns]
    return Columns(source, table, columns)


def _no_such_column(table: Table, name: str, found: int) -> ValueError:
    fault = f"{found} columns named" if found else "no column"
    names = listed(column.name for column in table.columns)
    headerless = "" if table.has_header else " It has no header."
    return ValueError(f"{table.name} has {fault} {name!r}.{headerless} Its columns are {names}.")


def _only_marks_rows(column: Column) -> bool:
    """An index or an id. With fractions it is a class's score, as `id` is for Indonesian."""
    return bool(INDEX.fullmatch(column.name) or is_id(column.name)) and not column.is_fractional


def _is_no_score(column: Column, among: list[Column]) -> bool:
    if column.is_text:
        return not any(_DRESSED_NUMBER.fullmatch(cell) for cell in column.sample.flat)
    named = LABEL.fullmatch(column.name) or PREDICTION.fullmatch(column.name)
    return bool(named) and not (_is_score_like(column) or _is_one_hot(among))


def _is_score_like(column: Column) -> bool:
    return column.is_fractional or column.sample.ndim > 1


def _is_one_hot(columns: list[Column]) -> bool:
    if any(column.is_text or column.sample.ndim > 1 for column in columns):
        return False
    if 1 < sum(numbered(column.name) is not None for column in columns) < len(columns):
        return False  # Such as label, p_0 and p_1.
    sample = _sample(columns)
    return bool(np.isin(sample, (0, 1)).all() and (sample.sum(axis=1) <= 1).all())


def _may_be_matrix(columns: list[Column], role: Role) -> bool:
    return role == "scores" or (role == "labels" and _add_up(_sample(columns)))


def _sample(columns: list[Column]) -> Array:
    """The first rows as floats, with NaN for what is not a number."""
    rows = min(len(column.sample) for column in columns)
    known = [
        c.sample[:rows]
        if c.sample.dtype != object and c.sample.ndim == 1
        else np.full(rows, np.nan)
        for c in columns
    ]
    return np.array(known, np.float64).T


def _add_up(values: Array, tolerance: float = _SUM_TOLERANCE) -> bool:
    """Whether rows add up to 1, apart from rows of zeros and rows with a NaN."""
    with np.errstate(invalid="ignore"):
        sums = values.sum(axis=1, dtype=np.float64)
    return not ((np.abs(sums - 1) > tolerance) & (sums != 0)).any()


def _check_scores(scores: Columns, by_pattern: bool) -> None:
    """Refuse columns among which one may be something other than a class's score."""
    columns, table = scores.columns, scores.table
    stems = [number and number[0] for number in map(numbered, (c.name for c in columns))]
    if table.has_header and len(set(stems)) == 1 and stems[0]:
        return

    def refusal(column: Column, reason: str) -> ValueError:
        example = "p_*" if table.has_header else "column[2-9]"
        return ValueError(
            f"{table.name} has a column {column.name!r} that may not be a class's score: {reason}. "
            f"Name the score columns with a list or a pattern, as in {table.name}:{example}."
        )

    sample = _sample(columns)
    whole = [
        column
        for column, values in zip(columns, sample.T, strict=True)
        if not column.is_fractional and np.isfinite(values).any()
    ]
    some_whole = len(whole) < len(columns)
    if _add_up(sample):
        for column in whole if some_whole else []:
            if column.sample.dtype.kind != "f" and not column.sample.any():
                raise refusal(column, "it starts with integer zeros, among fractions")

        def check_later_rows(_: slice, values: Array) -> None:
            # Labels in sorted order start with zeros, which add up with any probabilities.
            if not _add_up(values, tolerance=0.5):
                raise refusal(whole[0], "it holds whole numbers, and rows do not add up to 1")

        if whole:
            scores.checks.append(check_later_rows)
        return
    if whole and (some_whole or not by_pattern):
        raise refusal(whole[0], "it holds whole numbers")
    with np.errstate(invalid="ignore"):
        rest = sample.sum(axis=1, keepdims=True) - sample
    usual = max(dict.fromkeys(stems[:: len(stems) // 8 + 1]), key=stems.count)
    in_series = table.has_header and usual and stems.count(usual) > 1
    for column, stem, others in zip(columns, stems, rest.T, strict=True):
        if in_series and stem != usual:
            raise refusal(column, f"others are named '{usual}*'")
        if len(others) > 2 and (np.abs(others - 1) < 1e-3).all():
            raise refusal(column, "the others add up to 1 without it")
        if ROW_FIGURE.fullmatch(column.name):
            raise refusal(column, "it is named as a figure of the row")
