"""What a report says, in any view."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from hitrate._figures.report import ReportFigures, most_missed, worst_first
from hitrate._figures.spread import why_no_interval
from hitrate._inputs.dtypes import Array
from hitrate._views.groups import describe_groups
from hitrate._views.phrases import (
    CLIP,
    NO_ROWS,
    hits_in_rows,
    ignored_rows,
    independent_units,
    with_interval,
)
from hitrate._views.tables import (
    Cell,
    Table,
    amount,
    cells,
    class_name,
    counted,
    decimals_for,
    number,
    percent,
    span,
)

# Sizes, in classes, that fit a terminal's screen, and that a page can hold when unfolded.
_CLASSES_ON_SCREEN, _CLASSES_ON_PAGE = 25, 2000
_MATRIX_ON_SCREEN, _MATRIX_ON_PAGE = 10, 50
_WORST_CLASSES = 15
_WORST_MISTAKES = 8
_MOST_MASK_CLASSES = 1000
"""Ids from more classes than this are a vocabulary's."""
_MATRIX_HEADING_LETTERS = 56
"""Past this many letters in all, a matrix's columns are numbered instead of named."""


def describe_report(report: ReportFigures) -> Iterator[Table]:
    yield Table("<><", list(_headline(report)), notes=_notes(report))
    if not report.count:
        return
    yield from describe_groups(report)
    mistakes = [] if report.cells is None else [*_mistakes(report)]
    if leads_with_misses(report):
        yield from (*mistakes, *_classes(report))
    else:
        yield from (*_classes(report), *mistakes)
    if report.cells is not None:
        yield from _matrix(report)


def leads_with_misses(report: ReportFigures) -> bool:
    """In a large vocabulary, the worst classes are rare ones without a hit, which say little."""
    without_hits = np.count_nonzero((report.correct == 0) & (report.support > 0))
    return bool(without_hits >= _WORST_CLASSES and report.in_means.sum() > _CLASSES_ON_SCREEN)


def _headline(report: ReportFigures) -> Iterator[list[Cell]]:
    shown = partial(percent, decimals=decimals_for(report.accuracy, 1 - report.accuracy))
    yield cells("accuracy", shown(report.accuracy), with_interval(span(report.interval(), shown)))
    for k, share in report.top_k.items():
        if k > 1:
            interval = with_interval(span(report.interval(k=k), shown))
            yield cells(f"top-{k} accuracy", shown(share), interval)
        elif share > report.accuracy:  # Only with optimistic ties.
            yield cells("top-1 accuracy", shown(share), "")
    if report.samples not in (None, report.count) and not _has_iou(report):
        yield cells("exact match", shown(report.exact_match), "of the samples have no miss")
    yield cells("balanced accuracy", shown(report.balanced_accuracy), "")
    yield cells("macro F1", shown(report.macro_f1), "")
    if _has_iou(report):
        yield cells("mean IoU", shown(report.mean_iou), "")
    if fit := report.fit:
        yield cells(
            "loss", number(fit.loss), with_interval(span(report.interval(of="loss"), number))
        )
        yield cells("perplexity", number(fit.perplexity), "")
        yield cells("Brier score", number(fit.brier), "")
        yield cells(
            "calibration error", percent(fit.ece), f"in {counted(len(fit.bins), 'bin', 'bins')}"
        )


def _notes(report: ReportFigures) -> list[str]:
    weighted = " The percentages are weighted." if report.weighted else ""
    notes = [f"{hits_in_rows(report.hits, report.count)}.{weighted}" if report.count else NO_ROWS]
    notes += ignored_rows(report.ignored)
    if report.nan_rows:
        have = counted(report.nan_rows, "row has", "rows have")
        notes.append(f"{have} a NaN score, which counts as a miss.")
    if report.count and report.fit and math.isnan(report.fit.loss):
        notes.append("There is no loss, since a row has a NaN, +inf, or nothing but -inf.")
    if report.infinite_loss_rows:
        gives = counted(report.infinite_loss_rows, "row gives its", "rows give their")
        notes.append(f"{gives} label a probability of 0, whose loss is infinite. {CLIP}")
    is_clustered = report.clusters is not None
    if report.count and math.isnan(report.interval()[0]):
        why = why_no_interval(report.count, report.spreads, report.independent, is_clustered)
        return [*notes, f"No interval: {why}"]
    return notes + independent_units(report.samples, report.clusters)


def _has_iou(report: ReportFigures) -> bool:
    """It measures the overlap of regions. Elsewhere it only repeats the order of F1."""
    return report.images and len(report.classes) <= _MOST_MASK_CLASSES


def _classes(report: ReportFigures) -> Iterator[Table]:
    order = worst_first(report)
    unused = len(report.classes) - len(order)
    left_out = counted(unused, "ignored or absent class", "ignored or absent classes")
    notes = [f"This table and the means leave out {left_out}."] if unused else []
    if len(order) <= _CLASSES_ON_SCREEN:
        yield _class_table(report, order, "Classes, worst first")._replace(notes=notes)
        return
    which = "worst {:,}"
    if leads_with_misses(report):
        order, which = most_missed(report), "{:,} most missed"
    worst, others = order[:_WORST_CLASSES], report.recall[order[_WORST_CLASSES:]]
    others = others[~np.isnan(others)]
    if len(others):
        have = counted(len(others), "more class has", "more classes have")
        ends = span((others.min(), others.max()))
        notes.insert(0, f"{have} recall from {ends}, with median {percent(np.median(others))}.")
    title = f"The {which.format(len(worst))} of {len(order):,} classes"
    yield _class_table(report, worst, title)._replace(notes=notes)
    shown = order[:_CLASSES_ON_PAGE]
    title = f"All {len(shown):,}" if len(shown) == len(order) else f"The {which.format(len(shown))}"
    yield _class_table(report, shown, f"{title} classes")._replace(folded=True)


def _class_table(report: ReportFigures, positions: Array, title: str) -> Table:
    columns = {"precision": report.precision, "F1": report.f1}
    if _has_iou(report):
        columns["IoU"] = report.iou
    rows = (
        [
            Cell(class_name(report.classes[at])),
            Cell(percent(report.recall[at]), bar=report.recall[at] if report.support[at] else None),
            *cells(*(percent(ratios[at]) for ratios in columns.values())),
            Cell(amount(report.support[at].item())),
        ]
        for at in positions
    )
    header = ["class", "recall", *columns, _unit(report)]
    return Table("<" + ">" * (len(header) - 1), rows, title, header)


def _mistakes(report: ReportFigures) -> Iterator[Table]:
    # With two classes, the matrix says the same.
    if len(report.classes) > 2 and (mistakes := report.most_confused(_WORST_MISTAKES)):
        rows = [
            cells(
                class_name(label),
                class_name(prediction),
                amount(size),
                percent(size / report.support[report.classes.index(label)]),
            )
            for label, prediction, size in mistakes
        ]
        header = ["label", "predicted as", _unit(report), "of label"]
        yield Table("<<>>", rows, "Most confused", header)


def _matrix(report: ReportFigures) -> Iterator[Table]:
    size = len(report.classes)
    if size > _MATRIX_ON_PAGE or report.confusion is None:
        return
    names = headings = [class_name(label) for label in report.classes]
    if isinstance(report.classes[0], str) and sum(map(len, names)) > _MATRIX_HEADING_LETTERS:
        headings = [str(at) for at in range(size)]
        names = [f"{at}: {name}" for at, name in enumerate(names)]
    rows = (
        [Cell(name), *(Cell(amount(n), shade=n / support) if n else Cell(".") for n in amounts)]
        for name, amounts, support in zip(
            names, report.confusion.tolist(), report.support.tolist(), strict=True
        )
    )
    title = "Confusion matrix: labels down, predictions across"
    yield Table("<" + ">" * size, rows, title, ["", *headings], folded=size > _MATRIX_ON_SCREEN)


def _unit(report: ReportFigures) -> str:
    return "weight" if report.weighted else "rows"
