"""The documented merge, and `Trainer`, on two ranks."""

import json
import os
import socket
import subprocess
import sys

import pytest
from support import python_blocks

RANK = """
import json, sys
torch.distributed.init_process_group("gloo", sys.argv[1], rank=int(sys.argv[2]), world_size=2)
torch.manual_seed(0)
results = []
for rows in (101, 9, 1):  # With 9, the padding is a batch to itself.
    scores, labels = torch.randn(rows, 3), torch.randint(3, (rows,))
    dataset = torch.utils.data.TensorDataset(scores, labels)
    metric = accuracy_over_ranks(torch.nn.Identity(), dataset, batch_size=4)
    results.append([[metric.total, metric.count], [int((scores.argmax(1) == labels).sum()), rows]])
torch.distributed.destroy_process_group()
print(json.dumps(results))
"""


TRAINER = """
import json, torch, transformers
from hitrate.transformers import TokenAccuracy
torch.manual_seed(0)
config = transformers.GPT2Config(vocab_size=3, n_embd=8, n_layer=1, n_head=1)
model = transformers.GPT2LMHeadModel(config).eval()
ids = torch.randint(3, (9, 12))
samples = [{"input_ids": row, "labels": row} for row in ids.tolist()]

class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(samples)

def outcome(dataset, collator=None, **options):
    arguments = transformers.TrainingArguments(
        "runs", use_cpu=True, ddp_backend="gloo", per_device_eval_batch_size=2, **options
    )
    metric = TokenAccuracy(shift=True)
    trainer = transformers.Trainer(model, arguments, collator, compute_metrics=metric)
    try:
        return trainer.evaluate(dataset)["eval_token_accuracy"]
    except ValueError as error:
        return str(error)

results = {"right": (model(ids).logits[:, :-1].argmax(-1) == ids[:, 1:]).double().mean().item()}
for in_batches in (True, False):
    options = {"batch_eval_metrics": in_batches}
    results[str(in_batches)] = [
        outcome(samples, **options),
        outcome(Stream(), **options),
        outcome(samples, transformers.DataCollatorWithFlattening(), **options),
        outcome(Stream(), accelerator_config={"dispatch_batches": False}, **options),
        outcome(samples, eval_use_gather_object=True, **options),
    ]
torch.distributed.destroy_process_group()
print(json.dumps(results))
"""


def on_two_ranks(folder, code, *arguments):
    """What each rank printed last, as JSON."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shared = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2"}
    shared["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", code, *arguments, rank],
            env=shared | {"RANK": rank, "LOCAL_RANK": rank},
            cwd=folder,
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    try:
        return [json.loads(rank.communicate(timeout=300)[0].splitlines()[-1]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()


def test_every_rank_counts_each_row_once(tmp_path):
    (recipe,) = (block for block in python_blocks("integrations.md") if "all_gather" in block)
    for results in on_two_ranks(tmp_path, recipe + RANK, (tmp_path / "store").as_uri()):
        merged, expected = zip(*results, strict=True)
        assert merged == expected


def test_token_accuracy_counts_no_repeated_sample(tmp_path):
    for results in on_two_ranks(tmp_path, TRAINER):
        right = results.pop("right")
        for listed, streamed, packed, sharded, as_objects in results.values():
            assert listed == streamed == pytest.approx(right)
            assert "repeated samples" in packed
            assert "repeated samples" in sharded
            assert "eval_use_gather_object" in as_objects
