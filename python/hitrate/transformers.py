"""Token accuracy for Hugging Face's `Trainer`."""

import sys
from typing import Any

from hitrate._inputs.checks import check_flag
from hitrate._inputs.dtypes import ArrayLike
from hitrate.errors import InputTypeError, InputValueError
from hitrate.metrics import SparseTopKCategoricalAccuracy

_IGNORED_LABEL = -100


class TokenAccuracy:
    """A `compute_metrics` that gives `token_accuracy`, the share of labels in the top `k` logits.

    Labels of -100 are left out. With `batch_eval_metrics=True`, each batch is counted on the
    device that holds it and `Trainer.evaluate` keeps no logits.

    Args:
        shift: Whether each position predicts the next label. True for causal language models;
            False for masked, sequence-to-sequence and token classification models.
        k: A label among this many of the largest logits is a hit.
    """

    def __init__(self, *, shift: bool, k: int = 1) -> None:
        self.shift = check_flag(shift, "shift")
        self._metric = SparseTopKCategoricalAccuracy(k, ignore_class=_IGNORED_LABEL)
        self._loader: object = None

    def __call__(self, prediction: Any, compute_result: bool = True) -> dict[str, float]:
        """Count an `EvalPrediction`. The last of an evaluation returns the result and resets."""
        # An evaluation that was interrupted never sent its last batch.
        loader = _loader_in_use()
        if loader is not self._loader:
            self.reset_state()
        self._loader = loader
        try:
            if isinstance(prediction.label_ids, list):  # eval_do_concat_batches=False
                for batch in zip(prediction.label_ids, prediction.predictions, strict=True):
                    self._count(*batch)
            else:
                self._count(prediction.label_ids, prediction.predictions)
        except BaseException:
            self.reset_state()
            raise
        if not compute_result:
            return {}
        accuracy = float(self._metric.result())
        self.reset_state()
        return {"token_accuracy": accuracy}

    def reset_state(self) -> None:
        """Forget the batches of an unfinished evaluation."""
        self._metric.reset_state()
        self._loader = None

    def _count(self, labels: ArrayLike, predictions: ArrayLike) -> None:
        logits = predictions[0] if isinstance(predictions, tuple | list) else predictions
        if isinstance(labels, tuple):
            fact = "The Trainer passed several kinds of label."
            raise InputTypeError("dtype", fact, "Name one in label_names.", argument="y_true")
        if len(logits.shape) != len(labels.shape) + 1:
            raise InputValueError(
                "shapes",
                "The predictions have shape {pred_shape} and the labels {true_shape}, but "
                "TokenAccuracy needs a row of logits for each label.",
                "Leave out preprocess_logits_for_metrics and predict_with_generate.",
                pred_shape=tuple(logits.shape),
                true_shape=tuple(labels.shape),
            )
        if self.shift and len(labels.shape) < 2:
            fact = "There is one label per sequence, so nothing shifts."
            raise InputValueError("shapes", fact, "Pass shift=False.")
        if self.shift:
            labels, logits = labels[:, 1:], logits[:, :-1]
        self._metric.update_state(labels, logits)


def _loader_in_use() -> object:
    """The data loader that a `Trainer` is going through. It makes one for each evaluation."""
    state = sys.modules.get("accelerate.state")
    return state and state.GradientState().active_dataloader
