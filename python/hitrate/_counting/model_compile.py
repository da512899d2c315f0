"""Keras's `model.compile` must not be given a plain metric."""

import sys
from typing import Any

from hitrate._counting.state import Stateful
from hitrate._inputs.frameworks import framework_of
from hitrate.errors import InputTypeError


def refuse_model_compile(y_pred: object) -> None:
    """Raise if Keras is calling a plain metric that was given to `model.compile`.

    Keras takes any callable for a function of one batch, and logs the mean of what it returns. For
    a metric that is a mean of running results, a plausible wrong number. In an eager step, Keras
    passes real tensors and offers no hook, so only the call stack shows that this is happening.
    """
    if ("keras" in sys.modules or "tf_keras" in sys.modules) and framework_of(y_pred):
        frame: Any = sys._getframe()
        while frame.f_back:  # tf_keras runs this through AutoGraph, which breaks on `:=` here.
            frame = frame.f_back
            caller = frame.f_locals.get("self") if frame.f_code.co_name == "update_state" else None
            called = getattr(caller, "_fn", None)
            if (
                isinstance(called, Stateful)
                or getattr(called, "__module__", "") == "hitrate.functions"
            ):
                raise InputTypeError(
                    "compile",
                    "model.compile cannot run hitrate's plain metrics and functions.",
                    "With Keras 3, use the one of the same name in hitrate.keras, such as "
                    "hitrate.keras.CategoricalAccuracy(). With tf_keras, use a function from "
                    "there, such as hitrate.keras.categorical_accuracy.",
                )
