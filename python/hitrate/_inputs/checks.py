"""Check the value of one option, and reduce it to a plain JSON type."""

import math
import numbers
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import numpy as np

from hitrate import _core
from hitrate.errors import InputError, InputTypeError, InputValueError

Ties: TypeAlias = Literal["first", "optimistic"]
Scale: TypeAlias = Literal["logits", "probabilities"]
Integer: TypeAlias = int | np.integer[Any]
Label: TypeAlias = int | str
IgnoredIds: TypeAlias = Integer | Iterable[Integer] | None
IgnoredLabels: TypeAlias = Integer | str | Iterable[Integer | str] | None

_INT64_LIMIT = 2**63
_MOST_AXES = 64


def must(
    name: str, be: str, value: object, error: type[InputError] = InputValueError
) -> InputError:
    """The error for an option whose value is not what it must be."""
    return error(
        "option", "{argument} must {be}, not {value}.", argument=name, be=be, value=repr(value)
    )


def check_integer(value: object, name: str) -> int:
    if type(value) is int:
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise must(name, "be an integer", value, InputTypeError)
    return int(value)


def check_positive(value: object, name: str) -> int:
    number = check_integer(value, name)
    if number < 1:
        raise must(name, "be a positive integer", number)
    return number


def check_flag(value: object, name: str) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise must(name, "be True or False", value, InputTypeError)
    return bool(value)


def check_progress(progress: object) -> bool | None:
    return None if progress is None else check_flag(progress, "progress")


def check_axis(axis: object) -> int:
    number = check_integer(axis, "axis")
    if abs(number) > _MOST_AXES:
        raise must("axis", "be one of an array's axes", number)
    return number


def check_ks(k: object) -> tuple[int, ...]:
    """One k or several, sorted and without repeats."""
    if type(k) is int:
        return (check_positive(k, "k"),)
    ks = sorted({check_positive(each, "k") for each in _one_or_several(k)})
    if not ks:
        raise must("k", "be a positive integer, or several", k)
    return tuple(ks)


def check_ties(ties: object) -> Ties:
    if ties == "first":
        return "first"
    if ties == "optimistic":
        return "optimistic"
    raise must("ties", "be 'first' or 'optimistic'", ties)


def check_threshold(threshold: Any) -> float | None:
    if threshold is None:
        return None
    if not isinstance(threshold, numbers.Real):
        raise must("threshold", "be a number", threshold, InputTypeError)
    if not math.isfinite(threshold):
        raise must("threshold", "be finite", float(threshold))
    return float(threshold)


def check_scale(scores: object) -> Scale | None:
    scales: tuple[Scale, ...] = ("logits", "probabilities")
    if scores is None or (isinstance(scores, str) and scores in scales):
        return None if scores is None else scales[scales.index(scores)]
    shown = scores if isinstance(scores, str) else type(scores)
    raise must("scores", "be 'logits' or 'probabilities'", shown)


def check_bins(bins: object) -> int:
    number = check_integer(bins, "bins")
    if not 1 <= number <= _core.MAX_BINS:
        raise must("bins", f"be from 1 to {_core.MAX_BINS:,}", number)
    return number


def check_clip(clip: object) -> float | None:
    return None if clip is None else _check_share(clip, "clip", "1e-15")


def check_level(level: object) -> float:
    return _check_share(level, "level", "0.95")


def _check_share(value: Any, name: str, example: str) -> float:
    if not isinstance(value, numbers.Real):
        raise must(name, f"be a number such as {example}", value, InputTypeError)
    if not 0 < float(value) < 1:
        raise must(name, f"be between 0 and 1, such as {example}", value)
    return float(value)


def check_label(label: Any, name: str) -> Label:
    """One class as an option names it: a whole number or text."""
    if isinstance(label, str):
        return str.__str__(label)  # Plain text, also for a member of a text enum.
    if isinstance(label, bytes):
        return label.decode()
    if getattr(label, "shape", None) == ():  # NumPy's scalars, and tensors without axes.
        label = np.asarray(label.tolist() if hasattr(label, "tolist") else label).item()
    if not isinstance(label, numbers.Real):
        raise must(name, "hold whole numbers or text", label, InputTypeError)
    number: Any = label
    if not -_INT64_LIMIT < number < _INT64_LIMIT or number % 1:
        raise must(name, "hold whole numbers that fit 64 bits", label)
    return int(number)


def check_ignored_labels(ignore_class: object) -> tuple[Label, ...]:
    """Numbers, then text, each sorted, so that equal options compare equal."""
    if ignore_class is None:
        return ()
    labels = {check_label(each, "ignore_class") for each in _one_or_several(ignore_class)}
    return tuple(sorted(labels, key=lambda label: (isinstance(label, str), label)))


def check_ignored_ids(ignore_class: object) -> tuple[int, ...]:
    return tuple(check_integer(each, "ignore_class") for each in check_ignored_labels(ignore_class))


def _one_or_several(value: Any) -> Iterable[object]:
    if isinstance(value, np.ndarray):
        return list(value.ravel())
    is_one = isinstance(value, str | bytes) or getattr(value, "shape", None) == ()
    return value if isinstance(value, Iterable) and not is_one else [value]
