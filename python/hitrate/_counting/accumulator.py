"""What adds up verdicts, whether the rows are in memory, in files or on Dask."""

from collections.abc import Sequence
from typing import Protocol, Self

from hitrate._inputs.arguments import Inputs
from hitrate._scoring.judge import Judge
from hitrate._scoring.verdicts import Needs, Verdicts


class Accumulator(Protocol):
    """Any split of the rows into batches, added or merged, must give the result of one batch.

    It must also pickle, since Dask sends it between workers.
    """

    needs: Needs
    """What it reads from verdicts. One scan serves all the accumulators of a call."""

    def add(self, verdicts: Verdicts) -> None:
        """Take in one batch, or raise and take in nothing."""

    def merge(self, other: Self) -> None:
        """Take in all that `other` holds and leave it as it is, or raise and take in nothing."""


def add_batch(accumulators: Sequence[Accumulator], judge: Judge, batch: Inputs) -> None:
    """The step that every way of running ends in."""
    verdicts = judge.verdicts(batch)
    for accumulator in accumulators:
        accumulator.add(verdicts)
