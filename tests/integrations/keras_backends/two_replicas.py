"""Print the accuracy of a model that two replicas evaluate. One hits 4 of 4, the other 1 of 4.

The arguments are a path that the ranks can meet at, and the module to take the metric from.
"""

import importlib
import os
import sys
from pathlib import Path

import keras
import numpy as np

SCORES = np.float32([[0.9, 0.1]] * 8)
LABELS = np.array([0, 0, 0, 0, 0, 1, 1, 1])


def compiled_model():
    identity = keras.layers.Dense(2, kernel_initializer="identity")
    model = keras.Sequential([keras.Input((2,)), identity])
    metric = importlib.import_module(sys.argv[2]).SparseCategoricalAccuracy()
    model.compile(loss="sparse_categorical_crossentropy", metrics=[metric])
    return model


def on_torch_rank(rank, store):
    import torch

    torch.distributed.init_process_group("gloo", store, rank=rank, world_size=2)
    rows = slice(4 * rank, 4 * rank + 4)
    _, accuracy = compiled_model().evaluate(SCORES[rows], LABELS[rows], verbose=0)
    if rank == 0:  # The lines of two ranks could run into each other.
        print(accuracy)
    torch.distributed.destroy_process_group()


if __name__ == "__main__" and keras.backend.backend() == "torch":
    import torch

    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    torch.multiprocessing.spawn(on_torch_rank, [Path(sys.argv[1]).as_uri()], nprocs=2)
elif keras.backend.backend() == "jax":
    import jax

    jax.config.update("jax_num_cpu_devices", 2)
    keras.distribution.set_distribution(keras.distribution.DataParallel())
    print(compiled_model().evaluate(SCORES, LABELS, verbose=0)[1])
elif keras.backend.backend() == "tensorflow":
    import tensorflow as tf

    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
        model = compiled_model()
    print(model.evaluate(SCORES, LABELS, verbose=0)[1])
