"""The six metrics. Each takes the arguments of the plain class of its name."""

from hitrate import metrics as plain
from hitrate.keras._metric import Metric, register


@register(plain.CategoricalAccuracy)
class CategoricalAccuracy(Metric):
    """The share of rows whose one-hot or soft label has the largest score."""


@register(plain.SparseCategoricalAccuracy)
class SparseCategoricalAccuracy(Metric):
    """The share of rows whose class id has the largest score."""


@register(plain.TopKCategoricalAccuracy)
class TopKCategoricalAccuracy(Metric):
    """The share of rows whose one-hot label is among the `k` largest scores."""


@register(plain.SparseTopKCategoricalAccuracy)
class SparseTopKCategoricalAccuracy(Metric):
    """The share of rows whose class id is among the `k` largest scores."""


@register(plain.BinaryAccuracy)
class BinaryAccuracy(Metric):
    """The share of labels of 0 or 1 that say on which side of the threshold their score is."""


@register(plain.Accuracy)
class Accuracy(Metric):
    """The share of class ids that equal their predicted id."""
