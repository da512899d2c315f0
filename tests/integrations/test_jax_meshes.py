"""JAX arrays that are spread over several devices. Parts of the CPU stand in for them."""

import contextlib

import jax
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from support import assert_close

import hitrate
from hitrate._inputs.frameworks import load_framework
from hitrate._scoring.tensors import pieces

jax.config.update("jax_num_cpu_devices", 4)

RNG = np.random.default_rng(0)
LABELS, SCORES = RNG.integers(8, size=(12, 2)), RNG.normal(size=(12, 2, 8)).astype(np.float32)
SPECS = [("x",), (("x", "y"),), ("y", "x"), ("x", None, "y"), (None, None, ("y", "x")), ()]


@pytest.fixture(params=["explicit", "explicit, in context", "auto"])
def spread(request, monkeypatch):
    monkeypatch.setattr(load_framework("jax"), "on_host", lambda tensor: False)
    monkeypatch.setattr(pieces, "SCORES_PER_PIECE", 64)
    kind = AxisType.Auto if request.param == "auto" else AxisType.Explicit
    mesh = jax.make_mesh((2, 2), ("x", "y"), (kind, kind))
    with jax.set_mesh(mesh) if "context" in request.param else contextlib.nullcontext():
        yield lambda array, spec: jax.device_put(array, NamedSharding(mesh, PartitionSpec(*spec)))


@pytest.mark.parametrize("spec", SPECS, ids=str)
def test_any_sharding(spread, spec):
    expected = hitrate.evaluate(LABELS, SCORES, k=(1, 3)).to_dict()
    one_hot = np.eye(8, dtype=np.float32)[LABELS]
    for y_true in (spread(LABELS, spec[:1]), spread(one_hot, spec)):
        assert hitrate.evaluate(y_true, spread(SCORES, spec), k=(1, 3)).to_dict() == expected


def test_a_split_class_axis_that_is_not_the_last(spread):
    scores = spread(SCORES.transpose(0, 2, 1), ("x", "y"))
    assert hitrate.accuracy(LABELS, scores, axis=1, k=2) == hitrate.accuracy(LABELS, SCORES, k=2)


def test_each_device_scans_its_own_rows(spread):
    rows = pieces.Rows(load_framework("jax"), spread(SCORES, (("x", "y"),)), -1)
    with rows.ops.scanning(rows.home(rows.blocks(1)[0])):
        devices = [rows.read(block).device.id for block in rows.blocks(4)]
    assert devices == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("spec", SPECS[1:4], ids=str)
def test_two_models_that_are_sharded_differently(spread, spec):
    other = SCORES[::-1] + SCORES
    found = hitrate.compare(LABELS, spread(SCORES, spec), spread(other, ("y",)), scores="logits")
    assert_close(found.to_dict(), hitrate.compare(LABELS, SCORES, other, scores="logits").to_dict())


def test_the_first_bad_row_of_all_shards_is_named(spread):
    scores = np.full((12, 2, 8), 1 / 8, np.float32)
    scores[4, 0] = scores[2, 1] = -1
    with pytest.raises(ValueError, match="y_pred") as raised:
        hitrate.evaluate(LABELS, spread(scores, ("x", "y")), scores="probabilities")
    assert raised.value.row == (2, 1)
