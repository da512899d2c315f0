"""Train a small classifier on scikit-learn's digits, and score it in Python and from the shell."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import hitrate

OUTPUT = Path("build/digits")
BATCH = 128


def main() -> None:
    pixels, digits = load_digits(return_X_y=True)
    train_x, test_x, train_y, labels = train_test_split(
        pixels / 16, digits, test_size=0.4, random_state=0
    )
    scores = LogisticRegression(max_iter=500).fit(train_x, train_y).predict_proba(test_x)

    metric = hitrate.SparseCategoricalAccuracy()
    for start in range(0, len(labels), BATCH):
        metric.update_state(labels[start : start + BATCH], scores[start : start + BATCH])
    print(f"The metric, batch by batch: {metric.result():.4f}\n")

    print("The report, from one call:\n")
    print(hitrate.evaluate(labels, scores, k=(1, 3), confusion=True))

    OUTPUT.mkdir(parents=True, exist_ok=True)
    saved = OUTPUT / "run.npz"
    np.savez(saved, labels=labels, scores=scores)
    command = ["hitrate", "score", f"{saved}:labels", f"{saved}:scores", "--k", "1,3"]
    command += ["--html", str(OUTPUT / "report.html"), "--misses", str(OUTPUT / "misses.csv")]
    print(f"\nThe saved predictions, from the shell:\n\n$ {' '.join(command)}", flush=True)
    subprocess.run([sys.executable, "-m", *command], check=True)


if __name__ == "__main__":
    main()
