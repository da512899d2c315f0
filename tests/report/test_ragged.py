"""Lists of sequences or masks of unequal size."""

import numpy as np
import pandas as pd
import pytest

import hitrate
from hitrate import InputError, compare, evaluate, per_row, rank

LENGTHS = [5, 1, 0, 9, 5, 1, 3]
_random = np.random.default_rng(0)
LABELS, PREDICTED = _random.integers(4, size=(2, 7, 9))
LOGITS, WEIGHTS = _random.normal(size=(7, 9, 4)), _random.exponential(size=(7, 9))
PADDED = np.where(np.arange(9) < np.array(LENGTHS)[:, None], LABELS, -1)
SCORES, SERIES = pd.DataFrame({"p_1": [0.1, 0.9], "p_0": [0.9, 0.1]}), pd.Series([0, 1])
WORDS = np.array(["O", "B-PER", "I-PER", "B-LOC"])


def cut(array):
    return [sample[:length] for sample, length in zip(array, LENGTHS, strict=True)]


def as_lists(array):
    return [sample.tolist() for sample in cut(array)]


def figures(result):
    return {k: v for k, v in result.to_dict(flat=True).items() if not k.endswith("ignored")}


@pytest.mark.parametrize("form", [cut, as_lists, lambda array: np.array(cut(array), object)])
@pytest.mark.parametrize("weights", [None, 2.0, WEIGHTS[:, 0], WEIGHTS])
def test_sequences_give_the_figures_of_padded_ones(form, weights):
    own = form(weights) if np.ndim(weights) == 2 else weights
    tags = {"by": list("aababba"), "cluster": [0, 1, 2, 3, 0, 1, 2]}
    for y_pred, options in ((PREDICTED, {}), (LOGITS, {"scores": "logits", "k": (1, 2)})):
        axis = None if y_pred is PREDICTED else -1
        padded = evaluate(PADDED, y_pred, weights, axis=axis, ignore_class=-1, **options, **tags)
        ragged = evaluate(form(LABELS), form(y_pred), own, **options, **tags)
        assert figures(ragged) == pytest.approx(figures(padded))


def test_a_taggers_words():
    report = evaluate(as_lists(WORDS[LABELS]), as_lists(WORDS[PREDICTED]))
    padded = evaluate(PADDED, PREDICTED, axis=None, ignore_class=-1)
    assert (report.classes, report.samples) == (sorted(WORDS), 6)
    assert figures(report) == pytest.approx(figures(padded))
    assert hitrate.accuracy(cut(LABELS), cut(PREDICTED)) == padded.accuracy


def test_masks_and_their_scores():
    masks = [_random.integers(3, size=size) for size in ((4, 5), (600, 500), (1, 1), (4, 5))]
    scores = [_random.normal(size=(3, *mask.shape)) for mask in masks]
    predicted = [each.argmax(0) for each in scores]
    report = evaluate(masks, scores, axis=1)
    flat = evaluate(*(np.concatenate([x.ravel() for x in each]) for each in (masks, predicted)))
    assert (report.mean_iou, report.samples) == (flat.mean_iou, 4)
    assert evaluate(masks, predicted).to_dict() == report.to_dict()
    assert "mean IoU" in str(report)


def test_several_models_and_each_row():
    padded = compare(PADDED, LOGITS, -LOGITS, ignore_class=-1, scores="logits")
    ragged = compare(cut(LABELS), cut(LOGITS), cut(-LOGITS), scores="logits")
    assert figures(ragged) == pytest.approx(figures(padded))
    assert compare(None, cut(LOGITS), cut(-LOGITS), scores="logits").kl == pytest.approx(padded.kl)
    ranking = rank(cut(LABELS), {"a": cut(LOGITS), "b": cut(-LOGITS)})
    assert ranking.p_value("a", "b") == pytest.approx(padded.p_value)
    rows, whole = (per_row(f(LABELS), f(LOGITS), scores="logits") for f in (cut, np.array))
    assert [each.tolist() for each in rows.loss] == as_lists(whole.loss)
    assert [each.tolist() for each in per_row(cut(LABELS), cut(PREDICTED)).prediction] == as_lists(
        PREDICTED
    )


@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [
        (
            [[0, 1], [1]],
            [[0], [1, 1]],
            r"In sample 0, y_true has shape \(2,\) and y_pred .* \(1,\)",
        ),
        ([[0, 1], []], [[0, 1], [1]], "sample 1"),
        ([[0, 1], [1]], [[0, 1]], "y_true has 2 samples, and y_pred has 1"),
        ([[0, 1], [1], [0, -3]], [[0, 1], [1], [0, 0]], r"-3 at row \(2, 1\)"),
        ([[0, 1], [1]], [[0, 1], [1, 1]], "In sample 1"),
        ([[0, 1], [1]], [np.ones((2, 4)), np.ones((1, 5))], "4 score columns before"),
        ([np.ones((2, 3), int), np.ones((2, 4), int)], [np.ones((5, 2, 3))] * 2, "axis=1"),
        ([[0, 1], [0]], [SCORES, SCORES[:1]], "list of DataFrames"),
        ([[0, 1], [0, 1]], [SCORES, SCORES], "list of DataFrames"),
        ([SERIES, SERIES[:1]], [SERIES[::-1], SERIES[:1]], "In sample 0, .* different orders"),
        ([0, 1], [[0.1, 0.9], [0.3]], "y_pred is ragged"),
    ],
)
def test_refusals(y_true, y_pred, message):
    with pytest.raises(InputError, match=message):
        evaluate(y_true, y_pred)
