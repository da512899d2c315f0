"""What a report says, whether as text or as HTML."""

import math
from collections.abc import Iterator

import numpy as np

from hitrate._figures.report import ReportFigures, worst_first
from hitrate._inputs.dtypes import Array
from hitrate._views.phrases import NO_ROWS, NOT_INDEPENDENT, hits_in_rows, ignored_rows
from hitrate._views.tables import (
    Cell,
    Table,
    amount,
    cells,
    class_name,
    counted,
    decimals_for,
    percent,
)

# Sizes, in classes, that fit a terminal's screen, and that a page can hold when unfolded.
_CLASSES_ON_SCREEN, _CLASSES_ON_PAGE = 25, 2000
_MATRIX_ON_SCREEN, _MATRIX_ON_PAGE = 10, 50
_WORST_CLASSES = 15
_WORST_MISTAKES = 8
_MATRIX_HEADING_LETTERS = 56
"""Past this many letters in all, a matrix's columns are numbered instead of named."""


def describe_report(report: ReportFigures) -> Iterator[Table]:
    yield _headline(report)
    if report.count:
        yield from _classes(report)
        if report.cells is not None:
            yield from _mistakes(report)
            yield from _matrix(report)


def _headline(report: ReportFigures) -> Table:
    decimals = decimals_for(report.accuracy, 1 - report.accuracy)
    low, high = report.interval()

    def row(name: str, share: float, remark: str = "") -> list[Cell]:
        return cells(name, percent(share, decimals), remark)

    interval = f"95% interval {percent(low, decimals)} to {percent(high, decimals)}"
    rows = [
        row("accuracy", report.accuracy, "" if math.isnan(low) else interval),
        # Top-1 differs from accuracy only with optimistic ties.
        *(
            row(f"top-{k} accuracy", share)
            for k, share in report.top_k.items()
            if k > 1 or share > report.accuracy
        ),
        row("balanced accuracy", report.balanced_accuracy),
        row("macro F1", report.macro_f1),
        row("mean IoU", report.mean_iou),
    ]
    weighted = " The percentages are weighted." if report.weighted else ""
    notes = [f"{hits_in_rows(report.hits, report.count)}.{weighted}" if report.count else NO_ROWS]
    notes += ignored_rows(report.ignored)
    if report.nan_rows:
        have = counted(report.nan_rows, "row has", "rows have")
        notes.append(f"{have} a NaN score, which counts as a miss.")
    if report.count and math.isnan(low):
        why = "the weights are too small to square." if report.independent else NOT_INDEPENDENT
        notes.append(f"No interval: {why}")
    return Table("<><", rows, notes=notes)


def _classes(report: ReportFigures) -> Iterator[Table]:
    order = worst_first(report)
    unused = len(report.classes) - len(order)
    left_out = counted(unused, "ignored or absent class", "ignored or absent classes")
    notes = [f"This table and the means leave out {left_out}."] if unused else []
    if len(order) <= _CLASSES_ON_SCREEN:
        yield _class_table(report, order, "Classes, worst first")._replace(notes=notes)
        return
    worst, others = order[:_WORST_CLASSES], report.recall[order[_WORST_CLASSES:]]
    others = others[~np.isnan(others)]
    if len(others):
        have = counted(len(others), "more class has", "more classes have")
        span = f"{percent(others[0])} to {percent(others[-1])}"
        notes.insert(0, f"{have} recall from {span}, with median {percent(np.median(others))}.")
    title = f"The worst {len(worst)} of {len(order):,} classes"
    yield _class_table(report, worst, title)._replace(notes=notes)
    shown = order[:_CLASSES_ON_PAGE]
    which = "All" if len(shown) == len(order) else "The worst"
    yield _class_table(report, shown, f"{which} {len(shown):,} classes")._replace(folded=True)


def _class_table(report: ReportFigures, positions: Array, title: str) -> Table:
    rows = (
        [
            Cell(class_name(report.classes[at])),
            Cell(percent(report.recall[at]), bar=report.recall[at] if report.support[at] else None),
            *cells(*(percent(ratios[at]) for ratios in (report.precision, report.f1, report.iou))),
            Cell(amount(report.support[at].item())),
        ]
        for at in positions
    )
    return Table(
        "<>>>>>", rows, title, ["class", "recall", "precision", "F1", "IoU", _unit(report)]
    )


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
