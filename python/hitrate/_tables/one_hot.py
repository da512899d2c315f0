"""Whether columns of 0 and 1 are one-hot rows, or are labels and flags that happen to fit.

The evidence is the number of classes that occur. One proves nothing, since any column of 0 and 1
fits with columns of zeros. Two may still be labels and their opposite.
"""

from collections.abc import Sequence

from hitrate._tables import names
from hitrate._tables.groups import series_among, share_words
from hitrate._tables.table import Column, as_matrix


def classes_in(columns: Sequence[Column], zero_rows: bool = False) -> int:
    """How many classes occur in one-hot rows, or 0 if these are none."""
    if len(columns) < 2 or any(column.kind != "whole" for column in columns):
        return 0
    sample = as_matrix(columns)
    ones = sample.sum(axis=1)
    fits = ((sample == 0) | (sample == 1)).all() and ((ones == 1) | (zero_rows & (ones == 0))).all()
    return int(sample.any(axis=0).sum()) if fits else 0


def overrules_names(columns: Sequence[Column]) -> bool:
    """Whether a column such as `target` is then a class, and not labels beside `p_0` and `p_1`."""
    return classes_in(columns) > 1 and all(len(g) == len(columns) for g in series_among(columns))


def labels_among(columns: Sequence[Column]) -> list[Column]:
    """The columns of whole numbers, if the evidence shows that they are one-hot labels."""
    whole = [column for column in columns if column.kind == "whole"]
    if not (occurring := classes_in(whole, zero_rows=True)):
        return []
    belong_together = len(whole) == len(columns) or share_words(whole)
    is_named_as_labels = any(names.is_named(names.LABEL, column.name) for column in whole)
    return whole if occurring + belong_together - is_named_as_labels > 1 else []
