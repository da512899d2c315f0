"""What earlier releases saved must keep loading.

Each folder in stored/ holds the objects of `CASES`, after one update, as a release saved them.
Never write those files again: a new format gets a new folder.
"""

import json
import pickle
from functools import partial
from pathlib import Path

import pytest

import hitrate

STORED = Path(__file__).parent / "stored"

IDS, ONE_HOT = [0, 1, 2, 2], [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]]
SCORES = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.1, 0.2, 0.7], [0.6, 0.3, 0.1]]
RANKED = [[0, 1], [0, 1], [2, 1], [0, 1]]
BITS, LOGITS = [0, 1, 1, 1], [-1.0, 2.0, -3.0, 0.2]
WORDS, PREDICTED_WORDS = ["dog", "cat", "émeu", "?"], ["dog", "dog", "émeu", "cat"]
WEIGHTS = [0.1, 0.2, 0.3, 0.4]


def case(kind, batch, accuracy, **options):
    return partial(kind, **options), batch, accuracy


CASES = {
    "one-hot": case(hitrate.CategoricalAccuracy, (ONE_HOT, SCORES), 0.5, name="top"),
    "ids": case(hitrate.SparseCategoricalAccuracy, (IDS, SCORES, WEIGHTS), 0.5, ignore_class=1),
    "top-k": case(hitrate.TopKCategoricalAccuracy, (ONE_HOT, SCORES), 0.75, k=2, ties="optimistic"),
    "sorted ids": case(
        hitrate.SparseTopKCategoricalAccuracy, (IDS, RANKED), 0.75, k=2, from_sorted_ids=True
    ),
    "binary": case(hitrate.BinaryAccuracy, (BITS, LOGITS), 0.75, threshold=0, dtype="float32"),
    "predicted": case(hitrate.Accuracy, (IDS, [0, 0, 0, 0]), 0.25),
    "evaluator": case(hitrate.Evaluator, (IDS, SCORES, WEIGHTS), 0.4, k=(1, 2), classes=[*"abc"]),
    "evaluator of logits": case(hitrate.Evaluator, ([BITS], [LOGITS]), 0.75, threshold=0),
    "evaluator of ids": case(hitrate.Evaluator, (IDS, [0, 0, 5, 2]), 0.5, axis=None),
    "evaluator of text": case(
        hitrate.Evaluator, (WORDS, PREDICTED_WORDS), 2 / 3, ignore_class="?", confusion=True
    ),
}

pytestmark = pytest.mark.parametrize("folder", ["format-1", "format-2"])


def from_pickle(folder, name):
    return pickle.loads((STORED / folder / "counters.pickle").read_bytes())[name]


def from_json(folder, name):
    saved = json.loads((STORED / folder / "states.json").read_bytes())[name]
    counter = CASES[name][0].func.from_config(saved["config"])
    counter.load_state_dict(saved["state"])
    return counter


@pytest.mark.parametrize("load", [from_json, from_pickle])
@pytest.mark.parametrize("name", CASES)
def test_a_stored_state_loads_and_counts_on(folder, name, load):
    make, batch, accuracy = CASES[name]
    loaded, fresh = load(folder, name), make()
    result = loaded.result()
    assert getattr(result, "accuracy", result) == pytest.approx(accuracy)
    for counter in (fresh, fresh, loaded):
        counter.update_state(*batch)
    assert loaded.get_config() == fresh.get_config()
    theirs, ours = loaded.state_dict(), fresh.state_dict()
    for state in (theirs, ours):
        state["counts"].pop("checks_spellings", None)
        if name == "evaluator of logits":  # Its sequence was saved without the sums for samples.
            state["counts"] |= {"samples": None, "images": None}
    assert theirs == ours


def test_a_stored_report_and_comparison_load(folder):
    pytest.importorskip("numpy._core", reason="its arrays were pickled by NumPy 2")
    report, comparison = pickle.loads((STORED / folder / "results.pickle").read_bytes())
    fresh = hitrate.evaluate(WORDS, PREDICTED_WORDS, ignore_class="?", confusion=True)
    assert (report.to_dict(), str(report)) == (fresh.to_dict(), str(fresh))
    assert comparison == hitrate.Comparison(5, 1, 3, 1, ignored=2)


def test_classes_that_a_release_counted_apart_still_give_their_report(folder):
    state = json.loads((STORED / folder / "states.json").read_bytes())["evaluator of text"]["state"]
    state["counts"]["words"] = [word.replace("émeu", "Cat") for word in state["counts"]["words"]]
    evaluator = CASES["evaluator of text"][0]()
    evaluator.load_state_dict(state)
    if folder == "format-1":
        assert pickle.loads(pickle.dumps(evaluator)).result().classes == ["Cat", "cat", "dog"]
    else:
        with pytest.raises(ValueError, match="looks like"):
            evaluator.result()


def test_attributes_that_users_gave_a_result_are_kept(folder):
    pytest.importorskip("numpy._core", reason="its arrays were pickled by NumPy 2")
    for result in pickle.loads((STORED / folder / "results.pickle").read_bytes()):
        vars(result).update(format="csv", _note="mine")
        copy = pickle.loads(pickle.dumps(result))
        assert (copy.format, copy._note, str(copy)) == ("csv", "mine", str(result))
