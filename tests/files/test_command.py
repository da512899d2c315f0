import csv
import os
import shlex
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import hitrate
from hitrate.cli._outputs import Draft


@pytest.fixture(autouse=True)
def _saved(run, _in_empty_folder):
    np.save("labels.npy", run[0])
    np.save("scores.npy", run[1])


def read_csv(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def files():
    return sorted(path.name for path in Path().iterdir())


def test_score_prints_the_report(run, command):
    report = hitrate.evaluate(*run, k=(1, 2), ignore_class=3, confusion=True)
    line = "score labels.npy scores.npy --k 1,2 --ignore-class=3,-100 --confusion"
    assert command(line) == (0, f"{report}\n", "")
    assert command.json(line) == report.to_dict()


def test_compare_prints_the_comparison(run, command):
    np.save("other.npy", run[1][::-1])
    comparison = hitrate.compare(*run, run[1][::-1], k=2, names=("scores.npy", "other.npy"))
    line = "compare labels.npy scores.npy other.npy --k 2"
    assert command(f"{line} --html page.html") == (0, f"{comparison}\n", "")
    assert command.json(line) == comparison.to_dict()
    assert "<h1>other.npy against scores.npy</h1>" in Path("page.html").read_text("utf-8")


def test_as_a_module_it_imports_no_optional_library(run):
    arguments = ["-X", "importtime", "-m", "hitrate", "score", "labels.npy", "scores.npy"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    assert done.stdout == f"{hitrate.evaluate(*run)}\n"
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "hitrate.cli" in imported
    assert imported.isdisjoint({"dask", "matplotlib", "pandas", "pyarrow", "safetensors"})


@pytest.mark.parametrize("name", ["score", "compare"])
def test_help_has_examples(command, name):
    status, out, _ = command(f"{name} --help")
    assert status == 0
    assert f"  hitrate {name} labels.npy" in out


def test_fail_under(run, command):
    accuracy = hitrate.evaluate(*run).accuracy
    assert command(f"score labels.npy scores.npy --fail-under {accuracy}").status == 0
    status, out, err = command(
        f"score labels.npy scores.npy --fail-under {accuracy + 1e-9} --html a"
    )
    assert (status, bool(out), Path("a").exists()) == (1, True, True)
    assert "is under" in err


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ("--fail-under 90", "pass 0.9"),
        ("--k 0", "positive"),
        ("--k five", "like 1,5"),
        ("--axis 1 --predicted", "not allowed"),
        ("more.npy", "in quotes"),
        ("--ignore-class=0,1,2,3", "all 60 are ignored"),
        ("--id id", "labels.npy is not a table"),
        ("--classes none.txt", "none.txt: No such file"),
        ("--html none/page.html", "none/page.html: No such file"),
        ("--html labels.npy", "is an input"),
        ("--misses .", "not a regular file"),
        ("--html out --misses out", "both name"),
    ],
)
def test_bad_options(command, options, mention):
    command.refuses(f"score labels.npy scores.npy {options}", mention)
    assert files() == ["labels.npy", "scores.npy"]


def test_messages_name_flags_and_files(run, command):
    np.save("y_pred.npy", run[1].T)
    command.refuses("score labels.npy y_pred.npy", "axis 0 of y_pred.npy, pass --axis=0")
    np.save("sigmoid.npy", np.full(60, 0.5))
    command.refuses("score labels.npy sigmoid.npy", "sigmoid.npy has 0.5", "--threshold")
    command.refuses("compare labels.npy scores.npy sigmoid.npy", "sigmoid.npy has 0.5")
    np.save("text.npy", np.full(60, "ignore_class"))
    command.refuses("score text.npy scores.npy", "text.npy holds text, so pass --classes")
    Path("classes.txt").write_text("a\nb\nc\nd\n")
    command.refuses(
        "score text.npy scores.npy --classes classes.txt", "'ignore_class'", "to --classes"
    )


def test_a_classes_file(run, command):
    np.save("labels.npy", run[0] + 1)
    Path("classes.txt").write_text("1\n2\n3\n4\n")
    line = "score labels.npy scores.npy --classes classes.txt"
    assert command.json(line)["hits"] == hitrate.evaluate(*run).hits
    Path("classes.txt").write_text("a\n\nb\nc\n")
    command.refuses(line, "classes.txt, line 2 is empty")
    Path("classes.txt").write_text("a\nb\nc\nb\n")
    command.refuses(line, "line 4 repeats 'b' from line 2")


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("rows", [(60,), (4, 15)])
def test_misses(run, command, rows):
    labels, scores = run
    scores[labels == 2, 0] = np.nan
    weights = np.arange(60) % 9
    for name, array in {"labels": labels, "scores": scores, "weights": weights}.items():
        np.save(name, array.reshape(rows + array.shape[1:]))
    command.json(
        "score labels.npy scores.npy --weights weights.npy --ignore-class=3 --misses m.csv"
    )
    expected = [
        [str(row), str(label), "" if label == 2 else str(guess)]
        for row, (label, guess) in enumerate(zip(labels, scores.argmax(axis=1), strict=True))
        if label not in (guess, 3) and weights[row]
    ]
    assert read_csv("m.csv") == [["row", "label", "prediction"], *expected]


def test_names_stay_text_in_the_outputs(command):
    np.save("<b>.npy", ["=1+1", "<script>", "-2", "same"])
    np.save("guesses.npy", ['a,"b"', "@SUM(A1)", "é", "same"])
    command.json("score <b>.npy guesses.npy --misses m.csv --html page.html")
    assert read_csv("m.csv")[1:] == [
        ["0", "'=1+1", 'a,"b"'],
        ["1", "<script>", "'@SUM(A1)"],
        ["2", "'-2", "é"],
    ]
    page = Path("page.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert not any(each in page for each in ("<script", "<b>.npy", "http"))


@pytest.mark.usefixtures("small_blocks")
def test_a_failure_leaves_earlier_outputs_as_they_were(run, command):
    np.save("labels.npy", [*run[0][:-1], 9])
    Path("m.csv").write_text("earlier")
    command.refuses("score labels.npy scores.npy --misses m.csv --html page.html", "row 59")
    assert Path("m.csv").read_text() == "earlier"
    assert files() == ["labels.npy", "m.csv", "scores.npy"]


def test_the_output_says_how_tables_were_read(command):
    Path("a.csv").write_text("id,label\n7,cat\n4,dog\n")
    Path("b.csv").write_text("id,p_dog,p_cat\n7,0.1,0.9\n4,0.8,0.2\n")
    assert " ".join(command("score a.csv b.csv").out.split()).endswith(
        "Labels: the column 'label' of a.csv. Predictions: the columns 'p_dog' and 'p_cat' of "
        "b.csv, matched to classes by name. Rows pair by position, and the column 'id' confirms it."
    )


@pytest.mark.parametrize(
    ("rows", "ignored", "miss"),
    [
        ("cat,pad\ndog,dog", "pad", ["0", "cat", "pad"]),
        ("cat,pad", "pad", ["0", "cat", "pad"]),
        ("0,0\n1,-100", "-100", ["1", "1", "-100"]),
        ("0,0\n1,255", "255", ["1", "1", "255"]),
    ],
)
def test_a_miss_that_predicts_an_ignored_label_names_it(command, rows, ignored, miss):
    Path("run.csv").write_text(f"label,pred\n{rows}\n")
    command.json(f"score run.csv run.csv --ignore-class={ignored} --misses m.csv")
    assert read_csv("m.csv")[1:] == [miss]


def test_large_ids_with_confusion_point_to_classes(command):
    Path("run.csv").write_text("label,pred\n94110,94110\n10001,94110\n")
    command.refuses("score run.csv run.csv --confusion", "--classes")
    report = command.json("score run.csv run.csv --confusion --classes 10001,94110")
    assert report["confusion"] == [[0, 1], [0, 1]]


def test_a_confusion_matrix_is_printed_without_holding_it(command, monkeypatch):
    np.save("wide.npy", [0, 1499])
    with Path(os.devnull).open("w") as nowhere:
        monkeypatch.setattr(sys, "stdout", nowhere)
        tracemalloc.start()
        status = command("score wide.npy wide.npy --confusion --json").status
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert (status, peak < 1500**2) == (0, True)


def in_shell(line):
    command = f"{shlex.quote(sys.executable)} -m hitrate score labels.npy {line}"
    return subprocess.run(command, shell=True, capture_output=True, text=True)


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It uses Linux's devices and limits.")


@on_linux
def test_a_log_that_stdout_goes_to_is_not_replaced():
    Path("log.txt").write_text("earlier\n")
    done = in_shell("scores.npy --misses /dev/stdout >> log.txt")
    assert (done.returncode, Path("log.txt").read_text()) == (2, "earlier\n")
    assert "/dev/stdout is already open" in done.stderr


@on_linux
@pytest.mark.parametrize("line", ["scores.npy >&-", "scores.npy >/dev/full", "no.npy 2>/dev/full"])
def test_only_a_gate_gives_status_1(line):
    assert in_shell(line).returncode == 2


@on_linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(command, monkeypatch, name):
    number = getattr(signal, name)
    before = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setattr(Draft, "write", lambda *_: signal.raise_signal(number))
    status = command("score labels.npy scores.npy --misses m.csv").status
    signal.signal(number, before)
    assert (status, files()) == (128 + number, ["labels.npy", "scores.npy"])


@on_linux
def test_a_failed_last_flush_names_its_file_and_replaces_no_other(command, monkeypatch):
    import resource

    monkeypatch.setitem(sys.modules, "matplotlib", None)  # A page with plots is flushed sooner.
    Path("page.html").write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        command.refuses(
            "score labels.npy scores.npy --misses m.csv --html page.html", "m.csv: File"
        )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("page.html").read_text() == "earlier"
    assert files() == ["labels.npy", "page.html", "scores.npy"]
