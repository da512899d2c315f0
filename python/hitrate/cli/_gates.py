"""`--fail-under`, `--fail-if-worse` and `--margin`."""

from argparse import Namespace
from typing import Any


def missed_gate(given: Namespace, result: Any) -> str | None:
    """How a gate was missed, if one was. A gate that cannot be decided raises."""
    if given.fail_under is not None and result.accuracy < given.fail_under:
        return f"accuracy {result.accuracy} is under {given.fail_under}."
    if not given.fail_if_worse and given.margin is None:
        return None
    verdict, (a, b) = result.verdict, result.names
    if given.fail_if_worse and verdict == "worse":
        loss = -result.difference
        return f"{b} is less accurate than {a}, by {loss:.4g} (p = {result.p_value:.3g})."
    if given.margin is not None and not (low := result.interval()[0]) > -given.margin:
        return (
            f"{b} may be less accurate than {a} by up to {abs(low):.4g}, "
            f"and the margin is {given.margin}."
        )
    return None
