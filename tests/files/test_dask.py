import os
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import hitrate


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        # Stealing would move blocks for reasons of Dask's own.
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def cluster(client):
    with dask.config.set(scheduler=client):
        yield client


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
    limits, update = [], hitrate.Evaluator.update_state

    def noting_the_limit(*arguments):
        limits.append(hitrate._core.limit_this_thread(1))
        update(*arguments)

    monkeypatch.setattr(hitrate.Evaluator, "update_state", noting_the_limit)
    hitrate.evaluate(run[0], da.from_array(run[1], 20))
    assert limits == [1, 1, 1]


def test_progress(run, capsys):
    hitrate.evaluate(run[0], da.from_array(run[1], 20), progress=True)
    assert "100%" in capsys.readouterr().err


def test_on_a_cluster(run, cluster, capsys):
    labels, scores = run
    words, guesses = (np.array(list("dcba"))[ids] for ids in (labels, scores.argmax(axis=1)))
    assert figures(words, da.from_array(guesses, 3), progress=True) == figures(words, guesses)
    assert "100%" in capsys.readouterr().err
    lazy = hitrate.compare(labels, da.from_array(scores, 7), da.from_array(-scores, 11), k=2)
    assert lazy == hitrate.compare(labels, scores, -scores, k=2)
    with pytest.raises(ValueError, match="y_true has 9 at row 59"):
        hitrate.evaluate([*labels[:-1], 9], da.from_array(scores, 7))


def test_the_scores_stay_on_their_workers(cluster):
    def received():
        counts = cluster.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return sum(counts.values())

    scores = da.random.default_rng(0).random((8000, 500), chunks=(500, 500)).persist()
    labels = scores.argmax(axis=1).compute()
    before = received()
    assert hitrate.evaluate(labels, scores).hits == 8000
    assert received() - before < scores.nbytes / scores.npartitions


def test_a_worker_that_dies_mid_run(run, cluster, tmp_path):
    died = str(tmp_path / "died")

    def die_once(block, block_id=None):
        if block_id[0] == 12 and not Path(died).exists():
            Path(died).touch()
            os._exit(1)
        return block

    scores = da.from_array(run[1], (3, 4)).map_blocks(die_once, meta=run[1][:0])
    assert figures(run[0], scores) == figures(*run)
    assert Path(died).exists()
    cluster.wait_for_workers(2, timeout=60)  # A cluster may hang if it closes during a restart.
