"""What every result shares: tables, a plot, JSON, files and a pickle form."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from hitrate._inputs import extras
from hitrate._inputs.checks import must
from hitrate._views.figures import as_json, flattened
from hitrate._views.html import as_html, as_page
from hitrate._views.tables import Table
from hitrate._views.terminal import as_text
from hitrate.errors import InputValueError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLOTS = "hitrate._views.plots"

FORMAT_KEY = "hitrate format"
"""It is no identifier, so it cannot be an attribute that a user has set."""
RESULT_FORMAT = 3
"""The version of a pickled result. Format 1 was the object's own attributes, with no number."""


class Shown(ABC):
    """A result that describes itself once, as tables and a plot, for every view."""

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _tables(self) -> Iterable[Table]: ...

    @abstractmethod
    def _named_figures(self, with_arrays: bool = True) -> dict[str, Any]: ...

    @abstractmethod
    def _draw(self, plots: ModuleType, figure: "Figure") -> None:
        """`plots` is the package of that name, which needs Matplotlib."""

    def to_dict(self, *, flat: bool = False) -> dict[str, Any]:
        """Every figure under its name, as JSON types: NaN and infinity are None, and keys are text.

        Args:
            flat: Whether to keep only the finite numbers, under keys such as "top_k/5" and
                "interval/low", as experiment trackers take them.
        """
        if flat:
            return dict(flattened("", self._named_figures(with_arrays=False)))
        return {name: as_json(value) for name, value in self._named_figures().items()}

    def plot(self) -> "Figure":
        """A Matplotlib figure of the result, with 95% intervals where there are any."""
        plots = extras.load(_PLOTS, "matplotlib", "plot", f"{type(self).__name__}.plot()")
        figure: Figure = plots.on_screen(partial(self._draw, plots))
        return figure

    def save(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the result to a file, whole or not at all.

        Args:
            path: Its suffix gives the format. ".html" is a page that needs no other file, and has
                the plots if Matplotlib is installed. ".md" has the tables, and ".json" `to_dict()`.
            title: The heading of a page or of Markdown.
        """
        from hitrate._views.drafts import write_whole  # Few programs save, and all import this.
        from hitrate._views.json_text import json_pieces
        from hitrate._views.markdown import as_markdown

        heading, suffix = self._title() if title is None else title, Path(path).suffix.lower()
        if suffix in (".html", ".htm"):
            pieces: Iterable[str] = [self._page(heading)]
        elif suffix == ".md":
            pieces = [as_markdown(heading, self._tables())]
        elif suffix == ".json":
            pieces = json_pieces(self._named_figures())
        else:
            raise must("path", "end in .html, .md or .json", os.fspath(path))
        write_whole(Path(path), pieces)

    def _page(self, title: str) -> str:
        try:
            plots = extras.load(_PLOTS, "matplotlib", "plot", "Plotting")
            picture = plots.as_picture(partial(self._draw, plots))
        except (ModuleNotFoundError, InputValueError) as error:
            return as_page(title, self._repr_html_(), missing=str(error))
        return as_page(title, self._repr_html_(), picture)

    def __str__(self) -> str:
        return as_text(self._tables())

    def _repr_html_(self) -> str:
        return as_html(self._tables())


def saved_figures(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The figures in a pickled result, unless a later release wrote it."""
    if saved.get(FORMAT_KEY, 1) > RESULT_FORMAT:
        fact = "The result has format {format}, from a newer hitrate than this one."
        raise InputValueError("state", fact, "Upgrade hitrate.", format=saved[FORMAT_KEY])
    return {name: value for name, value in saved.items() if name != FORMAT_KEY}
