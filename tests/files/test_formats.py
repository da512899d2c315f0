"""What is particular to each table format. `test_round_trips.py` has what they share."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hitrate

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture
def table(run):
    return pa.table({"label": run[0], "logits": run[1].tolist()})


@pytest.fixture
def check(run, command):
    def check(source):
        report = command.json(f"score {source} {source}")
        assert (report["hits"], report["count"]) == (np.sum(run[1].argmax(1) == run[0]), 60)

    return check


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("compression", [None, "gzip", "zstd", "bz2"])
@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_compressed_text(run, table, check, command, suffix, compression):
    name = "run" + suffix + {None: "", "gzip": ".gz", "zstd": ".zst", "bz2": ".bz2"}[compression]
    wide = pd.DataFrame(run[1]).add_prefix("p_").assign(label=run[0])
    with pa.output_stream(name, compression) as file:
        file.write((wide.to_csv() if suffix == ".csv" else json_lines(table.to_pylist())).encode())
    check(name)
    if compression:
        Path(name).write_bytes(Path(name).read_bytes()[:-9])
        command.refuses(f"score {name} {name}", name, "cut short")


def test_json_fields_that_are_not_needed_may_be_anything(table, check):
    others = [1, "text", None, [1, "a"], {"nested": [{}]}] * 12
    rows = [row | {"doc": other} for row, other in zip(table.to_pylist(), others, strict=True)]
    Path("run.jsonl").write_text(json_lines(rows).replace("\n", "\r\n\r\n"))
    check("run.jsonl")


def test_json_may_hold_nan_and_infinity_as_python_writes_them(command):
    logits = [[-np.inf, 0.5], [np.nan, 0.5], [0.2, 0.5]]
    Path("run.jsonl").write_text(json_lines({"label": 1, "logits": row} for row in logits))
    report = command.json("score run.jsonl run.jsonl")
    assert (report["hits"], report["nan_rows"]) == (2, 1)


@pytest.mark.parametrize("rows_before", [1, 600])
@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ('{"label": 0, "logits": [0.6, 0.4', "not one whole JSON object"),
        ('{"label": 0, "logits": [0.6]}', "a list of 1 values"),
        ('{"label": 0}', "'logits' is empty"),
        ('{"label": 0, "logits": [0.6, null]}', "'logits' is empty"),
        ('{"label": 5, "logits": [0.6, 0.4]}', "'label' has 5"),
        ('{"label": "cat", "logits": [0.6, 0.4]}', "label"),
        ("[0, [0.6, 0.4]]", "not a JSON object"),
    ],
)
def test_a_bad_json_line_is_named(command, rows_before, line, mention):
    good = '{"label": 0, "logits": [0.6, 0.4]}\n'
    Path("run.jsonl").write_text(f"{good * rows_before}\n{line}\n{good}")
    command.refuses("score run.jsonl run.jsonl", "run.jsonl", f"line {rows_before + 2}", mention)


@pytest.mark.parametrize("compression", [None, "zstd"])
@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_files_and_streams(table, check, command, new, compression):
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with new("run.arrow", table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=25)
    check("run.arrow")
    Path("run.arrow").write_bytes(Path("run.arrow").read_bytes()[:-30])
    command.refuses("score run.arrow run.arrow", "run.arrow is damaged or cut short")


@pytest.mark.parametrize("keys", [None, ["label"]])
def test_a_folder_of_parquet_parts(table, check, keys):
    pq.write_to_dataset(table, "run", keys)
    Path("run/_SUCCESS").touch()
    check("run")


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_string(), pa.string_view()])
def test_parquet_text_of_any_type(command, kind):
    labels, guesses = (pa.array(each).cast(kind) for each in (["a", "é", "a"], ["a", "é", "é"]))
    pq.write_table(pa.table({"label": labels, "pred": guesses}), "run.parquet")
    report = command.json("score run.parquet run.parquet")
    assert (report["hits"], report["classes"]) == (2, ["a", "é"])


def test_parquet_lists_of_text(command):
    columns = {"label": ["a", "b"], "top": [["a", "b"], ["c", "b"]]}
    pq.write_table(pa.table(columns), "run.parquet")
    report = command.json("score run.parquet run.parquet:top --ranked --k 1,2")
    assert report["top_k"] == {"1": 0.5, "2": 1.0}


def test_a_parquet_struct_is_named_by_its_type(command):
    pq.write_table(pa.table({"label": [0], "out": [{"a": 0.5}]}), "run.parquet")
    command.refuses("score run.parquet run.parquet:out", "'out'", "struct<a: double>")


def test_a_library_that_fails_to_import_says_why(command, monkeypatch):
    def failing(name):
        raise ImportError("libarrow.so.99: cannot open shared object file")

    Path("run.csv").write_text("label,pred\n0,0\n")
    monkeypatch.setattr("hitrate._inputs.extras.importlib.import_module", failing)
    command.refuses("score run.csv run.csv", "libarrow.so.99")


def test_classes_from_a_models_config(run, command):
    np.savez("run.npz", labels=run[0], scores=run[1])
    names = ["crane", "hen", "crane", "owl"]
    Path("config.json").write_text(json.dumps({"layers": 2, "id2label": dict(enumerate(names))}))
    report = command.json("score run.npz:labels run.npz:scores --classes config.json")
    assert (report["classes"], report["hits"]) == (names, hitrate.evaluate(*run).hits)


def test_rows_may_be_joined_on_several_columns(command):
    Path("a.csv").write_text("doc,at,label\n1,1,x\n1,2,y\n2,1,y\n")
    Path("b.csv").write_text("at,doc,pred\n1,2,x\n2,1,y\n1,1,x\n")
    assert command.json("score a.csv b.csv --id doc,at")["hits"] == 2


def test_json_shards_that_are_empty_or_unlike(command):
    good = {"label": "a", "pred": "a"}
    Path("part-1.jsonl").write_text(json_lines([good]))
    Path("part-2.jsonl").touch()
    assert command.json("score part-*.jsonl part-*.jsonl")["count"] == 1
    Path("part-3.jsonl").write_text(json_lines([good, {"label": "b", "pred": 3}]))
    command.refuses("score part-*.jsonl part-*.jsonl", "part-3.jsonl, line 2", "'pred'")


def test_a_late_json_id_is_not_rounded(command):
    Path("a.jsonl").write_text(json_lines({"id": at, "label": 0} for at in range(601)))
    Path("b.jsonl").write_text(json_lines({"id": at, "pred": 0} for at in [*range(600), 600.5]))
    command.refuses("score a.jsonl b.jsonl --id id", "b.jsonl, line 601")
