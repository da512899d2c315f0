"""Seeded inputs. Unless a case has misses, every row is a hit, so stopping early cannot help."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import ml_dtypes  # noqa: F401  It teaches NumPy the name "bfloat16".
import numpy as np

FRAMES = ("Polars", "Arrow", "pandas")
_TOP_SCORE = 100
_MISSED_SHARE = 0.25
_IMAGE = (128, 128)
_SEQUENCE = 32
_MEAN_RUN = 100
"""Pixels in a run of one prediction in a mask. With the labels' borders, a pair's has about 65."""


class Inputs(NamedTuple):
    y_true: np.ndarray
    y_pred: np.ndarray
    sample_weight: np.ndarray | None


@dataclass(frozen=True)
class Case:
    rows: int
    classes: int
    dtype: str = "float32"
    predictions: Literal["scores", "ids", "binary"] = "scores"
    labels: str = "int64"
    """The dtype of the labels."""
    one_hot: bool = False
    layout: Literal["C", "Fortran", "NCHW", "shifted", "masks", "Polars", "Arrow", "pandas"] = "C"
    k: int = 1
    interface: Literal["metric", "function", "report", "evaluator", "compare"] = "metric"
    misses: Literal["none", "some", "random"] = "none"
    """Some is a quarter of the rows, at random. Random labels have nothing to do with y_pred."""
    weights: bool = False
    ignored: bool = False
    """Whether a tenth of the rows are ignored."""

    @property
    def axis(self) -> int:
        return 1 if self.layout == "NCHW" else -1

    @property
    def ignore_class(self) -> int | None:
        return (255 if self.labels == "uint8" else -100) if self.ignored else None

    @property
    def row_bytes(self) -> int:
        labels = np.dtype(self.labels).itemsize * (self.classes if self.one_hot else 1)
        columns = self.classes if self.predictions == "scores" else 1
        models = 2 if self.interface == "compare" else 1
        return labels + models * columns * np.dtype(self.dtype).itemsize + 4 * self.weights

    def sized(self, size: int) -> Self:
        """The same case with about `size` bytes."""
        multiple = {"NCHW": _IMAGE[0] * _IMAGE[1], "shifted": _SEQUENCE}.get(self.layout, 1)
        return replace(self, rows=-(-size // (self.row_bytes * multiple)) * multiple)

    def __str__(self) -> str:
        shapes = {
            "scores": f"{_short(self.rows)} x {self.classes}",
            "ids": f"{_short(self.rows)} ids of {self.classes} classes",
            "binary": f"{_short(self.rows)} binary scores",
        }
        labels = f"{self.labels} {'one-hot' if self.one_hot else 'labels'}"
        notes = {
            self.dtype: self.dtype != "float32" or self.predictions == "ids",
            "one-hot": self.one_hot and self.labels == self.dtype,
            labels: self.labels != self.dtype
            and (self.one_hot or self.labels != "int64" or self.predictions == "ids"),
            self.layout: self.layout != "C",
            f"top-{self.k}": self.k > 1,
            f"{self.misses} misses": self.misses != "none",
            "weights": self.weights,
            "ignored rows": self.ignored,
            self.interface: self.interface != "metric",
        }
        return ", ".join([shapes[self.predictions], *(note for note in notes if notes[note])])

    def inputs(self) -> tuple[Inputs, np.ndarray, float]:
        """The inputs; and to check answers with, labels that have misses and their accuracy."""
        rng = np.random.default_rng(0)
        predicted = self._draw(rng, self.classes, np.int32)
        if self.misses == "random":
            shifts = self._draw(rng, self.classes, np.int32)
        else:
            shifts = self._draw(rng, self.classes - 1, np.int32) + 1
            shifts *= self._draw(rng, round(1 / _MISSED_SHARE), np.uint8) == 0
        labels = (predicted + shifts) % self.classes
        # In half of the misses the label comes second, and in the others last.
        near = (shifts != 0) & (self._draw(rng, 2, np.uint8) == 0)
        y_pred = self._predict(rng, predicted, labels, near)

        weights = rng.random(self.rows, np.float32) if self.weights else None
        hits, counted = (shifts == 0) | (near & (self.k > 1)), slice(None)
        if self.ignored:
            counted = self._draw(rng, 10, np.uint8) != 0
            predicted[~counted] = labels[~counted] = self.ignore_class
        counted_weights = None if weights is None else weights[counted].astype(np.float64)
        accuracy = float(np.average(hits[counted], weights=counted_weights))

        checked = self._labels(labels)
        y_true = self._labels(predicted) if self.misses == "none" else checked
        sample_weight = None if weights is None else self._lay_out(weights)
        return Inputs(y_true, self._lay_out(y_pred), sample_weight), checked, accuracy

    def _draw(self, rng: np.random.Generator, bound: int, dtype: Any) -> np.ndarray:
        """A number below `bound` for each row, or in masks for each run."""
        if self.layout != "masks":
            return rng.integers(bound, size=self.rows, dtype=dtype)
        lengths = rng.geometric(1 / _MEAN_RUN, self.rows // _MEAN_RUN + 10)
        values = rng.integers(bound, size=len(lengths), dtype=dtype)
        return np.resize(values.repeat(lengths), self.rows)

    def _predict(
        self, rng: np.random.Generator, predicted: np.ndarray, labels: np.ndarray, near: np.ndarray
    ) -> np.ndarray:
        if self.predictions == "ids":
            return predicted.astype(self.dtype)
        if self.predictions == "binary":
            return (0.6 * predicted + 0.4 * rng.random(self.rows, np.float32)).astype(self.dtype)
        # Floats have both signs, as logits do.
        lowest = 0 if np.dtype(self.dtype).kind in "iu" else -_TOP_SCORE / 2 - 0.5
        some = (lowest + rng.integers(1, _TOP_SCORE - 1, 1_000_003)).astype(self.dtype)
        scores, rows = np.resize(some, (self.rows, self.classes)), np.arange(self.rows)
        scores[rows, labels] = lowest + np.where(near, _TOP_SCORE - 1, 0)
        scores[rows, predicted] = lowest + _TOP_SCORE
        return scores

    def _labels(self, ids: np.ndarray) -> np.ndarray:
        labels = ids[:, None] == np.arange(self.classes) if self.one_hot else ids
        return self._lay_out(labels.astype(self.labels))

    def _lay_out(self, array: np.ndarray) -> np.ndarray:
        if self.layout in ("Fortran", *FRAMES):
            return np.asfortranarray(array)
        if self.layout == "NCHW":
            images = array.reshape(-1, *_IMAGE, *array.shape[1:])
            return np.ascontiguousarray(np.moveaxis(images, 3, 1)) if array.ndim > 1 else images
        if self.layout == "shifted":  # Like logits[:, :-1].
            sequences = array.reshape(-1, _SEQUENCE, *array.shape[1:])
            return np.concatenate([sequences, sequences[:, :1]], axis=1)[:, :-1]
        return array


def ids(rows: int, classes: int, dtype: str = "int64", **options: Any) -> Case:
    """Predicted ids against labels of the same dtype."""
    return Case(rows, classes, dtype, "ids", **{"labels": dtype, **options})


def _short(rows: int) -> str:
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if rows % size == 0 or rows >= 10 * size:
            return f"{round(rows / size)}{unit}"
    return str(rows)


COMMON_SHAPES = [
    Case(32, 10, labels="float32", one_hot=True),
    Case(512, 46, labels="float32", one_hot=True),
    Case(20_000_000, 2),
    Case(5_000_000, 10),
    Case(1_000_000, 46, labels="float32", one_hot=True),
    Case(50_000, 1000),
    Case(50_000, 1000, k=5),
    Case(2048, 50_257),
    Case(2048, 50_257, "bfloat16"),
    Case(2_000_000, 19, layout="Fortran"),
]
TABLE = [
    *COMMON_SHAPES,
    Case(50_000, 500, "float64"),
    Case(200_000, 500, "float16"),
    ids(10_000_000, 1000, misses="some"),
    ids(100_000_000, 19, "uint8", misses="some"),
    Case(5_000_000, 10, interface="report", misses="some"),
    Case(50_000, 1000, interface="report", misses="some"),
    ids(10_000_000, 1000, interface="report", misses="some"),
    ids(50_000_000, 19, "uint8", layout="masks", interface="report", misses="some"),
]
