"""What a ranking says, in any view."""

import math
from collections.abc import Iterator
from functools import partial

from hitrate._figures.ranking import RankingFigures
from hitrate._figures.spread import why_no_interval
from hitrate._views.phrases import NO_ROWS, accuracy_name, ignored_rows, independent_units
from hitrate._views.tables import (
    LONGEST_NAME,
    Cell,
    Table,
    cells,
    counted,
    decimals_for,
    number,
    p_value,
    percent,
    span,
    telling_names,
)


def describe_ranking(ranking: RankingFigures) -> Iterator[Table]:
    best, tied, losses = ranking.names[0], set(ranking.tied_with_best), ranking.loss
    shown = partial(percent, decimals=decimals_for(1 - ranking.accuracy[best]))
    labels = telling_names(ranking.names, LONGEST_NAME)
    rows = [
        [
            Cell(label),
            Cell(shown(share), bar=share if ranking.count else None),
            *cells(span(ranking.interval(name), shown)),
            *cells(*[number(losses[name])] if losses else []),
            *cells("" if name == best else p_value(ranking.p_value(best, name))),
            *cells("best" if name == best else "tied" if name in tied else ""),
        ]
        for label, (name, share) in zip(labels, ranking.accuracy.items(), strict=True)
    ]
    header = [
        "model",
        accuracy_name(ranking.k),
        "95% interval",
        *["loss"] * bool(losses),
        "p-value",
        "",
    ]
    yield Table("<" + ">" * (len(header) - 2) + "<", rows, header=header, notes=_notes(ranking))


def _notes(ranking: RankingFigures) -> list[str]:
    if not ranking.count:
        return [NO_ROWS]
    pairs, tied = math.comb(len(ranking.given), 2), len(ranking.tied_with_best) - 1
    rows = f"Each model was scored on the same {counted(ranking.count, 'row', 'rows')}."
    notes = [rows + " The percentages are weighted." * ranking.weighted]
    notes += independent_units(ranking.samples, ranking.clusters)
    if pairs and math.isnan(ranking.p_value(*ranking.names[:2])):
        why = why_no_interval(
            ranking.count, ranking.spreads, ranking.independent, bool(ranking.clusters)
        )
        notes.insert(0, f"No model can be told from the best: {why}")
    elif pairs:
        others = (
            f"{counted(tied, 'model is', 'models are')} not" if tied else "Every other model is"
        )
        correction = f", with Holm's correction for {pairs:,} pairs" * (pairs > 1)
        notes[:0] = [
            f"{others} significantly worse than the best, at the 5% level.",
            f"Each p-value is that of a paired test against the best{correction}.",
        ]
    return notes + ignored_rows(ranking.ignored)
