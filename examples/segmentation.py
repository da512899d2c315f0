"""Pixel accuracy and IoU from NCHW logits, batch by batch, with void pixels labelled 255.

    python examples/segmentation.py

The street scenes and the model's logits are simulated.
"""

from collections.abc import Iterator

import numpy as np

import hitrate

CLASSES = ["sky", "building", "road", "car", "person"]
SKY, BUILDING, ROAD, CAR, PERSON = range(len(CLASSES))
VOID = 255
HEIGHT, WIDTH = 96, 128

rng = np.random.default_rng(0)


def street_scene() -> np.ndarray:
    mask = np.full((HEIGHT, WIDTH), SKY, np.uint8)
    mask[rng.integers(15, 35) :] = BUILDING
    mask[60:] = ROAD
    for thing, height, width in ((CAR, 16, 30), (PERSON, 20, 5)):
        left = rng.integers(WIDTH - width)
        mask[72 - height : 72, left : left + width] = thing
    mask[-8:] = VOID  # The bonnet of the camera's own car.
    return mask


def validation_batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of shape (N, H, W), and logits of shape (N, C, H, W)."""
    for _ in range(5):
        masks = np.stack([street_scene() for _ in range(8)])
        # This model sees everything two pixels to the right, which costs thin things the most.
        seen = np.roll(masks, 2, axis=2)[:, None] == np.arange(len(CLASSES))[:, None, None]
        yield masks, 5 * seen.astype(np.float32) + rng.standard_normal(seen.shape, np.float32)


evaluator = hitrate.Evaluator(axis=1, ignore_class=VOID, classes=CLASSES, confusion=True)
for masks, logits in validation_batches():
    evaluator.update_state(masks, logits)
print(evaluator.result())
