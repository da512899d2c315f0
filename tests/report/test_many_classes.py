"""A vocabulary's worth of classes, and the limit on a confusion matrix."""

import json
import subprocess
import sys

import numpy as np
import pytest

from hitrate import Evaluator, evaluate

VOCABULARY = 128_000
LIMIT = 16_384

# A process of its own, since Python's tracemalloc does not see the core's memory.
GROWTH_OF_PEAK_MEMORY = f"""
import resource, numpy as np, hitrate
labels = np.arange(4_000_000, dtype=np.int32) % {VOCABULARY}
predictions = np.random.default_rng(0).integers({VOCABULARY}, size=len(labels), dtype=np.int32)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
hitrate.set_num_threads(2)
str(hitrate.evaluate(labels, predictions))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB on Linux")
def test_memory_grows_with_the_classes_and_not_with_their_pairs():
    growth = int(subprocess.check_output([sys.executable, "-c", GROWTH_OF_PEAK_MEMORY])) * 1024
    assert growth < 400 * VOCABULARY


def test_a_small_batch_leaves_a_small_state():
    scores = np.zeros((3, VOCABULARY), np.float16)
    scores[:, -1] = 1
    evaluator = Evaluator(k=(1, 5))
    report = evaluator([VOCABULARY - 1, 2, 77], scores)
    assert report.top_k == {1: 1 / 3, 5: 2 / 3}
    assert (len(report.recall), report.recall[-1], report.precision[-1]) == (VOCABULARY, 1, 1 / 3)
    assert len(json.dumps(evaluator.state_dict())) < 2000


def test_the_largest_confusion_matrix_names_its_mistakes():
    report = evaluate([LIMIT - 1, 0], [5, 0], confusion=True)
    assert report.most_confused() == [(LIMIT - 1, 5, 1)]


@pytest.mark.parametrize(
    ("y_true", "y_pred", "classes"),
    [
        ([0], np.zeros((1, LIMIT + 1)), None),
        ([LIMIT], [0], None),
        ([0], [LIMIT], None),
        ([0], [0], range(LIMIT + 1)),
        (np.arange(LIMIT + 1).astype(str), np.full(LIMIT + 1, "0"), None),
    ],
)
def test_a_larger_confusion_matrix_is_refused(y_true, y_pred, classes):
    with pytest.raises(ValueError, match="confusion=True"):
        evaluate(y_true, y_pred, classes=classes, confusion=True)


def test_words_that_outgrow_the_confusion_matrix_over_batches_are_refused():
    evaluator, words = Evaluator(confusion=True), np.arange(LIMIT).astype(str)
    evaluator.update_state(words, words)
    with pytest.raises(ValueError, match="confusion=True"):
        evaluator.update_state(["one more"], ["0"])
    assert evaluator.result().count == LIMIT


@pytest.mark.parametrize("weight", [None, 0.5])
def test_ids_that_rise_through_the_rows_keep_their_counts(weight):
    # Class 7 has more rows than 16 bits count, and each third row predicts a lower class.
    labels = np.concatenate([np.full(150_000, 7), np.arange(300_000)])
    predicted = np.where(np.arange(len(labels)) % 3, labels, labels // 2)
    report, hit = evaluate(labels, predicted, weight), labels == predicted
    for found, ids in (
        (report.support, labels),
        (report.predicted, predicted),
        (report.correct, labels[hit]),
    ):
        np.testing.assert_array_equal(found, np.bincount(ids) * (weight or 1))
