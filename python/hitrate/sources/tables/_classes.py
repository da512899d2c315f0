"""The class of each score column, from the columns' names."""

import itertools
import os
import re
from collections.abc import Collection

from hitrate.sources._source import listed
from hitrate.sources.tables._names import numbered
from hitrate.sources.tables._table import Columns

Classes = list[int | str]


def find_classes(scores: Columns, words: Collection[str]) -> Classes | None:
    """The classes that the names give. `words` are some of the labels, if those are text."""
    if not scores.table.has_header:
        return None
    numbers = _sort_by_number(scores)
    names = [column.name for column in scores.columns]
    if words:
        names = max(_spellings(names), key=lambda each: len(set(each).intersection(words)))
        if set(names).isdisjoint(words):
            return None
    elif numbers is not None:
        return list(numbers)
    return list(names) if all(names) and len(set(names)) == len(names) else None


def follow_classes(scores: Columns, classes: Classes, chosen_by_user: bool) -> None:
    """Reorder columns that are named after `classes`. Others are taken to be in their order."""
    if not scores.table.has_header:
        return
    numbers = _sort_by_number(scores)
    names, wanted = [column.name for column in scores.columns], list(map(str, classes))
    ours = _spellings(names) + ([list(map(str, numbers))] if numbers else [])
    theirs = _spellings(wanted) if isinstance(classes[0], str) else [wanted]
    for exact, found, expected in itertools.product((True, False), ours, theirs):
        positions = {name if exact else name.casefold(): at for at, name in enumerate(found)}
        order = [positions.get(name if exact else name.casefold(), -1) for name in expected]
        if sorted(order) == list(range(len(names))):
            scores.columns = [scores.columns[at] for at in order]
            return
    # A user's list overrules numbers, as for V1 to V10 with labels from 0, and may rename.
    for found, expected in itertools.product([] if numbers and chosen_by_user else ours, theirs):
        known = set(expected)
        pairs = zip(found, expected, strict=False)
        if any(a in known and (a != b or not chosen_by_user) for a, b in pairs):
            raise ValueError(
                f"{scores.name} has columns {listed(names)}, which name only some of the classes "
                f"{listed(wanted)}."
            )


def _sort_by_number(scores: Columns) -> list[int] | None:
    """If the names are one stem and a number, sort the columns by it, and return the numbers."""
    found = [numbered(column.name) for column in scores.columns]
    numbers = [each[1] for each in found if each]
    if len({each and each[0] for each in found}) > 1 or not numbers:
        return None  # Names such as B2 and C3 are only names.
    if len(set(numbers)) < len(numbers):
        raise ValueError(
            f"{scores.name} has several columns for one class, among "
            f"{listed(column.name for column in scores.columns)}."
        )
    scores.columns = [
        scores.columns[at] for at in sorted(range(len(numbers)), key=numbers.__getitem__)
    ]
    return sorted(numbers)


def _spellings(names: list[str]) -> list[list[str]]:
    """The names, and the same without what they all start with, as `cat` for `p_cat`."""
    shared = os.path.commonprefix(names)  # noqa: RUF071
    cuts = [0, *(match.end() for match in re.finditer(r"[\W_]", shared))]
    return [[name[cut:] for name in names] for cut in cuts]
