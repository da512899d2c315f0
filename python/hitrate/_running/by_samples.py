"""Count samples of unequal size. Those of one size are stacked, and counted as any batch is."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from hitrate import _core
from hitrate._counting.accumulator import Accumulator, add_batch
from hitrate._inputs.arguments import TAGS, Inputs, Place
from hitrate._inputs.arrays import as_array
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.keys import as_tag, check_tag
from hitrate._inputs.lazy import Source
from hitrate._inputs.ragged import SampleFiles, outline
from hitrate._inputs.text import as_labels
from hitrate._running.progress import progress_bar
from hitrate._scoring.judge import Judge
from hitrate.errors import InputError, InputValueError, listed

_STACKED_VALUES = 2**18
"""A stack is counted once it has this many values, and a sample that large is never copied."""
_MOST_DECODED = 32
"""Bounds the memory of the files that are decoded ahead."""

_Stack: TypeAlias = tuple[list[int], dict[str, list[ArrayLike]]]
"""The positions of some samples, and each argument's entries for them."""


def count_samples(
    accumulators: Sequence[Accumulator], judge: Judge, given: Inputs, progress: bool | None
) -> None:
    arguments = {name: each for name, each in given.named().items() if name not in TAGS}
    if "sample_weight" in arguments and not outline(given.sample_weight):
        del arguments["sample_weight"]
    files = [each for each in arguments.values() if isinstance(each, SampleFiles)]
    count = _common_length(given, arguments, files)
    tags = {name: as_tag(each, name) for name, each in given.tags.items()}
    for name, tag in tags.items():
        check_tag(tag.shape, (count,), name)
    if files or _hold_classes(given):
        judge = judge.for_predicted_classes()
    with progress_bar(progress, count, "files" if files else "samples") as advance:
        for positions, entries in (_decoded if files else _stacks)(arguments, count):
            at = np.array(positions)
            batch = {name: tag[at] if tag.shape else tag for name, tag in tags.items()}
            try:
                batch |= {name: _stacked(each, name) for name, each in entries.items()}
                add_batch(accumulators, judge, given.replaced(batch, Place(at, None)))
            except InputError as error:
                _locate(error, positions, entries, files)
                raise
            advance(len(positions))


def _common_length(
    given: Inputs, arguments: Mapping[str, ArrayLike], files: Sequence[SampleFiles]
) -> int:
    for name, value in given.named().items():
        if isinstance(value, Source) and value not in files:
            fact = "{argument} cannot be paired with samples of unequal size."
            fix = "Pass a folder of masks or, in Python, a list in the samples' order."
            raise InputValueError("ragged", fact, fix, argument=name)
    for ours, theirs in ((files[0], other) for other in files[1:] if other.stems != files[0].stems):
        lonely = set(ours.stems) - set(theirs.stems)
        has, lacks = (ours, theirs) if lonely else (theirs, ours)
        raise InputValueError(
            "unpaired",
            "{has} has masks without a partner in {lacks}: {stems}.",
            "Masks are paired by their file's name, less its suffix.",
            has=has.name,
            lacks=lacks.name,
            stems=listed(sorted(lonely or set(theirs.stems) - set(ours.stems)), 4),
        )
    (first, count), *others = ((name, (*outline(each), 0)[0]) for name, each in arguments.items())
    for name, length in (each for each in others if each[1] != count):
        fact = f"{{{first}}} has {{ours:,}} samples, and {{argument}} has {{theirs:,}}."
        raise InputValueError("shapes", fact, argument=name, ours=count, theirs=length)
    return count


def _hold_classes(given: Inputs) -> bool:
    """Whether predictions have the labels' axes, and the last varies, which no class axis does."""
    arguments = [x for name, x in given.named().items() if name not in ("sample_weight", *TAGS)]
    shapes = [set(map(outline, each)) for each in arguments]
    # An empty list does not show how many axes its like have.
    axes = {len(shape) for each in shapes for shape in each if 0 not in shape}
    return len(axes) == 1 and len({shape[-1:] for shape in shapes[0] if len(shape) in axes}) > 1


def _stacks(arguments: Mapping[str, ArrayLike], count: int) -> Iterator[_Stack]:
    waiting: dict[object, _Stack] = {}
    for at, entries in enumerate(zip(*arguments.values(), strict=True)):
        shapes = tuple(map(outline, entries))
        if all(shape[:1] in ((), (0,)) for shape in shapes):  # An empty list has no type.
            continue
        positions, stack = waiting.setdefault(shapes, ([], {name: [] for name in arguments}))
        positions.append(at)
        for each, entry in zip(stack.values(), entries, strict=True):
            each.append(entry)
        if len(positions) * max(map(math.prod, shapes)) >= _STACKED_VALUES:
            yield waiting.pop(shapes)
    yield from waiting.values()


def _decoded(arguments: Mapping[str, ArrayLike], count: int) -> Iterator[_Stack]:
    """One sample after another, while other threads decode the next."""
    from concurrent.futures import Future, ThreadPoolExecutor

    def read(at: int) -> _Stack:
        return [at], {
            name: [each.sample(at) if isinstance(each, SampleFiles) else each[at]]
            for name, each in arguments.items()
        }

    threads = min(_core.get_num_threads(), _MOST_DECODED)
    ahead: deque[Future[_Stack]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for at in range(count):
            ahead.append(pool.submit(read, at))
            if len(ahead) > threads + 1:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)


def _stacked(entries: list[ArrayLike], name: str) -> ArrayLike:
    first, *others = entries
    if (
        not others
        and (type(first) is np.ndarray or framework_of(first))
        and len(outline(first)) > 1
    ):
        return first[None]
    if name == "sample_weight":
        return as_array(entries, name)
    stack: Array = as_labels(entries, name)
    # A last axis of length 1 would be dropped, and make these samples plain rows.
    return stack.reshape(*stack.shape, 1) if stack.shape[1:] == (1,) else stack


def _locate(
    error: InputError,
    positions: list[int],
    entries: Mapping[str, list[ArrayLike]],
    files: Sequence[SampleFiles],
) -> None:
    """Have an error about a stack speak of the samples as the user has them."""
    if error.row:
        error.row = (positions[error.row[0]], *error.row[1:])
    elif error.kind == "shapes" and "y_true" in entries and error.argument in entries:
        error.fact = "In {sample}, {y_true} has shape {ours} and {argument} has shape {theirs}."
        error.details |= {
            "sample": repr(files[0].stems[positions[0]]) if files else f"sample {positions[0]}",
            "ours": outline(entries["y_true"][0]),
            "theirs": outline(entries[str(error.argument)][0]),
        }
        error.fix = error.fix if "{other_axis}" in error.fix else ""
