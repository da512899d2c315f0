"""Several models scanned side by side, so that their hits can be paired row by row."""

from collections.abc import Mapping

import numpy as np

from hitrate import _core
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.arrays import as_array, is_on_device
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.frameworks import framework_of
from hitrate._scoring.refusals import explain
from hitrate._scoring.scorer import Prepared, Scorer, masked
from hitrate._scoring.verdicts import Found, Joint, PerSample
from hitrate.errors import naming_model


def scan_jointly(
    scorers: Mapping[str, Scorer], inputs: Inputs, paired: bool, per_sample: PerSample
) -> tuple[list[Found], Joint, Array | None]:
    """Each model's tally, what the models have in common, and what `per_sample` asks for."""
    y_true, models, weight = inputs.y_true, dict(inputs.models), inputs.sample_weight
    has_loss = next(iter(scorers.values())).rule.loss is not None
    reference, weights = None, dict.fromkeys(models, weight)
    if paired and has_loss and any(map(is_on_device, models.values())):
        first, second = models.values()
        if all(map(is_on_device, (first, second))) and framework_of(first) is framework_of(second):
            reference = first
        else:  # A divergence needs both rows in one place.
            weights = {name: _under_mask(weight, each) for name, each in models.items()}
            models = {name: as_array(each, name) for name, each in models.items()}
    prepared: list[Prepared] = []
    for name, scorer in scorers.items():
        with naming_model(name):
            prepared.append(
                scorer.prepared(
                    y_true, models[name], weights[name], reference if prepared else None
                )
            )
    try:
        tallies, both, samples, totals = _core.run_jointly(prepared, paired, *per_sample)
    except _core.Refusal as refusal:
        at = refusal.args[1].get("model", 0)
        name = list(models)[at]
        with naming_model(name):
            scorers[name].tally(y_true, models[name], weights[name])  # It explains its own fault.
            raise explain(refusal) from None
    joint = Joint(np.array(both, np.int64).reshape(len(models), -1), totals)
    return list(map(Found, tallies)), joint, samples


def _under_mask(weight: ArrayLike, y_pred: ArrayLike) -> ArrayLike:
    mask = getattr(y_pred, "_keras_mask", None)
    return weight if mask is None else masked(weight, mask)
