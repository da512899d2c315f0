"""Time the whole command against the scripts that it replaces, and measure its memory.

    python -m benches.command [--parts time,memory] [--formats npy,csv]

The files are written to the temporary folder one at a time, and read from the page cache.
Memory is read from Linux's /proc.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
from safetensors.numpy import save_file

from benches.timing import print_header, print_row

TIMED_MEGABYTES, LARGE_MEGABYTES = 200, 2000
CLASSES = 100
RUNS = 3
START_UP_RUNS = 20
CSV_BYTES_PER_SCORE = 10.7

NUMPY = "import numpy as np; print((({load}).argmax(1) == np.load('labels.npy')).mean())"
PANDAS = (
    "import pandas as pd; from sklearn.metrics import accuracy_score; import numpy as np; "
    "t = pd.{read}; print(accuracy_score(t.pop('label'), {scores}.argmax(1)))"
)


class Format(NamedTuple):
    file: str
    save: Callable[[Path, np.ndarray, np.ndarray], object]
    script: str
    """Prints the accuracy, as a user would without hitrate."""
    bytes_per_score: float = 4


class Run(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def as_columns(labels: np.ndarray, scores: np.ndarray) -> pa.Table:
    return pa.table({"label": labels, **{f"p_{at}": each for at, each in enumerate(scores.T)}})


def as_lists(labels: np.ndarray, scores: np.ndarray) -> pa.Table:
    lists = pa.ListArray.from_arrays(np.arange(0, scores.size + 1, CLASSES), scores.ravel())
    return pa.table({"label": labels, "scores": lists})


def save_parquet(path: Path, table: pa.Table) -> None:
    """In pandas's row groups of a million rows, which are too large to decode whole."""
    pyarrow.parquet.write_table(table, path)


def save_zstd_csv(path: Path, table: pa.Table) -> None:
    with pa.output_stream(path, "zstd") as file:
        pyarrow.csv.write_csv(table, file)


FORMATS = {
    "npy": Format(
        "run.npy",
        lambda path, _, scores: np.save(path, scores),
        NUMPY.format(load="np.load('run.npy')"),
    ),
    "npz": Format(
        "run.npz",
        lambda path, _, scores: np.savez(path, scores=scores),
        NUMPY.format(load="np.load('run.npz')['scores']"),
    ),
    "npz-compressed": Format(
        "run.npz",
        lambda path, _, scores: np.savez_compressed(path, scores=scores),
        NUMPY.format(load="np.load('run.npz')['scores']"),
    ),
    "safetensors": Format(
        "run.safetensors",
        lambda path, _, scores: save_file({"scores": scores}, path),
        "from safetensors.numpy import load_file; "
        + NUMPY.format(load="load_file('run.safetensors')['scores']"),
    ),
    "parquet": Format(
        "run.parquet",
        lambda path, *run: save_parquet(path, as_columns(*run)),
        PANDAS.format(read="read_parquet('run.parquet')", scores="t.to_numpy()"),
    ),
    "parquet-list": Format(
        "run.parquet",
        lambda path, *run: save_parquet(path, as_lists(*run)),
        PANDAS.format(read="read_parquet('run.parquet')", scores="np.stack(t.scores)"),
    ),
    "csv": Format(
        "run.csv",
        lambda path, *run: pyarrow.csv.write_csv(as_columns(*run), path),
        PANDAS.format(read="read_csv('run.csv')", scores="t.to_numpy()"),
        CSV_BYTES_PER_SCORE,
    ),
    "csv-zstd": Format(
        "run.csv.zst",
        lambda path, *run: save_zstd_csv(path, as_columns(*run)),
        "import pyarrow as pa; "
        + PANDAS.format(read="read_csv(pa.input_stream('run.csv.zst'))", scores="t.to_numpy()"),
        CSV_BYTES_PER_SCORE,
    ),
    "jsonl": Format(
        "run.jsonl",
        lambda path, *run: pl.DataFrame(as_lists(*run)).write_ndjson(path),
        PANDAS.format(read="read_json('run.jsonl', lines=True)", scores="np.stack(t.scores)"),
        CSV_BYTES_PER_SCORE,
    ),
    "arrow": Format(
        "run.arrow",
        lambda path, *run: pyarrow.feather.write_feather(as_columns(*run), path),
        PANDAS.format(read="read_feather('run.arrow')", scores="t.to_numpy()"),
    ),
}


def predictions(rows: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Labels and float32 scores, about three in four of them hits."""
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    scores = random.random((rows, classes), np.float32)
    scores[np.arange(rows), labels] += random.random(rows) < 0.75
    return labels, scores


def execute(arguments: Sequence[str], folder: Path, watch_memory: bool = False) -> Run:
    start, peak = time.perf_counter(), 0
    command = [sys.executable, *arguments]
    # Installed packages have their bytecode cached, whatever this shell's settings are.
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    output = folder / "output.txt"
    with (
        output.open("w") as file,
        subprocess.Popen(command, cwd=folder, env=os.environ | cached, stdout=file) as process,
    ):
        while watch_memory and process.poll() is None:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max(peak, int(status.split("RssAnon:")[1].split()[0]))
            time.sleep(0.001)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.perf_counter() - start, peak * 1024 / 1e6 or float("nan"), output.read_text())


def measure(arguments: Sequence[str], folder: Path) -> Run:
    """The best time, and the peak memory of another run, since watching it takes a core."""
    seconds = min(execute(arguments, folder).seconds for _ in range(RUNS))
    return execute(arguments, folder, watch_memory=True)._replace(seconds=seconds)


@contextmanager
def saved(name: str, megabytes: int, folder: Path) -> Iterator[tuple[list[str], float]]:
    """The arguments that score a file of about this size, and its accuracy."""
    file, save, script, bytes_per_score = FORMATS[name]
    labels, scores = predictions(int(megabytes * 1e6 / bytes_per_score / CLASSES), CLASSES)
    accuracy = float(np.mean(scores.argmax(axis=1) == labels))
    np.save(folder / "labels.npy", labels)
    save(folder / file, labels, scores)
    del scores
    label_source = f"{file}:label" if "pandas" in script else "labels.npy"
    yield ["-m", "hitrate", "score", label_source, file, "--json"], accuracy
    (folder / file).unlink()


def checked(run: Run, accuracy: float) -> Run:
    printed = json.loads(run.output)
    if (printed["accuracy"] if isinstance(printed, dict) else printed) != accuracy:
        raise AssertionError(f"The accuracy is {accuracy}, not {run.output[:80]}")
    return run


def beside_script(name: str, folder: Path) -> list[str]:
    with saved(name, TIMED_MEGABYTES, folder) as (arguments, accuracy):
        ours = checked(measure(arguments, folder), accuracy)
        theirs = checked(measure(["-c", FORMATS[name].script], folder), accuracy)
    seconds = [f"{run.seconds:.2f}" for run in (ours, theirs)]
    return [name, *seconds, *(f"{run.peak_megabytes:.0f}" for run in (ours, theirs))]


def on_a_large_file(name: str, folder: Path) -> list[str]:
    with saved(name, LARGE_MEGABYTES, folder) as (arguments, accuracy):
        run = checked(execute(arguments, folder, watch_memory=True), accuracy)
    return [name, f"{run.peak_megabytes:.0f}"]


def start_up(folder: Path) -> str:
    labels, scores = predictions(10_000, 10)
    np.save(folder / "labels.npy", labels)
    np.save(folder / "small.npy", scores.astype(np.float64))
    command = ["-m", "hitrate", "score", "labels.npy", "small.npy", "--k", "1,5"]
    pairs = [
        (execute(command, folder), execute(["-c", "import numpy"], folder))
        for _ in range(START_UP_RUNS)
    ]
    if f"{np.mean(scores.argmax(axis=1) == labels):.2%}" not in pairs[0][0].output:
        raise AssertionError(f"The accuracy is wrong:\n{pairs[0][0].output}")
    ours, numpy = (min(run.seconds for run in runs) * 1e3 for runs in zip(*pairs, strict=True))
    return (
        f"`hitrate score` on 10,000 x 10 scores takes {ours:.0f} ms: {ours - numpy:.0f} ms "
        f'more than `python -c "import numpy"`.'
    )


def main(
    parts: Sequence[str] = ("time", "memory"), formats: Sequence[str] = tuple(FORMATS)
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if "time" in parts:
            print(start_up(Path(folder)))
            print_header(["Format", "hitrate, s", "Script, s", "hitrate, MB", "Script, MB"])
            for name in formats:
                print_row(beside_script(name, Path(folder)))
        if "memory" in parts:
            print_header(["Format", f"hitrate on {LARGE_MEGABYTES:,} MB, MB"])
            for name in formats:
                print_row(on_a_large_file(name, Path(folder)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--parts", default="time,memory")
    parser.add_argument("--formats", default=",".join(FORMATS))
    given = parser.parse_args()
    main(given.parts.split(","), given.formats.split(","))
