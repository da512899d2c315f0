"""What a report says about its groups."""

from collections.abc import Iterator, Sequence

import numpy as np

from hitrate._figures.report import ReportFigures
from hitrate._inputs.keys import Key
from hitrate._views.tables import Cell, Table, amount, cells, class_name, number, percent, span

_ON_SCREEN, _WORST, _ON_PAGE = 25, 15, 500


def counted_groups(report: ReportFigures) -> list[tuple[Key, ReportFigures]]:
    """Those that have any rows, worst first."""
    return [(key, group) for key, group in (report.groups or {}).items() if group.count]


def describe_groups(report: ReportFigures) -> Iterator[Table]:
    groups = counted_groups(report)
    if len(groups) > _ON_SCREEN:
        others = groups[_WORST][1].accuracy, groups[-1][1].accuracy
        note = f"{len(groups) - _WORST:,} more groups have accuracy from {span(others)}."
        title = f"The worst {_WORST} of {len(groups):,} groups"
        yield _table(report, groups[:_WORST], title)._replace(notes=[note])
        which = "All" if len(groups) <= _ON_PAGE else "The worst"
        shown = groups[:_ON_PAGE]
        yield _table(report, shown, f"{which} {len(shown):,} groups")._replace(folded=True)
    elif groups:
        yield _table(report, groups, "Groups, worst first")


def _table(report: ReportFigures, groups: Sequence[tuple[Key, ReportFigures]], title: str) -> Table:
    """The lowest recall shows a group whose accuracy rests on its commonest class."""

    def row(key: Key, group: ReportFigures) -> list[Cell]:
        worst = int(np.nanargmin(group.recall))
        return [
            Cell(class_name(key)),
            Cell(percent(group.accuracy), bar=group.accuracy),
            *cells(span(group.interval(), lambda share: percent(share, 1))),
            *cells(*[number(group.loss)] if report.fit else []),
            *cells(amount(group.count), percent(group.recall[worst], 1)),
            Cell(class_name(group.classes[worst])),
        ]

    header = ["group", "accuracy", "95% interval", *["loss"] * bool(report.fit), "rows"]
    rows = (row(key, group.forgetful()) for key, group in groups)
    return Table("<" + ">" * len(header) + "<", rows, title, [*header, "lowest recall", "class"])
