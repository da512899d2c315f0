"""A result as JSON text."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from hitrate._views.figures import as_json


def json_pieces(figures: Mapping[str, Any]) -> Iterator[str]:
    """The JSON text of a result's figures, without holding a whole confusion matrix at once."""
    for at, (name, value) in enumerate(figures.items()):
        yield f"{', ' if at else '{'}{json.dumps(name)}: "
        if isinstance(value, Iterator):
            yield "["
            yield from (", " * (row_at > 0) + _dumps(row) for row_at, row in enumerate(value))
            yield "]"
        else:
            yield _dumps(value)
    yield "}"


def _dumps(value: Any) -> str:
    return json.dumps(as_json(value), allow_nan=False)
