"""The counts behind a comparison or a ranking: how several models did on the same rows."""

import operator
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hitrate import _core
from hitrate._counting.likeness import Likeness
from hitrate._counting.samples import SampleCounts
from hitrate._counting.state import add_tally
from hitrate._figures.comparison import PairSums
from hitrate._figures.loss import Fit
from hitrate._figures.spread import SAMPLES, kish_size
from hitrate._inputs.dtypes import Array
from hitrate._inputs.options import Options
from hitrate._inputs.terms import joint_quantities
from hitrate._scoring.logits import check_logits
from hitrate._scoring.rule import native_k
from hitrate._scoring.verdicts import Needs, Verdicts
from hitrate.comparison import Comparison
from hitrate.errors import naming_model
from hitrate.ranking import Ranking


class JointCounts:
    """An `Accumulator` for the models under these parameters' names."""

    def __init__(self, options: Options, models: Sequence[str], paired: bool) -> None:
        self.needs = Needs(samples=True, joint=True, paired=paired and not options.hits)
        self._options, self._likeness = options, Likeness()
        self._tallies = {name: _core.Tally(native_k(options.k)) for name in models}
        self._hit_by_both = np.zeros((len(models),) * 2, np.int64)
        self._totals: Sequence[float] = (0.0, 0.0, 0.0)
        has_loss = options.scores is not None
        self._samples = SampleCounts(joint_quantities(len(models), has_loss, self.needs.paired))

    def add(self, verdicts: Verdicts) -> None:
        assert verdicts.joint is not None
        self._likeness.add(verdicts)
        hit_by_both, totals = verdicts.joint
        tallies = [verdict.found.tally for verdict in verdicts.models.values()]
        self._take(tallies, hit_by_both, totals)
        self._samples.add(verdicts)

    def merge(self, other: Self) -> None:
        self._likeness.merge(other._likeness)
        tallies = list(other._tallies.values())
        self._take(tallies, other._hit_by_both, other._totals)
        self._samples.merge(other._samples)

    def _take(
        self, tallies: list[_core.Tally], hit_by_both: Array, totals: Sequence[float]
    ) -> None:
        # Only their totals are read, so classes that each batch numbers in its own way do no harm.
        for total, part in zip(self._tallies.values(), tallies, strict=True):
            add_tally(total, part)
        self._hit_by_both = self._hit_by_both + hit_by_both
        self._totals = list(map(operator.add, self._totals, totals))

    def comparison(self, names: tuple[str, str], has_labels: bool) -> Comparison:
        a, b = self._checked_totals()
        (rows, weight), (in_a, hits_a), (in_b, hits_b) = a["counted"], a["top_k"][0], b["top_k"][0]
        both, has_loss = int(self._hit_by_both[0, 1]), self._options.scores is not None
        _, agreement, divergence = self._totals
        sums = PairSums(
            rows,
            weight,
            hits_a if has_labels else None,
            hits_b if has_labels else None,
            agreement if self.needs.paired else None,
            divergence=divergence if has_loss else None,
            samples=self._sample_count(rows),
            weighted=a["weighted"],
            spreads=self._spreads(),
            clusters=self._samples.clusters,
        )
        if has_loss and has_labels:
            loss_a, loss_b = ((x.loss() or {"loss": 0.0})["loss"] for x in self._tallies.values())
            sums = sums._replace(loss_a=loss_a, loss_b=loss_b)
        table = {"both": both, "only_a": in_a - both, "only_b": in_b - both}
        return Comparison(
            **(table | {"neither": rows - sum(table.values())} if has_labels else {}),
            ignored=a["ignored"],
            independent=self._is_independent(),
            names=names,
            k=self._options.k[0],
            _sums=sums,
        )

    def ranking(self, names: Sequence[str | int]) -> Ranking:
        totals = self._checked_totals()
        (rows, weight), first, options = totals[0]["counted"], totals[0], self._options
        fits = [Fit.of(tally, weight, options.bins) for tally in self._tallies.values()]
        spreads = self._spreads()
        units = 0 if spreads is None else int(spreads[SAMPLES])
        return Ranking(
            given=list(names),
            shares=[each["top_k"][0][1] / weight if weight else np.nan for each in totals],
            fits=fits if options.scores else None,
            hit_by_both=self._hit_by_both,
            spreads=spreads,
            effective_size=kish_size(weight, self._totals[0]) if first["weighted"] else rows,
            k=options.k[0],
            count=rows,
            ignored=first["ignored"],
            weighted=first["weighted"],
            independent=self._is_independent(),
            samples=None if self._is_independent() else self._sample_count(rows),
            clusters=None if self._samples.clusters is None else units,
        )

    def _checked_totals(self) -> list[dict[str, Any]]:
        self._likeness.check_spellings()
        for name, tally in self._tallies.items():
            with naming_model(name):
                check_logits(self._options, tally)
        return [tally.totals() for tally in self._tallies.values()]

    def _spreads(self) -> Array | None:
        return self._samples.independent_spreads().get(None)

    def _sample_count(self, rows: int) -> int:
        spreads = self._samples.spreads.get(None)
        return rows if spreads is None else int(spreads[SAMPLES])

    def _is_independent(self) -> bool:
        is_grouped = any(content.grouped for content in self._likeness.contents)
        return not is_grouped and self._samples.clusters is None
