"""Columns whose names show that they belong together."""

from collections.abc import Sequence

from hitrate._tables import names
from hitrate._tables.names import Affix
from hitrate._tables.table import Column


def series_among(columns: Sequence[Column]) -> list[list[Column]]:
    """Each group of columns whose names differ only in a number."""
    groups: dict[Affix, list[Column]] = {}
    for column in columns:
        for affix in names.numbers_in(column.name):
            groups.setdefault(affix, []).append(column)
    return [group for group in groups.values() if len(group) > 1]


def affix_of(series: Sequence[Column]) -> Affix:
    affix, _ = names.as_series([column.name for column in series]) or (Affix(), [])
    return affix


def share_words(columns: Sequence[Column]) -> bool:
    """Whether their names all start or end with one word, as `p_cat` and `p_dog` do."""
    given = [column.name for column in columns]
    return names.without_shared_words(given) != given
