"""`hitrate score`, `hitrate compare` and `hitrate rank`."""

import errno
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from hitrate._counting.accumulator import Accumulator
from hitrate._counting.report import ReportCounts
from hitrate._counting.reporting import report_of
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.lazy import Source
from hitrate._inputs.options import Options
from hitrate._running.call import Call
from hitrate._scoring.judge import Judge
from hitrate._views.drafts import Draft
from hitrate._views.terminal import LINE_LENGTH
from hitrate.cli._arguments import inputs_of, options_of, with_ids
from hitrate.cli._gates import missed_gate
from hitrate.cli._outputs import drafts
from hitrate.cli._wording import printable
from hitrate.errors import InputValueError
from hitrate.report import Report


def run(given: Namespace) -> str | None:
    """Print the result and write the outputs. If a gate is missed, say how."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "It is closed", "stdout")
    inputs, options = inputs_of(given), options_of(given)
    sources = [each for each in inputs.named().values() if isinstance(each, Source)]
    read = [*(path for source in sources for path in source.paths), *filter(None, [given.classes])]
    with drafts([given.misses, given.html], read) as (misses, html):
        result, reading = _count(given, inputs, options, misses)
        if not result.count:
            why = f": all {result.ignored:,} are ignored" if result.ignored else ""
            fact = "{source} has no rows to score{why}."
            raise InputValueError("no_rows", fact, source=sources[0].name, why=why)
        if html:
            is_report = isinstance(result, Report)
            title = f"{given.models[0]} against {given.y_true}" if is_report else result._title()
            html.write(result._page(title))
    if given.json:
        from hitrate._views.json_text import json_pieces

        _print(json_pieces(result._named_figures()))
    else:
        lines = textwrap.fill(
            printable(reading), LINE_LENGTH, break_long_words=False, break_on_hyphens=False
        )
        _print([str(result), f"\n\n{lines}" if lines else ""])
    return missed_gate(given, result)


def _count(
    given: Namespace, inputs: Inputs, options: Options, misses: Draft | None
) -> tuple[Any, str]:
    """The result, and how the tables were read."""
    if given.command != "score":
        from hitrate._running.contest import run_comparison, run_ranking

        if given.command == "rank":
            return run_ranking(options, inputs)
        return run_comparison(options, inputs, None)
    counts = ReportCounts(options)
    accumulators: list[Accumulator] = [counts]
    if misses:
        from hitrate.cli._misses import misses_to

        inputs, id = with_ids(inputs)
        accumulators.append(misses_to(misses, options, id))
    with Call(Judge(options, counts.needs | accumulators[-1].needs), inputs) as call:
        call.count(accumulators)
        return report_of(counts), call.description()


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
