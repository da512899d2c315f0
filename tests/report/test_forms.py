"""Every way to write the same rows gives the report of plain ids against plain scores."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hitrate import compare, evaluate

FIGURES = (
    *("count", "hits", "ignored", "accuracy", "balanced_accuracy", "macro_f1", "mean_iou"),
    *("support", "recall", "precision", "f1", "iou", "confusion"),
)
NUMBERS, NAMES = [7, -1, 3, 12], ["ant", "bee", "cat", "émeu"]
VOID = -1
"""The position that stands for a label outside the classes."""

# How labels are spelled: the `classes` option, each position's label, and the void label.
SPELLINGS = {
    "ids": (None, [0, 1, 2, 3], -100),
    "numbers": (NUMBERS, NUMBERS, 255),
    "positions": (NAMES, [0, 1, 2, 3], 255),
    "text": (NAMES, NAMES, "void"),
    "found text": (None, NAMES, "void"),
}
FORMS = ("scores", "one-hot", "predicted", "threshold")
CONTAINERS = ("numpy", "list", "pandas", "polars", "channels last", "channels first")
IGNORED = {"none": [], "inside": [1], "outside": [VOID], "both": [1, VOID]}


def exists(form, spelling):
    if form == "one-hot":
        return spelling in ("ids", "positions")
    return form == "predicted" or spelling != "found text"


def contained(array, container):
    if container == "list":
        return array.tolist()
    if container in ("pandas", "polars"):
        library = pytest.importorskip(container)
        return library.Series(array) if array.ndim == 1 else library.DataFrame(array)
    if container == "numpy":
        return array
    images = array.reshape(6, 4, 5, *array.shape[1:])
    return np.moveaxis(images, 3, 1) if container == "channels first" and array.ndim > 1 else images


def written_as(form, spelling, container, labels, scores, ignored):
    """The arguments and the options that say `labels` against `scores` in another way."""
    size = scores.shape[1]
    classes, spelled, void = SPELLINGS[spelling]
    spelled = np.array([*spelled[:size], -1 if form == "one-hot" else void])
    options = {"classes": classes and classes[:size], "ignore_class": spelled[ignored]}
    y_true, y_pred = spelled[labels], scores
    if form == "one-hot":
        y_true = np.eye(size + 1, size)[labels]
    if form == "predicted":
        y_pred, options["axis"] = spelled[scores.argmax(1)], None
    elif form == "threshold":
        y_pred, options["threshold"] = scores[:, 1] - scores[:, 0], 0
    elif container == "channels first":
        options["axis"] = 1
    return contained(y_true, container), contained(y_pred, container), options


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("form", "spelling"), [pair for pair in itertools.product(FORMS, SPELLINGS) if exists(*pair)]
)
def test_every_combination_of_options(form, spelling, container):
    rng = np.random.default_rng(0)
    size = 2 if form == "threshold" else 4
    for ignored, weighting in itertools.product(IGNORED.values(), ("none", "amounts", "mask")):
        if spelling == "found text" and 1 in ignored:
            continue  # An ignored word is no class, which test_text_labels.py covers.
        labels = rng.integers(VOID if VOID in ignored else 0, size, 120)
        scores = rng.normal(size=(120, size))
        weights = {"amounts": rng.random(120), "mask": rng.random(120) < 0.8}.get(weighting)
        plain = evaluate(labels, scores, weights, ignore_class=ignored, confusion=True)

        y_true, y_pred, options = written_as(form, spelling, container, labels, scores, ignored)
        given_weights = None if weights is None else contained(weights, container)
        report = evaluate(y_true, y_pred, given_weights, confusion=True, **options)

        case = f"ignoring {ignored} with {weighting} for weights"
        for name in FIGURES:
            found, expected = getattr(report, name), getattr(plain, name)
            assert_allclose(found, expected, rtol=1e-12, err_msg=f"{name}, {case}")
        named = NAMES[:size] if spelling == "found text" else options["classes"]
        assert list(report.classes) == (named or list(range(size))), case
        assert report.independent == ("channels" not in container)
        if weights is None:
            same = compare(y_true, y_pred, y_pred, **options)
            assert (same.both, same.count, same.ignored) == (plain.hits, plain.count, plain.ignored)


def test_a_weight_for_each_image_covers_its_pixels():
    rng = np.random.default_rng(1)
    labels, scores = rng.integers(3, size=(4, 4, 4)), rng.normal(size=(4, 3, 4, 4))
    weights = np.array([0, 1, 2.5, 4])
    report = evaluate(labels, scores, weights, axis=1)
    assert_allclose(report.support, np.bincount(labels.ravel(), weights.repeat(16)))
    assert report.ignored == 16


@pytest.mark.parametrize(
    ("y_true", "y_pred", "options", "message"),
    [
        ([[0, 1], [1, 1]], [[0, 1], [0, 1]], {}, "axis=None"),
        ([0, 1], [0.2, 0.9], {}, "threshold"),
        ([0, 1], [[0.2], [0.9]], {}, "threshold"),
        ([0, 1], [0, 1], {"k": 2}, "score for each class"),
        ([0, 1], [[0.2, 0.8]] * 2, {"classes": list("abc")}, "3 classes|classes.* 3"),
        ([1, 5], [[0.2, 0.8]] * 2, {"classes": [1, 2]}, "5 at row 1"),
        ([0, 1], [0.2, 0.9], {"threshold": 0.5, "classes": list("abc")}, "must be two"),
    ],
)
def test_arguments_that_do_not_fit_their_options_are_refused(y_true, y_pred, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(y_true, y_pred, **options)
