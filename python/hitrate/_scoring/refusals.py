"""Turn the core's refusals into errors, each with the fixes that are likely to apply.

A fix says when it applies, and the likeliest comes first.
"""

from typing import Any, NamedTuple

from hitrate import _core
from hitrate._inputs.arrays import wrong_dtype
from hitrate._inputs.dtypes import Shape
from hitrate._inputs.options import too_many_for_confusion
from hitrate._scoring.rule import ONE_PER_ROW, Rule
from hitrate.errors import InputError, InputValueError

BAD_VALUE = "{argument} has {value}{at}, {fault}."

_FACTS = {
    "axis": "{y_pred} of shape {pred_shape} has no class axis {number}.",
    "shapes": "{y_true} of shape {true_shape} does not fit {y_pred} of shape {pred_shape}.",
    "weight_shape": "{sample_weight} of shape {weight_shape} does not fit rows of shape {rows}.",
    "too_few_classes": (
        "{y_pred} of shape {pred_shape} has {few} to choose a class from "
        "({y_true} has shape {true_shape})."
    ),
    "too_many_classes": "{y_pred} has {columns} columns, and the limit is {limit}.",
    "class_count": "{y_pred} has scores for {columns} classes, but {classes} lists {count}.",
    "setting": "{cause}",
}
_SWAP = "If {y_true} holds the scores, swap the two: the labels come first."


class Given(NamedTuple):
    """The arguments, as far as a diagnosis needs them."""

    y_true: Shape = ()
    y_pred: Shape = ()
    sample_weight: Shape | None = None
    integer_predictions: bool = False


def explain(
    refusal: _core.Refusal, rule: Rule | None = None, given: Given | None = None
) -> InputError:
    """The error to raise for `refusal`."""
    (kind, reported), given = refusal.args, given or Given()
    # Templates keep the names `axis` and `classes` for the options.
    details = {{"axis": "number", "classes": "count"}.get(n, n): v for n, v in reported.items()}
    details.pop("model", None)
    if kind == "dtype":
        return wrong_dtype(**details, also="Text labels work in hitrate.evaluate.")
    if kind == "too_many_for_confusion":
        return too_many_for_confusion(details["count"])
    if kind in _core.FAULTS:
        details["row"] = tuple(details["row"])
        return InputValueError(kind, BAD_VALUE, value_fix(kind, details, rule), **details)

    details |= {"true_shape": given.y_true, "pred_shape": given.y_pred}
    argument, fix = "y_pred" if kind in _FACTS and kind != "setting" else None, ""
    if kind == "weight_shape":
        argument, fix = "sample_weight", "Pass a scalar, or an array that matches the leading axes."
        details |= {"weight_shape": given.sample_weight, "rows": tuple(details["rows"])}
    elif rule and (kind in ("shapes", "too_few_classes") or (kind == "axis" and not given.y_pred)):
        fix, details["other_axis"] = _shape_fix(rule, given)
        details["few"] = "only one column" if details.get("columns") else "no columns"
    fact = _FACTS.get(kind, "The counts cannot be made: {cause}.")
    return InputValueError(kind, fact, fix, argument=argument, **details)


def value_fix(kind: str, details: dict[str, Any], rule: Rule | None) -> str:
    """What to do about a bad value, of which `details` may tell only the argument."""
    in_labels = details["argument"] == "y_true"
    match kind:
        case "not_an_id" if in_labels:
            soft = "For soft labels, one per class, use {use_one_hot}."
            return f"{_SWAP} {soft}" if rule and rule.predictions == "scores" else _SWAP
        case "not_an_id":
            return (
                "{y_pred} must hold predicted classes here. "
                "For one score per row, use {use_binary}; for one per class, {use_ids}."
            )
        case "out_of_range" if in_labels:
            is_binary = rule is not None and rule.predictions == "binary"
            more = " If {y_pred} holds predicted classes, use {use_predicted}." * is_binary
            return _other_numbering(details) + _unless_a_class(in_labels) + more
        case "unknown_class":
            return "If it is a class, add it to {classes}. " + _unless_a_class(in_labels)
        case "out_of_range" | "negative_id" | "id_too_large":
            return _unless_a_class(in_labels) + " If it is a class, list all of them in {classes}."
        case "no_class":
            return "If such rows are padding, pass {ignore_class:-1} or give them a weight of 0."
        case "not_zero_or_one":
            return (
                "For class ids against predicted ids, use {use_predicted}; "
                "for vote counts, cast {y_true} to float."
            )
        case "multi_label":
            return "For several labels per row, use {use_binary}."
        case "not_a_probability":
            return "For logits, pass {threshold:0}."
        case "not_a_distribution":
            return (
                "For logits or log-probabilities, pass {scores:logits}. If each class has a "
                "sigmoid of its own, or a class is missing, leave out {scores}."
            )
        case "soft_label":
            return "Pass class ids, without any smoothing, or leave out {scores}."
        case "not_a_hit" | "ignored_by_one":
            return "Pass 1 for a hit, 0 for a miss, and NaN for a row that every model ignores."
    return ""


def _unless_a_class(in_labels: bool) -> str:
    marks = "rows to leave out" if in_labels else "the lack of a prediction"
    return f"If it marks {marks}, pass it as {{ignore_class}}."


def _other_numbering(details: dict[str, Any]) -> str:
    """Ignoring a label that is a real class would give a number, and the wrong one."""
    if "count" not in details:
        return ""
    value = float(details["value"])
    if value == details["count"]:
        return "If the labels count from 1, pass {classes_from_1:{count}}. "
    if (value, details["count"]) == (-1, 2):
        return "If the labels are -1 and 1, pass {two_signs}. "
    return ""


def _shape_fix(rule: Rule, given: Given) -> tuple[str, int | None]:
    """The fix, and the class axis that it proposes, if any."""
    y_true, y_pred, _, integer_predictions = given
    if len(y_true) > 1 and y_true[-1] > 1 and y_pred in (y_true[:-1], (*y_true[:-1], 1)):
        one_hot = (
            "If it is one-hot and {y_pred} holds classes, take its argmax and use {use_predicted}."
        )
        return f"{_SWAP} {one_hot}", None
    if rule.predictions in ONE_PER_ROW:
        return _fix_for_one_per_row(rule, y_true, y_pred), None
    if rule.predictions == "ranked":
        return "With {ranked}, each label needs a row of classes, from best to worst.", None

    for_predictions = "For predicted classes, use {use_predicted}."
    axis = rule.axis % len(y_pred) if y_pred else 0
    has_class_axis = len(y_pred) > 1 and y_pred[axis] > 1
    if has_class_axis and rule.labels == "one_hot" and _are_ids(y_true, y_pred, axis):
        return "For class ids in {y_true}, use {use_ids}.", None
    if has_class_axis and rule.labels == "ids" and y_true == y_pred:
        also = f" {for_predictions}" if integer_predictions else ""
        return "For one-hot labels, use {use_one_hot}." + also, None
    for other in (*range(1, len(y_pred)), 0) if len(y_pred) > 1 else ():  # 0 is usually the batch.
        if other != axis and y_pred[other] > 1 and _are_ids(y_true, y_pred, other):
            fix = "If the classes are on axis {other_axis} of {y_pred}, pass {axis:{other_axis}}"
            return fix + ("." if rule.labels == "ids" else " to {use_ids}."), other
    if not has_class_axis or len(y_pred) < len(y_true):
        fixes = [for_predictions, "For one score per row (a sigmoid), use {use_binary}."]
        return " ".join(fixes if integer_predictions else reversed(fixes)), None
    return "Both must have the same rows, and one-hot labels one column for each score.", None


def _fix_for_one_per_row(rule: Rule, y_true: Shape, y_pred: Shape) -> str:
    if len(y_pred) <= len(y_true) and not y_pred[:-1] == y_true[:-1] != ():
        return "Pass one prediction for each label."
    per_class = "For one score per class, {use_scores}."
    if rule.predictions == "binary" and y_pred[1:] == (2,):
        second = "If the second column is the positive class's, pass {last_column:{y_pred}}."
        return f"{second} {per_class}"
    return per_class


def _are_ids(y_true: Shape, y_pred: Shape, axis: int) -> bool:
    before, after = y_pred[:axis], y_pred[axis + 1 :]
    return y_true in (before + after, (*before, 1, *after))
