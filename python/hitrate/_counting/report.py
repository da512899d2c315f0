"""The counts behind a report: a tally, and what is known about its classes and rows."""

import itertools
import math
import sys
from collections.abc import Sequence
from typing import Any, Self, get_args

import numpy as np

from hitrate import _core
from hitrate._counting.spellings import check_spellings, words_by_side
from hitrate._counting.state import add_tally, damaged, load_tally
from hitrate._figures.confusion import Cells
from hitrate._inputs.checks import Label, check_flag, check_integer
from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import Array
from hitrate._inputs.options import Options
from hitrate._scoring.numbering import Numbering
from hitrate._scoring.rule import native_k
from hitrate._scoring.verdicts import Content, Form, Needs, Verdicts
from hitrate.report import Report

_MOST_COLUMNS = {"scores": _core.MAX_CLASSES, "binary": 2}


class ReportCounts:
    """An `Accumulator` for one model.

    Attributes:
        words: The class at each position, where the classes were found in text.
    """

    needs = Needs(totals=True, classes=True)

    def __init__(self, options: Options) -> None:
        self.options = options
        self.tally = _core.Tally(native_k(options.k))
        self.content = Content()
        self.words: list[str] = []
        self._positions: dict[str, int] = {}
        """Those of `words`, once a second batch needs them."""
        self._checks_spellings = True
        """False for counts that were saved before there was that check, which must still open."""

    def add(self, verdicts: Verdicts) -> None:
        (verdict,) = verdicts.models.values()
        self._take(verdict.tally, verdict.content, verdict.words)

    def merge(self, other: Self) -> None:
        self._take(other.tally, other.content, other.words)
        self._checks_spellings &= other._checks_spellings

    def _take(self, tally: _core.Tally, content: Content, words: list[str] | None) -> None:
        joined, positions, new_words = self.content.joined(content), None, {}
        if words and self.words:
            known = self._positions = self._positions or dict(zip(self.words, itertools.count()))
            unseen = (word for word in words if word not in known)
            new_words = {word: at for at, word in enumerate(unseen, len(self.words))}
            self.options.check_class_count(len(self.words) + len(new_words))
            positions = [new_words[w] if w in new_words else known[w] for w in words]
        add_tally(self.tally, tally, positions)
        self._positions |= new_words
        self.words += new_words if self.words else words or []
        self.content = joined

    def result(self) -> Report:
        totals = self.tally.totals()
        (count, weight), (hits, hit_weight) = totals["counted"], totals["correct"]
        tally, ignored = self.tally, self._ignored_positions()
        sums: Sequence[Array] = tally.per_class()
        if self.words:
            sums = tuple(_resized(each, len(self.words)) for each in sums)
            order = self._sorted_words(sums[0] > 0, sums[1] > 0)
            classes: Sequence[Label] = np.array(self.words, object)[order].tolist()
            sums = tuple(each[order] for each in sums)
            tally = self._in_order(order) if self.options.confusion else tally
        else:
            classes = self._class_names(sums[0], sums[1], ignored)
        support, predicted, correct = (_resized(each, len(classes)) for each in sums)
        in_means = support + predicted > 0
        for at in (at for at in ignored if at < len(classes)):
            in_means[at] = support[at] > 0
        squares = totals["squared_weight"]
        top_k = zip(self.options.k, totals["top_k"], strict=True)
        return Report(
            accuracy=_ratio(hit_weight, weight),
            top_k={k: _ratio(hits_at_k, weight) for k, (_, hits_at_k) in top_k},
            count=count,
            hits=hits,
            ignored=totals["ignored"],
            nan_rows=totals["nan_rows"],
            classes=classes,
            support=support if totals["weighted"] else support.astype(np.int64),
            weighted=totals["weighted"],
            independent=not self.content.grouped,
            correct=correct,
            predicted=predicted,
            in_means=in_means,
            effective_size=weight * (weight / squares) if squares >= sys.float_info.min else 0,
            cells=Cells(len(classes), tally.copy()) if self.options.confusion else None,
        )

    @property
    def classes(self) -> Classes | None:
        """The classes, if they were listed, or found in the columns or the signs."""
        if self.content.form == "signs":
            return Classes([-1, 1])
        return self.options.classes or self.content.found

    def _sorted_words(self, is_label: Array, is_predicted: Array) -> Array:
        """The positions of the classes, in their order. Words of only ignored rows are none."""
        if self._checks_spellings and not (is_label & is_predicted).all():
            check_spellings(*words_by_side(self.words, self.tally, self.options.ranked))
        occurring = np.flatnonzero(is_label | is_predicted).tolist()
        return np.array(sorted(occurring, key=self.words.__getitem__), np.intp)

    def _in_order(self, order: Array) -> _core.Tally:
        """The tally with the classes at `order` first, and any others after them."""
        unused = np.setdiff1d(np.arange(len(self.words)), order)
        tally = _core.Tally(native_k(self.options.k))
        add_tally(tally, self.tally, np.argsort(np.append(order, unused)).tolist())
        return tally

    def _class_names(self, support: Array, predicted: Array, ignored: list[int]) -> Sequence[Label]:
        if listed := self.classes:
            return list(listed.names)
        if self.content.columns is not None or not ignored:
            return range(self.content.columns or len(support))
        # Predicting an ignored id is a miss that adds no class.
        occurs = support + predicted > 0
        occurs[[at for at in ignored if at < len(occurs) and not support[at]]] = False
        return range(int(np.flatnonzero(occurs).max(initial=-1)) + 1)

    def _ignored_positions(self) -> list[int]:
        if self.words or not self.options.ignore:  # Classes found in text leave ignored ones out.
            return []
        return Numbering(self.options._replace(classes=self.classes)).ignored_positions()

    def state(self) -> dict[str, Any]:
        form, columns, found, grouped = self.content
        return {
            "form": form,
            "columns": columns,
            "column_classes": list(found.names) if found else None,
            "words": list(self.words),
            "checks_spellings": self._checks_spellings,
            "grouped": grouped,
            **self.tally.state(),
        }

    @classmethod
    def from_state(cls, options: Options, state: dict[str, Any]) -> Self:
        counts = cls(options)
        counts.content, words = _saved_content(state), state["words"]
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise damaged("its words are not a list of text")
        counts.words = list(words)
        if len(set(words)) < len(words) or (words and counts.content.form != "text"):
            raise damaged("its words are repeated or out of place")
        counts._checks_spellings = check_flag(state["checks_spellings"], "checks_spellings")
        counts.tally = load_tally(state, options.k)
        counts._check_pairs()
        return counts

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.options, self.state())

    def _check_pairs(self) -> None:
        """A saved state's classes must be ones that these options could have counted."""
        labels, predictions, weights = self.tally.pairs()
        listed = len(self.classes or ())
        known = self.content.columns or listed or len(self.words)
        if listed and known != listed:
            raise damaged("it has another number of columns than classes")
        counted = max(labels.max(initial=-1), predictions.max(initial=-1)) + 1
        if counted > known and (known or self.content.form not in ("classes", "ones")):
            raise damaged("it counts a class that it does not have")
        self.options.check_class_count(max(known, labels.max(initial=0) + 1))
        totals = self.tally.totals()
        for name, part in (("counted", labels >= 0), ("correct", labels == predictions)):
            if not np.isclose(weights[part].sum(), totals[name][1], rtol=1e-9, atol=0):
                raise damaged("its classes do not add up to its totals")


def _saved_content(state: dict[str, Any]) -> Content:
    form, columns, names = state["form"], state["columns"], state["column_classes"]
    if form not in (None, *get_args(Form)):
        raise damaged("its form is unknown")
    if form in _MOST_COLUMNS:
        if not 2 <= check_integer(columns, "columns") <= _MOST_COLUMNS[form]:
            raise damaged("its number of columns is impossible")
    elif columns is not None or names is not None:
        raise damaged("it has columns without scores")
    if not isinstance(names, list | None):
        raise damaged("its column classes are not a list")
    listed = Classes.checked(names)
    found = listed and Classes(listed.names, from_columns=True)
    return Content(form, columns, found, check_flag(state["grouped"], "grouped"))


def _resized(sums: Array, length: int) -> Array:
    return sums[:length] if len(sums) >= length else np.append(sums, np.zeros(length - len(sums)))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
