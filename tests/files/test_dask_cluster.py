import os
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import hitrate


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        # Stealing would move blocks for reasons of Dask's own.
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def figures(*arguments, **options):
    return hitrate.evaluate(*arguments, confusion=True, **options).to_dict()


def test_evaluate_and_compare(run, cluster, capsys):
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
