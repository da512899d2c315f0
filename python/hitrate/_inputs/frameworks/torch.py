"""PyTorch as a `Framework`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import numpy as np
import torch

from hitrate._inputs.dtypes import BFLOAT16, NUMPY_DTYPES, Array, Shape
from hitrate._inputs.frameworks.protocol import Tensor

_WIDEST_FLOAT = "float32" if torch.backends.mps.is_available() else "float64"
_DTYPES = {
    each: str(each).removeprefix("torch.")
    for each in vars(torch).values()
    if isinstance(each, torch.dtype)
}
_IN_NUMPY = frozenset(each for each, name in _DTYPES.items() if name in NUMPY_DTYPES)


def dtype(tensor: Tensor) -> str:
    return _DTYPES[tensor.dtype]


def shape(tensor: Tensor) -> tuple[int | None, ...]:
    if not torch.compiler.is_compiling():
        return tuple(tensor.shape)
    is_known = torch.fx.experimental.symbolic_shapes.has_static_value
    return tuple(length if is_known(length) else None for length in tensor.shape)


def is_dense(tensor: Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_nested


def is_concrete(tensor: Tensor) -> bool:
    return not (torch.compiler.is_compiling() or tensor.is_meta)


def on_host(tensor: Tensor) -> bool:
    return bool(tensor.is_cpu)


def widest_float() -> str:
    return _WIDEST_FLOAT


def to_numpy(tensor: Tensor) -> Array:
    if tensor.dtype == torch.bfloat16:
        return to_numpy(tensor.detach().resolve_neg().view(torch.int16)).view(BFLOAT16)
    array: Array = tensor.numpy(force=True)
    return array


def plain_view(tensor: Tensor) -> Array | None:
    if type(tensor) is not torch.Tensor or tensor.dtype not in _IN_NUMPY or not on_host(tensor):
        return None
    if torch.compiler.is_compiling():
        return None
    try:
        array: Array = (tensor.detach() if tensor.requires_grad else tensor).numpy()
    except (TypeError, RuntimeError):
        return None
    return array


def shards(tensor: Tensor) -> list[tuple[Shape, Tensor]]:
    return [((0,) * tensor.ndim, tensor)]


def beside(values: Array | Tensor, shard: Tensor) -> Tensor:
    if isinstance(values, np.ndarray):
        # PyTorch takes no negative strides, and warns of an array that is read-only.
        values = torch.from_numpy(values.copy())
    return values.to(shard.device)


def scanning(shard: Tensor) -> AbstractContextManager[object]:
    block: AbstractContextManager[object] = torch.no_grad()
    return block


def compile(scan: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return scan


untraced = torch.compiler.assume_constant_result


def cast(tensor: Tensor, dtype: str) -> Tensor:
    return tensor.detach().to(getattr(torch, dtype))


def integers(tensor: Tensor) -> Tensor:
    return tensor.long()


def comparable(tensor: Tensor) -> Tensor:
    # Of the unsigned dtypes, PyTorch orders only uint8.
    if tensor.dtype in (torch.bool, torch.uint16, torch.uint32, torch.uint64):
        return tensor.long() ^ -(2**63)
    return tensor.detach()


def move_last(tensor: Tensor, axis: int) -> Tensor:
    return tensor if axis == -1 else tensor.movedim(axis, -1)


where = torch.where
exp = torch.exp
expm1 = torch.expm1
log = torch.log


def stack(tensors: Sequence[Tensor]) -> Tensor:
    return torch.stack(tensors)


concatenate = torch.cat
reshape = torch.reshape


def total(tensor: Tensor) -> Tensor:
    return tensor.sum()


def columns(rows: Tensor) -> Tensor:
    return torch.arange(rows.shape[-1], device=rows.device)


def width(rows: Tensor) -> Tensor:
    return rows.shape[-1]


def count(rows: Tensor) -> Tensor:
    # The sum first makes a copy in its own dtype.
    return rows.sum(-1, dtype=torch.int32)


def take(rows: Tensor, columns: Tensor) -> Tensor:
    return rows.gather(-1, columns[..., None])[..., 0]


def add_up(rows: Tensor) -> Tensor:
    return rows.sum(-1, dtype=getattr(torch, widest_float()))


def minimum(rows: Tensor) -> Tensor:
    return rows.amin(-1)


def maximum(rows: Tensor) -> Tensor:
    return rows.amax(-1)


def first_maximum(rows: Tensor) -> tuple[Tensor, Tensor]:
    value, column = rows.max(-1)
    return value, column
