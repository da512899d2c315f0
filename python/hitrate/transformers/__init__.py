"""Token accuracy for Hugging Face's `Trainer`."""

from typing import Any

from hitrate._inputs.checks import check_flag
from hitrate._inputs.dtypes import ArrayLike
from hitrate.errors import InputTypeError, InputValueError
from hitrate.metrics import SparseTopKCategoricalAccuracy
from hitrate.transformers import _trainer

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
        self._evaluation: object = None
        self._sequences = 0

    def __call__(self, prediction: Any, compute_result: bool = True) -> dict[str, float]:
        """Count a batch, or a whole evaluation.

        Args:
            prediction: The `EvalPrediction` that `Trainer` passes.
            compute_result: Whether it is an evaluation's last, which returns the result and resets.
        """
        # An evaluation that was interrupted never sent its last batch.
        if (evaluation := _trainer.current_pass()) != self._evaluation:
            self.reset_state()
        self._evaluation = evaluation
        try:
            loop = _trainer.evaluation_loop()
            if self.shift:
                _trainer.check_no_shift_labels(loop)
            labels, predictions = prediction.label_ids, prediction.predictions
            is_in_batches = isinstance(labels, list)  # eval_do_concat_batches=False
            for batch in (
                zip(labels, predictions, strict=True) if is_in_batches else [(labels, predictions)]
            ):
                self._count(*batch)
            if compute_result:
                _trainer.check_no_repeats(loop, self._sequences)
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
        self._evaluation, self._sequences = None, 0

    def _count(self, labels: ArrayLike, predictions: ArrayLike) -> None:
        if isinstance(labels, tuple):
            fact = "The Trainer passed several kinds of label."
            raise InputTypeError("dtype", fact, "Name one in label_names.", argument="y_true")
        logits = _logits_among(predictions, len(labels.shape) + 1)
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
            raise InputValueError(
                "shapes",
                "The labels have one axis, so nothing shifts.",
                "If eval_use_gather_object is set, leave it out. If the model gives each sequence "
                "one class, pass shift=False.",
            )
        self._sequences += len(labels) if labels.shape else 1
        if self.shift:
            labels, logits = labels[:, 1:], logits[:, :-1]
        self._metric.update_state(labels, logits)


def _logits_among(outputs: ArrayLike, axes: int) -> ArrayLike:
    """The first with this many axes. A mixture of experts puts its `aux_loss` before the logits."""
    if not isinstance(outputs, tuple | list):
        return outputs
    return next((each for each in outputs if getattr(each, "ndim", None) == axes), outputs[0])
