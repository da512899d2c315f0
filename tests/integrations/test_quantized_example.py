"""The example that judges an int8 distilgpt2 runs, and shows what it says it shows."""

import runpy
from pathlib import Path

import pytest


def test_the_loss_and_kl_show_what_quantization_did():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "quantized_model.py"))
    try:
        comparison = example["judge"]()
    except OSError as error:
        pytest.skip(f"distilgpt2 could not be fetched: {error}")
    assert (comparison.names, comparison.samples) == (("float32", "int8"), 24)
    assert comparison.interval(of="loss")[0] > 0
    assert comparison.kl > 0.01
    assert comparison.agreement < 0.95
