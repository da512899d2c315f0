"""The class of each score column, from the columns' names."""

import os
import re
from collections.abc import Collection, Sequence

from hitrate.sources._source import listed
from hitrate.sources.tables._names import numbered
from hitrate.sources.tables._table import Columns

Classes = list[int | str]


def arrange(scores: Columns, classes: Classes | None, words: Collection[str]) -> Classes | None:
    """Put the columns in the order of `classes`, or find their classes and return those.

    `words` are some of the labels, if they are text.
    """
    if not scores.table.has_header:
        return classes
    names = [column.name for column in scores.columns]
    numbers = _numbers(scores)
    if numbers is not None:
        order = sorted(range(len(names)), key=numbers.__getitem__)
        _reorder(scores, order)
        names, numbers = [names[at] for at in order], sorted(numbers)
    spellings = _spellings(names)
    if classes is not None:
        _follow(scores, classes, [*spellings, *([list(map(str, numbers))] if numbers else [])])
        return classes
    if words:
        best = max(spellings, key=lambda spelling: len(set(spelling).intersection(words)))
        if len(set(best)) == len(best) and not set(best).isdisjoint(words):
            return list(best)
        return None
    if numbers is not None:
        return list(numbers)
    return list(names) if all(names) and len(set(names)) == len(names) else None


def _numbers(scores: Columns) -> list[int] | None:
    found = [numbered(column.name) for column in scores.columns]
    numbers = [each[1] for each in found if each]
    if len({each and each[0] for each in found}) > 1 or not numbers:
        return None  # Names such as B2 and C3 are only names.
    if len(set(numbers)) < len(numbers):
        raise ValueError(
            f"{scores.name} has several columns for one class, among "
            f"{listed(column.name for column in scores.columns)}."
        )
    return numbers


def _spellings(names: list[str]) -> list[list[str]]:
    """The names, and the same without what they all start with, as `cat` for `p_cat`."""
    shared = os.path.commonprefix(names)  # noqa: RUF071
    cuts = [0, *(match.end() for match in re.finditer(r"[\W_]", shared))]
    return [[name[cut:] for name in names] for cut in cuts]


def _follow(scores: Columns, classes: Classes, spellings: list[list[str]]) -> None:
    """Reorder columns that are named after `classes`. Others are taken to be in their order."""
    wanted = [str(each) for each in classes]
    for fold in (str, str.casefold):
        for spelling in spellings:
            positions = {fold(name): at for at, name in enumerate(spelling)}
            if len(positions) == len(spelling) == len(wanted) and positions.keys() == set(
                map(fold, wanted)
            ):
                _reorder(scores, [positions[fold(name)] for name in wanted])
                return
    if isinstance(classes[0], str):
        known = set(wanted)
        for spelling in spellings:
            pairs = zip(spelling, wanted, strict=False)
            if not all(map(numbered, spelling)) and any(a != b and a in known for a, b in pairs):
                raise ValueError(
                    f"{scores.name} has columns {listed(spelling)}, which name only some of the "
                    f"classes {listed(wanted)}, in another order."
                )


def _reorder(scores: Columns, order: Sequence[int]) -> None:
    scores.columns = [scores.columns[at] for at in order]
