"""Seeded inputs, in which every row is a hit so that stopping early cannot help."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import ml_dtypes  # noqa: F401  It teaches NumPy the name "bfloat16".
import numpy as np

IGNORED = -100
_TOP_SCORE = 100


class Inputs(NamedTuple):
    y_true: np.ndarray
    y_pred: np.ndarray
    sample_weight: np.ndarray | None


@dataclass(frozen=True)
class Case:
    rows: int
    classes: int
    dtype: str = "float32"
    one_hot: str | None = None
    """The dtype of one-hot labels, or None for int64 ids."""
    layout: Literal["C", "Fortran", "NCHW", "shifted"] = "C"
    k: int = 1
    interface: Literal["metric", "function", "report"] = "metric"
    weights: bool = False
    ignored: bool = False
    """Whether every tenth row is ignored."""

    @property
    def axis(self) -> int:
        return 1 if self.layout == "NCHW" else -1

    def __str__(self) -> str:
        notes = {
            self.dtype: self.dtype != "float32",
            "one-hot": self.one_hot == self.dtype,
            f"{self.one_hot} one-hot": self.one_hot not in (None, self.dtype),
            self.layout: self.layout != "C",
            f"top-{self.k}": self.k > 1,
            "weights": self.weights,
            "ignored rows": self.ignored,
            self.interface: self.interface != "metric",
        }
        shape = f"{_short(self.rows)} x {self.classes}"
        return ", ".join([shape, *(note for note, applies in notes.items() if applies)])

    def inputs(self) -> tuple[Inputs, np.ndarray, float]:
        """The inputs; and to check answers with, other labels and the accuracy that they give."""
        rng = np.random.default_rng(0)
        ids = rng.integers(self.classes, size=self.rows)
        wrong = np.where(np.arange(self.rows) % 4 == 1, (ids + 1) % self.classes, ids)
        scores = rng.integers(1, _TOP_SCORE, (self.rows, self.classes), np.uint8)
        scores[np.arange(self.rows), wrong] = 0
        scores[np.arange(self.rows), ids] = _TOP_SCORE
        weights = rng.random(self.rows, np.float32) if self.weights else None
        counted = np.ones(self.rows) if weights is None else weights.astype(np.float64)
        if self.ignored:
            ids[::10] = wrong[::10] = IGNORED
            counted[::10] = 0
        accuracy = float(np.average(ids == wrong, weights=counted))
        y_pred = self._lay_out(scores.astype(self.dtype))
        sample_weight = None if weights is None else self._lay_out(weights)
        return Inputs(self._labels(ids), y_pred, sample_weight), self._labels(wrong), accuracy

    def _labels(self, ids: np.ndarray) -> np.ndarray:
        if self.one_hot is None:
            return self._lay_out(ids)
        return self._lay_out((ids[:, None] == np.arange(self.classes)).astype(self.one_hot))

    def _lay_out(self, array: np.ndarray) -> np.ndarray:
        if self.layout == "Fortran":
            return np.asfortranarray(array)
        if self.layout == "C":
            return array
        if self.layout == "NCHW":
            images = array.reshape(-1, 128, 128, *array.shape[1:])
            return np.ascontiguousarray(np.moveaxis(images, 3, 1)) if array.ndim > 1 else images
        # Like logits[:, :-1], for sequences of 33 tokens.
        sequences = array.reshape(-1, 32, *array.shape[1:])
        return np.concatenate([sequences, sequences[:, :1]], axis=1)[:, :-1]


def _short(rows: int) -> str:
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if rows % size == 0:
            return f"{rows // size}{unit}"
    return str(rows)


COMMON_SHAPES = [
    Case(32, 10, one_hot="float32"),
    Case(512, 46, one_hot="float32"),
    Case(20_000_000, 2),
    Case(5_000_000, 10),
    Case(1_000_000, 46, one_hot="float32"),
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
    Case(5_000_000, 10, interface="report"),
    Case(50_000, 1000, interface="report"),
]
