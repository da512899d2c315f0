"""xarray's dimensions are matched by name."""

import numpy as np
import pytest
import xarray as xr

import hitrate


@pytest.mark.parametrize("chunks", [None, 2])
def test_dimensions_in_another_order(chunks):
    mask = xr.DataArray(np.arange(9).reshape(3, 3) % 3, dims=["x", "y"])
    mask = mask.chunk(chunks) if chunks else mask
    scores = xr.DataArray(np.eye(3)[mask], dims=["x", "y", "class"]).transpose("y", "class", "x")
    assert hitrate.accuracy(mask, mask.T, axis=None) == hitrate.Accuracy()(mask.T, mask) == 1
    assert hitrate.accuracy(mask, scores, axis=1) == 1
    assert hitrate.compare(mask, mask.T, mask, axis=None).both == 9


def test_coordinates_in_another_order():
    labels = xr.DataArray([0, 1, 2], {"id": [7, 4, 9]})
    with pytest.raises(ValueError, match=r"'id' in different orders.*reindex_like"):
        hitrate.accuracy(labels, labels.sortby("id"))
    assert hitrate.accuracy(labels, labels.sortby("id").reindex_like(labels)) == 1


def test_a_last_axis_of_length_1():
    labels, guesses = (xr.DataArray(np.reshape(ids, (2, 1, 1))) for ids in ([0, 1], [0, 0]))
    assert hitrate.accuracy(labels, guesses, axis=None) == 0.5


@pytest.mark.parametrize("name", ["sample_weight", "by", "cluster"])
def test_what_lies_along_a_later_dimension_is_not_taken_for_the_first(name):
    labels = xr.DataArray([[0, 0], [0, 0]], dims=("sample", "time"))
    along_time = xr.DataArray([1, 0], dims="time")
    with pytest.raises(hitrate.InputError, match=f"{name} lies along 'time'"):
        hitrate.evaluate(labels, labels + 1 - along_time, axis=None, **{name: along_time})
    weights = along_time.broadcast_like(labels)
    assert hitrate.accuracy(labels, labels + 1 - along_time, weights, axis=None) == 1
