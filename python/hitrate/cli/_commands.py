"""`hitrate score` and `hitrate compare`."""

import re
import sys
from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from hitrate import sources
from hitrate._dispatch import count
from hitrate.cli._outputs import check_outputs, html_page, written_whole
from hitrate.evaluation import compare
from hitrate.evaluator import Evaluator

UNDER_THE_GATE = 1
_SOURCES = ("y_true", "y_pred", "pred_a", "pred_b", "sample_weight")


def run(given: Namespace) -> int:
    named = {name: text for name in _SOURCES if (text := vars(given).get(name)) is not None}
    arguments: dict[str, Any] = {
        name: sources.open(text, id=given.id) for name, text in named.items()
    }
    inputs = [path for source in arguments.values() for path in source.paths]
    check_outputs([given.misses, given.html], [*inputs, given.classes])
    options = {
        "k": given.k,
        "axis": None if given.predicted else "auto" if given.axis is None else given.axis,
        "ignore_class": given.ignore_class,
        "classes": given.classes and _read_classes(given.classes),
        "threshold": given.threshold,
    }
    with ExitStack() as outputs:
        # Both are opened first, so that a bad path fails before the work and not after it.
        misses, html = (
            path and outputs.enter_context(written_whole(path))
            for path in (given.misses, given.html)
        )
        result: Any
        if given.command == "compare":
            result = compare(**arguments, **options)
        else:
            evaluator: Any = Evaluator
            if misses:
                from hitrate.cli._misses import MissWriter

                evaluator = partial(MissWriter, misses)
            result = count(evaluator, options | {"confusion": given.confusion}, arguments, None)
        if not result.count:
            reason = f": all {result.ignored:,} are ignored" if result.ignored else ""
            raise ValueError(f"{given.y_true} has no rows to score{reason}.")
        if html:
            named.pop("sample_weight", None)
            html.write(html_page(result, *named.values()))
    _print(result, given.json)
    if given.fail_under is not None and result.accuracy < given.fail_under:
        print(f"hitrate: accuracy {result.accuracy} is under {given.fail_under}.", file=sys.stderr)
        return UNDER_THE_GATE
    return 0


def _read_classes(path: Path) -> list[int] | list[str]:
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").rstrip().split("\n")]
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text with one class a line.") from None
    seen: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if not line or seen.setdefault(line, number) != number:
            fault = f"repeats {line[:40]!r} from line {seen[line]}" if line else "is empty"
            raise ValueError(f"{path}, line {number} {fault}. Each class needs a name of its own.")
    if all(re.fullmatch(r"[+-]?\d+(\.0*)?", line) for line in lines):
        return [int(line.partition(".")[0]) for line in lines]
    return lines


def _print(result: Any, as_json: bool) -> None:
    if as_json:
        import json

        text = json.dumps(result.to_dict(), allow_nan=False)
    else:
        # A class's name may not fit the terminal's encoding.
        encoding = sys.stdout.encoding or "utf-8"
        text = str(result).encode(encoding, "backslashreplace").decode(encoding)
    print(text, flush=True)
