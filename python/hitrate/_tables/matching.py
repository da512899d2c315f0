"""Which class each of several score or one-hot columns is. Names beat positions."""

from collections.abc import Collection, Sequence
from typing import Any

from hitrate._inputs.checks import Label
from hitrate._inputs.classes import Classes
from hitrate._inputs.text import value_of
from hitrate._tables import names
from hitrate._tables.request import Choice, Evidence, Request
from hitrate._tables.table import Column
from hitrate.errors import InputValueError, listed

BY_NAME, BY_POSITION = "matched to classes by name", "matched to classes by position"


def are_positions(request: Request, columns: Sequence[Column]) -> bool:
    """Whether the columns have no names, or the default ones of pandas or Polars."""
    defaults = (c.name in (str(at), f"column_{at}") for at, c in enumerate(columns))
    return not request.has_header or all(defaults)


def class_names(columns: Sequence[Column], words: Collection[str] = ()) -> list[str] | list[int]:
    """What each column's name says, less what all of them share. `words` are known classes."""
    given = [column.name for column in columns]
    for known in (words, ("false", "true") if len(given) == 2 else ()):
        counts = names.affixes_around(known, given) if known else {}
        shared = [affix for affix in counts if all(map(affix.inside, given))]
        if shared and (known is words or max(counts[affix] for affix in shared) == 2):
            inner = [str(max(shared, key=counts.__getitem__).inside(name)) for name in given]
            return inner if known is words else [int(name.lower() == "true") for name in inner]
    inner = names.without_shared_words(given)
    for spelled in (given, inner):
        if series := names.as_series(spelled):
            return series[1]
    return inner


def find_classes(
    request: Request, choice: Choice, evidence: Evidence
) -> tuple[Choice, Classes | None]:
    """The classes that the names of the columns give, and the columns in their order."""
    if are_positions(request, choice.columns):
        return choice._replace(matched=BY_POSITION), None
    found: Sequence[Label] = class_names(choice.columns, evidence.words)
    if len(set(found)) < len(found):
        fact = "{argument} has several columns for one class, among {columns}."
        raise request.refusal("columns", fact, columns=listed(c.name for c in choice.columns))
    if isinstance(found[0], int):
        in_order = sorted(zip(found, choice.columns, strict=True), key=lambda pair: pair[0])
        choice = choice._replace(columns=[column for _, column in in_order], matched=BY_NAME)
        return choice, Classes(sorted(found), from_columns=True)
    if len(found) == 2 and evidence.numbers and names.is_named(names.AFFIRMATIVE, found[0]):
        raise request.refusal(
            "ambiguous",
            "{argument} starts with the column for {first!r}, which by position is the label 0.",
            "Pass {classes} with the name for the label 0 first.",
            first=found[0],
        )
    classes = Classes(found, from_columns=True)
    if evidence.words and all(classes.position_of_word(word) is None for word in evidence.words):
        return choice._replace(matched=BY_POSITION), None
    return choice._replace(matched=BY_NAME if evidence.words else BY_POSITION), classes


def follow(request: Request, choice: Choice, classes: Classes) -> Choice:
    """The columns in the order of `classes`: by name, or as they stand if no name is a class."""
    columns = choice.columns
    if are_positions(request, columns):
        return choice._replace(matched=BY_POSITION)
    spellings = [list(map(str, classes.names))] if classes.is_text else []
    spellings += map(names.without_shared_words, spellings[:])
    numbers = class_names(columns)
    orders = [_positions(class_names(columns, each), each) for each in spellings]
    if isinstance(numbers[0], int) and classes.ids is not None:
        orders.append([classes.position_of_id(int(number)) for number in numbers])
    for order in orders:
        if len(order) == len(classes) and set(order) == set(range(len(classes))):
            return choice._replace(columns=_sorted_by(order, columns), matched=BY_NAME)

    overlaps = any(position is not None for order in orders for position in order)
    if isinstance(numbers[0], int):
        # Numbers that only count the columns, as V1 to V10 do, give way to the user's list.
        counting = sorted(numbers) in (list(range(start, start + len(numbers))) for start in (0, 1))
        overlaps = overlaps or classes.ids is not None
        if not overlaps or (counting and not classes.from_columns):
            return choice._replace(columns=_sorted_by(numbers, columns), matched=BY_POSITION)
    if overlaps:
        raise partial_match(request, columns, classes.names)
    return choice._replace(matched=BY_POSITION)


def follow_labels(request: Request, choice: Choice, labels: Sequence[Column]) -> Choice:
    """Predictions in the order of label columns with the same names, where each cell is a row."""
    wanted = names.without_shared_words([column.name for column in labels])
    if len(set(wanted)) < len(wanted):
        return choice
    return follow(request, choice, Classes(class_names(labels), from_columns=True))


def names_numbers(classes: Classes, evidence: Evidence) -> bool:
    """Whether integer labels are names among classes such as 1, 2 and "other", not positions."""
    if classes.ids is not None or not evidence.numbers:
        return False
    return evidence.numbers <= {value_of(str(name)) for name in classes.names}


def partial_match(
    request: Request, columns: Sequence[Column], classes: Sequence[Label]
) -> InputValueError:
    return request.refusal(
        "partial_names",
        "{argument} has columns {columns}, which name only some of the classes {listed}.",
        "Give each class one column with its name.",
        columns=listed(column.name for column in columns),
        listed=listed(classes),
    )


def _positions(found: Sequence[Label], words: list[str]) -> list[int | None]:
    if list(found) == words:  # Display names may repeat.
        return list(range(len(words)))
    classes = Classes(words, from_columns=True)
    return [classes.position_of_word(name) if isinstance(name, str) else None for name in found]


def _sorted_by(keys: Sequence[Any], columns: Sequence[Column]) -> list[Column]:
    return [columns[at] for at in sorted(range(len(keys)), key=keys.__getitem__)]
