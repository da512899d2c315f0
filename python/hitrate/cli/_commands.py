"""`hitrate score` and `hitrate compare`."""

import errno
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hitrate import sources
from hitrate._counting.accumulator import Accumulator
from hitrate._counting.report import ReportCounts
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.options import Options
from hitrate._running.call import Call
from hitrate._scoring.judge import Judge
from hitrate._views.html import as_page
from hitrate._views.terminal import LINE_LENGTH
from hitrate.cli._outputs import Draft, drafts
from hitrate.errors import InputValueError
from hitrate.report import Report

if TYPE_CHECKING:
    from hitrate._counting.pairs import PairCounts
    from hitrate.comparison import Comparison

_MODELS = ("y_pred", "pred_a", "pred_b")


def run(given: Namespace) -> str | None:
    """Print the result and write the outputs. If a gate is missed, say how."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "It is closed", "stdout")
    inputs, options = _inputs(given), _options(given)
    read = [path for source in inputs.named().values() for path in source.paths]
    with drafts([given.misses, given.html], [*read, *filter(None, [given.classes])]) as (
        misses,
        html,
    ):
        result, reading = _count(inputs, options, misses)
        if not result.count:
            why = f": all {result.ignored:,} are ignored" if result.ignored else ""
            fact = "{source} has no rows to score{why}."
            raise InputValueError("no_rows", fact, source=given.y_true, why=why)
        if html:
            models = " and ".join(source.name for source in inputs.models.values())
            html.write(as_page(f"{models} against {given.y_true}", result._repr_html_()))
    if given.json:
        from hitrate._views.json_text import json_pieces

        _print(json_pieces(result))
    else:
        printable = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in reading)
        lines = textwrap.fill(
            printable, LINE_LENGTH, break_long_words=False, break_on_hyphens=False
        )
        _print([str(result), f"\n\n{lines}" if lines else ""])
    if (
        isinstance(result, Report)
        and given.fail_under is not None
        and result.accuracy < given.fail_under
    ):
        return f"accuracy {result.accuracy} is under {given.fail_under}."
    return None


def _inputs(given: Namespace) -> Inputs:
    def opened(name: str) -> sources.Source | None:
        text = vars(given).get(name)
        return (
            None
            if text is None
            else sources.open(text, id=False if given.by_position else given.id)
        )

    y_true = opened("y_true")
    return Inputs(
        y_true, {name: opened(name) for name in _MODELS if name in given}, opened("sample_weight")
    )


def _options(given: Namespace) -> Options:
    classes = None
    if given.classes is not None:
        from hitrate.cli._classes import read_classes

        classes = read_classes(given.classes)
    return Options.checked(
        k=given.k,
        axis=None if given.predicted else "auto" if given.axis is None else given.axis,
        ignore_class=given.ignore_class,
        classes=classes,
        confusion=given.confusion,
        threshold=given.threshold,
        ranked=given.ranked,
    )


def _count(
    inputs: Inputs, options: Options, misses: Draft | None
) -> "tuple[Report | Comparison, str]":
    """The result, and how the tables were read."""
    counts: ReportCounts | PairCounts
    if len(inputs.models) == 1:
        counts = ReportCounts(options)
    else:
        from hitrate._counting import pairs

        counts = pairs.PairCounts()
    accumulators: list[Accumulator] = [counts]
    if misses:
        from hitrate.cli._misses import misses_to

        accumulators.append(misses_to(misses, options))
    with Call(Judge(options, counts.needs | accumulators[-1].needs), inputs) as call:
        call.count(accumulators)
        return counts.result(), call.description()


def _print(pieces: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        for piece in pieces:
            # A class's name may not fit the terminal's encoding.
            sys.stdout.write(piece.encode(encoding, "backslashreplace").decode(encoding))
        print(flush=True)
    except OSError as error:
        error.filename = "stdout"
        raise
