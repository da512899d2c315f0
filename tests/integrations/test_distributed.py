"""The documented merge, run on two ranks."""

import json
import os
import subprocess
import sys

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


def test_every_rank_counts_each_row_once(tmp_path):
    (recipe,) = (block for block in python_blocks("integrations.md") if "all_gather" in block)
    command = [sys.executable, "-c", recipe + RANK, (tmp_path / "store").as_uri()]
    loopback = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    ranks = [
        subprocess.Popen([*command, rank], env=loopback, stdout=subprocess.PIPE) for rank in "01"
    ]
    try:
        printed = [rank.communicate(timeout=300)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    for output in printed:
        merged, expected = zip(*json.loads(output.splitlines()[-1]), strict=True)
        assert merged == expected
