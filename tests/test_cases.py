"""The small inputs of cases.json, each with its right value or the words of its error."""

import json
from pathlib import Path

import numpy as np
import pytest

import hitrate

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def run(case):
    y_true, y_pred = (
        np.array(case[name], case[f"{name}_dtype"]) if f"{name}_dtype" in case else case[name]
        for name in ("y_true", "y_pred")
    )
    arguments, options = (y_true, y_pred, case.get("sample_weight")), case.get("options", {})
    if case["call"] == "evaluate":
        return hitrate.evaluate(*arguments, **options)
    return getattr(hitrate, case["call"])(**options)(*arguments)


@pytest.mark.parametrize("case", [c for c in CASES if "expect" in c], ids=lambda c: c["name"])
def test_value(case):
    result = run(case)
    if case["call"] == "evaluate":
        for name, expected in case["expect"].items():
            np.testing.assert_allclose(getattr(result, name), expected, rtol=1e-15, err_msg=name)
    else:
        assert result == pytest.approx(case["expect"], rel=1e-15)


@pytest.mark.parametrize("case", [c for c in CASES if "expect" not in c], ids=lambda c: c["name"])
def test_error(case):
    with pytest.raises(ValueError, match=case["error_mentions"][0]) as raised:
        run(case)
    assert all(word in str(raised.value) for word in case["error_mentions"])
