"""Columns that look like class scores and are not: ranks, confidences, features and models."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import Array
from hitrate._tables import matching, names, one_hot, scores
from hitrate._tables.groups import affix_of, series_among
from hitrate._tables.request import Evidence, Request
from hitrate._tables.table import ROWS_TO_TELL, Column, as_matrix
from hitrate.errors import listed

_RANKED_STEM = r"(?i)\W*(label|class|index|idx|pred\w*?|top|rank)[\W_]*"
_OF_CLASS_0 = r"(?i)\W*(p|prob\w*?|pred)[\W_]*(0|false)\W*"


def check_not_ranks(
    request: Request, chosen: list[Column], taken: Collection[Any], is_listed: bool
) -> None:
    """Refuse top-k output: classes from best to worst, or the scores that go with those."""
    others = _others(request, chosen, taken)
    fact = "{table} has scores by rank in {first!r} and on, not by class."
    if chosen[0].kind == "lists":
        shape, fact = chosen[0].sample.shape[1:], "{table} may have scores by rank in {first!r}."
        lists = [c for c in others if c.sample.shape[1:] == shape and c.sample.dtype.kind in "iuO"]
        classes = [] if is_listed else lists[:1]
    elif not request.has_header or [len(group) for group in series_among(chosen)] != [len(chosen)]:
        return
    elif chosen[0].kind == "fractions":
        beside = (g for g in series_among(others) if len(g) == len(chosen) and _are_ranks(g))
        classes = next(beside, [])
        classes = classes if classes and (np.diff(as_matrix(chosen)) <= 0).all() else []
    else:
        is_named = names.is_named(_RANKED_STEM, affix_of(chosen).prefix) and not is_listed
        classes = (
            chosen if is_named and _are_ranks(chosen) and not one_hot.classes_in(chosen) else []
        )
        fact = "{table} seems to list classes in {first!r} and on, not scores."
    if classes:
        raise request.refusal(
            "ranks",
            fact,
            "To read the columns {columns} as classes from best to worst, pass them with {ranked}. "
            + f"If they are something else: {request.how_to_name('scores')}" * (not is_listed),
            first=chosen[0].name,
            columns=listed((column.name for column in classes), 3),
        )


def check_agreement(request: Request, chosen: list[Column], predicted: Column) -> None:
    """Scores beside a prediction must give it. Otherwise one of them is something else."""
    sample, given = as_matrix(chosen), predicted.sample
    if given.shape != sample.shape[:1] or predicted.kind == "fractions":
        return
    is_clear = (sample == sample.max(axis=1, keepdims=True)).sum(axis=1) == 1
    pairs = set(
        zip(sample.argmax(axis=1)[is_clear].tolist(), given[is_clear].tolist(), strict=True)
    )
    # The columns' classes are not known yet, but each must go with one prediction of its own.
    agrees = all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))
    _, numbers = names.as_series([column.name for column in chosen]) or (None, [])
    if numbers and predicted.kind == "whole":
        ways = ([numbers[at] == value for at, value in pairs], [at == value for at, value in pairs])
        agrees = any(map(all, ways))
    if len(sample) and not (pairs and agrees):
        raise request.refusal(
            "columns",
            "{table} has predictions in {predicted!r} that the largest of {columns} does not give.",
            request.how_to_name("predictions or the scores"),
            predicted=predicted.name,
            columns=listed((column.name for column in chosen), 3),
        )


def check_not_models(request: Request, chosen: list[Column], evidence: Evidence) -> None:
    """Refuse columns that could each be scored alone, as `fold_0` to `fold_4` could.

    Those of classes differ from them in that every row has the same total.
    """
    labels, are_whole = evidence.numbers, all(column.kind == "whole" for column in chosen)
    if evidence.width or not labels or not (are_whole or labels <= {0, 1}):
        return
    sample = as_matrix(chosen)
    sample = sample[np.isfinite(sample).all(axis=1)]
    if sample.size < ROWS_TO_TELL or scores.adds_up(sample) or not np.ptp(sample.sum(axis=1)):
        return
    if are_whole:
        stand_alone = np.isin(sample, list(labels)).all()
    else:
        stand_alone = ((sample >= 0) & (sample <= 1)).all(axis=0).mean() >= 0.5
        if stand_alone and matching.class_names(chosen) in ([0, 1], [1, 0]):
            # The labels name both columns. But models rise and fall together, and classes do not.
            a, b = (sample - sample.mean(axis=0)).T
            stand_alone = 2 * (a @ b) > np.sqrt((a @ a) * (b @ b))
    if stand_alone and not matching.are_positions(request, chosen):
        reason = "it may be one model's predictions, since the rows do not add up to 1"
        raise scores.stray(request, chosen[-1], reason)


def check_counted_from_1(request: Request, chosen: list[Column], labels: frozenset[int]) -> None:
    """Labels without a 0 or a 3 fit `V1` to `V3` both as names and as positions."""
    if not labels or not labels <= set(range(1, len(chosen))):
        return
    largest = as_matrix(chosen).argmax(axis=1)
    by_position, by_name = (np.isin(largest + first, list(labels)).sum() for first in (0, 1))
    if by_position > by_name:
        raise request.refusal(
            "ambiguous",
            "{argument} has columns that are numbered from 1, and its largest scores fit the "
            "labels better if those count from 0.",
            "If the labels count from 0, pass {classes_from_0:{last}}; "
            "if from 1, pass {classes_from_1:{count}}.",
            last=len(chosen) - 1,
            count=len(chosen),
        )


def check_positive_score(
    request: Request, score: Column, taken: Collection[Any], classes: Classes | None
) -> None:
    """Refuse a column that a threshold can cut, but that is not the positive class's score."""
    if score.kind != "fractions":
        return
    for column in may_be_predicted(_others(request, [score], taken)):
        if _is_confidence(score.sample, column.sample):
            raise request.refusal(
                "confidence",
                "{table} has a column {column!r} that is the confidence in {predicted!r}, "
                "whichever class that is, and not the positive class's score.",
                "To score the column {predicted!r}, pass that one and leave out {threshold}.",
                column=score.name,
                predicted=column.name,
            )
    if request.has_header and _names_negative_class(score.name, classes):
        raise request.refusal(
            "columns",
            "{table} has a column {column!r} that is named for the negative class, and {threshold} "
            "takes the positive class's score.",
            "Pass that score, or list {classes} with the class of this column second.",
            column=score.name,
        )
    is_other = names.is_named(names.ROW_FIGURE, score.name)
    if is_other and request.wanted is None and len(request.columns) > 1 + request.in_memory:
        fact = "{table} has a column {column!r} that may not be the positive class's score."
        raise request.refusal("columns", fact, request.how_to_name("score"), column=score.name)


def may_be_predicted(columns: list[Column]) -> list[Column]:
    """Many tools save the predicted class under the name `label`, and timm under `index`."""
    usual = (names.PREDICTION, names.LABEL, "index")
    return [
        column
        for column in columns
        if column.kind in ("whole", "text") and any(names.is_named(u, column.name) for u in usual)
    ]


def _others(request: Request, chosen: list[Column], taken: Collection[Any]) -> list[Column]:
    keys = {*taken, *(column.key for column in chosen)}
    return [column for column in request.columns if column.key not in keys and not column.is_index]


def _are_ranks(group: list[Column]) -> bool:
    rows = zip(*(column.sample.tolist() for column in group), strict=False)
    are_classes = all(column.kind in ("whole", "text") for column in group)
    return are_classes and all(len(set(row)) == len(row) for row in rows)


def _is_confidence(score: Array, predicted: Array) -> bool:
    """It is never below a half, and no threshold on it gives the predictions."""
    classes = list(dict.fromkeys(predicted.tolist()))
    if score.shape != predicted.shape or len(classes) > 2 or not all((score >= 0.5) & (score <= 1)):
        return False
    if predicted.dtype == object:
        sides = [score[predicted == each] for each in classes]
        return len(sides) == 2 and all(a.max() > b.min() for a, b in (sides, sides[::-1]))
    negative, positive = score[predicted <= 0], score[predicted > 0]
    return len(negative) > 0 and negative.max() > (positive.min() if len(positive) else 0)


def _names_negative_class(name: str, classes: Classes | None) -> bool:
    if not (classes and len(classes) == 2):
        return names.is_named(_OF_CLASS_0, name)
    negative, positive = (names.has_word(name, str(each)) for each in classes.names)
    return negative and not positive
