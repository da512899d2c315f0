"""A comparison and a ranking, as intervals."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hitrate._figures.comparison import ComparisonFigures
from hitrate._figures.ranking import RankingFigures
from hitrate._views.phrases import accuracy_name
from hitrate._views.plots import parts
from hitrate._views.tables import number, percent


def draw_comparison(figure: Figure, comparison: ComparisonFigures) -> None:
    parts.check_has_rows(comparison.count)
    a, b = parts.short_names(comparison.names)
    figure.suptitle(f"{b} against {a}", parse_math=False, usetex=False)
    panels = 1 + (comparison.loss_difference is not None)
    figure.set_size_inches(7, 0.5 + 1.4 * panels)
    first, *others = figure.subplots(panels, squeeze=False).flat
    if not comparison.has_labels:
        share = comparison.agreement or 0
        first.barh([""], [share], color=parts.BLUE)
        kl = "" if comparison.kl is None else f", and KL is {number(comparison.kl)}"
        first.set(xlim=(0, 1), title=f"They agree on {percent(share)} of the rows{kl}")
        parts.in_percent(first.xaxis)
        return
    low, high = comparison.interval()
    change = f"{percent(comparison.accuracy_a)} to {percent(comparison.accuracy_b)}"
    title = f"Change in {accuracy_name(comparison.k)} ({change}), in points"
    _draw_change(first, title, 100 * comparison.difference, (100 * low, 100 * high))
    for axes in others:
        title = f"Change in loss ({number(comparison.loss_a)} to {number(comparison.loss_b)})"
        _draw_change(axes, title, comparison.loss_difference or 0, comparison.interval(of="loss"))


def _draw_change(axes: Axes, title: str, change: float, interval: tuple[float, float]) -> None:
    axes.axvline(0, color=parts.DARK, linewidth=1)
    parts.draw_intervals(axes, [""], [change], [interval])
    axes.set_title(title + ", with its 95% interval" * (interval[0] <= interval[1]), size=10)
    reach = max(map(abs, axes.get_xlim()))
    axes.set(xlim=(-1.1 * reach, 1.1 * reach), yticks=[])
    axes.spines["left"].set_visible(False)


def draw_ranking(figure: Figure, ranking: RankingFigures) -> None:
    parts.check_has_rows(ranking.count)
    names, tied, losses = (
        ranking.names[: parts.MOST_NAMES],
        set(ranking.tied_with_best),
        ranking.loss,
    )
    labels = parts.short_names(names)
    width = parts.margin_for(labels) + (8 if losses else 5.5)
    figure.set_size_inches(width, 1.7 + 1.3 * parts.INCHES_PER_NAME * len(names))
    first, *others = figure.subplots(1, 1 + bool(losses), sharey=True, squeeze=False).flat
    colours = [parts.BLUE if name in tied else parts.GREY for name in names]
    shares = [ranking.accuracy[name] for name in names]
    parts.draw_intervals(first, labels, shares, list(map(ranking.interval, names)), colours)
    parts.in_percent(first.xaxis)
    first.set_xlabel(f"{accuracy_name(ranking.k)}, with 95% intervals")
    for axes in others:
        intervals = [ranking.interval(name, of="loss") for name in names]
        values = [(losses or {})[name] for name in names]
        parts.draw_intervals(axes, labels, values, intervals, colours)
        axes.set_xlabel("loss")
    cut = f"The best {len(names)} of {len(ranking.given):,}. " * (len(names) < len(ranking.given))
    figure.suptitle(f"{cut}Blue: the best model, and any not significantly worse", size=11)
