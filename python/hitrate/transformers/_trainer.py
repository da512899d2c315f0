"""What a `Trainer` does not tell its `compute_metrics`, and without which the number is wrong."""

import sys
from collections.abc import Mapping, Sized
from typing import Any, NamedTuple

from hitrate._inputs.frameworks import is_instance
from hitrate.errors import InputValueError


class Loop(NamedTuple):
    """An evaluation's data loader, its latest batch of inputs, and its `TrainingArguments`."""

    loader: Any = None
    batch: Any = None
    args: Any = None


def current_pass() -> object:
    """A value that differs between two passes through a data loader, even a persistent one."""
    state = sys.modules.get("accelerate.state")
    # A loader is listed once more as each pass starts, and is removed only when one ends.
    started = state.GradientState().dataloader_references if state else [None]
    return started[-1], started.count(started[-1]), getattr(started[-1], "iteration", None)


def evaluation_loop() -> Loop:
    """`Trainer` passes only labels and logits, so nothing but the call stack shows the rest."""
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        if frame.f_code.co_name == "evaluation_loop":
            names = frame.f_locals
            arguments = getattr(names.get("self"), "args", None)
            loop = Loop(arguments and names.get("dataloader"), names.get("inputs"), arguments)
            if isinstance(names, dict):  # Before Python 3.13 it is a copy, and keeps logits alive.
                names.clear()
            return loop
    return Loop()


def check_no_shift_labels(loop: Loop) -> None:
    if isinstance(loop.batch, Mapping) and "shift_labels" in loop.batch:
        raise InputValueError(
            "option",
            "The batches hold shift_labels, which the model's loss uses in place of the labels.",
            'To score those, pass label_names=["shift_labels"] to TrainingArguments, and '
            "shift=False to TokenAccuracy.",
        )


def check_no_repeats(loop: Loop, sequences: int) -> None:
    """accelerate fills the ranks' last batches with repeats, and cannot always drop them again."""
    if loop.loader is None or loop.args.world_size == 1 or loop.args.dataloader_drop_last:
        return
    dataset = loop.loader.dataset
    is_shard = is_instance(dataset, "accelerate.data_loader", "IterableDatasetShard")
    whole = dataset.dataset if is_shard else dataset
    length = len(whole) if isinstance(whole, Sized) else None
    may_repeat = is_shard or (length is not None and getattr(loop.loader, "remainder", 0) != 0)
    if may_repeat and sequences != length:
        raise InputValueError(
            "repeats",
            "The ranks' last batches may be filled with repeated samples, which cannot be told "
            "apart in packed batches, or in an iterable data set with dispatch_batches=False.",
            "Evaluate without packing and with dispatch_batches=True, or on one rank.",
        )
