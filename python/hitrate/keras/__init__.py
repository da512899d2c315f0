"""The six metrics for `model.compile`, on Keras's TensorFlow, JAX and PyTorch back ends.

Each takes the arguments of the `hitrate` class of its name. Import this module before loading a
model that was saved with one.
"""

from hitrate import metrics
from hitrate.keras._metric import Metric, register

__all__ = [
    "Accuracy",
    "BinaryAccuracy",
    "CategoricalAccuracy",
    "Metric",
    "SparseCategoricalAccuracy",
    "SparseTopKCategoricalAccuracy",
    "TopKCategoricalAccuracy",
]


@register(metrics.CategoricalAccuracy)
class CategoricalAccuracy(Metric):
    """The share of rows whose one-hot or soft label has the largest score."""


@register(metrics.SparseCategoricalAccuracy)
class SparseCategoricalAccuracy(Metric):
    """The share of rows whose class id has the largest score."""


@register(metrics.TopKCategoricalAccuracy)
class TopKCategoricalAccuracy(Metric):
    """The share of rows whose one-hot label is among the `k` largest scores."""


@register(metrics.SparseTopKCategoricalAccuracy)
class SparseTopKCategoricalAccuracy(Metric):
    """The share of rows whose class id is among the `k` largest scores."""


@register(metrics.BinaryAccuracy)
class BinaryAccuracy(Metric):
    """The share of labels of 0 or 1 that say on which side of the threshold their score is."""


@register(metrics.Accuracy)
class Accuracy(Metric):
    """The share of class ids that equal their predicted id."""
