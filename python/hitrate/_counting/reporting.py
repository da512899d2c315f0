"""From the counts behind a report to the `Report`."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._counting.report import ReportCounts, row_spreads
from hitrate._counting.spellings import check_spellings, words_by_side
from hitrate._counting.state import add_tally
from hitrate._figures.confusion import Cells
from hitrate._figures.loss import Fit
from hitrate._figures.spread import EXACT, SAMPLES, kish_size, spreads_length
from hitrate._inputs.checks import Label
from hitrate._inputs.dtypes import Array
from hitrate._inputs.keys import Key, check_distinct_names
from hitrate._scoring.logits import check_logits
from hitrate._scoring.numbering import Numbering
from hitrate.report import Report


def report_of(counts: ReportCounts) -> Report:
    """Later changes to `counts` do not reach it."""
    check_logits(counts.options, counts.tally)
    known = len(counts.words) or len(counts.classes or ()) or counts.content.columns
    sums: Sequence[Array] = counts.tally.per_class(known)
    ignored, positions = _ignored_positions(counts), None
    if counts.words:
        classes, order = _sorted_words(counts, sums[0] > 0, sums[1] > 0)
        sums = [each[order] for each in sums]
        if counts.options.confusion or counts.groups:
            unused = np.setdiff1d(np.arange(len(counts.words)), order)
            positions = np.argsort(np.append(order, unused)).tolist()
    else:
        classes = _class_names(counts, sums[0], sums[1], ignored)
    reports = _Reports(counts, classes, ignored, positions)
    groups = None
    if "by" in (counts.content.tags or ()):
        check_distinct_names(counts.groups)
        each = ((key, reports.of(key, tally)) for key, tally in counts.groups.items())
        groups = dict(sorted(each, key=_worst_first))
    report = reports.of(None, counts.tally, groups)
    report.with_sums(*sums)
    return report


class _Reports:
    """What the reports on all rows and on each group share. `positions` sorts the classes."""

    def __init__(
        self,
        counts: ReportCounts,
        classes: Sequence[Label],
        ignored: list[int],
        positions: list[int] | None,
    ) -> None:
        self._counts, self._classes, self._ignored = counts, classes, ignored
        self._positions = positions
        self._spreads = counts.samples.independent_spreads() if counts.samples else {}

    def of(self, group: Key | None, tally: _core.Tally, groups: Any = None) -> Report:
        options, content, totals = self._counts.options, self._counts.content, tally.totals()
        (count, weight), (hits, hit_weight) = totals["counted"], totals["correct"]
        top_k = zip(options.k, totals["top_k"], strict=True)
        cells = self._cells(tally) if options.confusion or group is not None else None
        return Report(
            classes=self._classes,
            weighted=totals["weighted"],
            pairs=None if group is None else cells,
            ignored_classes=self._ignored,
            accuracy=_ratio(hit_weight, weight),
            top_k={k: _ratio(hits_at_k, weight) for k, (_, hits_at_k) in top_k},
            count=count,
            hits=hits,
            ignored=totals["ignored"],
            nan_rows=totals["nan_rows"],
            independent=not (content.grouped or self._counts.samples),
            effective_size=kish_size(weight, totals["squared_weight"]),
            cells=cells if options.confusion else None,
            images=content.images,
            fit=Fit.of(tally, weight, options.bins) if options.scores else None,
            groups=groups,
            **self._of_samples(group, tally),
        )

    def _cells(self, tally: _core.Tally) -> Cells:
        if self._positions is None:
            return Cells(len(self._classes), tally.copy())
        in_order = self._counts.new_tally()
        add_tally(in_order, tally, self._positions)
        return Cells(len(self._classes), in_order)

    def _of_samples(self, group: Key | None, tally: _core.Tally) -> dict[str, Any]:
        options, samples = self._counts.options, self._counts.samples
        if samples is None:
            is_needed = options.scores and not self._counts.content.grouped
            return {"spreads": row_spreads(options, tally)} if is_needed else {}
        none = np.zeros(spreads_length(len(samples.quantities)))
        own, spreads = samples.spreads.get(group, none), self._spreads.get(group, none)
        return {
            "samples": int(own[SAMPLES]),
            "exact_samples": int(own[EXACT]),
            "clusters": samples.clusters and int(spreads[SAMPLES]),
            "spreads": spreads,
        }


def _worst_first(entry: tuple[Key, Report]) -> tuple[Any, ...]:
    """Then the largest first, and then by value, so that the order of the batches does not show."""
    key, report = entry
    return report.accuracy if report.count else math.inf, -report.count, isinstance(key, str), key


def _sorted_words(
    counts: ReportCounts, is_label: Array, is_predicted: Array
) -> tuple[Sequence[Label], Array]:
    """The classes in order, and their positions. Words of only ignored rows are none."""
    if counts.checks_spellings and not (is_label & is_predicted).all():
        check_spellings(*words_by_side(counts.words, counts.tally, counts.options.ranked))
    words, order = _core.sorted_words(counts.words)
    if (occurs := is_label | is_predicted).all():
        return words, order
    return list(itertools.compress(words, occurs[order].tolist())), order[occurs[order]]


def _class_names(
    counts: ReportCounts, support: Array, predicted: Array, ignored: list[int]
) -> Sequence[Label]:
    if listed := counts.classes:
        return list(listed.names)
    if counts.content.columns is not None or not ignored:
        return range(counts.content.columns or len(support))
    # Predicting an ignored id is a miss that adds no class.
    occurs = support + predicted > 0
    occurs[[at for at in ignored if at < len(occurs) and not support[at]]] = False
    return range(int(np.flatnonzero(occurs).max(initial=-1)) + 1)


def _ignored_positions(counts: ReportCounts) -> list[int]:
    if counts.words or not counts.options.ignore:  # Classes found in text leave ignored ones out.
        return []
    return Numbering(counts.options._replace(classes=counts.classes)).ignored_positions()


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
