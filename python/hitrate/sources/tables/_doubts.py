"""Refuse tables that would give a plausible figure, but perhaps not the one that was meant."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hitrate._arrays import Array
from hitrate.sources._source import listed
from hitrate.sources.tables._heading import is_number, mostly_numbers
from hitrate.sources.tables._table import Columns


def check_lengths(labels: Any, other: Any) -> None:
    """The usual cause is a first line that only one of them counts, so say how each was read."""
    pair = (labels, other)
    tables = sum(isinstance(each, Columns) for each in pair)
    if not (tables and labels.shape and other.shape):
        return
    # Beside an array, any other difference may be a matter of its axes.
    apart = abs(labels.shape[0] - other.shape[0])
    if apart == 1 or (apart and tables == 2):
        raise ValueError(f"{_length(labels)}; {_length(other)}. They must have the same rows.")


def check_lone_zeros(sources: Sequence[Any]) -> None:
    """pandas heads an unnamed column with 0. In every file, that would pass for one more hit."""

    def may_have_one(source: Any) -> bool:
        if not isinstance(source, Columns) or source.table.has_header or source.table.columns[1:]:
            return False
        column = source.columns[0]
        is_from_pandas = source.name.lower().endswith((".csv", ".tsv")) and not column.is_fractional
        return is_from_pandas and column.sample[:1].tolist() == [0]

    if all(map(may_have_one, sources)):
        name = sources[0].name
        raise ValueError(
            f"{listed(source.name for source in sources)} each start with a lone 0, which may be "
            f"pandas's header or a class. If it is a header, add :0 to each, as in {name}:0; "
            f"if it is data, use {name}:column1."
        )


def check_one_hot(labels: Any, predictions: Any) -> None:
    """Text is read as floats, so rows of class ids would pass for soft labels."""
    if isinstance(labels, Columns) and labels.shape == predictions.shape and labels.columns[1:]:
        samples = [column.sample for column in labels.columns if column.sample.dtype != object]
        whole = not any(column.is_fractional for column in labels.columns)
        if whole and any((sample > 1).any() for sample in samples):
            raise ValueError(
                f"{labels.name} has several columns of whole numbers that are not one-hot. "
                "For class ids against predicted classes, pass axis=None."
            )


def check_unlisted_text(sources: Sequence[Columns], all_text: bool) -> None:
    """With no list of classes, any slip in a column of text would become a class of its own."""
    spellings: dict[str, str] = {}
    for source in sources:
        source[:1]  # A column with nothing in it has an error of its own.
    for source in (each for each in sources if each.dtype == object):
        sample = source.columns[0].sample.ravel().tolist()
        stray = [row for row, word in enumerate(sample) if word and not is_number(word)]
        if stray and (not all_text or mostly_numbers(sample)):
            raise ValueError(
                f"{source.locate((stray[0],))[0]} holds the text {sample[stray[0]][:40]!r}, which "
                "names no score column or class. If it is a class, pass classes."
            )
        source.checks.append(partial(_check_words, source, spellings))


def _check_words(source: Columns, spellings: dict[str, str], rows: slice, values: Array) -> None:
    for word in dict.fromkeys(values.flat):
        known = spellings.setdefault(" ".join(unicodedata.normalize("NFC", word).split()), word)
        if known != word:
            fault = f"holds {word!a}, which only looks like {known!a}"
        elif source.table.has_header and word == source.columns[0].name:
            fault = "repeats the header"
        else:
            continue
        place, _ = source.locate((rows.start + int(np.nonzero(values == word)[0][0]),))
        raise ValueError(f"{place} {fault}. If it is a class of its own, pass classes.")


def _length(source: Any) -> str:
    rows = f"{getattr(source, 'name', 'the array')} has {source.shape[0]:,} rows"
    if not isinstance(source, Columns):
        return rows
    names = listed((column.name for column in source.table.columns), 3)
    return f"{rows} and " + (f"the header {names}" if source.table.has_header else "no header")
