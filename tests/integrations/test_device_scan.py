"""The scan for GPUs gives the core's results and errors. Host tensors stand in for a GPU's."""

import numpy as np
import oracle
import pytest
import test_properties
from support import BFLOAT16, CASES, SCORE_DTYPES, awkward_scores, case_arguments, random_batch

import hitrate
from hitrate._scoring.scorer import Scorer
from hitrate._scoring.tensors import pieces


@pytest.fixture
def arrays_on_gpu(gpu, monkeypatch):
    """Moves the arguments of every metric and function there, for tests written with arrays."""

    def moving(method):
        return lambda scorer, *arrays: method(scorer, *map(gpu.tensor, arrays))

    monkeypatch.setattr(Scorer, "tally", moving(Scorer.tally))
    monkeypatch.setattr(Scorer, "hits", moving(Scorer.hits))
    yield
    assert gpu.copied


def outcome(call, arguments, options):
    """Everything that a call counts, or its error."""
    try:
        if call == "evaluate":
            return hitrate.evaluate(*arguments, **options).to_dict()
        metric = getattr(hitrate, call)(**options)
        metric.update_state(*arguments)
        return metric.state_dict()
    except (TypeError, ValueError) as error:
        return type(error), str(error)


def assert_as_on_the_host(gpu, call, arguments, options):
    expected = outcome(call, arguments, options)
    assert outcome(call, map(gpu.tensor, arguments), options) == expected, (arguments, options)
    return expected


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases(gpu, case):
    y_true, y_pred, weight = case_arguments(case)
    call, options = case["call"], case.get("options", {})
    expected = outcome(call, (y_true, y_pred, weight), options)
    assert isinstance(expected, tuple) == ("error_mentions" in case)
    assert outcome(call, (y_true, gpu.tensor(y_pred), weight), options) == expected
    if y_true.dtype.kind != "U":
        assert_as_on_the_host(gpu, call, (y_true, y_pred, weight), options)


@pytest.mark.parametrize("dtype", oracle.DTYPES)
@pytest.mark.usefixtures("arrays_on_gpu")
def test_the_cores_properties(gpu, dtype, monkeypatch):
    if gpu.name == "jax":  # It compiles for each shape.
        monkeypatch.setattr(test_properties, "WIDTHS", [2, 33])
    test_properties.test_every_dtype_layout_and_width(dtype, "C")


@pytest.mark.usefixtures("arrays_on_gpu")
def test_every_pair_of_neighbouring_16_bit_floats(gpu):
    test_properties.test_every_pair_of_neighbouring_16_bit_floats(np.float16)
    if gpu.name == "torch":  # The others flush bfloat16's subnormal numbers to zero.
        test_properties.test_every_pair_of_neighbouring_16_bit_floats(BFLOAT16)


@pytest.mark.parametrize("dtype", SCORE_DTYPES, ids=str)
@pytest.mark.parametrize("one_hot", [False, True], ids=["ids", "one-hot"])
def test_random_batches(gpu, one_hot, dtype, monkeypatch):
    rng = np.random.default_rng([one_hot, *np.dtype(dtype).name.encode()])
    top_k = "TopKCategoricalAccuracy" if one_hot else "SparseTopKCategoricalAccuracy"
    counted = 0
    for _ in range(4 if gpu.name == "jax" else 20):
        monkeypatch.setattr(pieces, "SCORES_PER_PIECE", int(rng.choice([24, 10**6])))
        options, arguments = random_batch(rng, one_hot, dtype)
        options["ties"] = str(rng.choice(["first", "optimistic"]))
        if rng.random() < 0.5:
            call, options["k"] = top_k, int(rng.choice([1, 1, 2, 3, 9]))
        else:
            call, options["k"], options["confusion"] = "evaluate", (1, 2, 4), True
        counted += isinstance(assert_as_on_the_host(gpu, call, arguments, options), dict)
    assert counted


@pytest.mark.parametrize("classes", [[1, 2, 0], [-1, 1, 7], ["a", "b", "c"]], ids=str)
@pytest.mark.parametrize("ignored", [None, -1, 1])
def test_labels_are_looked_up_in_classes(gpu, classes, ignored):
    rng = np.random.default_rng(0)
    scores, positions = awkward_scores(rng, (20, 3), "float32"), rng.integers(3, size=20)
    ids = positions if classes[0] == "a" else np.array(classes)[positions]
    options = {"classes": classes, "ignore_class": ignored, "k": (1, 2)}
    for y_true in (ids, np.eye(3)[positions], np.eye(4)[positions + 1 - positions % 2, :3]):
        assert_as_on_the_host(gpu, "evaluate", (y_true, scores), options)


def test_functions_and_comparisons(gpu):
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 5, (4, 6))
    a, b = (awkward_scores(rng, (4, 6, 5), "float16") for _ in "ab")
    np.testing.assert_array_equal(
        hitrate.sparse_categorical_accuracy(labels, gpu.tensor(a), ignore_class=-1),
        hitrate.sparse_categorical_accuracy(labels, a, ignore_class=-1),
    )
    on_host = hitrate.compare(labels, a, b, k=2, ignore_class=-1)
    assert hitrate.compare(labels, gpu.tensor(a), gpu.tensor(b), k=2, ignore_class=-1) == on_host


@pytest.mark.parametrize("shape", [(0, 3), (2, 0, 3), (3,)])
def test_no_rows_and_one_row(gpu, shape):
    arguments = (np.zeros(shape[:-1], int), np.zeros(shape, np.float32))
    state = assert_as_on_the_host(gpu, "SparseTopKCategoricalAccuracy", arguments, {"k": 2})
    assert isinstance(state, dict)


@pytest.mark.parametrize("call", ["CategoricalAccuracy", "evaluate"])
def test_only_verdicts_come_back_and_in_bounded_pieces(gpu, call, monkeypatch):
    monkeypatch.setattr(pieces, "SCORES_PER_PIECE", 1000)
    rng = np.random.default_rng(0)
    arguments = np.eye(100)[rng.integers(100, size=(3, 25))], rng.random((3, 25, 100))
    assert_as_on_the_host(gpu, call, arguments, {})
    # A label, a prediction and a rank for each row. A report also asks if the scores are whole.
    assert sum(gpu.copied) == 3 * 25 * 3 + (call == "evaluate")
    assert max(gpu.copied) == 10 * 2


def test_nothing_is_copied_between_the_pieces(gpu, monkeypatch):
    """A copy to or from a GPU waits for all that is queued on it."""
    events = []

    def noting(event, function):
        return lambda *arguments: events.append(event) or function(*arguments)

    monkeypatch.setattr(pieces, "SCORES_PER_PIECE", 20)
    monkeypatch.setattr(pieces, "ROWS_PER_PIECE", 6)
    monkeypatch.setattr(gpu.ops, "beside", noting(">", gpu.ops.beside))
    monkeypatch.setattr(pieces.Rows, "read", noting("s", pieces.Rows.read))
    monkeypatch.setattr(gpu.ops, "to_numpy", noting("<", gpu.ops.to_numpy))
    scores = gpu.tensor(np.eye(10, dtype=np.float32))
    assert hitrate.SparseTopKCategoricalAccuracy(2)(np.arange(10), scores) == 1
    assert "".join(events) == ">>>sss<<<" + ">>ss<<"


@pytest.mark.parametrize("value", [2, -np.inf, -0.5, np.nan])
def test_whole_numbers_are_as_ambiguous_as_on_the_host(gpu, value):
    arguments = np.float32([[0, 2, 1]]), np.float32([[0, 1, value]])
    assert_as_on_the_host(gpu, "evaluate", arguments, {})
