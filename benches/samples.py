"""What the sums for samples and the groups cost, and PNG masks beside a loop over Pillow."""

import math
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import hitrate
from benches.timing import best_times, milliseconds, print_header, print_row

_GROUPS, _MASKS, _MASK_CLASSES = 100, 500, 19
_LOOP = f"""
import pathlib, sys, numpy as np
from PIL import Image
size, confusion = {_MASK_CLASSES}, 0
for path in sorted(pathlib.Path("labels").iterdir()):
    labels, predicted = (np.asarray(Image.open(each)) for each in (path, "predicted/" + path.name))
    kept = labels != 255
    cells = labels[kept].astype(np.intp) * size + predicted[kept]
    confusion = confusion + np.bincount(cells, minlength=size * size)
print(confusion[:: size + 1].sum() / confusion.sum())
"""
_COMMAND = """
import contextlib, io, json
from hitrate.cli import main
with contextlib.redirect_stdout(io.StringIO()) as out:
    main("score labels predicted --ignore-class 255 --confusion --json".split())
print(json.loads(out.getvalue())["accuracy"])
"""
_PEAK = """
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
_random = np.random.default_rng(0)


def _masks(shape: tuple[int, ...], run: int = 64) -> tuple[np.ndarray, np.ndarray]:
    """Square regions of one class, and predictions whose borders are a little off."""
    coarse = (*shape[:-2], shape[-2] // run, shape[-1] // run)
    labels = _random.integers(_MASK_CLASSES, size=coarse, dtype=np.uint8)
    labels = labels.repeat(run, -1).repeat(run, -2)
    wobble = np.arange(shape[-1]) + _random.integers(-6, 7, size=(shape[-2], 1))
    return labels, np.take_along_axis(labels, np.broadcast_to(wobble % shape[-1], shape), -1)


def _rows(shape: tuple[int, ...], classes: int, scored: bool) -> tuple[np.ndarray, np.ndarray]:
    labels, others = _random.integers(classes, size=(2, *shape))
    predicted = np.where(_random.random(shape) < 0.75, labels, others)
    if not scored:
        return labels, predicted
    scores = _random.random((*shape, classes), np.float32)
    np.put_along_axis(scores, predicted[..., None], 2, -1)
    return labels, scores


def _report(labels: np.ndarray, y_pred: np.ndarray, **options: Any) -> float:
    axis = None if labels.shape == y_pred.shape else -1
    report = hitrate.evaluate(labels, y_pred, axis=axis, **options)
    return sum(each.macro_f1 for each in (report.groups or {None: report}).values())


def sample_sums() -> None:
    print_header(["Rows", "Flat, ms", "As samples, ms", "Ratio"])
    for name, make in {
        "16 x 128 tokens, 50,257 logits": partial(_rows, (16, 128), 50_257, True),
        "40,000 x 128 tokens, 9 scores": partial(_rows, (40_000, 128), 9, True),
        "20,000 x 512 tokens, int64 ids": partial(_rows, (20_000, 512), 17, False),
        "250,000 x 20 tokens, 9 scores": partial(_rows, (250_000, 20), 9, True),
        "50 masks of 1024 x 2048": partial(_masks, (50, 1024, 2048)),
    }.items():
        labels, y_pred = make()
        flat = labels.reshape(-1), y_pred.reshape(-1, *y_pred.shape[labels.ndim :])
        calls = [partial(_report, *flat), partial(_report, labels, y_pred)]
        plain, ours = best_times(calls, seconds=2)
        print_row([name, milliseconds(plain), milliseconds(ours), f"{ours / plain:.2f}"])


def _with_pandas(labels: np.ndarray, y_pred: np.ndarray, by: np.ndarray) -> float:
    import pandas as pd
    from sklearn.metrics import precision_recall_fscore_support

    predicted = y_pred if y_pred.shape == labels.shape else y_pred.argmax(-1)
    groups = pd.DataFrame({"label": labels, "predicted": predicted}).groupby(by)
    figures = partial(precision_recall_fscore_support, zero_division=0)
    return sum(figures(each["label"], each["predicted"])[2].mean() for _, each in groups)


def groups() -> None:
    print_header(["Rows", "Plain, ms", "By group, ms", "pandas, ms", "Ratio", "Lead"])
    words = np.array([f"site {at}" for at in range(_GROUPS)])
    for name, shape, classes, scored, as_text in [
        ("5M x 10 scores", 5_000_000, 10, True, False),
        ("10M int64 ids of 10 classes", 10_000_000, 10, False, False),
        ("500k x 100 scores", 500_000, 100, True, False),
        ("5M x 10 scores, groups as NumPy text", 5_000_000, 10, True, True),
    ]:
        (labels, y_pred), by = (
            _rows((shape,), classes, scored),
            _random.integers(_GROUPS, size=shape),
        )
        by = words[by] if as_text else by
        plain, ours = partial(_report, labels, y_pred), partial(_report, labels, y_pred, by=by)
        theirs = partial(_with_pandas, labels, y_pred, by)
        assert math.isclose(ours(), theirs())
        times = *best_times([plain, ours], seconds=2), *best_times([theirs], 0, fewest_rounds=1)
        ratios = f"{times[1] / times[0]:.2f}", f"{times[2] / times[1]:.0f}"
        print_row([name, *map(milliseconds, times), *ratios])


def png_masks() -> None:
    from PIL import Image

    print_header([f"{_MASKS} PNG masks of 2048 x 1024", "Time, s", "Memory, MB"])
    with tempfile.TemporaryDirectory() as folder:
        labels, predicted = _masks((10, 1024, 2048))
        labels[:, -64:] = 255
        for name, masks in (("labels", labels), ("predicted", predicted)):
            (path := Path(folder, name)).mkdir()
            for at, mask in enumerate(masks):
                Image.fromarray(mask).save(first := path / f"{at}.png")
                for copy in range(at + len(masks), _MASKS, len(masks)):
                    (path / f"{copy}.png").write_bytes(first.read_bytes())
        accuracies = []
        for name, script in (("hitrate score", _COMMAND), ("Pillow and np.bincount", _LOOP)):
            start = time.perf_counter()
            printed = subprocess.check_output([sys.executable, "-c", script + _PEAK], cwd=folder)
            seconds, (accuracy, kilobytes) = (
                time.perf_counter() - start,
                map(float, printed.split()),
            )
            accuracies.append(accuracy)
            print_row([name, f"{seconds:.1f}", f"{kilobytes / 1e3:.0f}"])
        assert math.isclose(*accuracies)


if __name__ == "__main__":
    for part in (sample_sums, groups, png_masks):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
