"""TensorFlow as a `Framework`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import numpy as np
import tensorflow as tf

from hitrate._inputs.dtypes import Array, Shape
from hitrate._inputs.frameworks.protocol import Tensor

# TensorFlow moves int32 tensors from a GPU to the host to compute with them.
_INTEGER = tf.int64


def dtype(tensor: Tensor) -> str:
    return str(tensor.dtype.name)


def shape(tensor: Tensor) -> tuple[int | None, ...]:
    return tuple(tensor.shape)


def is_dense(tensor: Tensor) -> bool:
    return not isinstance(tensor, tf.SparseTensor | tf.RaggedTensor)


def is_concrete(tensor: Tensor) -> bool:
    return tf.executing_eagerly() and not tf.is_symbolic_tensor(tensor)


def on_host(tensor: Tensor) -> bool:
    return "CPU" in tensor.device


def widest_float() -> str:
    return "float64"


def plain_view(tensor: Tensor) -> None:
    return None


def to_numpy(tensor: Tensor) -> Array:
    # `.numpy()` makes a copy.
    return np.asarray(tf.convert_to_tensor(tensor))


def shards(tensor: Tensor) -> list[tuple[Shape, Tensor]]:
    return [((0,) * len(tensor.shape), tensor)]


def beside(values: Array | Tensor, shard: Tensor) -> Tensor:
    with tf.device(shard.device):
        return tf.identity(values)


def scanning(shard: Tensor) -> AbstractContextManager[object]:
    block: AbstractContextManager[object] = tf.device(shard.device)
    return block


def compile(scan: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return scan


untraced = tf.autograph.experimental.do_not_convert
cast = tf.cast


def integers(tensor: Tensor) -> Tensor:
    return tf.cast(tensor, _INTEGER)


def comparable(tensor: Tensor) -> Tensor:
    return tf.cast(tensor, tf.uint8) if tensor.dtype == tf.bool else tensor


def move_last(tensor: Tensor, axis: int) -> Tensor:
    order = list(range(tensor.ndim))
    order.append(order.pop(axis))
    return tensor if order == sorted(order) else tf.transpose(tensor, order)


def where(condition: Tensor, if_true: Tensor, if_false: Tensor) -> Tensor:
    # A Python number would otherwise be taken as int32 or float32.
    shared = (if_true if tf.is_tensor(if_true) else if_false).dtype
    return tf.where(condition, *(tf.convert_to_tensor(x, shared) for x in (if_true, if_false)))


exp = tf.math.exp
expm1 = tf.math.expm1
log = tf.math.log


def stack(tensors: Sequence[Tensor]) -> Tensor:
    return tf.stack(tensors)


concatenate = tf.concat
reshape = tf.reshape


def total(tensor: Tensor) -> Tensor:
    return tf.reduce_sum(integers(tensor) if tensor.dtype == tf.bool else tensor)


def columns(rows: Tensor) -> Tensor:
    return tf.range(width(rows), dtype=_INTEGER)


def width(rows: Tensor) -> Tensor:
    return rows.shape[-1] or tf.shape(rows, _INTEGER)[-1]


def count(rows: Tensor) -> Tensor:
    # float32 is quicker, and exact for the most classes that a row may have.
    return integers(tf.reduce_sum(tf.cast(rows, tf.float32), -1))


def take(rows: Tensor, columns: Tensor) -> Tensor:
    return tf.gather(rows, columns, axis=rows.ndim - 1, batch_dims=rows.ndim - 1)


def add_up(rows: Tensor) -> Tensor:
    return tf.reduce_sum(tf.cast(rows, widest_float()), -1)


def minimum(rows: Tensor) -> Tensor:
    return tf.reduce_min(rows, -1)


def maximum(rows: Tensor) -> Tensor:
    value = tf.reduce_max(rows, -1)
    if not rows.dtype.is_floating:
        return value
    # Whether a maximum keeps a NaN depends on the kernel.
    return where(tf.reduce_any(tf.math.is_nan(rows), -1), np.nan, value)


def first_maximum(rows: Tensor) -> tuple[Tensor, Tensor]:
    value = maximum(rows)
    if rows.dtype.is_floating:
        # argmax cannot tell -inf from the lowest finite value, and both are used to mask logits.
        rows = rows - where(value == rows.dtype.min, value, 0)[..., None]
    return value, tf.argmax(rows, -1, _INTEGER)
