"""Check the options that users pass, and reduce them to plain JSON types."""

import math
import numbers
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import numpy as np

Ties: TypeAlias = Literal["first", "optimistic"]
Integer: TypeAlias = int | np.integer[Any]
IgnoredIds: TypeAlias = Integer | Iterable[Integer] | None
IgnoredLabels: TypeAlias = Integer | str | Iterable[Integer | str] | None

_INT64_LIMIT = 2**63


def check_integer(value: object, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    return int(value)


def check_positive(value: object, name: str) -> int:
    number = check_integer(value, name)
    if number < 1:
        raise ValueError(f"{name} must be a positive integer, not {number}.")
    return number


def check_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_axis(axis: object) -> int:
    number = check_integer(axis, "axis")
    if abs(number) > 64:
        raise ValueError(f"axis is {number}, but no array has that many axes.")
    return number


def check_ks(k: object) -> list[int]:
    """One k or several, sorted and without repeats."""
    ks = sorted({check_positive(each, "k") for each in _one_or_several(k)})
    if not ks:
        raise ValueError("k is empty. Pass a positive integer, or several.")
    return ks


def check_ties(ties: object) -> Ties:
    if ties == "first":
        return "first"
    if ties == "optimistic":
        return "optimistic"
    raise ValueError(f"ties must be 'first' or 'optimistic', not {ties!r}.")


def check_threshold(threshold: Any) -> float | None:
    if threshold is None:
        return None
    if not isinstance(threshold, numbers.Real):
        raise TypeError(f"threshold must be a number, not {threshold!r}.")
    if not math.isfinite(threshold):
        raise ValueError(f"threshold must be finite, not {threshold}.")
    return float(threshold)


def check_label(label: Any, name: str) -> int | str:
    """One class as an option names it: a whole number or text."""
    if isinstance(label, str):
        return str.__str__(label)  # Plain text, also for a member of a text enum.
    if isinstance(label, bytes):
        return label.decode()
    if not isinstance(label, numbers.Real | np.bool_):
        raise TypeError(f"{name} must hold whole numbers or text, not {label!r}.")
    if not -_INT64_LIMIT < np.asarray(label).item() < _INT64_LIMIT or label % 1:
        raise ValueError(f"{name} holds {label}, which is not a whole number that fits 64 bits.")
    return int(np.asarray(label).item())


def check_ignored_labels(ignore_class: object) -> list[int | str]:
    """Numbers, then text, each sorted, so that equal options compare equal."""
    if ignore_class is None:
        return []
    labels = {check_label(each, "ignore_class") for each in _one_or_several(ignore_class)}
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def check_ignored_ids(ignore_class: object) -> list[int]:
    return [check_integer(each, "ignore_class") for each in check_ignored_labels(ignore_class)]


def check_classes(classes: object) -> list[int | str] | None:
    if classes is None:
        return None
    if isinstance(classes, str | bytes | set | frozenset | dict) or not isinstance(
        classes, Iterable
    ):
        raise TypeError(
            "classes must list each column's class in order, like ['cat', 'dog'] or range(10), "
            f"not be of type {type(classes).__name__}."
        )
    labels = [check_label(each, "classes") for each in classes]
    if not labels:
        raise ValueError("classes is empty. List each column's class, or leave it out.")
    if len({type(label) for label in labels}) > 1:
        raise TypeError("classes mixes numbers and text. Use one or the other.")
    seen: set[int | str] = set()
    for label in labels:
        if label in seen:
            raise ValueError(f"classes holds {label!r} more than once.")
        seen.add(label)
    return labels


def _one_or_several(value: Any) -> Iterable[object]:
    if isinstance(value, np.ndarray):
        return list(value.ravel())
    return value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
