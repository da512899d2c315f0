import dask.array as da
import numpy as np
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
