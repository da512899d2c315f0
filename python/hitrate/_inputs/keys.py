"""The values of `by` and `cluster`: a number or a text for each sample, as codes."""

import datetime
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hitrate import _core
from hitrate._inputs.arrays import as_array
from hitrate._inputs.dtypes import Array, ArrayLike, Shape, computable
from hitrate._inputs.frameworks import is_instance
from hitrate._inputs.text import Text, numbered
from hitrate.errors import InputValueError

Key: TypeAlias = str | int | float
MOST_GROUPS = 100_000

_LOOKED_AT, _SMALL = 256, 4096
_NUMBER = r"(0|-?[1-9][0-9]{0,39})(?:\.0|(\.[0-9]+))?"


class Keys(NamedTuple):
    """Each sample's value is `values[codes[sample]]`. The values are distinct."""

    codes: Array
    values: Sequence[Key]


def as_tag(value: ArrayLike, argument: str) -> Array | Text:
    """A tag as an array or as numbered text, of whatever shape it has."""
    if isinstance(value, Text):
        return value
    if is_instance(getattr(value, "dtype", None), "pandas", "CategoricalDtype"):
        column: Any = getattr(value, "array", value)
        if not (column.codes < 0).any() and len(column.categories) <= MOST_GROUPS:
            return Text(column.codes, column.categories.tolist())
    found = numbered(value, argument)
    if type(value) in (list, tuple) and found.dtype.kind == "f":  # NumPy rounds 64-bit hashes.
        return numbered(np.array(value, object), argument)
    if isinstance(found, Text) or found.dtype.kind != "V":
        return found
    return computable(as_array(found, argument))


def check_tag(shape: Shape, rows: Shape, argument: str) -> None:
    if not rows or shape not in ((), rows[:1], (rows[0], 1)):
        raise InputValueError(
            "shapes",
            "{argument} of shape {shape} does not fit rows of shape {rows}.",
            "Pass one value for each sample, which is an entry of the rows' first axis.",
            argument=argument,
            shape=shape,
            rows=rows,
        )


def keys_of(tags: Mapping[str, ArrayLike], rows: Shape, with_own_codes: bool) -> dict[str, Keys]:
    """The tags of a batch. `with_own_codes` may spare `by` a pass, at the risk of a refusal."""
    keys = {}
    for name, value in tags.items():
        tag = as_tag(value, name)
        check_tag(tag.shape, rows, name)
        is_one, tag = not tag.shape, tag.reshape(-1)
        own = _as_own_codes(tag) if with_own_codes and name == "by" else None
        codes, values = own or _as_keys(tag, name)
        codes = codes if with_own_codes else codes.astype(np.int32, copy=False)
        if name == "by" and not own:
            check_group_count(len(values))
        keys[name] = Keys(np.broadcast_to(codes, rows[:1]) if is_one else codes, values)
    return keys


def _as_own_codes(tag: Array | Text) -> Keys | None:
    """Small ids as their own codes, if the first ones are such. The core checks the rest."""
    if isinstance(tag, Text) or tag.dtype.kind not in "iu" or len(tag) <= _LOOKED_AT:
        return None
    first = tag[:_LOOKED_AT]
    return Keys(tag, range(_core.MAX_GROUPS)) if first.min() >= 0 and first.max() < _SMALL else None


def _as_keys(tag: Array | Text, argument: str) -> Keys:
    """`tag` has one axis."""
    if isinstance(tag, Text):
        codes, given = tag.codes, tag.words
    else:
        codes, firsts = _core.factorize(np.ascontiguousarray(tag))
        given = tag[firsts].tolist() if tag.dtype.kind not in "mM" else list(tag[firsts])
    are_keys = set(map(type, given)) in ({str}, {int})
    values: list[Any] = given if are_keys else list(map(_as_key, given))
    if argument == "cluster":  # No cluster is ever named, so 7 and "7" can simply be one.
        values = list(map(by_value, values))
    is_needed = argument != "id" and None in values
    if is_needed and (missing := np.array([v is None for v in values]).take(codes)).any():
        raise InputValueError(
            "missing",
            "{argument} has no value{at}.",
            "Fill it in, with a word such as 'unknown' if need be.",
            argument=argument,
            row=(int(missing.argmax()),),
        )
    positions = {value: at for at, value in enumerate(dict.fromkeys(values))}
    if len(positions) == len(values) and None not in positions:
        return Keys(codes, values)
    recoded = np.array([positions[value] for value in values], np.int32).take(codes)
    return Keys(recoded, ["" if value is None else value for value in positions])


def by_value(word: Any) -> Any:
    """The number that a text spells, unless other texts may mean other things by it.

    >>> [by_value(word) for word in ("7", "7.0", "007", "3.1", "3.10")]
    [7, 7, '007', 3.1, '3.10']
    """
    if not (isinstance(word, str) and (number := re.fullmatch(_NUMBER, word))):
        return word
    if number[2] is None:
        return int(number[1])
    return float(word) if repr(float(word)) == word else word


def check_distinct_names(groups: Collection[Key]) -> None:
    for key in (key for key in groups if not isinstance(key, str) and str(key) in groups):
        fact = "{argument} has both the number {key} and the text '{key}'."
        raise InputValueError("spelling", fact, "Use one or the other.", argument="by", key=key)


def check_group_count(count: int) -> None:
    if count > MOST_GROUPS:
        raise InputValueError(
            "too_many_groups",
            "{argument} has more than {limit:,} distinct values.",
            "Put numbers into ranges first. For ids of related samples, use {cluster}.",
            argument="by",
            limit=MOST_GROUPS,
        )


def _as_key(value: Any) -> Key | None:
    """A JSON value, or None for a missing one. Dates, ranges and the like become their text."""
    if isinstance(value, datetime.date) and not getattr(value, "tzinfo", None) and value == value:
        value = np.datetime64(value)
    if isinstance(value, np.datetime64) and not np.isnat(value):  # The same in any unit.
        return str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, np.timedelta64) and not np.isnat(value):
        return str(value)
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None) or value != value:
        return None
    if isinstance(value, float):
        return int(value) if value.is_integer() else value if abs(value) < np.inf else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return str.__str__(value)
    return value if type(value) in (bool, int) else str(value)


def check_saved_key(key: object) -> Key:
    if not isinstance(key, str | int | float) or key != key:
        raise TypeError(f"{key!r:.40} is no value of by or cluster")
    return key
