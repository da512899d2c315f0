"""xarray's arrays name their axes, and names beat positions."""

import itertools
from collections.abc import Mapping
from typing import Any

from hitrate._inputs.arguments import NOT_MODELS
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.frameworks import is_instance
from hitrate.errors import InputValueError, listed


def by_dimension_names(arguments: Mapping[str, ArrayLike]) -> Mapping[str, ArrayLike]:
    """The arguments, with shared dimensions in the order that the first model has them."""
    named = {n: each for n, each in arguments.items() if is_instance(each, "xarray", "DataArray")}
    if not named:
        return arguments
    for one, other in itertools.combinations(named.items(), 2):
        _check_coordinates(*one, *other)
    # `axis` refers to the predictions, so they stay as they are.
    first = named[min(named, key=NOT_MODELS.__contains__)]
    rows = [dim for dim in first.dims if dim in named.get("y_true", first).dims]
    for name in (name for name in named if name in NOT_MODELS and name != "y_true"):
        shared = {dim for dim in named[name].dims if dim in rows}
        if shared != set(rows[: len(shared)]):
            raise InputValueError(
                "shapes",
                "{argument} lies along {dims}, and must match the first of the dimensions {rows}.",
                "Transpose the predictions or, for weights, pass weights.broadcast_like(labels).",
                argument=name,
                dims=listed(named[name].dims),
                rows=listed(rows),
            )
    return {**arguments, **{name: _in_order_of(first, each) for name, each in named.items()}}


def _in_order_of(first: Any, array: Any) -> ArrayLike:
    shared = (dim for dim in first.dims if dim in array.dims)
    array = array.transpose(*(next(shared) if dim in first.dims else dim for dim in array.dims))
    # Asking for the data of an array that is read from a file on demand would read all of it.
    return array.data if array.chunks else array.variable


def _check_coordinates(one: str, ours: Any, other: str, theirs: Any) -> None:
    for dim in (dim for dim in ours.dims if dim in ours.indexes and dim in theirs.indexes):
        a, b = ours.indexes[dim], theirs.indexes[dim]
        if not a.equals(b) and len(a) == len(b) and a.isin(b).all():
            raise InputValueError(
                "row_order",
                f"{{{one}}} and {{{other}}} have the coordinates of {{dim!r}} in different orders.",
                "Put one in the order of the other, as with reindex_like.",
                dim=dim,
            )
