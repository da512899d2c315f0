"""Tables of formatted cells: all that the text, HTML and Markdown views know of a result."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

UNDEFINED = "-"
LONGEST_NAME = 32
"""A terminal's tables cut longer ones."""
_MOST_DECIMALS = 8


class Cell(NamedTuple):
    """Text, with a share between 0 and 1 that a view may draw as a bar or a shade."""

    text: str
    bar: float | None = None
    shade: float | None = None


class Table(NamedTuple):
    """One block of a view.

    Attributes:
        align: "<" for each column of words, and ">" for each of numbers.
        rows: Read once, and only if the table is shown.
        folded: Too large for a terminal. A page shows it on request.
    """

    align: str
    rows: Iterable[Sequence[Cell]]
    title: str = ""
    header: Sequence[str] = ()
    notes: Sequence[str] = ()
    folded: bool = False


def cells(*texts: str) -> list[Cell]:
    return [Cell(text) for text in texts]


def class_name(label: float | str) -> str:
    """The label, quoted and escaped if it would be invisible or could steer a terminal."""
    name = str(label)
    return name if name and name.isprintable() and name == name.strip() else repr(name)


def shorten(name: str, length: int) -> str:
    """`name` without its middle, since long names tend to differ at one end."""
    if len(name) <= length:
        return name
    kept = length - len("...")
    return f"{name[: kept - kept // 2]}...{name[-(kept // 2) :]}"


def telling_names(labels: Iterable[float | str], length: int) -> list[str]:
    """If any is longer than `length`, the names without the folders and the file that all share."""
    names = list(map(class_name, labels))
    if len(set(names)) < 2 or max(map(len, names)) <= length:
        return names
    paths = [name.split("/") for name in names]
    for end in (0, -1):
        while min(map(len, paths)) > 1 and len({path[end] for path in paths}) == 1:
            paths = [path[1:] if end == 0 else path[:-1] for path in paths]
    return list(map("/".join, paths))


def percent(share: float, decimals: int = 2) -> str:
    """A percentage that reads 0 or 100 only if it is exactly that."""
    if math.isnan(share):
        return UNDEFINED
    step = 10.0 ** -(decimals + 2)
    if 0 < share <= step / 2:
        return f"<{step:.{decimals}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"


def decimals_for(*shares: float) -> int:
    """The decimals, at least two, that give each percentage two significant digits."""
    smallest = min((abs(share) for share in shares if abs(share) > 0), default=1)
    return min(max(2, -1 - math.floor(math.log10(smallest))), _MOST_DECIMALS)


def amount(value: float) -> str:
    """A number of rows, or a weight."""
    if isinstance(value, int) or 100 <= value < 1e15:
        return f"{value:,.0f}"
    return f"{value:.3g}"


def number(value: float | None, signed: bool = False) -> str:
    """A loss or the like, to four significant digits."""
    if value is None or math.isnan(value):
        return UNDEFINED
    sign = "+" * signed
    return f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e9 else f"{value:{sign}#.4g}"


def p_value(p: float) -> str:
    if math.isnan(p):
        return UNDEFINED
    return f"{p:.3g}" if p >= 1e-300 else "<1e-300"


def span(interval: tuple[float, float], shown: Callable[[float], str] = percent) -> str:
    """The ends of an interval, or nothing if there is none."""
    return "" if math.isnan(interval[0]) else " to ".join(map(shown, interval))


def counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"
