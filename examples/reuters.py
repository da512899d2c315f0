"""Sort Reuters newswires into 46 topics with Keras, and see which topics the model gets wrong.

Needs Keras and one of its back ends. Keras downloads the data set on the first run.
"""

from collections.abc import Sequence

import keras
import numpy as np
from numpy.typing import NDArray

import hitrate
import hitrate.keras

WORDS = 10_000
VALIDATION_SIZE = 1_000

Newswires = tuple[Sequence[Sequence[int]], Sequence[int]]
"""The word ids of each newswire, and the topic of each."""


def bag_of_words(texts: Sequence[Sequence[int]]) -> NDArray[np.float32]:
    bags = np.zeros((len(texts), WORDS), np.float32)
    for bag, words in zip(bags, texts, strict=True):
        bag[words] = 1
    return bags


def train_and_report(train: Newswires, test: Newswires, topics: Sequence[str]) -> hitrate.Report:
    model = keras.Sequential(
        [
            keras.Input((WORDS,)),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(64, activation="relu"),
            keras.layers.Dense(len(topics), activation="softmax"),
        ]
    )
    model.compile(
        optimizer="rmsprop",
        loss="categorical_crossentropy",
        metrics=[hitrate.keras.CategoricalAccuracy()],
    )
    x, y = bag_of_words(train[0]), keras.utils.to_categorical(train[1], len(topics))
    model.fit(
        x[VALIDATION_SIZE:],
        y[VALIDATION_SIZE:],
        batch_size=512,
        epochs=6,
        validation_data=(x[:VALIDATION_SIZE], y[:VALIDATION_SIZE]),
        verbose=2,
    )
    scores = model.predict(bag_of_words(test[0]), verbose=0)
    return hitrate.evaluate(test[1], scores, k=(1, 5), classes=topics, confusion=True)


if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    reuters = keras.datasets.reuters
    print(train_and_report(*reuters.load_data(num_words=WORDS), reuters.get_label_names()))
