"""Have an error name the file and the place in it, where it would name a parameter and a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import ArrayLike, Shape
from hitrate._inputs.lazy import Source
from hitrate._inputs.ragged import SampleFiles
from hitrate._inputs.text import Text
from hitrate._tables.doubts import SEVERAL_MODELS
from hitrate._tables.selection import Selection
from hitrate._tables.table import TableArgument
from hitrate.errors import InputError, listed

_BY_NUMBERS = (
    "The names of the score columns give the classes {found}. If the labels are the columns' "
    "positions, pass {classes_from_0:{last}}. If this label is no class, pass it as {ignore_class}."
)


def name_sources(
    error: InputError,
    given: Mapping[str, ArrayLike],
    read: Mapping[str, ArrayLike],
    selections: Mapping[str, Selection],
    found: Classes | None,
) -> None:
    """`given` are the arguments as they were passed, and `read` as they were counted.

    `found` are the classes that the names of columns gave.
    """
    error.worded({name: each.name for name, each in given.items() if isinstance(each, Source)})
    if "y_true" not in given:  # The first model stood in for the labels.
        first, second, *_ = *given, ""
        # A doubt about both arguments' values speaks of the first model as the predictions.
        called = second if error.kind == "ambiguous" and error.argument is None else first
        error.worded({"y_true": error.wording.get(called, called)})
        error.argument = first if error.argument == "y_true" else error.argument
        if error.kind in ("not_an_id", "too_few_classes"):
            error.fix = "If each row has one score, use {use_binary}."
    name = error.argument or ""
    if error.kind == "shapes":
        _point_out_shards(error, read)
    if error.kind == "unknown_class" and name == "y_true" and found and found.ids:
        error.fix = _BY_NUMBERS
        error.details |= {"found": listed(found.names, 4), "last": len(found) - 1}
    if not isinstance(given.get(name), Source):
        return
    source, selection = read[name], selections.get(name)
    if isinstance(source, SampleFiles):
        if error.row:
            error.found_at(*source.locate(error.row))
    elif error.kind == "spelling" and selection:
        if row := _first_row_with(error.details["word"], selection):
            error.found_at(*selection.locate(row))
    elif (
        error.row
        and selection
        and (isinstance(source, TableArgument) or not isinstance(source, Source))
    ):
        error.found_at(*selection.locate(error.row[: 1 + len(selection.row_shape)]))
    elif error.row:
        # A weight may stand for a whole sequence, or for every row.
        row = tuple(
            min(at, length - 1) for at, length in zip(error.row, source.shape, strict=False)
        )
        error.found_at(*(source.locate(row) if row else (source.name, row)))


def _point_out_shards(error: InputError, read: Mapping[str, ArrayLike]) -> None:
    """A pattern such as model-*.npy joins its files, each of which may be a whole model's."""
    labels: Any = error.details.get("true_shape") or (error.details.get("table_rows"),)
    for value in read.values():
        lengths = np.diff(value.borders).tolist() if isinstance(value, Source) else []
        if lengths[1:] and set(lengths) == {labels[0]}:
            error.fix = SEVERAL_MODELS
            error.details |= {"pattern": value.name, "files": len(lengths)}


def _first_row_with(word: str, selection: Selection) -> Shape | None:
    start = 0
    for batch in selection.table.batches(selection.columns):
        text = selection.values(batch)
        if isinstance(text, Text) and word in text.words:
            first, *others = np.argwhere(text.codes == text.words.index(word))[0].tolist()
            return start + first, *others
        start += len(batch)
    return None
