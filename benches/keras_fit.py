"""An epoch of `fit` with hitrate's metric, over the same with Keras's own, on each back end."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np

from benches.timing import print_header, print_row

_PAIRS = 12


class Network(NamedTuple):
    rows: int
    features: int
    hidden: tuple[int, ...]
    classes: int
    batch: int
    metric: str


_NETWORKS = {
    "Reuters' shape": Network(4096, 10_000, (64, 64), 46, 512, "CategoricalAccuracy"),
    "Small, batch 32": Network(3200, 784, (128,), 10, 32, "CategoricalAccuracy"),
    "1,000 classes, top-5": Network(4096, 256, (256,), 1000, 256, "TopKCategoricalAccuracy"),
}


def _ratio(network: Network) -> float:
    import keras

    import hitrate.keras

    rng = np.random.default_rng(0)
    x = (rng.random((network.rows, network.features), np.float32) < 0.05).astype(np.float32)
    y = np.eye(network.classes, dtype=np.float32)[rng.integers(network.classes, size=network.rows)]
    models = []
    for module in (hitrate.keras, keras.metrics):
        layers = [keras.layers.Dense(width, "relu") for width in network.hidden]
        model = keras.Sequential([*layers, keras.layers.Dense(network.classes, "softmax")])
        metric = getattr(module, network.metric)()
        model.compile("rmsprop", "categorical_crossentropy", metrics=[metric])
        model.fit(x, y, network.batch, verbose=0)
        models.append(model)

    def epoch(model: keras.Model) -> float:
        start = time.perf_counter()
        model.fit(x, y, network.batch, verbose=0)
        return time.perf_counter() - start

    return statistics.median(epoch(models[0]) / epoch(models[1]) for _ in range(_PAIRS))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        os.environ["KERAS_BACKEND"] = sys.argv[1]
        print_row([sys.argv[1], *(f"{_ratio(network):.2f}" for network in _NETWORKS.values())])
    else:
        print_header(["Back end", *_NETWORKS])
        for backend in ("tensorflow", "jax", "torch"):
            subprocess.run([sys.executable, "-m", "benches.keras_fit", backend], check=True)
