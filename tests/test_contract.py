"""What every metric and `Evaluator` promises about its state."""

import copy
import json
import pickle
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import hitrate

ROWS = 600
_rng = np.random.default_rng(0)
IDS, PREDICTED = _rng.integers(6, size=(2, ROWS))
SCORES = _rng.integers(4, size=(ROWS, 6)).astype(np.float32)  # Few values, so that many tie.
SCORES[::50, 2] = np.nan
ONE_HOT, RANKED = np.eye(6)[IDS], np.argsort(_rng.random((ROWS, 6)))
BITS, CHANCES = IDS % 2, _rng.random(ROWS)
WORDS = np.array(["fig", "date", "apple", "elder", "cherry", "banana"])
WEIGHTS = _rng.exponential(size=ROWS) * (_rng.random(ROWS) < 0.9)
SEQUENCES = np.where(_rng.random((ROWS, 5)) < 0.2, -1, _rng.integers(6, size=(ROWS, 5)))
LOGITS = _rng.normal(size=(ROWS, 5, 6)).astype(np.float32)
BY, CLUSTER = WORDS[_rng.integers(3, size=ROWS)], _rng.integers(40, size=ROWS)


class Subject(NamedTuple):
    make: Callable
    y_true: np.ndarray
    y_pred: np.ndarray
    tags: dict

    def fed(self, rows=slice(None), weights=None, into=None):
        counter = self.make() if into is None else into
        weights = None if weights is None else weights[rows]
        counter.update_state(self.y_true[rows], self.y_pred[rows], weights, **self.tags_of(rows))
        return counter

    def tags_of(self, rows):
        return {name: tag[rows] for name, tag in self.tags.items()}


def subject(kind, y_true, y_pred, **options):
    name = " ".join([kind.__name__, y_pred.dtype.name, *options])
    tags = {name: options.pop(name) for name in ("by", "cluster") if name in options}
    return pytest.param(Subject(partial(kind, **options), y_true, y_pred, tags), id=name)


pytestmark = pytest.mark.parametrize(
    "subject",
    [
        subject(hitrate.CategoricalAccuracy, ONE_HOT, SCORES, name="top", dtype="float64"),
        subject(hitrate.SparseCategoricalAccuracy, IDS, SCORES, ignore_class=3),
        subject(hitrate.TopKCategoricalAccuracy, ONE_HOT, SCORES, k=2, ties="optimistic"),
        subject(hitrate.SparseTopKCategoricalAccuracy, IDS, SCORES, k=3),
        subject(hitrate.SparseTopKCategoricalAccuracy, IDS, RANKED, k=2, from_sorted_ids=True),
        subject(hitrate.BinaryAccuracy, BITS, CHANCES),
        subject(hitrate.Accuracy, IDS, PREDICTED),
        subject(hitrate.Evaluator, IDS, SCORES, k=(1, 3), ignore_class=3),
        subject(hitrate.Evaluator, ONE_HOT, SCORES, confusion=True),
        subject(hitrate.Evaluator, WORDS[IDS], SCORES, classes=WORDS),
        subject(hitrate.Evaluator, IDS, PREDICTED, axis=None, confusion=True),
        subject(hitrate.Evaluator, WORDS[IDS], WORDS[PREDICTED], ignore_class="fig"),
        subject(hitrate.Evaluator, WORDS[IDS], WORDS[PREDICTED], confusion=True),
        subject(hitrate.Evaluator, 2 * BITS - 1, CHANCES, threshold=0.3, classes=[-1, 1]),
        subject(hitrate.Evaluator, IDS, LOGITS[:, 0], scores="logits", bins=4, by=BY),
        subject(hitrate.Evaluator, BITS, CHANCES, threshold=0.5, scores="probabilities", clip=0.1),
        subject(hitrate.Evaluator, WORDS[IDS], WORDS[PREDICTED], by=BITS, cluster=CLUSTER),
        subject(hitrate.Evaluator, SEQUENCES, LOGITS, k=(1, 2), ignore_class=-1, by=BY),
        subject(
            hitrate.Evaluator, SEQUENCES, LOGITS, ignore_class=-1, scores="logits", cluster=CLUSTER
        ),
    ],
)
with_and_without_weights = pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["", "weighted"])


def leaves(value, path=()):
    """Each plain value in nested dicts and lists, under its path."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key)).items()}


def figures(counter):
    if isinstance(counter, hitrate.Evaluator):
        return leaves(counter.result().to_dict())
    return {"result": counter.result(), "total": counter.total, "count": counter.count}


def up_to_rounding(figures):
    return {
        name: pytest.approx(value, rel=1e-12) if isinstance(value, float) else value
        for name, value in figures.items()
    }


def through_json(value):
    return json.loads(json.dumps(value, allow_nan=False))


def loaded_from_json(counter):
    loaded = type(counter).from_config(through_json(counter.get_config()))
    loaded.load_state_dict(through_json(counter.state_dict()))
    return loaded


def pickled(counter):
    return pickle.loads(pickle.dumps(counter))


class Tagged:
    """A user's subclass, with a constructor, an attribute and a config of its own."""

    def __init__(self, tag, options):
        super().__init__(**options)
        self.tag = tag

    def get_config(self):
        return {"tag": self.tag, "options": super().get_config()}


# Pickle finds a class by its name in a module.
for _kind in (hitrate.Evaluator, *hitrate.Metric.__subclasses__()):
    if _kind.__module__.startswith("hitrate."):
        _name = f"Tagged{_kind.__name__}"
        globals()[_name] = type(_name, (Tagged, _kind), {"__module__": __name__})


@with_and_without_weights
@pytest.mark.parametrize("seed", range(3))
def test_any_split_order_or_merge_equals_one_pass(subject, weights, seed):
    rng = np.random.default_rng(seed)
    cuts = np.sort([0, 1, *rng.integers(ROWS, size=6)])  # The first batch is empty.
    batches = np.split(rng.permutation(ROWS), cuts)
    streamed = subject.make()
    for rows in batches:
        subject.fed(rows, weights, into=streamed)
    merged, *others = (subject.fed(rows, weights) for rows in reversed(batches))
    before = [other.state_dict() for other in others]
    merged.merge_state(iter([subject.make(), *others]))

    expected = figures(subject.fed(weights=weights))
    if weights is not None or streamed.get_config().get("scores"):
        expected = up_to_rounding(expected)
    assert figures(streamed) == expected
    assert figures(merged) == expected
    assert [other.state_dict() for other in others] == before


def test_a_batch_without_weights_has_weights_of_one(subject):
    mixed = subject.fed(slice(300, None), WEIGHTS, into=subject.fed(slice(300)))
    weights = np.where(np.arange(ROWS) < 300, 1, WEIGHTS)
    assert figures(mixed) == up_to_rounding(figures(subject.fed(weights=weights)))


def test_merging_with_itself_counts_twice(subject):
    counter = subject.fed()
    counter.merge_state([counter])
    assert figures(counter) == figures(subject.fed(into=subject.fed()))


def test_a_reset_forgets_everything(subject):
    counter = subject.fed(weights=WEIGHTS)
    counter.reset_state()
    assert counter.state_dict() == subject.make().state_dict()


@with_and_without_weights
@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy, loaded_from_json])
@pytest.mark.parametrize("subclass", [False, True], ids=["", "subclass"])
def test_a_duplicate_is_equal_and_counts_on_by_itself(subject, subclass, duplicate, weights):
    original = subject.make()
    if subclass:
        original = globals()[f"Tagged{type(original).__name__}"]("mine", original.get_config())
    assert duplicate(original).state_dict() == original.state_dict()
    before = subject.fed(slice(300), weights, into=original).state_dict()

    twin = duplicate(original)

    assert (type(twin), twin.get_config()) == (type(original), original.get_config())
    assert twin.state_dict() == before
    subject.fed(slice(300, None), weights, into=twin)
    assert original.state_dict() == before
    assert figures(twin) == figures(subject.fed(slice(300, None), weights, into=original))


def test_loading_replaces_the_counts_and_keeps_no_tie_to_the_dict(subject):
    state, counter = subject.fed(slice(100)).state_dict(), subject.fed()
    before = copy.deepcopy(state)
    counter.load_state_dict(state)
    assert counter.state_dict() == before
    subject.fed(into=counter)
    assert state == before


def test_inputs_are_untouched(subject):
    arguments = subject.y_true, subject.y_pred, WEIGHTS
    given = [array.copy() for array in arguments]
    subject.make().update_state(*given, **subject.tags)
    assert [array.tobytes() for array in given] == [array.tobytes() for array in arguments]


def test_a_failed_update_changes_nothing(subject):
    counter = subject.fed(slice(3))
    before = counter.state_dict()
    many = np.arange(200_000) % ROWS  # Enough rows for several blocks to succeed first.
    y_true, y_pred, tags = subject.y_true[many], subject.y_pred[many], subject.tags_of(many)
    with pytest.raises(ValueError, match="sample_weight"):
        counter.update_state(y_true, y_pred, np.append(np.ones(len(many) - 1), -1), **tags)
    with pytest.raises(ValueError, match="shape"):
        counter.update_state(y_true, y_pred[1:], **tags)
    assert counter.state_dict() == before


def test_a_failed_merge_or_load_changes_nothing(subject):
    counter = subject.fed()
    before = counter.state_dict()
    other_options = subject.make(ignore_class=-7)
    other_kind = hitrate.Evaluator() if isinstance(counter, hitrate.Metric) else hitrate.Accuracy()
    for unlike, message in ((other_options, "ignore_class"), (other_kind, "Evaluator")):
        with pytest.raises(ValueError, match=message):
            counter.merge_state([subject.fed(), unlike])
        with pytest.raises(ValueError, match=message):
            counter.load_state_dict(unlike.state_dict())
    for no_list_of_counters in (subject.fed(), [subject.fed(), before]):
        with pytest.raises(TypeError, match="merge"):
            counter.merge_state(no_list_of_counters)
    assert counter.state_dict() == before


def test_a_newer_state_is_refused(subject):
    with pytest.raises(ValueError, match=r"newer hitrate.*Upgrade"):
        subject.make().load_state_dict({"format": 99, "anything": "else"})


def damaged_copies(state):
    """`state` with one entry of its format or counts removed, or replaced by nonsense."""
    paths = {
        path[:depth]
        for path in leaves({"format": state["format"], "counts": state["counts"]})
        for depth in range(1, len(path) + 1)
        if all(isinstance(key, str) or key < 3 for key in path[:depth])
    }
    for *parents, key in sorted(paths, key=repr):
        # Any integer may be the name of a group or a cluster.
        is_name = parents[1:2] == ["groups"] and [*parents, key][3:] == [0]
        is_name |= parents[1:3] == ["samples", "cells"] and len(parents) == 4
        for nonsense in ("removed", {"no": 1}, float("nan"), *[-(10**9), 10**400] * (not is_name)):
            damaged = holder = copy.deepcopy(state)
            for parent in parents:
                holder = holder[parent]
            if nonsense == "removed":
                del holder[key]
            else:
                holder[key] = nonsense
            yield f"{[*parents, key]}: {nonsense!s:.20}", damaged


@with_and_without_weights
def test_a_damaged_state_is_refused(subject, weights):
    counter = subject.fed(weights=weights)
    before = counter.state_dict()
    for damage, state in damaged_copies(before):
        with pytest.raises(ValueError, match=r"^The state (is damaged|has format)"):  # noqa: PT012
            counter.load_state_dict(state)
            pytest.fail(f"It loaded with {damage}")
    assert counter.state_dict() == before
