"""Probabilities that are passed as logits go through a second softmax, and give a wrong loss."""

from hitrate import _core
from hitrate._inputs.options import Options
from hitrate.errors import InputValueError

ROWS_THAT_DECIDE = 16
"""Fewer rows of logits, such as (0, 1), may be distributions by chance, and later rows not."""


def check_logits(options: Options, tally: _core.Tally, fewest_rows: int = 1) -> None:
    """Refuse "logits" of which every counted row, of at least that many, is a distribution."""
    if options.scores != "logits" or not (loss := tally.loss()):
        return
    totals = tally.totals()
    if fewest_rows <= loss["distributions"] >= totals["counted"][0] - totals["nan_rows"]:
        binary = options.threshold is not None
        raise InputValueError(
            "double_softmax",
            "{argument} has only scores from 0 to 1, so they are probabilities and not logits."
            if binary
            else "Every row of {argument} adds up to 1, so it holds probabilities and not logits.",
            "Pass {scores:probabilities}."
            + " If they are logits after all, take their sigmoid first." * binary,
            argument="y_pred",
        )
