"""Several models scanned side by side, so that their hits can be paired row by row."""

from collections.abc import Mapping

import numpy as np

from hitrate import _core
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.arrays import as_array
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.terms import joint_quantities
from hitrate._scoring.refusals import explain
from hitrate._scoring.scorer import Prepared, Scorer, masked
from hitrate._scoring.tensors import device
from hitrate._scoring.verdicts import Found, Joint
from hitrate.errors import naming_model


def scan_jointly(
    scorers: Mapping[str, Scorer], inputs: Inputs, paired: bool, samples: bool
) -> tuple[list[Found], Joint, Array | None]:
    """Each model's tally, what the models have in common, and with `samples` their sums."""
    y_true, models, weight = inputs.y_true, dict(inputs.models), inputs.sample_weight
    has_loss = next(iter(scorers.values())).rule.loss is not None
    reference = None
    if paired and has_loss and any(map(device.holds, models.values())):
        first, second = models.values()
        if all(map(device.holds, (first, second))) and framework_of(first) is framework_of(second):
            reference = first
        else:  # A divergence needs both rows in one place.
            weight, models = _on_host(weight, models)
    prepared: list[Prepared] = []
    for name, scorer in scorers.items():
        with naming_model(name):
            prepared.append(
                scorer.prepared(y_true, models[name], weight, reference if prepared else None)
            )
    has_floats = has_loss or any(each[-1] is not None for each in prepared)
    quantities = joint_quantities(len(models), has_loss, paired) if has_floats else None
    try:
        tallies, both, sums, spreads, totals = _core.run_jointly(
            prepared, paired, samples, quantities
        )
    except _core.Refusal as refusal:
        at = refusal.args[1].get("model", 0)
        name = list(models)[at]
        with naming_model(name):
            scorers[name].tally(y_true, models[name], weight)  # It explains a fault of its own.
            raise explain(refusal) from None
    joint = Joint(np.array(both, np.int64).reshape(len(models), -1), spreads, totals)
    return list(map(Found, tallies)), joint, sums


def _on_host(
    weight: ArrayLike, models: Mapping[str, ArrayLike]
) -> tuple[ArrayLike, dict[str, ArrayLike]]:
    for each in models.values():
        if (mask := getattr(each, "_keras_mask", None)) is not None:
            weight = masked(weight, mask)
    return weight, {name: as_array(each, name) for name, each in models.items()}
