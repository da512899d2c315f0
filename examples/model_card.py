"""A model card by subgroup: the group with the best accuracy is the one that the model fails.

python examples/model_card.py [card.html]. The patients are made up.
"""

import sys

import numpy as np

import hitrate

PATIENTS, VISITS = 900, 4
BANDS = np.array(["under 40", "40 to 64", "65 and over"])

random = np.random.default_rng(0)
patient = np.repeat(np.arange(PATIENTS), VISITS)
band = random.integers(len(BANDS), size=PATIENTS)[patient]
base_rate = np.array([0.04, 0.2, 0.45])[band]
is_ill = random.random(PATIENTS)[patient] < base_rate
# A test result, part of whose error is the patient's own, and the chance of illness that it gives.
error = 0.8 * random.normal(size=PATIENTS)[patient] + 0.6 * random.normal(size=len(patient))
logit = 1.6 * (1.6 * is_ill + error - 0.8) + np.log(base_rate / (1 - base_rate))

report = hitrate.evaluate(
    is_ill,
    logit,
    threshold=0,
    scores="logits",
    classes=["well", "ill"],
    confusion=True,
    by=BANDS[band],
    cluster=patient,  # One patient's visits are not independent.
)
print(report)
report.save(sys.argv[1] if sys.argv[1:] else "card.html", title="Screening model, by age")
