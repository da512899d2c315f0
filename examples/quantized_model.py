"""Is an int8 language model as good as the float32 one? Accuracy alone cannot say.

Needs PyTorch and Transformers, which downloads distilgpt2 on the first run.
"""

import copy
import pydoc_data.topics

import torch
import transformers

import hitrate

MODEL = "distilbert/distilgpt2"
SEQUENCES, TOKENS, BATCH = 24, 96, 8


def with_int8_weights(model: torch.nn.Module) -> torch.nn.Module:
    """Rounds each matrix to 255 levels with one scale, which is the plainest quantization."""
    rounded = copy.deepcopy(model)
    for weights in (each for each in rounded.parameters() if each.ndim == 2):
        scale = weights.abs().max() / 127
        weights.copy_((weights / scale).round() * scale)
    return rounded


@torch.no_grad()
def judge() -> hitrate.Comparison:
    # Prose that every Python installation has: the language reference.
    text = " ".join(pydoc_data.topics.topics["types"].split())
    tokens = transformers.AutoTokenizer.from_pretrained(MODEL)(text, verbose=False).input_ids
    sequences = torch.tensor(tokens[: SEQUENCES * TOKENS]).reshape(SEQUENCES, TOKENS)
    original = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    quantized = with_int8_weights(original)

    total = hitrate.Comparison(names=("float32", "int8"))
    for batch in sequences.split(BATCH):
        # Each position predicts the next token. The slices are read in place.
        logits = [model(batch).logits[:, :-1] for model in (original, quantized)]
        total += hitrate.compare(batch[:, 1:], *logits, scores="logits")
    return total


if __name__ == "__main__":
    print(judge())
