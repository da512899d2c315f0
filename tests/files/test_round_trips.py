"""A table with a known answer gives that answer or a refusal, and a clean one is never refused."""

import os

import numpy as np
import pandas as pd
import pytest
from random_tables import FILES, FRAMES, held_as, pick, random_ids, random_run, side_by_side

import hitrate

pytestmark = pytest.mark.usefixtures("small_blocks")

SEEDS = range(int(os.environ.get("HITRATE_TEST_SEEDS", "12")))


def counted(y_true, y_pred, may_refuse):
    try:
        report = hitrate.evaluate(y_true, y_pred)
    except hitrate.InputError:
        if may_refuse:
            return None
        raise
    return report.hits, report.count


@pytest.mark.parametrize("clean", [True, False], ids=["clean", "untidy"])
@pytest.mark.parametrize("form", FILES + FRAMES)
def test_one_table(form, clean):
    scored = 0
    for seed in SEEDS:
        rng = np.random.default_rng([seed, clean, *form.encode()])
        run = random_run(rng, clean)
        ids = pd.DataFrame({"id": random_ids(rng, len(run.labels))}).iloc[:, : rng.integers(2)]
        table = side_by_side(rng, run.labels, run.predictions, run.others, ids)
        if table is not None:
            held = held_as(rng, table, form, "run")
            got = counted(held, held, may_refuse=not clean)
            assert got in (None, (run.hits, len(table))), (seed, table)
            scored += got is not None
    assert scored


@pytest.mark.parametrize("clean", [True, False], ids=["clean", "untidy"])
@pytest.mark.parametrize("form", FILES + FRAMES)
def test_labels_apart(form, clean):
    scored = 0
    for seed in SEEDS:
        rng = np.random.default_rng([seed, clean, *form.encode(), 1])
        run = random_run(rng, clean)
        table = side_by_side(rng, run.predictions, run.others)
        labels = run.labels.iloc[:, 0].to_numpy()
        if rng.random() < 0.5:
            labels = held_as(rng, run.labels, pick(rng, FILES + FRAMES), "labels")
        if table is not None:
            got = counted(labels, held_as(rng, table, form, "run"), may_refuse=not clean)
            assert got in (None, (run.hits, len(table))), (seed, run.labels, table)
            scored += got is not None
    assert scored


@pytest.mark.parametrize("form", FILES + FRAMES)
def test_rows_in_another_order(form):
    for seed in SEEDS:
        rng = np.random.default_rng([seed, *form.encode(), 2])
        run = random_run(rng, clean=True)
        ids, names = random_ids(rng, len(run.labels)), rng.choice(["id", "file", "key"], 2)
        order = np.roll(np.arange(len(ids)), 1 + rng.integers(len(ids) - 1))
        labels = run.labels.assign(**{names[0]: ids})
        table = run.predictions.assign(**{names[1]: ids}).iloc[order].reset_index(drop=True)
        held = held_as(rng, table, form, "run")
        with pytest.raises(hitrate.InputError):
            hitrate.evaluate(held_as(rng, labels, pick(rng, FILES + FRAMES), "labels"), held)
        joined = held_as(rng, labels, pick(rng, FILES), "labels", id=",".join(dict.fromkeys(names)))
        assert counted(joined, held, may_refuse=False) == (run.hits, len(ids)), seed
