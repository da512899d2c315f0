"""The counts behind a report: tallies, and what is known about their classes and rows."""

import itertools
from collections.abc import Iterable
from typing import Self

import numpy as np

from hitrate import _core
from hitrate._counting.samples import SampleCounts
from hitrate._counting.state import add_tally
from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import Array
from hitrate._inputs.keys import Key, check_group_count
from hitrate._inputs.options import Options
from hitrate._inputs.terms import Quantities, report_quantities
from hitrate._scoring.rule import native_k
from hitrate._scoring.verdicts import Content, Needs, Verdicts

_NOTHING = Content()


class ReportCounts:
    """An `Accumulator` for one model.

    Attributes:
        groups: The tally of each value of `by`.
        samples: None for plain rows without clusters, and for counts saved without those sums.
        words: The class at each position, where the classes were found in text.
        checks_spellings: False for counts saved before there was that check, which must still open.
    """

    needs = Needs(classes=True, samples=True)

    def __init__(self, options: Options) -> None:
        self.options = options
        self.tally = self.new_tally()
        self.groups: dict[Key, _core.Tally] = {}
        self.samples: SampleCounts | None = None
        self.content = _NOTHING
        self.words: list[str] = []
        self.checks_spellings = True
        self._positions: dict[str, int] = {}
        """Those of `words`, once a second batch needs them."""

    def new_tally(self) -> _core.Tally:
        return _core.Tally(native_k(self.options.k))

    @property
    def classes(self) -> Classes | None:
        """The classes, if they were listed, or found in the columns or the signs."""
        if self.content.form == "signs":
            return Classes([-1, 1])
        return self.options.classes or self.content.found

    @property
    def quantities(self) -> Quantities:
        return report_quantities(self.options.k, self.options.scores is not None)

    def add(self, verdicts: Verdicts) -> None:
        ((found, content, words, *_),) = verdicts.models.values()
        samples = None
        if verdicts.samples is not None:
            samples = SampleCounts(self.quantities)
            samples.add(verdicts)
        if self.content != _NOTHING:
            self._take(found.tally, dict(found.groups), samples, content, words)
            return
        # Most calls have one batch, whose counts nothing else will change, and need no copy.
        check_group_count(len(found.groups))
        self.tally, self.groups, self.samples = found.tally, dict(found.groups), samples
        self.content, self.words = content, list(words or ())

    def merge(self, other: Self) -> None:
        self._take(other.tally, other.groups, other.samples, other.content, other.words)
        self.checks_spellings &= other.checks_spellings

    def _take(
        self,
        tally: _core.Tally,
        groups: dict[Key, _core.Tally],
        samples: SampleCounts | None,
        content: Content,
        words: list[str] | None,
    ) -> None:
        joined, positions, new_words = self.content.joined(content), None, {}
        if words and self.words:
            known = self._positions = self._positions or dict(zip(self.words, itertools.count()))
            unseen = (word for word in words if word not in known)
            new_words = {word: at for at, word in enumerate(unseen, len(self.words))}
            self.options.check_class_count(len(self.words) + len(new_words))
            positions = [new_words[w] if w in new_words else known[w] for w in words]
        if groups:
            check_group_count(len(self.groups) + sum(key not in self.groups for key in groups))
        ours, theirs = self.samples, samples
        if ours or theirs:
            ours = ours or self._rows_as_samples(self.content, self.tally, self.groups.items())
            theirs = theirs or self._rows_as_samples(content, tally, groups.items())
        add_tally(self.tally, tally, positions)  # The last step that can fail.
        for key, part in groups.items():
            if key not in self.groups:
                self.groups[key] = self.new_tally()
            add_tally(self.groups[key], part, positions)
        self.samples = ours if theirs else None
        if ours and theirs:
            ours.merge(theirs)
        self._positions |= new_words
        self.words += new_words if self.words else words or []
        self.content = joined

    def _rows_as_samples(
        self, content: Content, tally: _core.Tally, groups: Iterable[tuple[Key, _core.Tally]]
    ) -> SampleCounts | None:
        """For plain rows that meet sequences. Sequences saved without their sums give None."""
        if content.grouped:
            return None
        samples = SampleCounts(self.quantities)
        if content.tags is not None:
            for key, each in [(None, tally), *groups]:
                samples.add_spreads(key, row_spreads(self.options, each))
        return samples


def row_spreads(options: Options, tally: _core.Tally) -> Array:
    """The spreads of `ReportCounts.quantities`, with each row for a sample.

    Like Kish's size, those of the misses take hits and misses to have alike weights.
    """
    totals = tally.totals()
    (rows, weight), squares = totals["counted"], totals["squared_weight"]
    deeper = (hits for k, hits in zip(options.k, totals["top_k"], strict=True) if k > 1)
    spreads = [rows, totals["correct"][0], weight, squares]
    for _, hits in (totals["correct"], *deeper):
        missed = max(weight - hits, 0)
        spreads += [missed, *[missed * (squares / weight if weight else 0)] * 2]
    if options.scores:
        loss = tally.loss()
        spreads += [loss["loss"], *loss["moments"]] if loss else [0] * 3
    return np.array(spreads, np.float64)
