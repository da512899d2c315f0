"""What the oldest Keras that hitrate accepts cannot do with any metric."""

import functools
import re
import traceback
from types import SimpleNamespace
from unittest import mock

import keras
import pytest

import hitrate.keras

IS_OLDEST = keras.__version__.startswith("3.10.")
THEIRS = SimpleNamespace(**vars(keras.metrics), metrics=keras.metrics)


def unless_keras_fails_too(test):
    """There, a failure is excused only if Keras's own metrics fail alike on the same line."""

    def place_and_words(error):
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.name == test.__name__]
        return type(error), lines, re.sub(r"[\d.]+", "#", str(error).partition("\n")[0])

    @functools.wraps(test)
    def run(**fixtures):
        try:
            return test(**fixtures)
        except Exception as error:
            ours = error
        with mock.patch.object(hitrate, "keras", THEIRS), pytest.raises(type(ours)) as theirs:
            test(**fixtures)
        assert place_and_words(theirs.value) == place_and_words(ours)
        pytest.xfail(f"Keras's own metrics fail too: {str(ours).splitlines()[0]}")

    return run if IS_OLDEST else test
