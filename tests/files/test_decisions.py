"""The loss, samples, groups, rankings and gates, on files and Dask."""

import json
import re
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import hitrate

_random = np.random.default_rng(0)
TOKENS = _random.integers(-1, 4, size=(9, 20))
A, B = (_random.normal(size=(2, 9, 20, 4)) + np.eye(4)[TOKENS]).astype(np.float32)
BY, CLUSTER = np.array([*"aabbbcaac"]), np.arange(9) % 4


def flat(result):
    return pytest.approx(result.to_dict(flat=True))


def saved(name, array):
    np.save(name, array)
    return hitrate.open(f"{name}.npy")


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("cluster", [None, CLUSTER])
@pytest.mark.parametrize("chunks", ["file", (2, 7, 4), (9, 1, 2), (1, 20, 4)])
def test_blocks_may_cut_through_samples(chunks, cluster):
    def held(name, array):
        if chunks == "file":
            return saved(name, array)
        return da.from_array(array, chunks[: array.ndim])

    weights, (a, b) = np.arange(9.0), (held("a", A), held("b", B))
    options = {"ignore_class": -1, "scores": "logits", "cluster": cluster}
    report = hitrate.evaluate(TOKENS, a, weights, k=(1, 2), by=held("by", BY), **options)
    assert report.to_dict(flat=True) == flat(
        hitrate.evaluate(TOKENS, A, weights, k=(1, 2), by=BY, **options)
    )
    comparison = hitrate.compare(TOKENS, a, b, **options)
    assert comparison.to_dict(flat=True) == flat(hitrate.compare(TOKENS, A, B, **options))
    ranking = hitrate.rank(TOKENS, {"a": a, "b": b}, **options)
    assert ranking.to_dict(flat=True) == flat(hitrate.rank(TOKENS, {"a": A, "b": B}, **options))
    kl = hitrate.compare(None, a, b, scores="logits").kl
    assert kl == pytest.approx(hitrate.compare(None, A, B, scores="logits").kl)
    rows, whole = (hitrate.per_row(TOKENS, x, ignore_class=-1, scores="logits") for x in (a, A))
    assert rows.loss == pytest.approx(whole.loss, nan_ok=True)
    assert (rows.prediction == whole.prediction).all()


@pytest.fixture
def visits(run):
    labels, logits = run
    frame = pd.DataFrame(softmax(logits, axis=1), columns=[f"p_{name}" for name in "wxyz"])
    frame.insert(0, "label", np.array([*"wxyz"])[labels])
    frame.insert(0, "visit_id", [f"{at:03}" for at in range(60)])
    frame["site"], frame["ward"] = np.resize(["north", "south", "=east"], 60), np.arange(60) % 2
    frame["patient"] = 2**60 + np.arange(60) // 3
    frame.to_csv("run.csv", index=False)
    frame.to_parquet("run.parquet")
    return frame


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("file", ["run.csv", "run.parquet"])
@pytest.mark.parametrize("by", ["site", "ward", "label"])
def test_groups_and_clusters_from_columns(visits, command, file, by):
    scores, tags = visits.filter(like="p_"), {"by": visits[by], "cluster": visits["patient"]}
    expected = hitrate.evaluate(visits["label"], scores, scores="probabilities", **tags)
    assert expected.clusters == 20
    line = f"score {file} {file} --by {file}:{by} --cluster {file}:patient --scores probabilities"
    found = command.json(line)
    assert found["interval"] == pytest.approx(expected.interval())
    assert {key: group["loss"] for key, group in found["groups"].items()} == pytest.approx(
        {str(key): group.loss for key, group in expected.groups.items()}
    )
    assert f"Groups: the column '{by}' of {file}." in " ".join(command(line).out.split())


@pytest.mark.parametrize("flags", ["", "--id id"])
def test_codes_in_a_text_table_stay_as_distinct_as_they_are_written(command, flags):
    codes = ["3.1", "3.10", "007", "7", "7.0", str(2**60), str(2**60 + 1)]
    Path("a.csv").write_text(
        "id,label,code\n" + "".join(f"{at},0,{x}\n" for at, x in enumerate(codes))
    )
    Path("b.csv").write_text("id,pred\n" + "".join(f"{at},0\n" for at in range(7)))
    found = command.json(f"score a.csv b.csv --by a.csv:code --cluster a.csv:code {flags}")
    assert (set(found["groups"]), found["clusters"]) == (set(codes) - {"7.0"}, 6)
    assert 7 in hitrate.evaluate([0] * 7, [0] * 7, by=hitrate.open("a.csv:code")).groups


def test_groups_from_another_table_pair_as_any_rows_do(visits, command):
    visits[["visit_id", "site"]][::-1].to_csv("sites.csv", index=False)
    line = "score run.csv run.csv --by sites.csv:site"
    command.refuses(line, "--id")
    expected = command.json("score run.csv run.csv --by run.csv:site")
    assert command.json(f"{line} --id visit_id") == expected
    command.refuses("score run.csv run.csv --by run.csv", "must be one column")
    command.refuses("score run.csv run.csv --by site", "run.csv:site")
    visits.assign(site=visits["site"].mask(visits.index == 7)).to_csv("gap.csv", index=False)
    command.refuses("score gap.csv gap.csv --by gap.csv:site", "line 9", "'site'")


@pytest.mark.parametrize("flags", ["", "--id visit_id"])
def test_misses_have_the_id_and_the_confidence(visits, command, flags):
    visits[["visit_id", "label"]].to_csv("labels.csv", index=False)
    scores = visits.filter(regex="p_|visit_id")
    (scores[::-1] if flags else scores).to_csv("scores.csv", index=False)
    line = f"score labels.csv scores.csv --scores probabilities --misses misses.csv {flags}"
    report, misses = command.json(line), pd.read_csv("misses.csv", dtype={"visit_id": str})
    assert list(misses) == ["row", "label", "prediction", "visit_id", "confidence"]
    assert len(misses) == report["count"] - report["hits"]
    assert list(misses["visit_id"]) == list(visits["visit_id"][misses["row"]])
    confidence = visits.filter(like="p_").max(axis=1)[misses["row"]]
    assert list(misses["confidence"]) == pytest.approx(list(confidence))
    if not flags:
        scores[::-1].to_csv("scores.csv", index=False)
        command.refuses(line, "different orders")


def test_the_loss_and_its_refusals_in_the_commands_words(run, command):
    labels, logits = run
    saved("labels", labels), saved("logits", logits), saved("chances", softmax(logits, axis=1))
    found = command.json("score labels.npy logits.npy --scores logits --bins 4 --clip 0.01")
    assert found == hitrate.evaluate(*run, scores="logits", bins=4, clip=0.01).to_dict()
    command.refuses("score labels.npy chances.npy --scores logits", "--scores probabilities")
    command.refuses("score labels.npy logits.npy --scores probabilities", "logits.npy", "row 0")


def test_compare_without_labels(command):
    saved("a", A), saved("b", B)
    found = command.json("compare a.npy --scores logits b.npy")
    assert found == hitrate.compare(None, A, B, scores="logits", names=("a.npy", "b.npy")).to_dict()
    status, out, err = command("compare a.npy b.npy --fail-if-worse")
    assert (status, "agreement" in out, "without labels" in err) == (2, True, True)
    command.refuses("compare a.npy", "two sources")
    command.refuses("compare a.npy a.npy a.npy b.npy", "unexpected argument 'b.npy'")


@pytest.mark.parametrize(
    ("misses", "flags", "status"),
    [
        (0, "--fail-if-worse --margin 0.005", 0),
        (3, "--fail-if-worse", 0),
        (3, "--margin 0.005", 1),
        (3, "--margin 1e-2", 0),
        (30, "--fail-if-worse", 1),
        (30, "--margin 0.05", 0),
        (30, "--margin 0.05 --fail-if-worse", 1),
        (-30, "--fail-if-worse --margin 0", 0),
    ],
)
def test_gates(command, misses, flags, status):
    rows = np.arange(1000)
    saved("labels", rows * 0), saved("base", rows < 100), saved("new", rows < 100 + misses)
    outcome = command(f"compare labels.npy base.npy new.npy {flags}")
    assert (outcome.status, "new.npy" in outcome.err) == (status, status == 1)
    assert "A is base.npy, and B is new.npy." in outcome.out


@pytest.mark.parametrize("gate", ["--fail-if-worse", "--margin 0.5"])
@pytest.mark.parametrize(("sequences", "status"), [(1, 2), (12, 1)])
def test_a_broken_language_model_never_passes(command, sequences, gate, status):
    labels = np.zeros((sequences, 50), int)
    saved("labels", labels), saved("broken", (np.random.default_rng(0).random(labels.shape) < 0.9))
    assert command(f"compare labels.npy labels.npy broken.npy --predicted {gate}").status == status


def test_rank(command):
    saved("labels", TOKENS), saved("a", A), saved("b", B), saved("short", B[:5])
    expected = hitrate.rank(TOKENS, {"a.npy": A, "b.npy": B}, ignore_class=-1, scores="logits")
    line = "rank labels.npy a.npy b.npy --ignore-class=-1 --scores logits"
    assert command(f"{line} --html page.html") == (0, f"{expected}\n", "")
    assert command.json(line) == expected.to_dict()
    assert "<img" in Path("page.html").read_text("utf-8")
    command.refuses("rank labels.npy a.npy short.npy", "short.npy of shape (5, 20, 4)")
    command.refuses("rank a.npy b.npy", "a.npy holds scores", "labels first")
    command.refuses("rank labels.npy a.npy a.npy", "a.npy is listed twice")


def test_a_harnesss_logs_compare_and_rank(command):
    random = np.random.default_rng(1)
    hits = {
        f"{name}.jsonl:acc": random.random(200) < p
        for name, p in zip("abc", (0.5, 0.8, 0.7), strict=True)
    }
    for source, each in hits.items():
        lines = [
            {"doc_id": at, "doc": {"choices": ["x"] * (at % 3), f"k{at % 2}": at}, "target": "2"}
            | {"resps": [[["-1.5", "False"]]], "topic": f"t{at % 10}", "acc": float(each[at])}
            for at in random.permutation(200).tolist()
        ]
        Path(source[:-4]).write_text("".join(json.dumps(line) + "\n" for line in lines))
    sources = " ".join(hits)
    assert command.json(f"rank --hits {sources} --id doc_id") == hitrate.rank_hits(hits).to_dict()
    command.refuses(f"rank --hits {sources}", "--id 'doc_id'")
    a, b, _ = hits.values()
    found = command.json(
        "compare --hits a.jsonl:acc b.jsonl:acc --id doc_id --cluster a.jsonl:topic"
    )
    expected = hitrate.compare_hits(a, b, cluster=np.arange(200) % 10)
    assert (found["p_value"], found["clusters"]) == (pytest.approx(expected.p_value), 10)
    outcome = command("compare --hits a.jsonl:acc b.jsonl:doc_id --by-position")
    assert re.search(r"b\.jsonl, line \d, column 'doc_id' .* not 1, 0 or NaN", outcome.err)
    command.refuses(f"rank --hits {sources} --k 2", "With --hits")
