"""Decide what the columns of a call's tables mean. Nothing here reads a row."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hitrate._inputs.classes import Classes
from hitrate._inputs.options import Options
from hitrate._inputs.text import value_of
from hitrate._tables import choice as choose
from hitrate._tables import lookalikes, matching
from hitrate._tables.request import Choice, Evidence, Request
from hitrate._tables.table import FLOAT_IDS_END, WRITTEN_NUMBER, Column
from hitrate.errors import InputValueError

_NO_VALUE = r"(?i)\W*|#\S+|n/?a|nan|null|none|<na>"
"""How people and spreadsheets write that a number is missing."""
_MOST_WORDS_AMONG_NUMBERS = 0.1
"""Classes such as 0 to 9 and A to Z are text. A few words among many numbers are slips."""


class Plan(NamedTuple):
    """Each table argument's columns, and the classes that they are in the order of."""

    choices: dict[str, Choice]
    classes: Classes | None


class Arrays(NamedTuple):
    """What is known of the arguments that are no tables.

    Attributes:
        widths: The length of the second axis, for each that has two axes.
        text: Whether any of them holds text.
    """

    widths: Mapping[str, int]
    text: bool = False


def make_plan(
    requests: Mapping[str, Request],
    options: Options,
    arrays: Arrays,
    reserved: Mapping[str, set[Any]],
    labels_seen: frozenset[int | str],
) -> Plan:
    """`reserved` has the keys of each table's id. `labels_seen` are some of the distinct labels."""
    taken = _taken(requests, reserved)
    choices = _choose_labels_and_weights(requests, options, arrays, taken)
    labels = choices["y_true"].columns if "y_true" in choices else []
    width = len(labels) if labels[1:] else arrays.widths.get("y_true")
    evidence = _evidence(requests.get("y_true"), labels, labels_seen, width, options.classes)

    models = [name for name in requests if name not in choices]
    for name in sorted(models, key=lambda name: requests[name].wanted is None):
        request = requests[name]
        choices[name] = _choose_predictions(request, taken[request.table], options, evidence, width)
    classes = options.classes
    if options.axis is not None and options.threshold is None and not options.ranked:
        classes = _match_classes(requests, choices, models, classes, evidence, arrays)
        if classes and not options.classes and classes.ids == tuple(range(1, len(classes) + 1)):
            seen = evidence.numbers - set(options.ignore) if width is None else frozenset()
            for name in (name for name in models if choices[name].columns[1:]):
                lookalikes.check_counted_from_1(requests[name], choices[name].columns, seen)
    elif labels[1:] and not matching.are_positions(requests["y_true"], labels):
        for name in (name for name in models if choices[name].columns[1:]):
            choices[name] = matching.follow_labels(requests[name], choices[name], labels)
    _settle_kinds(requests, choices, options._replace(classes=classes), evidence, arrays)
    return Plan({name: choices[name] for name in requests}, classes)


def choose_labels(
    requests: Mapping[str, Request],
    options: Options,
    arrays: Arrays,
    reserved: Mapping[str, set[Any]],
) -> list[Column]:
    """The columns that `make_plan` takes for the labels, which do not depend on `labels_seen`."""
    taken = _taken(requests, reserved)
    return _choose_labels_and_weights(requests, options, arrays, taken)["y_true"].columns


def _taken(
    requests: Mapping[str, Request], reserved: Mapping[str, set[Any]]
) -> dict[str, set[Any]]:
    return {request.table: set(reserved.get(request.table, ())) for request in requests.values()}


def distinct(values: Any) -> frozenset[int | str]:
    """The classes among some labels."""
    if values.dtype != object:
        values = np.unique(values) if values.dtype.kind in "biuf" else np.zeros(0)
        values = values[np.abs(values.astype(np.float64)) < 2**62].astype(np.int64)
    return frozenset(each for each in np.ravel(values).tolist() if isinstance(each, int | str))


def _choose_labels_and_weights(
    requests: Mapping[str, Request], options: Options, arrays: Arrays, taken: dict[str, set[Any]]
) -> dict[str, Choice]:
    """These go first, and the predictions get what they leave."""
    # Where each cell is a row, two frames of one width are read whole.
    widths = {name: each for name, each in arrays.widths.items() if name != "sample_weight"}
    labels, predicted_name = requests.get("y_true"), None
    for name, request in requests.items():
        if labels and name != "sample_weight" and request.table != labels.table:
            widths[name] = len(columns := choose.data_columns(request))
            predicted_name = columns[0].name if len(columns) == 1 and request.has_header else None
    cell_by_cell = options.axis is None or options.threshold is not None
    width = next(iter(widths.values()), None) if cell_by_cell else None

    choices = {}
    first = [requests[name] for name in ("y_true", "sample_weight") if name in requests]
    for request in sorted(first, key=lambda request: request.wanted is None):
        keys = taken[request.table]
        choices[request.argument] = chosen = (
            choose.choose_labels(request, keys, width, predicted_name)
            if request.argument == "y_true"
            else choose.choose_weights(request, keys)
        )
        # What is no more than an array may be scored against itself, as an array may.
        is_all = sum(not column.is_index for column in request.columns) == len(chosen.columns)
        is_bare = len(chosen.columns) > 1 if request.in_memory else not request.has_header
        if not (is_all and is_bare and (request.in_memory or len(chosen.columns) == 1)):
            keys |= {column.key for column in chosen.columns}
    return choices


def _evidence(
    request: Request | None,
    labels: Sequence[Column],
    seen: frozenset[int | str],
    width: int | None,
    classes: Classes | None,
) -> Evidence:
    if classes:
        return Evidence(frozenset(classes.names), len(classes))
    if request and labels[1:] and not matching.are_positions(request, labels):
        return Evidence(frozenset(matching.class_names(labels)), width)
    if width:
        return Evidence(width=width)
    return Evidence(seen | distinct(labels[0].sample) if labels else seen)


def _choose_predictions(
    request: Request, taken: set[Any], options: Options, evidence: Evidence, width: int | None
) -> Choice:
    if options.ranked:
        return choose.choose_ranked(request, taken)
    if options.threshold is not None:
        return choose.choose_binary(request, taken, width, options.classes)
    if options.axis is None:
        return choose.choose_predicted(request, taken, width)
    return choose.choose_scores(request, taken, evidence)


def _match_classes(
    requests: Mapping[str, Request],
    choices: dict[str, Choice],
    models: list[str],
    classes: Classes | None,
    evidence: Evidence,
    arrays: Arrays,
) -> Classes | None:
    """Put each matrix's columns in one order: the user's, or that of the first with names."""
    matrices = [name for name in models if choices[name].columns[1:]]
    has_scores = matrices or arrays.widths.keys() - {"y_true", "sample_weight"}
    has_scores = has_scores or [n for n in models if choices[n].columns[0].sample.ndim == 2]
    # Beside scores with more axes, several label columns are the ids of a sequence.
    matrices += (
        ["y_true"] if has_scores and "y_true" in choices and choices["y_true"].columns[1:] else []
    )
    is_named = {n: not matching.are_positions(requests[n], choices[n].columns) for n in matrices}
    for name in matrices:
        request, before = requests[name], choices[name]
        if classes:
            choices[name] = matching.follow(request, before, classes)
            continue
        choices[name], classes = matching.find_classes(request, before, evidence)
        one_hot = "y_true" in matrices or "y_true" in arrays.widths
        has_unnamed = not all(is_named.values()) or arrays.widths.keys() - {"sample_weight"}
        is_reordered = [c.key for c in choices[name].columns] != [c.key for c in before.columns]
        if one_hot and has_unnamed and is_reordered:
            raise request.refusal(
                "ambiguous",
                "{argument} has numbered columns that are out of order, and the columns that they "
                "are compared with have no names.",
                "Pass {classes} in the order of the columns without names.",
            )
    return classes


def _settle_kinds(
    requests: Mapping[str, Request],
    choices: dict[str, Choice],
    options: Options,
    evidence: Evidence,
    arrays: Arrays,
) -> None:
    """Say for each column whether it is read as text or as numbers, whatever its first rows are."""
    of_classes = {}
    for name, chosen in choices.items():
        _check_readable(requests[name], chosen.columns)
        is_one = len(chosen.columns) == 1 and (name == "y_true" or options.threshold is None)
        if name != "sample_weight" and (is_one or options.axis is None or options.ranked):
            of_classes[name] = chosen.columns
        else:  # Reading them as numbers will say where text stands among them.
            choices[name] = _as_kind(chosen, "fractions", instead_of="text")

    classes, columns = options.classes, [c for each in of_classes.values() for c in each]
    # Numbers are read as text where another column has numbers among its words.
    has_text = any(
        value_of(cell) is not None or cell in options.ignore
        for column in columns
        if column.kind == "text"
        for cell in column.sample.tolist()
    )
    if classes is None:
        # Words may be classes only where the predictions are classes too.
        all_classes = len(of_classes) == len(choices.keys() - {"sample_weight"}) > 1 or arrays.text
        cells = Counter(cell for c in columns if c.kind == "text" for cell in c.sample.tolist())
        # An array's words are not known yet, and may be the same.
        recurring = {cell for cell in cells if all_classes and cells[cell] + arrays.text > 1}
        for name, each in of_classes.items():
            if not requests[name].in_memory and _has_slips(each, options, recurring):
                choices[name], has_text = _as_kind(choices[name], "fractions", "text"), False
        as_text = [n for n in of_classes if has_text and all_classes and not requests[n].in_memory]
    else:
        beyond_floats = max(map(abs, classes.ids or [0])) >= FLOAT_IDS_END
        as_text = [
            name
            for name, each in of_classes.items()
            if not requests[name].in_memory
            and (
                beyond_floats or matching.names_numbers(classes, Evidence(distinct(each[0].sample)))
            )
        ]
        for name, each in of_classes.items():
            written = each[0].sample.tolist() if each[0].type == WRITTEN_NUMBER else ()
            if not set(map(str, written)).isdisjoint(classes.names):  # Classes such as "1.1".
                choices[name] = _as_kind(choices[name], "text", "fractions")
        if classes.from_columns and "y_true" not in as_text and evidence.numbers:
            _check_positions(requests, choices, classes, evidence)
    for name in as_text:
        choices[name] = _as_kind(choices[name], "text", "whole")
    for name, chosen in choices.items():
        if chosen.columns[1:] and any(column.kind == "text" for column in chosen.columns):
            choices[name] = _as_kind(chosen, "text", "whole")
        first, *others = chosen.columns
        if "y_true" in choices and name in of_classes and not others and first.kind != "lists":
            choices[name] = chosen._replace(columns=[first._replace(is_class=True)])


def _has_slips(columns: Sequence[Column], options: Options, recurring: set[str]) -> bool:
    """Whether the words in columns of numbers are mistakes, which reading them as numbers finds."""
    cells = [cell for c in columns if c.kind == "text" for cell in c.sample.tolist() if cell]
    words = [cell for cell in cells if value_of(cell) is None and cell not in options.ignore]
    if not 0 < len(words) < sum(len(column.sample) for column in columns if column.kind == "text"):
        return False
    has_numbers = any(value_of(cell) is not None and cell[-1].isdigit() for cell in cells)
    return has_numbers and (
        recurring.isdisjoint(words)
        or len(words) < _MOST_WORDS_AMONG_NUMBERS * len(cells)
        or all(re.fullmatch(_NO_VALUE, word) for word in words)
    )


def _check_positions(
    requests: Mapping[str, Request],
    choices: dict[str, Choice],
    classes: Classes,
    evidence: Evidence,
) -> None:
    """Integer labels cannot be positions among columns of which some are named as other numbers."""
    if classes.has_misplaced_digits:
        name = next(name for name, chosen in choices.items() if chosen.columns[1:])
        raise matching.partial_match(
            requests[name], choices[name].columns, sorted(evidence.numbers)
        )


def _check_readable(request: Request, columns: Sequence[Column]) -> None:
    for column in columns:
        if column.kind == "other":
            raise _unreadable(request, column, "has the type {type}", "Use numbers, text or lists.")
        if column.kind == "lists" and len(columns) > 1:
            raise _unreadable(
                request, column, "holds lists, beside other columns", "Name only one."
            )


def _unreadable(request: Request, column: Column, fault: str, fix: str) -> InputValueError:
    fact = "{table} has a column {column!r} that " + fault + "."
    return request.refusal("columns", fact, fix, column=column.name, type=column.type)


def _as_kind(choice: Choice, kind: Any, instead_of: str) -> Choice:
    columns = [c._replace(kind=kind) if c.kind == instead_of else c for c in choice.columns]
    return choice._replace(columns=columns)
