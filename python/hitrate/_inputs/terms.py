"""Which of the samples' sums an interval is wanted for. The crate lists their terms."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

Quantities: TypeAlias = Sequence[tuple[int, int | None]]
"""Each is the position of a term in the samples' sums, and that of any to take from it."""


def joint_quantities(models: int, has_loss: bool, paired: bool) -> Quantities:
    """Each model's misses; for each two, the second's gain in hits; then the losses likewise."""
    misses, losses = range(1, 1 + models), range(1 + models, 1 + models * (1 + has_loss))
    return [
        *((term, None) for term in misses),
        *itertools.combinations(misses, 2),
        *((term, None) for term in losses),
        *([(losses[1], losses[0])] if paired and has_loss else []),
    ]


def report_quantities(k: Sequence[int], has_loss: bool) -> Quantities:
    """One model's misses at 1 and at each larger k, and then its loss."""
    return [(1 + term, None) for term in range(1 + sum(each > 1 for each in k) + has_loss)]
