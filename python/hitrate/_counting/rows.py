"""Each row's results, put together from the batches."""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hitrate import _core
from hitrate._counting.report import ReportCounts
from hitrate._counting.reporting import report_of
from hitrate._inputs.arguments import Place
from hitrate._inputs.dtypes import Array
from hitrate._inputs.options import Options
from hitrate._scoring.verdicts import Content, Found, Needs, Verdicts
from hitrate.rows import Rows


class RowResults:
    """An `Accumulator` for one model. It counts a report too, for its checks and its classes."""

    def __init__(self, options: Options) -> None:
        self.needs = Needs(classes=True, hits=True, outcomes=True, fits=bool(options.scores))
        self._counts = ReportCounts(options)
        self._batches: list[tuple[Place | None, Found, Content, list[str] | None]] = []

    def add(self, verdicts: Verdicts) -> None:
        self._counts.add(verdicts)
        ((found, content, words, *_),) = verdicts.models.values()
        self._batches.append((verdicts.place, found, content, words))

    def merge(self, other: Self) -> None:
        self._counts.merge(other._counts)
        self._batches += other._batches

    def result(self, samples: int | None) -> Rows:
        """`samples` is their number, if they differ in size."""
        classes = report_of(self._counts).classes
        positions = dict(zip(classes, itertools.count())) if self._counts.words else {}
        pieces = [
            (
                self._predictions(found, words, positions),
                found.hits,
                found.confidences,
                found.losses,
            )
            for _, found, _, words in self._batches
        ]
        places = [place for place, *_ in self._batches]
        dtypes = (np.int64, np.float32, *[np.float64] * 2 * self.needs.fits)
        arrays = [
            _put_together([piece[at] for piece in pieces], places, samples, dtype)
            for at, dtype in enumerate(dtypes)
        ]
        return Rows(classes, *arrays)

    def _predictions(
        self, found: Found, words: list[str] | None, positions: dict[Any, int]
    ) -> Array:
        assert found.outcomes is not None
        predictions = np.maximum(found.outcomes[..., 1], _core.NO_CLASS, dtype=np.int64)
        classes = self._counts.classes
        if words:
            ids: Sequence[int] = [positions.get(word, _core.NO_CLASS) for word in words]
        elif classes and classes.ids and classes.has_own_ids:
            ids = classes.ids
        else:
            return predictions
        return np.array([*ids, _core.NO_CLASS]).take(predictions)


def _put_together(pieces: list[Any], places: list[Any], samples: int | None, dtype: Any) -> Any:
    if samples is not None:
        each = [np.zeros(0, dtype) for _ in range(samples)]
        for place, piece in zip(places, pieces, strict=True):
            for at, sample in zip(place.index.tolist(), piece, strict=True):
                each[at] = sample
        return each
    if len(pieces) == 1:
        return pieces[0]
    # A table's length is known only once it has been read.
    whole = np.empty((max(place.index[0].stop for place in places), *places[0].rows[1:]), dtype)
    for place, piece in zip(places, pieces, strict=True):
        whole[place.index] = piece
    return whole
