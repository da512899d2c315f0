import os
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import hitrate
from hitrate._running.grid import Grid


def figures(*arguments, **options):
    return hitrate.evaluate(*arguments, confusion=True, **options).to_dict()


@pytest.mark.parametrize("chunks", [-1, (1, 2, 4), (3, 15, 1), ((1, 0, 3), (14, 1), (2, 2))])
@pytest.mark.parametrize("label_chunks", [None, (3, 4)])
def test_any_chunking(run, chunks, label_chunks):
    labels, scores, weights = run[0].reshape(4, 15), run[1].reshape(4, 15, 4), [1, 2, 0, 3]
    y_true = labels if label_chunks is None else da.from_array(labels, label_chunks)
    lazy = figures(y_true, da.from_array(scores, chunks), weights, k=(1, 2))
    assert lazy == figures(labels, scores, weights, k=(1, 2))


def test_predicted_classes_in_chunks_of_one_column(run):
    labels, predicted = run[0].reshape(15, 4), run[1].argmax(axis=1).reshape(15, 4)
    lazy = figures(labels, da.from_array(predicted, (8, 1)), np.ones((15, 4)), axis=None)
    assert lazy == figures(labels, predicted, np.ones((15, 4)), axis=None)


def test_chunks_of_unknown_length(run):
    labels, scores = (da.from_array(each, 9) for each in run)
    kept = run[0] > 0
    assert figures(labels[labels > 0], scores[labels > 0]) == figures(run[0][kept], run[1][kept])


def test_labels_from_dask_or_a_file(run):
    np.savetxt("labels.txt", run[0])
    assert figures(hitrate.open("labels.txt"), da.from_array(run[1], 9)) == figures(*run)
    assert figures(da.from_array(run[0], 9), run[1]) == figures(*run)


def test_tasks_use_one_thread(run, monkeypatch):
    limits, add = [], Grid.add

    def noting_the_limit(*arguments):
        limits.append(hitrate._core.limit_this_thread(1))
        add(*arguments)

    monkeypatch.setattr(Grid, "add", noting_the_limit)
    hitrate.evaluate(run[0], da.from_array(run[1], 20))
    assert limits == [1, 1, 1]


def test_progress(run, capsys):
    hitrate.evaluate(run[0], da.from_array(run[1], 20), progress=True)
    assert "100%" in capsys.readouterr().err


def test_series_and_frames(run):
    labels, scores = run
    frame = pd.DataFrame(scores).add_prefix("p_").iloc[:, ::-1].assign(label=labels)
    lazy, hits = dd.from_pandas(frame, 4), hitrate.evaluate(*run).hits
    assert hitrate.evaluate(lazy["label"], lazy).hits == hitrate.evaluate(lazy, lazy).hits == hits


@pytest.mark.parametrize("counter", [hitrate.Accuracy(), hitrate.Evaluator()])
def test_a_mask_is_not_lost(run, counter):
    masked = da.ma.masked_equal(da.from_array(run[0], 20), 0)
    for arguments in ((masked, run[0]), (run[0], masked)):
        with pytest.raises(ValueError, match="masked"):
            counter.update_state(*arguments)


def test_an_array_from_a_file(run):
    np.savez("run.npz", scores=run[1])
    scores = da.from_array(hitrate.open("run.npz"), chunks=(25, 4))
    assert hitrate.evaluate(run[0], scores).hits == hitrate.evaluate(*run).hits


def test_query_planning():
    code = """
import dask.array as da, dask.dataframe as dd, hitrate, numpy as np, pandas as pd
frame = dd.from_pandas(pd.DataFrame({"label": [0, 1, 1, 0], "word": list("abba")}), 2)
scores = np.eye(2)[[0, 1, 0, 0]]
print(
    hitrate.accuracy([0, 0], da.ones((2, 3))),
    hitrate.accuracy(frame["label"], da.from_array(scores)),
    hitrate.accuracy(frame["label"], dd.from_pandas(pd.DataFrame(scores), 3)),
    hitrate.accuracy(frame["word"], list("abaa"), frame["label"] + 1),
    hitrate.Accuracy()([1, 1, 1, 1], frame["label"]),
)
"""
    planning = os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=planning)
    assert list(map(float, printed.split())) == [1, 3 / 4, 3 / 4, 4 / 6, 1 / 2]
