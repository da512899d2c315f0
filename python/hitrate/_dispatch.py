"""Choose how a call is counted: whole, block by block, or on Dask."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from hitrate._arrays import ArrayLike, as_array, framework_of, is_instance
from hitrate._errors import BadValueError
from hitrate._grid import Arguments, Counter, Grid, predictions
from hitrate._lazy import is_lazy
from hitrate._options import check_classes, check_ignored_labels, check_ks
from hitrate._reader import Reader
from hitrate._streaming import count_in_blocks
from hitrate._text import as_labels
from hitrate.sources import Source
from hitrate.sources.tables import TableSource

_READER_OPTIONS = ("k", "axis", "ignore_class", "classes", "threshold")


def count(
    make_counter: Callable[..., Counter],
    options: dict[str, Any],
    arguments: Arguments,
    progress: bool | None,
) -> Any:
    """The result of `make_counter(**options)` on `arguments`, some of which are lazy."""
    arguments = {
        name: _prepared(name, value)
        for name, value in arguments.items()
        if value is not None or name != "sample_weight"
    }
    # Several readers are made from the options, and an iterator would serve only the first.
    options = options | {
        "k": check_ks(options["k"]),
        "classes": check_classes(options["classes"]),
        "ignore_class": check_ignored_labels(options["ignore_class"]),
    }
    with _naming_sources(arguments):
        if any(isinstance(value, TableSource) for value in arguments.values()):
            arguments |= _bind_tables(arguments, options)
        counter = make_counter(**options)
        scores = [arguments[name] for name in predictions(arguments)]
        if any(map(framework_of, scores)):
            # A slice of a tensor would lose its Keras mask. It fits in memory, so its labels do.
            counter.update_state(*(np.asarray(v) if is_lazy(v) else v for v in arguments.values()))
            return counter.result()
        reader = Reader(
            ties="first", detail="totals", **{key: options[key] for key in _READER_OPTIONS}
        )
        grid = Grid(reader, arguments)
        lazy = list(filter(is_lazy, scores))
        if lazy and all(map(_is_dask, lazy)):
            from hitrate._dask import count_on_dask

            counter = count_on_dask(partial(make_counter, **options), grid, arguments, progress)
        else:
            count_in_blocks(counter, grid, arguments, progress)
        return counter.result()


def _is_dask(value: ArrayLike) -> bool:
    return is_instance(value, "dask.array", "Array")


def _prepared(name: str, value: ArrayLike) -> ArrayLike:
    if _is_dask(value):
        from hitrate._dask import with_known_shape

        return with_known_shape(value)
    if is_lazy(value) or (framework_of(value) and name not in ("y_true", "sample_weight")):
        return value
    array = as_array(value, name)
    # Objects may be numbers, which their dtype does not tell.
    if name == "y_true" and array.dtype == object:
        labels = as_labels(array, name)
        return labels if isinstance(labels, np.ndarray) else array
    return array


def _bind_tables(arguments: Arguments, options: dict[str, Any]) -> Arguments:
    """With tables as arrays. What their headers say of the classes goes into `options`."""
    from hitrate.sources.tables._binding import bind

    bound, options["classes"], options["ignore_class"] = bind(
        arguments,
        options["classes"],
        options["ignore_class"],
        predicted=options["axis"] is None and options["threshold"] is None,
    )
    return bound


@contextmanager
def _naming_sources(arguments: Arguments) -> Iterator[None]:
    """Have errors name the file and the place in it, and not the parameter."""
    try:
        yield
    except BadValueError as error:
        source = arguments.get(error.argument)
        if not isinstance(source, Source):
            raise
        # A weight may stand for a whole sequence, or for every row.
        row = tuple(
            min(at, length - 1) for at, length in zip(error.row, source.shape, strict=False)
        )
        place, row = source.locate(row) if row else (source.name, row)
        raise error.restated(argument=place, row=row) from None
    except (TypeError, ValueError) as error:
        names = {name: each.name for name, each in arguments.items() if isinstance(each, Source)}
        if not names or type(error) not in (TypeError, ValueError):
            raise
        # A file's or a column's own name, such as y_true.npy, stays as it is.
        parameter = rf"(?<!\S)({'|'.join(names)})(?=[ ,]|'s |\.( |$))"
        raise type(error)(re.sub(parameter, lambda match: names[match[1]], str(error))) from None
