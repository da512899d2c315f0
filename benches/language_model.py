"""Top-1 on distilgpt2's real logits, where most rows are misses that end early."""

import math
import pydoc_data.topics
from functools import partial

import numpy as np

import hitrate
from benches.cases import Inputs
from benches.ours import time_call
from benches.timing import milliseconds

_MODEL = "distilbert/distilgpt2"
_SEQUENCES, _TOKENS = 8, 256


def main() -> None:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    # Prose that every Python installation has: the language reference.
    text = " ".join(pydoc_data.topics.topics["types"].split())
    tokens = AutoTokenizer.from_pretrained(_MODEL)(text, verbose=False).input_ids
    ids = np.reshape(tokens[: _SEQUENCES * _TOKENS], (_SEQUENCES, _TOKENS))
    with torch.no_grad():
        logits = np.array(
            AutoModelForCausalLM.from_pretrained(_MODEL)(torch.tensor(ids)).logits.numpy()
        )

    inputs = Inputs(ids[:, 1:], logits[:, :-1], None)
    metric = hitrate.SparseCategoricalAccuracy()
    accuracy = metric(*inputs)
    assert math.isclose(accuracy, np.mean(inputs.y_true == inputs.y_pred.argmax(-1)))
    ours, floor = time_call(partial(metric.update_state, *inputs), inputs, 0, seconds=2)
    print(
        f"\ndistilgpt2, {accuracy:.1%} hits: {milliseconds(ours)} ms, "
        f"{ours / floor:.2f} x the floor of {milliseconds(floor)} ms"
    )


if __name__ == "__main__":
    main()
