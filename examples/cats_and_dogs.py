"""Per-class results: a model that is 90% accurate, and misses half of the cats.

    python examples/cats_and_dogs.py [plot.png]

The photos are simulated. Nine in ten show a dog, so the model has learned to lean that way.
"""

import sys

import numpy as np

import hitrate

rng = np.random.default_rng(0)
labels = rng.choice(["cat", "dog"], size=5000, p=[0.1, 0.9])
dog_logit = rng.normal(np.where(labels == "dog", 1.7, 0.0))
dog_probability = 1 / (1 + np.exp(-dog_logit))

classes = ["cat", "dog"]  # The negative class, then the one that the score is for.
report = hitrate.evaluate(labels, dog_probability, threshold=0.5, classes=classes, confusion=True)
print(report)

print("\nA higher threshold trades dogs for cats:")
for threshold in (0.5, 0.6, 0.7):
    trial = hitrate.evaluate(labels, dog_probability, threshold=threshold, classes=classes)
    cats, dogs = trial.recall
    print(
        f"  {threshold}: cats {cats:.0%}, dogs {dogs:.0%}, balanced {trial.balanced_accuracy:.0%}"
    )

if len(sys.argv) > 1:
    report.plot().savefig(sys.argv[1])
