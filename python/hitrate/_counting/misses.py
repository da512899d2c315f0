"""The rows that a model got wrong."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from hitrate import _core
from hitrate._inputs.dtypes import Array, computable
from hitrate._inputs.options import Options
from hitrate._inputs.text import Text
from hitrate._scoring.verdicts import Needs, Verdict, Verdicts


class Missed(NamedTuple):
    """Some misses: their flat row numbers, and their classes. None stands for no prediction."""

    rows: Array
    labels: Text
    predictions: Text
    confidences: Array | None
    ids: Text | None


class Misses:
    """An `Accumulator` that passes each batch's top-1 misses on, so that memory does not grow.

    Batches must come in the order of their rows.
    """

    def __init__(self, options: Options, receive: Callable[[Missed], object]) -> None:
        self.needs = Needs(outcomes=True, fits=options.scores is not None)
        self._options, self._receive = options, receive
        self._rows = 0

    def add(self, verdicts: Verdicts) -> None:
        (verdict,) = verdicts.models.values()
        assert verdict.found.outcomes is not None
        labels, predictions = verdict.found.outcomes.reshape(-1, 2).T
        missed = np.flatnonzero((labels != predictions) & (labels != _core.IGNORED))
        named = self._named(verdict, predictions[missed])
        # An ignored label is no class, so only the argument can tell which one was predicted.
        if (unnamed := predictions[missed] == _core.IGNORED_PREDICTION).any():
            given, codes = np.unique(self._given(verdict)[missed[unnamed]], return_inverse=True)
            named.codes[unnamed] = codes + len(named.words)
            named.words += [word if isinstance(word, str) else int(word) for word in given]
        confidences, ids = verdict.found.confidences, verdicts.keys.get("id")
        samples = missed // max(1, math.prod(verdict.found.outcomes.shape[1:-1]))
        self._receive(
            Missed(
                missed + self._rows,
                self._named(verdict, labels[missed]),
                named,
                None if confidences is None else confidences.reshape(-1)[missed],
                ids and Text(ids.codes[samples], list(ids.values)),
            )
        )
        self._rows += len(labels)

    def merge(self, other: Self) -> None:
        """`other` has passed on its own misses, so only its rows are left to count."""
        self._rows += other._rows

    def _named(self, verdict: Verdict, positions: Array) -> Text:
        classes = self._options.classes or verdict.content.found
        names: Any = classes.names if classes else verdict.words
        names = (-1, 1) if verdict.content.form == "signs" else names
        distinct, codes = np.unique(positions, return_inverse=True)
        return Text(
            codes, [None if at < 0 else names[at] if names else at for at in distinct.tolist()]
        )

    def _given(self, verdict: Verdict) -> Array:
        given = computable(np.asarray(verdict.y_pred))
        if self._options.ranked:
            axis = self._options.axis
            given = given.take(0, axis if isinstance(axis, int) else -1)
        return given.reshape(-1)
