"""JAX as a `Framework`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np

from hitrate._inputs.dtypes import Array, Shape
from hitrate._inputs.frameworks.protocol import T, Tensor
from hitrate.errors import InputTypeError

# NumPy takes microseconds to name a dtype.
_name = cache(str)


def dtype(tensor: Tensor) -> str:
    return _name(tensor.dtype)


def shape(tensor: Tensor) -> tuple[int | None, ...]:
    return tuple(length if isinstance(length, int) else None for length in tensor.shape)


def is_dense(tensor: Tensor) -> bool:
    return True


def is_concrete(tensor: Tensor) -> bool:
    return not isinstance(tensor, jax.core.Tracer)


def on_host(tensor: Tensor) -> bool:
    return all(device.platform == "cpu" for device in tensor.devices())


def widest_float() -> str:
    return "float64" if jax.config.jax_enable_x64 else "float32"


def plain_view(tensor: Tensor) -> None:
    return None


def to_numpy(tensor: Tensor) -> Array:
    return np.asarray(tensor)


def shards(tensor: Tensor) -> list[tuple[Shape, Tensor]]:
    if not (tensor.is_fully_addressable or tensor.is_fully_replicated):
        raise InputTypeError(
            "dtype",
            "A JAX array is spread over processes.",
            "Count each process's own rows and merge the results, or gather it first with "
            "jax.experimental.multihost_utils.process_allgather(array, tiled=True).",
        )
    # Replicas start at the same index, so one of them is kept.
    parts = {
        tuple(span.start or 0 for span in shard.index): shard.data
        for shard in reversed(tensor.addressable_shards)
    }
    return [(start, parts[start]) for start in sorted(parts)]


def beside(values: Array | Tensor, shard: Tensor) -> Tensor:
    return jax.device_put(values, *shard.devices())


def scanning(shard: Tensor) -> AbstractContextManager[object]:
    # Under the program's mesh, an operation must use all of that mesh's devices.
    return jax.set_mesh(None) if hasattr(jax, "set_mesh") else nullcontext()


compile = jax.jit


def untraced(function: Callable[..., T]) -> Callable[..., T]:
    return function


def cast(tensor: Tensor, dtype: str) -> Tensor:
    return tensor.astype(dtype)


def integers(tensor: Tensor) -> Tensor:
    return tensor.astype(int)


def comparable(tensor: Tensor) -> Tensor:
    return tensor


def move_last(tensor: Tensor, axis: int) -> Tensor:
    return jnp.moveaxis(tensor, axis, -1)


where = jnp.where
exp = jnp.exp
expm1 = jnp.expm1
log = jnp.log


def stack(tensors: Sequence[Tensor]) -> Tensor:
    return jnp.stack(tensors)


concatenate = jnp.concatenate
reshape = jnp.reshape


def total(tensor: Tensor) -> Tensor:
    return tensor.sum()


def columns(rows: Tensor) -> Tensor:
    return jnp.arange(rows.shape[-1])


def width(rows: Tensor) -> Tensor:
    return rows.shape[-1]


def count(rows: Tensor) -> Tensor:
    return rows.sum(-1)


def take(rows: Tensor, columns: Tensor) -> Tensor:
    return jnp.take_along_axis(rows, columns[..., None], -1)[..., 0]


def add_up(rows: Tensor) -> Tensor:
    return rows.sum(-1, dtype=widest_float())


def minimum(rows: Tensor) -> Tensor:
    return rows.min(-1)


def maximum(rows: Tensor) -> Tensor:
    return rows.max(-1)


def first_maximum(rows: Tensor) -> tuple[Tensor, Tensor]:
    # argmax stops at a NaN, so the scores are read once.
    column = rows.argmax(-1)
    return take(rows, column), column
