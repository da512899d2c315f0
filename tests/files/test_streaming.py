import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import zarr

import hitrate

pytestmark = pytest.mark.usefixtures("small_blocks")


class Sliceable:
    """The least that counts as a lazy array. It notes the size of each read."""

    def __init__(self, array, chunks=None):
        self.shape, self.dtype, self.chunks = array.shape, array.dtype, chunks
        self._array, self.reads = array, []

    def __getitem__(self, index):
        self.reads.append(self._array[index].shape)
        return self._array[index]


def test_h5py_and_zarr(run):
    h5py = pytest.importorskip("h5py")
    labels, scores = run
    stored = zarr.create_array("scores.zarr", data=scores, chunks=(16, 3))
    with h5py.File("run.h5", "w") as file:
        file["words"] = np.array(list("abcd"), h5py.string_dtype())[labels]
        file.create_dataset("scores", data=scores[::-1], chunks=(5, 4), compression="gzip")
        report = hitrate.evaluate(file["words"], stored, classes=iter("abcd"))
        comparison = hitrate.compare(labels.tolist(), stored, file["scores"])
    assert report.to_dict() == hitrate.evaluate(labels, scores, classes=list("abcd")).to_dict()
    assert comparison == hitrate.compare(labels, scores, scores[::-1])


def test_a_long_sequence_is_read_in_parts(run):
    scores = Sliceable(run[1].reshape(2, 30, 4))
    hitrate.evaluate(run[0].reshape(2, 30), scores)
    assert scores.reads == ([(1, 7, 4)] * 4 + [(1, 2, 4)]) * 2


def test_reads_follow_stored_chunks(run):
    scores = Sliceable(run[1], chunks=(20, 2))
    hitrate.evaluate(run[0], scores)
    assert scores.reads == [(20, 4)] * 3


@pytest.mark.parametrize("shape", [(), (4,), (4, 1), (1, 15), (4, 15), (4, 15, 1)])
@pytest.mark.parametrize("form", ["ids", "column", "one-hot", "predicted", "binary"])
def test_every_form_and_weight_shape(run, shape, form):
    labels, scores = run[0].reshape(4, 15), run[1].reshape(4, 15, 4)
    y_true, y_pred, options = {
        "ids": (labels, scores, {}),
        "column": (labels[:, None], scores.transpose(0, 2, 1), {"axis": 1}),
        "one-hot": (np.eye(4)[labels], scores, {}),
        "predicted": (labels, scores.argmax(axis=2), {"axis": None}),
        "binary": (labels % 2, scores[..., :1], {"threshold": 0}),
    }[form]
    weights = np.random.default_rng(0).integers(1, 5, shape)
    lazy = hitrate.evaluate(Sliceable(y_true), Sliceable(y_pred), weights, **options)
    assert lazy.to_dict() == hitrate.evaluate(y_true, y_pred, weights, **options).to_dict()


def test_errors_give_the_place_in_the_whole(run):
    labels, scores = run[0].reshape(4, 15).copy(), Sliceable(run[1].reshape(4, 15, 4))
    labels[2, 9] = 4
    with pytest.raises(ValueError, match=r"y_true has 4 at row \(2, 9\)"):
        hitrate.evaluate(labels, scores)
    with pytest.raises(ValueError, match=r"pred_b .*\(4, 14, 4\)"):
        hitrate.compare(labels, scores, np.zeros((4, 14, 4)))


@pytest.mark.parametrize("kind", [pd.Categorical, pd.Index, partial(pd.Series, dtype=object)])
def test_labels_from_pandas(run, kind):
    assert hitrate.evaluate(kind(run[0]), Sliceable(run[1])).hits == hitrate.evaluate(*run).hits


def test_no_rows():
    report = hitrate.evaluate(Sliceable(np.zeros(0, int)), Sliceable(np.zeros((0, 3))))
    assert (report.count, len(report.classes)) == (0, 3)


@pytest.mark.parametrize(
    ("progress", "terminal", "drawn"),
    [(True, False, True), (False, True, False), (None, True, True), (None, False, False)],
)
def test_progress(run, capsys, monkeypatch, progress, terminal, drawn):
    monkeypatch.setattr("hitrate._running.progress._QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    report = hitrate.evaluate(run[0], Sliceable(run[1]), progress=progress)
    out, err = capsys.readouterr()
    assert (report.count, out, " rows" in err, bool(err)) == (60, "", drawn, drawn)


def test_progress_in_memory_changes_no_figure(run, capsys):
    labels, scores = run
    assert hitrate.compare(*run, -scores, progress=True) == hitrate.compare(labels, scores, -scores)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("row", [0, 30, 59])
@pytest.mark.parametrize("lazy", ["sliceable", "dask", "csv"])
def test_a_fraction_in_any_block_shows_that_floats_are_no_masks(run, row, lazy):
    def held(array, name):
        np.savetxt(name, array)
        if lazy == "dask":
            return pytest.importorskip("dask.array").from_array(array, (7, 4))
        return Sliceable(array) if lazy == "sliceable" else hitrate.open(f"{name}:column*")

    votes, scores = np.eye(4)[run[0]] * 3, run[1].round()
    with pytest.raises(ValueError, match="hold only whole numbers"):
        hitrate.evaluate(held(votes, "a.txt"), held(scores, "b.txt"))
    scores[row, 0] += 0.5
    report = hitrate.evaluate(held(votes, "a.txt"), held(scores, "b.txt"))
    assert (report.hits, report.count) == (np.sum(scores.argmax(axis=1) == run[0]), 60)
