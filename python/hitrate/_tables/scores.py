"""Which of a table's columns are the classes' scores, where the user did not list them.

A column is a score only if the labels name it, it is part of a numbered series, or the rows add up
to 1 with it. One that may be a score without any of that is refused, and never guessed at.
"""

import itertools
import re

import numpy as np

from hitrate._inputs.dtypes import Array
from hitrate._tables import names, one_hot
from hitrate._tables.groups import affix_of, series_among, share_words
from hitrate._tables.names import Affix
from hitrate._tables.request import Choice, Evidence, Request
from hitrate._tables.table import Column, as_matrix
from hitrate.errors import InputValueError, listed

_SUM_TOLERANCE = 0.05
"""Rounded probabilities add up to 1 only roughly."""
_DRESSED_NUMBER = r"(?i)\W*\d[\d.,\s]*(e[+-]?\d+)?\W*"
"""Such as 45% or [0.1: a score that cannot be read, and must not be passed over as text."""


def find(
    request: Request,
    columns: list[Column],
    evidence: Evidence,
    predicted: list[Column],
) -> Choice:
    """The scores among `columns`, or no columns if `predicted` should be read in their place."""
    candidates = _candidates(columns)
    lists = [
        column for column in columns if column.kind == "lists" and column.sample.dtype != object
    ]
    if request.wanted and not lists:
        return Choice(candidates if len(candidates) > 1 or not predicted else [])
    if lists and (column := _list_of_scores(request, lists, candidates, predicted)):
        return Choice([column])
    if len(candidates) < 2:
        is_score = candidates and candidates[0].kind == "fractions" and not predicted
        return Choice(candidates if is_score else [])

    return _among(request, candidates, evidence, predicted)


def _among(
    request: Request, candidates: list[Column], evidence: Evidence, predicted: list[Column]
) -> Choice:
    named = _named(request, candidates, evidence)
    vouched, affix = named or _numbered(request, candidates)
    keys = {column.key for column in vouched}
    others = [column for column in candidates if column.key not in keys]
    if not others:
        return Choice(vouched)
    if (adding := _adding_up(vouched, others)) is not None:
        keys |= {column.key for column in adding}
        return _with_suspect(request, [c for c in candidates if c.key in keys], adding, evidence)
    if named or (vouched and _is_whole_series(vouched, others, evidence)):
        return _with_nothing_beside(request, vouched, others, affix, evidence)
    if predicted and evidence.width != len(candidates):
        return Choice([])
    series = vouched and names.as_series([column.name for column in vouched])
    if series and evidence.width is None and evidence.numbers <= set(series[1]):
        # The labels fit the series as well as they fit the positions of all the columns.
        raise stray(request, others[-1], "it stands outside the numbered series")
    return _by_position(request, candidates, evidence)


def adds_up(values: Array, tolerance: float = _SUM_TOLERANCE) -> bool:
    """Whether rows add up to 1, apart from rows of zeros and rows with a NaN."""
    with np.errstate(invalid="ignore"):
        sums = values.sum(axis=1, dtype=np.float64)
    return not ((np.abs(sums - 1) > tolerance) & (sums != 0)).any()


def stray(request: Request, column: Column, reason: str) -> InputValueError:
    if request.in_memory:
        fix = "If it is not, pass only the score columns. If it is, pass {classes} or an array."
    else:
        some = "cat,dog or {table}:p_*" if request.has_header else "column[2-9]"
        fix = "If it is not, name the score columns, as in {table}:" + some + ". "
        fix += "If it is, use {table}:*."
    fact = "{table} has a column {column!r} that may not be a class's score: {reason}."
    return request.refusal("stray_column", fact, fix, column=column.name, reason=reason)


def _candidates(columns: list[Column]) -> list[Column]:
    """The columns that could be scores. One with a slip in it must fail, and not be left out."""
    are_classes = one_hot.overrules_names(columns)
    in_series = {
        column.key
        for group in series_among(columns)
        if any(column.kind == "fractions" for column in group)
        for column in group
    }

    def is_candidate(column: Column) -> bool:
        if column.kind == "text":
            dressed = sum(bool(re.fullmatch(_DRESSED_NUMBER, str(cell))) for cell in column.sample)
            if column.key not in in_series and dressed * 2 < max(len(column.sample), 1):
                return False
        elif column.kind != "whole":
            return column.kind == "fractions"
        is_usual = any(
            names.is_named(each, column.name) for each in (names.LABEL, names.PREDICTION)
        )
        return are_classes or not is_usual

    return list(filter(is_candidate, columns))


def _list_of_scores(
    request: Request,
    lists: list[Column],
    candidates: list[Column],
    predicted: list[Column],
) -> Column | None:
    """The column whose lists are rows of scores, and not token ids or embeddings."""
    usual = [c for c in lists if names.is_named(names.SCORES, c.name) or c in predicted[:1]]
    has_others = predicted or sum(column.kind == "fractions" for column in candidates) > 1
    found = usual or ([] if has_others else [c for c in lists if c.sample.dtype.kind == "f"])
    if len(found) > 1:
        raise _several(request, [column.name for column in found])
    return found[0] if found else None


def _named(
    request: Request, candidates: list[Column], evidence: Evidence
) -> tuple[list[Column], Affix] | None:
    """The columns that the labels name, with the rest of any series that they are part of."""
    words = evidence.words or ({"false", "true"} if evidence.numbers <= {0, 1} else set())
    is_fractional = any(column.kind == "fractions" for column in candidates)
    counts = names.affixes_around(words, [column.name for column in candidates])
    if not (request.has_header and counts) or max(counts.values()) < min(2, len(words)):
        return None
    folded = {word.lower() for word in words}
    groups = {
        affix: [c for c in candidates if (affix.inside(c.name) or "").lower() in folded]
        for affix, count in counts.items()
        if count == max(counts.values())
    }
    best = [
        (group, affix)
        for affix, group in groups.items()
        if any(column.kind == "fractions" for column in group) or not is_fractional
    ] or [(group, affix) for affix, group in groups.items()]
    if len(best) > 1:
        raise _several(request, [group[0].name for group, _ in best if group])
    named, affix = best[0]
    keys = {column.key for column in named}
    for group in series_among(candidates):
        if any(column.key in keys for column in group) and affix.inside(group[0].name) is not None:
            keys |= {column.key for column in group}
    return [column for column in candidates if column.key in keys], affix


def _numbered(request: Request, candidates: list[Column]) -> tuple[list[Column], Affix]:
    groups = series_among(candidates) if request.has_header else []
    groups = [g for g in groups if any(column.kind == "fractions" for column in g)] or groups
    if len(groups) > 1:
        raise _several(request, [group[0].name for group in groups])
    return (groups[0], affix_of(groups[0])) if groups else ([], Affix())


def _adding_up(vouched: list[Column], others: list[Column]) -> list[Column] | None:
    """Those of `others` with which the `vouched` columns add up to 1, or None if none do."""
    sample = as_matrix([*vouched, *others])
    if not all(column.is_numeric for column in vouched):
        return None
    sample = sample[np.isfinite(sample[:, [c.is_numeric for c in (*vouched, *others)]]).all(axis=1)]
    known, rest = sample[:, : len(vouched)].sum(axis=1), sample[:, len(vouched) :]
    fits = ((rest >= 0) & (rest <= 1 + _SUM_TOLERANCE - known[:, None])).all(axis=0)
    if any(column.kind == "fractions" for column in (*vouched, *others)):
        # Among fractions, a column of 0 and 1 is a flag or a label.
        fits &= np.array([c.kind != "whole" or not c.sample.any() for c in others], bool)
    elif not vouched and one_hot.classes_in(list(itertools.compress(others, fits))) < 2:
        return None
    errors = known + rest[:, fits].sum(axis=1) - 1
    # A column without which the sums are far closer to 1 is no part of them.
    without = np.abs(errors[:, None] - rest).max(axis=0, initial=0)
    fits &= ~(without * 100 < np.abs(errors).max(initial=0) - 1e-5)
    chosen = np.column_stack([known, rest[:, fits]])
    if len(vouched) + fits.sum() < 2 or not (adds_up(chosen) and chosen.any()):
        return None
    return list(itertools.compress(others, fits))


def _with_suspect(
    request: Request, chosen: list[Column], adding: list[Column], evidence: Evidence
) -> Choice:
    """Labels in sorted order start with zeros, which add up with any probabilities."""
    whole = [column for column in adding if column.kind == "whole"]
    if not evidence.words and len(whole) < len(chosen):
        for column in (each for each in whole if each.sample.dtype.kind != "f"):
            raise stray(request, column, "it starts with integer zeros, among fractions")
    return Choice(chosen, suspect=whole[0] if whole else None)


def _is_whole_series(series: list[Column], others: list[Column], evidence: Evidence) -> bool:
    """False where other columns may be classes too, as `W` and `REM` are beside `N1` to `N3`."""
    if evidence.width in (len(series), len(series) + len(others)):
        return evidence.width == len(series)
    like = (column for column in others if column.kind == series[0].kind)
    return all(names.is_named(names.ROW_FIGURE, column.name) for column in like)


def _with_nothing_beside(
    request: Request, vouched: list[Column], others: list[Column], affix: Affix, evidence: Evidence
) -> Choice:
    """`vouched`, unless another column is like them, or others make a better set of scores."""
    is_fractional = any(column.kind == "fractions" for column in vouched)
    others = [column for column in others if column.kind == "fractions" or not is_fractional]
    if evidence.width is None:
        for column in (each for each in others if affix.inside(each.name) is not None):
            raise stray(request, column, "no label names it")
    elif len(vouched) < evidence.width:
        # The names that are left over get the error for names that match only in part.
        keys = {c.key for c in (*vouched, *others) if affix.inside(c.name) is not None}
        return Choice([column for column in request.columns if column.key in keys])
    if not evidence.words and len(others) > 1 and (adding := _adding_up([], others)):
        raise _several(request, [vouched[0].name, adding[0].name])
    return Choice(vouched)


def _by_position(request: Request, candidates: list[Column], evidence: Evidence) -> Choice:
    """Columns whose names say nothing, if something shows that each of them is a class."""
    whole = [column for column in candidates if column.kind == "whole"]
    are_alike = share_words(candidates)
    are_votes = len(whole) == len(candidates) and (
        evidence.width or (request.in_memory and are_alike)
    )
    if whole and not are_votes:
        raise stray(request, whole[0], "it holds whole numbers")
    if not request.has_header or evidence.width == len(candidates):
        return Choice(candidates)
    for column in (c for c in candidates if names.is_named(names.ROW_FIGURE, c.name)):
        raise stray(request, column, "it is named as a figure of the row")
    if _labels_fill(request, len(candidates), are_alike, evidence):
        return Choice(candidates)
    raise stray(request, candidates[-1], "no label names it, and the rows do not add up to 1")


def _labels_fill(request: Request, columns: int, are_alike: bool, evidence: Evidence) -> bool:
    """Whether integer labels name the columns by their positions, and leave none over."""
    if request.in_memory:  # The caller picked these columns, and a batch need not have each class.
        return are_alike or max(evidence.numbers, default=-1) >= columns - 1
    # Any two columns would do for labels of 0 and 1.
    return (are_alike or columns > 2) and evidence.numbers >= set(range(columns))


def _several(request: Request, firsts: list[str]) -> InputValueError:
    fact = "{table} has several sets of scores, which start at the columns {firsts}."
    return request.refusal(
        "stray_column", fact, request.how_to_name("scores"), firsts=listed(firsts)
    )
