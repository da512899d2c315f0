"""Accuracy and loss from logits, and KL and agreement of two models, beside other libraries.

python -m benches.loss [PATTERN] runs the cases that match. Each library has a process of its own.
"""

import json
import math
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

import hitrate
from benches.floor import floor_calls
from benches.peers import Peer, as_tensor
from benches.timing import best_times, milliseconds, print_header, print_row

_TOLERANCE = {False: 1e-4, True: 1e-2}
"""How close a library's loss, or its KL, must be to float64's to count."""


class Case(NamedTuple):
    rows: int
    classes: int
    dtype: str = "float32"
    outside: bool = False
    """Whether the scores are (N, C, H, W)."""
    pair: bool = False
    """Whether a float32 model is compared with one of this dtype."""

    def __str__(self) -> str:
        words = [f"{self.rows:,} x {self.classes:,}", self.dtype]
        return ", ".join(words + ["NCHW"] * self.outside + ["KL"] * self.pair)

    def inputs(self) -> tuple[np.ndarray, np.ndarray]:
        """Labels and logits, of which about half are hits; or the two models' logits."""
        random = np.random.default_rng(0)
        labels = random.integers(self.classes, size=self.rows)
        logits = 2 * random.standard_normal((self.rows, self.classes), np.float32)
        logits[np.arange(self.rows), labels] += 2 * math.sqrt(2 * math.log(self.classes / 2))
        dtype = getattr(ml_dtypes, self.dtype, self.dtype)
        if self.pair:
            return logits, (logits + 0.1 * np.roll(logits, 1, 0)).astype(dtype)
        if self.outside:
            planes = logits.reshape(-1, 256, 256, self.classes).transpose(0, 3, 1, 2)
            return labels.reshape(-1, 256, 256), np.ascontiguousarray(planes, dtype)
        return labels, logits.astype(dtype, copy=False)


CASES = [
    Case(100_000, 500),
    Case(50_000, 1000),
    Case(2048, 50_257),
    Case(512, 128_256),
    Case(50_000, 1000, "bfloat16"),
    Case(2048, 50_257, "bfloat16"),
    Case(50_000, 1000, "float16"),
    Case(2048, 50_257, "float16"),
    Case(10_000_000, 2),
    Case(5_000_000, 10),
    Case(1_000_000, 46),
    Case(500_000, 100),
    Case(2**21, 19, outside=True),
    Case(1024, 50_257, pair=True),
    Case(1024, 50_257, "bfloat16", pair=True),
]


def ours(case: Case, first: Any, second: Any) -> float:
    if case.pair:
        return hitrate.compare(None, first, second, scores="logits").kl
    return hitrate.evaluate(first, second, axis=1, scores="logits").loss


def pytorch(case: Case) -> Peer:
    import torch
    from torch.nn import functional

    def loss(widen: Callable[[Any], Any], labels: Any, logits: Any) -> float:
        int((logits.max(1).indices == labels).count_nonzero())
        return float(functional.cross_entropy(widen(logits), labels))

    def kl(a: Any, b: Any) -> float:
        int((a.max(1).indices == b.max(1).indices).count_nonzero())
        logs = b.float().log_softmax(1), a.log_softmax(1)
        return float(functional.kl_div(*logs, log_target=True, reduction="batchmean"))

    ways = [torch.Tensor.float] + [lambda logits: logits] * (case.dtype != "float32")
    return Peer([kl] if case.pair else [partial(loss, widen) for widen in ways], as_tensor)


def jax(case: Case) -> Peer:
    import jax
    from jax import numpy as jnp

    @jax.jit
    def loss(labels: Any, logits: Any) -> Any:
        logits = logits.astype(jnp.float32)
        own = jnp.take_along_axis(logits, labels[:, None], 1)[:, 0]
        return (logits.argmax(1) == labels).sum(), (jax.nn.logsumexp(logits, 1) - own).mean()

    @jax.jit
    def kl(a: Any, b: Any) -> Any:
        logs_a, logs_b = (jax.nn.log_softmax(each.astype(jnp.float32)) for each in (a, b))
        agreeing = (a.argmax(1) == b.argmax(1)).sum()
        return agreeing, (jnp.exp(logs_a) * (logs_a - logs_b)).sum(1).mean()

    def finished(*arrays: Any) -> float:
        return float(jax.block_until_ready((kl if case.pair else loss)(*arrays))[1])

    return Peer([finished], jnp.asarray)


def torchmetrics(case: Case) -> Peer:
    from torchmetrics.functional.classification import multiclass_accuracy
    from torchmetrics.functional.text import perplexity

    def loss(labels: Any, logits: Any) -> float:
        multiclass_accuracy(logits, labels, case.classes, average="micro", validate_args=False)
        rows = logits.float().movedim(1, -1).reshape(1, -1, case.classes)
        return math.log(perplexity(rows, labels.reshape(1, -1)))

    return Peer([] if case.pair else [loss], as_tensor)


def scikit_learn(case: Case) -> Peer:
    from scipy.special import softmax
    from sklearn.metrics import accuracy_score, log_loss

    def loss(labels: Any, logits: Any) -> float:
        rows = np.moveaxis(logits.astype(np.float32, copy=False), 1, -1).reshape(-1, case.classes)
        accuracy_score(labels.ravel(), rows.argmax(1))
        return log_loss(labels.ravel(), softmax(rows, axis=1), labels=np.arange(case.classes))

    return Peer([] if case.pair else [loss])


PEERS = {"PyTorch": pytorch, "JAX": jax, "torchmetrics": torchmetrics, "scikit-learn": scikit_learn}


def _in_float64(case: Case, first: np.ndarray, second: np.ndarray) -> float:
    def logs(logits: np.ndarray) -> np.ndarray:
        shifted = logits.astype(np.float64)
        shifted -= shifted.max(1, keepdims=True)
        shifted -= np.log(np.exp(shifted).sum(1, keepdims=True))
        return shifted

    if case.pair:
        a, b = logs(first), logs(second)
        return float((np.exp(a) * (a - b)).sum(1).mean())
    return float(-np.take_along_axis(logs(second), first[:, None], 1).mean())


def _time_peer(name: str, case: Case, expected: float) -> float | None:
    """The best time of the forms that are right, or NaN if none is."""
    forms, convert = PEERS[name](case)
    if not forms:
        return None
    arrays, times = list(map(convert, case.inputs())), []
    for form in (partial(form, *arrays) for form in forms):
        if math.isclose(form(), expected, rel_tol=_TOLERANCE[case.pair]):
            times += best_times([form], seconds=0.7, fewest_rounds=1)
    return min(times, default=math.nan)


def main(pattern: str = "") -> None:
    cases, own = [case for case in CASES if re.search(pattern, str(case))], []
    for case in cases:
        arrays = case.inputs()
        expected, call = _in_float64(case, *arrays), partial(ours, case, *arrays)
        assert math.isclose(call(), expected, rel_tol=1e-4 if case.pair else 1e-6), case
        time, *floors = best_times([call, *floor_calls(list(arrays), threaded=True)], seconds=1.5)
        own.append((expected, time, min(floors)))
    job = json.dumps([[case, expected] for case, (expected, *_) in zip(cases, own, strict=True)])
    command = [sys.executable, "-m", "benches.loss", "--peer"]
    theirs = [json.loads(subprocess.check_output([*command, name, job])) for name in PEERS]
    print_header(["Case", "Floor", "hitrate", *PEERS, "x floor", "Lead"])
    for case, (_, time, floor), *others in zip(cases, own, *theirs, strict=True):
        best = min(each for each in others if each is not None and not math.isnan(each))
        ratios = f"{time / floor:.2f}", f"{best / time:.1f}"
        print_row([str(case), *map(milliseconds, (floor, time, *others)), *ratios])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        jobs = json.loads(sys.argv[3])
        print(json.dumps([_time_peer(sys.argv[2], Case(*case), right) for case, right in jobs]))
    else:
        main(*sys.argv[1:])
