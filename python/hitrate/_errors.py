"""Add the likely fix to each refusal of the core, in the words of the API that was called."""

from typing import Any, NamedTuple, Self

from hitrate import _core
from hitrate._arrays import ACCEPTED
from hitrate._rule import Rule

Shape = tuple[int, ...]


class BadValueError(ValueError):
    """One bad value. The parts are kept so that a caller who passed a slice can restate them."""

    def __init__(self, argument: str, row: Shape, value: str, fault: str, fix: str) -> None:
        super().__init__(argument, row, value, fault, fix)
        self.argument, self.row, self.value, self.fault, self.fix = argument, row, value, fault, fix

    def __str__(self) -> str:
        place = f" at row {self.row[0] if len(self.row) == 1 else self.row}" if self.row else ""
        return f"{self.argument} has {self.value}{place}, {self.fault}. {self.fix}".rstrip()

    def restated(self, **parts: Any) -> Self:
        return type(self)(**{**vars(self), **parts})


class Vocabulary(NamedTuple):
    """What to use for each other form of input."""

    ids: str = "SparseCategoricalAccuracy"
    one_hot: str = "CategoricalAccuracy"
    binary: str = "BinaryAccuracy"
    predicted: str = "Accuracy"


class Given(NamedTuple):
    """The arguments, as far as a diagnosis needs them."""

    y_true: Shape
    y_pred: Shape
    integer_predictions: bool


def explain(refusal: _core.Refusal, rule: Rule, use: Vocabulary, given: Given) -> Exception:
    """The error to raise for `refusal`."""
    kind, fact, *bad_value = refusal.args
    if bad_value:
        argument, row, value = bad_value
        fix = _value_fix(kind, argument, rule, use)
        return BadValueError(argument, tuple(row), value, fact, fix)
    if kind == "dtype":
        return TypeError(f"{fact}. {ACCEPTED} Text labels work in hitrate.evaluate.")
    fix = ""
    if kind in ("shapes", "too_few_classes") or (kind == "axis" and not given.y_pred):
        fix = _shape_fix(rule, use, given)
    elif kind == "weight_shape":
        fix = "Pass a scalar, or an array that matches the rows' leading axes."
    elif kind == "too_many_for_confusion":
        fix = "Leave out confusion=True; the other figures do not need it."
    return ValueError(f"{fact}. {fix}".rstrip())


def _value_fix(kind: str, argument: str, rule: Rule, use: Vocabulary) -> str:
    by_class = rule.detail != "totals"
    match kind:
        case "not_an_id" if argument == "y_pred":
            return (
                "y_pred must hold predicted classes here. "
                f"For one score per row, use {use.binary}; for one per class, {use.ids}."
            )
        case "not_an_id" if rule.predictions == "scores":
            return f"For soft labels, one per class, use {use.one_hot}."
        case "out_of_range" | "unknown_class" | "negative_id" if argument == "y_true":
            listed = ", or list the classes in classes" if by_class else ""
            return f"If it marks rows to leave out, pass it as ignore_class{listed}."
        case "out_of_range" | "unknown_class" | "negative_id" | "id_too_large":
            return "List the classes in classes, or pass it as ignore_class if it marks no class."
        case "no_class":
            return "If such rows are padding, pass ignore_class=-1 or give them a weight of 0."
        case "not_zero_or_one":
            return (
                f"For class ids against predicted ids, use {use.predicted}; "
                "for vote counts, cast y_true to float."
            )
        case "multi_label":
            return f"For several labels per row, use {use.binary}."
        case "not_a_probability":
            return "For logits, pass threshold=0."
    return ""


def _shape_fix(rule: Rule, use: Vocabulary, given: Given) -> str:
    y_true, y_pred, integer_predictions = given
    if rule.predictions in ("classes", "ids", "binary"):
        if len(y_pred) > len(y_true) or y_pred[:-1] == y_true[:-1] != ():
            return f"For one score per class, use {use.ids}."
        return "Pass one prediction for each label."
    for_predictions = f"For predicted classes, use {use.predicted}."
    axis = rule.axis % len(y_pred) if y_pred else 0
    has_class_axis = len(y_pred) > 1 and y_pred[axis] > 1
    if has_class_axis and rule.labels == "one_hot" and _are_ids(y_true, y_pred, axis):
        return f"For class ids in y_true, use {use.ids}."
    if has_class_axis and rule.labels == "ids" and y_true == y_pred:
        also = f" {for_predictions}" if integer_predictions else ""
        return f"For one-hot labels, use {use.one_hot}.{also}"
    for other, length in enumerate(y_pred):
        if other != axis and length > 1 and len(y_pred) > 1 and _are_ids(y_true, y_pred, other):
            also = "" if rule.labels == "ids" else f" to {use.ids}"
            return f"If the classes are on axis {other} of y_pred, pass axis={other}{also}."
    if not has_class_axis or len(y_pred) < len(y_true):
        for_sigmoid = f"For one score per row (a sigmoid), use {use.binary}."
        fixes = [for_predictions, for_sigmoid]
        return " ".join(fixes if integer_predictions else reversed(fixes))
    return "Both must have the same rows, and one-hot labels one column for each score."


def _are_ids(y_true: Shape, y_pred: Shape, axis: int) -> bool:
    before, after = y_pred[:axis], y_pred[axis + 1 :]
    return y_true in (before + after, (*before, 1, *after))
