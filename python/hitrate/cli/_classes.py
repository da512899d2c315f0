"""`--classes`: a list on the command line, or a file."""

import importlib
import json
import os
import re
from pathlib import Path

from hitrate import _core
from hitrate._inputs.classes import ClassesLike
from hitrate.errors import InputValueError


def read_classes(given: str) -> ClassesLike:
    """`cat,dog` or `1..10`, or else a file: JSON, or text with one class a line."""
    if not os.path.isfile(given):  # noqa: PTH113  Path raises for a name that is too long.
        span = re.fullmatch(r"(-?\d{1,18})\.\.(-?\d{1,18})", given)
        if span and int(span[2]) - int(span[1]) < _core.MAX_CLASSES:
            return range(int(span[1]), int(span[2]) + 1)
        if "," in given:
            return _listed([name.strip() for name in given.split(",")], "--classes", "entry")
    path, data = Path(given), Path(given).read_bytes()
    # charset_normalizer takes longer to import than most arrays take to score.
    encoding = importlib.import_module("hitrate.sources.encoding").encoding_of(path, data)
    text = data.decode(encoding).removeprefix("\ufeff")
    if path.suffix.lower() == ".json":
        return _from_json(text, given)
    return _listed([line.strip() for line in re.split(r"\r\n?|\n", text.rstrip())], given, "line")


def _from_json(text: str, path: str) -> ClassesLike:
    """A list, a mapping, or a model's config with one under `id2label`."""
    try:
        classes = json.loads(text)
    except ValueError as error:
        raise InputValueError(
            "file", "{path} is not JSON: {cause}.", path=path, cause=str(error)
        ) from None
    found: ClassesLike = classes.get("id2label", classes) if isinstance(classes, dict) else classes
    return found


def _listed(names: list[str], source: str, unit: str) -> list[int] | list[str]:
    seen: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        if not name or seen.setdefault(name, number) != number:
            raise InputValueError(
                "option",
                "{source}, {unit} {number} "
                + ("repeats {name!r} from {unit} {first}." if name else "is empty."),
                "If two classes share a name, pass a JSON file that maps each id to its name."
                * bool(name),
                argument="classes",
                source=source,
                unit=unit,
                number=number,
                name=name[:40],
                first=seen.get(name),
            )
    if all(re.fullmatch(r"[+-]?\d+(\.0*)?", name, re.ASCII) for name in names):
        return [int(name.partition(".")[0]) for name in names]
    return names
