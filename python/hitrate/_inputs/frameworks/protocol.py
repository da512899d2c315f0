"""What hitrate needs of a framework, beyond the operators that all of their tensors share."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias, TypeVar

from hitrate._inputs.dtypes import Array, Shape

T = TypeVar("T")
Tensor: TypeAlias = Any


class Framework(Protocol):
    """A module of these functions. Dtypes go by NumPy's names."""

    def dtype(self, tensor: Tensor) -> str: ...

    def shape(self, tensor: Tensor) -> tuple[int | None, ...]:
        """None stands for a length that a compiled function learns only when it runs."""

    def is_dense(self, tensor: Tensor) -> bool:
        """False for a sparse or ragged tensor."""

    def is_concrete(self, tensor: Tensor) -> bool:
        """False for the stand-ins that a function is given while it is being compiled."""

    def on_host(self, tensor: Tensor) -> bool: ...

    def widest_float(self) -> str:
        """The name float64 where the framework and its device have it, and otherwise float32."""

    def to_numpy(self, tensor: Tensor) -> Array:
        """A view of a host tensor, or a copy of any other."""

    def plain_view(self, tensor: Tensor) -> Array | None:
        """A short cut past all the checks for an ordinary tensor on the host, or else None."""

    def shards(self, tensor: Tensor) -> list[tuple[Shape, Tensor]]:
        """The parts that lie on one device each, in order, with the index where each starts."""

    def beside(self, values: Array | Tensor, shard: Tensor) -> Tensor:
        """`values` on the device of `shard`. It may wait for all that is queued there."""

    def scanning(self, shard: Tensor) -> AbstractContextManager[object]:
        """A block in which operations run where their shards are, and record no gradients."""

    def compile(self, scan: Callable[..., Tensor]) -> Callable[..., Tensor]:
        """`scan`, compiled if the framework does that quickly."""

    def untraced(self, function: Callable[..., T]) -> Callable[..., T]:
        """`function` of plain values, made to run while its caller is being compiled."""

    def cast(self, tensor: Tensor, dtype: str) -> Tensor: ...

    def integers(self, tensor: Tensor) -> Tensor:
        """`tensor` in the dtype of the columns below."""

    def comparable(self, tensor: Tensor) -> Tensor:
        """Values in the same order, in a dtype that the framework can compare."""

    def move_last(self, tensor: Tensor, axis: int) -> Tensor: ...

    def where(self, condition: Tensor, if_true: Tensor, if_false: Tensor) -> Tensor:
        """One of the two choices may be a Python number."""

    def exp(self, tensor: Tensor) -> Tensor: ...

    def expm1(self, tensor: Tensor) -> Tensor: ...

    def log(self, tensor: Tensor) -> Tensor: ...

    def stack(self, tensors: Sequence[Tensor]) -> Tensor:
        """Along a new first axis."""

    def concatenate(self, tensors: Sequence[Tensor], axis: int) -> Tensor: ...

    def reshape(self, tensor: Tensor, shape: Shape) -> Tensor: ...

    def total(self, tensor: Tensor) -> Tensor:
        """The sum of all values. Bools add up to an integer."""

    # These work along the last axis.

    def columns(self, rows: Tensor) -> Tensor:
        """0, 1, 2 and so on."""

    def width(self, rows: Tensor) -> Tensor: ...

    def count(self, rows: Tensor) -> Tensor:
        """How many of each row's bools are true."""

    def take(self, rows: Tensor, columns: Tensor) -> Tensor:
        """One value of each row."""

    def add_up(self, rows: Tensor) -> Tensor:
        """Each row's sum, found in the `widest_float`."""

    def minimum(self, rows: Tensor) -> Tensor: ...

    def maximum(self, rows: Tensor) -> Tensor:
        """Each row's largest value, or NaN if it has one."""

    def first_maximum(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The `maximum`, and the first column that holds it."""
